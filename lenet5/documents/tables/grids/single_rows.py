"""Tables of one row, such as the last on a page of its own. Their uprights are too short to trace."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

_HEIGHTS = (20, 9 * STEP)  # Pixels. A higher row has rules that can be traced.
_ALIGNED = 3  # Knots by which the ends of its two rules may differ.
_INKED = 0.3  # Of the rules' darkness.
_LEVELS = np.linspace(0.05, 0.95, 19)[:, None]  # From the upper rule to the lower.


def single_rows(ink: np.ndarray, across: list[Rule]) -> Iterator[Grid]:
    """`across` are the page's long rules."""
    ordered = sorted(across, key=lambda rule: rule.at[len(rule.at) // 2])
    for top, bottom in pairwise(ordered):
        height = float(np.mean((bottom.at - top.at)[top.seen]))
        is_aligned = max(abs(top.first - bottom.first), abs(top.last - bottom.last)) <= _ALIGNED
        is_row = is_aligned and _HEIGHTS[0] < height < _HEIGHTS[1]
        if is_row and len(down := _uprights(ink, top, bottom)) > 2:
            yield Grid([top, bottom], down)


def _uprights(ink: np.ndarray, top: Rule, bottom: Rule) -> list[Rule]:
    """An upright has ink all the way from one rule to the other, which a written 1 has not."""
    x = np.arange(STEP * (top.first - 1), STEP * (top.last + 2))
    upper, lower = top.aside(x), bottom.aside(x)
    lean = -float(np.polyfit(x, upper, 1)[0])
    ys = upper + _LEVELS * (lower - upper)
    xs = x + lean * (ys - upper)
    strip = cv2.remap(ink, xs.astype(np.float32), ys.astype(np.float32), cv2.INTER_LINEAR)
    least = cv2.dilate(strip, np.ones((1, 3), np.uint8)).min(0)
    ends = np.flatnonzero(np.diff(least > _INKED * top.darkness, prepend=False, append=False))
    along, rules = (np.arange(len(ink) // STEP) + 0.5) * STEP, []
    for start, end in ends.reshape(-1, 2).tolist():
        at = (start + end - 1) // 2
        seen = (upper[at] - STEP / 2 < along) & (along < lower[at] + STEP / 2)
        rules.append(Rule(x[at] + lean * (along - upper[at]), seen, float(least[at])))
    return rules
