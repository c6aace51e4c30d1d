"""Tables whose columns are parted only by white space."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from edge_runtime.recognise.lines import rows_of
from edge_runtime.vision.finder import Finder
from edge_runtime.vision.locate import locate
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import CLEAR, Word
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.rules import STEP, Rule

_FEWEST_ROWS = 3
# In heights of the writing:
_GUTTER = 0.9  # The least space between two columns.
_APART = 5.0  # Lines that are farther apart are in two tables.
_MARGIN = 0.9
_CROSSING = 0.1  # Share of the rows that may run across a gutter.
_LEANS = np.linspace(-0.12, 0.12, 13)  # Of the columns against the square to the rows.


def unruled_grids(finder: Finder, ink: np.ndarray) -> Iterator[Grid]:
    """`ink` is a page without its rules. Each grid has one band, whose lines are its rows."""
    picture = Picture(~ink)
    words = [word for word in locate(finder, picture, picture.box) if word.score > CLEAR / 2]
    if not (numbers := [word for word in words if word.rubbish < 0]):
        return
    height = float(np.median([word.height for word in numbers]))
    words = [word for word in words if 0.45 < word.height / height < 2]
    lines = [[words[i] for i in row] for row in rows_of(words, [True] * len(words))]
    slopes = [_slope(line) for line in lines if len(line) > 1]
    tilt = float(np.median(slopes or [0]))
    levels = np.array(
        [np.mean([w.box.centre[1] - tilt * w.box.centre[0] for w in x]) for x in lines]
    )
    blocks = np.append(0, np.diff(levels) > _APART * height).cumsum()
    counted = [any(word.rubbish < 0 for word in line) for line in lines]
    for (_, has_numbers), group in groupby(range(len(lines)), lambda i: (blocks[i], counted[i])):
        rows = list(group)
        while rows and len(lines[rows[0]]) < 2:  # A title or a date.
            rows.pop(0)
        if not has_numbers or len(rows) < _FEWEST_ROWS:
            continue
        lean, edges = _columns([lines[i] for i in rows], tilt, height)
        if rows[0] and blocks[above := rows[0] - 1] == blocks[rows[0]]:
            heads = np.digitize([_sides(word, lean).mean() for word in lines[above]], edges)
            rows = [above] * (2 * len(set(heads.tolist())) > len(edges) - 1) + rows
        if len(edges) > 2:
            ends = levels[rows[0]] - _MARGIN * height, levels[rows[-1]] + _MARGIN * height
            across = [_straight(level, tilt, ink.shape[1]) for level in ends]
            yield Grid(across, [_straight(edge, lean, len(ink)) for edge in edges])


def _slope(line: list[Word]) -> float:
    (left, start), (right, end) = line[0].box.centre, line[-1].box.centre
    return (end - start) / max(right - left, 1)


def _sides(word: Word, lean: float) -> np.ndarray:
    return word.path[[0, -1], 0] - lean * word.box.centre[1]


def _columns(lines: list[list[Word]], tilt: float, height: float) -> tuple[float, list[float]]:
    """Return the lean at which the words line up best, and where their columns part."""

    def coverage(lean: float) -> tuple[int, np.ndarray]:
        sides = np.array([_sides(word, lean) for line in lines for word in line])
        sides = (sides + np.multiply((-0.5, 0.5), _GUTTER * height)).astype(int)
        first, size = sides.min() - 1, np.ptp(sides) + 3
        starts, ends = (np.bincount(side - first, minlength=size) for side in sides.T)
        return first, (starts - ends).cumsum()

    lean = max(_LEANS - tilt, key=lambda lean: (coverage(lean)[1] ** 2).sum())
    first, counts = coverage(lean)
    spans = first + np.flatnonzero(np.diff(counts > _CROSSING * len(lines))).reshape(-1, 2)
    spans = np.array(
        [s for s in spans if counts[s[0] - first : s[1] - first].max() > 1] or spans[:1]
    )
    if not len(spans):
        return lean, []
    between = (spans[1:, 0] + spans[:-1, 1]) / 2
    return lean, [spans[0, 0] - height, *between.tolist(), spans[-1, 1] + height]


def _straight(start: float, slope: float, length: int) -> Rule:
    along = (np.arange(length // STEP) + 0.5) * STEP
    return Rule(start + slope * along, np.zeros(len(along), bool), 0)
