"""Whether all of a number is in sight. A fragment must never be sure."""

from collections.abc import Sequence
from itertools import pairwise

from edge_runtime.reading import Line
from edge_runtime.recognise.marking import doubted, moved
from edge_runtime.recognise.weighing import chance
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.words import CLEAR, Word

# In heights of the region: how far around it the finder looks for more of a number.
_MARGIN_ACROSS, _MARGIN_DOWN = 1.5, 0.3
_HIDDEN = 0.7  # The finder's log odds. Whole digits near an edge get nearly as much.
# The rest is in heights of the writing.
_GRAZE = 0.12  # A region's edge may cut this much off a word.
_STACKED = 1.6  # Characters that are nearer, one over the other, may be one turned row.
_NEAR = 0.9  # A digit this near belongs to the number, as does one that keeps its spacing,
_SPACING, _WIDEST = 1.4, 2.0  # within this factor and up to this gap.


def surroundings(region: Box, shape: tuple[int, int]) -> Box:
    return region.grown(_MARGIN_ACROSS * region.height, _MARGIN_DOWN * region.height, shape)


def is_inside(word: Word, region: Box) -> bool:
    """Whether the region holds the word's centre line, or a part of it."""
    box = word.box
    shared = min(box.right, region.right) - max(box.x, region.x)
    level = region.y <= box.centre[1] <= region.bottom
    return level and shared > min(_GRAZE * word.height, box.width / 2)


def in_sight(patch: Patch) -> float:
    """The chance that no edge, hand or glare hides a part of a word."""
    if patch.covered:
        return 0.0
    return 1.0 if patch.word.hidden < _HIDDEN else chance(-patch.word.hidden)


def lies_sideways(line: Line, no_numbers: Sequence[Word]) -> bool:
    """On its side a 0 is still a 0, but then characters that are no digits stand over or under it."""
    (x, y), size = line.box.centre, max(line.box[2:])
    return len(line.digits) <= 2 and any(
        word.score > CLEAR
        and word.box.width < _STACKED * size
        and abs(word.box.centre[0] - x) < size / 2
        and size / 2 < abs(word.box.centre[1] - y) < _STACKED * size
        for word in no_numbers
    )


def within(line: Line, region: Box, outside: Sequence[Word]) -> Line:
    """Return a line with its boxes in the region, and unsure if its number is not."""
    if _is_cut([digit.box for digit in line.digits], region, outside):
        line = doubted(line)
    return moved(line, lambda box: box.within(region))


def _is_cut(digits: Sequence[Box], region: Box, outside: Sequence[Word]) -> bool:
    """Whether a row's number runs on past its region. `outside` holds the row's words there."""
    height, whole = max(box.height for box in digits), Box.around(digits)
    if max(region.x - whole.x, whole.right - region.right) > _GRAZE * height + 1:
        return True
    widest = max((b.x - a.right for a, b in pairwise(digits)), default=_WIDEST * height / _SPACING)
    near = max(_NEAR * height, min(_SPACING * widest, _WIDEST * height))
    gaps = (max(w.box.x - whole.right, whole.x - w.box.right) for w in outside if w.rubbish < 0)
    return any(gap < near for gap in gaps)
