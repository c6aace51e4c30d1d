"""From one grid to its table, if it is one."""

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents.cell import Table
from lenet5.documents.tables.cells.cell_crops import crops_of
from lenet5.documents.tables.cells.close_up import close_up
from lenet5.documents.tables.cells.columns import parted
from lenet5.documents.tables.cells.entries import entries_of
from lenet5.documents.tables.cells.judging import ColumnReaders, Flaws, cells_of
from lenet5.documents.tables.cells.placing import place
from lenet5.documents.tables.cells.rows import slots_of
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule, Rules
from lenet5.documents.tables.grids.stray_lines import folds_down, strikes_across
from lenet5.documents.tables.grids.trimming import trimmed
from lenet5.documents.tables.page import Page

MOST_CELLS = 2500  # In one table.
_SMALLEST_CELL = 14  # Pixels of the page. Finer grids are hatching.
_SIDES = {0: "first", -1: "last"}
_CUT = 0.8  # Of the usual column's width.
_DRAWN, _WELL_DRAWN = 0.6, 0.85  # Shares of the cells' edges.
# A grid that is not whole and well drawn needs numbers: this share of its entries, or, with no
# rules, the second.
_NUMBERS, _NUMBERS_UNRULED = 1 / 6, 1 / 3


def read_grid(
    readers: ColumnReaders, picture: Picture, page: Page, grid: Grid, lines: Rules
) -> Table | None:
    """`lines` are the page's long lines, which are erased with the grid's own."""
    ruled, is_list = grid.uprights > 0, grid.shape[1] == 1
    if ruled and not _is_plausible(grid):
        return None
    is_whole = grid.box.overlap(Box(0, 0, *page.ink.shape[::-1])) == grid.box.area
    is_neat = ruled and is_whole and grid.completeness >= _WELL_DRAWN
    grid, folds = folds_down(grid)
    page, grid, marks, others, folds = close_up(picture, page, grid, lines, folds)
    strikes: list[Rule] = []
    if marks and ruled:
        grid, strikes = strikes_across(grid, others.across, marks)
        grid = trimmed(grid, marks)
    if not grid.size or (grid.shape[1] == 1 and not (is_list and is_whole)):
        return None
    _check_size(*grid.shape)
    crops = crops_of(page.ink, grid, marks, place(marks, grid)) if marks else []
    entries = entries_of(readers.usual, crops)
    needed = max(2, len(entries) * (_NUMBERS if ruled else _NUMBERS_UNRULED))
    if sum(e.is_number > 0.8 for e in entries) < needed and not (is_neat and min(grid.shape) > 1):
        return None
    slots = parted(slots_of(grid, entries))
    _check_size(len(slots), len(slots[0]))
    cut = _cut_sides(grid, page, picture.box)
    flaws = Flaws(strikes, folds, [side % len(slots[0]) for side in cut])
    notes = tuple(f"The picture's edge cuts the {_SIDES[side]} column of a table." for side in cut)
    return Table(page.in_picture(grid.box), cells_of(readers, page, slots, flaws), notes=notes)


def _cut_sides(grid: Grid, page: Page, picture: Box) -> list[int]:
    """A column is cut if it is narrow and runs out of the picture, with no rule to close it."""
    widths = np.median(np.diff(grid.corners[..., 0]), 0)
    box, near = page.in_picture(grid.box), 2 * STEP / page.zoom
    at_edge = {0: box.x < near, -1: box.right > picture.right - near}
    return [
        side
        for side in _SIDES
        if grid.uprights and at_edge[side] and not grid.down[side].seen.any()
        if widths[side] < _CUT * np.median(widths)
    ]


def _is_plausible(grid: Grid) -> bool:
    if grid.size < 2:
        return False
    sizes = np.diff(grid.corners[..., 1], axis=0), np.diff(grid.corners[..., 0])
    return min(map(np.median, sizes)) >= _SMALLEST_CELL and grid.completeness >= _DRAWN


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise Lenet5Error(
            f"A table has {rows} rows of {columns} cells, over the limit of {MOST_CELLS} cells. "
            "Read it in parts, with --roi."
        )
