"""Lines that run through a table and part no cells: a fold, or the stroke that strikes a row out."""

from typing import NamedTuple

import numpy as np

from lenet5.documents.tables.cells.marks import Marks
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule
from lenet5.documents.tables.grids.ruling import FAINT

_PAST = 5  # Knots by which a fold runs on past both borders.
_PARTED = 1.4  # Two rows that are together no higher than this many usual ones may be one.
_THROUGH = 0.3  # Of a digit's height: how far from its middle a strike may pass.
_FEWEST = 3  # Digits that a strike crosses.
_RULED_OVER = 0.55  # If lines cross more of the digits, they are the paper's.


class Strays(NamedTuple):
    grid: Grid  # Without them.
    lines: list[Rule]


def folds_down(grid: Grid) -> Strays:
    """A fold runs down the whole page, where the table's own rules stop, and splits a column."""
    ends = grid.corners[[0, -1], :, 1].T / STEP
    runs_on = np.array(
        [
            rule.seen.any() and rule.first < top - _PAST and rule.last > bottom + _PAST
            for rule, (top, bottom) in zip(grid.down, ends, strict=True)
        ]
    )
    is_fold = runs_on & _splits_a_row(grid.transposed) & (runs_on.sum() <= 2)
    folds = [rule for rule, one in zip(grid.down, is_fold, strict=True) if one]
    return Strays(grid.transposed.only(~is_fold).transposed, folds)


def strikes_across(grid: Grid, others: list[Rule], marks: Marks) -> Strays:
    """`others` are the long lines across the table that are not among its rules."""
    own = [rule for rule, one in zip(grid.across, _splits_a_row(grid), strict=True) if one]
    x, y, width, height = marks.boxes[marks.darkness > marks.contrast / 2].T
    is_digit = (height > 0.7 * marks.height) & (height < 1.7 * marks.height)
    x, y, height = ((x + width / 2)[is_digit], (y + height / 2)[is_digit], height[is_digit])

    def crossed(rule: Rule) -> int:
        seen = rule.seen[(x // STEP).astype(int).clip(0, len(rule.seen) - 1)]
        return int((seen & (np.abs(rule.aside(x) - y) < _THROUGH * height)).sum())

    dark = [rule for rule in own + others if rule.darkness > FAINT * marks.contrast]
    strikes = [rule for rule in dark if crossed(rule) >= _FEWEST]
    if sum(map(crossed, strikes)) > _RULED_OVER * len(x):
        return Strays(grid, [])
    return Strays(
        grid.only(np.array([id(r) not in map(id, strikes) for r in grid.across])), strikes
    )


def _splits_a_row(grid: Grid) -> np.ndarray:
    """Return for each rule across whether the rows above and below it may be one."""
    sizes = np.median(np.diff(grid.corners[..., 1], axis=0), 1)
    usual = np.quantile(sizes, 0.75)
    return np.array([False, *(sizes[:-1] + sizes[1:] < _PARTED * usual), False])
