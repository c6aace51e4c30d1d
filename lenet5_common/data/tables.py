"""Pictures listed with their text in a `.jsonl` or `.csv` file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5_common.data import csv_table
from lenet5_common.data.types import Row

COLLECTED = "labels.jsonl"  # The table inside a folder that `watch --collect` fills.
PAGE_KEYS = {"regions", "table", "page"}  # These mark the labels of a form, a table or a PDF.
_Record = tuple[str, object, object, Box | None]  # Where it stands, its file, lines and roi.


def read_table(path: Path) -> list[Row]:
    is_csv = path.suffix.lower() == ".csv"
    records = _csv(path) if is_csv else _jsonl(path)
    rows = []
    for where, file, lines, roi in records:
        if lines is None:  # Collected, and not yet confirmed by a person.
            continue
        picture = file_of(path, where, file)
        if not isinstance(lines, list) or not all(isinstance(x, str) and x.strip() for x in lines):
            raise Lenet5Error(
                f'{where} has no label. Give its text, in JSONL with quotes as "lines": ["123"], '
                "or remove the row."
            )
        rows.append(Row(picture, tuple(line.strip() for line in lines), where, roi=roi))
    if not rows:
        raise Lenet5Error(f"{path} has no labelled row. Add some, or confirm collected ones.")
    return rows


def file_of(table: Path, where: str, file: object) -> Path:
    if not isinstance(file, str) or not file.strip():
        raise Lenet5Error(f"{where} names no file. Fill it in, or remove the row.")
    return table.parent / PureWindowsPath(file.strip()).as_posix()


def roi_of(where: str, record: dict[str, Any]) -> Box | None:
    match record.get("roi"):
        case None:
            return None
        case [int(), int(), int(), int()] as roi if min(roi) >= 0 and Box(*roi).area:
            return Box(*roi)
    raise Lenet5Error(
        f'{where} has a bad roi. Write "roi": [x, y, width, height], in whole pixels.'
    )


def json_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield where each row stands, and its object."""
    for number, line in enumerate(_text(path).split("\n"), 1):
        if not line.strip():
            continue
        where, record = f"{path}, row {number}", None
        with suppress(ValueError):
            record = json.loads(line)
        if not isinstance(record, dict):
            raise Lenet5Error(
                f'{where} is not one JSON object. Write {{"file": "1.jpg", "lines": ["123"]}}.'
            )
        yield where, record


def _csv(path: Path) -> Iterator[_Record]:
    return ((*record, None) for record in csv_table.records(path, _text(path)))


def _jsonl(path: Path) -> Iterator[_Record]:
    for where, record in json_records(path):
        if PAGE_KEYS & record.keys():
            raise Lenet5Error(
                f"{where} labels a page of a document. Those are for `lenet5 evaluate`, and for "
                "`lenet5 train --init` with a line model."
            )
        yield where, record.get("file"), record.get("lines", ""), roi_of(where, record)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Lenet5Error(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
