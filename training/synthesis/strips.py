"""Scenes, passed through the runtime's own finder and cutting, as labelled strips."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.model.manifest import GAP
from edge_runtime.model.network import positions
from edge_runtime.vision.cleaning import HEIGHT
from edge_runtime.vision.locate import locate
from edge_runtime.vision.patch import Patch, cut_patch
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.strip import Strip, strip_of
from edge_runtime.vision.words import SURELY_RUBBISH
from training.synthesis import scenes
from training.synthesis.bank import Bank
from training.synthesis.sheet import Scene, Written
from training.synthesis.writing import MARK, NO_NUMBER, Character

_WIDEST = 260
_MOST_WORDS = 12  # Of a scene. A full page repeats itself.
_FAINTEST = 30  # Of a point, in levels of a patch.
_LEAST_WRITING = 0.55


class Sign(NamedTuple):
    """What stands beside a number, in the columns of its strip."""

    left: float
    right: float
    is_mark: bool  # It changes the number, as a bracket does and a $ does not.


@dataclass(frozen=True)
class Sample:
    pixels: np.ndarray  # uint8 [32, W].
    text: str | None  # None for ink that is no number.
    signs: tuple[Sign, ...] = ()


def steps_needed(text: str) -> int:
    """A sweep needs an output for each character, and a blank between two that are the same."""
    return len(text) + sum(a == b for a, b in pairwise(text))


def random_scene(bank: Bank, rng: np.random.Generator) -> Scene:
    kind = rng.random()
    if kind < 0.04:
        return scenes.page(bank, rng, (220, 330), float(np.exp(rng.uniform(2.7, 3.85))))
    if kind < 0.046:
        return scenes.desk(bank, rng, (220, 330))
    if kind < 0.09 and bank.scans:
        return scenes.scan(bank, rng)
    if kind < 0.36:
        return scenes.note(bank, rng)
    return scenes.crop(bank, rng, in_cell=kind < 0.68)


def strips(bank: Bank, rng: np.random.Generator) -> Iterator[Sample]:
    """Yield each word that the runtime finds in one scene, unless what it shows is in doubt."""
    picture = Picture((scene := random_scene(bank, rng)).picture)
    for word in locate(picture, picture.box)[:_MOST_WORDS]:
        if word.rubbish < SURELY_RUBBISH and (
            text := shown(scene, patch := cut_patch(picture, word))
        ):
            strip, spelt = strip_of(patch), re.sub(f"[{MARK}{GAP}]+", GAP, text)
            if (
                steps_needed(spelt) <= positions(width := strip.pixels.shape[1])
                and width <= _WIDEST
            ):
                signs = tuple(_signs(scene, patch, strip)) if GAP in spelt else ()
                yield Sample(strip.pixels, None if text == NO_NUMBER else spelt, signs)


def _signs(scene: Scene, patch: Patch, strip: Strip) -> Iterator[Sign]:
    box = patch.box_of(patch.points)
    for character in (one for word in scene.words for one in word.characters):
        if character.label in (MARK, GAP) and character.box.overlap(box) > character.box.area / 3:
            rows, columns = _on_patch(character.points, patch)
            x = np.column_stack([columns, rows, np.ones_like(rows)]) @ strip.from_patch[0]
            yield Sign(float(x.min()), float(x.max()), character.label == MARK)


def shown(scene: Scene, patch: Patch) -> str:
    """Return what a patch shows: a text, NO_NUMBER, or nothing if it is cut, mixed or out of size."""
    box, text = patch.box_of(patch.points), ""
    height, line = patch.word.height, patch.line
    left, right = line.at(0)[0], line.at(line.columns - 1)[0]
    for word in scene.words:
        (first, top), (last, bottom) = word.points.min(0), word.points.max(0)
        if last < box.x or first > box.right or bottom < box.y or top > box.bottom:
            continue
        slope, middle, own_height = word.line
        x = (max(first, box.x) + min(last, box.right)) / 2
        astray = abs(middle + slope * x - np.interp(x, *np.transpose(patch.word.path))) / height
        if astray > 0.6:
            continue
        fits = astray < 0.3 and 0.7 < own_height * HEIGHT / (height * patch.height) < 1.4
        if word.hidden or (word.is_number and not fits):
            return ""
        for character in word.characters:
            x = character.points[:, 0] + 0.5
            inside = np.mean((x > left) & (x < right))
            if 0.15 < inside < 0.8 and character.label.isdigit():
                return ""
            if character.label == "." and inside > 0.5 and not _shows(character, word, patch):
                return ""
            text += character.label * bool(inside > 0.5)
    if set(text) <= {NO_NUMBER, MARK}:
        return NO_NUMBER
    is_number = NO_NUMBER not in text and any(map(str.isdigit, text))
    return re.sub(f"{GAP}+", GAP, text) if is_number and _is_legible(scene, patch) else ""


def _on_patch(points: np.ndarray, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of some of a scene's points."""
    (x, y), (rows, columns), zoom = (points + 0.5).T, patch.ink.shape, HEIGHT / patch.word.height
    row = (y - np.interp(x, *patch.line.points.T)) * zoom + rows / 2
    column = (x - patch.line.left) * zoom
    return row.astype(int).clip(0, rows - 1), column.astype(int).clip(0, columns - 1)


def _shows(point: Character, word: Written, patch: Patch) -> bool:
    """Whether a point has left some ink, and not only within a digit's stroke."""
    digits = np.vstack([c.points for c in word.characters if c.label.isdigit()])
    apart = np.linalg.norm(point.points[:, None] - digits, axis=2).min(1).max()
    return (
        apart > word.pen + 0.06 * word.line[2]
        and patch.ink[_on_patch(point.points, patch)].max() > _FAINTEST
    )


def _is_legible(scene: Scene, patch: Patch) -> bool:
    """Whether most of a patch's ink is writing. Nobody could label it otherwise."""
    step = patch.word.height / HEIGHT
    columns, rows = patch.points.astype(int).T
    x, y = patch.line.points[columns].T
    y = y + (rows + 0.5 - len(patch.ink) / 2) * step
    reach = np.ones((1 + 2 * round(1.2 * step),) * 2, np.uint8)
    near = cv2.dilate(scene.writing, reach) > 0.1 * scene.writing.max()
    on = near[y.astype(int).clip(0, len(near) - 1), x.astype(int).clip(0, near.shape[1] - 1)]
    return on.mean() > _LEAST_WRITING
