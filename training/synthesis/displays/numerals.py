"""The digits of drums and of print: from fonts, or drawn with one pen as technical lettering is."""

import re
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized
from training.synthesis.displays.face import Cell, Row, between, stamp
from training.synthesis.fonts import Font
from training.synthesis.shapes import DENSITY
from training.synthesis.writing import NO_NUMBER

_UNUSUAL = re.compile("italic|oblique|thin|light|outline|inverted", re.IGNORECASE)
_SIZE = 56  # Pixels of height at which the lettering is drawn.
# Each digit's forms, in a box of 100 by 100. A comma parts two strokes. `x:y` is a point, and
# `x:y:a:b:from:to` an arc about it, with these half axes and clockwise between these degrees.
_FORMS = {
    "0": ("50:50:50:50:0:360", "50:27:50:27:180:360 50:73:50:27:0:180 0:27"),
    "1": ("50:0 50:100", "15:24 65:0 65:100", "25:14 60:0 60:100", "5:35 70:0 70:100",
          "15:20 52:0 52:100, 10:100 92:100", "22:0 58:0 58:100"),
    "2": ("50:25:47:25:185:395 0:100 100:100", "50:25:48:25:180:420 50:84:50:26:240:180 0:100 100:100"),
    "3": ("48:23:45:23:195:450 35:46, 48:73:52:27:270:525", "5:0 95:0 40:40 48:70:52:30:270:520",
          "5:0 45:23:48:23:270:450 25:46, 45:73:55:27:270:450 0:100"),
    "4": ("75:100 75:0 0:72 100:72", "50:0 0:75 100:75, 75:45 75:100",
          "60:0 0:70 100:70, 72:35 72:100", "8:0 0:65 100:65, 78:15 78:100"),
    "5": ("90:0 14:0 6:45 48:68:52:32:225:520", "92:0 6:0 6:40 48:70:52:30:270:450 2:100"),
    "6": ("50:70:50:30:0:360, 70:0 6:56", "50:69:50:31:0:360, 0:69 52:36:52:36:180:325",
          "50:70:50:30:0:360, 78:66:78:66:180:270"),
    "7": ("0:0 100:0 32:100", "0:16 0:0 100:0 38:100", "0:0 100:0 135:100:100:125:233:180"),
    "8": ("50:23:43:23:0:360, 50:73:50:27:0:360", "50:24:49:24:0:360, 50:74:50:26:0:360"),
}  # fmt: skip
_FORMS["9"] = _FORMS["6"]  # Upside down.


@cache
def _strokes(form: str, squareness: float) -> list[np.ndarray]:
    def points(step: str) -> np.ndarray:
        x, y, *arc = map(float, step.split(":"))
        if not arc:
            return np.array([[x, y]])
        angles = np.radians(np.linspace(arc[2], arc[3], 25))
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        power = 1 - squareness * (arc[0] < 60)  # Bowls get square, and long sweeps stay.
        return np.sign(circle) * np.abs(circle) ** power * arc[:2] + (x, y)

    return [np.vstack([points(s) for s in stroke.split()]) / 100 for stroke in form.split(",")]


def upright(fonts: Sequence[Font]) -> list[Font]:
    """Leave out the styles that devices are not lettered in."""
    return [f for f in fonts if not _UNUSUAL.search(str(f.face.getname()))] or list(fonts)


@cache
def printed(font: Font, text: str) -> np.ndarray:
    """Return text with no margin at its sides. A digit fills the middle half of its rows."""
    ink = font.render(text)[: 2 * DENSITY]
    x, _, width, _ = cv2.boundingRect(ink)
    return ink[:, x : x + max(width, 1)]


class Numerals:
    """One typeface at one size. Its glyphs are twice as high as its digits, which are centred."""

    def __init__(
        self, fonts: Sequence[Font], rng: np.random.Generator, height: float, lettered: bool
    ) -> None:
        self.height, self._lettered = height, lettered
        self._font = fonts[int(rng.integers(len(fonts)))]
        self.width = between(rng, 0.37, 0.8)  # Of a 0, in heights.
        self._pen = min(between(rng, 0.07, 0.2), 0.31 * self.width)
        self._squareness = float(rng.choice([0, 0, 0.15, 0.3, 0.5]))
        self._forms = rng.integers(60, size=10).tolist()
        self._forms[9] = self._forms[6]
        self._bolder = rng.random() < 0.25
        self._glyphs: dict[str, np.ndarray] = {}

    def __getitem__(self, character: str) -> np.ndarray:
        if character not in self._glyphs:
            if self._lettered and character in _FORMS:
                ink, stretch = self._letter(character), 1.0
            else:
                ink = printed(self._font, character)
                stretch = self.width * DENSITY / printed(self._font, "0").shape[1]
                if self._bolder:
                    ink = cv2.dilate(np.pad(ink, ((0, 0), (1, 1))), np.ones((2, 3), np.uint8))
            zoom = 2 * self.height / len(ink)
            size = (max(1, round(ink.shape[1] * zoom * stretch)), round(2 * self.height))
            self._glyphs[character] = resized(ink, size)
        return self._glyphs[character]

    def _letter(self, digit: str) -> np.ndarray:
        forms, pen = _FORMS[digit], self._pen * _SIZE
        strokes = _strokes(forms[self._forms[int(digit)] % len(forms)], self._squareness)
        box = (self.width * _SIZE - pen, _SIZE - pen)
        canvas = np.zeros((2 * _SIZE, _SIZE), np.uint8)
        placed = (
            (1 - stroke if digit == "9" else stroke) * box + (pen / 2 + 1, (_SIZE + pen - 1) / 2)
            for stroke in strokes
        )
        fine = [(16 * stroke).astype(np.int32) for stroke in placed]
        cv2.polylines(canvas, fine, False, 255, max(2, round(pen - 0.5)), cv2.LINE_8, 4)
        x, _, width, _ = cv2.boundingRect(canvas)
        return canvas[:, x : x + width]


def printed_row(text: str, numerals: Numerals, rng: np.random.Generator) -> Row:
    height, space, even = numerals.height, between(rng, 0.05, 0.3), rng.random() < 0.7
    ink = np.zeros((round(2 * height), round((2.2 * len(text) + 1) * height)), np.uint8)
    cells, x = [], 1.0
    for character in text.strip():
        glyph = numerals["," if character == "." and rng.random() < 0.2 else character]
        room = max(glyph.shape[1], numerals.width * height * (even and character.isdigit()))
        room += 0.7 * height * (character == " ")
        stamp(ink, glyph, left := x + (room - glyph.shape[1]) / 2, 0)
        label = character if character in "0123456789.-/: " else NO_NUMBER
        cells.append(Cell(label, left, left + glyph.shape[1]))
        x += room + space * height
    ink = ink[:, : round(x)]
    return Row(ink, np.zeros_like(ink), cells, height)
