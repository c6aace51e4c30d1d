"""From a page's rules to its grids: which rules belong together, and which are clutter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lenet5.documents.tables.grids.borders import bordered
from lenet5.documents.tables.grids.grid import Grid, crossings
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

_REACH = 2  # Knots by which a rule may stop short of one that it meets.
_SAME = 9  # Pixels within which two rules are one: drawn twice, or in two goes.
_ENOUGH, _ENOUGH_OF_MANY = 0.6, 0.42  # Of the length and the crossings of its table's usual rule.
_FAINT, _ENOUGH_IF_FAINT = 0.2, 0.8  # Far paler than the others, it may be a crease or a smudge.
_MANY = 4  # Crossings that no stroke of writing has.
_GUTTER = 0.2  # Two tables part where no more than this share of the rules go on.


def grids_of(across: list[Rule], down: list[Rule]) -> list[Grid]:
    return [bordered(grid) for grid in _grids(across, down)]


def _grids(across: list[Rule], down: list[Rule]) -> Iterator[Grid]:
    if not across or not down:
        return
    for rows, columns in _groups(_meetings(across, down)):
        whole = Grid(in_order([across[i] for i in rows]), in_order([down[i] for i in columns]))
        grid = _pruned(whole)
        if not grid.across or not grid.down:
            continue
        if parts := _parted(grid, whole):
            for part in parts:
                yield from _grids(part.across, part.down)
        elif parts := _parted(grid.transposed, whole.transposed):
            for part in parts:
                yield from _grids(part.down, part.across)
        else:
            grid = Grid(in_order(grid.across + _spanning(whole, grid)), in_order(grid.down))
            yield grid
            # What was pruned may be a smaller table, which a stray line tied to this one.
            rest = _outside(whole.across, grid), _outside(whole.down, grid.transposed)
            if len(rest[0]) + len(rest[1]) < len(rows) + len(columns):
                yield from _grids(*rest)


def _meetings(across: list[Rule], down: list[Rule]) -> np.ndarray:
    """bool [across, down]."""
    knots = (crossings(across, down) // STEP).astype(int)

    def reaches(rules: list[Rule], places: np.ndarray) -> np.ndarray:
        counts = np.pad(np.array([rule.seen for rule in rules]).cumsum(1), ((0, 0), (1, 0)))
        before, after = (
            np.take_along_axis(counts, (places + step).clip(0, counts.shape[1] - 1), 1)
            for step in (-_REACH, _REACH + 1)
        )
        return after > before

    return reaches(across, knots[..., 0]) & reaches(down, knots[..., 1].T).T


def _groups(meets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rules across and down of each connected part."""
    left = meets.any(1)
    while left.any():
        rows = np.arange(len(meets)) == left.argmax()
        while (more := meets[:, meets[rows].any(0)].any(1)).sum() > rows.sum():
            rows = more
        left &= ~rows
        yield np.flatnonzero(rows), np.flatnonzero(meets[rows].any(0))


def in_order(rules: list[Rule]) -> list[Rule]:
    """Sort rules and join those that coincide. Past its ends, each follows its longer neighbours."""
    done: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: -rule.seen.sum() * rule.darkness**0.5):
        if not done:
            done.append(rule)
            continue
        others = np.array([other.at for other in done])
        offsets = (rule.at - others)[:, rule.seen]
        nearest, place = np.abs(offsets).mean(1).argmin(), int((offsets.mean(1) > 0).sum())
        if np.abs(offsets[nearest]).mean() < _SAME:
            other = done[nearest]
            at = np.where(rule.seen & ~other.seen, rule.at, other.at)
            done[nearest] = _following(replace(other, at=at, seen=other.seen | rule.seen), other.at)
            continue
        beside = slice(max(0, place - 1), place + 1)
        weights = 1 / np.abs(offsets[beside]).mean(1)
        done.insert(place, _following(rule, weights @ others[beside] / weights.sum()))
    return done


def _following(rule: Rule, guide: np.ndarray) -> Rule:
    knots = np.flatnonzero(rule.seen)
    return replace(
        rule, at=guide + np.interp(np.arange(len(guide)), knots, (rule.at - guide)[knots])
    )


