"""Tables whose columns are parted only by white space."""

from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.cells.marks import Marks, marks_of
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

_FEWEST_ROWS = 3
_CROSSING = 0.1  # Share of the rows that may run across a gutter.
_TILTS = np.linspace(-0.3, 0.3, 121)
_LEANS = np.linspace(-0.1, 0.1, 11)  # Of the columns, against the square to the rows.
# In heights of the writing:
_GUTTER = 1.0  # The least space between two columns.
_LINE = 0.55  # A step in the words' levels that begins a line.
_APART = 5.0  # Lines that are farther apart are in two tables.
_PROSE = 14  # No entry is so long.
_MARGIN = 0.9


def unruled_grids(ink: np.ndarray) -> Iterator[Grid]:
    """`ink` is a page without its rules. Each grid has one band, whose lines are its rows."""
    marks = marks_of(ink, Box(0, 0, *ink.shape[::-1]))
    if marks is None or len(words := _words(marks)) < 2 * _FEWEST_ROWS:
        return
    height, (x, y, widths) = marks.height, words.T
    tilt = max(_TILTS, key=lambda tilt: _sharpness((y - tilt * x) / height))
    levels = y - tilt * x
    order = levels.argsort()
    lines = np.split(order, 1 + np.flatnonzero(np.diff(levels[order]) > _LINE * height))
    lines = [line for line in lines if len(line) > 1 or widths[line].max() > 3 * height]
    middles = np.array([levels[line].mean() for line in lines])
    blocks = np.append(0, np.diff(middles) > _APART * height).cumsum()
    is_row = [len(line) > 1 and widths[line].max() < _PROSE * height for line in lines]
    for (_, are_rows), group in groupby(range(len(lines)), lambda i: (blocks[i], is_row[i])):
        if not are_rows or len(rows := list(group)) < _FEWEST_ROWS:
            continue
        lean, edges = _columns(
            words[np.concatenate([lines[i] for i in rows])], len(rows), tilt, height
        )
        if len(edges) > 2:
            ends = middles[rows[0]] - _MARGIN * height, middles[rows[-1]] + _MARGIN * height
            across = [_straight(level, tilt, ink.shape[1]) for level in ends]
            yield Grid(across, [_straight(edge, lean, len(ink)) for edge in edges])


def _words(marks: Marks) -> np.ndarray:
    """Return [words, 3]: each one's middle and width."""
    mask = np.zeros_like(marks.mask)
    small = marks.boxes[marks.mark, 3] < 2.2 * marks.height
    mask[marks.y, marks.x] = marks.firm & small
    reach = round(_GUTTER * marks.height)
    _, _, stats, middles = cv2.connectedComponentsWithStats(
        cv2.dilate(mask, np.ones((1, reach), np.uint8))
    )
    words = np.column_stack([stats[:, 0] + stats[:, 2] / 2, middles[:, 1], stats[:, 2] - reach])
    return words[1:][stats[1:, 3] > 0.5 * marks.height]


def _sharpness(levels: np.ndarray) -> float:
    counts = np.bincount((8 * (levels - levels.min())).astype(int))
    return float((np.convolve(counts, (1, 2, 3, 4, 3, 2, 1)) ** 2).sum())


def _columns(words: np.ndarray, rows: int, tilt: float, height: float) -> tuple[float, list[float]]:
    """Return the lean at which the words line up best, and where their columns part."""
    x, y, widths = words.T

    def coverage(lean: float) -> tuple[int, np.ndarray]:
        sides = (x - lean * y + np.outer((-0.5, 0.5), widths + _GUTTER * height)).astype(int)
        first, size = sides.min() - 1, np.ptp(sides) + 3
        starts, ends = (np.bincount(side - first, minlength=size) for side in sides)
        return first, (starts - ends).cumsum()

    lean = max(_LEANS - tilt, key=lambda lean: (coverage(lean)[1] ** 2).sum())
    first, counts = coverage(lean)
    spans = np.flatnonzero(np.diff(counts > _CROSSING * rows)).reshape(-1, 2)
    spans = first + spans[[counts[start : end + 1].max() > 1 for start, end in spans]]
    if not len(spans):
        return lean, []
    between = (spans[1:, 0] + spans[:-1, 1]) / 2
    return lean, [spans[0, 0] - height, *between.tolist(), spans[-1, 1] + height]


def _straight(start: float, slope: float, length: int) -> Rule:
    along = (np.arange(length // STEP) + 0.5) * STEP
    return Rule(start + slope * along, np.zeros(len(along), bool), 0)
