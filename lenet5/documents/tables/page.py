"""A part of a picture as ink on even paper."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, paper_of
from edge_runtime.vision.pictures import Picture, resized

_MOST_PIXELS = 1_400_000  # At which rules are looked for.
# Pixels: the heights that writing is brought to, so that lengths mean the same,
_WRITING = (17, 24)
_ZOOMS = (0.5, 2.5)  # within these factors. Rules do not grow with the writing, and would fade.
_FEWEST = 4  # Characters that tell the writing's height.
_WIDEST_STROKE = 17  # Pixels at that size.


@dataclass(frozen=True)
class Page:
    ink: np.ndarray  # uint8: how much darker than its paper each pixel is.
    area: Box  # What it shows of the picture.
    light: bool  # The ink is lighter than its ground, as chalk is.
    height: float | None = None  # Of its writing, at a first glance.

    @property
    def zoom(self) -> float:
        return self.ink.shape[1] / self.area.width

    def in_picture(self, box: Box) -> Box:
        return box.scaled(1 / self.zoom, *self.area[:2]).within(self.area)


def page_of(picture: Picture, area: Box) -> Page:
    finest = math.sqrt(_MOST_PIXELS / area.area)
    grey = _grey(picture, area, zoom := min(1, finest))
    light = _is_light(grey)
    ink = _ink(grey, light)
    if height := _writing_height(ink):
        factor = min(max(min(max(height, _WRITING[0]), _WRITING[1]) / height, _ZOOMS[0]), _ZOOMS[1])
        if not 0.85 < (factor := min(factor, finest / zoom)) < 1.15:
            ink, height = _ink(_grey(picture, area, factor * zoom), light), factor * height
    return Page(ink, area, light, height)


def _writing_height(ink: np.ndarray) -> float | None:
    """Judge by the characters that touch no rule, and lean to the smaller ones."""
    shrink = 2 if ink.size > _MOST_PIXELS / 4 else 1
    ink = resized(ink, (max(1, ink.shape[1] // shrink), max(1, len(ink) // shrink)))
    strokes = cv2.threshold(ink, max(10, 0.4 * pen_of(ink)), 255, cv2.THRESH_BINARY)[1]
    outlines = cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    # The outlines of holes run the other way round. Cells are holes.
    boxes = [
        cv2.boundingRect(line)
        for line in outlines
        if len(line) > 7 and cv2.contourArea(line, True) < 0
    ]
    heights = np.sort(
        [h for _, _, w, h in boxes if h * shrink >= 8 and h / 4 < w < 2 * h and h < len(ink) / 2]
    )
    if len(heights) < _FEWEST:
        return None
    return shrink * float(heights[heights.cumsum().searchsorted(0.4 * heights.sum())])


def pen_of(ink: np.ndarray) -> float:
    """How dark the darkest writing or rules are."""
    counts = np.bincount(ink[::3, ::3].ravel()).cumsum()
    return float(counts.searchsorted(0.995 * counts[-1]))


def closer(picture: Picture, page: Page, box: Box, factor: float) -> Page:
    """Return a `box` of the page with `factor` times the pixels each way."""
    area = page.in_picture(box)
    grey = _grey(picture, area, factor * page.zoom)
    return Page(_ink(grey, page.light), area, page.light)


def _grey(picture: Picture, area: Box, zoom: float) -> np.ndarray:
    if zoom <= 0.5:
        return picture.grey(area, 1 / zoom)
    # Bilinear sampling would make a thin rule darker or paler by where it falls.
    size = (max(1, round(area.width * zoom)), max(1, round(area.height * zoom)))
    how = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    return cv2.resize(picture.grey(area, 1), size, interpolation=how)


def _ink(grey: np.ndarray, light: bool) -> np.ndarray:
    grey = ~grey if light else grey
    # Without the blur, the paper's level would be that of its lightest grain.
    paper = paper_of(cv2.blur(grey, (3, 3)), _WIDEST_STROKE)
    return ink_of(grey, paper)


def _is_light(grey: np.ndarray) -> bool:
    """Strokes are the few pixels that lie far from the median around them."""
    small = resized(grey, (max(1, grey.shape[1] // 3), max(1, len(grey) // 3)))
    around = cv2.medianBlur(small, 5)
    return cv2.norm(cv2.subtract(small, around)) > 1.2 * cv2.norm(cv2.subtract(around, small))
