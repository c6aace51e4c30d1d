"""Where the row of digits lies in a box that was dragged round it. It needs no finder."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized

_ROWS, _BLOCKS = 40, 8  # The box is seen this high, and in this many upright slices.
_WIDEST = 8 * _ROWS
_LEAST_ROWS = 11
_STEEPEST = 0.2
_RISES = np.array([0, -2, 2, -4, 4, -7, 7, -10, 10, -14, 14, -19, 19])  # Rows, from end to end.
_LEVEL = 0.012  # A slope must gain this share of the score for each row that it rises.
_LONG_ACROSS, _LONG_DOWN = np.ones((1, 31), np.uint8), np.ones((37, 1), np.uint8)
_ROOTS = (16 * np.sqrt(np.arange(256))).astype(np.uint8)


class Framing(NamedTuple):
    """A row's centre line and height, in the picture's pixels."""

    x: float
    y: float
    slope: float
    height: float

    def varied(self, scale: float, down: float, tilt: float = 0) -> "Framing":
        """`down` is in heights."""
        return Framing(self.x, self.y + down * self.height, self.slope + tilt, self.height * scale)


def framing_of(grey: np.ndarray, box: Box, bar: float = 0.5) -> Framing:
    """Find the band that is richest in short edges. `grey` shows `box`, at any size.

    A row belongs to the band if it has more than the share `bar` of the richest rows' edges.
    """
    width = min(_WIDEST, _BLOCKS * max(2, round(_ROWS * box.width / box.height / _BLOCKS)))
    edges = _short_edges(resized(grey, (width, _ROWS)))
    blocks = cv2.resize(edges, (_BLOCKS, _ROWS), interpolation=cv2.INTER_AREA).astype(np.float32)
    count = int((np.abs(_RISES) * box.height <= _STEEPEST * _ROWS * box.width).sum())
    profiles = blocks.ravel()[_sheared()[:count]].sum(2)
    ranked = np.sort(profiles[0])
    low, high = float(ranked[1]), float(ranked[-_LEAST_ROWS // 2])
    sums = np.zeros((count, _ROWS + 1), np.float32)
    np.cumsum(profiles - (bar * high + (1 - bar) * min(low, 0.5 * high)), 1, out=sums[:, 1:])
    gains = sums[:, _LEAST_ROWS:] - np.minimum.accumulate(sums[:, :-_LEAST_ROWS], 1)
    best = int((gains.max(1) * (1 - _LEVEL * np.abs(_RISES[:count]) / 2)).argmax())
    bottom = int(gains[best].argmax()) + _LEAST_ROWS
    top = int(sums[best, : bottom - _LEAST_ROWS + 1].argmin())
    step = box.height / _ROWS
    slope = float(_RISES[best]) * step / box.width
    return Framing(box.centre[0], box.y + step * (top + bottom) / 2, slope, step * (bottom - top))


def _short_edges(grey: np.ndarray) -> np.ndarray:
    """The edges of bezels and dividers are longer than any digit's."""
    across, down = (cv2.convertScaleAbs(one, alpha=0.5) for one in cv2.spatialGradient(grey))
    across = cv2.morphologyEx(across, cv2.MORPH_TOPHAT, _LONG_DOWN)
    down = cv2.morphologyEx(down, cv2.MORPH_TOPHAT, _LONG_ACROSS)
    return cv2.LUT(cv2.addWeighted(across, 1, down, 0.3, 0), _ROOTS)


@cache
def _sheared() -> np.ndarray:
    """Return [rises, rows, blocks]: where each sloping row passes through each block."""
    along = (np.arange(_BLOCKS) + 0.5) / _BLOCKS - 0.5
    rows = np.arange(_ROWS)[:, None] + np.rint(_RISES[:, None, None] * along).astype(int)
    return rows.clip(0, _ROWS - 1) * _BLOCKS + np.arange(_BLOCKS)
