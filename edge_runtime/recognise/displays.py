"""The rows of digits in a region: the region itself if it is one, and else what the finder marks."""

import re
from collections.abc import Sequence
from itertools import takewhile
from statistics import median
from typing import NamedTuple

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, digits_of
from edge_runtime.decode.drums import turn_of
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.display_sweeper import DisplayRow, DisplaySweeper
from edge_runtime.recognise.display_views import DisplayView
from edge_runtime.recognise.interpretation import Interpretation, Trace, nbest_of
from edge_runtime.recognise.rejection import kept_of, number_probabilities
from edge_runtime.vision.box import Box
from edge_runtime.vision.framing import Framing
from edge_runtime.vision.locate import locate
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.rows import rows_of
from edge_runtime.vision.words import CLEAR, Word

# A region's own reading that is this likely needs no finder,
_LEGIBLE, _LEGIBLE_POSTERIOR = 0.6, 0.3
_FILLS, _OBLONG = 0.5, 2.2  # if its digits have this share of its height, or it is this wide.
_WELL_READ = 0.6  # A posterior from which a view is kept.
_LONGEST = 40  # A region that is wider than this many heights is no row.
_NO_NUMBER = 3.0  # The finder's logit above which even a clear word is not read.
_POINT = 3  # The weight of a text with a point or a colon. They are more often lost than made up.
_ALL_SEGMENTS = re.compile(r"-?1?([.: ]*8){4,}[.:]*")  # The network sees too few digits to tell.
_OFF_PITCH, _ON_PITCH = 0.6, 0.8  # Of the usual step between two digits.
_DIVIDER = 0.05  # The weight of a text that takes one for a digit.
_MOST_ROWS = 24
_SAME = 0.2  # Two rows that share this much of the smaller one are one.
# In heights of the digits.
_APART = 2.5  # Words with a wider gap belong to two displays.
_ACROSS, _DOWN = 0.7, 0.3  # The margins of a row's box.
_GROWTH, _MOST_GROWTH = 1.6, 4  # It grows by this much, this often, while its number goes on.


class _Weighed(NamedTuple):
    row: DisplayRow
    is_number: float  # The probability of that.

    @property
    def worth(self) -> float:
        """A part of a number is easier to read than all of it, so length counts."""
        return self.is_number * self.row.posterior**0.5 * len(self.row.text)


