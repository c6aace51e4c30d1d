"""The marks on a table without its rules, and the cell that each belongs to."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.rules import STEP, Rule

OUTSIDE = -1
_FAINTEST, _OVER_GRAIN, _OF_PEN = 10, 3.0, 0.16  # Least ink: in levels, and against these two.
_EDGE = 0.35  # Of a stroke's darkness: where it ends.
_FIRM = 0.3  # Of the writing's darkness. What is fainter is mostly a smudge, or shows through.
_REMNANT = 0.65  # And what is paler than this along a rule was left of it.
_LOWEST = 7  # Pixels. Lower marks say nothing of the writing's height.
# The next are in heights of the writing.
_JOINED = 0.7  # Marks that are nearer are one word, unless a rule parts them.
_ONE_LINE, _ONE_DIGIT, _HUGGING = 1.7, 1.1, 0.08
_MOSTLY = 0.7  # The share of a mark that makes it a cell's own.


@dataclass(frozen=True)
class Marks:
    """Connected strokes. Each array of pixels has one entry for each pixel of a stroke."""

    x: np.ndarray
    y: np.ndarray
    mark: np.ndarray  # Which it is a part of.
    firm: np.ndarray  # Whether that is about as dark as the writing.
    at_edge: np.ndarray  # Whether the page's edge runs through it.
    boxes: np.ndarray  # [marks, 4].
    darkness: np.ndarray  # [marks].
    height: float  # Of the writing.
    contrast: float
    mask: np.ndarray  # uint8, of the page's shape.


def marks_of(ink: np.ndarray, table: Box) -> Marks | None:
    """Return None for a table that is blank."""
    box = table.within(Box(0, 0, *ink.shape[::-1]))
    counts = np.bincount(ink[box.slices][::2, ::2].ravel(), minlength=256).cumsum()
    floor = max(_FAINTEST, int(_OVER_GRAIN * counts.searchsorted(0.75 * counts[-1])))
    paler = counts[min(floor, 255)]
    contrast = float(counts.searchsorted(paler + 0.8 * (counts[-1] - paler)))
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.6)
    peaks = cv2.dilate(smooth, np.ones((7, 7), np.uint8))
    mask = cv2.compare(smooth, cv2.convertScaleAbs(peaks, alpha=_EDGE), cv2.CMP_GT)
    least = max(floor, _OF_PEN * contrast)
    mask &= cv2.compare(peaks, 1.3 * least, cv2.CMP_GT) & cv2.compare(
        smooth, 0.7 * least, cv2.CMP_GT
    )
    _, labels, stats, middles = cv2.connectedComponentsWithStats(mask)
    y, x = np.divmod(np.flatnonzero(mask), mask.shape[1])
    mark = labels[y, x]
    inside = (np.abs(middles - box.centre) < np.divide(box[2:], 2)).all(1) & (
        stats[:, 3] >= _LOWEST
    )
    inside[0] = False
    if not inside.any():
        return None
    # A mark counts by its darkness, and so that one large blot does not outvote the digits.
    amounts = np.bincount(mark, smooth[y, x], len(stats))
    heights, weights = stats[inside, 3], (amounts / stats[:, 2:4].max(1))[inside]
    order = heights.argsort()
    height = float(heights[order][weights[order].cumsum().searchsorted(0.6 * weights.sum())])
    darkness = amounts / stats[:, 4].clip(1)
    contrast = float(np.average(darkness[inside], weights=weights * darkness[inside]))
    boxes = stats[:, :4]
    at_edge = ((boxes[:, :2] == 0) | (boxes[:, :2] + boxes[:, 2:] == ink.shape[::-1])).any(1)
    firm = darkness > _FIRM * contrast
    return Marks(x, y, mark, firm[mark], at_edge[mark], boxes, darkness, height, contrast, mask)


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
        steps = np.stack([points[:-1], points[1:]], 1)[drawn[row] > 0.2]
        cv2.polylines(smear, list(steps.round().astype(np.int32)), False, (0,))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smear, connectivity=4)
    return labels[marks.y, marks.x], stats[:, :4]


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
