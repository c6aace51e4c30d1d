"""The outer rows and columns of a table that has no border."""

import numpy as np

from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP

_OPEN = 20  # Pixels by which rules run on past the last that crosses them, if a border is missing.
_BREAK = 3  # Knots without ink that end a rule.


def bordered(grid: Grid) -> Grid:
    return _closed(_closed(grid).transposed).transposed


def _closed(grid: Grid) -> Grid:
    """Add a row at the top and the bottom, where the rules down go on past the last across."""
    knots = (grid.corners[[0, -1], :, 1].T / STEP).clip(0).tolist()
    runs = [
        (_run(rule.seen[: round(top)][::-1]), _run(rule.seen[round(bottom) :]))
        for rule, (top, bottom) in zip(grid.down, knots, strict=True)
        if rule.seen.any()
    ]
    above, below = STEP * np.median(runs, 0)
    top, bottom = grid.across[0], grid.across[-1]
    before = [top.beside(-above - STEP)] if above > _OPEN else []
    after = [bottom.beside(below + STEP)] if below > _OPEN else []
    return grid.with_across(before + grid.across + after)


def _run(seen: np.ndarray) -> int:
    """For how many knots a rule goes on without a real break."""
    knots = np.append(-1, np.flatnonzero(seen))
    return int(knots[np.append(np.diff(knots) > _BREAK, True).argmax()]) + 1
