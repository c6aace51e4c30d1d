"""One word in ink: by a hand with its own pen, slant and spacing, or in print."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_runtime.model.manifest import GAP
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized
from training.synthesis import characters
from training.synthesis.bank import Bank
from training.synthesis.fonts import Font
from training.synthesis.hands import Hand
from training.synthesis.shapes import DENSITY, along
from training.synthesis.styles import spline

NO_NUMBER = "?"  # The label of a letter in a word, of a doodle, or of a digit that does not count.
MARK = "!"  # The label of what changes a number that it stands by, such as a bracket or a fraction.
_PRINTS_AS = {",": ".", "'": ""} | {character: character for character in "0123456789.-/:"}
_PRINTS_AS |= dict.fromkeys("()<>KM½", MARK)


@dataclass(frozen=True)
class Character:
    label: str
    points: np.ndarray  # [N, 2]: x and y along its strokes.

    @property
    def box(self) -> Box:
        return Box.between(*self.points.min(0), *self.points.max(0) + 1)


@dataclass(frozen=True)
class Writing:
    ink: np.ndarray  # uint8, ink high. Digits are about DENSITY pixels high until it is scaled.
    characters: list[Character]
    pen: float  # In pixels.

    def scaled(self, height: float) -> "Writing":
        zoom, old = height / DENSITY, np.array(self.ink.shape[::-1])
        size = np.rint(old * zoom).clip(1).astype(int)
        ink = resized(cv2.GaussianBlur(self.ink, (0, 0), max(0.6, 0.2 / zoom)), tuple(size))
        moved = [Character(c.label, (c.points + 0.5) * size / old - 0.5) for c in self.characters]
        return Writing(ink, moved, self.pen * zoom)

    def spoilt(self, label: str = NO_NUMBER) -> "Writing":
        return replace(self, characters=[Character(label, c.points) for c in self.characters])

    def followed_by(self, other: "Writing", gap: int) -> "Writing":
        """Return both as one word, with their middles level."""
        height, left = max(len(self.ink), len(other.ink)), self.ink.shape[1] + gap
        ink, placed = np.zeros((height, left + other.ink.shape[1]), np.uint8), []
        for part, x in ((self, 0), (other, left)):
            y = (height - len(part.ink)) // 2
            ink[y : y + len(part.ink), x : x + part.ink.shape[1]] = part.ink
            placed += [Character(c.label, np.add(c.points, (x, y))) for c in part.characters]
        return Writing(ink, placed, self.pen)

    def turned(self) -> "Writing":
        """A quarter turn to the left."""
        last = (0, self.ink.shape[1] - 1)
        moved = [Character(c.label, c.points[:, ::-1] * (1, -1) + last) for c in self.characters]
        return Writing(np.ascontiguousarray(np.rot90(self.ink)), moved, self.pen)


def write_number(text: str, bank: Bank, hand: Hand, rng: np.random.Generator) -> Writing:
    alphabet, shapes = bank.letters[rng.integers(len(bank.letters))], []
    for at, character in enumerate(text):
        if character.isdigit():
            shapes.append(characters.digit(text, at, bank, hand, rng))
        elif character == "½":
            shapes.append(characters.fraction(bank, hand, rng))
        elif character in characters.MARKS:
            shapes.append(characters.mark(character, rng))
        else:
            shapes.append(characters.sign(character, alphabet, rng))
    return _draw(shapes, [_PRINTS_AS.get(c, GAP) for c in text], hand, rng)


def write_word(text: str, bank: Bank, hand: Hand, rng: np.random.Generator) -> Writing:
    alphabet, wobble = bank.letters[rng.integers(len(bank.letters))], 0.09 * hand.untidiness
    shapes = [characters.letter(c, alphabet, wobble, rng) * (hand.width, 1) for c in text]
    return _draw(shapes, [NO_NUMBER] * len(text), replace(hand, gap=min(hand.gap, 0.25)), rng)


def paste_scans(count: int, bank: Bank, rng: np.random.Generator) -> Writing:
    """A row of scanned digits, with the strokes that their writers gave them."""
    side, gap = round(DENSITY * 28 / 20), (0.7 * rng.random() ** 1.5) * DENSITY
    ink, placed, x = np.zeros((side, 2 * side * count), np.uint8), [], 2
    for index in rng.integers(len(bank.scans), size=count):
        label, scan = bank.scans[index]
        scan = cv2.resize(scan, (side, side), interpolation=cv2.INTER_CUBIC)
        left, _, width, _ = cv2.boundingRect((scan > 20).view(np.uint8))
        ink[:, x : x + width] = scan = scan[:, left : left + width]
        placed.append(Character(label, np.add(_some_points(scan), (x, 0))))
        x, end = x + width + round(gap), x + width + 2
    return Writing(ink[:, :end], placed, 0.12 * DENSITY)


def _some_points(ink: np.ndarray) -> np.ndarray:
    points = np.argwhere(ink > ink.max() // 2)[:, ::-1]
    return points[:: 1 + len(points) // 60].astype(float) if len(points) else np.zeros((1, 2))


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


def tick(hand: Hand, rng: np.random.Generator) -> Writing:
    foot, start = rng.uniform(0.15, 0.4), rng.uniform(0.4, 0.75)
    reach, bow = foot + rng.uniform(0.4, 0.95), rng.uniform(-0.12, 0.03)
    long = spline(np.array([[foot, 1], [(foot + reach) / 2 + bow, 0.5], [reach, 0]]))
    strokes = [along(np.array([[0, start], [foot, 1]])), along(long)]
    return _draw([np.vstack(strokes)], [NO_NUMBER], hand, rng)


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


def _lined_up(
    shapes: list[np.ndarray], labels: list[str], hand: Hand, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the shapes side by side, and the strokes that join them."""
    placed: list[np.ndarray] = []
    joins, cursor = [], 0.0
    for at, (shape, label) in enumerate(zip(shapes, labels, strict=True)):
        pair = labels[max(0, at - 1)] + label
        gap = hand.gap + 0.05 * hand.untidiness * rng.standard_normal()
        left, right = shape[:, 0].min(), shape[:, 0].max()
        if "." in pair and hand.gap < 0.25 and rng.random() < 0.4:  # Tucked under its neighbour.
            gap = rng.uniform(-0.1, 0.03)
        elif set(pair) & set(".-:"):
            gap = max(0.6 * gap, 0.03) + 0.13 * rng.random()
        elif GAP in pair or MARK in pair:
            gap = min(max(gap, 0.04), 0.3) + 0.3 * rng.random() ** 3
        elif at and min(right - left, np.ptp(placed[-1][:, 0])) < 0.3:  # A bare 1 hides easily.
            gap = max(gap, 0.1 + 0.1 * rng.random())
        if at and pair.replace("/", "0").isdigit():
            gap -= hand.nesting * _room(placed[-1], shape)
        start = cursor + gap + 0.7 * hand.pen
        if hand.pitch:
            start = hand.pitch * (at + rng.normal(0, 0.07)) - (right - left) / 2
        placed.append(shape + np.array([start - left, 0]))
        cursor = start + right - left
        chance = hand.joins * (2 if pair in ("00", "50") else 0.6)
        if at and set(pair) <= set("0123456789" + NO_NUMBER) and rng.random() < chance:
            high = pair[0] in "0589" and rng.random() < 0.85
            joins.append(_join(placed[-2], placed[-1], high, rng))
    return placed, joins


