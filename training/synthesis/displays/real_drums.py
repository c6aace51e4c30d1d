"""Rows of real drums, pasted together from photographs of single ones.

The photographs come as a zip file. Each name begins with the drum's turn: `3.7_x.jpg` shows a drum
seven tenths of the way from 3 to 4.
"""

import re
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import resized
from training.synthesis.displays.face import Cell, Face, between, drum_label

_TURN = re.compile(r"(\d(?:\.\d)?)_")
_DATED = re.compile(r"/\d{8}.*")  # Folders of one meter, by day and hour.
_SIZE = (24, 40)  # At which the crops of a series are compared.
_LEAST_SKEW = 0.12  # A crop whose polarity is less clear than this is left out.
_USUAL_HEIGHT = 0.66  # Of a digit in its crop, where a series has too few at rest to measure it.
_HELD_BACK = 6  # One meter in this many.
_MANY_METERS = 700  # A folder with more crops mixes meters, so it is never held back.
_LEAST_CROPS = 12  # Of a series.


@dataclass(frozen=True)
class DrumSeries:
    """Crops of one size and polarity from one folder. Most such series show one drum of one meter."""

    meter: str
    light: bool
    crops: list[np.ndarray]  # The green channel, in which red digits are dark.
    turns: list[float]
    middle: float  # Of a digit at rest, as a share of the crop's height.
    height: float  # Likewise.


def held_back_meters(drums: list[DrumSeries]) -> set[str]:
    sizes = Counter(series.meter for series in drums for _ in series.crops)
    return set(sorted(meter for meter in sizes if sizes[meter] < _MANY_METERS)[::_HELD_BACK])


def load_drums(path: Path) -> list[DrumSeries]:
    found = defaultdict[tuple[str, tuple[int, ...], bool], list](list)
    try:
        with zipfile.ZipFile(path) as archive:
            for name in map(PurePosixPath, sorted(archive.namelist())):
                if turn := _TURN.match(name.name):
                    crop = cv2.imdecode(np.frombuffer(archive.read(str(name)), np.uint8), 1)
                    if crop is not None and abs(skew := _skew(crop[..., 1])) > _LEAST_SKEW:
                        key = _DATED.sub("", str(name.parent)), crop.shape, skew > 0
                        found[key].append((crop[..., 1].copy(), float(turn[1])))
    except (OSError, zipfile.BadZipFile) as error:
        raise Lenet5Error(f"Cannot read {path}: {error}. Copy the file again.") from error
    # Where a few crops have the other polarity than the rest, it was misjudged.
    drums = [
        _series(meter, light, crops)
        for (meter, shape, light), crops in found.items()
        if len(crops) >= max(_LEAST_CROPS, 0.4 * len(found.get((meter, shape, not light), ())))
    ]
    if not drums:
        raise Lenet5Error(f"{path} holds too few pictures of drums, with names such as 3.7_a.jpg.")
    return drums


def _skew(crop: np.ndarray) -> float:
    """Return above 0 for light digits. Strokes cover less than their ground, so they are the tail."""
    middle = resized(crop, _SIZE)[7:-7, 4:-4].astype(np.float32)
    low, median, high = np.percentile(middle, (6, 50, 94))
    return float((high + low - 2 * median) / (high - low + 8))


def _series(meter: str, light: bool, pairs: list[tuple[np.ndarray, float]]) -> DrumSeries:
    crops, turns = map(list, zip(*pairs, strict=True))
    resting = [resized(crop, _SIZE) for crop, turn in pairs if abs(turn - round(turn)) < 0.15]
    middle, height = 0.5, _USUAL_HEIGHT
    if len(resting) >= 5:
        edges = np.abs(np.diff(np.array(resting, np.float32)[..., 4:-4])).mean((0, 2))
        faint = np.flatnonzero(np.r_[True, edges < 0.5 * np.median(edges[12:-12]), True])
        centre = _SIZE[1] // 2
        top, bottom = faint[faint <= centre].max(), faint[faint > centre].min() - 1
        if 0.45 < (bottom - top) / _SIZE[1] < 0.9:
            middle, height = (top + bottom) / 2 / _SIZE[1], (bottom - top) / _SIZE[1]
    return DrumSeries(meter, light, crops, turns, float(middle), float(height))


def real_face(drums: list[DrumSeries], rng: np.random.Generator, height: float, count: int) -> Face:
    """Return a row of `count` drums of one series, with dividers between them."""
    # A few meters give most crops, so a series counts by the root of its size.
    weights = np.sqrt([len(series.crops) for series in drums])
    series = drums[rng.choice(len(drums), p=weights / weights.sum())]
    rows, columns = series.crops[0].shape
    zoom = height / (series.height * rows)
    size = (max(4, round(columns * zoom * between(rng, 0.85, 1.15))), round(rows * zoom))
    divider = round(height * rng.uniform(0, 0.55) * (rng.random() < 0.8))
    # The collection favours drums on their way, and on a meter most are at rest.
    pairs = rng.integers(len(series.crops), size=(count, 2)).tolist()
    chosen = [one if drum_label(series.turns[one]).isdigit() else other for one, other in pairs]
    crops = [resized(series.crops[at], size).astype(np.float32) / 255 for at in chosen]
    ground = float(np.median(crops))
    level = ground * rng.uniform(0.7, 1.3) if rng.random() < 0.6 else rng.uniform(0.03, 0.95)
    shade = np.full((size[1], count * (size[0] + divider) - divider), level, np.float32)
    cells = []
    for index, (crop, at) in enumerate(zip(crops, chosen, strict=True)):
        left = index * (size[0] + divider)
        shade[:, left : left + size[0]] = crop + 0.7 * (ground - np.median(crop))
        cells.append(Cell(drum_label(series.turns[at]), left + 0.2 * size[0], left + 0.8 * size[0]))
    contrast = 0.5 * float(np.ptp(np.percentile(crops, (5, 95))))
    no_ink, middle = np.zeros(shade.shape, np.uint8), series.middle * size[1]
    return Face(shade.clip(0), no_ink, cells, middle, height, series.light, contrast, rolls=True)
