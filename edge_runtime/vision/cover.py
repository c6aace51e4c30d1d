"""Whether something lies where a word's next digit would: a hand, a card, or the sheet's edge.

The finder sees this too, but misses a pale cover. A step in the paper's level does not.
"""

import numpy as np

# Lengths are in a patch's pixels, where a word is 30 high.
_REACH = 20  # Past the ink.
_EDGE = 6  # A step is no wider, where light that falls off is.
_STEP = 0.09  # Of the paper's level.


def is_covered(paper: np.ndarray, first: int, last: int, inside: slice) -> bool:
    """`paper` is a patch without its strokes, whose ink lies from column `first` to `last`.

    The columns `inside` are within the picture.
    """
    level = paper[len(paper) // 2].tolist()
    right = range(max(last - _EDGE, inside.start), min(last + _REACH, inside.stop))
    left = range(min(first + _EDGE, inside.stop - 1), max(first - _REACH, inside.start - 1), -1)
    return any(
        _steps([level[x] for x in way], int(max(paper[0, way[0]], paper[-1, way[0]])))
        for way in (left, right)
        if len(way) > _EDGE
    )


def _steps(level: list[int], around: int) -> bool:
    start, end = level[0], level[-1]
    if abs(end - start) <= _STEP * start:
        return False
    if start < end < (1 + _STEP) * around:  # A highlighter's stroke ends here.
        return False
    return any(abs(a - b) > _STEP * start for a, b in zip(level, level[_EDGE:], strict=False))
