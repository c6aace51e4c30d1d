"""What one field of a form or one cell of a table says."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edge_runtime.model.manifest import UNSURE
from edge_runtime.reading import Guess, Line, Reading
from edge_runtime.vision.box import Box


@dataclass(frozen=True)
class Cell:
    text: str  # With ? wherever the reader is unsure.
    best: str  # With its best guess there. Empty if it has none.
    confidence: float
    box: Box  # Of the field or the cell, not of its ink.
    number: float | None = None
    # The likely texts, without spaces, each with its probability. `best` is the first.
    rivals: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)
    # The writing as the reader saw it: uint8 grey, straight, without the print around it.
    ink: np.ndarray | None = field(default=None, compare=False, repr=False)
    top: tuple[Guess, ...] = ()  # The likeliest classes, from a model of whole pictures.
    advice: str | None = field(default=None, compare=False, repr=False)  # Of its reading.

    @classmethod
    def empty(cls, box: Box) -> "Cell":
        return cls("", "", 1.0, box)

    @classmethod
    def words(cls, box: Box) -> "Cell":
        """A cell with ink that is no number."""
        return cls(UNSURE, "", 0.0, box)

    @classmethod
    def of(cls, reading: Reading, box: Box, inked: bool = True) -> "Cell":
        """Join a reading's lines with spaces. With no line, `inked` tells words from nothing."""
        if not (lines := reading.lines):
            return cls.words(box) if inked else cls.empty(box)
        if len(lines) == 1:
            (line,) = lines
            return cls(
                line.text, line.best, line.confidence, box, line.number, line.rivals, top=line.top
            )
        text, best = (
            " ".join(part) for part in zip(*((x.text, x.best) for x in lines), strict=True)
        )
        return cls(text, best, math.prod(line.confidence for line in lines), box)

    def doubted(self) -> "Cell":
        """Return the cell with nothing of it sure."""
        text = re.sub(r"\S", UNSURE, self.best) or UNSURE
        return replace(self, text=text, confidence=0.0, number=None, rivals=())

    @property
    def sure(self) -> bool:
        return UNSURE not in self.text

    @property
    def lines(self) -> list[Line]:
        """The cell as a line with no boxes for its digits, or none if it has no guess."""
        line = Line(self.text, self.best, self.confidence, self.box, (), self.number, top=self.top)
        return [line] if self.best else []

    def to_dict(self) -> dict[str, Any]:
        top = {"top": self.lines[0].to_dict()["top"]} if self.top else {}
        head = {"text": self.text, "best": self.best, "confidence": round(self.confidence, 4)}
        return {**head, "sure": self.sure, "number": self.number, "box": list(self.box), **top}


@dataclass(frozen=True)
class Table:
    box: Box
    rows: list[list[Cell]]  # All of one length.
    region: str | None = None  # The name of the form's region that holds it.

    def to_dict(self) -> dict[str, Any]:
        rows = [[cell.to_dict() for cell in row] for row in self.rows]
        return {"region": self.region, "box": list(self.box), "rows": rows}
