"""A form's printed rules and boxes: found in its reference, and taken off a page.

Lengths are in the pixels of a cut-out.
"""

from dataclasses import dataclass
from itertools import takewhile

import cv2
import numpy as np

from edge_runtime.vision.box import Box

PITCH = 54  # A box, or a line for writing, is about this high.
FAINT, DARK = 35, 90  # Levels of ink: the palest print, and print that no scan loses.
PLAY = 3  # How far a page's rule may lie from the reference's.
_CORE = 0.75  # A rule's core is at least this dark, beside its middle.
_HEAVIER = 1.8  # Where a rule has this much more ink than usual, something is written on it.


@dataclass(frozen=True)
class Rules:
    level: np.ndarray  # These two are bool.
    upright: np.ndarray
    edges: list[float]  # The x of the boxes' sides.

    def removed(self, ink: np.ndarray) -> np.ndarray:
        """Return a page's ink without its rules. Strokes that cross or follow them stay."""
        level, level_mass, level_rest = _seen(ink, self.level)
        upright, upright_mass, upright_rest = (one.T for one in _seen(ink.T, self.upright.T))
        masses = np.r_[level_mass[level], upright_mass[upright], DARK]
        usual = float(np.median(masses[masses >= DARK]))  # A scan may have lost much of them.
        rest = _without_fringes(np.minimum(level_rest, upright_rest), level | upright)
        crossing = np.where(level, bridged(rest), np.where(upright, bridged(rest.T).T, 0))
        written = (
            level & _is_heavy(level_mass, usual) | upright & _is_heavy(upright_mass.T, usual).T
        )
        written &= ~(grown(level, PLAY, PLAY) & grown(upright, PLAY, PLAY))
        return np.where(written, ink, np.maximum(rest, np.minimum(ink, crossing)))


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


def _seen(ink: np.ndarray, printed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where a page has the reference's level rules, the ink across them, and the other ink.

    A rule's core is wiped. From its flanks only what runs all along is taken, for a stroke may
    lie there.
    """
    near = grown(printed, 2, PLAY)
    own = np.where(near, ink, 0).astype(np.float32, order="C")
    along = cv2.blur(own, (PITCH, 1))
    darkest = cv2.dilate(along, np.ones((2 * PLAY + 1, 1), np.uint8))
    band = grown(near & (along > np.maximum(0.4 * darkest, 6)), 0, 1)
    mass = cv2.boxFilter(np.where(band, own, 0), -1, (1, 4 * PLAY + 1), normalize=False)
    core = grown(along > _CORE * cv2.dilate(along, np.ones((4 * PLAY + 1, 1), np.uint8)), 0, 1)
    unbroken = cv2.dilate(own.astype(np.uint8), np.ones((1, 5), np.uint8))
    rule = cv2.morphologyEx(unbroken, cv2.MORPH_OPEN, np.ones((1, 3 * PITCH // 4 | 1), np.uint8))
    return band, mass, np.where(band, (ink - np.minimum(ink, rule)) * ~core, ink)


def _without_fringes(ink: np.ndarray, band: np.ndarray) -> np.ndarray:
    """What is left in the rules' band stays only as part of a stroke that reaches well out of it."""
    count, labels = cv2.connectedComponents(np.ascontiguousarray(ink > FAINT).view(np.uint8))
    inside, whole = (np.bincount(own, minlength=count) for own in (labels[band], labels.ravel()))
    is_stroke = 3 * inside < 2 * whole
    is_stroke[0] = False
    return ink * (~band | is_stroke[labels])


def _is_heavy(mass: np.ndarray, usual: float) -> np.ndarray:
    own = cv2.morphologyEx(
        np.ascontiguousarray(mass), cv2.MORPH_OPEN, np.ones((1, 3 * PITCH // 4), np.uint8)
    )
    return mass > _HEAVIER * np.maximum(own, max(usual, 2 * DARK))


def bridged(ink: np.ndarray) -> np.ndarray:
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
