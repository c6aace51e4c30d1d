"""From pages to a spreadsheet: a row for each form or record, and each other table as its grid."""

import pickle
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.manifest import UNSURE
from lenet5.documents.batch import Outcome, png
from lenet5.documents.cell import Cell
from lenet5.documents.form import FormReader
from lenet5.documents.pile import PageReference
from lenet5.documents.sheet_files import FORMS, TABLES, CsvFile, Entry, Mark, SheetFile, XlsxFile
from lenet5_common import atomic

_NUMERAL = re.compile(r"-?[0-9]*\.?[0-9]+")
_OWN_COLUMNS = ("source", "page", "failed_checks", "error")


class Sheet:
    """Takes pages one by one, and keeps them on disk. Its columns depend on all of them."""

    def __init__(self, suffix: str, reader: FormReader, decimal_comma: bool = False) -> None:
        if suffix.lower() not in (".csv", ".xlsx"):
            raise UsageError("A sheet's name must end in .csv or .xlsx.")
        self._file: SheetFile = CsvFile(decimal_comma) if suffix.lower() == ".csv" else XlsxFile()
        self._reader, self._records = reader, reader.records
        self._names = ["line", "value"] if reader.is_free else reader.names
        self._spool, self._count = TemporaryFile(), 0  # noqa: SIM115
        self._widths: list[int] = []
        self._has_forms = self._has_errors = self._has_tables = False
        self.headings = self.other_tables = 0  # What `content` has left out of the records.

    def add(self, outcome: Outcome) -> None:
        """A page that was not read keeps its place, so that it is not overlooked."""
        pickle.dump(Outcome(outcome.place, outcome.page, outcome.error), self._spool)
        self._count += 1
        self._widths += [len(table.rows[0]) for table in outcome.page.tables]
        self._has_forms |= bool(outcome.place.form)
        self._has_errors |= bool(outcome.error)

    def content(self) -> bytes:
        """Return the finished file. No page can be added afterwards."""
        with self._spool:
            self._spool.seek(0)
            outcomes = (pickle.load(self._spool) for _ in range(self._count))
            if self._records.places:
                self._add_records(outcomes)
            else:
                self._add_pages(outcomes)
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

    def _add_records(self, outcomes: Iterator[Outcome]) -> None:
        records, has_checks = self._records, bool(self._reader.layout.checks)
        width = records.width_among(self._widths)
        notes = ["failed_checks"] * has_checks + ["error"] * self._has_errors
        self._add_titles(["row", *_unlike_ours("columns", records.places), *notes])
        for outcome in outcomes:
            if outcome.error:
                unread = [Entry(UNSURE, mark=Mark.DOUBT)] * len(records.places)
                self._add_row(
                    outcome.place, [Entry(""), *unread], [""] * has_checks + [outcome.error]
                )
            for table in outcome.page.tables:
                if len(table.rows[0]) != width:
                    self.other_tables += 1
                    continue
                self.headings += sum(map(records.is_heading, table.rows))
                for row, cells, failed in records.of(table):
                    failing = {name for check in failed for name in check.names}
                    entries = [_entry(cell, name in failing) for name, cell in cells.items()]
                    texts = ["; ".join(check.text for check in failed), ""][not has_checks :]
                    self._add_row(
                        outcome.place, [Entry(str(row + 1), True), *entries], texts[: len(notes)]
                    )

    def _add_pages(self, outcomes: Iterator[Outcome]) -> None:
        if self._names:
            notes = ["failed_checks"] * bool(self._reader.checks) + ["error"]
            self._add_titles([*_unlike_ours("regions", self._names), *notes])
        for outcome in outcomes:
            if self._names:
                self._add_form(outcome)
            elif outcome.error:
                self._add_title(Entry(outcome.error, mark=Mark.FAILED))
            for number, table in enumerate(outcome.page.tables, 1):
                if self._names or self._count > 1 or len(outcome.page.tables) > 1:
                    title = f"{outcome.place.name}: {table.region or f'table {number}'}"
                    self._add_title(Entry(title, mark=Mark.TITLE))
                for at, row in enumerate(table.rows):
                    if at not in table.removed:
                        self._file.add(TABLES, [_entry(cell) for cell in row])

    def _add_form(self, outcome: Outcome) -> None:
        page, checks = outcome.page, self._reader.checks
        rows = [[Entry("")] * len(self._names)]
        if self._reader.is_free and page.lines:
            rows = [
                [Entry(str(number), True), _entry(Cell.of(line, line.box))]
                for number, line in enumerate(page.lines, 1)
            ]
        elif page.regions:
            failing = {
                n for check in checks if check.text in page.failed_checks for n in check.names
            }
            rows = [[_entry(page.regions[name], name in failing) for name in self._names]]
        notes = ["; ".join(page.failed_checks)] * bool(checks)
        for row in rows:
            self._add_row(outcome.place, row, [*notes, outcome.error or " ".join(page.missing)])

    def _add_titles(self, names: Sequence[str]) -> None:
        titles = ["source", "page", *["form"] * self._has_forms]
        titles += [f"regions.{name}" if name in titles else name for name in names]
        self._file.add(FORMS, [Entry(title, mark=Mark.TITLE) for title in titles])

    def _add_row(self, place: PageReference, cells: Sequence[Entry], notes: Sequence[str]) -> None:
        numbers = [place.page, *[place.form] * self._has_forms]
        row = [
            Entry(PageReference(place.source).name),
            *(Entry(str(n or ""), bool(n)) for n in numbers),
        ]
        self._file.add(
            FORMS, [*row, *cells, *(Entry(n, mark=Mark.FAILED if n else None) for n in notes)]
        )

    def _add_title(self, title: Entry) -> None:
        if self._has_tables:
            self._file.add(TABLES, [])
        self._file.add(TABLES, [title])
        self._has_tables = True


def _unlike_ours(kind: str, names: Iterable[str]) -> list[str]:
    own = (*_OWN_COLUMNS, "row") if kind == "columns" else _OWN_COLUMNS
    return [f"{kind}.{name}" if name.lower() in own else name for name in names]


def _entry(cell: Cell, failing: bool = False) -> Entry:
    if cell.words and not (cell.sure and cell.text):
        return Entry(cell.text and UNSURE, picture=b"" if cell.ink is None else png(cell.ink))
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
