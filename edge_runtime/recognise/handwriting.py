"""Reads the rows of writing in a region, with a line model or a glyph model."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, logit, sigmoid
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine
from edge_runtime.model.folder import DISPLAY_MODEL
from edge_runtime.model.manifest import GLYPH, Manifest
from edge_runtime.recognise.cutter import Cutter
from edge_runtime.recognise.interpretation import Interpretation, Trace, nbest_of
from edge_runtime.recognise.rejection import fills, kept_of, may_be_number, number_probabilities
from edge_runtime.recognise.sweeper import Sweeper
from edge_runtime.vision.box import Box
from edge_runtime.vision.locate import locate
from edge_runtime.vision.patch import Patch, cut_patch
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.row_ink import REACH, RowInk
from edge_runtime.vision.rows import rows_of
from edge_runtime.vision.words import CLEAR, Word, word_in

_NEGLIGIBLE = 0.03  # Ink that is less likely a digit casts no doubt on its row.
# A long row is more surely a number. Its logit gains this times the logarithm of its length.
_PER_LENGTH = 0.7
_GUESSED = 0.6  # Ink that the finder missed joins the guess if it is this likely a digit.
_SUREST = 2.0  # Its logit is clipped here, since the finder has spoken against it.
_BESIDE_A_MARK = 0.5  # The probability that a number beside a lone character is meant bare.
_HIDDEN = 0.7  # The finder's logit. Whole digits near an edge get nearly as much.
# The rest is in heights of the writing.
_LABEL = 1.5  # A wider word of letters is a label.
_STACKED = 1.6  # Characters that are nearer, one over the other, may be one turned row.
_NEAR = 0.9  # A digit this near belongs to the number, as does one that keeps its spacing,
_SPACING = 1.4  # within this factor.

Weighed = tuple[Interpretation, float]  # A word, and the probability that it is a number.
LeftOut = tuple[Box, float]  # Other ink of a row, and the probability that it is a digit.


class Handwriting:
    def __init__(self, engine: Engine, manifest: Manifest, grammar: Grammar | None) -> None:
        self._manifest, self._grammar = manifest, grammar
        self.interpret = (Cutter if manifest.kind is GLYPH else Sweeper)(engine, manifest).interpret

    def recognise(self, picture: Picture, region: Box) -> Trace:
        located = locate(picture, region)
        words = [w for w in located if may_be_number(w, self._manifest) or fills(w, region)]
        tried = self.interpret([cut_patch(picture, word) for word in words])
        probabilities = number_probabilities(tried, self._manifest)
        kept = kept_of(tried, probabilities, region, self._manifest)
        numbers = {id(word) for word, is_kept in zip(words, kept, strict=True) if is_kept}
        no_numbers = [word for word in located if id(word) not in numbers]
        rows, nbests = [], []
        for row in rows_of(words, kept):
            read = [(tried[at], probabilities[at]) for at in row if kept[at]]
            left_out = [(words[at].box, probabilities[at]) for at in row if not kept[at]]
            ink = RowInk(picture, [word.patch for word, _ in read])
            for mark in self._overlooked(picture, region, ink, read[0][0].patch, located):
                read, left_out = _with_mark(mark, read, left_out)
            if (nbest := self.row_nbest(read, left_out)).characters:
                if _lies_sideways(nbest, no_numbers):
                    nbest = nbest.doubting(Doubt.SIDEWAYS)
                if _has_lone_mark(nbest, no_numbers):
                    nbest = nbest.doubting(Doubt.INK, _BESIDE_A_MARK)
                if region != picture.box:
                    nbest = self._within(nbest, picture, region, ink, read[0][0].patch.word.light)
                rows.append([word for word, _ in read])
                nbests.append(nbest.moved(lambda box: box.within(region)))
        is_display = any(word.is_on_a_display for word in words)
        advice = f"This looks like a display. Try --model {DISPLAY_MODEL}." if is_display else None
        return Trace(nbests, located, tried, rows, advice=advice)

    def row_nbest(self, read: Sequence[Weighed], left_out: Sequence[LeftOut]) -> NBest:
        nbest = nbest_of([word for word, _ in read], self._manifest, self._grammar)
        # If one word of a row is a number, so mostly are the others. Only the weakest counts.
        weakest, is_number = min(read, key=lambda word: word[1])
        by_length = _PER_LENGTH * math.log(max(1, len(nbest.characters)))
        nbest = nbest.doubting(
            Doubt.WORDS, sigmoid(logit(is_number) + by_length), weakest.patch.word.box
        )
        for one, _ in read:
            word = one.patch.word
            in_sight = 1 if word.hidden < _HIDDEN else sigmoid(-word.hidden)
            nbest = nbest.doubting(Doubt.INK, 1 - one.marked)
            nbest = nbest.doubting(Doubt.COVERED, 0 if one.patch.covered else in_sight, word.box)
        for box, is_digit in left_out:
            if is_digit > _NEGLIGIBLE:
                nbest = nbest.doubting(Doubt.INK, 1 - is_digit, box)
        return nbest

    def _overlooked(
        self, picture: Picture, region: Box, ink: RowInk, first: Patch, located: list[Word]
    ) -> Iterator[Weighed]:
        """Let LeNet-5 judge the row's marks that no character explains, and no word of letters."""
        labels = [w.box for w in located if w.box.width > _LABEL * w.height and w.rubbish > 0]
        patches = [
            cut_patch(picture, word_in(box, first.word.light))
            for box in ink.unread()
            if box.overlap(region) > box.area / 2 and not any(map(box.overlap, labels))
        ]
        for one in self.interpret(patches):
            if one.text.isdigit() and one.rubbish < 0:
                paleness = math.log(max(1, first.contrast / one.patch.contrast))
                yield one, sigmoid(min(-one.rubbish, _SUREST) - paleness)

    def _within(
        self, nbest: NBest, picture: Picture, region: Box, ink: RowInk, light: bool
    ) -> NBest:
        """Doubt a number that may go on outside its region, so that no fragment is sure."""
        boxes = [box for _, box in nbest.characters]
        height, whole = max(box.height for box in boxes), Box.around([nbest.box, *boxes])
        gaps = [(b.x - a.right) / height for a, b in pairwise(boxes)]
        near = height * min(max(_NEAR, _SPACING * max(gaps, default=REACH)), REACH)
        for way, edge, end in ((-1, region.x, whole.x), (1, region.right, whole.right)):
            box = ink.after(edge, way) if abs(edge - end) < near else None
            if box and max(box.x - whole.right, whole.x - box.right) < near:
                (beyond,) = self.interpret([cut_patch(picture, word_in(box, light))])
                is_parted = box.overlap(region) > box.area / 5  # Half a digit looks like no digit.
                nbest = nbest.doubting(Doubt.CUT, 0 if is_parted else sigmoid(beyond.rubbish - 1))
        return nbest


