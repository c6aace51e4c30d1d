"""Each cell's writing, cut out, set level and brought to one size."""

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.cells.marks import Marks
from lenet5.documents.tables.cells.placing import OUTSIDE, Placed
from lenet5.documents.tables.grids.grid import Grid

HEIGHT = 30  # Pixels for the writing's height.
PAPER = 235
_NOBODY = OUTSIDE - 1
_FRINGE = np.ones((5, 5), np.uint8)
_FAINTER = 0.4  # Of the table's writing.
_PALER = 0.35  # Of a cell's darkest ink. What is paler does not widen its crop.
# In heights of the table's writing:
_MARGIN = 0.45  # Around a cell's marks.
_SPECK = 0.35  # A cell with no mark that is higher or wider is empty.
_GRAIN, _TALL = 0.12, 0.55
_SIZES = (0.7, 1.5)  # How far a cell's own size is followed.


@dataclass(frozen=True)
class CellCrop:
    row: int
    column: int
    grey: np.ndarray  # uint8, dark on light.
    to_page: np.ndarray  # [2, 3].
    tall: list[Box]  # Its marks that are as high and as dark as digits, in `grey`.
    partial: bool  # The picture's edge runs through its writing.
    darkness: float  # Of its marks.
    faint: bool  # They are far fainter than the table's writing.


class _Part(NamedTuple):
    """What one cell has of a mark."""

    points: np.ndarray  # float32 [N, 2].
    box: Box
    darkness: float
    beside_rule: bool
    at_edge: bool


def crops_of(ink: np.ndarray, grid: Grid, marks: Marks, placed: Placed) -> list[CellCrop]:
    """Leave out the empty cells."""
    owners = np.full(ink.shape, _NOBODY, np.int16)
    owners[marks.y, marks.x] = placed.cell
    sides = np.diff(grid.corners[:-1] + grid.corners[1:], axis=1).reshape(-1, 2)
    angles, crops = np.arctan2(sides[:, 1], sides[:, 0]).tolist(), []
    for cell, parts in _parts(marks, placed).items():
        if (
            max((max(p.box[2:]) for p in parts if not p.beside_rule), default=0)
            > _SPECK * marks.height
        ):
            place = divmod(cell, grid.shape[1])
            crops.append(_crop(ink, owners, marks, cell, place, parts, angles[cell]))
    return crops


def _parts(marks: Marks, placed: Placed) -> dict[int, list[_Part]]:
    keys = placed.cell * len(marks.boxes) + marks.mark
    is_large = marks.boxes[:, 2:].max(1) > _GRAIN * marks.height
    order = np.flatnonzero((keys >= 0) & is_large[marks.mark])
    order = order[keys[order].argsort(kind="stable")]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    points = np.column_stack([marks.x[order], marks.y[order]]).astype(np.float32)
    first, found = order[starts], defaultdict(list)
    facts = (marks.darkness[marks.mark[first]], placed.beside_rule[first], marks.at_edge[first])
    for cell, own, *rest in zip(
        placed.cell[first].tolist(),
        np.split(points, starts[1:]),
        *(f.tolist() for f in facts),
        strict=False,
    ):
        found[cell].append(_Part(own, Box(*cv2.boundingRect(own)), *rest))
    return found


def _crop(
    ink: np.ndarray,
    owners: np.ndarray,
    marks: Marks,
    cell: int,
    place: tuple[int, int],
    parts: list[_Part],
    angle: float,
) -> CellCrop:
    darkest = _quantile(parts, [part.darkness for part in parts], 0.9)
    parts = [part for part in parts if part.darkness > _PALER * darkest]
    height = _quantile(parts, [part.box.height for part in parts], 0.66)
    step = min(max(height, _SIZES[0] * marks.height), _SIZES[1] * marks.height) / HEIGHT
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    level = np.array([[cos, -sin], [sin, cos]], np.float32) / np.float32(step**2)
    boxes = [Box(*cv2.boundingRect(part.points @ level)) for part in parts]
    frame, margin = Box.around(boxes), round(_MARGIN * HEIGHT)
    left, top = frame.x - margin, frame.y - margin
    to_page = np.array([[cos, -sin, cos * left - sin * top], [sin, cos, sin * left + cos * top]])

    area = Box.around(part.box for part in parts).grown(margin * step, margin * step, ink.shape)
    alone = _alone(ink[area.slices], owners[area.slices], cell)
    alone = cv2.blur(alone, (round(step),) * 2) if step > 1.5 else alone
    to_area = to_page - ((0, 0, area.x), (0, 0, area.y))
    size = (frame.width + 2 * margin, frame.height + 2 * margin)
    straight = cv2.warpAffine(alone, to_area, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    grey = cv2.convertScaleAbs(straight, alpha=-PAPER / 255, beta=PAPER)
    digits = [
        (part, box.scaled(1, -left, -top))
        for part, box in zip(parts, boxes, strict=True)
        if part.box.height > _TALL * marks.height and part.darkness > marks.contrast / 2
    ]
    tall = [box for part, box in digits if not part.beside_rule]
    partial = any(part.at_edge for part, _ in digits)
    return CellCrop(
        *place, grey, to_page, tall, partial, darkest, darkest < _FAINTER * marks.contrast
    )


def _alone(ink: np.ndarray, owners: np.ndarray, cell: int) -> np.ndarray:
    """Wipe out the strokes of other cells, with their fringes."""
    foreign = owners != cell
    others = (foreign & (owners != _NOBODY)).view(np.uint8)
    return (
        ink * ~(cv2.dilate(others, _FRINGE).view(bool) & foreign)
        if cv2.countNonZero(others)
        else ink
    )


def _quantile(parts: list[_Part], values: list[float], share: float) -> float:
    """Each part counts by its pixels."""
    ranked = sorted(zip(values, (len(part.points) for part in parts), strict=True))
    counts = list(accumulate(count for _, count in ranked))
    return ranked[bisect_left(counts, share * counts[-1])][0]
