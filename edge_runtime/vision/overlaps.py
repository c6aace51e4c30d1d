"""Choosing between words that cover each other: non-maximum suppression."""

import math
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from edge_runtime.vision.words import CLEAR, Word

# How well the finder sees writing of these heights, in its own pixels.
_HEIGHTS, _CLEARNESS = (4, 9, 15, 42, 65), (0.2, 0.35, 1, 1, 0.5)
_COVERED = 0.3  # Share of the smaller word from which two are rivals.
_MARGIN = 0.15  # Heights. Without it, two looks at one bare stroke might not overlap.


class _Rectangle(NamedTuple):
    """A word as a slanting rectangle."""

    left: float
    right: float
    level: float  # The y of its centre line where x is 0.
    slope: float
    height: float
    area: float


def better_of(some: list[Word], others: list[Word]) -> list[Word]:
    """Join the words of two looks. Each group of rivals comes from the look that saw it better.

    Looks part a row at different places, so choosing word by word would lose digits between them.
    """
    if not (pairs := _rivals(words := some + others)):
        return words
    groups = list(range(len(words)))

    def group_of(index: int) -> int:
        while groups[index] != index:
            index = groups[index]
        return index

    for one, other in pairs:
        groups[group_of(other)] = group_of(one)
    sides = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
    for index in range(len(words)):
        sides[group_of(index)][index >= len(some)].append(index)
    merits = [_merit(word) for word in words]

    def worth(side: list[int]) -> float:
        """The mean merit, with a bonus for holding more of a row, and more rows."""
        widths = [words[index].box.width for index in side]
        total = sum(merits[index] * width for index, width in zip(side, widths, strict=True))
        levels = [words[index].box.centre[1] / words[side[0]].height for index in side] or [0]
        return total / (sum(widths) + 1) ** 0.75 * max(1, max(levels) - min(levels)) ** 0.5

    kept = {index for both in sides.values() for index in max(both, key=worth)}
    # Within a look, a long tail may have a band of its own.
    kept -= {min(pair, key=merits.__getitem__) for pair in pairs if kept.issuperset(pair)}
    return [words[index] for index in sorted(kept)]


def _rivals(words: list[Word]) -> list[tuple[int, int]]:
    rectangles, pairs = sorted((_rectangle(word), at) for at, word in enumerate(words)), []
    for count, (one, at) in enumerate(rectangles, 1):
        for other, other_at in islice(rectangles, count, None):
            if other.left >= one.right:
                break
            last, lower = min(one.right, other.right), min(one.height, other.height)
            apart = one.level - other.level + (one.slope - other.slope) * (other.left + last) / 2
            down = min((one.height + other.height) / 2 - abs(apart), lower)
            if (last - other.left) * down > _COVERED * min(one.area, other.area):
                pairs.append((min(at, other_at), max(at, other_at)))
    return pairs


def _rectangle(word: Word) -> _Rectangle:
    (x, y), margin, slope = word.path[0], _MARGIN * word.height, word.slope
    left, right = x - margin, word.path[-1][0] + margin
    return _Rectangle(left, right, y - slope * x, slope, word.height, (right - left) * word.height)


def _merit(word: Word) -> float:
    return float(np.interp(word.seen, _HEIGHTS, _CLEARNESS)) / (1 + math.exp(CLEAR - word.score))
