"""What one field of a form or one cell of a table says."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edge_runtime.decide.decision import decide, doubted
from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, stacked
from edge_runtime.model.manifest import UNSURE
from edge_runtime.reading import Guess, Line
from edge_runtime.vision.box import Box
from lenet5.frames import fitted

_SHOWN = (240, 40)  # Pixels, at most.


@dataclass(frozen=True)
class Cell:
    text: str  # With ? wherever the reader is unsure.
    best: str  # With its best guess there. Empty if it has none.
    confidence: float
    box: Box  # Of the field or the cell, not of its ink.
    number: float | None = None
    doubt: Doubt | None = None  # Why it is unsure.
    top: tuple[Guess, ...] = ()  # The likeliest classes, from a model of whole pictures.
    nbest: NBest | None = field(default=None, compare=False, repr=False)
    # The writing as the reader saw it: uint8 grey, straight, without the print around it.
    ink: np.ndarray | None = field(default=None, compare=False, repr=False)
    words: bool = False  # It lies in a column or a heading of words, and is passed over.

    @classmethod
    def empty(cls, box: Box) -> "Cell":
        return cls("", "", 1.0, box)

    @classmethod
    def unread(cls, box: Box) -> "Cell":
        """A cell of which nothing is known."""
        return cls.of(decide(NBest({}, box), 1), box)

    @classmethod
    def of(cls, line: Line, box: Box, ink: np.ndarray | None = None) -> "Cell":
        head = (line.text, line.best, line.confidence, box, line.number)
        return cls(*head, line.doubt, line.top, line.nbest, ink)

    def doubted(self, doubt: Doubt) -> "Cell":
        """Return the cell with nothing of it sure."""
        return Cell.of(doubted(self._line, doubt), self.box, self.ink)

    @property
    def sure(self) -> bool:
        return UNSURE not in self.text

    @property
    def is_doubt(self) -> bool:
        """Whether a person should look at it."""
        return not (self.sure or self.words)

    def without_pictures(self) -> "Cell":
        """Words keep a small copy of their ink, since nothing else tells what they say."""
        shown = fitted(self.ink, _SHOWN).copy() if self.words and self.ink is not None else None
        return replace(self, nbest=None, ink=shown)

    @property
    def lines(self) -> list[Line]:
        """The cell as a line with no boxes for its digits, or none if it has no guess."""
        return [self._line] if self.best else []

    @property
    def _line(self) -> Line:
        head = (self.text, self.best, self.confidence, self.box, (), self.number)
        return Line(*head, self.doubt, self.top, self.nbest)

    def to_dict(self) -> dict[str, Any]:
        told = self._line.to_dict() | {"sure": self.sure}
        keys = ("text", "best", "confidence", "sure", "number", "box", "doubt", "top")
        return {key: told[key] for key in keys if key in told} | (
            {"words": True} if self.words else {}
        )


def nbest_of_cell(rows: Sequence[NBest], box: Box, inked: bool = True) -> NBest:
    """Join the rows that were read in a cell. With none, `inked` tells words from nothing."""
    return replace(stacked(rows), box=box) if rows else NBest({} if inked else {"": 1.0}, box)


@dataclass(frozen=True)
class Table:
    box: Box
    rows: list[list[Cell]]  # All of one length.
    region: str | None = None  # The name of the form's region that holds it.
    notes: tuple[str, ...] = ()  # What is wrong with it as a whole.
    removed: frozenset[int] = frozenset()  # Rows that a person keeps from the sheet.

    def to_dict(self) -> dict[str, Any]:
        rows = [[cell.to_dict() for cell in row] for row in self.rows]
        return {"region": self.region, "box": list(self.box), "rows": rows} | (
            {"notes": list(self.notes)} if self.notes else {}
        )
