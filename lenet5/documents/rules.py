"""A form's printed rules and boxes: found in its reference, and taken off a page.

Lengths are in the pixels of a cut-out.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.erasing import erased
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

PITCH = 54  # A box, or a line for writing, is about this high.
FAINT, DARK = 35, 90  # Levels of ink: the palest print, and print that no scan loses.
_TICK = 2 * PITCH // 3  # A shorter upright is a comb's tick.
PLAY = 3  # How far a page's rule may lie from the reference's.


@dataclass(frozen=True)
class Rules:
    level: np.ndarray  # These two are bool.
    upright: np.ndarray
    edges: list[float]  # The x of the boxes' sides.

    def removed(self, ink: np.ndarray) -> np.ndarray:
        """Return a page's ink without its rules. Strokes that cross or follow them stay."""
        band, rest = grown(self.level | self.upright, PLAY, PLAY), erased(ink, *self._traced)
        # A stroke along a comb's tick passes for a wider tick. Only the tick's own place is erased.
        rest = np.where(self._beside_ticks, ink, rest)
        return _without_fringes(np.where(band, rejoined(rest, ink), ink), band)

    @cached_property
    def _beside_ticks(self) -> np.ndarray:
        ticks = self.upright & ~grown(_opened(grown(self.upright, 1, 0), 1, _TICK), 1, 1)
        return (
            grown(ticks, 3 * PLAY, PLAY) & ~grown(self.upright, 1, 1) & ~grown(self.level, 0, PLAY)
        )

    @cached_property
    def _traced(self) -> tuple[list[Rule], list[Rule]]:
        return _as_rules(self.level), _as_rules(self.upright.T)


def rules_in(ink: np.ndarray, solid: np.ndarray, region: Box, boxes: int | None) -> Rules:
    """The reference may be a filled copy, whose written 1 must not be among them."""
    inked = ink > FAINT
    level = _opened(grown(inked, 0, 1), round(1.3 * PITCH), 1) & inked
    if boxes:  # Those that stand apart have short tops and bottoms, all in one row.
        short = _opened(grown(inked, 0, 1), PITCH // 2, 1) & inked
        in_row = grown(short, 0, 1)[:, region.slices[1]].mean(1) > 0.6
        in_row[region.y + region.height // 4 : region.bottom - region.height // 4] = False
        level |= short & in_row[:, None]
    nominal = np.linspace(region.x, region.right, (boxes or 1) + 1)
    pitch = min(region.width / (boxes or 1), 2 * PITCH)
    upright = _uprights(inked, level | solid, nominal, pitch, region.height)
    if not boxes:
        return Rules(level, upright, nominal.tolist())
    rows, edges = region.slices[0], []
    strength = np.quantile(ink[rows], 0.3, axis=0) + 255 * upright[rows].mean(0)
    ruled = set(np.flatnonzero((ink[rows] > FAINT / 3).mean(0) > 0.7).tolist())
    for at, x in enumerate(nominal):
        left = max(0, round(x - 0.25 * pitch))
        near = strength[left : round(x + 0.25 * pitch)]
        edges.append(edge := left + int(near.argmax()) if near.max() > FAINT / 3 else round(x))
        # The reference's scan may have lost much of a fine divider, which a page still shows.
        lost = 0 < at < boxes and upright[rows, edge - 1 : edge + 2].any(1).mean() < 0.15
        upright[rows, edge] |= lost
        # White boxes on a tinted ground are parted by bars, which are wider than a rule.
        for step in (-1, 1):
            columns = range(edge, edge + step * round(0.25 * pitch), step)
            upright[rows, list(takewhile(ruled.__contains__, columns))] = True
    return Rules(level, upright, list(map(float, edges)))


def _uprights(
    inked: np.ndarray, level: np.ndarray, sides: np.ndarray, pitch: float, height: int
) -> np.ndarray:
    """A rule is long, joins two level ones, or rises from one at a box's side or as a comb's tick."""
    wide = grown(inked | level, 1, 0)
    runs = _opened(wide, 1, PITCH // 6) & inked & ~level
    count, labels, stats, _ = cv2.connectedComponentsWithStats(runs.view(np.uint8))
    touching, is_rule, ticks = grown(level, 0, 2), np.zeros(count, bool), []
    for label, (x, y, width, length, _) in enumerate(stats.tolist()):
        if label and width <= 4 + length / 12 + PLAY:
            ends = int(touching[[y, y + length - 1], x : x + width].any(1).sum())
            at_side = np.abs(sides - x - width / 2).min() < 0.15 * pitch
            is_rule[label] = ends == 2 or (ends == 1 and at_side)
            ticks += [(label, y, length)] * (ends == 1)
    for label, y, length in ticks:
        is_rule[label] |= sum(abs(y - top) + abs(length - own) <= 2 for _, top, own in ticks) > 3
    return _opened(wide, 1, max(PITCH, height)) & inked & ~level | is_rule[labels]


def _as_rules(level: np.ndarray) -> list[Rule]:
    """Describe each level rule of a mask as a table's rules are, so that one eraser serves both."""
    count, labels = cv2.connectedComponents(grown(level, 2, 0).view(np.uint8))
    along, rules = (np.arange(level.shape[1] // STEP + 1) + 0.5) * STEP, []
    for label in range(1, count):
        y, x = np.nonzero(level & (labels == label))
        seen = (counts := np.bincount(x // STEP, minlength=len(along))) > 0
        at = np.bincount(x // STEP, y, len(along))[seen] / counts[seen]
        rules.append(Rule(np.interp(along, along[seen], at), seen, DARK))
    return rules


def _without_fringes(ink: np.ndarray, band: np.ndarray) -> np.ndarray:
    """What is left in the rules' band stays only as part of a stroke that reaches well out of it."""
    count, labels = cv2.connectedComponents(np.ascontiguousarray(ink > FAINT).view(np.uint8))
    inside, whole = (np.bincount(own, minlength=count) for own in (labels[band], labels.ravel()))
    is_stroke = 3 * inside < 2 * whole
    is_stroke[0] = False
    return ink * (~band | is_stroke[labels])


def rejoined(rest: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Put back the `ink` that closes the gaps which erasing has left in the strokes of the `rest`."""
    return np.minimum(ink, np.maximum(_bridged(rest), _bridged(rest.T).T))


def _bridged(ink: np.ndarray) -> np.ndarray:
    """Close the gaps that a level rule left in strokes, upright or slanted."""
    length = 4 * PLAY + 1
    closed = ink = np.ascontiguousarray(ink)
    for lean in (-5, -2, 0, 2, 5):
        line = np.zeros((length, length), np.uint8)
        cv2.line(line, (length // 2 - lean, 0), (length // 2 + lean, length - 1), (1,))
        closed = np.maximum(closed, cv2.morphologyEx(ink, cv2.MORPH_CLOSE, line | line[::-1, ::-1]))
    return closed


def grown(mask: np.ndarray, across: int, down: int) -> np.ndarray:
    kernel = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), kernel) > 0


def _opened(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    kernel = np.ones((height | 1, width | 1), np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel, borderValue=0) > 0
