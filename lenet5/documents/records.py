"""Tables as records: each row gives its named columns, which the checks hold for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from edge_runtime.reader import Pipeline
from lenet5.documents.cell import Cell, Table
from lenet5.documents.checks import Check
from lenet5.documents.rescoring import by_checks, failed_checks
from lenet5.region import Column


class Record(NamedTuple):
    row: int  # In its table, from 0.
    cells: dict[str, Cell]
    failed: list[Check]


class Records:
    def __init__(
        self, columns: Sequence[Column], pipelines: Mapping[str, Pipeline], checks: Sequence[str]
    ) -> None:
        """`pipelines` are those of the columns of numbers, by their names."""
        self.places = {column.name: column.at - 1 for column in columns}
        self.pipelines = {at: pipelines.get(name) for name, at in self.places.items()}
        self._named = pipelines
        self._numbers = {name: pipeline.numbers for name, pipeline in pipelines.items()}
        self._checks = [Check(text, pipelines) for text in checks]
        self._least = max(self.places.values(), default=-1) + 1

    def fit(self, table: Table) -> bool:
        return 0 < self._least <= len(table.rows[0])

    def width_among(self, widths: Iterable[int]) -> int:
        """Return the width of the tables that are meant: the last named column's, or the commonest."""
        counts = Counter(width for width in widths if width >= self._least)
        return self._least if self._least in counts or not counts else counts.most_common(1)[0][0]

    def rescored(self, table: Table) -> Table:
        """Let the checks choose among the likely readings of each row."""
        rows = [list(row) for row in table.rows]
        for at, cells, _ in self.of(table) if self._checks else ():
            nbests = {n: nbest for n, cell in cells.items() if (nbest := cell.nbest)}
            for name, nbest in by_checks(self._checks, self._numbers, nbests).items():
                line = self._named[name].decided(nbest)
                rows[at][self.places[name]] = Cell.of(line, cells[name].box, cells[name].ink)
        return replace(table, rows=rows)

    def of(self, table: Table) -> Iterator[Record]:
        """Leave out its headings, its empty rows and those that were removed."""
        for at, row in enumerate(table.rows if self.fit(table) else ()):
            cells = {name: row[place] for name, place in self.places.items()}
            is_written = any(cell.text or cell.ink is not None for cell in cells.values())
            if is_written and at not in table.removed and not self.is_heading(row):
                failed = failed_checks(cells, self._numbers, self._checks)
                yield Record(at, cells, [check for check in self._checks if check.text in failed])

    def is_heading(self, row: Sequence[Cell]) -> bool:
        numbers = [row[self.places[name]] for name in self._named]
        return any(cell.words for cell in numbers) and all(c.number is None for c in numbers)

    def failures(self, tables: Iterable[Table]) -> list[str]:
        return [
            f"{check.text} in row {record.row + 1}"
            for table in tables
            for record in self.of(table)
            for check in record.failed
        ]
