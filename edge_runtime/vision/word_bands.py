"""The finder's maps as words: each connected band is one. Lengths are in the finder's pixels."""

from collections.abc import Iterator
from itertools import pairwise
from math import tanh
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision import finder_maps as channel
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import Maps
from edge_runtime.vision.finder_maps import CELL, OVERHANG, USUAL_HEIGHT
from edge_runtime.vision.layer import Layer, Path
from edge_runtime.vision.words import Word

_ON_BAND, _PEAK = -1.2, -0.6  # Logits that all of a band's cells pass, and that one must.
_FIRM = 1.0  # A clear band ends where it falls below this. Its weak tail is often a rule.
_WEAK, _COARSE = 0.3, 8.5  # A mean logit, and pixels of height.
_REACH = 0.8  # Heights beside a band in which more of its word may lie.
_BEND = 5  # Heights. A band's line gets one more degree for each such length, up to a cubic.
_KNOTS = np.linspace(-1, 1, 12)  # Of a line that bends.
_STEPS = 16  # To one logit, where a mask's logits are bytes about 128.
_SIGMOID = (255 / (1 + np.exp((128 - np.arange(256)) / _STEPS))).round().astype(np.uint8)


class _Band(NamedTuple):
    means: list[float]  # Of each channel, over its cells,
    peaks: list[float]  # and the greatest.
    height: float
    width: float
    cells: np.ndarray  # [3, N]: x and y of the centre line at each cell, and its weight there.
    first: float  # The x of its first firm cell,
    last: float  # and of its last.
    moments: list[float]  # The sums over its cells of the weight times 1, x, y, x² and xy.


def words_in(maps: Maps, area: Box, size: tuple[int, int]) -> list[Word]:
    """The maps are those of the picture's `area`, scaled to `size`."""
    on_band = maps.values[channel.BAND] > _ON_BAND
    count, labels = cv2.connectedComponents(on_band.view(np.uint8))
    if count == 1:
        return []
    across, down = area.width / size[0], area.height / size[1]
    left, top = area.x - maps.left * across, area.y - maps.top * down
    mask = Layer(_writing(maps.values), (2 / CELL / across, 2 / CELL / down), (left, top))
    words = []
    for label, band in enumerate(_bands(maps.values, on_band, labels), 1):
        if not _is_worth_reading(band):
            continue
        path, height = _centre_line(band), band.height
        before, after = (
            _room(labels, label, path[0], -height),
            _room(labels, label, path[-1], height),
        )
        word = Word(
            path=[(left + x * across, top + y * down) for x, y in path],
            height=height * down,
            reach=(before * across, after * across),
            seen=height,
            score=band.means[channel.BAND],
            rubbish=band.means[channel.RUBBISH],
            hidden=band.peaks[channel.HIDDEN],
            light=band.means[channel.LIGHT] > 0,
            mask=mask,
            display=0.5 + 0.5 * tanh(band.means[channel.DISPLAY] / 2),
        )
        words.append(word)
    return words


def _bands(values: np.ndarray, on_band: np.ndarray, labels: np.ndarray) -> Iterator[_Band]:
    """Measure all bands at once, since a call of NumPy costs more than one band's cells do."""
    places = on_band.ravel().nonzero()[0]
    places = places[labels.take(places).argsort(kind="stable")]
    owners = labels.take(places) - 1
    ends = owners.searchsorted(np.arange(owners[-1] + 2))
    cells, starts = values.reshape(len(values), -1).take(places, 1), ends[:-1]
    weights = 1 / (1 + np.exp(-cells[channel.BAND]))
    means = np.add.reduceat(cells * weights, starts, 1) / np.add.reduceat(weights, starts)
    heights = USUAL_HEIGHT * np.exp(means[channel.HEIGHT])
    y, x = (np.array(divmod(places, labels.shape[1])) + 0.5) * CELL
    y += heights[owners] * cells[channel.OFFSET]
    is_firm = cells[channel.BAND] >= np.minimum(_FIRM, means[channel.BAND] - _FIRM)[owners]
    firm_x, weights = np.where(is_firm, x, np.nan), weights * is_firm
    moments = np.add.reduceat(np.array((is_firm, x, y, x * x, x * y)) * weights, starts, 1)
    reaches = np.fmax.reduceat((x, -x, firm_x, -firm_x), starts, 1)
    peaks, points = np.maximum.reduceat(cells, starts, 1), np.array((x, y, weights))
    each = zip(
        means.T.tolist(),
        peaks.T.tolist(),
        heights.tolist(),
        reaches.T.tolist(),
        pairwise(ends.tolist()),
        moments.T.tolist(),
        strict=True,
    )
    for mean, peak, height, (right, left, last, first), (start, end), sums in each:
        yield _Band(
            mean, peak, height, right + left + CELL, points[:, start:end], -first, last, sums
        )


def _is_worth_reading(band: _Band) -> bool:
    """A weak band is clutter, unless it may be a bare 1: that always looks much like a rule."""
    score = band.means[channel.BAND]
    if band.height < _COARSE:
        return score > _FIRM  # So low a band is mostly a rule.
    return band.peaks[channel.BAND] > _PEAK and (score > _WEAK or band.width < 0.9 * band.height)


def _writing(values: np.ndarray) -> np.ndarray:
    """Return the mask, which has two pixels each way for a cell."""
    rows, columns = values.shape[1:]
    logits = values[channel.WRITING].reshape(-1, columns)
    shares = cv2.LUT(cv2.addWeighted(logits, _STEPS, logits, 0, 128, dtype=cv2.CV_8U), _SIGMOID)
    quarters = list(shares.reshape(4, rows, columns))
    upper, lower = cv2.merge(quarters[:2]), cv2.merge(quarters[2:])
    return np.concatenate((upper, lower), 1).reshape(2 * rows, 2 * columns)


def _centre_line(band: _Band) -> Path:
    middle = (band.first + band.last) / 2
    half = max((band.last - band.first + CELL) / 2 - OVERHANG * band.height, 1)
    if (degree := min(3, 1 + int(2 * half / (_BEND * band.height)))) > 1:
        x, y, weights = band.cells
        powers = np.vander((x - middle) / half, degree + 1)
        weighted = powers.T * weights
        curve = cv2.solve(weighted @ powers, weighted @ y[:, None], flags=cv2.DECOMP_SVD)[1][:, 0]
        levels = np.vander(_KNOTS, degree + 1) @ curve
        return list(zip((middle + half * _KNOTS).tolist(), levels.tolist(), strict=True))
    _, x, y, xx, xy = (one / band.moments[0] for one in band.moments)
    # A short word is held level, since its band is too short to show a slope.
    slope = (xy - x * y) / (xx - x * x + 0.02 * band.height**2)
    return [(end, y + slope * (end - x)) for end in (middle - half, middle + half)]


def _room(labels: np.ndarray, label: int, end: tuple[float, float], height: float) -> float:
    """Return how far a word may reach past its `end`: to the left if `height` is negative."""
    row, column = int(end[1] / CELL), int(end[0] / CELL)
    if not (0 <= row < len(labels) and 0 <= column < labels.shape[1]):
        return 0.0
    ahead = labels[row, column :: 1 if height > 0 else -1][: int(2 * _REACH * abs(height) / CELL)]
    for steps, other in enumerate(ahead.tolist()):
        if other not in (0, label):
            return (steps * CELL + OVERHANG * abs(height)) / 2
    return _REACH * abs(height)
