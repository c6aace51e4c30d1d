"""Lined and squared paper, whose own ruling runs on under a table that was drawn on it."""

import cv2
import numpy as np

from lenet5.documents.tables.grids.grid import Grid, crossings
from lenet5.documents.tables.grids.linking import grids_of, in_order
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule, Rules, rules_of
from lenet5.documents.tables.page import pen_of

FAINT = 0.55  # Of a pen's darkness.
_OVER_PAPER = 1.8  # Ink that is this many times as dark as the paper's lines is the pen's.
_WHOLE = 0.75  # Share of a rule that is drawn.
_BEYOND = (2, 3)  # Knots past a border at which the paper's lines are seen.
_LONG = 15  # Knots.
_SEVERAL = 3


def grids_on_paper(ink: np.ndarray, rules: Rules) -> list[Grid]:
    """Return a page's grids. The paper's lines may part their rows, but never their columns."""
    faint = FAINT * (darkest := pen_of(ink))
    lines, uprights = (
        [r for r in side if r.darkness < faint and r.length >= _LONG] for side in rules
    )
    plain = grids_of(*rules)
    largest = max(plain, key=lambda grid: grid.size, default=None)
    is_framed = largest and min(largest.down[0].darkness, largest.down[-1].darkness) > faint
    if len(lines) <= _SEVERAL or is_framed:
        return plain
    # A pen often follows the paper's lines, so its rules show only when those are gone.
    paper = float(np.median([rule.darkness for rule in lines]))
    between = min(_OVER_PAPER * paper, 0.6 * paper + 0.4 * darkest)
    pen = rules_of(cv2.threshold(ink, between, 0, cv2.THRESH_TOZERO)[1])
    drawn = []
    for grid in grids_of(*pen):
        if grid.shape[0] < 1 or grid.shape[1] < 2 or grid.completeness < _WHOLE:
            continue
        inside, past = _running_under(grid, lines)
        if past.sum(0).min() >= _SEVERAL:
            grid = _with(grid, inside).transposed
            inside, past = _running_under(grid, uprights)
            drawn.append(_with(grid, [] if past.any() else _spanning(grid, inside)).transposed)
    return drawn or plain


def _running_under(grid: Grid, lines: list[Rule]) -> tuple[list[Rule], np.ndarray]:
    """Return the lines across a grid, and whether each goes on past its left and its right."""
    if not lines:
        return [], np.zeros((0, 2), bool)
    places = crossings(lines, [grid.down[0], grid.down[-1]])
    x, y = places[:, 0].T
    inside = np.flatnonzero((grid.across[0].aside(x) < y) & (y < grid.across[-1].aside(x)))
    knots = (places[..., 0] // STEP).astype(int)[..., None] + np.outer((-1, 1), _BEYOND)
    seen = np.pad([line.seen for line in lines], ((0, 0), (1, 1)))
    past = [seen[i, (knots[i] + 1).clip(0, seen.shape[1] - 1)].all(1) for i in inside]
    return [lines[i] for i in inside], np.array(past, bool).reshape(-1, 2)


def _spanning(grid: Grid, lines: list[Rule]) -> list[Rule]:
    return [line for line in lines if line.seen.sum() * STEP > _WHOLE * grid.box.width]


def _with(grid: Grid, lines: list[Rule]) -> Grid:
    pen = [rule for rule in grid.across if rule.seen.any()]
    top, bottom = ([] if rule.seen.any() else [rule] for rule in (grid.across[0], grid.across[-1]))
    return grid.with_across(top + in_order(pen + lines) + bottom)
