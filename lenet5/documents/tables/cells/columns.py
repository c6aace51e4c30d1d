"""Columns between which no rule was found, though white space parts their numbers all the way."""

from dataclasses import replace

import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.cells.entries import Entry, Token
from lenet5.documents.tables.cells.rows import Slot

_PLACES = np.linspace(0.1, 0.9, 41)  # Across a cell.
_GUTTER = 0.75  # Heights of the writing that are clear on each side of the parting.
_FEWEST, _MOSTLY = 3, 0.6  # Cells with a number on both sides, and their share of those with any.


def parted(rows: list[list[Slot]]) -> list[list[Slot]]:
    columns = [part for column in zip(*rows, strict=True) for part in _parts(list(column))]
    return [list(row) for row in zip(*columns, strict=True)]


def _parts(column: list[Slot]) -> list[list[Slot]]:
    numbers = [[t for e in slot.entries for t in e.tokens if t.is_number > 0.5] for slot in column]
    if sum(len(own) > 1 for own in numbers) < _FEWEST:
        return [column]
    both, crossed = np.zeros((2, len(_PLACES)))
    for slot, own in zip(column, numbers, strict=True):
        at = slot.box.x + _PLACES * slot.box.width
        before = np.array([t.box.right + _GUTTER * t.box.height < at for t in own], bool).reshape(
            -1, len(at)
        )
        after = np.array([t.box.x - _GUTTER * t.box.height > at for t in own], bool).reshape(
            -1, len(at)
        )
        both += before.any(0) & after.any(0)
        crossed += (~before & ~after).any(0)
    scores = both - 2 * crossed
    if scores.max() < max(_FEWEST, _MOSTLY * sum(map(bool, numbers))):
        return [column]
    best = np.flatnonzero(scores == scores.max())
    halves = [_halves(slot, _PLACES[best[len(best) // 2]]) for slot in column]
    return [part for side in zip(*halves, strict=True) for part in _parts(list(side))]


def _halves(slot: Slot, share: float) -> tuple[Slot, Slot]:
    box, at = slot.box, slot.box.x + share * slot.box.width

    def side(is_left: bool) -> list[Entry]:
        def own(entry: Entry) -> list[Token]:
            return [token for token in entry.tokens if (token.box.centre[0] < at) == is_left]

        return [replace(entry, tokens=own(entry), ink=None) for entry in slot.entries if own(entry)]

    return (
        Slot(side(True), Box.between(box.x, box.y, at, box.bottom)),
        Slot(side(False), Box.between(at, box.y, box.right, box.bottom)),
    )
