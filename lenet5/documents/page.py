"""What a page says."""

from dataclasses import dataclass, field, replace
from typing import Any

from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.interpretation import Trace
from lenet5.alignment import Placement
from lenet5.documents.cell import Cell, Table


@dataclass(frozen=True)
class Page:
    """All boxes are in the pixels of the picture, once `rotate` has turned it."""

    lines: list[Line] = field(default_factory=list)  # With regions, one for each that has a guess.
    regions: dict[str, Cell] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    failed_checks: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # A message for each table that was not found.
    placement: Placement | None = None  # Its `warp` gives the aligned picture.
    trace: Trace | None = field(default=None, repr=False)  # Of a picture that was read freely.
    advice: list[str] = field(default_factory=list)  # On what may read it better.
    turn: int = 0  # Degrees clockwise by which it was turned to be read.

    @property
    def cells(self) -> list[Cell]:
        if not (self.regions or self.tables):
            return [Cell.of(line, line.box) for line in self.lines]
        return [*self.regions.values(), *(c for t in self.tables for row in t.rows for c in row)]

    def without_pictures(self) -> "Page":
        """Return what is small enough to keep, or to send to another process."""
        regions = {name: cell.without_pictures() for name, cell in self.regions.items()}
        tables = [
            replace(table, rows=[[cell.without_pictures() for cell in row] for row in table.rows])
            for table in self.tables
        ]
        return replace(self, regions=regions, tables=tables, trace=None)

    def to_dict(self) -> dict[str, Any]:
        told = Reading(self.lines).to_dict()
        if self.regions:
            told["regions"] = {name: cell.to_dict() for name, cell in self.regions.items()}
        if self.regions or self.failed_checks:
            told["failed_checks"] = self.failed_checks
        if self.tables or self.missing:
            told["tables"] = [table.to_dict() for table in self.tables]
        return told | ({"turned": self.turn} if self.turn else {})
