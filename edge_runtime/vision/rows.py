"""Chaining words into rows, on a page that may be tilted."""

from collections.abc import Sequence
from statistics import median

from edge_runtime.vision.words import Word

_MAX_TILT = 0.33  # As a slope: a little over 18 degrees.
_DRIFT = 0.62  # Heights by which a word may stray from its row.
_SIZES = 2.2  # Words of one row differ in height by less than this factor.


def rows_of(words: Sequence[Word], leading: Sequence[bool]) -> list[list[int]]:
    """Return the words' numbers in rows, from top to bottom and from left to right.

    Only `leading` words make a row. The others may join one.
    """
    boxes = [word.box for word in words]
    order = sorted(range(len(words)), key=lambda index: boxes[index].x)
    tilt = _tilt([words[index] for index in order if leading[index]])
    centres, heights = [box.centre for box in boxes], [word.height for word in words]
    levels = [y - tilt * x for x, y in centres]

    def stray(index: int, other: int) -> float:
        one, two = heights[index], heights[other]
        if (apart := 2 * abs(levels[index] - levels[other]) / (one + two)) >= _DRIFT:
            return _DRIFT
        is_stacked = boxes[other].x < centres[index][0] < boxes[other].right
        return _DRIFT if is_stacked or max(one, two) > _SIZES * min(one, two) else apart

    rows: list[list[int]] = []
    for index in (index for index in order if leading[index]):
        strays = [min(stray(index, other) for other in row[-2:]) for row in rows]
        if min(strays, default=_DRIFT) < _DRIFT:
            rows[strays.index(min(strays))].append(index)
        else:
            rows.append([index])
    rows.sort(key=lambda row: sum(levels[index] for index in row) / len(row))
    joined = [list(row) for row in rows]
    for index in (index for index in order if rows and not leading[index]):
        beside = (min(row, key=lambda other: abs(boxes[other].x - boxes[index].x)) for row in rows)
        strays = [stray(index, other) for other in beside]
        if min(strays) < _DRIFT:
            joined[strays.index(min(strays))].append(index)
    return [sorted(row, key=lambda index: boxes[index].x) for row in joined]


def _tilt(words: Sequence[Word]) -> float:
    """The median slope, along long words and from each word to its neighbour on the right."""
    boxes = [word.box for word in words]
    slopes = [0.0] + [
        w.slope for w, b in zip(words, boxes, strict=True) if b.width > 2.5 * w.height
    ] * 2
    centres = [box.centre for box in boxes]
    for index, (x, y) in enumerate(centres):
        for other_x, other_y in centres[index + 1 : index + 30]:
            if abs(other_y - y) < min(0.9 * words[index].height, _MAX_TILT * (other_x - x)):
                slopes.append((other_y - y) / (other_x - x))
                break
    return median(slopes)
