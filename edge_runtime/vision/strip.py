"""One word as the sweeping network takes it: level, upright, of one height and one contrast."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_runtime.model.network import FIELD, STEP
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized
from edge_runtime.vision.words import Page, Word

DIGIT_HEIGHT = 21  # Pixels of the strip.
_PAD = 16  # Strip pixels beside the ink, so that a window can centre on the outermost character.
_MARGIN = 0.4  # Word heights of surroundings that the network sees.
_CROP_REACH = 1.0  # In a crop, faint ink this far beside the word may still belong to it.
_THINNEST = 1 / 14  # Thinner strokes, in word heights, would vanish when shrunk.
_BOLDEST = 0.17  # Broader ones are thinned, since a broad 1 looks like a blurred 8.
_CLEAR_INK = 95
_ANY_INK = 30
_EVEN_INK = 185  # The mean level of strokes that have no faint parts.
_MAX_SLOPE = 0.3
_MAX_SLANT = 0.7


@dataclass(frozen=True)
class View:
    """A way to present a word. A doubtful one is read in several, and the readings are averaged."""

    scale: float = 1.0
    stretch: float = 1.0
    slant: float = 0.0
    gain: float = 1.0  # Of the contrast. Above 1, it brings out where a pen skipped.


@dataclass(frozen=True)
class Strip:
    pixels: np.ndarray  # uint8 [32, W], ink high.
    to_page: np.ndarray  # [2, 3]: from the strip's x, y, 1 to the page's x, y.


@dataclass(frozen=True)
class Patch:
    """A word cut out of its page and measured, from which any view is one warp away."""

    ink: np.ndarray  # At about the strip's resolution.
    zoom: tuple[float, float]  # Its pixels for each of the page's, across and down.
    origin: Box  # Where it lay on the page.
    points: np.ndarray  # float32 [N, 2]: some of the word's own pixels on the page.
    slope: float
    middle: float  # Of y - slope * x.
    height: float
    slant: float

    def remeasured(self, word: Word) -> "Patch":
        """Take the size from all the ink in sight, in case the word's marks missed a faint part."""
        pixels = np.argwhere(self.ink > _CLEAR_INK)[:, ::-1]
        if not len(pixels):
            return self
        slope, middle, height = _measure((pixels + 0.5) / self.zoom - 0.5 + self.origin[:2], word)
        return replace(self, slope=slope, middle=middle, height=height)

    def useful_gain(self) -> float:
        """Return the most contrast worth adding. Even strokes only swell, and a 6 becomes an 8."""
        levels = self.ink[self.ink > _ANY_INK]
        return max(1.0, (_EVEN_INK / float(levels.mean())) ** 2) if len(levels) else 1.0

    def thinned(self) -> "Patch":
        """Take a little over half a pixel off each stroke."""
        eroded = cv2.erode(self.ink, np.ones((2, 2), np.uint8))
        return replace(self, ink=cv2.addWeighted(self.ink, 0.4, eroded, 0.6, 0))

    def strip(self, view: View = View()) -> Strip:
        down = DIGIT_HEIGHT * view.scale / self.height
        across, slant = down * view.stretch, self.slant + view.slant
        # y' follows the line's slope. x' is measured along the slant, so strokes come upright.
        c, d, f = -self.slope * down, down, FIELD / 2 - 0.5 - self.middle * down
        a, b = across * (1 + slant * self.slope), -across * slant
        first, last = cv2.minMaxLoc(self.points @ np.array((a, b), np.float32))[:2]
        width = max(FIELD + STEP, STEP * -(-round(last - first + 2 * _PAD) // STEP))
        e = (width - 1 - first - last) / 2
        to_page = cv2.invertAffineTransform(np.array([[a, b, e], [c, d, f]]))
        (zx, zy), (x, y) = self.zoom, self.origin[:2]
        to_patch = to_page * [[zx], [zy]]
        to_patch[0, 2] += (0.5 - x) * zx - 0.5
        to_patch[1, 2] += (0.5 - y) * zy - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(self.ink, to_patch, (width, FIELD), flags=flags)
        if view.gain != 1:
            pixels = cv2.convertScaleAbs(pixels, alpha=view.gain)
        return Strip(pixels, to_page)


def cut_patch(page: Page, word: Word) -> Patch:
    reach = _CROP_REACH if page.is_crop else _MARGIN
    area = word.box.grown(reach * word.height, _MARGIN * word.height, page.ink.shape)
    body = _some_pixels(page, word.body, area)
    points = _points(page, body)
    slope, middle, height = _measure(points, word)
    if len(word.marks) > len(word.body):
        points = _points(page, _some_pixels(page, word.marks, area))
    ink = (page.unruled if word.height <= page.safe_height else page.ink)[area.slices]
    stroke = _stroke_width(page, body)
    lacking, excess = round(_THINNEST * height - stroke), round(stroke - _BOLDEST * height)
    if lacking > 0:
        ink = cv2.dilate(ink, np.ones((lacking + 1, lacking + 1), np.uint8))
    elif excess > 0:
        ink = cv2.erode(ink, np.ones((1, excess + 1), np.uint8))
    zoom = min(1.0, 1.25 * DIGIT_HEIGHT / height)
    size = (max(1, round(area.width * zoom)), max(1, round(area.height * zoom)))
    ink = resized(ink, size)
    zooms = (size[0] / area.width, size[1] / area.height)
    at = ((points - area[:2]) * zooms).astype(np.intp)
    levels = ink[at[:, 1], at[:, 0]]
    full = max(8, int(np.partition(levels, len(levels) * 4 // 5)[len(levels) * 4 // 5]))
    ink = cv2.addWeighted(ink, 270 / full, ink, 0, -25)  # The offset clears the paper's grain.
    if page.is_crop and len(seen := np.argwhere(ink > 80)):
        ends = seen[[seen[:, 1].argmin(), seen[:, 1].argmax()], 1] / zooms[0] + area.x
        points = np.vstack(
            [points, np.column_stack([ends, middle + slope * ends])], dtype=np.float32
        )
    # The slant of a lone digit is mostly its shape: a 7 set upright is a 1.
    trust = min(1.0, 0.3 + 0.3 * word.box.width / word.height)
    return Patch(ink, zooms, area, points, slope, middle, height, trust * slant_of(ink))


def _some_pixels(page: Page, numbers: np.ndarray, area: Box) -> np.ndarray:
    pixels = page.marks.layout.pixels_of(numbers)
    return pixels[:: 1 + len(pixels) * area.height // (400 * max(area.width, area.height))]


def _points(page: Page, pixels: np.ndarray) -> np.ndarray:
    points = np.empty((len(pixels), 2), np.float32)
    points[:, 1], points[:, 0] = np.divmod(pixels, page.labels.shape[1])
    return points


def _stroke_width(page: Page, pixels: np.ndarray) -> float:
    """It is twice the area over the outline, and half of the outline faces up or left."""
    beside = page.labels.take([pixels - 1, pixels - page.labels.shape[1]], mode="clip")
    return 1.25 * len(pixels) / max(1, beside.size - int(np.count_nonzero(beside)))


def _measure(points: np.ndarray, word: Word) -> tuple[float, float, float]:
    """Return the slope, the middle and the height of the writing, from its row profile."""
    x, y = points.T
    slope = 0.0
    if word.box.width > 1.3 * word.height:
        centred = x - x.sum() / len(x)
        # The second term holds short words level, where one lopsided digit would tip the fit.
        slope = float(centred @ y / (centred @ centred + len(x) * 0.12 * word.height**2))
        slope = min(_MAX_SLOPE, max(-_MAX_SLOPE, slope))
    rows = np.sort(y - slope * x)
    top, bottom = float(rows[int(0.025 * len(rows))]), float(rows[int(0.975 * len(rows))])
    return slope, (top + bottom) / 2, max(1.08 * (bottom - top + 1), 5.0)


def slant_of(ink: np.ndarray) -> float:
    """Return the x per y of the shear that makes the strokes most nearly upright."""
    dx, dy = (gradient.ravel().astype(np.float32) for gradient in cv2.spatialGradient(ink))
    return min(_MAX_SLANT, max(-_MAX_SLANT, -float(dx @ dy) / (float(dx @ dx) + 1)))
