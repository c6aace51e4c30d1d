"""The ink behind a steady reading.

A steady line outlasts its ink, so the frame of an event may show another sheet already.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge_runtime.reading import Line, Reading
from edge_runtime.vision.pictures import as_grey, resized

_DIGIT_HEIGHT = 36  # Pixels: finer than the network sees.
_TALLEST = 96  # Pixels, so that a cutout counts as a crop when it is read again.
_KEPT = 128  # Lines: a second of frames with five lines each.


@dataclass(frozen=True)
class Cutout:
    line: Line
    grey: np.ndarray
    region: str | None = None  # For a field of a sheet, whose event has no region.


class Sightings:
    def __init__(self) -> None:
        self._seen = deque[Cutout](maxlen=_KEPT)

    def add(self, reading: Reading, frame: np.ndarray) -> None:
        self._seen.extend(Cutout(line, as_grey(cut_line(line, frame))) for line in reading.lines)

    def of_doubts(self, steady: Reading) -> Iterator[Cutout]:
        """Yield each unsure line with its ink, from the latest frame that gave its guess."""
        for line in steady.lines:
            guess = line.best.replace(" ", "")
            alike = [s for s in reversed(self._seen) if s.line.best.replace(" ", "") == guess]
            if alike and not line.sure:
                in_place = (seen for seen in alike if seen.line.box.overlap(line.box))
                yield Cutout(line, next(in_place, alike[0]).grey)


def cut_line(line: Line, frame: np.ndarray) -> np.ndarray:
    if line.top:  # A whole picture is learnt from with the margins that it is read with.
        zoom = min(1, _TALLEST / min(line.box.width, line.box.height))
        size = (round(line.box.width * zoom), round(line.box.height * zoom))
        return resized(frame[line.box.slices], size).copy()
    height = max(digit.box.height for digit in line.digits)
    area = line.box.grown(0.6 * height, 0.3 * height, frame.shape)
    zoom = min(1, _DIGIT_HEIGHT / height, _TALLEST / area.height)
    size = (max(1, round(area.width * zoom)), max(1, round(area.height * zoom)))
    return resized(frame[area.slices], size).copy()