def _pruned(grid: Grid) -> Grid:
    """Drop, the worst first, the rules that cross too little of the table."""
    meets = _meetings(grid.across, grid.down)
    knots = grid.corners / STEP
    sides = [(grid.across, meets, knots[..., 0]), (grid.down, meets.T, knots[..., 1].T)]
    kept = [np.ones(len(grid.across), bool), np.ones(len(grid.down), bool)]
    seen = [np.array([rule.seen for rule in rules]) for rules, _, _ in sides]
    darkness = [np.array([rule.darkness for rule in rules]) for rules, _, _ in sides]
    pen = max(_usual(own, side[1].sum(1) ** 2.0) for own, side in zip(darkness, sides, strict=True))
    faint = [own < _FAINT * pen for own in darkness]
    while kept[0].any() and kept[1].any():
        merits = [
            _merits(
                seen[side][kept[side]],
                faint[side][kept[side]],
                *(a[np.ix_(kept[side], kept[1 - side])] for a in rest),
            )
            for side, (_, *rest) in enumerate(sides)
        ]
        side = int(merits[1].min() < merits[0].min())
        if (worst := merits[side].min()) >= 1:
            break
        kept[side][kept[side]] = merits[side] > min(1.3 * worst, (1 + worst) / 2)
    across, down = (
        [r for r, keep in zip(sides[i][0], kept[i], strict=True) if keep] for i in (0, 1)
    )
    return Grid(across, down)


def _merits(
    seen: np.ndarray, faint: np.ndarray, meets: np.ndarray, knots: np.ndarray
) -> np.ndarray:
    """Under 1 for a rule that is clutter."""
    counts, lengths = meets.sum(1), seen.sum(1)
    if meets.shape[1] > 2:  # What lies past the table is no merit, nor is the lack of it a fault.
        along = np.arange(seen.shape[1])
        lengths = (seen & (along >= knots[:, :1] - 1) & (along <= knots[:, -1:])).sum(1)
    weights = np.minimum(counts, 2 * _MANY) ** 2 + 1e-9
    shares = np.minimum(*(values / max(1, _usual(values, weights)) for values in (counts, lengths)))
    return shares / np.where(
        faint, _ENOUGH_IF_FAINT, np.where(counts >= _MANY, _ENOUGH_OF_MANY, _ENOUGH)
    )


def _usual(values: np.ndarray, weights: np.ndarray) -> float:
    order = values.argsort()
    return float(values[order][weights[order].cumsum().searchsorted(weights.sum() / 2)])


def _spanning(whole: Grid, grid: Grid) -> list[Rule]:
    """The rules of a row that is one cell, as a title's is. They meet only the two borders."""
    kept = {id(rule) for rule in grid.across}
    rules = [rule for rule in whole.across if id(rule) not in kept]
    if not rules or len(grid.down) < 2 or len(grid.across) < 2:
        return []
    sides = [grid.down[0], grid.down[-1]]
    knots = crossings(rules, sides) / STEP
    ends = grid.corners[[0, -1]][:, [0, -1], 1].T / STEP
    pen = np.median([rule.darkness for rule in grid.across])

    def is_tied(side: Rule, at: float, top: float, bottom: float) -> bool:
        """Whether a border runs on unbroken from the grid to this place."""
        first, last = (at + 2, top) if at < top else (bottom, at - 1)
        return bool(side.seen[max(0, int(first)) : max(0, int(last))].all())

    return [
        rule
        for rule, both, meets in zip(rules, knots, _meetings(rules, sides), strict=True)
        if meets.all()
        and rule.darkness > pen / 2
        and abs(rule.seen.sum() - (both[1, 0] - both[0, 0])) < 3 * _REACH
        and all(
            is_tied(side, at, *end) for side, at, end in zip(sides, both[:, 1], ends, strict=True)
        )
    ]


def _parted(grid: Grid, whole: Grid) -> list[Grid]:
    """Return the rules to the left and the right of a column that has no rules across it."""
    if len(grid.down) < 2:
        return []
    drawn = grid.drawn > 0.6
    widths = np.diff(grid.corners[..., 0]).mean(0)
    bare = (drawn.mean(0) <= _GUTTER) & ~(drawn[0] & drawn[-1]) & (widths > 2 * STEP)
    if not bare.any():
        return []
    left, right = grid.down[bare.argmax() :][:2]
    middle = replace(left, at=(left.at + right.at) / 2)
    cuts = crossings(whole.across, [middle])[:, 0, 0] / STEP
    parts = []
    for is_left in (True, False):
        across = [
            replace(rule, seen=rule.seen & ((np.arange(len(rule.seen)) < cut) == is_left))
            for rule, cut in zip(whole.across, cuts, strict=True)
        ]
        down = [r for r in whole.down if ((r.at - middle.at)[r.seen].mean() < 0) == is_left]
        parts.append(Grid([rule for rule in across if rule.seen.sum() > 2 * _REACH], down))
    return parts


def _outside(rules: list[Rule], grid: Grid) -> list[Rule]:
    """Of rules that run across, those that lie mostly outside a grid."""
    box = grid.box
    along = (np.arange(len(grid.across[0].at)) + 0.5) * STEP
    inside = (along > box.x - _SAME) & (along < box.right + _SAME)
    return [
        rule
        for rule in rules
        if (inside & (np.abs(rule.at - box.centre[1]) < box.height / 2 + _SAME))[rule.seen].mean()
        < 0.5
    ]
