"""From pages to a spreadsheet: a row for each form, and each table as its grid."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from pathlib import Path

from edge_runtime import atomic
from edge_runtime.errors import Lenet5Error, UsageError
from lenet5.documents.cell import Cell
from lenet5.documents.form import FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference
from lenet5.documents.sheet_files import FILES, FORMS, TABLES, Entry, Mark

_NUMERAL = re.compile(r"-?[0-9]*\.?[0-9]+")
_OWN_COLUMNS = ("source", "page", "failed_checks", "error")


class Sheet:
    """Takes pages one by one, and keeps none in memory. Nothing is written before `save`."""

    def __init__(self, suffix: str, reader: FormReader, pages: int) -> None:
        """A table that is alone on the only one of its `pages` gets no title."""
        if suffix.lower() not in FILES:
            raise UsageError(f"A sheet's name must end in {' or '.join(FILES)}.")
        self._file, self._reader, self._pages = FILES[suffix.lower()](), reader, pages
        self._names = ["line", "value"] if reader.is_free else reader.names
        self._tables = 0
        if self._names:
            names = (f"regions.{n}" if n.lower() in _OWN_COLUMNS else n for n in self._names)
            titles = ["source", "page", *names, *["failed_checks"] * bool(reader.checks), "error"]
            self._file.add(FORMS, [Entry(title, mark=Mark.TITLE) for title in titles])

    def add(self, leaf: PageReference, page: Page) -> None:
        if self._reader.is_free:
            for number, line in enumerate(page.lines, 1):
                self._row(leaf, [Entry(str(number), True), _entry(Cell.of(line, line.box))])
            if not page.lines:
                self._row(leaf, [Entry(""), Entry("")])
        elif self._names:
            failing = {
                n for c in self._reader.checks if c.text in page.failed_checks for n in c.names
            }
            cells = [_entry(page.regions[name], name in failing) for name in self._names]
            self._row(leaf, cells, "; ".join(page.failed_checks), " ".join(page.missing))
        for number, table in enumerate(page.tables, 1):
            if self._names or self._pages > 1 or len(page.tables) > 1:
                self._title(
                    Entry(f"{leaf.name}: {table.region or f'table {number}'}", mark=Mark.TITLE)
                )
            for row in table.rows:
                self._file.add(TABLES, [_entry(cell) for cell in row])

    def add_error(self, leaf: PageReference, message: str) -> None:
        """A page that was not read keeps its place, so that it is not overlooked."""
        if self._names:
            self._row(leaf, [Entry("")] * len(self._names), error=message)
        else:
            self._title(Entry(message, mark=Mark.FAILED))

    def content(self) -> bytes:
        """Return the finished file. No page can be added afterwards."""
        return self._file.content()

    def save(self, path: Path) -> None:
        """If the file is locked, as a spreadsheet does, the work is kept under another name."""
        content = self.content()
        try:
            atomic.write_file(path, content)
        except OSError as error:
            names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
            atomic.write_file(other := next(name for name in names if not name.exists()), content)
            raise Lenet5Error(
                f"Cannot replace {path}: {error.strerror}. It may be open in a spreadsheet. "
                f"The results are in {other}."
            ) from error

    def _row(
        self, leaf: PageReference, cells: Sequence[Entry], failed: str = "", error: str = ""
    ) -> None:
        place = [
            Entry(PageReference(leaf.source).name),
            Entry(str(leaf.page or ""), bool(leaf.page)),
        ]
        notes = [failed, error] if self._reader.checks else [error]
        self._file.add(
            FORMS, [*place, *cells, *(Entry(n, mark=Mark.FAILED if n else None) for n in notes)]
        )

    def _title(self, title: Entry) -> None:
        if self._tables:
            self._file.add(TABLES, [])
        self._file.add(TABLES, [title])
        self._tables += 1


def _entry(cell: Cell, failing: bool = False) -> Entry:
    if not cell.sure:
        return Entry(cell.text, mark=Mark.DOUBT, guess=cell.best)
    mark = Mark.FAILED if failing else None
    return Entry(written(cell), cell.number is not None, mark)


def written(cell: Cell) -> str:
    """Return it as written, with its zeros, unless `decimals` or a thousands' point says otherwise."""
    if cell.number is None:
        return cell.text
    number = Decimal(repr(cell.number))
    return (
        cell.text
        if _NUMERAL.fullmatch(cell.text) and Decimal(cell.text) == number
        else f"{number:f}"
    )