def _draw(
    shapes: list[np.ndarray], labels: list[str], hand: Hand, rng: np.random.Generator
) -> Writing:
    placed, joins = _lined_up(shapes, labels, hand, rng)
    points = np.vstack(placed + joins)
    waves = np.sin((points @ rng.normal(0, 3.2, (2, 6)) + rng.uniform(0, 7, 6)).astype(np.float32))
    points = points + 0.028 * hand.untidiness * (waves[:, :2] + waves[:, 2:4])
    points = points @ (DENSITY * np.array([[1, hand.slope], [-hand.slant, 1]]))
    pen = max(1, round(hand.pen * DENSITY))
    points = points - points.min(0) + pen // 2 + 3
    x, y = np.rint(points).astype(int).T
    ink = np.zeros((y.max() + pen // 2 + 4, x.max() + pen // 2 + 4), np.uint8)
    levels = 255 * (1 - hand.pressure * np.clip(0.3 + 0.4 * waves[:, 4:].sum(1), 0, 1))
    written, first = [], 0
    for shape, label in zip(placed, labels, strict=True):
        own = slice(first, first := first + len(shape))
        if label == ".":  # The pen often barely touches.
            levels[own] *= 1 - 0.75 * rng.random() ** 2
        if label in (".", ":") and rng.random() < 0.5:  # Or it rests, and leaves a blot.
            cv2.circle(ink, (int(x[own][0]), int(y[own][0])), 1, int(levels[own][0]), -1)
        written.append(Character(label, points[own][::2]))
    if len(placed) > 1 and rng.random() < 0.05:  # A pen that runs dry, or a second one.
        levels[x > rng.choice(x)] *= rng.uniform(0.25, 0.7)
    ink[y, x] = levels
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE if pen > 3 else cv2.MORPH_RECT, (pen, pen))
    if pen < 3:  # So fine a pen would leave dots where a shape was stretched.
        ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
    return Writing(cv2.dilate(ink, nib), written, pen)


def print_text(text: str, font: Font, is_number: bool) -> Writing:
    ink = font.render(text)
    x, y, width, height = cv2.boundingRect(ink)
    whole = Box(x, y, max(1, width), max(1, height)).grown(2, 2, ink.shape)
    written = []
    for at, character in enumerate(text):
        left, right = (DENSITY // 2 + round(font.face.getlength(text[:n])) for n in (at, at + 1))
        points = np.add(_some_points(ink[:, left : right + 1]), (left - whole.x, -whole.y))
        written.append(
            Character(_PRINTS_AS.get(character, GAP) if is_number else NO_NUMBER, points)
        )
    return Writing(ink[whole.slices], written, 0.1 * DENSITY)
