"""What a person has changed of a page as a whole: its turn and its rows. Stored in `edits.json`."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell, Table
from lenet5.documents.page import Page
from lenet5.review.identity import Identity
from lenet5.review.matching import SAME_PLACE, union_share
from lenet5_common import atomic

_FILE = "edits.json"
RowChange = Literal["add", "remove"]


@dataclass(frozen=True)
class PageEdit:
    on: str  # These two name the page, as in a correction.
    content: str | None
    turn: int | None = None  # Degrees clockwise. Without it, the reader chooses.
    # In the order in which they were made. A row is known by its place, since its number may change.
    rows: tuple[tuple[RowChange, Box], ...] = ()

    def with_row(self, change: RowChange, box: Box) -> "PageEdit":
        """To remove a row that is removed puts it back."""
        undone = [
            one
            for one in self.rows
            if one[0] == change == "remove" and union_share(one[1], box) >= SAME_PLACE
        ]
        rows = [one for one in self.rows if one not in undone] + [(change, box)] * (not undone)
        return replace(self, rows=tuple(rows))

    def applied_to(self, page: Page) -> Page:
        tables = list(page.tables)
        for change, box in self.rows:
            places = [
                (union_share(box, box_of(row)), at, y)
                for at, table in enumerate(tables)
                for y, row in enumerate(table.rows)
            ]
            share, at, y = max(places, default=(0, 0, 0))
            if share >= SAME_PLACE and change == "add":
                tables[at] = _with_row_below(tables[at], y)
            elif share >= SAME_PLACE:
                tables[at] = replace(tables[at], removed=tables[at].removed | {y})
        return replace(page, tables=tables)


class PageEdits:
    def __init__(self, folder: Path) -> None:
        self._file = folder / _FILE
        try:
            stored = json.loads(self._file.read_bytes())["pages"] if self._file.exists() else []
            self._all = [
                PageEdit(**one | {"rows": tuple((kind, Box(*box)) for kind, box in one["rows"])})
                for one in stored
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise Lenet5Error(
                f"{self._file} is damaged. Delete it, and turn those pages and change their rows again."
            ) from error

    def of(self, page: Identity) -> PageEdit:
        own = (one for one in self._all if page.is_called(one.on, one.content))
        return next(own, PageEdit(page.on, page.content))

    def set(self, page: Identity, edit: PageEdit) -> None:
        others = [one for one in self._all if not page.is_called(one.on, one.content)]
        edits = [*others, replace(edit, on=page.on, content=page.content)]
        stored = {"format": 1, "pages": [asdict(one) for one in edits]}
        atomic.write_file(self._file, json.dumps(stored).encode())
        self._all = edits


def box_of(row: list[Cell]) -> Box:
    return Box.around(cell.box for cell in row)


def _with_row_below(table: Table, y: int) -> Table:
    """The new cells lie halfway to the next row, where the writing that was missed most likely is."""
    rows, here = table.rows, box_of(table.rows[y])
    if len(rows) > 1:
        first = min(y, len(rows) - 2)
        across, down = np.subtract(box_of(rows[first + 1]).centre, box_of(rows[first]).centre) / 2
    else:
        across, down = (0, here.height / 2) if here.width > here.height else (here.width / 2, 0)
    is_words = [
        2 * sum(c.words for c in column) > len(column) for column in zip(*rows, strict=True)
    ]
    new = [
        replace(Cell.unread(cell.box.scaled(1, float(across), float(down))), words=words)
        for cell, words in zip(rows[y], is_words, strict=True)
    ]
    removed = frozenset(at + (at > y) for at in table.removed)
    return replace(table, rows=[*rows[: y + 1], new, *rows[y + 1 :]], removed=removed)
