"""Pictures of a seven-segment display and of a meter's face. Needs no desktop package."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_runtime.vision.box import Box

_ENDS = {  # Of each segment, in a digit that is 1 wide and 2 high.
    "a": (0, 0, 1, 0),
    "b": (1, 0, 1, 1),
    "c": (1, 1, 1, 2),
    "d": (0, 2, 1, 2),
    "e": (0, 1, 0, 2),
    "f": (0, 0, 0, 1),
    "g": (0, 1, 1, 1),
}
_DIGITS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg"
_LIT = dict(zip("0123456789- ", [*_DIGITS.split(), "g", ""], strict=True))
_FINER = 4  # It is drawn so many times larger, and then shrunk.


def led(text: str, height: int = 48, gains: Sequence[float] | None = None) -> np.ndarray:
    """Return a glowing display's window. `gains` dims each digit, with the point after it."""
    unit = height * _FINER / 2.24
    count = len(text.replace(".", ""))
    light, place = np.zeros((round(3.2 * unit), round((1.75 * count + 0.6) * unit)), np.uint8), -1

    def at(x: float, y: float) -> tuple[int, int]:
        return round((0.75 + 1.75 * place + x - 0.08 * y) * unit), round((0.6 + y) * unit)

    for character in text:
        place += character != "."
        level = (255 * (1 if gains is None else float(gains[place])),)
        if character == ".":
            cv2.circle(light, at(1.38, 2), round(0.14 * unit), level, cv2.FILLED)
            continue
        for x0, y0, x1, y1 in map(_ENDS.__getitem__, _LIT[character]):
            across, down = 0.19 * (x1 - x0), 0.19 * (y1 - y0)
            ends = at(x0 + across, y0 + down), at(x1 - across, y1 - down)
            cv2.line(light, *ends, level, round(0.23 * unit))
    small = cv2.resize(light, None, fx=1 / _FINER, fy=1 / _FINER, interpolation=cv2.INTER_AREA)
    return (24 + 0.75 * small + 0.12 * cv2.GaussianBlur(small, (0, 0), 3)).astype(np.uint8)


def meter_face(window: np.ndarray, shape: tuple[int, int] = (360, 480)) -> tuple[np.ndarray, Box]:
    """Set a window in a printed plate. Return the picture, and the box that a user would drag."""
    height, width = shape
    face = np.full(shape, 150, np.uint8)
    cv2.rectangle(face, (30, 25), (width - 30, height - 25), (215,), cv2.FILLED)
    cv2.rectangle(face, (30, 25), (width - 30, height - 25), (60,), 3)
    for x in (52, width - 52):
        for y in (46, height - 46):
            cv2.circle(face, (x, y), 9, (90,), 2, cv2.LINE_AA)
            cv2.line(face, (x - 6, y - 4), (x + 6, y + 4), (70,), 2, cv2.LINE_AA)
    for words, y, size in (
        ("MODEL LN-FIVE", 70, 0.9),
        ("Class B   Sealed by the maker", 105, 0.6),
        ("Keep dry.  Do not cover.", height - 100, 0.6),
    ):
        cv2.putText(face, words, (80, y), cv2.FONT_HERSHEY_DUPLEX, size, (40,), 1, cv2.LINE_AA)
    bars = np.random.default_rng(0).integers(2, size=60).repeat(3)
    face[height - 80 : height - 45, 90:270] = 215 - 170 * bars
    box = Box((width - window.shape[1]) // 2, (height - len(window)) // 2, *window.shape[::-1])
    face[box.grown(4, 4, shape).slices] = 70
    face[box.slices] = window
    return face, box
