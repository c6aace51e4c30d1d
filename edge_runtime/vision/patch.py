"""A word cut out of its picture: straight, of one size, one contrast and one kind of pen."""

from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.cleaning import HEIGHT, MIDDLE, ROWS, WIDEST_STROKE, cleaned
from edge_runtime.vision.ink import ink_and_paper
from edge_runtime.vision.layer import CentreLine
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import Word

_COARSER = 1.2  # The pixels that a patch is sampled from are at most this much larger than its own.
# Lengths here are in pixels of a patch.
_BY_INK = 0.6  # How far the ink corrects the finder's height and middle.
_MOST_SLANT = 0.7
_COVER_REACH, _COVER_EDGE = 20, 6  # Past the ink. A cover's edge is no wider, where a shadow's is.
_COVER_STEP = 0.09  # Of the paper's level.


class Patch(NamedTuple):
    word: Word
    ink: np.ndarray  # uint8 [ROWS, W], ink high.
    points: np.ndarray  # float32 [N, 2]: x and y of its strokes' pixels.
    middle: float
    height: float
    contrast: int  # Of its ink in the picture, from 0 to 255.
    pen: float  # The width that its strokes had.
    slant: float  # The x per y of its strokes.
    line: CentreLine
    covered: bool  # It may go on under something.

    def box_of(self, points: np.ndarray) -> Box:
        """Return where some of its pixels lie in the picture."""
        x, y, width, height = cv2.boundingRect(points.astype(np.float32, copy=False))
        (left, start), (right, end) = self.line.at(x), self.line.at(x + width - 1)
        step = self.line.step
        top = (start + end) / 2 + (y - ROWS / 2) * step
        return Box.between(left - step / 2, top, right + step / 2, top + height * step)


def straightened(
    picture: Picture, word: Word, height: int = HEIGHT
) -> tuple[np.ndarray, CentreLine]:
    """Return a word's grey, dark on light, and where that lies in the picture."""
    step, path = word.height / height, word.path
    left, right = path[0][0] - word.reach[0], path[-1][0] + word.reach[1]
    line = CentreLine(path, left, step, max(4, round((right - left) / step)))
    # Past the picture's edge it is white, which is never ink.
    grey = picture.layer(_COARSER * step).along(
        line, ROWS * height // HEIGHT, 0 if word.light else 255
    )
    return ~grey if word.light else grey, line


def cut_patch(picture: Picture, word: Word) -> Patch:
    grey, line = straightened(picture, word)
    mask = word.mask.along(line, ROWS, 0) if word.mask else np.full_like(grey, 255)
    (ink, paper), inside = ink_and_paper(grey, WIDEST_STROKE), _within_picture(picture, line)
    ink, points, contrast, pen, slant, top, bottom = cleaned(ink, mask, inside)
    if not len(points):
        points, top, bottom = np.array([[ink.shape[1] // 2, MIDDLE]], np.float32), MIDDLE, MIDDLE
    middle, height = extent_of(top, bottom)
    # The finder is not misled by a unit or a flourish, and the ink is the more exact.
    middle = MIDDLE + _BY_INK * min(max(middle - MIDDLE, -6), 6)
    height = HEIGHT * min(max(height / HEIGHT, 0.75), 1.6) ** _BY_INK
    # The slant of a lone digit is mostly its shape: a 7 set upright is a 1.
    first, _, width, _ = cv2.boundingRect(points)
    slant = min(1.0, 0.3 + 0.3 * (width - 1) / height) * min(max(slant, -_MOST_SLANT), _MOST_SLANT)
    covered = _is_covered(paper, first, first + width, inside)
    return Patch(word, ink, points, middle, height, contrast, pen, slant, line, covered)


def _within_picture(picture: Picture, line: CentreLine) -> Box:
    """Return the part of a patch that lies clear of the picture's edges."""
    step, (_, _, width, height) = line.step, picture.box
    rim, top = 2 * step + 1, ROWS / 2 - line.at(line.columns // 2)[1] / step
    left, right = (min(max(0, ceil(line.column_of(x))), line.columns) for x in (rim, width - rim))
    return Box.between(left, max(0, top + 1.5), right, min(ROWS, top + height / step - 1.5))


def _is_covered(paper: np.ndarray, first: int, last: int, inside: Box) -> bool:
    """Whether the paper's level steps where the next digit would be, as under a hand or a card.

    The ink lies from column `first` to `last`. The finder sees covers too, but misses a pale one.
    """
    level = paper[len(paper) // 2].tolist()
    right = (max(last - _COVER_EDGE, inside.x), min(last + _COVER_REACH, inside.right) - 1)
    left = (min(first + _COVER_EDGE, inside.right - 1), max(first - _COVER_REACH + 1, inside.x))
    for (near, far), way in ((left, -1), (right, 1)):
        if way * (far - near) < _COVER_EDGE:
            continue
        if abs(level[far] - level[near]) > _COVER_STEP * level[near]:
            around = max(paper.item(0, near), paper.item(-1, near))
            if _steps([level[x] for x in range(near, far + way, way)], around):
                return True
    return False


def _steps(level: list[int], around: int) -> bool:
    start, end = level[0], level[-1]
    if start < end < (1 + _COVER_STEP) * around:  # A highlighter's stroke ends here.
        return False
    steps = zip(level, level[_COVER_EDGE:], strict=False)
    # Towards a dark corner the level falls as far, but evenly.
    return any(abs(a - b) > max(_COVER_STEP * start, abs(end - start) / 2) for a, b in steps)


def extent_of(top: float, bottom: float) -> tuple[float, float]:
    """Return the middle and the height of writing, from the rows between which most of it lies."""
    return (top + bottom) / 2, 1.08 * (bottom - top + 1)
