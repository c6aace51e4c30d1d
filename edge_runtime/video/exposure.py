"""A longer exposure for a multiplexed display, of which each frame shows only some digits.

Such a display is told by its light: much of what is lit goes dark, and soon comes back. The frames
of the longest such gap are then laid over each other, and each pixel keeps its brightest.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.decide.decision import doubted
from edge_runtime.decide.doubts import Doubt
from edge_runtime.reading import Line
from edge_runtime.video.track import PATIENCE
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import as_grey, resized

_PIXELS = 4000  # Of the thumbnails in which light is followed.
_MEMORY = 3  # Longest gaps for which frames are kept.
_MOST_FRAMES = 150
_LEAST_CONTRAST = 20  # Grey levels between lit and dark.
_LIT, _DARK = 0.6, 0.4  # Shares of a pixel's brightest.
_SHAKE = 0.1  # Of the region's height. Light that is as near as this has only moved.
_FLICKERING = 0.25  # The share of the lit pixels that must come back. A colon's are fewer.
_GAP_SHARE = 0.08  # And that must have been dark so long, for a gap to count.
_MIXED = 0.09  # Of a digit's lit pixels. One segment of an 8 has more.


@dataclass(frozen=True)
class _Frame:
    time: float
    pixels: np.ndarray
    small: np.ndarray
    widened: np.ndarray


class Exposure:
    def __init__(self, hold: float) -> None:
        self._longest_gap = PATIENCE * hold  # Seconds. What stays dark for longer has gone.
        self._frames = deque[_Frame](maxlen=_MOST_FRAMES)
        self._place: tuple[Box, Box] | None = None
        self._count = 1  # Of the latest frames that make up the picture.

    @property
    def seconds(self) -> float:
        """How long the picture was exposed. It is 0 for a display that does not flicker."""
        return self._frames[-1].time - self._frames[-self._count].time if self._frames else 0

    def add(self, now: float, picture: np.ndarray, region: Box, around: Box) -> np.ndarray | None:
        """Take a frame. If `region` flickers, return a longer exposure of the box `around` it."""
        frames, grey, inner = self._frames, picture[around.slices], as_grey(picture[region.slices])
        if (region, around) != self._place:
            self._place = region, around
            frames.clear()
        while frames and now - frames[0].time > _MEMORY * self._longest_gap:
            frames.popleft()
        zoom = min(1, (_PIXELS / region.area) ** 0.5)
        small = resized(
            inner, (max(1, round(region.width * zoom)), max(1, round(region.height * zoom)))
        )
        reach = 2 * max(1, round(_SHAKE * min(small.shape))) + 1
        widened = cv2.dilate(small, np.ones((reach, reach), np.uint8))
        frames.append(_Frame(now, grey.copy(), small.copy(), widened))
        self._count = 1 + self._gap()
        return np.max([frame.pixels for frame in self._exposed()], 0) if self._count > 1 else None

    def unmixed(self, lines: list[Line], around: Box) -> list[Line]:
        """Doubt each line in which a digit changed during the exposure: 3 and 4 would make a 9."""
        if self._count == 1:
            return lines
        stack = np.array([as_grey(frame.pixels) for frame in self._exposed()])
        inner = Box(0, 0, around.width, around.height)

        def is_mixed(line: Line) -> bool:
            boxes = (
                d.box.scaled(1, -around.x, -around.y) for d in line.digits if d.label.isalnum()
            )
            return any(_has_changed(stack[:, *box.within(inner).slices]) for box in boxes)

        return [doubted(line, Doubt.CHANGING) if is_mixed(line) else line for line in lines]

    def _exposed(self) -> list[_Frame]:
        return list(self._frames)[-self._count :]

    def _gap(self) -> int:
        """Return the most frames for which a part of the display has lately been dark."""
        if len(self._frames) < 3:
            return 0
        peak = np.max([frame.small for frame in self._frames], 0)
        dark, lit = _levels(peak)
        if not lit.any():
            return 0
        on = np.array([frame.widened[lit] for frame in self._frames]) > dark + _LIT * (
            peak[lit] - dark
        )
        if on.all(0).mean() > 1 - _FLICKERING:
            return 0
        times = np.array([frame.time for frame in self._frames])
        index = np.arange(len(on), dtype=np.int16)[:, None]
        last_on = np.maximum.accumulate(np.where(on, index, -1), 0)[:-1]
        back = on[1:] & (last_on >= 0) & (times[:-1, None] - times[last_on] <= self._longest_gap)
        gaps = ((index[:-1] - last_on) * back).max(0)
        return int(np.quantile(gaps, 1 - _GAP_SHARE)) if (gaps > 0).mean() > _FLICKERING else 0


def _levels(peak: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the grey level of the dark, and which pixels are lit."""
    dark, bright = np.quantile(peak, [0.25, 0.98])
    return float(dark), peak > dark + max(_LEAST_CONTRAST, (bright - dark) / 2)


def _has_changed(stack: np.ndarray) -> bool:
    """Whether a frame lacks a part of one digit, which multiplexing does not explain.

    That dims a digit as a whole or, through a rolling shutter, in level bands.
    """
    peak = stack.max(0)
    dark, lit = _levels(peak)
    if not lit.any():
        return False
    # The box may hold an edge of the next digit. Only segments of one digit nearly touch.
    gap = max(3, len(peak) // 10)
    parts = cv2.connectedComponents(cv2.dilate(lit.view(np.uint8), np.ones((gap, gap), np.uint8)))[
        1
    ]
    lit &= parts == np.bincount(parts[lit]).argmax()
    share = ((stack - np.float32(dark)) / np.maximum(peak - np.float32(dark), 1)) * lit
    in_row = share.max(2, keepdims=True)
    missing = lit & (in_row > _LIT) & (share < _DARK * in_row)
    return bool(missing.sum((1, 2)).max() > _MIXED * lit.sum())
