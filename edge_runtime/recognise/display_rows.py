"""The rows of digits in a region: the region itself if it is one, and else what the finder marks."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.display_sweeper import DisplayRow, DisplaySweeper
from edge_runtime.recognise.lines import rows_of
from edge_runtime.recognise.weighing import number_chances
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import Finder
from edge_runtime.vision.framing import Framing
from edge_runtime.vision.locate import locate
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import Word

_LEGIBLE, _LEGIBLE_SHARE = 0.6, 0.3  # A region's own reading that is this likely needs no finder,
_FILLS, _OBLONG = 0.5, 2.2  # if its digits have this share of its height, or it is this wide.
_LONGEST = 40  # A region that is wider than this many heights is no row.
_NO_NUMBER = 3.0  # The finder's log odds above which a word is not read.
_MOST_ROWS = 24
_SAME = 0.2  # Two rows that share this much of the smaller one are one.
# In heights of the digits.
_APART = 2.5  # Words with a wider gap belong to two displays.
_ACROSS, _DOWN = 0.7, 0.3  # The margins of a row's box.
_GROWTH, _MOST_GROWTH = 1.6, 4  # It grows by this much, this often, while its number goes on.


class Weighed(NamedTuple):
    row: DisplayRow
    chance: float  # That it is a number.

    @property
    def worth(self) -> float:
        """A part of a number is easier to read than all of it, so length counts."""
        return self.chance * self.row.share**0.5 * len(self.row.text)


class DisplayRows:
    def __init__(self, sweeper: DisplaySweeper, finder: Finder, manifest: Manifest) -> None:
        self._sweeper, self._finder, self._manifest = sweeper, finder, manifest

    def within(self, picture: Picture, region: Box) -> list[Weighed]:
        """Return the rows that were tried, none of which overlaps a better one."""
        found = []
        if region.width < _LONGEST * region.height:
            found.append(own := self._weighed(self._sweeper.read(picture, region)))
            is_alone = own.row.view.framing.height > _FILLS * region.height
            is_alone |= region.width > _OBLONG * region.height
            if is_alone and own.chance > _LEGIBLE and own.row.share > _LEGIBLE_SHARE:
                return found
        words = [w for w in locate(self._finder, picture, region) if w.rubbish < _NO_NUMBER]
        groups = sorted(_groups(words), key=lambda group: -sum(w.box.area for w in group))
        found += [self._weighed(self._grown(picture, one, region)) for one in groups[:_MOST_ROWS]]
        kept: list[Weighed] = []
        for one in sorted(found, key=lambda one: -one.worth):
            box, others = one.row.patch.word.box, (other.row.patch.word.box for other in kept)
            if not any(box.overlap(b) > _SAME * min(box.area, b.area) for b in others):
                kept.append(one)
        return kept

    def _weighed(self, row: DisplayRow) -> Weighed:
        return Weighed(row, number_chances([row], self._manifest)[0])

    def _grown(self, picture: Picture, words: Sequence[Word], region: Box) -> DisplayRow:
        """The finder may have marked only a part of the row."""
        height = median(word.height for word in words)
        (left, start), (right, end) = words[0].path[0].tolist(), words[-1].path[-1].tolist()
        slope = (end - start) / max(right - left, height)
        framing = Framing((left + right) / 2, (start + end) / 2, slope, height)
        box = Box.around(word.box for word in words)
        box = box.grown(_ACROSS * height, _DOWN * height, picture.shape).within(region)
        for _ in range(_MOST_GROWTH):
            row = self._sweeper.read(picture, box, framing)
            before, after = (_GROWTH * height * more for more in row.goes_on)
            wider = Box.between(box.x - before, box.y, box.right + after, box.bottom).within(region)
            if wider == box:
                break
            box, framing = wider, row.view.framing
        return row


def _groups(words: Sequence[Word]) -> list[list[Word]]:
    groups: list[list[Word]] = []
    for row in rows_of(words, [True] * len(words)):
        for at, word in enumerate(words[index] for index in row):
            if not at or word.box.x - groups[-1][-1].box.right > _APART * word.height:
                groups.append([])
            groups[-1].append(word)
    return groups


def as_seen(row: DisplayRow, counted: bool) -> DisplayRow:
    """Mark a number that goes on outside its box.

    Where its digits are `counted`, the last ones were left out on purpose, as red drums often are.
    """
    left, right = row.goes_on
    return (
        replace(row, patch=replace(row.patch, covered=True))
        if left or (right and not counted)
        else row
    )
