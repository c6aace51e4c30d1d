"""Seven-segment characters, of any proportions."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.synthesis.displays.face import FINE, Cell, Row, between, halved, one_of
from training.synthesis.writing import NO_NUMBER

# The usual names: a to f run clockwise from the top, and g is the middle. Each has its variants.
_LIT = {
    **{"0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg"},
    **{"6": "acdefg acdefg acdefg cdefg", "7": "abc abc abcf", "8": "abcdefg"},
    **{"9": "abcdfg abcdfg abcfg", "-": "g", "_": "d", "°": "abfg", "O": "abcdef", "I": "bc"},
    **{"A": "abcefg", "C": "adef", "c": "deg", "d": "bcdeg", "E": "adefg", "F": "aefg"},
    **{"H": "bcefg", "h": "cefg", "L": "def", "n": "ceg", "N": "abcef", "o": "cdeg", "P": "abefg"},
    **{"r": "eg", "S": "acdfg", "t": "defg", "U": "bcdef", "u": "cde"},
}
_NAMES = "abcdefg"


@dataclass(frozen=True)
class _Design:
    """Lengths are in heights."""

    width: float
    bar: float  # The thickness of a level segment,
    stem: float  # and of an upright one.
    gap: float  # Between two segments.
    mitre: float  # At 0 a segment's tips lie on its axis, and at 1 on the digit's outline.
    waist: float  # The y of the middle segment.

    def outlines(self) -> np.ndarray:
        """Return [7, 6, 2]: each segment's corners, with the digit's top left at 0."""
        (w, m, k), (x, y) = (self.width, self.waist, self.mitre), (self.stem / 2, self.bar / 2)
        tip, shoulder, gap = (1 - k) * x, 2 * (1 - k), self.gap
        start = [(2 * x + gap, 2 * y), (tip + gap, (1 - k) * y), (shoulder * x + gap, 0)]
        top = np.array(start + [(w - a, b) for a, b in start[::-1]])
        start = [(2 * x + gap, m + y), (x + gap, m), (2 * x + gap, m - y)]
        middle = np.array(start + [(w - a, b) for a, b in start[::-1]])

        def upright(end: float) -> np.ndarray:
            head = [(2 * x, 2 * y + gap), (tip, (1 - k) * y + gap), (0, shoulder * y + gap)]
            foot = [(0, end - (1 - k) * y - gap), (x, end - gap), (2 * x, end - y - gap)]
            return np.array(head + foot)

        upper, lower = upright(m), upright(1 - m) * (1, -1) + (0, 1)
        right = [side * (-1, 1) + (w, 0) for side in (upper, lower)]
        return np.array([top, *right, top * (1, -1) + (0, 1), lower, upper, middle])


def _design(rng: np.random.Generator) -> _Design:
    width = rng.uniform(0.34, 0.66) if rng.random() < 0.92 else rng.uniform(0.66, 0.95)
    stem = min(between(rng, 0.05, 0.19), 0.31 * width)
    gap = 0.028 * rng.random() ** 2
    mitre = float(np.clip(rng.uniform(-0.5, 1.5), 0, 1))
    return _Design(width, stem * rng.uniform(0.8, 1.2), stem, gap, mitre, rng.uniform(0.46, 0.51))


def segment_row(text: str, rng: np.random.Generator, height: float) -> Row:
    """A space is a cell that is not lit. All from a degree sign on, and a last C, is a unit."""
    design, size = _design(rng), FINE * height
    outlines, dot = design.outlines(), max(0.06, design.stem * rng.uniform(0.6, 1.35))
    space = max(between(rng, 0.09, 0.42), dot * rng.uniform(0.6, 1.5) * ("." in text))
    slant = rng.uniform(0.03, 0.2) * (rng.random() < 0.65)
    lit = {c: one_of(rng, _LIT[c]) for c in sorted(set(text) & set(_LIT))}
    small, small_top = _small_from(text, rng), rng.random() < 0.12
    shrink, uneven = rng.uniform(0.45, 0.85), 0.4 * rng.random() ** 3
    faint = 0.7 * rng.random() ** 2  # A point is so small that blur dims it more than a segment.
    wide_point, sunk, comma = rng.random() < 0.25, rng.uniform(-0.02, 0.09), rng.random() < 0.1
    ring = np.array(cv2.ellipse2Poly((0, 0), (50, 50), 0, 0, 360, 45)[:-1]) / 100 * dot
    ring = ring * 1.1 if rng.random() < 0.5 else np.clip(2 * ring, -dot / 2, dot / 2)
    shapes: list[tuple[np.ndarray, bool]] = []
    cells, x, headroom = [], 0.05, None
    for at, character in enumerate(text):
        left = x
        if character == ".":
            x += dot * wide_point
            centre = ((left - space + x) / 2, 1 - dot / 2 + sunk)
            tail = np.array([(0.5, 0), (-0.6, 1.7), (-0.3, 0)]) * dot + centre
            # Where the decimals are smaller, their size alone may say where the point is.
            is_shown = at != small or rng.random() < 0.6
            shapes += [(ring + centre, True), (tail, True)][: is_shown * (1 + comma)]
            left, right = centre[0] - dot / 2, centre[0] + dot / 2
        elif character == ":":
            x += max(0, dot + rng.uniform(0.08, 0.35) - space)
            centre, apart = ((left - space + x) / 2, 0.5), rng.uniform(0.16, 0.26)
            shapes += [(ring + centre + (0, side * apart), True) for side in (-1, 1)]
            left, right = centre[0] - dot / 2, centre[0] + dot / 2
        else:
            scale = shrink if at >= small else 1
            placed = outlines * scale + (x, (1 - scale) * (not small_top))
            on = lit.get(character, "")
            shapes += [(outline, name in on) for outline, name in zip(placed, _NAMES, strict=True)]
            right = x + design.width * scale
            left = right - design.stem if character == "1" else left
            x = right + space * scale
            if scale < 0.6 and not small_top and at == len(text) - 1:
                headroom = (left + slant) * height, (0.9 - scale) * height
            if space > 1.2 * dot:
                shapes.append((np.add(ring, (right + space / 2, 1 - dot / 2 + sunk)), False))
        if character != " " or text[:at].strip(" -"):
            cells.append(
                Cell(_label(text, at), (left + slant / 2) * height, (right + slant / 2) * height)
            )
    ink, unlit = np.zeros((2, FINE * round(1.5 * height), round((x + slant) * size)), np.uint8)
    shear = np.array([[size, 0], [-slant * size, size]])
    origin = (slant * size, (len(ink) - size) / 2 - 0.5)
    for (outline, is_lit), dimming in zip(shapes, rng.random(len(shapes)).tolist(), strict=True):
        corners = (16 * (outline @ shear + origin)).astype(np.int32)
        cv2.fillConvexPoly(unlit, corners, 255, cv2.LINE_8, 4)
        if is_lit:
            cv2.fillConvexPoly(
                ink,
                corners,
                255 * (1 - (uneven if len(outline) == 6 else faint) * dimming),
                cv2.LINE_8,
                4,
            )
    return Row(halved(ink), halved(unlit), cells, height, headroom)


def _small_from(text: str, rng: np.random.Generator) -> int:
    """Decimals and units are often smaller than the rest."""
    if "°" in text and rng.random() < 0.5:
        return text.index("°")
    if "." in text and rng.random() < 0.3:
        return text.index(".")
    return len(text)


def _label(text: str, at: int) -> str:
    if "°" in text[: at + 1] or (text[at:] == "C" and text[:at][-2:].replace(".", "").isdigit()):
        return ""
    return text[at] if text[at] in "0123456789.-: " else NO_NUMBER
