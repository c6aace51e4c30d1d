"""A word's ink at one contrast and with one kind of pen, and its measures.

All lengths are in pixels of a patch. `c/cleaning.c` takes the same steps.
"""

from ctypes import c_double
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.compiled import address, reading_library
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import marks_of

HEIGHT, ROWS = 30, 56  # Of a word, and of its patch.
MIDDLE = (ROWS - 1) / 2
WIDEST_STROKE = 15
_INK = 80  # Levels above this are strokes.
_BODY = slice(5, ROWS - 5)  # The rows in which ink counts as the word's own.
_CORE = slice(ROWS // 2 - 9, ROWS // 2 + 9)
_THINNEST, _BOLDEST = 1.9, 5.4  # A thinner stroke would vanish, and a bolder 1 looks like an 8.
_MASKED = 0.25  # What stays of ink that the finder takes for no writing, in case it is wrong.
_KEPT = 200  # A level of the mask, from which ink is hardly dimmed.
_FAINTEST = 0.2  # Of a stroke, over the writing's contrast.
_LOWEST, _TAILED, _HIGHEST = 20, 36, 42  # Of a digit.
_GRAIN = 25  # Levels that are taken off, to clear the paper.
_MOST_GAIN = 3.0  # For a digit that is fainter than the others.


class Cleaned(NamedTuple):
    ink: np.ndarray  # uint8 [ROWS, W], ink high.
    points: np.ndarray  # float32 [N, 2]: x and y of its strokes' pixels. There may be none.
    contrast: int  # That the ink had, from 0 to 255.
    pen: float  # The width that its strokes had.
    slant: float  # The x per y of the shear that makes them most nearly upright.
    top: float  # The rows between which nearly all strokes lie that cross the middle.
    bottom: float


def cleaned(ink: np.ndarray, mask: np.ndarray, inside: Box) -> Cleaned:
    """`mask` says which ink is writing, and `inside` lies within the picture. It uses both arrays up."""
    if library := reading_library():
        points, measures = np.empty((ink.size, 2), np.float32), (c_double * 5)()
        arrays = (address(ink), address(mask), ink.shape[1])
        if (count := library.clean_ink(*arrays, *inside, address(points), measures)) < 0:
            raise MemoryError
        return Cleaned(ink, points[:count].copy(), int(measures[0]), *measures[1:])
    contrast = _contrast(ink, mask)
    _unmask_digits(cv2.compare(ink, _FAINTEST * contrast, cv2.CMP_GT), mask, inside)
    ink = _one_contrast(ink, mask, contrast)
    ink = _one_pen(ink, pen := _pen_width(ink))
    points, body = _stroke_points(ink)
    return Cleaned(ink, points, contrast, pen, _slant(ink), *rows_of_most(body[:, 1]))


def rows_of_most(rows: np.ndarray) -> tuple[float, float]:
    """Return the top and the bottom of writing, from the rows of its pixels."""
    rows = np.sort(rows) if len(rows) else np.array([MIDDLE])
    return float(rows[int(0.025 * len(rows))]), float(rows[int(0.975 * len(rows))])


def _writing(ink: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.multiply(ink[_BODY], mask[_BODY], scale=1 / 255)


def _contrast(ink: np.ndarray, mask: np.ndarray) -> int:
    """Return the level that a fifth of the strokes' pixels reach."""
    counts = np.bincount(_writing(ink, mask).ravel()).cumsum()
    darkest = int(counts.searchsorted(counts[-1] - HEIGHT // 2))
    paler = counts[int(0.35 * darkest)]
    return max(6, int(counts.searchsorted(paler + 0.8 * (counts[-1] - paler))))


def _unmask_digits(strokes: np.ndarray, mask: np.ndarray, inside: Box) -> None:
    """The finder takes some bare 1s and long tails for rules. But a rule runs on, and a digit ends."""
    if np.count_nonzero(strokes[mask <= _KEPT]) < _LOWEST:
        return
    for mark in sorted(marks_of(strokes), key=lambda box: (box.y, box.x)):
        if mark.width > _HIGHEST or mark.x <= inside.x or mark.right >= inside.right:
            continue
        ends = (mark.y > inside.y) + (mark.bottom < inside.bottom)
        level = cv2.mean(mask[mark.slices], strokes[mark.slices])[0]
        is_centred = abs(mark.centre[1] - MIDDLE) < HEIGHT / 4
        stands_free = ends == 2 and is_centred and _LOWEST <= mark.height <= _HIGHEST
        # A tail may leave the patch at one end. What leaves the picture is mostly a frame.
        is_own = ends == 2 or (ends == 1 and inside.height == ROWS)
        has_tail = is_own and mark.height > _TAILED > mark.width and level > _KEPT / 2
        if has_tail or (stands_free and level < _KEPT):
            mask[mark.grown(1, 1, mask.shape).slices] = 255


def _one_contrast(ink: np.ndarray, mask: np.ndarray, contrast: int) -> np.ndarray:
    """Bring the writing to full contrast, and dim what else there is."""
    columns = _writing(ink, mask).max(0)[None]
    nearby = cv2.blur(cv2.dilate(columns, np.ones((1, HEIGHT // 2), np.uint8)), (9, 1))
    gain = np.clip(np.float32(0.9 * contrast) / (nearby + np.float32(1)), 1, _MOST_GAIN) - 1
    shares = mask * np.float32(1 / 255)
    weights = _MASKED + (1 - _MASKED) * shares + shares * shares * shares * gain
    scaled = cv2.multiply(ink, weights, scale=275 / contrast, dtype=cv2.CV_32F)
    return cv2.subtract(scaled, (_GRAIN, 0, 0, 0), dtype=cv2.CV_8U)


def _pen_width(ink: np.ndarray) -> float:
    strokes = ink[_BODY] > _INK + 15
    # A stroke's width is twice its area over its outline, half of which faces up or left.
    outline = np.sum(strokes[1:] > strokes[:-1]) + np.sum(strokes[:, 1:] > strokes[:, :-1])
    return 1.25 * int(strokes.sum()) / max(1, int(outline))


def _one_pen(ink: np.ndarray, width: float) -> np.ndarray:
    if width < _THINNEST:
        return cv2.dilate(ink, np.ones((2, 2), np.uint8))
    if width > _BOLDEST:
        return cv2.erode(ink, np.ones((1, int(min(2 + width - _BOLDEST, WIDEST_STROKE))), np.uint8))
    return ink


def _stroke_points(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels of the word's strokes, and of those that cross its middle."""
    strokes = ink > _INK
    points = np.argwhere(strokes)[:, ::-1].astype(np.float32, order="C")
    count, marks = cv2.connectedComponents(strokes.view(np.uint8))
    crosses = np.bincount(marks[_CORE].ravel(), minlength=count) > 0
    if not (in_body := crosses[marks[strokes]]).any():
        return points, points
    return points[in_body | (np.abs(points[:, 1] - MIDDLE) < 0.65 * HEIGHT)], points[in_body]


def _slant(ink: np.ndarray) -> float:
    dx, dy = np.array(cv2.spatialGradient(ink), float).reshape(2, -1)
    return -float(dx @ dy) / (float(dx @ dx) + 1)
