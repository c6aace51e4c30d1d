"""Dropping the rules that part no cells, which only the writing can tell.

Each function works on rows. It serves for columns when it is given the transposed grid.
"""

from itertools import pairwise

import numpy as np

from lenet5.documents.tables.cells.marks import Marks
from lenet5.documents.tables.cells.placing import bands, majority
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.ruling import FAINT

_EVERY = 3  # So many pixels of the marks stand for one.
_NARROWEST = 0.8  # Heights of the writing. A row that is lower lies between a double rule.
_STRUCK = 0.3  # If rules run through this share of the digits, the writer ignored them.
_HEADED = 0.3  # Share of its cells that a row above the top rule must fill. A title fills less.
_SKIPPED = 0.3  # Share of lines left empty, from which that is the writer's spacing.


def trimmed(grid: Grid, marks: Marks) -> Grid:
    some = slice(None, None, _EVERY)
    x, y, mark = marks.x[some], marks.y[some], marks.mark[some]
    heights = marks.boxes[:, 3] / marks.height
    grid, row = _heeded(grid, heights, mark, y, x)
    grid, column = _heeded(grid.transposed, heights, mark, x, y)
    if min((grid := grid.transposed).shape) < 1:
        return grid

    def holding(pixels: np.ndarray) -> np.ndarray:
        counts = np.zeros(np.add(grid.shape, 2), int)
        np.add.at(counts, (row[pixels], column[pixels]), 1)
        return counts[1:-1, 1:-1] > marks.height / _EVERY

    written, cut = holding((heights[mark] > 0.5) & marks.firm[some]), holding(marks.at_edge[some])
    rows = _parting(grid, written, cut, marks.height)
    rows &= ~_spacing(grid, written.sum(1) > 0, rows)
    columns = _parting(grid.transposed, written.T, np.zeros_like(cut.T), marks.height)
    return Grid(grid.only(rows).across, grid.transposed.only(columns).across)


def _heeded(
    grid: Grid, heights: np.ndarray, mark: np.ndarray, aside: np.ndarray, along: np.ndarray
) -> tuple[Grid, np.ndarray]:
    """Drop the faint rules if rules run through the writing, and then all if they still do.

    Also return the row, from 1, of each pixel's mark.
    """
    pen = max(rule.darkness for rule in grid.across + grid.down)
    for least in (0, FAINT * pen, np.inf):
        kept = np.array([rule.darkness >= least for rule in grid.across])
        kept[[0, -1]] = True
        grid = grid.only(kept)
        row, share = majority(mark, own := bands(grid.across, aside, along))
        sizes = heights[: len(row)]
        digits = (row > 0) & (row < len(grid.across)) & (sizes > 0.6) & (sizes < 1.7)
        if not digits.any() or np.mean(share[digits] < 0.8) < _STRUCK:
            break
    return grid, np.where(share[mark] > 0.6, row[mark], own)


def _parting(grid: Grid, written: np.ndarray, cut: np.ndarray, height: float) -> np.ndarray:
    """Return which rules stay: not those of margins, of a sheet's edge, or of a double rule.

    A row whose writing is mostly `cut` by the picture's edge goes too.
    """
    sizes = np.median(np.diff(grid.corners[..., 1], axis=0), 1)
    shares, faint = written.mean(1), _faint(grid)
    narrow = sizes < min(_NARROWEST * height, 0.6 * np.median(sizes))
    keep = np.ones(len(grid.across), bool)
    for rows, outer in ((range(len(sizes)), 0), (range(len(sizes) - 1, -1, -1), 1)):
        for row in rows:
            is_open = not grid.across[row + outer].seen.any()
            # Rules that are drawn by hand overshoot a little, and a title may stand there.
            overshoot = sizes[row] - 2 * STEP < min(0.8 * height, 0.4 * np.median(sizes))
            stray = is_open and (overshoot or (not outer and shares[row] < _HEADED))
            halved = (
                is_open
                and 2 * cut[row].sum() > written[row].sum()
                and sizes[row] < 0.7 * np.median(sizes)
            )
            if not (narrow[row] or stray or halved or (not shares[row] and faint[row + outer])):
                break
            keep[row + outer] = False
    for row in np.flatnonzero(narrow & (shares < 0.2)).tolist():
        keep[row + 1] &= not keep[row]
    return keep


def _spacing(grid: Grid, written: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return the paper's own lines that only lie between rows, or within a row of the pen's."""
    faint = _faint(grid) & kept
    spare, rules = np.zeros_like(faint), np.flatnonzero(kept)
    faint[rules[:1]] = faint[rules[-1:]] = False
    pen = np.flatnonzero(kept & ~faint)
    for top, bottom in pairwise(pen.tolist()):
        used = top + np.flatnonzero(written[top:bottom])
        if len(pen) > 2:  # With rules of its own, a table has no use for empty lines beside them.
            spare[top : used[0] + 1 if len(used) else bottom] = True
            spare[used[-1] + 1 if len(used) else top : bottom] = True
        if len(used) > 1 and np.mean(np.diff(used) > 1) > _SKIPPED:
            spare[used[0] : used[-1]] = ~written[used[0] : used[-1]]
            spare[used[0]] |= len(pen) > 2
    return spare & faint


def _faint(grid: Grid) -> np.ndarray:
    usual = np.median([rule.darkness for rule in grid.down if rule.seen.any()] or [0])
    return np.array([rule.darkness <= FAINT * usual for rule in grid.across])
