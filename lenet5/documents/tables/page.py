"""A part of a picture as ink on even paper."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, paper_of
from edge_runtime.vision.pictures import Picture, resized

_LEAST_PIXELS, _MOST_PIXELS = 350_000, 1_400_000  # At which rules are looked for.
_MOST_ZOOM = 2.5
_WIDEST_STROKE = 17  # Pixels at that size.


@dataclass(frozen=True)
class Page:
    ink: np.ndarray  # uint8: how much darker than its paper each pixel is.
    area: Box  # What it shows of the picture.
    light: bool  # The ink is lighter than its ground, as chalk is.

    @property
    def zoom(self) -> float:
        return self.ink.shape[1] / self.area.width

    def in_picture(self, box: Box) -> Box:
        return box.scaled(1 / self.zoom, *self.area[:2]).within(self.area)


def page_of(picture: Picture, area: Box) -> Page:
    pixels = min(max(area.area, _LEAST_PIXELS), _MOST_PIXELS)
    grey = _grey(picture, area, min(math.sqrt(pixels / area.area), _MOST_ZOOM))
    light = _is_light(grey)
    return Page(_ink(grey, light, _WIDEST_STROKE), area, light)


def closer(picture: Picture, page: Page, box: Box, factor: float) -> Page:
    """Return a `box` of the page with `factor` times the pixels each way."""
    area = page.in_picture(box)
    grey = _grey(picture, area, factor * page.zoom)
    return Page(_ink(grey, page.light, _WIDEST_STROKE), area, page.light)


def _grey(picture: Picture, area: Box, zoom: float) -> np.ndarray:
    grey = picture.grey(area, max(1, 1 / zoom))
    return (
        cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        if zoom > 1
        else grey
    )


def _ink(grey: np.ndarray, light: bool, widest: int) -> np.ndarray:
    grey = ~grey if light else grey
    # Without the blur, the paper's level would be that of its lightest grain.
    paper = paper_of(cv2.blur(grey, (3, 3)), widest)
    return ink_of(grey, paper)


def _is_light(grey: np.ndarray) -> bool:
    """Strokes are the few pixels that lie far from the median around them."""
    small = resized(grey, (max(1, grey.shape[1] // 3), max(1, len(grey) // 3)))
    around = cv2.medianBlur(small, 5)
    return cv2.norm(cv2.subtract(small, around)) > 1.2 * cv2.norm(cv2.subtract(around, small))
