"""Where the row of digits lies in a box that was dragged round it. It needs no finder."""

import math
from bisect import bisect
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.compiled import address, reading_library
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized

_ROWS, _BLOCKS = 40, 8  # The box is seen this high, and in this many upright slices.
_WIDEST = 4 * _ROWS
_LEAST_ROWS = 11
_STEEPEST = 0.2
_LEAST_TILT, _MOST_TILT = math.radians(6), math.radians(38)
_MARGIN, _SCALES = 1.15, (1, 0.75, 0.55)  # Of a tilted row's room, and of the band found in it.
_RISES = (0, -2, 2, -4, 4, -7, 7, -10, 10, -14, 14, -19, 19)  # Rows, from end to end.
_STEPS = [abs(rise) for rise in _RISES]
_LEVEL = 1 - 0.006 * np.array(_STEPS)  # The steeper a band, the more it must gain.
_ROOTS = (16 * np.sqrt(np.arange(256))).astype(np.uint8)
_SHIFTS = np.rint(np.reshape(_RISES, (-1, 1, 1)) * ((np.arange(_BLOCKS) + 0.5) / _BLOCKS - 0.5))
_PASSED = (np.arange(_ROWS)[:, None] + _SHIFTS).clip(0, _ROWS - 1)  # Rows, by each sloping line.
_LINES = (_PASSED * _BLOCKS + np.arange(_BLOCKS)).astype(np.int16)  # The blocks that it meets.
_TABLES = [address(table) for table in (_ROOTS, _LINES, _LEVEL)]


class Framing(NamedTuple):
    """A row's centre line and height, in the picture's pixels."""

    x: float
    y: float
    slope: float
    height: float

    @property
    def is_tilted(self) -> bool:
        return abs(math.atan(self.slope)) > _LEAST_TILT

    def varied(self, scale: float, down: float) -> "Framing":
        """`down` is in heights."""
        return Framing(self.x, self.y + down * self.height, self.slope, self.height * scale)


def tilted_framings(grey: np.ndarray, box: Box) -> list[Framing]:
    """Return the framings of a steep row in a box, if its edges tilt. A survey finds no such row.

    `grey` shows `box`, at any size.
    """
    if not _LEAST_TILT < abs(angle := _tilt(grey)) < _MOST_TILT:
        return []
    (x, y), cos, sin = box.centre, math.cos(angle), math.sin(angle)
    # Set level, the row fills a lower box, which can be surveyed.
    room = max((box.height * cos - box.width * abs(sin)) / (cos**2 - sin**2), box.height / 3)
    level = Box(0, 0, round((box.width - room * abs(sin)) / cos), round(_MARGIN * room))
    if not _LEAST_ROWS <= level.height <= level.width:
        return []
    zoom = len(grey) / box.height
    matrix = cv2.getRotationMatrix2D(
        (grey.shape[1] / 2, len(grey) / 2), math.degrees(angle), 1 / zoom
    )
    matrix[:, 2] += np.subtract(level.centre, (grey.shape[1] / 2, len(grey) / 2))
    survey = Survey(cv2.warpAffine(grey, matrix, level[2:], borderMode=cv2.BORDER_REPLICATE), level)
    found = survey.framing()
    y += (found.y - level.centre[1]) / cos
    slope = math.tan(angle + math.atan(found.slope))
    return [Framing(x, y, slope, scale * found.height) for scale in _SCALES]


def _tilt(grey: np.ndarray) -> float:
    """Return the angle by which most edges lie off level or upright."""
    dx, dy = (
        cv2.Scharr(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F, *way) for way in ((1, 0), (0, 1))
    )
    strength, angles = cv2.cartToPolar(dx, dy, angleInDegrees=True)
    counts = np.bincount((angles.ravel() + 45.5).astype(int) % 90, strength.ravel(), 90)
    return math.radians(int(np.convolve(counts, np.hanning(9), "same").argmax()) - 45)


class Survey:
    """How rich each row of a box is in short upright edges, at each slope."""

    def __init__(self, grey: np.ndarray, box: Box) -> None:
        """`grey` shows `box`, at any size."""
        width = min(_WIDEST, _BLOCKS * max(2, round(_ROWS * box.width / box.height / _BLOCKS)))
        self._box, self._grey = box, np.ascontiguousarray(resized(grey, (width, _ROWS)))
        self._slopes = bisect(_STEPS, _STEEPEST * _ROWS * box.width / box.height)

    def framing(self, bar: float = 0.5) -> Framing:
        """Return the best band of rows that have more than the share `bar` of the richest's edges."""
        (best, top, bottom), box = _best_band(self._grey, self._slopes, bar), self._box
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
        return bool(np.count_nonzero(band > around) < np.count_nonzero(band < around))


def _best_band(grey: np.ndarray, slopes: int, bar: float) -> tuple[int, ...]:
    """Return its rise's index, its top and its bottom. `c/framing.c` takes the same steps."""
    if library := reading_library():
        packed = library.best_band(address(grey), grey.shape[1], *_TABLES, slopes, bar)
        return tuple(packed.to_bytes(3))
    edges = np.pad(cv2.absdiff(grey[:, 2:], grey[:, :-2]), ((0, 0), (1, 1)))
    edges -= np.minimum(edges, edges[2:-2].min(0))
    blocks = cv2.LUT(edges, _ROOTS).reshape(_ROWS, _BLOCKS, -1).sum(2)
    rows = blocks.take(_LINES[:slopes]).sum(2)
    low, high = np.sort(rows[0])[[1, -_LEAST_ROWS // 2]].tolist()
    sums = np.pad(
        (rows - (bar * high + (1 - bar) * min(low, high / 2))).cumsum(1), ((0, 0), (1, 0))
    )
    gains = sums[:, _LEAST_ROWS:] - np.minimum.accumulate(sums[:, :-_LEAST_ROWS], 1)
    best, last = divmod(int((gains * _LEVEL[:slopes, None]).argmax()), gains.shape[1])
    return best, int(sums[best, : last + 1].argmin()), last + _LEAST_ROWS
