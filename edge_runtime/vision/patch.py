"""A word cut out of its picture: straight, of one size, one contrast and one kind of pen."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, paper_of
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import ALL_INK, Layer, Word

HEIGHT = 30  # Pixels for a word's height. All lengths here are in these.
INK = 80  # Levels above this are strokes.
_ROWS = 56
_BODY = slice(5, _ROWS - 5)  # The rows in which ink counts as the word's own.
_MIDDLE, _CORE = (_ROWS - 1) / 2, slice(_ROWS // 2 - 9, _ROWS // 2 + 9)
_BY_INK = 0.6  # How far the ink corrects the finder's height and middle.
_WIDEST_STROKE = 15
_THINNEST, _BOLDEST = 1.9, 5.4  # A thinner stroke would vanish, and a bolder 1 looks like an 8.
_MASKED = 0.25  # What stays of ink that the finder takes for no writing, in case it is wrong.
_KEPT = 200  # A level of the mask, from which ink is hardly dimmed.
_FAINTEST = 0.2  # Of a stroke, over the writing's contrast.
_LOWEST, _HIGHEST = 20, 42  # Of a digit.
_GRAIN = 25  # Levels that are taken off, to clear the paper.
_MOST_GAIN = 3.0  # For a digit that is fainter than the others.
_MOST_SLANT = 0.7
_COVER_REACH, _COVER_EDGE = 20, 6  # Past the ink. A cover's edge is no wider, where a shadow's is.
_COVER_STEP = 0.09  # Of the paper's level.

_SHARES = np.linspace(0, 1, 256, dtype=np.float32)  # For each value of a mask.
_WEIGHTS, _CUBES = _MASKED + (1 - _MASKED) * _SHARES, _SHARES**3
_HALF_A_HEIGHT = np.ones((1, HEIGHT // 2), np.uint8)


@dataclass(frozen=True)
class Patch:
    word: Word
    ink: np.ndarray  # uint8 [_ROWS, W], ink high.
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
        top = (start + end) / 2 + (y - _ROWS / 2) * step
        return Box.between(left - step / 2, top, right + step / 2, top + height * step)


def straightened(
    picture: Picture, word: Word, height: int = HEIGHT
) -> tuple[np.ndarray, np.ndarray]:
    """Return a word's grey, dark on light, and the picture's x and y along its middle row."""
    step, (start, end) = word.height / height, word.path[[0, -1], 0].tolist()
    left, right = start - word.reach[0], end + word.reach[1]
    line = np.empty((max(4, round((right - left) / step)), 2), np.float32)
    line[:, 0] = x = left + step * np.arange(0.5, len(line))
    line[:, 1] = np.interp(x, *word.path.T)
    area = word.box.grown(max(word.reach) + step + 1, 0.5 * word.height + 1, picture.shape)
    grey = picture.grey(area := area.within(picture.box), max(1, step))
    layer = Layer(
        ~grey if word.light else grey,
        (grey.shape[1] / area.width, grey.shape[0] / area.height),
        area[:2],
    )
    # Past the picture's edge it is white, which is never ink.
    return _sampled(layer, line, step, _ROWS * height // HEIGHT, 255), line


def cut_patch(picture: Picture, word: Word) -> Patch:
    (grey, line), step = straightened(picture, word), word.height / HEIGHT
    is_masked = word.mask is not ALL_INK
    mask = _sampled(word.mask, line, step, _ROWS, 0) if is_masked else np.full_like(grey, 255)
    paper, inside = paper_of(grey, _WIDEST_STROKE), _within_picture(picture, line, step)
    ink, contrast = _one_contrast(ink_of(grey, paper), mask, inside)
    ink = _one_pen(ink, pen := _pen_width(ink))
    points, body = _stroke_points(ink)
    middle, height = extent_of(body[:, 1])
    # The finder is not misled by a unit or a flourish, and the ink is the more exact.
    middle = _MIDDLE + _BY_INK * min(max(middle - _MIDDLE, -6), 6)
    height = HEIGHT * min(max(height / HEIGHT, 0.75), 1.6) ** _BY_INK
    # The slant of a lone digit is mostly its shape: a 7 set upright is a 1.
    first, _, width, _ = cv2.boundingRect(points)
    slant = min(1.0, 0.3 + 0.3 * (width - 1) / height) * _slant(ink)
    covered = _is_covered(paper, first, first + width, inside)
    return Patch(word, ink, points, middle, height, contrast, pen, slant, line, covered)


def _within_picture(picture: Picture, line: np.ndarray, step: float) -> Box:
    """Return the part of a patch that lies clear of the picture's edges."""
    rim, (_, _, width, height) = 2 * step + 1, picture.box
    left, right = line[:, 0].searchsorted((rim, width - rim)).tolist()
    top = _ROWS / 2 - float(line[len(line) // 2, 1]) / step
    return Box.between(left, max(0, top + 1.5), right, min(_ROWS, top + height / step - 1.5))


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


def _stroke_points(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels of the word's strokes, and of those that cross its middle."""
    strokes = cv2.compare(ink, INK, cv2.CMP_GT)
    if (found := cv2.findNonZero(strokes)) is None:
        return (np.array([[ink.shape[1] // 2, _MIDDLE]], np.float32),) * 2
    count, marks = cv2.connectedComponents(strokes)
    points = found.reshape(-1, 2).astype(np.float32)
    crosses = np.bincount(marks[_CORE].ravel(), minlength=count) > 0
    if crosses[1:].all() or not crosses[1:].any():
        return points, points
    in_body = crosses[marks[strokes > 0]]
    return points[in_body | (np.abs(points[:, 1] - _MIDDLE) < 0.65 * HEIGHT)], points[in_body]


def extent_of(rows: np.ndarray) -> tuple[float, float]:
    """Return the middle and the height of writing, from the rows of its pixels."""
    rows = np.sort(rows)
    top, bottom = float(rows[int(0.025 * len(rows))]), float(rows[int(0.975 * len(rows))])
    return (top + bottom) / 2, 1.08 * (bottom - top + 1)


def _sampled(layer: Layer, line: np.ndarray, step: float, rows: int, outside: int) -> np.ndarray:
    """Return a layer's values in rows that follow a line of the picture, `step` apart."""
    (across, down), (left, top) = layer.zoom, layer.origin
    xs, ys = np.empty((2, rows, len(line)), np.float32)
    xs[:] = (line[:, 0] - left) * across - 0.5
    offsets = np.arange(rows, dtype=np.float32)[:, None] * (step * down)
    np.add(line[:, 1] * down, offsets - ((top + step * (rows - 1) / 2) * down + 0.5), out=ys)
    return cv2.remap(layer.values, xs, ys, cv2.INTER_LINEAR, borderValue=outside)


def _one_contrast(ink: np.ndarray, mask: np.ndarray, inside: Box) -> tuple[np.ndarray, int]:
    """Bring the writing to full contrast, and dim what else there is. Also return what it had."""
    writing = cv2.multiply(ink, mask, scale=1 / 255)[_BODY]
    counts = np.bincount(writing.ravel()).cumsum()
    darkest = int(counts.searchsorted(counts[-1] - HEIGHT // 2))
    paler = counts[int(0.35 * darkest)]
    full = max(6, int(counts.searchsorted(paler + 0.8 * (counts[-1] - paler))))
    if _unmask_free_marks(cv2.compare(ink, _FAINTEST * full, cv2.CMP_GT), mask, inside):
        writing = cv2.multiply(ink, mask, scale=1 / 255)[_BODY]
    weights = cv2.LUT(mask, _WEIGHTS)
    nearby = cv2.blur(cv2.dilate(writing.max(0)[None], _HALF_A_HEIGHT), (9, 1))
    gain = np.minimum(np.float32(0.9 * full) / (nearby + np.float32(1)), _MOST_GAIN) - 1
    weights += cv2.LUT(mask, _CUBES) * np.maximum(gain, 0)
    scaled = cv2.multiply(ink, weights, scale=275 / full, dtype=cv2.CV_32F)
    return cv2.subtract(scaled, (_GRAIN, 0, 0, 0), dtype=cv2.CV_8U), full


def _unmask_free_marks(strokes: np.ndarray, mask: np.ndarray, inside: Box) -> bool:
    """The finder often takes a bare 1 for a rule. But a rule runs on, and a digit stands free."""
    if cv2.countNonZero(cv2.subtract(strokes, cv2.compare(mask, _KEPT, cv2.CMP_GT))) < HEIGHT:
        return False
    marks = (Box(*row[:4]) for row in cv2.connectedComponentsWithStats(strokes)[2][1:].tolist())
    free = [
        grown
        for mark in marks
        if _LOWEST <= mark.height <= _HIGHEST >= mark.width
        and abs(mark.centre[1] - _MIDDLE) < HEIGHT / 4
        and (grown := Box(mark.x - 1, mark.y - 1, mark.width + 2, mark.height + 2)).overlap(inside)
        == grown.area
        and cv2.mean(mask[mark.slices], strokes[mark.slices])[0] < _KEPT
    ]
    for box in free:
        mask[box.slices] = 255
    return bool(free)


def _pen_width(ink: np.ndarray) -> float:
    strokes = cv2.compare(ink[_BODY], INK + 15, cv2.CMP_GT)
    # A stroke's width is twice its area over its outline, half of which faces up or left.
    outline = sum(
        cv2.countNonZero(cv2.subtract(a, b))
        for a, b in ((strokes[1:], strokes[:-1]), (strokes[:, 1:], strokes[:, :-1]))
    )
    return 1.25 * cv2.countNonZero(strokes) / max(1, outline)


def _one_pen(ink: np.ndarray, width: float) -> np.ndarray:
    if width < _THINNEST:
        return cv2.dilate(ink, np.ones((2, 2), np.uint8))
    if width > _BOLDEST:
        return cv2.erode(ink, np.ones((1, 2 + int(width - _BOLDEST)), np.uint8))
    return ink


def _slant(ink: np.ndarray) -> float:
    """Return the x per y of the shear that makes the strokes most nearly upright."""
    dx, dy = np.array(cv2.spatialGradient(ink), np.float32).reshape(2, -1)
    return min(_MOST_SLANT, max(-_MOST_SLANT, -float(dx @ dy) / (float(dx @ dx) + 1)))
