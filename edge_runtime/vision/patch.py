"""A word cut out of its picture: straight, of one size, one contrast and one kind of pen."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.cleaning import HEIGHT, MIDDLE, ROWS, WIDEST_STROKE, cleaned
from edge_runtime.vision.ink import ink_and_paper
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import ALL_INK, Layer, Word

# Lengths here are in pixels of a patch.
_BY_INK = 0.6  # How far the ink corrects the finder's height and middle.
_MOST_SLANT = 0.7
_COVER_REACH, _COVER_EDGE = 20, 6  # Past the ink. A cover's edge is no wider, where a shadow's is.
_COVER_STEP = 0.09  # Of the paper's level.


@dataclass(frozen=True)
class Patch:
    word: Word
    ink: np.ndarray  # uint8 [ROWS, W], ink high.
    points: np.ndarray  # float32 [N, 2]: x and y of its strokes' pixels.
    middle: float
    height: float
    contrast: int  # Of its ink in the picture, from 0 to 255.
    pen: float  # The width that its strokes had.
    slant: float  # The x per y of its strokes.
    line: np.ndarray  # float32 [W, 2]: for each column, the picture's x and y at its middle row.
    covered: bool  # It may go on under something.

    def box_of(self, points: np.ndarray) -> Box:
        """Return where some of its pixels lie in the picture."""
        x, y, width, height = cv2.boundingRect(points.astype(np.float32))
        step, last = self.word.height / HEIGHT, len(self.line) - 1
        (left, start), (right, end) = (
            self.line[min(max(at, 0), last)].tolist() for at in (x, x + width - 1)
        )
        top = (start + end) / 2 + (y - ROWS / 2) * step
        return Box.between(left - step / 2, top, right + step / 2, top + height * step)


def straightened(
    picture: Picture, word: Word, height: int = HEIGHT
) -> tuple[np.ndarray, np.ndarray]:
    """Return a word's grey, dark on light, and the picture's x and y along its middle row."""
    step, (start, end) = word.height / height, word.path[[0, -1], 0].tolist()
    left, right = start - word.reach[0], end + word.reach[1]
    line = np.empty((max(4, round((right - left) / step)), 2), np.float32)
    line[:, 0] = x = left + step * np.arange(0.5, len(line))
    line[:, 1] = np.interp(x, word.path[:, 0], word.path[:, 1])
    area = word.box.grown(max(word.reach) + step + 1, 0.5 * word.height + 1, picture.shape)
    grey = picture.grey(area := area.within(picture.box), max(1, step))
    layer = Layer(
        ~grey if word.light else grey,
        (grey.shape[1] / area.width, grey.shape[0] / area.height),
        area[:2],
    )
    # Past the picture's edge it is white, which is never ink.
    return _sampled(layer, line, step, ROWS * height // HEIGHT, 255), line


def cut_patch(picture: Picture, word: Word) -> Patch:
    (grey, line), step = straightened(picture, word), word.height / HEIGHT
    is_masked = word.mask is not ALL_INK
    mask = _sampled(word.mask, line, step, ROWS, 0) if is_masked else np.full_like(grey, 255)
    (ink, paper), inside = ink_and_paper(grey, WIDEST_STROKE), _within_picture(picture, line, step)
    ink, points, contrast, pen, slant, top, bottom = cleaned(ink, mask, inside)
    if not len(points):
        points, top, bottom = np.array([[len(line) // 2, MIDDLE]], np.float32), MIDDLE, MIDDLE
    middle, height = extent_of(top, bottom)
    # The finder is not misled by a unit or a flourish, and the ink is the more exact.
    middle = MIDDLE + _BY_INK * min(max(middle - MIDDLE, -6), 6)
    height = HEIGHT * min(max(height / HEIGHT, 0.75), 1.6) ** _BY_INK
    # The slant of a lone digit is mostly its shape: a 7 set upright is a 1.
    first, _, width, _ = cv2.boundingRect(points)
    slant = min(1.0, 0.3 + 0.3 * (width - 1) / height) * min(max(slant, -_MOST_SLANT), _MOST_SLANT)
    covered = _is_covered(paper, first, first + width, inside)
    return Patch(word, ink, points, middle, height, contrast, pen, slant, line, covered)


def _within_picture(picture: Picture, line: np.ndarray, step: float) -> Box:
    """Return the part of a patch that lies clear of the picture's edges."""
    rim, (_, _, width, height) = 2 * step + 1, picture.box
    left, right = line[:, 0].searchsorted((rim, width - rim)).tolist()
    top = ROWS / 2 - float(line[len(line) // 2, 1]) / step
    return Box.between(left, max(0, top + 1.5), right, min(ROWS, top + height / step - 1.5))


def _is_covered(paper: np.ndarray, first: int, last: int, inside: Box) -> bool:
    """Whether the paper's level steps where the next digit would be, as under a hand or a card.

    The ink lies from column `first` to `last`. The finder sees covers too, but misses a pale one.
    """
    level = paper[len(paper) // 2].tolist()
    right = range(max(last - _COVER_EDGE, inside.x), min(last + _COVER_REACH, inside.right))
    end = max(first - _COVER_REACH, inside.x - 1)
    left = range(min(first + _COVER_EDGE, inside.right - 1), end, -1)
    return any(
        _steps([level[x] for x in way], int(max(paper[0, way[0]], paper[-1, way[0]])))
        for way in (left, right)
        if len(way) > _COVER_EDGE
    )


def _steps(level: list[int], around: int) -> bool:
    start, end = level[0], level[-1]
    if (change := abs(end - start)) <= _COVER_STEP * start:
        return False
    if start < end < (1 + _COVER_STEP) * around:  # A highlighter's stroke ends here.
        return False
    steps = zip(level, level[_COVER_EDGE:], strict=False)
    # Towards a dark corner the level falls as far, but evenly.
    return any(abs(a - b) > max(_COVER_STEP * start, change / 2) for a, b in steps)


def extent_of(top: float, bottom: float) -> tuple[float, float]:
    """Return the middle and the height of writing, from the rows between which most of it lies."""
    return (top + bottom) / 2, 1.08 * (bottom - top + 1)


def _sampled(layer: Layer, line: np.ndarray, step: float, rows: int, outside: int) -> np.ndarray:
    """Return a layer's values in rows that follow a line of the picture, `step` apart."""
    (across, down), (left, top) = layer.zoom, layer.origin
    xs, ys = np.empty((2, rows, len(line)), np.float32)
    xs[:] = (line[:, 0] - left) * across - 0.5
    offsets = np.arange(rows, dtype=np.float32)[:, None] * (step * down)
    np.add(line[:, 1] * down, offsets - ((top + step * (rows - 1) / 2) * down + 0.5), out=ys)
    return cv2.remap(layer.values, xs, ys, cv2.INTER_LINEAR, borderValue=outside)
