"""Each cell's writing, cut out, set level and brought to one size."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.marks import OUTSIDE, Marks, Placed

HEIGHT = 30  # Pixels for the writing's height.
PAPER = 235
_FAINTER = 0.4  # Of the table's writing.
_PALER = 0.35  # Of a cell's darkest ink. What is paler does not widen its cutting.
# In heights of the table's writing:
_MARGIN = 0.45  # Around a cell's marks.
_SPECK = 0.35  # A cell with no mark that is higher or wider is empty.
_SIZES = (0.7, 1.5)  # How far a cell's own size is followed.


@dataclass(frozen=True)
class Cutting:
    row: int
    column: int
    grey: np.ndarray  # uint8, dark on light.
    to_page: np.ndarray  # [2, 3].
    tall: list[Box]  # Its marks that are as high and as dark as digits, in `grey`.
    partial: bool  # The picture's edge runs through its writing.
    darkness: float  # Of its marks.
    faint: bool  # They are far fainter than the table's writing.


def cuttings_of(ink: np.ndarray, grid: Grid, marks: Marks, placed: Placed) -> list[Cutting]:
    """Leave out the empty cells."""
    owners = np.full(ink.shape, OUTSIDE - 1, np.int16)
    owners[marks.y, marks.x] = placed.cell
    sizes = marks.boxes[marks.mark, 2:].max(1)
    order = np.flatnonzero((placed.cell != OUTSIDE) & (sizes > 0.12 * marks.height))
    order = order[placed.cell[order].argsort(kind="stable")]
    cells, starts = np.unique(placed.cell[order], return_index=True)
    return [
        _cutting(ink, grid, marks, owners, cell, own, placed)
        for cell, own in zip(cells.tolist(), np.split(order, starts[1:]), strict=False)
        if (sizes[own] * ~placed.beside_rule[own]).max() > _SPECK * marks.height
    ]


def _cutting(
    ink: np.ndarray,
    grid: Grid,
    marks: Marks,
    owners: np.ndarray,
    cell: int,
    own: np.ndarray,
    placed: Placed,
) -> Cutting:
    row, column = divmod(cell, grid.shape[1])
    darkness = marks.darkness[marks.mark[own]]
    darkest = float(np.sort(darkness)[len(own) * 9 // 10])
    own = own[dark := darkness > _PALER * darkest]
    points = np.column_stack([marks.x[own], marks.y[own]]).astype(np.float32)
    heights = marks.boxes[marks.mark[own], 3]
    low, high = (size * marks.height for size in _SIZES)
    step = min(max(float(np.sort(heights)[len(own) * 2 // 3]), low), high) / HEIGHT
    inked = Box(*cv2.boundingRect(points))
    area = inked.grown(_MARGIN * marks.height, _MARGIN * marks.height, ink.shape)
    near, whose = np.ones((5, 5), np.uint8), owners[area.slices]
    others = cv2.dilate(((whose >= OUTSIDE) & (whose != cell)).view(np.uint8), near)
    alone = np.where((others > 0) & (whose != cell), 0, ink[area.slices])

    sides = grid.corners[row : row + 2, column + 1] - grid.corners[row : row + 2, column]
    angle = math.atan2(*sides.sum(0)[::-1])
    turn = step * np.array(
        [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    )
    level = (points @ turn / step**2).astype(np.float32)
    frame, margin = Box(*cv2.boundingRect(level)), round(_MARGIN * HEIGHT)
    corner = np.subtract(frame[:2], margin)
    to_page = np.column_stack([turn, turn @ corner])
    to_area = np.column_stack([turn, turn @ corner - area[:2]])
    if step > 1.5:
        alone = cv2.blur(alone, (round(step),) * 2)
    size = (frame.width + 2 * margin, frame.height + 2 * margin)
    straight = cv2.warpAffine(alone, to_area, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)

    is_tall = (heights > 0.55 * marks.height) & (darkness[dark] > 0.5 * marks.contrast)
    at_edge = bool((marks.at_edge[own] & is_tall).any())
    numbers, spots = marks.mark[own], (level - corner).astype(np.float32)
    tall = np.unique(numbers[is_tall & ~placed.beside_rule[own]])
    return Cutting(
        row,
        column,
        cv2.convertScaleAbs(straight, alpha=-PAPER / 255, beta=PAPER),
        to_page,
        [Box(*cv2.boundingRect(spots[numbers == mark])) for mark in tall],
        at_edge,
        darkest,
        darkest < _FAINTER * marks.contrast,
    )
