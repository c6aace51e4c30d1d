"""One page of the pile under review."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edge_runtime.decide.doubts import SENTENCES, Doubt
from edge_runtime.errors import Lenet5Error
from edge_runtime.video.sources.failures import unexpected
from edge_runtime.vision.box import Box
from lenet5.documents.batch import Outcome, numbered_forms
from lenet5.documents.cell import Cell
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference
from lenet5.documents.sheet import written
from lenet5.documents.tables.reading import has_grid
from lenet5.frames import Size, turned_size
from lenet5.review.corrections import Correction, Corrections
from lenet5.review.identity import Identity
from lenet5.review.matching import Matches, matched
from lenet5.review.meanings import typed_cell
from lenet5.review.page_edits import PageEdit, PageEdits
from lenet5.review.values import Value, corrected, values_of


@dataclass
class ReviewItem:
    id: str  # Its name in the page's routes.
    identity: Identity
    leaf: PageReference
    uploaded: bool
    edit: PageEdit
    page: Page | None = None  # As it was read. If it was not, a form has fields to type into.
    size: Size = (1, 1)  # Before it is turned.
    error: str | None = None
    has_grid: bool = False  # Though it was not read as a table.
    values: list[Value] = field(default_factory=list)  # With the rows that were added.
    matches: Matches = field(default_factory=Matches)
    result: Page = field(default_factory=Page)  # With its corrections.
    open: frozenset[str] = frozenset()  # The keys that wait for a person.
    unchecked: list[tuple[float, str]] = field(
        default_factory=list
    )  # Sure values' confidences and keys.

    @property
    def named(self) -> PageReference:
        """An upload goes by its own name."""
        source = self.leaf.source
        return replace(self.leaf, source=Path(source).name if self.uploaded else source)

    @property
    def is_read(self) -> bool:
        return bool(self.page or self.error)

    @property
    def outcome(self) -> Outcome:
        """What the sheet gets."""
        if not self.is_read:
            return Outcome(self.named, error=f"{self.named.name} is not read yet.")
        if self.error and not self.matches.held:
            return Outcome(self.named, error=self.error)
        return Outcome(self.named, self.result, self._problem)

    @property
    def _problem(self) -> str | None:
        """A page that was not read is done once all its fields have been typed."""
        is_typed = self.values and len(self.matches.held) == len(self.values)
        return None if is_typed else self.error

    def value(self, key: str) -> Value | None:
        return next((one for one in self.values if one.key == key), None)

    def column(self, x: int) -> list[Value]:
        """Return the cells of a column in all its tables, without headings and removed rows."""
        rows = defaultdict[tuple[int, int], list[Value]](list)
        for value in self.values:
            if value.place and not value.removed:
                rows[value.place[:2]].append(value)
        filled = (
            row for row in rows.values() if any(v.cell.text and not v.cell.words for v in row)
        )
        return [row[x] for row in filled if x < len(row)]

    def unread(self) -> "ReviewItem":
        return ReviewItem(
            self.id, self.identity, replace(self.leaf, form=None), self.uploaded, self.edit
        )

    def read_with(self, reader: FormReader, edits: PageEdits) -> list["ReviewItem"]:
        """Return itself as read, and an item for each further form on its page."""
        read = self.unread()
        try:
            picture = read.leaf.picture()
            read.identity, read.size = read.identity.seen_in(picture), picture.box[2:]
            read.edit = edits.of(read.identity)
            pages = [
                page.without_pictures() for page in reader.read_all(picture, None, read.edit.turn)
            ]
            read.has_grid = reader.is_free and len(pages[0].lines) > 1 and has_grid(picture)
        except Exception as failure:  # One page must not end the reading of the rest.
            known = isinstance(failure, Lenet5Error)
            message = read.leaf.about(failure if known else Lenet5Error(unexpected(failure)))
            read.error = message.replace(read.leaf.source, read.named.source)
            if read.identity.content and not reader.is_free and reader.names:
                whole = Box(0, 0, *turned_size(read.size, reader.layout.rotate))
                blank = replace(Cell.unread(whole), words=True)
                read.page = Page(regions=dict.fromkeys(reader.names, blank))
            return [read]
        items: list[ReviewItem] = []
        for leaf, page in numbered_forms(read.leaf, pages):
            identity = read.identity.of_form(leaf.form)
            key = f"{self.id}-{leaf.form}" if items else self.id
            items.append(
                replace(
                    read, id=key, identity=identity, leaf=leaf, page=page, edit=edits.of(identity)
                )
            )
        return items

    def apply(self, reader: FormReader, corrections: Corrections) -> None:
        """Doubts wait, and so does each value of a check that fails."""
        own, namesakes = corrections.of_page(self.identity), corrections.of_namesake(self.identity)
        page = self.edit.applied_to(self.page or Page())
        self.values = list(values_of(reader, page))
        self.matches = matched(own, namesakes, self.values, self.size, reader.layout.rotate)
        held, asked, cells = self.matches.held, self.matches.asked, {}
        for value in self.values:
            if correction := held.get(value.key) or asked.get(value.key):
                cell = _cell_of(correction, value, reader)
                cells[value.key] = cell if value.key in held else cell.doubted(Doubt.CHECK)
        self.result = corrected(reader, page, cells)
        waiting = [v for v in self.values if v.key not in held and _is_wanted(reader, page, v)]
        doubts = self._failing(reader) | asked.keys()
        self.open = frozenset(v.key for v in waiting if v.cell.is_doubt or v.key in doubts)
        sure = (v for v in waiting if v.cell.sure and v.cell.text and v.key not in self.open)
        self.unchecked = [(value.cell.confidence, value.key) for value in sure]

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.named.name,
            "read": self.is_read,
            "error": self._problem or " ".join(self.result.missing) or None,
            "notes": [note for table in self.result.tables for note in table.notes],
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
        return self.summary() | {"values": values, "turn": self.edit.turn}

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
            "words": bool(value.cell.top) or (value.cell.words and bool(value.place)),
            "passed": value.cell.words and not held,
            "removed": value.removed,
            "doubt": value.cell.is_doubt
            and not held
            and SENTENCES[value.cell.doubt or Doubt.DIGIT],
        }

    def _failing(self, reader: FormReader) -> set[str]:
        failed = self.result.failed_checks
        places = {
            (at, record.row, reader.records.places[name])
            for at, table in enumerate(self.result.tables)
            for record in reader.records.of(table)
            for check in record.failed
            for name in check.names
        }
        names = {name for check in reader.checks if check.text in failed for name in check.names}
        return set() if self._problem else names | {v.key for v in self.values if v.place in places}

    def shown_box(self, reader: FormReader, value: Value) -> Box:
        if self.error:
            return Box(0, 0, *turned_size(value.cell.box[2:], self.edit.turn or 0))
        if not (place := self.page and self.page.placement):
            return value.cell.box
        rois = {region.name or VALUE: region.roi for region in reader.layout.regions}
        return (None if value.place else rois.get(value.key)) or place.inverse.to_picture(
            value.cell.box
        )


def _is_wanted(reader: FormReader, page: Page, value: Value) -> bool:
    """Whether the sheet will hold it. Where columns are named, it holds only those."""
    if not (value.place and reader.records.places):
        return not value.removed
    table, (_, y, x) = page.tables[value.place[0]], value.place
    is_named = reader.records.fit(table) and x in reader.records.places.values()
    return is_named and not value.removed and not reader.records.is_heading(table.rows[y])


def _cell_of(correction: Correction, value: Value, reader: FormReader) -> Cell:
    number = correction.number
    if number is None:
        number = reader.pipelines[value.region].numbers.number(correction.typed.replace(",", "."))
    return replace(typed_cell(correction.typed, number, value.cell.box), words=value.cell.words)


def _misfit(reader: FormReader, value: Value, typed: Cell) -> str | None:
    """A person may overrule a region's rules, but should know it."""
    region = reader.rules[value.region]
    numbers = reader.pipelines[value.region].numbers
    if not (count := sum(map(str.isdigit, typed.text))):
        return None
    if not (numbers.allows(typed.text) if typed.number is None else numbers.holds(typed.number)):
        return "It is outside the region's range."
    if count != (region.digits or count) or count > (region.boxes or count):
        return f"The region has {region.digits or region.boxes} digits."
    return None
