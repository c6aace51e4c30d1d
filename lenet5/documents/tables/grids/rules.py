"""A page's rules. They are traced downwards; those that run across, on the page's transpose."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from lenet5.documents.tables.grids.ridges import STEP, chains_of, slope_of

_ZIGZAG = 1.0  # Pixels off its smooth course, on average. A stack of leaning 1s has more.
_DASH = 11  # Pixels. Shorter gaps are closed in a dashed rule.
_SHORTEST, _LONG = 7, 24  # Knots. No stroke of ordinary writing is so long.
_FADED = 0.3  # Of a rule's darkness.
_UNBROKEN, _CLEAR = 0.9, 0.6  # Shares of its length with ink on it, and with paper beside it.
_MOST_RULES = 250


@dataclass(frozen=True)
class Rule:
    """Knot k lies (k + 0.5) * STEP pixels along the page."""

    at: np.ndarray  # float [knots]: how far aside it lies. Past its ends this is a guess.
    seen: np.ndarray  # bool [knots].
    darkness: float
    gap: int = 1  # Pixels that its dashes may lie apart.

    @property
    def first(self) -> int:
        return int(self.seen.argmax())

    @property
    def last(self) -> int:
        return len(self.seen) - 1 - int(self.seen[::-1].argmax())

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    def aside(self, along: np.ndarray | float) -> np.ndarray:
        return np.interp(along, (np.arange(len(self.at)) + 0.5) * STEP, self.at)

    def beside(self, pixels: float) -> "Rule":
        """A parallel that is not drawn."""
        return Rule(self.at + pixels, np.zeros_like(self.seen), 0)

    @property
    def points(self) -> np.ndarray:
        """float [knots, 2]: aside and along."""
        return np.column_stack([self.at, (np.arange(len(self.at)) + 0.5) * STEP])


class Rules(NamedTuple):
    """In no order."""

    across: list[Rule]
    down: list[Rule]

    @property
    def long(self) -> "Rules":
        return Rules(*([rule for rule in side if rule.length >= _LONG] for side in self))


def rules_of(ink: np.ndarray) -> Rules:
    return Rules(_traced(cv2.transpose(ink)), _traced(ink))


def dashed_rules_of(ink: np.ndarray) -> Rules:
    def traced(ink: np.ndarray) -> list[Rule]:
        closed = cv2.morphologyEx(
            cv2.dilate(ink, np.ones((1, 2), np.uint8)),
            cv2.MORPH_CLOSE,
            np.ones((_DASH, 1), np.uint8),
        )
        if not (rules := _traced(closed)):
            return []
        # Closing the gaps also joins the strokes of writing, which are darker than dashes.
        longest = max(rule.length for rule in rules)
        usual = np.quantile([rule.darkness for rule in rules if 3 * rule.length > longest], 0.6)
        return [replace(rule, gap=_DASH) for rule in rules if rule.darkness < 1.4 * usual]

    return Rules(traced(cv2.transpose(ink)), traced(ink))


def _traced(ink: np.ndarray) -> list[Rule]:
    if min(ink.shape) < _SHORTEST * STEP:
        return []
    rules = []
    for own, at in chains_of(ink):
        if len(own) >= _SHORTEST and (rule := _checked(ink, own, at)):
            rules.append(rule)
    return rules[:_MOST_RULES]


def _checked(ink: np.ndarray, knots: np.ndarray, places: np.ndarray) -> Rule | None:
    """Return a rule, unless its ink is broken or crowded, as that of a line of writing is."""
    every = np.arange(len(ink) // STEP)
    slope = slope_of(np.array([knots, places]))
    level = np.interp(every, knots, places - slope * knots).astype(np.float32)
    level = cv2.blur(cv2.medianBlur(level[None], 5), (3, 1), borderType=cv2.BORDER_REPLICATE)[0]
    at = level + slope * every
    if np.abs(at[knots] - places).mean() > _ZIGZAG:
        return None
    along = (knots[:, None] * STEP + np.arange(STEP)).ravel()
    middle = np.interp(along, (every + 0.5) * STEP, at).round().astype(int)
    across = ink[
        along, (middle + np.array([[-2], [-1], [0], [1], [2], [-8], [8]])).clip(0, ink.shape[1] - 1)
    ]
    own = across[:5].max(0)
    # A pen's rule ends where it does, also if a line of the paper or a crease goes on from there.
    levels = cv2.medianBlur(np.sort(own.reshape(-1, STEP))[None, :, STEP // 2].copy(), 5)[0]
    dark = levels > _FADED * int(np.sort(levels)[len(levels) * 3 // 4])
    if dark.sum() < _SHORTEST:
        return None
    across, own, knots = across[:, dark.repeat(STEP)], own[dark.repeat(STEP)], knots[dark]
    darkness = float(np.sort(own)[len(own) // 2])
    usual = levels[dark].repeat(STEP)
    unbroken = np.mean(own > 0.4 * np.minimum(usual, darkness))
    clear = np.mean(across[5:].min(0) < 0.5 * own)
    if unbroken < _UNBROKEN or clear < _CLEAR:
        return None
    seen = np.zeros(len(every), bool)
    seen[knots] = True
    # A ridge needs ink before and after it, so a rule is a knot longer at each end.
    seen[[max(knots[0] - 1, 0), min(knots[-1] + 1, len(seen) - 1)]] = True
    return Rule(at, seen, darkness)
