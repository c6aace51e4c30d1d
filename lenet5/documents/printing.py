"""A form's own print around a region, and a page without it.

The reference may be a filled copy. So only its rules are taken for print outright. Its other
marks can be print only where the page shows them too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, paper_of
from lenet5.documents.rules import DARK, FAINT, PITCH, PLAY, grown, rejoined, rules_in

_WIDEST_STROKE = 17
_MARK = 1.3 * FAINT  # The level of ink from which the reference has a mark.
_SOLID = 0.55  # An area that is this much darker than the paper is printed black.
_SHIFT = 9  # How far a region may lie from where its page's alignment puts it.
_TALL = 0.3 * PITCH  # The least height of a written digit.
_DOT, _DOTTED = 0.15 * PITCH, 8  # The size of a dot, and how many make a dotted line.
_SMUDGE = 0.25 * PITCH  # To erase a smaller mark from under a stroke would only cut the stroke.
_REPEATED, _LACKING = 0.85, 0.65  # Shares of a mark that a page shows.
_HEAVIER = 1.7  # A dot with this much more ink than the others has a point written on it.
_SEEN = 0.4  # With less of the print in some part of a region, something lies over it.


@dataclass(frozen=True)
class Cutout:
    """A region of a page and its surroundings, laid exactly over the reference's."""

    paper: np.ndarray
    ink: np.ndarray  # Ink high, without the rules.
    repeated: np.ndarray  # bool, for each of the reference's marks: whether it is here too,
    alone: np.ndarray  # and touches nothing else or is one dot of a line.
    covered: bool
    lacks_writing: bool  # The reference has a mark of a digit's size that is not here.
    adds_writing: bool


