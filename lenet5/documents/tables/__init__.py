"""Tables with no set-up: from a picture to the cells of each grid on it.

page -> rules -> linking, ruling (or unruled) -> grid -> erasing -> marks -> trimming -> cuttings
-> entries -> rows -> judging, layouts
"""

from collections.abc import Iterable, Sequence

import numpy as np

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.reader import Pipeline, checked_roi
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents.cell import Table
from lenet5.documents.tables.close_up import close_up
from lenet5.documents.tables.columns import parted
from lenet5.documents.tables.cuttings import cuttings_of
from lenet5.documents.tables.entries import entries_of
from lenet5.documents.tables.erasing import erased
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.judging import cells_of
from lenet5.documents.tables.linking import grids_of
from lenet5.documents.tables.marks import place
from lenet5.documents.tables.page import Page, page_of
from lenet5.documents.tables.rows import slots_of
from lenet5.documents.tables.rules import Rule, Rules, dashed_rules_of, rules_of
from lenet5.documents.tables.ruling import grids_on_paper
from lenet5.documents.tables.trimming import trimmed
from lenet5.documents.tables.unruled import unruled_grids

MOST_CELLS = 2500  # In one table.
_SMALLEST_CELL = 14  # Pixels of the page. Finer grids are hatching.
_DRAWN, _WELL_DRAWN = 0.6, 0.85  # Shares of the cells' edges.
_LONG = 24  # Knots. No stroke of writing is so long.


def read_tables(
    pipeline: Pipeline, picture: Picture, roi: Sequence[int] | None = None
) -> list[Table]:
    """Return the tables in a picture or its `roi`, in reading order."""
    if pipeline.manifest.input == "picture":
        raise UsageError("This model names whole pictures, so it cannot read a table.")
    page = page_of(picture, picture.box if roi is None else checked_roi(roi, picture.box))
    rules = rules_of(page.ink)
    grids = grids_on_paper(page.ink, rules)
    tables = _read_all(pipeline, picture, page, grids, rules)
    # A frame or a margin line alone does not show where the columns are.
    if _widest(tables) < 2 or not any(len(_seen(grid.down)) > 1 for grid in grids):
        unruled = unruled_grids(erased(page.ink, *_long(rules)))
        tables = max(tables, _read_all(pipeline, picture, page, unruled, rules), key=_widest)
    if not tables:
        dashed = [g for g in grids_of(*dashed_rules_of(page.ink)) if min(g.shape) > 1]
        tables = _read_all(pipeline, picture, page, dashed, rules)
    return _in_reading_order(tables)


def _long(rules: Rules) -> Rules:
    return Rules(*([rule for rule in side if rule.length >= _LONG] for side in rules))


def _widest(tables: list[Table]) -> int:
    """The most columns of a table with numbers."""
    numbers = (t for t in tables if any(cell.best for row in t.rows for cell in row))
    return max((len(table.rows[0]) for table in numbers), default=0)


def _seen(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.seen.any()]


def _is_plausible(grid: Grid) -> bool:
    if not _seen(grid.down):  # It was made from the writing.
        return True
    if min(grid.shape) < 1 or grid.shape[0] * grid.shape[1] < 2:
        return False
    sizes = np.diff(grid.corners[..., 1], axis=0), np.diff(grid.corners[..., 0])
    return min(map(np.median, sizes)) >= _SMALLEST_CELL and grid.completeness >= _DRAWN


def _read_all(
    pipeline: Pipeline, picture: Picture, page: Page, grids: Iterable[Grid], rules: Rules
) -> list[Table]:
    """Of two that cover each other, the one with more cells counts: the other is a frame."""
    tables: list[Table] = []
    for grid in sorted(
        filter(_is_plausible, grids), key=lambda grid: -grid.shape[0] * grid.shape[1]
    ):
        box = page.in_picture(grid.box)
        covered = any(t.box.overlap(box) > 0.3 * min(box.area, t.box.area) for t in tables)
        if not covered and (table := _read(pipeline, picture, page, grid, _long(rules))):
            tables.append(table)
    return tables


def _read(
    pipeline: Pipeline, picture: Picture, page: Page, grid: Grid, long: Rules
) -> Table | None:
    ruled, columns = bool(_seen(grid.down)), grid.shape[1]
    is_whole = grid.box.overlap(Box(0, 0, *page.ink.shape[::-1])) == grid.box.area
    is_neat = ruled and is_whole and min(grid.shape) > 1 and grid.completeness >= _WELL_DRAWN
    page, grid, marks = close_up(picture, page, grid, long)
    if marks and ruled:
        grid = trimmed(grid, marks)
    if min(grid.shape) < 1 or (grid.shape[1] == 1 and not (is_whole and columns == 1)):
        return None
    _check_size(*grid.shape)
    cuttings = cuttings_of(page.ink, grid, marks, place(marks, grid)) if marks else []
    entries = entries_of(pipeline, cuttings)
    numbers = sum(entry.is_number > 0.8 for entry in entries)
    if not (is_neat and min(grid.shape) > 1) and numbers < max(
        2, len(entries) / (6 if ruled else 3)
    ):
        return None
    slots = parted(slots_of(grid, entries))
    _check_size(len(slots), len(slots[0]))
    return Table(page.in_picture(grid.box), cells_of(pipeline, page, slots))


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise Lenet5Error(
            f"A table has {rows} rows of {columns} cells, over the limit of {MOST_CELLS} cells. "
            "Read it in parts, with --roi."
        )


def _in_reading_order(tables: list[Table]) -> list[Table]:
    """Tables that stand side by side go from left to right."""

    def level(table: Table) -> int:
        return min(t.box.y for t in tables if t.box.centre[1] > table.box.y)

    return sorted(tables, key=lambda table: (level(table), table.box.x))
