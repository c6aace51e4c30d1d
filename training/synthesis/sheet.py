"""A sheet that is being written on, and the scene that a camera makes of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.cleaning import rows_of_most
from edge_runtime.vision.patch import extent_of
from training.synthesis.writing import NO_NUMBER, Character, Writing

_GONE, _HIDDEN = 0.15, 0.7  # Of a character that is in sight, less than this share.


@dataclass(frozen=True)
class Written:
    """One word. `hidden` holds the places where it is, or may be, out of sight."""

    characters: list[Character]
    pen: float
    behind: bool = False  # It shows through from the back of the sheet.
    hidden: tuple[tuple[float, float], ...] = ()

    @property
    def text(self) -> str:
        return "".join(character.label for character in self.characters)

    @property
    def is_number(self) -> bool:
        return NO_NUMBER not in self.text and any(map(str.isdigit, self.text))

    @cached_property
    def points(self) -> np.ndarray:
        return np.vstack([character.points for character in self.characters])

    @cached_property
    def line(self) -> tuple[float, float, float]:
        """The slope, the middle at x = 0 and the height, of its digits if it has any."""
        digits = [c.points for c in self.characters if c.label.isdigit()]
        shapes = digits or [character.points for character in self.characters]
        x, y = np.vstack(shapes).T
        centres = np.array([shape.min(0) + shape.max(0) for shape in shapes]) / 2
        across, down = (centres - centres.mean(0)).T
        # The second term holds short words level, where one small digit would tip the fit.
        slope = float(across @ down / (across @ across + 6 * y.var() + 1))
        middle, height = extent_of(*rows_of_most(y - slope * x))
        return slope, middle, max(height + 0.6 * self.pen - 1, 2)

    def moved(self, matrix: np.ndarray) -> "Written":
        characters = [
            Character(c.label, cv2.perspectiveTransform(c.points[None].astype(float), matrix)[0])
            for c in self.characters
        ]
        return replace(self, characters=characters, pen=self.pen * float(np.hypot(*matrix[0, :2])))


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # uint8.
    words: list[Written]
    writing: np.ndarray  # uint8: the words' own ink.
    light: bool = False  # The ink is lighter than its ground.


@dataclass
class Sheet:
    shape: tuple[int, int]
    words: list[Written] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.writing = np.zeros(self.shape, np.uint8)
        self.dark = np.zeros(self.shape, np.float32)  # All but the writing, from 0 to 1.
        self.covered: np.ndarray | None = None

    def cover(self, layer: np.ndarray, dark: np.ndarray) -> None:
        """Lay something of this darkness over the sheet, where `layer` is 1."""
        self.dark += layer * (dark - self.dark)
        self.writing = (self.writing * (1 - layer).clip(0)).astype(np.uint8)
        self.covered = layer if self.covered is None else np.maximum(layer, self.covered)

    def write(self, writing: Writing, x: int, y: int, behind: bool = False) -> list[Character]:
        """What falls outside is cut off. Returns the characters in their places."""
        if not behind:
            self.paste(self.writing, writing.ink, x, y)
        characters = [Character(c.label, np.add(c.points, (x, y))) for c in writing.characters]
        self.words.append(Written(characters, writing.pen, behind))
        return characters

    def paste(self, layer: np.ndarray, ink: np.ndarray, x: int, y: int) -> None:
        place = Box(x, y, *ink.shape[::-1])
        if place.overlap(Box(0, 0, *self.shape[::-1])):
            place = place.grown(0, 0, self.shape)
            source = ink[place.scaled(1, -x, -y).slices]
            layer[place.slices] = np.maximum(layer[place.slices], source)

    def darken(self, layer: np.ndarray, strength: float) -> None:
        self.dark += (1 - self.dark) * layer.astype(np.float32) * np.float32(min(strength, 0.9))

    def stroked(self, strokes: list[np.ndarray], width: float) -> np.ndarray:
        """Return a layer with these strokes, from 0 to 1."""
        canvas = np.zeros(self.shape, np.uint8)
        fine = [np.rint(16 * stroke).astype(np.int32) for stroke in strokes]
        cv2.polylines(canvas, fine, False, 255, max(1, round(width - 0.6)), cv2.LINE_AA, 4)
        return canvas * np.float32(min(1, width / 1.3) / 255)


def in_sight(word: Written, sight: np.ndarray, covered: np.ndarray | None) -> list[Written]:
    """Return what is left of a word. `sight` is 1 where it is clear and 0 where nothing shows."""

    def share(layer: np.ndarray, points: np.ndarray) -> float:
        x, y = np.rint(points).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < layer.shape[1]) & (y < layer.shape[0])
        return float(layer[y[inside], x[inside]].sum()) / len(x)

    shares = [share(sight, character.points) for character in word.characters]
    seen = [c for c, part in zip(word.characters, shares, strict=True) if part > _GONE]
    if not any(c.label.isdigit() or c.label == NO_NUMBER for c in seen):
        return []
    inside = Box(0, 0, *sight.shape[::-1])
    hidden = [
        c.box.centre
        for c, part in zip(word.characters, shares, strict=True)
        # Of a digit that lies wholly past the picture's edge, nothing can be known.
        if part < _HIDDEN and c.label.isdigit() and c.box.overlap(inside) > _GONE * c.box.area
    ]
    word = replace(word, characters=seen)
    if covered is not None:  # Something lies where the next digit would.
        slope, middle, height = word.line
        for end, side in ((word.points[:, 0].min(), -1), (word.points[:, 0].max(), 1)):
            x = end + side * 0.5 * height
            slot = np.column_stack(
                [[x] * 3, middle + slope * x + np.array([-0.3, 0, 0.3]) * height]
            )
            hidden += [(end, middle + slope * end)] * (share(covered, slot) > 0.5)
    return [replace(word, hidden=tuple(hidden))]
