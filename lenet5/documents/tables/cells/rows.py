"""Rows that are only lines of writing."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.cells.entries import Entry
from lenet5.documents.tables.grids.grid import Grid, box_around

_STRAY = 0.6  # Of the step from line to line: how far an entry may lie from its row.
_DRIFTS = np.array([0, -0.2, 0.2, -0.4, 0.4])  # And a whole column, in the same unit.
_DRIFT_COST = 0.6


@dataclass(frozen=True)
class Slot:
    """A cell before it is judged."""

    entries: list[Entry]
    box: Box  # On the page.


def slots_of(grid: Grid, entries: list[Entry]) -> list[list[Slot]]:
    held = defaultdict[tuple[int, int], list[Entry]](list)
    for entry in entries:
        held[entry.crop.row, entry.crop.column].append(entry)
    rows = []
    for row in range(grid.shape[0]):
        band = [held[row, column] for column in range(grid.shape[1])]
        corners = grid.corners[row : row + 2]
        if _is_many_rows(band):
            rows += _split(grid, row, band)
        else:
            rows.append(
                [Slot(own, box_around(corners[:, i : i + 2])) for i, own in enumerate(band)]
            )
    return rows


def _is_many_rows(band: list[list[Entry]]) -> bool:
    """A heading of two lines is one row, and so is a number with its correction above it."""
    numbers = [sum(entry.is_number > 0.5 for entry in own) for own in band]
    many = sum(count > 1 for count in numbers)
    return max(numbers) > 2 or (many > 0 and 2 * many > sum(count > 0 for count in numbers))


def _split(grid: Grid, row: int, band: list[list[Entry]]) -> list[list[Slot]]:
    """Match the columns' lines, the fullest column first. A level is 0 at the top rule, 1 at the next."""
    top, bottom = grid.across[row : row + 2]

    def level(entry: Entry) -> float:
        x, y = entry.place
        return float((y - top.aside(x)) / (bottom.aside(x) - top.aside(x)))

    band = [sorted(own, key=level) for own in band]
    levels = [np.array([level(entry) for entry in own]) for own in band]
    pitch = float(np.median(np.concatenate([np.diff(own) for own in levels])))
    fullest = max(range(len(band)), key=lambda column: len(band[column]))
    lines: list[dict[int, int]] = []  # For each row: which of a column's entries it holds.
    heights: list[float] = []
    # Writing drifts from column to column, so each is matched to those that lie nearest.
    for columns in (range(fullest, len(band)), range(fullest - 1, -1, -1)):
        heights = [levels[min(line)][line[min(line)]] for line in lines]
        for column in columns:
            pairs = _matched(np.array(heights) / pitch, levels[column] / pitch)
            lines = [
                ({} if old is None else lines[old]) | ({} if new is None else {column: new})
                for old, new in pairs
            ]
            heights = [
                heights[old or 0] if new is None else levels[column][new] for old, new in pairs
            ]
    middles = [np.mean([levels[column][i] for column, i in line.items()]) for line in lines]
    corners, rows = grid.corners[row : row + 2], [list[Slot]() for _ in lines]
    for column, own in enumerate(band):
        at = [
            levels[column][line[column]] if column in line else m
            for line, m in zip(lines, middles, strict=True)
        ]
        ends = [
            max(0, at[0] - pitch),
            *((a + b) / 2 for a, b in pairwise(at)),
            min(1, at[-1] + pitch),
        ]
        upper, lower = corners[:, column : column + 2]
        for slots, line, both in zip(rows, lines, pairwise(ends), strict=True):
            box = box_around(np.array([upper + end * (lower - upper) for end in both]))
            slots.append(Slot([own[line[column]]] if column in line else [], box))
    return rows


def _matched(old: np.ndarray, new: np.ndarray) -> list[tuple[int | None, int | None]]:
    """Pair two rising lists of levels in order, as a diff does. What is left over pairs with None."""
    tries = [_aligned(np.abs(old[:, None] - new + drift), old, new - drift) for drift in _DRIFTS]
    costs = [cost for cost, _ in tries] + _DRIFT_COST * np.abs(_DRIFTS) * min(len(new), 2)
    return tries[int(costs.argmin())][1]


def _aligned(
    apart: np.ndarray, old: np.ndarray, new: np.ndarray
) -> tuple[float, list[tuple[int | None, int | None]]]:
    gains = np.zeros((len(old) + 1, len(new) + 1))
    for i, row in enumerate(_STRAY - apart):
        gains[i + 1, 1:] = np.maximum.accumulate(np.maximum(gains[i, 1:], gains[i, :-1] + row))
    i, j = len(old), len(new)
    pairs: list[tuple[int | None, int | None]] = []
    while i or j:
        spare_old, spare_new = (
            i and gains[i, j] == gains[i - 1, j],
            j and gains[i, j] == gains[i, j - 1],
        )
        if spare_old and not (spare_new and new[j - 1] > old[i - 1]):
            pairs.append((i := i - 1, None))
        elif spare_new:
            pairs.append((None, j := j - 1))
        else:
            pairs.append((i := i - 1, j := j - 1))
    return -float(gains[-1, -1]), pairs[::-1]
