"""Which cell each mark belongs to."""

from dataclasses import dataclass

import cv2
import numpy as np

from lenet5.documents.tables.cells.marks import Marks, components
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

OUTSIDE = -1
_REMNANT = 0.65  # Of the writing's darkness. What is paler along a rule was left of it.
# The next are in heights of the writing.
_JOINED = 0.7  # Marks that are nearer are one word, unless a rule parts them.
_ONE_LINE, _ONE_DIGIT, _HUGGING = 1.7, 1.1, 0.08
_MOSTLY = 0.7  # The share of a mark that makes it a cell's own.


@dataclass(frozen=True)
class Placed:
    cell: np.ndarray  # For each pixel of the marks: row * columns + column, or OUTSIDE.
    beside_rule: np.ndarray  # Its mark lies along a rule, and may be a remnant of it.


def place(marks: Marks, grid: Grid) -> Placed:
    """A stroke that strays over a rule stays with its digit, and a word stays in one row."""
    rows, columns = grid.shape
    row = bands(grid.across, marks.y, marks.x)
    column = bands(grid.down, marks.x, marks.y)
    word, words = _words(marks, grid)
    usual_row, _ = majority(word, row)
    is_line = (words[:, 3] < _ONE_LINE * marks.height)[word] & (word > 0)
    row = np.where(is_line, usual_row[word], row)
    # Only where no rule is drawn can a word lie in two columns.
    usual_column, _ = majority(word, np.where((column > 0) & (column <= columns), column, 0), 1)
    column = np.where(is_line & (usual_column[word] > 0), usual_column[word], column)
    own = row * (columns + 2) + column
    usual, share = majority(marks.mark, own)
    is_digit = (marks.boxes[:, 2:] < np.multiply((_ONE_DIGIT, _ONE_LINE), marks.height)).all(1)
    cell = np.where((is_digit | (share > _MOSTLY))[marks.mark], usual[marks.mark], own)

    def numbered(places: np.ndarray) -> np.ndarray:
        row, column = np.divmod(places, columns + 2)
        inside = (row > 0) & (row <= rows) & (column > 0) & (column <= columns)
        return np.where(inside, (row - 1) * columns + column - 1, OUTSIDE)

    beside_rule = _beside_rule(marks, grid)
    is_long = marks.boxes[:, 2:].max(1) > marks.height / 2
    remnant = beside_rule & (is_long & (marks.darkness < _REMNANT * marks.contrast))[marks.mark]
    return Placed(np.where(remnant, OUTSIDE, numbered(cell)), beside_rule)


def _beside_rule(marks: Marks, grid: Grid) -> np.ndarray:
    reach, near = 3 + round(_HUGGING * marks.height), np.zeros_like(marks.mask)
    lines = [r.points[:, ::-1] for r in grid.across if r.seen.any()] + [
        r.points for r in grid.down if r.seen.any()
    ]
    cv2.polylines(
        near, [line[::2].round().astype(np.int32) for line in lines], False, (1,), 2 * reach
    )
    shares = np.bincount(marks.mark, near[marks.y, marks.x]) / np.bincount(marks.mark).clip(1)
    return shares[marks.mark] > _MOSTLY


def bands(rules: list[Rule], aside: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Return for each pixel how many of the rules lie before it."""
    every = np.arange(along.max() + 1)
    places = np.maximum.accumulate([rule.aside(every) for rule in rules]).T
    far = float(aside.max() + 2)
    keys = (places.clip(-0.5, far - 1) + far * every[:, None]).ravel()
    return keys.searchsorted(aside + far * along) - along * len(rules)


def _words(marks: Marks, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's word, which is 0 on a rule, and the words' boxes."""
    smear = cv2.dilate(marks.mask, np.ones((1, round(_JOINED * marks.height) | 1), np.uint8))
    corners = grid.corners[..., 1].T
    for rule, ends, drawn in zip(grid.down, corners, grid.transposed.drawn, strict=True):
        points = rule.points
        row = ends.searchsorted(points[:-1, 1] + STEP / 2).clip(1, len(drawn)) - 1
        steps = np.stack([points[:-1], points[1:]], 1)[drawn[row] > 0.4]
        cv2.polylines(smear, list(steps.round().astype(np.int32)), False, (0,))
    return components(smear, marks.x, marks.y, 4)


def majority(group: np.ndarray, value: np.ndarray, least: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's commonest value from `least` up, and its share."""
    span = int(value.max()) + 1
    keys = (group.astype(np.int64) * span + value)[value >= least]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))  # Runs of pixels are far fewer to sort.
    pairs, which = np.unique(keys[starts], return_inverse=True)
    counts = np.bincount(which, np.diff(starts, append=len(keys)))
    order = counts.argsort(kind="stable")  # The commonest is written last.
    usual, most = np.zeros((2, group.max() + 1), int)
    groups, values = np.divmod(pairs[order], span)
    usual[groups], most[groups] = values, counts[order]
    return usual, most / np.bincount(group).clip(1)
