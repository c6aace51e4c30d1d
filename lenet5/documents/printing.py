"""A form's own print around a region, and a page without it.

The reference may be a filled copy. So only its rules are taken for print outright. Its other
marks are print where the page shows them too, and the caller says which of them may be writing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, paper_of

# Lengths are in the pixels of a cut-out, in which a box or a line for writing is about this high.
PITCH = 54
_WIDEST_STROKE = 17
_FAINT, _DARK = 35, 90  # Levels of ink: the palest print, and print that no scan loses.
_SOLID = 0.55  # An area that is this much darker than the paper is printed black.
_SHIFT = 9  # How far a region may lie from where its page's alignment puts it.
_PLAY = 3  # How far a rule may then lie from the reference's.
_TALL = 0.3 * PITCH  # The least height of a written digit.
_REPEATED = 0.85  # The share of a mark that a page must show.
_SEEN = 0.4  # With less of the print in some part of a region, something lies over it.


@dataclass(frozen=True)
class Cutout:
    """A region of a page and its surroundings, laid exactly over the reference's."""

    paper: np.ndarray
    ink: np.ndarray  # Ink high, without the rules.
    repeated: np.ndarray  # bool, for each of the reference's marks: whether it is here too,
    alone: np.ndarray  # and touches nothing else.
    covered: bool
    lacks_writing: bool  # The reference has a mark of a digit's size that is not here.
    adds_writing: bool


