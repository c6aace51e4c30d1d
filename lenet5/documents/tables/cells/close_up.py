"""One table of a page without its rules, as finely as its writing needs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents.erasing import erased
from lenet5.documents.tables.cells.marks import Marks, marks_of
from lenet5.documents.tables.grids.grid import Grid
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule, Rules
from lenet5.documents.tables.page import Page, closer

_MARGIN = 40  # Pixels around a grid, for the strokes that stray out of it.
_ENOUGH = 24  # Pixels for the writing's height, at which no detail is lost.
_LARGE = 90  # Pixels, from which it is looked at less finely.
_WORTH, _MOST = 1.25, 2.5  # Factors by which the picture is looked at more finely.
_LONG = 5  # Heights of the writing. A line that is longer is erased, though it is no rule here.


class CloseUp(NamedTuple):
    """All is in the pixels of its own page."""

    page: Page
    grid: Grid
    marks: Marks | None
    others: Rules  # Long lines that run through the grid, and are not its own.
    folds: list[Rule]


def close_up(picture: Picture, page: Page, grid: Grid, lines: Rules, folds: list[Rule]) -> CloseUp:
    """`lines` are the page's long lines."""
    box = grid.box.grown(_MARGIN, _MARGIN, page.ink.shape)

    others = _others(lines, grid, box, _LONG * page.height if page.height else 0.6 * min(box[2:]))

    def cleaned(near: Page) -> CloseUp:
        own, more = _moved(Rules(grid.across, grid.down), box, near), _moved(others, box, near)
        ink, moved = erased(near.ink, own.across + more.across, own.down + more.down), Grid(*own)
        creases = _moved(Rules([], folds), box, near).down
        return CloseUp(replace(near, ink=ink), moved, marks_of(ink, moved.box), more, creases)

    found = cleaned(Page(page.ink[box.slices], page.in_picture(box), page.light))
    if (marks := found.marks) is None:
        return found
    if (factor := min(_ENOUGH / marks.height, 1 / page.zoom, _MOST)) > _WORTH:
        return cleaned(closer(picture, page, box, factor))
    if marks.height > _LARGE:  # Its strokes may be too broad to show as ink.
        return cleaned(closer(picture, page, box, 2 * _ENOUGH / marks.height))
    return found


def _others(lines: Rules, grid: Grid, box: Box, length: float) -> Rules:
    """The lines over this length that run through a grid, and are not its own."""

    def others(rules: list[Rule], own: list[Rule], along: slice, aside: slice) -> list[Rule]:
        knots, found = slice(along.start // STEP, along.stop // STEP), []
        drawn = np.array([rule.at[knots] for rule in own if rule.seen.any()])
        for rule in rules:
            at = rule.at[knots][seen := rule.seen[knots]]
            inside = ((at > aside.start + _MARGIN / 2) & (at < aside.stop - _MARGIN / 2)).any()
            if inside and rule.length * STEP > length:
                is_own = len(drawn) and np.abs(drawn[:, seen] - at).max(1).min() < 2
                found += [] if is_own else [rule]
        return found

    rows, columns = box.slices
    return Rules(
        others(lines.across, grid.across, columns, rows),
        others(lines.down, grid.down, rows, columns),
    )


def _moved(rules: Rules, box: Box, page: Page) -> Rules:
    """Bring rules to a page that shows this `box` of theirs."""
    zoom = np.divide(page.ink.shape[::-1], box[2:])

    def moved(rule: Rule, along: int) -> Rule:
        aside, count = 1 - along, max(2, page.ink.shape[1 - along] // STEP + 1)
        old = box[along] + (np.arange(count) + 0.5) * STEP / zoom[along]
        seen = rule.seen[(old // STEP).astype(int).clip(0, len(rule.seen) - 1)]
        return Rule(
            (rule.aside(old) + 0.5 - box[aside]) * zoom[aside] - 0.5,
            seen,
            rule.darkness,
            round(rule.gap * zoom[along]) | 1,
        )

    return Rules([moved(rule, 0) for rule in rules.across], [moved(rule, 1) for rule in rules.down])
