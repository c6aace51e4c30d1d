"""Tables with no set-up: from a picture to the cells of each grid on it."""

from collections.abc import Sequence

import cv2

from edge_runtime.errors import Lenet5Error
from edge_runtime.reader import Pipeline, checked_roi
from edge_runtime.vision.pictures import Picture
from lenet5.documents.cell import Table
from lenet5.documents.tables.cuttings import cuttings_of
from lenet5.documents.tables.entries import entries_of
from lenet5.documents.tables.erasing import erased
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.judging import cells_of
from lenet5.documents.tables.linking import grids_of
from lenet5.documents.tables.marks import marks_of, place
from lenet5.documents.tables.page import Page, page_of
from lenet5.documents.tables.rows import slots_of
from lenet5.documents.tables.rules import trace_rules
from lenet5.documents.tables.trimming import trimmed

MOST_CELLS = 2500  # On one page.


def read_tables(
    pipeline: Pipeline, picture: Picture, roi: Sequence[int] | None = None
) -> list[Table]:
    """Return the tables in a picture or its `roi`, from top to bottom."""
    page = page_of(picture, picture.box if roi is None else checked_roi(roi, picture.box))
    grids = grids_of(trace_rules(cv2.transpose(page.ink)), trace_rules(page.ink))
    if (cells := sum(grid.shape[0] * grid.shape[1] for grid in grids)) > MOST_CELLS:
        raise Lenet5Error(f"The picture has {cells} cells, over the limit of {MOST_CELLS}.")
    tables: list[Table] = []
    for grid in sorted(grids, key=lambda grid: -grid.shape[0] * grid.shape[1]):
        box = page.in_picture(grid.box)
        if min(grid.shape) < 1 or grid.shape[1] < 2 or any(t.box.overlap(box) > 0 for t in tables):
            continue
        if table := _read(pipeline, page, grid):
            tables.append(table)
    return sorted(tables, key=lambda table: table.box.y)


def _read(pipeline: Pipeline, page: Page, grid: Grid) -> Table | None:
    ink = erased(page.ink, grid.across, grid.down)
    if (marks := marks_of(ink, grid)) is None or min((grid := trimmed(grid, marks)).shape) < 1:
        return None
    entries = entries_of(pipeline, cuttings_of(ink, grid, marks, place(marks, grid)))
    rows = cells_of(pipeline, page, slots_of(grid, entries))
    if not any(cell.sure and cell.text for row in rows for cell in row):
        return None
    return Table(page.in_picture(grid.box), rows)
