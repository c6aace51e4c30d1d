"""Whole pictures of devices, with the place of every word in them."""

from collections.abc import Sequence

import cv2
import numpy as np

from training.synthesis import surfaces
from training.synthesis.bank import Bank
from training.synthesis.displays.camera import behind_glass, photographed
from training.synthesis.displays.face import Cell, Face, between, one_of, stamp
from training.synthesis.displays.numerals import upright
from training.synthesis.displays.windows import LEGENDS, UNITS, icon, lettering, random_face
from training.synthesis.fonts import Font
from training.synthesis.sheet import Scene, Written, in_sight
from training.synthesis.writing import NO_NUMBER, Character

_PLAIN = ("DejaVu", "Liberation", "STIX")  # A bank's other fonts may imitate handwriting.
_LABELS = f"{LEGENDS} {UNITS} LITRES PRICE Weight Volts Power Meter Class Type Made Reset Start"
_GRID = np.stack(np.meshgrid([0, 0.5, 1], np.linspace(-0.45, 0.45, 5)), -1).reshape(-1, 2)


def mounted(face: Face, x: int, y: int, panel: np.ndarray, rng: np.random.Generator) -> None:
    """Set a face into a panel, with its top left corner here and a bezel round it."""
    rows, columns = face.shade.shape
    reach = 0
    rims = []
    is_deep = rng.random() < 0.25  # Its walls show as thin lines, about as faint as the digits.
    ground = float(face.shade[:, -1].mean())
    for _ in range(rng.integers(2, 6) if is_deep else rng.integers(3)):
        reach += max(1, round(face.height * between(rng, 0.03, 0.15 if is_deep else 0.35)))
        wall = max(0.01, ground + face.contrast * rng.uniform(-1, 1))
        rims.append((reach, wall if is_deep else between(rng, 0.02, 0.9)))
    for reach, level in rims[::-1]:
        cv2.rectangle(
            panel,
            (x - reach, y - reach),
            (x + columns + reach - 1, y + rows + reach - 1),
            level,
            -1,
        )
    place = panel[max(y, 0) : max(y + rows, 0), max(x, 0) : max(x + columns, 0)]
    shade = behind_glass(face.shade, face.height, face.contrast, rng)
    place[:] = shade[max(-y, 0) :, max(-x, 0) :][: len(place), : place.shape[1]]


