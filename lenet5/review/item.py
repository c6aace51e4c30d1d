"""One page of the pile under review."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edge_runtime.decide.doubts import Doubt
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference
from lenet5.documents.sheet import written
from lenet5.frames import Size
from lenet5.review.corrections import Correction, Corrections
from lenet5.review.identity import Identity
from lenet5.review.matching import Matches, matched
from lenet5.review.meanings import typed_cell
from lenet5.review.values import Value, corrected, values_of


@dataclass
class ReviewItem:
    id: str  # Its name in the page's routes.
    identity: Identity
    leaf: PageReference
    uploaded: bool
    page: Page | None = None  # As it was read.
    size: Size = (1, 1)  # Before it is turned.
    error: str | None = None
    matches: Matches = field(default_factory=Matches)
    result: Page = field(default_factory=Page)  # With its corrections.
    open: frozenset[str] = frozenset()  # The keys that wait for a person.

    @property
    def named(self) -> PageReference:
        """An upload goes by its own name."""
        source = self.leaf.source
        return replace(self.leaf, source=Path(source).name if self.uploaded else source)

    @property
    def is_read(self) -> bool:
        return bool(self.page or self.error)

    @property
    def values(self) -> list[Value]:
        return list(values_of(self.page)) if self.page else []

    def value(self, key: str) -> Value | None:
        return next((one for one in self.values if one.key == key), None)

    def unread(self) -> "ReviewItem":
        return ReviewItem(self.id, self.identity, self.leaf, self.uploaded)

    def apply(self, reader: FormReader, corrections: Corrections) -> None:
        """Doubts wait, and so does each value of a check that fails."""
        own, namesakes = corrections.of_page(self.identity), corrections.of_namesake(self.identity)
        values = self.values
        self.matches = matched(own, namesakes, values, self.size, reader.layout.rotate)
        held, asked, cells = self.matches.held, self.matches.asked, {}
        for value in values:
            if correction := held.get(value.key) or asked.get(value.key):
                cell = _cell_of(correction, value, reader)
                cells[value.key] = cell if value.key in held else cell.doubted(Doubt.CHECK)
        self.result = corrected(reader, self.page or Page(), cells)
        doubts = {value.key for value in values if not value.cell.sure}
        self.open = frozenset(doubts | self._failing(reader) | asked.keys()) - held.keys()

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.named.name,
            "read": self.is_read,
            "error": self.error or " ".join(self.result.missing) or None,
            "open": len(self.open),
            "failed_checks": self.result.failed_checks,
            "unplaced": [
                {"id": one.id, "key": one.at, "typed": one.typed} for one in self.matches.unplaced
            ],
        }

    def to_dict(self, reader: FormReader) -> dict[str, Any]:
        """Boxes are in the pixels of the reference, or else of the turned page."""
        failing = self._failing(reader)
        values = [self._described(reader, value, value.key in failing) for value in self.values]
        return self.summary() | {"values": values}

    def _described(self, reader: FormReader, value: Value, failing: bool) -> dict[str, Any]:
        held, asked = self.matches.held.get(value.key), self.matches.asked.get(value.key)
        cell = _cell_of(held, value, reader) if held else value.cell
        return {
            "key": value.key,
            "text": value.cell.text,
            "best": value.cell.best,
            "typed": held and held.typed,
            "number": held and held.number,
            "earlier": asked and asked.typed,
            "stored": written(cell) if cell.sure and not asked else None,
            "open": value.key in self.open,
            "failing": failing,
            "warning": held and _misfit(reader, value, cell),
            "box": self.shown_box(reader, value),
            "place": value.place,
            "words": bool(value.cell.top),
        }

    def _failing(self, reader: FormReader) -> set[str]:
        failed = self.result.failed_checks
        return {name for check in reader.checks if check.text in failed for name in check.names}

    def shown_box(self, reader: FormReader, value: Value) -> Box:
        if not (place := self.page and self.page.placement):
            return value.cell.box
        rois = {region.name or VALUE: region.roi for region in reader.layout.regions}
        return rois.get(value.key) or place.inverse.to_picture(value.cell.box)


def _cell_of(correction: Correction, value: Value, reader: FormReader) -> Cell:
    number = correction.number
    if number is None:
        number = reader.pipelines[value.region].numbers.number(correction.typed.replace(",", "."))
    return typed_cell(correction.typed, number, value.cell.box)


def _misfit(reader: FormReader, value: Value, typed: Cell) -> str | None:
    """A person may overrule a region's rules, but should know it."""
    region = next(r for r in reader.layout.regions if (r.name or VALUE) == value.region)
    numbers = reader.pipelines[value.region].numbers
    if not (count := sum(map(str.isdigit, typed.text))):
        return None
    if not (numbers.allows(typed.text) if typed.number is None else numbers.holds(typed.number)):
        return "It is outside the region's range."
    if count != (region.digits or count) or count > (region.boxes or count):
        return f"The region has {region.digits or region.boxes} digits."
    return None
