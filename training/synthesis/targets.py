"""Scenes as the finder is given them, with the maps that it should answer."""

from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision import finder_maps as maps
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized
from training.synthesis import scenes
from training.synthesis.bank import Bank
from training.synthesis.displays.scenes import display_scene
from training.synthesis.sheet import Scene, Written

PAGE = (160, 192)
UNKNOWN = -128  # In a target: any answer will do.
UNIT = 32  # Steps of a target to 1.
_TALLEST, _TOO_TALL = 60, 80  # Pixels. Larger writing is left to a smaller copy of the picture.
# Digits' heights on a page, and the share of pages that lie below each.
_HEIGHTS, _SHARES = (3.5, 9, 14, 24, 40, 62, 130), (0, 0.08, 0.26, 0.58, 0.84, 0.97, 1)


class Lesson(NamedTuple):
    detail: np.ndarray  # int8 [H, W].
    target: np.ndarray  # int8 [H / 4, W / 4, CHANNELS].


def lessons(bank: Bank, rng: np.random.Generator) -> list[Lesson]:
    """A page, and a picture at the size of a crop."""
    return [_page(bank, rng), _crop(bank, rng)]


def _page(bank: Bank, rng: np.random.Generator) -> Lesson:
    height, kind = float(np.interp(rng.random(), _SHARES, _HEIGHTS)), rng.random()
    if kind < 0.16:
        return lesson_of(display_scene(bank, rng, PAGE, max(height, 7)), 1, display=True)
    if kind < 0.23:
        return lesson_of(scenes.desk(bank, rng, PAGE), 1)
    return lesson_of(scenes.page(bank, rng, PAGE, height), 1)


def _crop(bank: Bank, rng: np.random.Generator) -> Lesson:
    shape, kind, rows = (96, int(rng.integers(70, 250))), rng.random(), maps.CROP_HEIGHT
    if kind < 0.04:
        scene = scenes.desk(bank, rng, shape)
    elif kind < 0.17:
        scene = scenes.page(bank, rng, shape, rng.uniform(8, 65))
    elif kind < 0.22 and bank.scans:
        scene = scenes.scan(bank, rng)
    elif kind < 0.44:
        scene, rows = scenes.note(bank, rng), int(rng.integers(45, 65))
    elif kind < 0.9:
        scene = scenes.crop(bank, rng, in_cell=kind < 0.68)
    else:
        scene = display_scene(bank, rng, (96, shape[1] + 80), rng.uniform(25, 75))
    return lesson_of(scene, rows / len(scene.picture), display=kind >= 0.9)


def lesson_of(scene: Scene, zoom: float, display: bool = False) -> Lesson:
    size = (max(1, round(scene.picture.shape[1] * zoom)), round(len(scene.picture) * zoom))
    detail, left, top = maps.framed(maps.detail_of(resized(scene.picture, size)))
    target = np.full((*np.floor_divide(detail.shape, maps.CELL), maps.CHANNELS), UNKNOWN, np.int8)
    target[..., maps.BAND] = 0
    near = np.zeros(target.shape[:2], bool)
    move = np.array([[zoom, 0, left + zoom / 2 - 0.5], [0, zoom, top + zoom / 2 - 0.5], [0, 0, 1]])
    inside = Box(left, top, *size).scaled(1 / maps.CELL)
    for word in sorted(scene.words, key=lambda word: not word.behind):
        hidden = np.reshape(word.hidden, (-1, 2)) * zoom + (left, top)
        _mark(target, near, word.moved(move), hidden, scene.light, inside)
    target[target[..., maps.RUBBISH] == 0, maps.DISPLAY] = UNIT * display
    writing = maps.framed(resized(scene.writing, size))[0]
    target[..., maps.WRITING] = np.where(near[..., None], _strokes(writing), UNKNOWN)
    return Lesson(detail, target)


def _mark(
    target: np.ndarray,
    near: np.ndarray,
    word: Written,
    hidden: np.ndarray,
    light: bool,
    inside: Box,
) -> None:
    slope, middle, height = word.line
    y, x = (maps.CELL * (axis + 0.5) - 0.5 for axis in np.ogrid[inside.slices])
    along = word.points[:, 0]
    past = np.maximum(along.min() - x, x - along.max()) - word.pen / 2
    offset = (middle + slope * x - y) / height
    cells = target[inside.slices]

    def within(across: float, down: float) -> np.ndarray:
        least = 0.55 * maps.CELL / height
        return (past < max(across, least) * height) & (np.abs(offset) < max(down, least))

    band, around = within(maps.OVERHANG, 0.2), within(0.3, 0.34)
    if word.behind:
        cells[around, maps.RUBBISH] = UNIT
    elif height < _TALLEST:
        cells[band, maps.BAND] = UNIT
        cells[around, maps.HEIGHT] = round(UNIT * np.log(height / maps.USUAL_HEIGHT))
        cells[around, maps.OFFSET] = np.rint(UNIT * offset[around])
        cells[around, maps.LIGHT] = UNIT * light
        cells[around, maps.RUBBISH] = UNIT * (not word.is_number)
        away = np.abs(x[0, :, None] - hidden[:, 0]).min(1, initial=1e9) / height
        state = np.select([away < 0.9, away < 1.8], [UNIT, UNKNOWN], 0)
        cells[around, maps.HIDDEN] = np.broadcast_to(state, around.shape)[around]
        near[inside.slices] |= within(1.1, 0.95)
    elif height < _TOO_TALL:
        cells[around, maps.BAND] = UNKNOWN


def _strokes(writing: np.ndarray) -> np.ndarray:
    """Return [H / 4, W / 4, 4]: for each quarter of a cell, whether writing touches it."""
    on = (writing > 0.09 * writing.max()).view(np.uint8)
    touched, close = (cv2.dilate(on, np.ones((n, n), np.uint8))[1::2, 1::2] for n in (2, 4))
    halves = np.select([touched > 0, close > 0], [UNIT, UNKNOWN], 0)
    rows, columns = halves.shape
    return halves.reshape(rows // 2, 2, columns // 2, 2).swapaxes(1, 2).reshape(rows // 2, -1, 4)