class Displays:
    def __init__(self, engine: Engine, manifest: Manifest, grammar: Grammar | None) -> None:
        self._manifest, self._grammar = manifest, grammar
        self._sweeper = DisplaySweeper(engine, manifest)
        self._kept: dict[Box, DisplayView] | None = None

    def keep_geometry(self) -> None:
        """For a fixed camera: look at a box first in the view that last read it well."""
        self._kept = {}

    def recognise(self, picture: Picture, region: Box) -> Trace:
        found = self._rows(picture, region)
        tried: list[Interpretation] = [one.row for one in found]
        words = [one.patch.word for one in tried]
        kept = kept_of(tried, [one.is_number for one in found], region, self._manifest)
        rows, nbests = [], []
        for row in [[0]] if kept == [True] else rows_of(words, kept):
            rows.append([tried[at] for at in row if kept[at]])
            nbest = nbest_of(rows[-1], self._manifest, self._grammar)
            for at in row:
                (own, is_number), box = found[at], words[at].box
                if not kept[at]:
                    nbest = nbest.doubting(Doubt.INK, 1 - is_number, box)
                    continue
                # Where digits are counted, the last ones may be left out on purpose, as red drums are.
                left, right = own.goes_on
                is_whole = (1 - left) * (1 if self._grammar else 1 - right)
                nbest = nbest.doubting(Doubt.WORDS, is_number, box).doubting(
                    Doubt.CUT, is_whole, box
                )
            nbests.append(self._with_display_doubts(nbest))
        spelt = next(
            (one.row.spelt for one, is_kept in zip(found, kept, strict=True) if is_kept), ""
        )
        return Trace(nbests, words, tried, rows, turn=turn_of(spelt))

    def _with_display_doubts(self, nbest: NBest) -> NBest:
        nbest = nbest.rescored(
            lambda text: _POINT if "." in text or ":" in text else 1, Doubt.POINT
        )
        if _ALL_SEGMENTS.fullmatch(nbest.best.strip()):
            return nbest.doubting(Doubt.TEST)
        if (step := _least_step(nbest)) >= _ON_PITCH:
            return nbest
        if self._grammar:  # The count of digits may have been met with a divider.
            return nbest.doubting(Doubt.PATTERN, 0.5) if step < _OFF_PITCH else nbest
        count = len(digits_of(nbest.best))
        weight = _DIVIDER ** min(1, (_ON_PITCH - step) / (_ON_PITCH - _OFF_PITCH))
        return nbest.rescored(lambda t: weight if len(digits_of(t)) >= count else 1, Doubt.DIGIT)

    def _rows(self, picture: Picture, region: Box) -> list[_Weighed]:
        """Return the rows that were tried, none of which overlaps a better one."""
        found = []
        if region.width < _LONGEST * region.height:
            known = self._kept.get(region) if self._kept else None
            found.append(own := self._weighed(self._sweeper.read(picture, region, known=known)))
            is_alone = own.row.patch.word.box.height > _FILLS * region.height
            is_alone |= region.width > _OBLONG * region.height
            if is_alone and own.is_number > _LEGIBLE and own.row.posterior > _LEGIBLE_POSTERIOR:
                if self._kept is not None and own.row.posterior > _WELL_READ:
                    self._kept = {region: own.row.view}
                return found
        words = list(filter(_may_be_row, locate(picture, region)))
        groups = sorted(_groups(words), key=lambda group: -sum(w.box.area for w in group))
        found += [self._weighed(self._grown(picture, one, region)) for one in groups[:_MOST_ROWS]]
        kept: list[_Weighed] = []
        for one in sorted(found, key=lambda one: -one.worth):
            box, others = one.row.patch.word.box, (other.row.patch.word.box for other in kept)
            if not any(box.overlap(b) > _SAME * min(box.area, b.area) for b in others):
                kept.append(one)
        return kept

    def _weighed(self, row: DisplayRow) -> _Weighed:
        return _Weighed(row, number_probabilities([row], self._manifest)[0])

    def _grown(self, picture: Picture, words: Sequence[Word], region: Box) -> DisplayRow:
        """The finder may have marked only a part of the row."""
        height = median(word.height for word in words)
        (left, start), (right, end) = words[0].path[0], words[-1].path[-1]
        slope = (end - start) / max(right - left, height)
        framing = Framing((left + right) / 2, (start + end) / 2, slope, height)
        box = Box.around(word.box for word in words)
        box = box.grown(_ACROSS * height, _DOWN * height, picture.shape).within(region)
        for _ in range(_MOST_GROWTH):
            row = self._sweeper.read(picture, box, framing)
            before, after = (_GROWTH * height * (more > 0.2) for more in row.goes_on)
            wider = Box.between(box.x - before, box.y, box.right + after, box.bottom).within(region)
            if wider == box:
                break
            box, framing = wider, row.view.framing
        return row


def _may_be_row(word: Word) -> bool:
    """Letters and stains surround a display. Off it, a vague word must look more like a number."""
    if word.display > 0.5:
        return True
    return word.score > CLEAR / 2 and word.rubbish < (_NO_NUMBER if word.score > CLEAR else 0)


def _least_step(nbest: NBest) -> float:
    """Return it in pitches. Drums and cells have one pitch, so what stands between two is no digit."""
    whole = takewhile(lambda one: one[0] != ".", nbest.characters)  # Decimals may be smaller.
    steps = np.diff([box.centre[0] for label, box in whole if label.isdigit()])
    return float(steps.min() / max(np.median(steps), 1)) if len(steps) > 2 else 1


def _groups(words: Sequence[Word]) -> list[list[Word]]:
    groups: list[list[Word]] = []
    for row in rows_of(words, [True] * len(words)):
        for at, word in enumerate(words[index] for index in row):
            if not at or word.box.x - groups[-1][-1].box.right > _APART * word.height:
                groups.append([])
            groups[-1].append(word)
    return groups
