"""Pictures listed with their text in a `.jsonl` or `.csv` file."""

import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from edge_runtime.data import csv_table
from edge_runtime.data.types import Row
from edge_runtime.errors import Lenet5Error

COLLECTED = "labels.jsonl"  # The table inside a folder that `watch --collect` fills.
_Record = tuple[str, object, object]  # Where it stands, its file, its lines.


def read_table(path: Path) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Lenet5Error(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    records = csv_table.records(path, text) if path.suffix.lower() == ".csv" else _jsonl(path, text)
    rows = []
    for where, file, lines in records:
        if lines is None:  # Collected, and not yet confirmed by a person.
            continue
        if not isinstance(file, str) or not file.strip():
            raise Lenet5Error(f"{where} names no file. Fill it in, or remove the row.")
        if not isinstance(lines, list) or not all(isinstance(x, str) and x.strip() for x in lines):
            raise Lenet5Error(
                f'{where} has no label. Give its text, in JSONL with quotes as "lines": ["123"], '
                "or remove the row."
            )
        picture = path.parent / PureWindowsPath(file.strip()).as_posix()
        rows.append(Row(picture, tuple(line.strip() for line in lines), where))
    if not rows:
        raise Lenet5Error(f"{path} has no labelled row. Add some, or confirm collected ones.")
    return rows


def _jsonl(path: Path, text: str) -> Iterator[_Record]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, row {number}"
        try:
            record = json.loads(line)
            yield where, record.get("file"), record.get("lines", "")
        except (ValueError, AttributeError) as error:
            raise Lenet5Error(
                f'{where} is not one JSON object. Write {{"file": "1.jpg", "lines": ["123"]}}.'
            ) from error
