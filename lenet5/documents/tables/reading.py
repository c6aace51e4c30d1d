"""From a picture to the cells of each grid on it."""

from collections.abc import Iterable, Mapping, Sequence

from edge_runtime.errors import UsageError
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import checked_roi
from edge_runtime.vision.pictures import Picture
from lenet5.documents.cell import Table
from lenet5.documents.erasing import erased
from lenet5.documents.tables.cells.judging import ColumnReaders
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.linking import grids_of
from lenet5.documents.tables.grids.rules import dashed_rules_of, rules_of
from lenet5.documents.tables.grids.ruling import grids_on_paper
from lenet5.documents.tables.grids.single_rows import single_rows
from lenet5.documents.tables.grids.unruled import unruled_grids
from lenet5.documents.tables.page import page_of
from lenet5.documents.tables.table import read_grid

_SMALLEST = 8  # Pixels. Less holds no digit, and OpenCV 4 takes a tiny array for a scalar.
_COVERED = 0.3  # Share of the smaller of two grids from which only one is a table.


def read_tables(
    pipeline: Pipeline,
    picture: Picture,
    roi: Sequence[int] | None = None,
    columns: Mapping[int, Pipeline | None] | None = None,
) -> list[Table]:
    """Return the tables in a picture or its `roi`, in reading order.

    `columns` has the pipelines of some columns, counted from 0. None stands for words.
    """
    if not pipeline.manifest.kind.reads_writing:
        raise UsageError("Tables need a model of handwriting, such as camera.")
    area = picture.box if roi is None else checked_roi(roi, picture.box)
    if min(area.width, area.height) < _SMALLEST:
        return []
    page = page_of(picture, area)
    rules, readers = rules_of(page.ink), ColumnReaders(pipeline, columns or {})

    def read(grids: Iterable[Grid], known: Sequence[Table] = ()) -> list[Table]:
        """Of two that cover each other, the one with more cells counts: the other is a frame."""
        tables = list(known)
        for grid in sorted(grids, key=lambda grid: -grid.size):
            box = page.in_picture(grid.box)
            if not any(t.box.overlap(box) > _COVERED * min(box.area, t.box.area) for t in tables):
                tables += filter(None, [read_grid(readers, picture, page, grid, rules.long)])
        return tables

    tables = read(grids := grids_on_paper(page.ink, rules))
    if len(read_rows := read(single_rows(page.ink, rules.long.across), tables)) == len(tables) + 1:
        return _in_reading_order(read_rows)  # Several would be the rows of one faint grid.
    # A frame or a margin line alone does not show where the columns are.
    if _widest(tables) < 2 or not any(grid.uprights > 1 for grid in grids):
        tables = max(tables, read(unruled_grids(erased(page.ink, *rules.long))), key=_widest)
    if not tables:
        tables = read(grid for grid in grids_of(*dashed_rules_of(page.ink)) if min(grid.shape) > 1)
    return _in_reading_order(tables)


def _widest(tables: list[Table]) -> int:
    """The most columns of a table with numbers."""
    numbers = (t for t in tables if any(cell.best for row in t.rows for cell in row))
    return max((len(table.rows[0]) for table in numbers), default=0)


def _in_reading_order(tables: list[Table]) -> list[Table]:
    """Tables that stand side by side go from left to right."""

    def level(table: Table) -> int:
        return min(t.box.y for t in tables if t.box.centre[1] > table.box.y)

    return sorted(tables, key=lambda table: (level(table), table.box.x))


def has_grid(picture: Picture) -> bool:
    """Whether a ruled table may lie in it. That is far quicker to tell than to read."""
    if min(picture.shape) < _SMALLEST:
        return False
    ink = page_of(picture, picture.box).ink
    return any(min(grid.shape) > 1 for grid in grids_on_paper(ink, rules_of(ink)))