def _with_mark(
    mark: Weighed, read: list[Weighed], left_out: list[LeftOut]
) -> tuple[list[Weighed], list[LeftOut]]:
    """A likely digit joins the words that are read, unless it lies in one. Any other casts doubt."""
    box, is_digit = mark[0].patch.word.box, mark[1]
    left_out = [other for other in left_out if not other[0].overlap(box)]
    words = (one.patch.box_of(one.patch.points) for one, _ in read)
    if is_digit <= _GUESSED or any(word.x < box.centre[0] < word.right for word in words):
        return read, [*left_out, (box, is_digit)]
    return sorted([*read, mark], key=lambda word: word[0].patch.word.box.centre[0]), left_out


def _has_lone_mark(nbest: NBest, no_numbers: Sequence[Word]) -> bool:
    """A lone character close beside a number may change it, as in 25 K. A word is taken for a label."""
    whole = Box.around(box for _, box in nbest.characters)
    return any(
        word.score > CLEAR
        and word.box.width < word.height
        and whole.height / 2 < word.height
        and whole.y < word.box.centre[1] < whole.bottom
        and 0 < max(word.box.x - whole.right, whole.x - word.box.right) < _NEAR * whole.height
        for word in no_numbers
    )


def _lies_sideways(nbest: NBest, no_numbers: Sequence[Word]) -> bool:
    """On its side a 0 is still a 0, but then characters that are no digits stand over or under it."""
    whole = Box.around(box for _, box in nbest.characters)
    (x, y), size = whole.centre, max(whole[2:])
    return len(nbest.characters) <= 2 and any(
        word.score > CLEAR
        and word.box.width < _STACKED * size
        and abs(word.box.centre[0] - x) < size / 2
        and size / 2 < abs(word.box.centre[1] - y) < _STACKED * size
        for word in no_numbers
    )
