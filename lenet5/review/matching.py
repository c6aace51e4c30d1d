"""Which of a page's values each correction belongs to, once the set-up may have changed.

A correction holds only while its value still shows the writing that the person saw. Where that is
in doubt, the person is asked again.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_runtime.vision.box import Box
from lenet5.editing.turning import turned_box
from lenet5.frames import Size
from lenet5.review.corrections import Correction
from lenet5.review.values import Value

SAME_PLACE = 0.5  # The share of a box that another must cover.


@dataclass(frozen=True)
class Matches:
    """The first two are by the values' keys."""

    held: dict[str, Correction] = field(default_factory=dict)
    asked: dict[str, Correction] = field(default_factory=dict)
    unplaced: list[Correction] = field(default_factory=list)  # No value is there to ask at.
    every: dict[str, list[Correction]] = field(default_factory=dict)  # What a new text replaces.


def matched(
    own: Sequence[Correction],
    namesakes: Sequence[Correction],
    values: Sequence[Value],
    size: Size,
    rotate: float,
) -> Matches:
    """`size` is the page's before it is turned. `namesakes` were made on an earlier file of its name.

    That may have been this page before it was saved anew, if the reader still says the same.
    """
    matches, claims = Matches(), defaultdict[str, list[tuple[Correction, bool]]](list)
    for correction in own:
        box = turned_box(correction.box, size, correction.rotate, rotate)
        value, holds = _claim(correction, box, values)
        if value:
            claims[value.key].append((correction, holds))
        else:
            matches.unplaced.append(correction)
    for key, claimed in claims.items():
        # A value's own correction goes before one that has only come to lie in its place.
        named = [(one, holds) for one, holds in claimed if one.at == key and not one.removed]
        candidates = named or claimed
        newest, holds = candidates[-1]
        agreed = all(one.typed == newest.typed for one, _ in candidates)
        (matches.held if holds and agreed else matches.asked)[key] = newest
        matches.every[key] = [one for one, _ in candidates if one.typed == newest.typed]
        matches.unplaced.extend(one for one, _ in claimed if one not in matches.every[key])
    guesses = {value.key: value.cell.best for value in values if value.key not in claims}
    for one in namesakes:
        if one.guess and guesses.get(one.at) == one.guess != one.typed:
            matches.asked[one.at] = one
    return matches


def _claim(correction: Correction, box: Box, values: Sequence[Value]) -> tuple[Value | None, bool]:
    """Return the value, and whether the correction surely holds for it.

    A field is known by its name. A line or a cell is numbered anew each time, so its place tells.
    """
    for value in values:
        if value.is_field and value.key == correction.at and not correction.removed:
            return value, _shows_the_same(correction, box, value)
    nearest = max(values, key=lambda value: union_share(box, value.cell.box), default=None)
    if not nearest or not box.overlap(nearest.cell.box):
        return None, False
    if nearest.is_field:  # It may have been renamed in the config file.
        holds = union_share(box, nearest.cell.box) >= SAME_PLACE
        return nearest, holds and not correction.removed
    return nearest, _shows_the_same(correction, box, nearest) and not correction.removed


def _shows_the_same(correction: Correction, box: Box, value: Value) -> bool:
    """A box that has grown or moved much may have taken in more digits."""
    if union_share(box, value.cell.box) >= SAME_PLACE:
        return True
    longest = max(len(correction.guess), len(correction.typed))
    return box.overlap(value.cell.box) >= SAME_PLACE * box.area and len(value.cell.best) <= longest


def union_share(one: Box, other: Box) -> float:
    both = one.overlap(other)
    return both / max(1, one.area + other.area - both)
