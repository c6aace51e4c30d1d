"""Chaining words into lines, on a page that may be tilted."""

from collections.abc import Sequence
from statistics import median

from edge_runtime.recognise.interpretation import Interpretation

_MAX_TILT = 0.33  # As a slope: a little over 18 degrees.
_DRIFT = 0.62  # Heights by which a word may stray from its line.
_SIZES = 2.6  # Words of one line differ in height by less than this factor.


def chain(words: Sequence[Interpretation]) -> list[list[Interpretation]]:
    """Return lines from top to bottom, each from left to right."""
    words = sorted(words, key=lambda one: one.word.box.x)
    tilt = _tilt(words)

    def level(one: Interpretation) -> float:
        x, y = one.word.box.centre
        return y - tilt * x

    def stray(line: list[Interpretation], one: Interpretation) -> float:
        last = line[-1]
        low, high = sorted((last.word.height, one.word.height))
        if high > _SIZES * low or one.word.box.centre[0] < last.word.box.right:
            return _DRIFT
        expected = (level(last) + level(line[-min(len(line), 2)])) / 2
        return min(abs(level(one) - expected), abs(level(one) - level(last))) / ((low + high) / 2)

    lines: list[list[Interpretation]] = []
    for one in words:
        nearest = min(lines, key=lambda line: stray(line, one), default=None)
        if nearest and stray(nearest, one) < _DRIFT:
            nearest.append(one)
        else:
            lines.append([one])
    return sorted(lines, key=lambda line: sum(map(level, line)) / len(line))


def _tilt(words: Sequence[Interpretation]) -> float:
    """The median slope, along long words and from each word to its neighbour on the right."""
    slopes = [0.0] + [one.slope for one in words if one.word.box.width > 2.5 * one.word.height] * 2
    centres = [one.word.box.centre for one in words]
    for index, (x, y) in enumerate(centres):
        reach = 0.9 * words[index].word.height
        for other_x, other_y in centres[index + 1 : index + 30]:
            if abs(other_y - y) < min(reach, _MAX_TILT * (other_x - x)):
                slopes.append((other_y - y) / (other_x - x))
                break
    return median(slopes)
