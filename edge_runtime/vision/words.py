"""The finder's maps as words: each connected band is one."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from edge_runtime.vision import finder_maps as channel
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import Maps
from edge_runtime.vision.finder_maps import CELL, OVERHANG, USUAL_HEIGHT

CLEAR = 2.0  # A word's score from which it is surely writing.
SURELY_RUBBISH = 4.0  # Its rubbish logit above which it is not even cut out.
_ON_BAND, _PEAK = -1.2, -0.6  # Logits that all of a band's cells pass, and that one must.
_FIRM = 1.0  # A clear band ends where it falls below this. Its weak tail is often a rule.
_WEAK, _COARSE = 0.3, 10.5  # A mean logit, and pixels of height.
_REACH = 0.8  # Heights beside a band in which more of its word may lie.
_BEND = 5  # Heights. A band's line gets one more degree for each such length, up to a cubic.


@dataclass(frozen=True)
class Layer:
    """Values that lie over a part of a picture."""

    values: np.ndarray  # uint8.
    zoom: tuple[float, float]  # Its pixels for each of the picture's.
    origin: tuple[float, float]  # Its top left corner in the picture.


ALL_INK = Layer(np.full((2, 2), 255, np.uint8), (0, 0), (0, 0))


@dataclass(frozen=True)
class Word:
    """Lengths are in the picture's pixels, from its top left corner."""

    path: np.ndarray  # [N, 2]: x and y along its centre line, from left to right.
    height: float
    reach: tuple[float, float]  # The free room to its left and right.
    seen: float  # Its height as the finder saw it.
    score: float  # The logit that it is writing at all,
    rubbish: float  # that it is no number,
    hidden: float  # and that a part of it is out of sight.
    light: bool
    mask: Layer  # Which of the ink is writing.
    display: float = 0.0  # The probability that it stands on a display.

    @property
    def is_on_a_display(self) -> bool:
        """Clutter, too, is more like a display than like writing, but it has no clear band."""
        return self.display > 0.5 and self.score > CLEAR + 0.5

    @cached_property
    def box(self) -> Box:
        x, y = self.path.T.tolist()
        return Box.between(x[0], min(y) - self.height / 2, x[-1], max(y) + self.height / 2)

    @property
    def slope(self) -> float:
        across, down = (self.path[-1] - self.path[0]).tolist()
        return down / across


def word_in(box: Box, light: bool = False, margin: float = 0.1) -> Word:
    """Return a word that is known to fill a box, so that all its ink counts. `margin` is in heights."""
    path = np.array([[box.x, box.centre[1]], [box.right, box.centre[1]]])
    return Word(path, box.height, (margin * box.height,) * 2, box.height, 0, 0, -9, light, ALL_INK)


def words_in(maps: Maps, area: Box, size: tuple[int, int]) -> list[Word]:
    """The maps are those of the picture's `area`, scaled to `size`."""
    on_band = maps.values[channel.BAND] > _ON_BAND
    count, labels = cv2.connectedComponents(on_band.view(np.uint8))
    if count == 1:
        return []
    zoom = np.divide(size, area[2:])
    origin = area[:2] - (maps.left, maps.top) / zoom
    mask = Layer(_writing(maps.values), tuple((zoom * 2 / CELL).tolist()), tuple(origin.tolist()))
    rows, columns = np.nonzero(on_band)
    order = (owners := labels[rows, columns]).argsort(kind="stable")
    rows, columns, ends = rows[order], columns[order], np.bincount(owners).cumsum()
    cells = maps.values[: channel.DISPLAY + 1, rows, columns]
    weights = 1 / (1 + np.exp(-cells[channel.BAND]))
    sums = np.add.reduceat(cells * weights, ends[:-1], 1) / np.add.reduceat(weights, ends[:-1])
    peaks = np.maximum.reduceat(cells, ends[:-1], 1).T.tolist()
    xs, ys, words = (columns + 0.5) * CELL, (rows + 0.5) * CELL, []
    spans = (slice(start, end) for start, end in pairwise(ends.tolist()))
    for label, (own, means, peak) in enumerate(zip(spans, sums.T.tolist(), peaks, strict=True), 1):
        height, x = USUAL_HEIGHT * math.exp(means[channel.HEIGHT]), xs[own]
        if peak[channel.BAND] <= _PEAK or not _is_worth_reading(means[channel.BAND], height, x):
            continue
        y = ys[own] + height * cells[channel.OFFSET, own]
        firm = cells[channel.BAND, own] >= min(_FIRM, means[channel.BAND] - _FIRM)
        path = _centre_line(x[firm], y[firm], weights[own][firm], height)
        reach = (_room(labels, label, path[0], -height), _room(labels, label, path[-1], height))
        words.append(
            Word(
                path / zoom + origin,
                height * area.height / size[1],
                (reach[0] * area.width / size[0], reach[1] * area.width / size[0]),
                height,
                means[channel.BAND],
                means[channel.RUBBISH],
                peak[channel.HIDDEN],
                means[channel.LIGHT] > 0,
                mask,
                0.5 + 0.5 * math.tanh(means[channel.DISPLAY] / 2),
            )
        )
    return words


def _is_worth_reading(score: float, height: float, x: np.ndarray) -> bool:
    """A weak band is clutter, unless it may be a bare 1: that always looks much like a rule."""
    return score > _FIRM if height < _COARSE else score > _WEAK or np.ptp(x) + CELL < 0.9 * height


def _writing(values: np.ndarray) -> np.ndarray:
    shares = (127.5 + 127.5 * np.tanh(values[channel.WRITING] / 2)).astype(np.uint8)
    mask = np.empty((2 * shares.shape[1], 2 * shares.shape[2]), np.uint8)
    mask[::2, ::2], mask[::2, 1::2], mask[1::2, ::2], mask[1::2, 1::2] = shares
    return mask


def _centre_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray, height: float) -> np.ndarray:
    first, last = float(x.min()), float(x.max())
    middle, half = (first + last) / 2, max((last - first + CELL) / 2 - OVERHANG * height, 1)
    along = (x - middle) / half
    if (degree := min(3, 1 + int(2 * half / (_BEND * height)))) > 1:
        knots = np.linspace(-1, 1, 12)
        powers = np.vander(along, degree + 1)
        weighted = powers.T * weights
        curve = cv2.solve(weighted @ powers, weighted @ y[:, None], flags=cv2.DECOMP_SVD)[1][:, 0]
        return np.column_stack([middle + half * knots, np.polyval(curve, knots)])
    weights = weights / weights.sum()
    across, level = float(weights @ along), float(weights @ y)
    centred = weights * (along - across)
    # A short word is held level, since its band is too short to show a slope.
    rise = float(centred @ y) / (float(centred @ along) + 0.02 * (height / half) ** 2)
    level -= rise * across
    return np.array([[middle - half, level - rise], [middle + half, level + rise]])


def _room(labels: np.ndarray, label: int, end: np.ndarray, height: float) -> float:
    """Return how far a word may reach past its `end`: to the left if `height` is negative."""
    row, column = int(end[1] / CELL), int(end[0] / CELL)
    if not (0 <= row < len(labels) and 0 <= column < labels.shape[1]):
        return 0.0
    ahead = labels[row, column :: 1 if height > 0 else -1][: int(2 * _REACH * abs(height) / CELL)]
    for steps, other in enumerate(ahead.tolist()):
        if other not in (0, label):
            return (steps * CELL + OVERHANG * abs(height)) / 2
    return _REACH * abs(height)
