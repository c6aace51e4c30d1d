"""Where the row of digits lies in a box that was dragged round it. It needs no finder."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized

_ROWS, _BLOCKS = 40, 8  # The box is seen this high, and in this many upright slices.
_WIDEST = 4 * _ROWS
_LEAST_ROWS = 11
_STEEPEST = 0.2
_RISES = (0, -2, 2, -4, 4, -7, 7, -10, 10, -14, 14, -19, 19)  # Rows, from end to end.
_LEVEL = 1 - 0.006 * np.abs(_RISES)  # The steeper a band, the more it must gain.
_COUNTS = np.arange(_ROWS + 1, dtype=np.float32)
_ROOTS = (16 * np.sqrt(np.arange(256))).astype(np.uint8)


class Framing(NamedTuple):
    """A row's centre line and height, in the picture's pixels."""

    x: float
    y: float
    slope: float
    height: float

    def varied(self, scale: float, down: float) -> "Framing":
        """`down` is in heights."""
        return Framing(self.x, self.y + down * self.height, self.slope, self.height * scale)


class Survey:
    """How rich each row of a box is in short upright edges, at each slope."""

    def __init__(self, grey: np.ndarray, box: Box) -> None:
        """`grey` shows `box`, at any size."""
        width = min(_WIDEST, _BLOCKS * max(2, round(_ROWS * box.width / box.height / _BLOCKS)))
        self._box, self._grey = box, resized(grey, (width, _ROWS))
        edges = cv2.absdiff(self._grey[:, 2:], self._grey[:, :-2])
        edges = cv2.subtract(edges, cv2.repeat(edges[2:-2].min(0)[None], _ROWS, 1))
        blocks = cv2.resize(cv2.LUT(edges, _ROOTS), (_BLOCKS, _ROWS), interpolation=cv2.INTER_AREA)
        count = sum(abs(rise) * box.height <= _STEEPEST * _ROWS * box.width for rise in _RISES)
        self._sums = (_summing()[: count * (_ROWS + 1)] @ blocks.ravel()).reshape(count, -1)

    def framing(self, bar: float = 0.5) -> Framing:
        """Return the best band of rows that have more than the share `bar` of the richest's edges."""
        ranked = sorted((self._sums[0, 1:] - self._sums[0, :-1]).tolist())
        low, high = ranked[1], ranked[-_LEAST_ROWS // 2]
        sums = self._sums - _COUNTS * (bar * high + (1 - bar) * min(low, 0.5 * high))
        gains = sums[:, _LEAST_ROWS:] - np.minimum.accumulate(sums[:, :-_LEAST_ROWS], 1)
        best, last = divmod(int((gains * _LEVEL[: len(gains), None]).argmax()), gains.shape[1])
        top, bottom, box = int(sums[best, : last + 1].argmin()), last + _LEAST_ROWS, self._box
        step = box.height / _ROWS
        middle, slope = box.y + step * (top + bottom) / 2, _RISES[best] * step / box.width
        return Framing(box.centre[0], middle, slope, step * (bottom - top))

    def seems_light(self, framing: Framing) -> bool:
        """Strokes cover less than their ground does, so they pull the mean from the median."""
        middle, half = (
            _ROWS / self._box.height * length
            for length in (framing.y - self._box.y, 0.35 * framing.height)
        )
        band = self._grey[max(0, int(middle - half)) : int(middle + half) + 1]
        around = cv2.blur(band, (15, 15))
        above, below = cv2.subtract(band, around), cv2.subtract(around, band)
        return cv2.countNonZero(above) < cv2.countNonZero(below)


@cache
def _summing() -> np.ndarray:
    """Return the matrix that sums the blocks above each sloping line, for each rise in turn."""
    along = (np.arange(_BLOCKS) + 0.5) / _BLOCKS - 0.5
    rows = np.arange(_ROWS)[:, None] + np.rint(np.reshape(_RISES, (-1, 1, 1)) * along)
    passes = rows.clip(0, _ROWS - 1)[:, :, None] == np.arange(_ROWS)[:, None]
    sums = np.pad(passes.cumsum(1), ((0, 0), (1, 0), (0, 0), (0, 0)))
    return sums.reshape(-1, _ROWS * _BLOCKS).astype(np.float32)
