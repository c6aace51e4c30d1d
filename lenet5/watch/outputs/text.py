"""Events as lines of text: on standard output, and in a JSONL or CSV log."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

import click

from edge_runtime import atomic
from edge_runtime.errors import UsageError
from lenet5.watch.event import Event
from lenet5.watch.outputs.output import Output

COLUMNS = ("time", "frame", "source", "region", "text", "best", "confidence", "sure")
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
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                start = file.read(1000).strip().replace('"', "").partition("\n")[0]
            if self._is_csv and start not in ("", ",".join(COLUMNS)):
                raise UsageError(f"{path} has other columns than a log. Choose another --log.")
            if not self._is_csv and not _JSON_START.startswith(start[: len(_JSON_START)]):
                raise UsageError(f"{path} holds something else than a log. Choose another --log.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or not path.exists():
            atomic.append(path, b"")  # A log that cannot be written is named at the start.

    def write(self, event: Event) -> None:
        text = json.dumps(event.to_dict()) + "\n"
        if self._is_csv:
            text = "".join(csv_row(cells_of(part)) for part in event.parts() + event.table_cells())
            if not self._path.exists() or not self._path.stat().st_size:
                text = csv_row(COLUMNS) + text
        atomic.append(self._path, text.encode(errors="replace"))


def _said(event: Event) -> str:
    """Return one line, and under it the rows of a sheet's tables."""
    fields, sheet = list[str](), event.sheet or {}
    for part in event.parts():
        words = (
            part.region and f"{part.region}:",
            part.text or ("(table)" if part.sheet and sheet.get("tables") else "(nothing)"),
            part.refused and f"(refused: {part.refused.reason})",
            part.recovered and f"({part.recovered})",
        )
        fields.append(" ".join(filter(None, words)))
    failed = "".join(f" (fails {check})" for check in sheet.get("failed_checks", ()))
    rows = (row for table in sheet.get("tables", ()) for row in table["rows"])
    grid = ("\t".join(cell["text"] for cell in row) for row in rows)
    return "\n".join([", ".join(fields) + failed, *grid])


def cells_of(event: Event) -> list[object]:
    best = " ".join(line.best for line in event.reading.lines)
    words = (event.source, event.region or "", event.text, best)
    return [event.stamp, event.frame, *words, event.confidence, str(event.reading.sure).lower()]


def csv_row(cells: Sequence[object]) -> str:
    csv.writer(text := io.StringIO()).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return text.getvalue()
