"""One word in ink: by a hand with its own pen, slant and spacing, or in print."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized
from training.synthesis.bank import Bank
from training.synthesis.fonts import Font
from training.synthesis.shapes import DENSITY, along
from training.synthesis.styles import spline

NO_NUMBER = "#"  # The label of a letter or a doodle.
_PRINTS_AS = {",": ".", "=": "-"}


@dataclass(frozen=True)
class Character:
    label: str
    box: Box


@dataclass(frozen=True)
class Writing:
    ink: np.ndarray  # uint8, ink high. Digits are about DENSITY pixels high until it is scaled.
    characters: list[Character]

    def scaled(self, height: float) -> "Writing":
        zoom = height / DENSITY
        size = (max(1, round(self.ink.shape[1] * zoom)), max(1, round(self.ink.shape[0] * zoom)))
        ink = cv2.GaussianBlur(self.ink, (0, 0), max(0.6, 0.3 / zoom))
        characters = [Character(c.label, c.box.scaled(zoom)) for c in self.characters]
        return Writing(resized(ink, size), characters)


@dataclass(frozen=True)
class Hand:
    """Lengths are in digit heights. The defaults write neatly."""

    pen: float = 0.09
    width: float = 1.0
    slant: float = 0.0
    slope: float = 0.0
    gap: float = 0.25
    untidiness: float = 0.3
    pressure: float = 0.0  # How far the ink fades where the pen is light.
    joins: float = 0.0  # Chance that the pen stays down between two characters.
    zeros: float = 1.0  # Their size.
    zero_width: float = 1.0
    nesting: float = 0.0  # How much of the free room under or over its neighbour a digit takes.
    dwindling: float = 0.0  # How much smaller the last digits are than the first.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Hand":
        u = rng.random(13).tolist()
        low, high = (-0.08, 0.1) if u[0] < 0.3 else (0.06, 0.3) if u[0] < 0.88 else (0.3, 0.8)
        gap = low + (high - low) * u[1]
        return cls(
            pen=0.04 + 0.06 * u[2] + 0.07 * u[3] ** 3,
            width=float(np.exp(rng.normal(0.03, 0.21))),
            slant=float(rng.normal(0.03, 0.19)),
            slope=float(rng.normal(-0.01, 0.045)),
            gap=gap,
            untidiness=0.3 + 0.75 * u[4],
            pressure=0.75 * u[5] ** 1.5,
            joins=u[6] if u[7] < 0.22 and gap < 0.3 else 0.0,
            zeros=0.5 + 0.35 * u[8] if u[9] < 0.3 else 1.0,
            zero_width=1 + 0.6 * u[10] ** 3,
            nesting=min(1, 1.3 * u[11]) if gap > 0.03 else 0.3 * u[11],
            dwindling=0.4 * u[12] ** 4,
        )


def _mark(character: str, rng: np.random.Generator) -> np.ndarray:
    """A point, a comma or a dash, at its place between the top, 0, and the baseline, 1."""
    u = rng.random(5)
    if character == ".":
        y = 1.03 - 0.2 * u[0] - 0.45 * u[4] * (u[1] < 0.35)
        return along(np.array([[0, y], [0.03 + 0.12 * u[2] ** 2, y + 0.16 * (u[3] - 0.5)]]))
    if character == ",":
        y, length = 0.55 + 0.4 * u[0] ** 0.7, 0.22 + 0.45 * u[1]
        knots = [[0, y], [0.08 * (u[2] - 0.6), y + length / 2], [-0.6 * length * u[3], y + length]]
        return along(spline(np.array(knots), 3))
    y, length = 0.4 + 0.3 * u[0], 0.28 + 0.7 * u[1] ** 2
    dash = along(np.array([[0, y], [length, y + 0.3 * length * (u[2] - 0.6)]]))
    return dash if character == "-" else np.vstack([dash, dash + np.array([0, 0.25])])


def _digit(text: str, at: int, bank: Bank, hand: Hand, rng: np.random.Generator) -> np.ndarray:
    noise = rng.standard_normal(8) * hand.untidiness
    lost = hand.dwindling * (min(at, 3) / 3 - 0.5)
    size = np.exp(0.09 * noise[0] - lost)
    middle = 0.5 + 0.055 * noise[1] + 0.3 * lost
    wide = hand.width * np.exp(0.12 * noise[2])
    if text[at] == "0" and at and hand.zeros < 1:
        size, wide = size * hand.zeros, wide * 1.2
        middle += (1 - hand.zeros) * 0.5 * np.sin(1000 * hand.zeros)  # High or low, for all alike.
    elif not at and len(text) > 2 and rng.random() < 0.15 * hand.untidiness:  # A flourish to start.
        size *= 1.25
    elif text[at] in "34579" and rng.random() < 0.12 * hand.untidiness:  # A tail below the line.
        size, middle = size * 1.25, middle + 0.13
    if text[at] == "0":
        wide *= hand.zero_width
    matrix = np.array([[wide, 0.07 * noise[3]], [0.08 * noise[4], 1]]) * size
    shape = bank.digit(text[at], rng)
    x, y = (shape - shape.max(0) / 2).T
    if at and text[at] == "0" and rng.random() < 0.08 * hand.untidiness:  # Left open in haste.
        closed = np.cos(np.arctan2(y, x) - rng.uniform(-1.8, 0)) < rng.uniform(0.55, 0.9)
        x, y = x[closed], y[closed]
    waist = np.cos(np.pi * y)  # It moves, and the top grows wider or narrower than the bottom.
    x, y = x * (1 + 0.3 * noise[5] * y) + 0.03 * noise[6] * waist, y + 0.05 * noise[7] * waist
    return np.column_stack([x, y]) @ matrix + (0, middle)


def write_number(text: str, bank: Bank, hand: Hand, rng: np.random.Generator) -> Writing:
    shapes = [
        _digit(text, at, bank, hand, rng) if character.isdigit() else _mark(character, rng)
        for at, character in enumerate(text)
    ]
    return _draw(shapes, [_PRINTS_AS.get(c, c) for c in text], hand, rng)


def write_word(text: str, bank: Bank, hand: Hand, rng: np.random.Generator) -> Writing:
    alphabet = bank.letters[rng.integers(len(bank.letters))]
    shapes = []
    for character in text:
        matrix = np.diag([hand.width, 1]) + rng.normal(0, 0.09 * hand.untidiness, (2, 2))
        shapes.append(alphabet.get(character, alphabet["x"]) @ matrix)
    return _draw(shapes, [NO_NUMBER] * len(text), hand, rng)


def doodle(hand: Hand, rng: np.random.Generator) -> Writing:
    kind = rng.random()
    if kind < 0.35:  # Like joined-up writing: loops and humps that travel to the right.
        count = rng.integers(7, 26)
        tops = np.where(rng.random(count) < 0.25, 0, 0.5) + rng.normal(0, 0.06, count)
        y = np.where(np.arange(count) % 2, tops, 1 + 0.4 * (rng.random(count) < 0.08))
        strokes = [
            spline(np.column_stack([np.arange(count) * 0.17 + rng.normal(0, 0.13, count), y]))
        ]
    elif kind < 0.6:  # A scribble.
        strokes = [spline(rng.random((rng.integers(8, 16), 2)) * (rng.uniform(0.7, 2.5), 1))]
    elif kind < 0.8:  # Crossing strokes.
        strokes = list(rng.random((rng.integers(3, 7), 2, 2)) * (rng.uniform(0.9, 2), 1))
    else:  # A triangle, a box or a star.
        corners, skip = ((3, 1), (4, 1), (5, 2))[rng.integers(3)]
        angles = np.arange(corners + 1) * 2 * np.pi * skip / corners + rng.uniform(0, 7)
        strokes = [0.55 * np.column_stack([rng.uniform(1, 1.7) * np.cos(angles), np.sin(angles)])]
    return _draw([np.vstack([along(stroke) for stroke in strokes])], [NO_NUMBER], hand, rng)


def _join(
    before: np.ndarray, after: np.ndarray, high: bool, rng: np.random.Generator
) -> np.ndarray:
    start = before[(before @ (0.6, -1 if high else 1)).argmax()]
    end = after[(after @ (0.6, 1)).argmin()]
    bow = (start + end) / 2 + (0, rng.uniform(-0.04, 0.12))
    return along(spline(np.array([start, bow, end]), 3))


def _room(before: np.ndarray, after: np.ndarray) -> float:
    """How far `after` can move into the columns of `before` and still not touch it."""
    before, after = before[::3], after[::3]
    level = np.abs(before[:, 1, None] - after[:, 1]) < 0.14
    apart = (before[:, 0].max() - before[:, 0, None]) + (after[:, 0] - after[:, 0].min())
    most = 0.45 * min(np.ptp(before[:, 0]), np.ptp(after[:, 0]))
    return float(apart.min(initial=most, where=level))


def _draw(
    shapes: list[np.ndarray], labels: list[str], hand: Hand, rng: np.random.Generator
) -> Writing:
    placed: list[np.ndarray] = []
    joins, cursor = [], 0.0
    for at, (shape, label) in enumerate(zip(shapes, labels, strict=True)):
        pair = labels[max(0, at - 1)] + label
        gap = hand.gap + 0.05 * hand.untidiness * rng.standard_normal()
        left, right = shape[:, 0].min(), shape[:, 0].max()
        if "." in pair and hand.gap < 0.2 and rng.random() < 0.3:  # Tucked under its neighbour.
            gap = rng.uniform(-0.1, 0.03)
        elif "." in pair or "-" in pair:
            gap = max(0.6 * gap, 0.03) + 0.13 * rng.random()
        elif at and min(right - left, np.ptp(placed[-1][:, 0])) < 0.3:  # A bare 1 hides easily.
            gap = max(gap, 0.1 + 0.1 * rng.random())
        if at and pair.isdigit():
            gap -= hand.nesting * _room(placed[-1], shape)
        start = cursor + gap + 0.7 * hand.pen
        placed.append(shape + np.array([start - left, 0]))
        cursor = start + right - left
        chance = hand.joins * (2 if pair in ("00", "50") else 0.6)
        if at and not set(pair) & set(".-") and rng.random() < chance:
            high = pair[0] in "0589" and rng.random() < 0.85
            joins.append(_join(placed[-2], placed[-1], high, rng))
    points = np.vstack(placed + joins)
    waves = np.sin(points @ rng.normal(0, 3.2, (2, 6)) + rng.uniform(0, 7, 6))
    points = points + 0.028 * hand.untidiness * (waves[:, :2] + waves[:, 2:4])
    points = points @ (DENSITY * np.array([[1, hand.slope], [-hand.slant, 1]]))
    pen = max(2, round(hand.pen * DENSITY))
    x, y = np.rint(points - points.min(0) + pen // 2 + 2).astype(int).T
    ink = np.zeros((y.max() + pen // 2 + 3, x.max() + pen // 2 + 3), np.uint8)
    levels = 255 * (1 - hand.pressure * np.clip(0.3 + 0.4 * waves[:, 4:].sum(1), 0, 1))
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE if pen > 3 else cv2.MORPH_RECT, (pen, pen))
    characters, first = [], 0
    for shape, label in zip(placed, labels, strict=True):
        xs, ys = x[first : first + len(shape)], y[first : first + len(shape)]
        if label == ".":  # The pen often barely touches.
            levels[first : first + len(shape)] *= 1 - hand.pressure * rng.random()
        first += len(shape)
        box = Box.between(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
        characters.append(Character(label, box.grown(pen / 2, pen / 2, ink.shape)))
    ink[y, x] = levels
    return Writing(cv2.dilate(ink, nib), characters)


def print_text(text: str, font: Font, is_number: bool) -> Writing:
    ink = font.render(text)
    x, y, width, height = cv2.boundingRect(ink)
    whole = Box(x, y, max(1, width), max(1, height)).grown(2, 2, ink.shape)
    characters = []
    for at, character in enumerate(text):
        left, top, right, bottom = font.face.getbbox(character, anchor="ls")
        origin = DENSITY // 2 + font.face.getlength(text[:at]) - whole.x, 1.5 * DENSITY - whole.y
        label = _PRINTS_AS.get(character, character) if is_number else NO_NUMBER
        characters.append(
            Character(label, Box.between(left, top, right, bottom).scaled(1, *origin))
        )
    return Writing(ink[whole.slices], characters)