class Print:
    def __init__(self, grey: np.ndarray, region: Box, boxes: int | None = None) -> None:
        """`grey` is the reference around a `region` of it."""
        self._region = region
        paper, ink = _separated(grey)
        self._solid = grown(paper < _SOLID * np.median(paper[region.slices]), 2, 2)
        self.rules = rules_in(ink, self._solid, region, boxes)
        ruled = self.rules.level | self.rules.upright
        loose = (ink > _MARK) & ~grown(ruled | self._solid, 2, 2)
        count, self._marks, stats, _ = cv2.connectedComponentsWithStats(loose.view(np.uint8))
        self.boxes, self._areas = [Box(*one[:4].tolist()) for one in stats], stats[:, 4]
        self._ink = cv2.dilate(ink, np.ones((2 * PLAY + 1,) * 2, np.uint8))
        # These have a bool for each mark. The first stands for the paper.
        is_mark = np.arange(count) > 0
        self.dark = is_mark & (self._counts(ink > DARK) > 0)
        self._inside = is_mark & self.marks_in([region])
        self.tall = self.dark & self._inside & (stats[:, 3] > _TALL)
        self._large = stats[:, 2:4].max(1) > _SMUDGE
        self._masses = self._mass(ink)
        self.dots = _dotted(is_mark & (stats[:, 2:4].max(1) < _DOT), stats[:, 1], self._masses)
        near = np.zeros(ink.shape, bool)
        near[region.grown(_SHIFT, _SHIFT, ink.shape).slices] = True
        # What may be writing counts for less when a page is laid over the reference.
        anchor = np.minimum(ink, DARK) * np.where(near & ~ruled, 0.4, 1).astype(np.float32)
        self._anchor = anchor[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
        self._witness = ruled & (ink > DARK) & near

    def marks_in(self, boxes: Sequence[Box]) -> np.ndarray:
        """Return for each of the reference's marks whether it lies in one of `boxes`."""
        return np.array([any(b.overlap(own) > own.area / 3 for b in boxes) for own in self.boxes])

    def shift(self, grey: np.ndarray) -> tuple[int, int]:
        """Return how far this part of a page lies from the reference's, as when it is curled."""
        if self._anchor.sum() < DARK * PITCH / 2:
            return 0, 0
        ink = cv2.blur(np.minimum(_separated(grey)[1], DARK).astype(np.float32), (3, 3))
        scores = cv2.matchTemplate(ink, self._anchor, cv2.TM_CCORR)
        # Along a lone rule all places fit, so the nearest wins.
        away = np.hypot(*np.mgrid[-_SHIFT : _SHIFT + 1, -_SHIFT : _SHIFT + 1])
        x, y = cv2.minMaxLoc(scores * (1 - 0.012 * away))[3]
        return x - _SHIFT, y - _SHIFT

    def cutout(self, grey: np.ndarray) -> Cutout:
        paper, ink = _separated(grey)
        shown = self._counts(grown(ink > 0.7 * FAINT, 2, 2)) / self._areas
        repeated = shown >= _REPEATED
        if (dots := self.dots & repeated).any():
            gains = self._mass(ink) / self._masses
            repeated &= ~dots | (gains < _HEAVIER * np.median(gains[dots]))
        covered = self._is_covered(grown(ink > FAINT / 2, PLAY, PLAY) | self._solid)
        ink[self._solid] = 0
        paper[self._solid] = np.median(paper[self._region.slices])
        ink = self.rules.removed(ink)
        added = (ink > _MARK) & ~grown(self._marks > 0, PLAY, PLAY)
        alone = repeated & (self._counts(grown(added, PLAY + 1, PLAY + 1)) == 0)
        if (shown[self.dots] >= _REPEATED).sum() > _LACKING * self.dots.sum():
            alone |= repeated & self.dots
        # Smudges on the reference lie under a page's strokes only by chance. Print is all there.
        if (shown * self._areas)[self._inside].sum() < _REPEATED * self._areas[self._inside].sum():
            repeated = alone
        repeated &= alone | self._large
        lacks = bool((self.tall & (shown < _LACKING)).any())
        adds = bool(added[self._region.slices].sum() > 2 * _TALL)
        return Cutout(paper, ink, repeated, alone, covered, lacks, adds)

    def without(self, cutout: Cutout, erased: np.ndarray) -> np.ndarray:
        """Return the ink without these marks of the reference. What is far darker than they stays."""
        marks = grown(erased[self._marks] & (self._marks > 0), PLAY, PLAY)
        if not marks.any():
            return cutout.ink
        marks &= ~grown(~erased[self._marks] & (self._marks > 0), 2, 2)
        rest = np.where(marks & (cutout.ink < 2.0 * self._ink), 0, cutout.ink).astype(np.uint8)
        return rejoined(rest, cutout.ink)

    def _counts(self, pixels: np.ndarray) -> np.ndarray:
        return np.bincount(self._marks[pixels], minlength=len(self._areas))

    def _mass(self, ink: np.ndarray) -> np.ndarray:
        """The ink in and about each mark."""
        about = cv2.blur(ink.astype(np.float32), (2 * PLAY + 1,) * 2)
        return np.bincount(self._marks.ravel(), about.ravel()) + 1

    def _is_covered(self, shown: np.ndarray) -> bool:
        window = np.ones(PITCH // 2)
        due, seen = (np.convolve(m.sum(0), window) for m in (self._witness, self._witness & shown))
        return bool(((seen < _SEEN * due) & (due >= PITCH / 3)).any())


def _separated(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    paper = paper_of(cv2.GaussianBlur(grey, (3, 3), 0), _WIDEST_STROKE)
    return paper, ink_of(grey, paper)


def _dotted(small: np.ndarray, tops: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Return which small marks make a dotted line. A point that is written among them is heavier."""
    in_row = np.convolve(np.bincount(tops[small], minlength=tops.max() + 5), np.ones(5), "same")
    dots = small & (in_row[tops] >= _DOTTED)
    return dots & (masses < _HEAVIER * np.median(masses[dots])) if dots.any() else dots
