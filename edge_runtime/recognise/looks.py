"""Where, how closely and in which polarity to look at a picture."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_runtime.reading import Line
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import SMALL, darkness
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import Page

WORKING_PIXELS = 640 * 480
_CLEAR_POLARITY = 2.5  # Of `darkness`, or its inverse.
_CROP_BIAS = 2.2  # Dark ink is the more common by far.
_FILLS = 0.4  # Share of the picture's height from which writing may have very broad strokes.
_TINY = 13  # Pixels. Lower writing is read again from closer up, if the picture has the detail.
_MOST_SPOTS = 3
_ZOOM_PIXELS = 6 * WORKING_PIXELS


@dataclass(frozen=True)
class Look:
    page: Page
    tried: list[Interpretation]
    kept: list[Interpretation]  # In reading order.
    lines: list[Line]  # In the picture's own pixels.

    @property
    def merit(self) -> float:
        """About the number of digits that are right. Any edge can pass for a 1, so those count less."""
        digits = [digit for line in self.lines for digit in line.digits]
        return sum(digit.confidence**2 * (0.4 if digit.label == "1" else 1) for digit in digits)

    @property
    def sure(self) -> bool:
        return any(line.sure for line in self.lines)


Examine = Callable[[np.ndarray, Box], Look]  # Takes dark ink, and the region that it shows.


def look_at(picture: Picture, region: Box, examine: Examine) -> list[Look]:
    """Return the looks whose lines make up the reading. Most pictures need only one."""
    shrink = max(1.0, (region.area / WORKING_PIXELS) ** 0.5)
    if SMALL < region.height <= 1.4 * SMALL and region.width > 1.2 * region.height:
        shrink = max(shrink, region.height / SMALL)  # Still a crop.
    grey = picture.grey(region, shrink)
    dark = darkness(grey) * (_CROP_BIAS if len(grey) <= SMALL else 1)
    inverted = dark < 1
    best = examine(~grey if inverted else grey, region)
    # A bright rim around a dim cell can pass for light ink, however clearly.
    cell = best.page.is_crop and region.width > 1.2 * region.height
    unclear = dark < _CLEAR_POLARITY and (dark > 1 / _CLEAR_POLARITY or cell)
    if not best.sure and unclear:
        other = examine(grey if inverted else ~grey, region)
        if other.merit > best.merit + 0.25:
            best, inverted = other, not inverted

    def closer(part: Box, by: float) -> Look:
        grey = picture.grey(part, by)
        return examine(~grey if inverted else grey, part)

    if not best.page.is_crop and (not best.sure or _may_be_in_pieces(best.page)):
        small = picture.grey(region, region.height / (SMALL * 2 / 3))
        far = examine(small if darkness(small) >= 1 else ~small, region)
        fills = len(far.lines) == 1 and far.lines[0].box.height > _FILLS * min(
            region.width, region.height
        )
        if (
            fills
            and far.sure
            and far.merit > best.merit
            and (far.lines[0].best.strip("1") or best.lines)
        ):
            return [far]
    if shrink < 1.4 or (
        best.lines and min(line.box.height for line in best.lines) > _TINY * shrink
    ):
        return [best]
    spots = _spots(best.page, region, shrink)
    near = [closer(spot, max(1.0, (spot.area / _ZOOM_PIXELS) ** 0.5, shrink / 8)) for spot in spots]
    return _merged(best, [look for look in near if look.sure])


def _may_be_in_pieces(page: Page) -> bool:
    """Strokes of very large writing can be taken for rules, and a piece may then read as a digit."""
    return page.words[0].height > max(page.safe_height, 0.3 * min(page.grey.shape))


def _spots(page: Page, region: Box, shrink: float) -> list[Box]:
    """Return the parts of the picture that hold ink too small to read at this size."""
    mask = cv2.compare(page.unruled, (max(3, 0.2 * int(page.unruled.max())), 0, 0, 0), cv2.CMP_GT)
    boxes = cv2.connectedComponentsWithStats(cv2.dilate(mask, np.ones((1, 15), np.uint8)))[2][1:]
    boxes = boxes[boxes[:, cv2.CC_STAT_HEIGHT] <= 1.5 * _TINY]
    if len(boxes) > _MOST_SPOTS:
        boxes = [
            [*boxes[:, :2].min(0), *((boxes[:, :2] + boxes[:, 2:4]).max(0) - boxes[:, :2].min(0))]
        ]
    margin = max(_TINY, SMALL / shrink)
    spots = (Box(*map(int, box[:4])).grown(2 * margin, margin, page.ink.shape) for box in boxes)
    return [spot.scaled(shrink, region.x, region.y) for spot in spots]


def _merged(wide: Look, near: list[Look]) -> list[Look]:
    """Where two looks read the same place, keep the line with more certain digits."""
    looks = [*near, wide]
    ranked = sorted(
        (line for look in looks for line in look.lines),
        key=lambda line: -sum(digit.confidence for digit in line.digits),
    )
    kept: list[Line] = []
    for line in ranked:
        if all(
            line.box.overlap(other.box) < 0.5 * min(line.box.area, other.box.area) for other in kept
        ):
            kept.append(line)
    chosen = set(map(id, kept))
    return [
        replace(look, lines=[line for line in look.lines if id(line) in chosen]) for look in looks
    ]
