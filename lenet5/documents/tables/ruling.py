"""Lined and squared paper, whose own ruling runs on under a table that was drawn on it."""

import numpy as np

from lenet5.documents.tables.grid import Grid, crossings
from lenet5.documents.tables.linking import grids_of, in_order
from lenet5.documents.tables.rules import STEP, Rule

FAINT = 0.55  # Of a pen's darkness.
_LONG = 15  # Knots.
_SEVERAL = 3


def grids_on_paper(across: list[Rule], down: list[Rule]) -> list[Grid]:
    """Return a page's grids. The paper's lines may part their rows, but never their columns."""
    levels = sorted(rule.darkness for rule in across + down if rule.length >= _LONG)
    faint = FAINT * levels[-2] if len(levels) > _SEVERAL else 0
    lines = [rule for rule in across if rule.darkness < faint and rule.length >= _LONG]
    drawn = []
    if len(lines) >= _SEVERAL:
        pen = ([rule for rule in rules if rule.darkness >= faint] for rules in (across, down))
        for grid in grids_of(*pen):
            under = _running_under(grid, lines) if min(grid.shape) else []
            if len(under) >= _SEVERAL and grid.shape[1] > 1:
                drawn.append(_with_lines(grid, under))
    return drawn or grids_of(across, down)


def _running_under(grid: Grid, lines: list[Rule]) -> list[Rule]:
    """Those that go on past a grid on both sides."""
    seen = [rule for rule in grid.down if rule.seen.any()]
    (left, level), (right, _) = crossings(lines, [seen[0], seen[-1]]).transpose(1, 2, 0)
    firsts, lasts = STEP * np.array([(rule.first, rule.last + 1) for rule in lines]).T
    top, bottom = grid.across[0].aside(left), grid.across[-1].aside(left)
    inside = (top < level) & (level < bottom)
    under = inside & (firsts < left - STEP) & (lasts > right + STEP)
    if 2 * under.sum() < inside.sum():
        return []
    return [rule for rule, is_inside in zip(lines, inside, strict=True) if is_inside]


def _with_lines(grid: Grid, lines: list[Rule]) -> Grid:
    pen = [rule for rule in grid.across if rule.seen.any()]
    top, bottom = ([] if rule.seen.any() else [rule] for rule in (grid.across[0], grid.across[-1]))
    return grid.with_across(top + in_order(pen + lines) + bottom)