class Print:
    def __init__(self, grey: np.ndarray, region: Box, boxes: int | None = None) -> None:
        """`grey` is the reference around a `region` of it."""
        self.region = region
        paper, ink = _separated(grey)
        self._solid = _grown(paper < _SOLID * np.median(paper[region.slices]), 2, 2)
        inked = ink > _FAINT
        self._level = _opened(_grown(inked, 0, 1), round(1.3 * PITCH), 1) & inked
        self._upright, self.edges = _uprights(ink, self._level | self._solid, region, boxes)
        rules = self._level | self._upright
        loose = (ink > 1.3 * _FAINT) & ~_grown(rules | self._solid, 2, 2)
        _, self._marks, stats, _ = cv2.connectedComponentsWithStats(loose.view(np.uint8))
        self._boxes, self._areas = [Box(*one[:4].tolist()) for one in stats], stats[:, 4]
        self._ink = cv2.dilate(ink, np.ones((5, 5), np.uint8))
        self._dark = np.bincount(self._marks[ink > _DARK], minlength=len(stats)) > 0
        self._tall = self._dark & [
            b.height > _TALL and region.overlap(b) > b.area / 2 for b in self._boxes
        ]
        self._tall[0] = False
        # What a page is laid over: not what a filled reference has in and near the region.
        near = np.zeros(ink.shape, bool)
        near[region.grown(_SHIFT, _SHIFT, ink.shape).slices] = True
        self._anchor = np.where(near & ~rules, 0, ink).astype(np.float32)
        self._witness = rules & (ink > _DARK) & near

    def marks_in(self, boxes: Sequence[Box], pale: bool) -> np.ndarray:
        """Return for each of the reference's marks whether it lies in one of `boxes`.

        Unless `pale`, only dark ones count: boxes often hold pale hints, such as D D M M.
        """
        inside = [any(box.overlap(own) > own.area / 3 for box in boxes) for own in self._boxes]
        return (self._dark | pale) & inside

    def shift(self, grey: np.ndarray) -> tuple[int, int]:
        """Return how far this part of a page lies from the reference's, as when it is curled."""
        ink = np.minimum(_separated(grey)[1], _DARK).astype(np.float32)
        anchor = np.minimum(self._anchor[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT], _DARK)
        if anchor.sum() < _DARK * PITCH:
            return 0, 0
        scores = cv2.matchTemplate(cv2.blur(ink, (3, 3)), anchor, cv2.TM_CCORR)
        # Along a lone rule all places fit, so the nearest wins.
        away = np.hypot(*np.mgrid[-_SHIFT : _SHIFT + 1, -_SHIFT : _SHIFT + 1])
        x, y = cv2.minMaxLoc(scores * (1 - 0.012 * away))[3]
        return x - _SHIFT, y - _SHIFT

    def cutout(self, grey: np.ndarray) -> Cutout:
        paper, ink = _separated(grey)
        shown = _grown(ink > _FAINT, 1, 1)
        repeated = (
            np.bincount(self._marks[shown], minlength=len(self._areas)) >= _REPEATED * self._areas
        )
        covered = self._is_covered(_grown(ink > _FAINT / 2, _PLAY, _PLAY) | self._solid)
        ink[self._solid] = 0
        paper[self._solid] = np.median(paper[self.region.slices])
        level, upright = _rules_on(ink, self._level), _rules_on(ink.T, self._upright.T).T
        rest = np.where(level | upright, 0, ink).astype(np.uint8)
        # A stroke that crosses a rule goes on at its other side.
        crossing = np.where(level, _bridged(rest), 0) | np.where(
            upright & ~level, _bridged(rest.T).T, 0
        )
        ink = np.maximum(rest, np.minimum(ink, crossing))
        added = (ink > 1.3 * _FAINT) & ~_grown(self._marks > 0, 2, 2)
        touched = np.bincount(self._marks[_grown(added, 3, 3)], minlength=len(self._areas)) > 0
        lacks = bool((self._tall & ~repeated).any())
        adds = bool((added & (ink > _DARK))[self.region.slices].sum() > _TALL)
        return Cutout(paper, ink, repeated, repeated & ~touched, covered, lacks, adds)

    def without(self, cutout: Cutout, erased: np.ndarray) -> np.ndarray:
        """Return the ink without these marks of the reference. What is far darker than they stays."""
        marks = _grown(erased[self._marks] & (self._marks > 0), 2, 2)
        if not marks.any():
            return cutout.ink
        rest = np.where(marks & (cutout.ink < 2.0 * self._ink), 0, cutout.ink).astype(np.uint8)
        return np.minimum(cutout.ink, np.maximum(_bridged(rest), _bridged(rest.T).T))

    def _is_covered(self, shown: np.ndarray) -> bool:
        window = np.ones(PITCH // 2)
        due, seen = (np.convolve(m.sum(0), window) for m in (self._witness, self._witness & shown))
        return bool(((seen < _SEEN * due) & (due >= PITCH / 2)).any())


def _separated(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    paper = paper_of(cv2.GaussianBlur(grey, (3, 3), 0), _WIDEST_STROKE)
    return paper, ink_of(grey, paper)


def _uprights(
    ink: np.ndarray, level: np.ndarray, region: Box, boxes: int | None
) -> tuple[np.ndarray, list[float]]:
    """Return the upright rules, and the x of the boxes' edges. A written 1 must not be among them."""
    inked = (ink > _FAINT) | level
    runs = _opened(_grown(inked, 1, 0), 1, PITCH // 6) & inked & ~level
    count, labels, stats, _ = cv2.connectedComponentsWithStats(runs.view(np.uint8))
    straight = _opened(_grown(inked, 1, 0), 1, max(PITCH, region.height)) & inked & ~level
    nominal = np.linspace(region.x, region.right, (boxes or 1) + 1)
    pitch = min(region.width / (boxes or 1), 2 * PITCH)
    touching = _grown(level, 0, 2)
    is_rule, ticks = np.zeros(count, bool), []
    for label, (x, y, width, height, _) in enumerate(stats.tolist()):
        if label and width <= 4 + height / 12 + _PLAY:
            ends = int(touching[y, x : x + width].any()) + int(
                touching[y + height - 1, x : x + width].any()
            )
            at_edge = np.abs(nominal - x - width / 2).min() < 0.15 * pitch
            is_rule[label] = ends == 2 or (ends == 1 and at_edge)
            ticks += [(label, y, height)] * (ends == 1)
    for label, y, height in ticks:  # Those of a comb are all alike.
        is_rule[label] |= sum(abs(y - top) + abs(height - own) <= 2 for _, top, own in ticks) > 3
    rules = straight | is_rule[labels]
    edges = nominal.tolist()
    if boxes:
        rows = region.slices[0]
        # A scan can lose much of a fine divider, which a page may still show.
        strength = np.quantile(ink[rows], 0.3, axis=0) + 255 * rules[rows].mean(0)
        for at, x in enumerate(nominal):
            left = max(0, round(x - 0.25 * pitch))
            near = strength[left : round(x + 0.25 * pitch)]
            found = left + int(near.argmax()) if near.max() > _FAINT / 3 else round(x)
            edges[at] = found
            if (0 < at < boxes and rules[rows, found - 1 : found + 2].any(1).mean() < 0.15) or (
                near.max() > _FAINT / 3 and (ink[rows, found] > _FAINT / 3).mean() > 0.7
            ):
                rules[rows, found] = True
    return rules, edges


def _rules_on(ink: np.ndarray, printed: np.ndarray) -> np.ndarray:
    """Return where a page has the level rules that the reference has at `printed`."""
    near = _grown(printed, 2, _PLAY)
    along = cv2.blur(np.where(near, ink, 0).astype(np.float32), (PITCH, 1))
    darkest = cv2.dilate(along, np.ones((2 * _PLAY + 1, 1), np.uint8))
    return _grown(near & (along > np.maximum(0.4 * darkest, 6)), 0, 1)


def _bridged(ink: np.ndarray) -> np.ndarray:
    """Close the gaps that a level rule left in strokes, upright or slanted."""
    length = 4 * _PLAY + 1
    bridged = ink = np.ascontiguousarray(ink)
    for lean in (-5, -2, 0, 2, 5):
        line = np.zeros((length, length), np.uint8)
        cv2.line(line, (length // 2 - lean, 0), (length // 2 + lean, length - 1), 1)
        bridged = np.maximum(
            bridged, cv2.morphologyEx(ink, cv2.MORPH_CLOSE, line | line[::-1, ::-1])
        )
    return bridged


def _grown(mask: np.ndarray, across: int, down: int) -> np.ndarray:
    kernel = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), kernel) > 0


def _opened(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    kernel = np.ones((height | 1, width | 1), np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel, borderValue=0) > 0
