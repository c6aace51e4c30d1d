"""A display's row as the sweeping network takes it: level, of one size, and of one contrast."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.compiled import address, reading_library
from edge_runtime.model.network import FIELD, STEP
from edge_runtime.vision.box import Box
from edge_runtime.vision.framing import Framing
from edge_runtime.vision.layer import CentreLine
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.pictures import Picture, as_grey, resized
from edge_runtime.vision.words import Word

DIGIT_HEIGHT = 23  # Pixels of the strip, as are all lengths here.
_STRETCH = 1.1  # Narrow digits need room for their outputs, and for a point between them.
_BOX_HEIGHT = 48  # A box is shrunk to this height first,
_TILTED_HEIGHT = 128  # or to this one if its row is tilted, and so fills little of it.
_AROUND = (1.2, 0.2)  # In heights of a box, across and down.
_PAD, _RIM = 12, 4  # Blank columns at each end, and rows that only the closing sees.
_STROKE = np.ones((9, 9), np.uint8)  # Wider than any stroke.
_BEZEL = np.ones((1, 41), np.uint8)  # A line this long is no part of a digit.
_CORE = slice(7, FIELD - 7)
_NEARBY = np.ones((1, 29), np.uint8)
_DIGIT_COLUMNS = 5  # The contrast is that which this many columns reach.
_LEAST_CONTRAST = 8
_CHANNEL_WEIGHTS = (0.77, 0.96, 0.77)  # Of blue, green and red beside grey, which has least noise.
_DARK = 24  # Grey levels added before dividing, so that noise in black areas is not ink.


class Cutout(NamedTuple):
    """A part of a picture, decoded no finer than its strips need."""

    grey: np.ndarray
    box: Box

    def part(self, box: Box) -> np.ndarray:
        if box == self.box:
            return self.grey
        zoom = len(self.grey) / self.box.height
        inner = box.scaled(zoom, -zoom * self.box.x, -zoom * self.box.y)
        return self.grey[inner.within(Box(0, 0, *self.grey.shape[1::-1])).slices]


def cutout_of(picture: Picture, box: Box, tilted: bool = False) -> Cutout:
    """Take a row's box with enough around it to see whether its number goes on."""
    area = box.grown(_AROUND[0] * box.height, _AROUND[1] * box.height, picture.shape)
    pixels = picture.colour(area, max(1, box.height / (_TILTED_HEIGHT if tilted else _BOX_HEIGHT)))
    return Cutout(clearest_channel(pixels, Cutout(pixels, area).part(box)), area)


