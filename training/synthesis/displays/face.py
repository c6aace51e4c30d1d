"""A row of characters, and the window that shows it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.model.manifest import PAST, SHORT

_AT_REST = 0.2  # Of a step. A drum that is farther from its digit is labelled as on its way.
FINE = 2  # Shapes are drawn at this many times their size, which gives them smooth edges.


class Cell(NamedTuple):
    """One character. `left` and `right` are in pixels."""

    label: str  # What it should be read as. Empty for a unit, and NO_NUMBER for a letter.
    left: float
    right: float


@dataclass(frozen=True)
class Row:
    """Its digits are `height` pixels high, and stand in the middle of its layers."""

    ink: np.ndarray  # uint8.
    unlit: np.ndarray  # uint8, of the same shape: all segments or dots.
    cells: list[Cell]
    height: float
    headroom: tuple[float, float] | None = None  # The x and height of the room over a small digit.


@dataclass(frozen=True)
class Face:
    shade: np.ndarray  # float32. White is 1, and a lamp may be far brighter.
    ink: np.ndarray  # uint8: the characters alone.
    cells: list[Cell]
    middle: float  # The y of their centre line.
    height: float
    light: bool  # They are lighter than their ground.
    contrast: float  # By this much.
    rolls: bool = False  # Its digits may stand above or below the line.


def drum_label(turn: float) -> str:
    """Return the digit that a drum is nearest to, and a mark if it is on its way."""
    off = round(turn - round(turn), 6)
    return str(round(turn) % 10) + (PAST if off > _AT_REST else SHORT if off < -_AT_REST else "")


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose logarithm is evenly spread."""
    return low * math.pow(high / low, rng.random())


def one_of(rng: np.random.Generator, words: str) -> str:
    choices = words.split()
    return choices[rng.integers(len(choices))]


def halved(fine: np.ndarray) -> np.ndarray:
    size = (max(1, fine.shape[1] // FINE), max(1, len(fine) // FINE))
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)


def stamp(layer: np.ndarray, ink: np.ndarray, x: float, y: float) -> None:
    """Add ink with its top left corner here. What falls outside is cut off."""
    left, top = round(x), round(y)
    place = layer[max(top, 0) : max(top + len(ink), 0), max(left, 0) : max(left + ink.shape[1], 0)]
    part = ink[max(-top, 0) :, max(-left, 0) :][: len(place), : place.shape[1]]
    np.maximum(place, part, out=place)