def display_scene(
    bank: Bank, rng: np.random.Generator, shape: tuple[int, int], height: float
) -> Scene:
    """A device whose digits are `height` pixels high. Its labels are words that are no number."""
    fonts = upright(
        [f for f in bank.fonts if str(f.face.getname()[0]).startswith(_PLAIN)] or bank.fonts
    )
    drawn = max(height, 16.0)  # Smaller digits are drawn at this height, and shrunk.
    canvas = (round(shape[0] * drawn / height), round(shape[1] * drawn / height))
    face = random_face(fonts, rng, drawn, int(np.clip(shape[1] / height / 0.95, 1, 8)))
    panel, writing = _panel(canvas, face, rng), np.zeros(canvas, np.uint8)
    faces = [face]
    while len(faces) < 3 and canvas[0] > (2 * len(faces) + 2) * drawn and rng.random() < 0.35:
        other = random_face(fonts, rng, drawn * rng.uniform(0.6, 1), len(face.cells) + 1)
        faces += [other] * (other.light == face.light)  # A scene has one polarity.
    tall = sum(len(one.shade) + 0.7 * drawn for one in faces) - 0.7 * drawn
    y = (canvas[0] - tall) * rng.uniform(0.15, 0.85)
    words, taken = [], np.zeros(canvas, np.uint8)
    for one in faces:
        x = round((canvas[1] - one.shade.shape[1]) * rng.uniform(0.1, 0.9))
        mounted(one, x, round(y), panel, rng)
        stamp(writing, one.ink, x, round(y))
        stamp(taken, np.ones(one.ink.shape, np.uint8), x, round(y))
        words += _words(one.cells, x, round(y) + one.middle, one.height)
        y += len(one.shade) + 0.7 * drawn
    for _ in range(rng.integers(7)):
        words += _label(panel, writing, taken, fonts, drawn, face.light, rng)
    matrix = _viewpoint(canvas, shape, rng)
    if drawn > 1.3 * height:
        panel = cv2.GaussianBlur(panel, (0, 0), 0.35 * drawn / height)
    shade = cv2.warpPerspective(panel, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    sight = np.ones(shape, np.float32)
    return Scene(
        photographed(shade, height, face.contrast, rng),
        [part for word in words for part in in_sight(word.moved(matrix), sight, None)],
        cv2.warpPerspective(writing, matrix, shape[::-1]),
        face.light,
    )


def _panel(shape: tuple[int, int], face: Face, rng: np.random.Generator) -> np.ndarray:
    """A device's front, which may stand among other things."""
    level = (
        float(np.median(face.shade[::4, ::4])) if rng.random() < 0.25 else rng.uniform(0.04, 0.95)
    )
    panel = np.full(shape, level, np.float32)
    if shape[0] > 4 * face.height and rng.random() < 0.45:
        small = (min(shape[0], 160), min(shape[1], 192))
        around = cv2.resize(1 - surfaces.clutter(small, rng), shape[::-1]) * rng.uniform(0.3, 1)
        top, bottom, left, right = (
            rng.uniform(-0.1, 0.25, 4).clip(0) * np.repeat(shape, 2)
        ).astype(int)
        around[top : shape[0] - bottom, left : shape[1] - right] = level
        panel = around.astype(np.float32)
    for _ in range(rng.integers(5)):  # Buttons, screws and seams.
        (x, y), size = (
            rng.integers(shape[::-1]).tolist(),
            round(face.height * between(rng, 0.2, 1.5)),
        )
        level, thickness, kind = rng.random(), int(rng.choice([-1, 1, 2])), rng.random()
        if kind < 0.35:
            cv2.circle(panel, (x, y), size // 2, level, thickness)
        elif kind < 0.7:
            cv2.rectangle(panel, (x, y), (x + 2 * size, y + size), level, thickness)
        else:
            cv2.line(panel, (0, y), (shape[1], y), level, abs(thickness))
    return panel


def _words(cells: Sequence[Cell], x: float, middle: float, height: float) -> list[Written]:
    characters = []
    for label, left, right in (cell for cell in cells if cell.label.strip()):
        points = _GRID * (right - left, height) + (x + left - 0.5, middle - 0.5)
        characters.append(Character(label[0], points))
    return [Written(characters, 0.05 * height)] if characters else []


def _label(
    panel: np.ndarray,
    writing: np.ndarray,
    taken: np.ndarray,
    fonts: Sequence[Font],
    height: float,
    light: bool,
    rng: np.random.Generator,
) -> list[Written]:
    """Print a word or an icon on the panel, if the place that it draws is free."""
    size, is_icon = height * between(rng, 0.2, 0.8), rng.random() < 0.2
    ink = icon(rng, size) if is_icon else lettering(fonts, rng, one_of(rng, _LABELS), size)
    if len(ink) >= len(panel) or ink.shape[1] >= panel.shape[1]:
        return []
    y, x = rng.integers(np.subtract(panel.shape, ink.shape)).tolist()
    place = np.s_[y : y + len(ink), x : x + ink.shape[1]]
    if taken[place].any():
        return []
    taken[place] = 1
    paint = rng.uniform(0.7, 1) if panel[place].mean() < 0.4 else rng.uniform(0, 0.15)
    panel[place] += ink * np.float32(1 / 255) * (paint - panel[place])
    if is_icon or (paint > 0.5) != light:  # Words of the other polarity count as clutter.
        return []
    writing[place] = ink
    return _words([Cell(NO_NUMBER, 0, ink.shape[1])], x, y + size, size)


def _viewpoint(
    canvas: tuple[int, int], shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    angle = float(np.clip(rng.normal(0, 6) * rng.random(), -14, 14)) * min(
        1, 1.5 * shape[0] / shape[1]
    )
    turn = cv2.getRotationMatrix2D((0, 0), angle, shape[0] / canvas[0])
    turn[0, 1] += rng.normal(0, 0.05) * turn[0, 0]
    before, after = np.eye(3), np.eye(3)
    before[:2, 2], after[:2, 2] = -np.array(canvas[::-1]) / 2, np.array(shape[::-1]) / 2
    matrix = after @ np.vstack([turn, [*rng.normal(0, 0.1, 2) / max(canvas), 1]]) @ before
    return matrix / matrix[2, 2]
