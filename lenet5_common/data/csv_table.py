"""A CSV file with the columns `file` and `text`, and the slips that would change a label unseen."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edge_runtime.errors import Lenet5Error

_FILE_NAME = re.compile(r'.+\.[A-Za-z]{3,4}[\s"]*')
_DECIMAL_COMMA = re.compile(r"-?[\d.]*\d,\d[\d.]*")


@dataclass(frozen=True)
class _Row:
    where: str  # Names its first line.
    cells: list[str]
    lines: list[str]  # As they stand in the file. A quoted cell may run over several.
    closed: bool


def records(path: Path, text: str) -> Iterator[tuple[str, str | None, list[str]]]:
    """Yield where each row stands, its file, and the lines of its text."""
    separator, header, rows = _table(path, text)
    fewest = min([len(header), *(len(row.cells) for row in rows)])
    for row in rows:
        _check_quotes(row, separator, header.index("file"))
        _check_commas(row, header, fewest)
        record = dict(zip(header, row.cells, strict=False))
        yield row.where, record.get("file"), record.get("text", "").strip().split("\n")


def _table(path: Path, text: str) -> tuple[str, list[str], list[_Row]]:
    """The header is the first row that names both columns, under any spreadsheet's separator."""
    for separator in ",;\t":
        rows = _rows(path, text, separator)
        for row in rows:
            names = [cell.strip().lower() for cell in row.cells]
            if {"file", "text"} <= set(names):
                while not names[-1]:
                    names.pop()
                return separator, names, list(rows)
    raise Lenet5Error(f"{path} has no header with the columns file and text. Add one.")


def _rows(path: Path, text: str, separator: str) -> Iterator[_Row]:
    # Only an open quote runs on into the added line. The reader's strict mode would tell too,
    # but it also refuses a space after a closing quote.
    lines = [line + "\n" for line in [*text.split("\n"), ""]]
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            end = reader.line_num
            if "".join(cells).strip():
                yield _Row(f"{path}, row {start + 1}", cells, lines[start:end], end < len(lines))
            start = end
    except csv.Error as error:
        raise Lenet5Error(f"{path}, row {start + 1}: {error}. Check its quotes.") from error


def _check_quotes(row: _Row, separator: str, file_column: int) -> None:
    """A later row's quote closes an open one, and the rows between then become one cell."""
    split = (line.split(separator) for line in row.lines if separator in line)
    names = [name for cells in split for name in cells[file_column : file_column + 1]]
    if not row.closed or sum(bool(_FILE_NAME.fullmatch(name)) for name in names) > 1:
        raise Lenet5Error(f"{row.where} opens a quote and does not close it. Close or remove it.")


def _check_commas(row: _Row, header: list[str], fewest: int) -> None:
    """Where a further column is left empty, the 5 of `12,5` moves into it."""
    column = header.index("text")
    number = ",".join(row.cells[column : column + 2]).strip()
    split = len(row.cells) > max(fewest, column + 1) and _DECIMAL_COMMA.fullmatch(number)
    if split and number in "".join(row.lines):
        raise Lenet5Error(
            f"{row.where} has more cells than the header or than other rows, and {number} "
            f'without quotes. Write "{number}", or quote each of the two if they are two cells.'
        )
    if "".join(row.cells[len(header) :]).strip():
        raise Lenet5Error(
            f"{row.where} has more cells than the header. Quote a text that has a comma."
        )
