"""Rows as a CSV or an XLSX file. Text stays text in both, whatever it begins with."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any, Protocol

from edge_runtime.errors import needs_extra

FORMS, TABLES = "values", "tables"  # The parts of a file: in XLSX, its worksheets.
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PICTURE = (96, 26)  # Pixels that a cell has room for.
_EXACT_DIGITS = 15  # A spreadsheet rounds a longer number.


class Mark(Enum):
    """With its colour."""

    TITLE = "E7E6E6"
    DOUBT = "FFEB9C"
    FAILED = "FFC7CE"


@dataclass(frozen=True)
class Entry:
    text: str
    is_number: bool = False
    mark: Mark | None = None
    guess: str = ""
    picture: bytes = b""  # A PNG of its ink. It stands for the text, in a file that can hold it.


class SheetFile(Protocol):
    def add(self, part: str, row: Sequence[Entry]) -> None: ...

    def content(self) -> bytes: ...


class CsvFile:
    def __init__(self, decimal_comma: bool) -> None:
        """Where numbers have decimal commas, spreadsheets expect semicolons between the cells."""
        self._point, self._between = ",;" if decimal_comma else ".,"
        spool = partial(TemporaryFile, "w+", encoding="utf-8", newline="")
        self._parts = defaultdict[str, IO[str]](spool)

    def add(self, part: str, row: Sequence[Entry]) -> None:
        csv.writer(self._parts[part], delimiter=self._between).writerow(
            entry.text.replace(".", self._point)
            if entry.is_number
            else "'" * bool(_FORMULA.match(entry.text)) + _writable(entry.text)
            for entry in row
        )

    def content(self) -> bytes:
        texts = []
        for file in self._parts.values():
            with file:
                file.seek(0)
                texts.append(file.read())
        return "\r\n".join(texts).encode("utf-8-sig")  # Without its mark, Excel guesses otherwise.


class XlsxFile:
    def __init__(self) -> None:
        with needs_extra("An XLSX sheet", "openpyxl"):
            import openpyxl
        self._book = openpyxl.Workbook(write_only=True)
        self._rows = Counter[str]()

    def add(self, part: str, row: Sequence[Entry]) -> None:
        if part not in self._book.sheetnames:
            sheet = self._book.create_sheet(part)
            sheet.sheet_format.defaultColWidth = 14
            if part == FORMS:
                sheet.freeze_panes, sheet.column_dimensions["A"].width = "B2", 32
        sheet = self._book[part]
        self._rows[part] += 1
        for column, entry in enumerate(row, 1):
            if entry.picture:
                self._show(sheet, entry.picture, self._rows[part], column)
        sheet.append([self._cell(sheet, entry) for entry in row])

    def content(self) -> bytes:
        self._book.save(file := io.BytesIO())
        return file.getvalue()

    def _show(self, sheet: Any, picture: bytes, row: int, column: int) -> None:
        """It lies wholly inside its cell, so that it moves with its row when the rows are sorted."""
        from openpyxl.drawing.image import Image
        from openpyxl.utils import get_column_letter

        image = Image(io.BytesIO(picture))
        zoom = min(_PICTURE[0] / image.width, _PICTURE[1] / image.height)
        image.width, image.height = image.width * zoom, image.height * zoom
        sheet.row_dimensions[row].height = _PICTURE[1]  # In points, which leaves a margin.
        sheet.add_image(image, f"{get_column_letter(column)}{row}")

    def _cell(self, sheet: Any, entry: Entry) -> Any:
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import Font, PatternFill

        cell = WriteOnlyCell(sheet)
        whole, point, decimals = entry.text.lstrip("-").partition(".")
        if entry.is_number and len(whole + decimals) <= _EXACT_DIGITS:
            cell.value = float(entry.text) if point else int(entry.text)
            zeros = len(whole) if whole.startswith("0") else 1
            cell.number_format = "0" * zeros + point + "0" * len(decimals)
        elif entry.text and not entry.picture:
            cell.value = _writable(entry.text + f" ({entry.guess})" * bool(entry.guess))
            cell.data_type = "s"
        if entry.mark:
            cell.fill = PatternFill("solid", fgColor=entry.mark.value)
        if entry.mark is Mark.TITLE:
            cell.font = Font(name="Calibri", size=11, bold=True)
        return cell


def _writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)
