"""Events as lines of text: on standard output, and in a JSONL or CSV log."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

import click

from edge_runtime.decide.doubts import SENTENCES
from edge_runtime.errors import UsageError
from lenet5.service.event import Event
from lenet5.service.outputs.output import Output
from lenet5_common import atomic

COLUMNS = ("time", "frame", "source", "region", "text", "best", "confidence", "sure", "number")
_JSON_START = "{source:"  # Without its quotes. A power cut may have left only a part of it.
_FORMULA = re.compile(r"(?!-[\d.]+$)[=+\-@\t\r]")  # What a spreadsheet would compute.


class Printer(Output):
    name = "standard output"

    def __init__(self, as_json: bool) -> None:
        self.closed = False  # By the pipe's reader, for good.
        self._as_json = as_json

    def write(self, event: Event) -> None:
        text = json.dumps(event.to_dict()) if self._as_json else f"{event.stamp} {_said(event)}"
        try:
            if not self.closed:
                click.echo(text)
        except BrokenPipeError:
            self.closed = True


class Log(Output):
    """The file is opened for each row, so that it can be rotated or moved at any time."""

    name = "log"

    def __init__(self, path: Path) -> None:
        self._path, self._is_csv = path, path.suffix.lower() == ".csv"
        self._width = len(COLUMNS)
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                start = file.read(1000).strip().replace('"', "").partition("\n")[0]
            if start == ",".join(COLUMNS[:-1]):  # A log that was begun without `number` stays so.
                self._width -= 1
            if self._is_csv and start not in ("", ",".join(COLUMNS[: self._width])):
                raise UsageError(f"{path} has other columns than a log. Choose another --log.")
            if not self._is_csv and not _JSON_START.startswith(start[: len(_JSON_START)]):
                raise UsageError(f"{path} holds something else than a log. Choose another --log.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or not path.exists():
            atomic.append(path, b"")  # A log that cannot be written is named at the start.

    def write(self, event: Event) -> None:
        text = json.dumps(event.to_dict()) + "\n"
        if self._is_csv:
            rows: list[Sequence[object]] = [*map(cells_of, event.parts() + event.table_cells())]
            if not self._path.exists() or not self._path.stat().st_size:
                rows, self._width = [COLUMNS, *rows], len(COLUMNS)
            text = "".join(csv_row(row[: self._width]) for row in rows)
        atomic.append(self._path, text.encode(errors="replace"))


def _said(event: Event) -> str:
    """Return one line, and under it the rows of a sheet's tables."""
    fields, sheet = list[str](), event.sheet or {}
    for part in event.parts():
        words = (
            part.region and f"{part.region}:",
            part.shown or ("(table)" if part.sheet and sheet.get("tables") else "(nothing)"),
            _value(part),
            part.refused and f"(refused: {part.refused.reason})",
            part.recovered and f"({part.recovered})",
        )
        fields.append(" ".join(filter(None, words)))
    failed = "".join(f" (fails {check})" for check in sheet.get("failed_checks", ()))
    rows = (row for table in sheet.get("tables", ()) for row in table["rows"])
    grid = ("\t".join(cell["text"] for cell in row) for row in rows)
    return "\n".join([", ".join(fields) + failed, *grid])


def _value(event: Event) -> str | None:
    """Say where a meter stands if its line does not, and else why a line is unsure."""
    if event.reading.sure or event.refused:
        return None
    if event.value:
        return f"(at least {event.value.number:.{event.decimals or 0}f})"
    doubts = dict.fromkeys(SENTENCES[line.doubt] for line in event.reading.lines if line.doubt)
    return f"({' '.join(doubts)})" if doubts and not event.sheet else None


def cells_of(event: Event) -> list[object]:
    best = " ".join(line.best for line in event.reading.lines)
    words = (event.source, event.region or "", event.text, best)
    sure, level = str(event.reading.sure).lower(), event.level
    number = f"{level:.{event.decimals}f}" if level is not None and event.decimals else level
    return [event.stamp, event.frame, *words, event.confidence, sure, number]


def csv_row(cells: Sequence[object]) -> str:
    csv.writer(text := io.StringIO()).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return text.getvalue()
