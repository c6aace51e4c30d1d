"""Dropping the rules that part no cells, which only the writing can tell."""

import numpy as np

from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.marks import OUTSIDE, Marks, place

_NARROWEST = 0.8  # Heights of the writing. A row that is lower lies between a double rule.
_FAINT = 0.5  # Of the darkness of the table's other rules.


def trimmed(grid: Grid, marks: Marks) -> Grid:
    cell = place(marks, grid).cell
    tall = (marks.boxes[marks.mark, 3] > 0.5 * marks.height) & (cell != OUTSIDE)
    written = (
        np.bincount(cell[tall], minlength=np.prod(grid.shape)).reshape(grid.shape) > marks.height
    )
    across = _rows(grid, written, marks)
    down = _rows(grid.transposed, written.T, marks)
    return Grid(across, down)


def _rows(grid: Grid, written: np.ndarray, marks: Marks) -> list:
    rules = grid.across
    heights = np.median(np.diff(grid.corners[..., 1], axis=0), 1)
    shares = written.mean(1)
    dark = np.median([rule.darkness for rule in grid.down if rule.seen.any()])
    keep = np.ones(len(rules), bool)
    for bands, outer in ((range(len(shares)), 0), (range(len(shares) - 1, -1, -1), 1)):
        for band in bands:
            rule = rules[band + outer]
            sliver = heights[band] < min(_NARROWEST * marks.height, 0.6 * np.median(heights))
            if not (sliver or (not shares[band] and rule.darkness < _FAINT * dark)):
                break
            keep[band + outer] = False
    for band in np.flatnonzero((heights < _NARROWEST * marks.height) & (shares < 0.2)):
        if keep[band] and keep[band + 1]:
            keep[band + 1] = False
    return [rule for rule, kept in zip(rules, keep, strict=True) if kept]
