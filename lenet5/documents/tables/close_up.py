"""One table of a page without its rules, as finely as its writing needs."""

from dataclasses import replace

import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents.tables.erasing import erased
from lenet5.documents.tables.grid import Grid
from lenet5.documents.tables.marks import Marks, marks_of
from lenet5.documents.tables.page import Page, closer
from lenet5.documents.tables.rules import STEP, Rule

_MARGIN = 40  # Pixels around a grid, for the strokes that stray out of it.
_ENOUGH = 24  # Pixels for the writing's height, at which no detail is lost.
_WORTH, _MOST = 1.25, 2.5  # Factors by which the picture is looked at more finely.
_LONG = 5  # Heights of the writing. A line that is longer is erased, though it is no rule here.


def close_up(
    picture: Picture, page: Page, grid: Grid, lines: Grid
) -> tuple[Page, Grid, Marks | None]:
    """`lines` are the page's long lines, in no order. The grid comes back in the close-up's pixels."""
    box = grid.box.grown(_MARGIN, _MARGIN, page.ink.shape)
    near = Page(page.ink[box.slices], page.in_picture(box), page.light)
    found = _cleaned(near, _moved(grid, box, near))
    if found[2] is None:
        return found
    height = found[2].height
    others = _others(lines, grid, box, height)
    factor = min(_ENOUGH / height, 1 / page.zoom, _MOST)
    if factor > _WORTH:
        near = closer(picture, page, box, factor)
    elif not others.across and not others.down:
        return found
    return _cleaned(near, _moved(grid, box, near), _moved(others, box, near))


def _cleaned(page: Page, grid: Grid, more: Grid = Grid([], [])) -> tuple[Page, Grid, Marks | None]:
    ink = erased(page.ink, grid.across + more.across, grid.down + more.down)
    return replace(page, ink=ink), grid, marks_of(ink, grid.box)


def _others(lines: Grid, grid: Grid, box: Box, height: float) -> Grid:
    """The lines that run through a grid, and are not its own."""

    def others(rules: list[Rule], own: list[Rule], along: slice, aside: slice) -> list[Rule]:
        knots, found = slice(along.start // STEP, along.stop // STEP), []
        for rule in rules:
            at = rule.at[knots][seen := rule.seen[knots]]
            inside = ((at > aside.start + _MARGIN / 2) & (at < aside.stop - _MARGIN / 2)).any()
            if inside and rule.length * STEP > _LONG * height:
                apart = (np.abs(r.at[knots][seen] - at).mean() for r in own if r.seen.any())
                found += [rule] * bool(min(apart, default=9) > 2)
        return found

    rows, columns = box.slices
    return Grid(
        others(lines.across, grid.across, columns, rows),
        others(lines.down, grid.down, rows, columns),
    )


def _moved(grid: Grid, box: Box, page: Page) -> Grid:
    """Bring rules to a page that shows this `box` of theirs."""
    zoom = np.divide(page.ink.shape[::-1], box[2:])

    def moved(rule: Rule, along: int) -> Rule:
        aside, count = 1 - along, max(2, page.ink.shape[1 - along] // STEP + 1)
        old = box[along] + (np.arange(count) + 0.5) * STEP / zoom[along]
        seen = rule.seen[(old // STEP).astype(int).clip(0, len(rule.seen) - 1)]
        return Rule((rule.aside(old) + 0.5 - box[aside]) * zoom[aside] - 0.5, seen, rule.darkness)

    return Grid([moved(rule, 0) for rule in grid.across], [moved(rule, 1) for rule in grid.down])
