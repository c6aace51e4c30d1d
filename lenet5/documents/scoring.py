"""Scoring forms and tables, cell by cell. A cell counts only in its right row and column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from edge_runtime.errors import UsageError
from edge_runtime.reading import Reading
from lenet5.documents.cell import Cell, Table
from lenet5.documents.labels import Grid, Labelled
from lenet5.documents.page import Page
from lenet5.region import Layout
from lenet5_common.scoring import Result, comparable, compare, summarise

Pair = tuple[str, str | None, Cell | None]  # A place, its label, and what was read there.


def layout_for(pages: Sequence[Labelled], layout: Layout) -> Layout:
    """Labelled tables imply `--table`. Labelled regions must be the config's."""
    names = {region.name for region in layout.regions}
    for page in pages:
        if unknown := [
            name for name in (*page.regions, *page.tables) if name and name not in names
        ]:
            raise UsageError(
                f"{page.where} labels the region {unknown[0]}. Give the --config that has it."
            )
    if names == {None} and any(page.tables for page in pages):
        return replace(layout, regions=(replace(layout.regions[0], table=True),))
    return layout


def pairs_of(labelled: Labelled, page: Page) -> Iterator[Pair]:
    for name, label in labelled.regions.items():
        if label is not None:
            yield name, label, page.regions.get(name)
    for region, grid in labelled.tables.items():
        found = (
            table_pairs(grid, table) for table in page.tables if region in (None, table.region)
        )
        for place, label, cell in max(found, key=_agreement, default=table_pairs(grid, None)):
            yield f"{region}, {place}" if region else place, label, cell


def table_pairs(grid: Grid, table: Table | None) -> list[Pair]:
    """Cells that were read outside the labelled grid are taken to be empty."""
    pairs: list[Pair] = []
    for y, (labels, cells) in enumerate(zip_longest(grid, table.rows if table else []), 1):
        for x, (label, cell) in enumerate(zip_longest(labels or (), cells or ()), 1):
            pairs.append((f"row {y}, column {x}", label, cell))
    return pairs


def results_of(
    labelled: Labelled, page: Page, ignore: str = "", error: str | None = None
) -> list[Result]:
    """A page that was not read is given as an empty one, with its `error`."""
    name = labelled.leaf.name
    if labelled.lines is not None:
        results = [compare(name, labelled.lines, Reading(page.lines), ignore)]
    else:
        results = [
            compare(f"{name}: {place}", [label or ""], Reading(cell.lines if cell else []), ignore)
            for place, label, cell in pairs_of(labelled, page)
        ]
        # To call a written cell empty is to be sure, and wrong.
        for at, (_, label, cell) in enumerate(pairs_of(labelled, page)):
            if label and cell and not cell.best:
                results[at] = replace(results[at], text=cell.text, sure=cell.sure)
    return [replace(result, error=error) for result in results]


def summary_of(results: Sequence[Result], pages: int) -> dict[str, Any]:
    """Shares are percentages of the cells that hold a number."""
    summary = summarise(results)
    counts = {"cells": summary.pop("pictures"), "empty_cells": summary.pop("empty_pictures")}
    return {"pictures": pages, **counts, **summary}


def _agreement(pairs: list[Pair]) -> int:
    return sum(
        bool(label and cell and comparable([label]) == comparable([cell.best]))
        for _, label, cell in pairs
    )