def clearest_channel(pixels: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Return the channel of a picture in which its `row` of digits has the strongest edges.

    Red drums are clearest in green, and a red lamp's digits in red. Most rows are so in grey.
    """
    if pixels.ndim == 2 or min(row.shape[:2]) < 4:
        return as_grey(pixels)
    edges = np.multiply(cv2.mean(cv2.absdiff(row[:, 2:], row[:, :-2]))[:3], _CHANNEL_WEIGHTS)
    grey = as_grey(row)
    if edges.max() < cv2.mean(cv2.absdiff(grey[:, 2:], grey[:, :-2]))[0]:
        return as_grey(pixels)
    return cv2.extractChannel(pixels, int(edges.argmax()))


class DisplayStrip(NamedTuple):
    pixels: np.ndarray  # uint8 [32, W], ink high.
    framing: Framing
    light: bool
    left: float  # The picture's x at its left edge,
    zoom: float  # and its columns for each of the picture's.
    contrast: int  # Of its ink in the picture, from 0 to 255,
    levels: np.ndarray  # and in each of its columns.


def display_strip(
    cutout: Cutout, framing: Framing, light: bool, stretch: float = 1.0
) -> DisplayStrip:
    grey, box = cutout
    down, level_share = DIGIT_HEIGHT / framing.height, 1 / math.hypot(1, framing.slope)
    zoom = down * _STRETCH * stretch / level_share
    if len(grey) > 1.5 * down * box.height:  # Interpolation alone would skip thin strokes.
        grey = resized(grey, (math.ceil(zoom * box.width), math.ceil(down * box.height)))
    width = max(FIELD + STEP, STEP * math.ceil((box.width * zoom + 2 * _PAD) / STEP))
    left = box.centre[0] - width / 2 / zoom
    # The picture's x and y for each row of the strip, whose columns are square to the row's line.
    x_step, y_step = -framing.slope * level_share / down, level_share / down
    first_row, first_column = 0.5 - FIELD / 2 - _RIM, left + 0.5 / zoom
    x = first_column + first_row * x_step
    y = framing.y + framing.slope * (first_column - framing.x) + first_row * y_step
    across, tall = grey.shape[1] / box.width, len(grey) / box.height
    matrix = np.array(
        [
            [across / zoom, across * x_step, (x - box.x) * across - 0.5],
            [tall * framing.slope / zoom, tall * y_step, (y - box.y) * tall - 0.5],
        ]
    )
    # Past the picture's edge there is ground, which is never ink.
    level = cv2.warpAffine(
        grey,
        matrix,
        (width, FIELD + 2 * _RIM),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=0 if light else 255,
    )
    pixels, contrast, levels = _inked(level, light)
    return DisplayStrip(pixels, framing, light, left, zoom, contrast, levels)


def patch_of(strip: DisplayStrip, first: float, last: float) -> Patch:
    """Describe a strip to the later stages. Its characters lie from the picture's x `first` to `last`."""
    x, y, slope, height = strip.framing
    ends = (first - 0.3 * height, last + 0.3 * height)
    path = [(end, y + slope * (end - x)) for end in ends]
    word = Word(path, height, (0, 0), DIGIT_HEIGHT, 0, 0, -math.inf, strip.light)
    points = np.array([((end - strip.left) * strip.zoom, FIELD / 2) for end in ends], np.float32)
    contrast = max(1, strip.contrast)
    line = CentreLine(path, strip.left, 1 / strip.zoom, strip.pixels.shape[1])
    return Patch(word, strip.pixels, points, FIELD / 2, DIGIT_HEIGHT, contrast, 0, 0, line, False)


def _inked(grey: np.ndarray, light: bool) -> tuple[np.ndarray, int, np.ndarray]:
    """Return a strip's pixels, contrast and levels. `c/display_strip.c` takes the same steps."""
    if library := reading_library():
        both = np.empty((FIELD + 1, width := grey.shape[1]), np.uint8)
        if (contrast := library.display_ink(address(grey), width, light, address(both))) < 0:
            raise MemoryError
        return both[:FIELD], contrast, both[FIELD]
    ink = cv2.morphologyEx(_ink(grey, light)[_RIM:-_RIM], cv2.MORPH_TOPHAT, _BEZEL)
    levels = cv2.blur(ink[_CORE], (1, 5)).max(0)
    return *_one_contrast(ink, levels), levels


def _ink(grey: np.ndarray, light: bool) -> np.ndarray:
    """A lamp adds to its ground, and a dark stroke takes a share of it."""
    if light:
        return cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, _STROKE)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _STROKE)
    lit = cv2.convertScaleAbs(ground, alpha=255 / (255 + _DARK), beta=255 * _DARK / (255 + _DARK))
    return cv2.divide(cv2.subtract(ground, grey), lit, scale=255)


def _one_contrast(ink: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, int]:
    """Bring faint digits halfway to the clearest, so that unlit segments stay fainter."""
    contrast = int(np.partition(columns, -_DIGIT_COLUMNS)[-_DIGIT_COLUMNS])
    nearby = cv2.blur(cv2.dilate(columns[None], _NEARBY).astype(np.float32), (15, 1))
    gain = 250 / np.maximum(np.sqrt(nearby * contrast), _LEAST_CONTRAST)
    return cv2.convertScaleAbs(ink * gain), contrast
