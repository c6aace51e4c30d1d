"""A page's fields, cells and lines as one list, and the page with some of them replaced."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from edge_runtime.reading import Line
from lenet5.documents.cell import Cell
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page


@dataclass(frozen=True)
class Value:
    key: str  # Its name on the page.
    region: str  # Whose rules hold for it.
    cell: Cell
    line: Line | None = None  # Of a page that is read freely.
    place: tuple[int, int, int] | None = None  # Its table, row and column.
    removed: bool = False  # Its row is kept from the sheet.

    @property
    def is_field(self) -> bool:
        return not (self.line or self.place)


def values_of(reader: FormReader, page: Page) -> Iterator[Value]:
    if not (page.regions or page.tables):
        for number, line in enumerate(page.lines, 1):
            yield Value(f"line {number}", VALUE, Cell.of(line, line.box), line)
    yield from (Value(name, name, cell) for name, cell in page.regions.items())
    for at, table in enumerate(page.tables):
        for y, row in enumerate(table.rows):
            for x, cell in enumerate(row):
                key = f"table {at + 1}, row {y + 1}, column {x + 1}"
                yield Value(
                    key, reader.rules_at(table, x), cell, None, (at, y, x), y in table.removed
                )


def corrected(reader: FormReader, page: Page, cells: Mapping[str, Cell]) -> Page:
    """`cells` are by key. The checks are made again, and a line with no text is gone."""
    lines, rows = list[Line](), [[list(row) for row in table.rows] for table in page.tables]
    for value in values_of(reader, page):
        cell = cells.get(value.key, value.cell)
        if value.place:
            table, y, x = value.place
            rows[table][y][x] = cell
        elif value.line:
            lines += cell.lines
    if not (page.regions or page.tables):
        return replace(page, lines=lines)
    tables = [replace(table, rows=own) for table, own in zip(page.tables, rows, strict=True)]
    fields = {name: cells.get(name, cell) for name, cell in page.regions.items()}
    return reader.with_cells(replace(page, tables=tables), fields)
