"""Several frames' readings of one line, as one reading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from edge_runtime.reading import Digit, Line
from edge_runtime.recognise.marking import marked_line, word_starts


def spelling(line: Line) -> str:
    return line.best.replace(" ", "")


def combine(lines: Sequence[Line], sure: float) -> Line:
    """Return the likeliest text, in the place where it was last seen.

    Frames of one scene share their mistakes, so confidences are averaged and not multiplied.
    In that mean a frame weighs the square of its confidence: a blurred one hardly counts, while a
    clear one that disagrees counts in full. The vote for the text is milder, because a hand that
    hides the hardest digit leaves a frame that is clearer than the whole ones.
    """
    spelt = [(spelling(line), line) for line in lines]
    votes = defaultdict[str, float](float)
    for one, line in spelt:
        votes[one] += line.confidence
    text = max(votes, key=lambda one: votes[one])
    weights = [line.confidence**2 + 1e-9 for line in lines]
    confidence = fmean([line.confidence * (one == text) for one, line in spelt], weights)
    latest = next(line for one, line in reversed(spelt) if one == text)
    alike = [
        (line, w) for line, w in zip(lines, weights, strict=True) if len(line.digits) == len(text)
    ]
    share = sum(weight for _, weight in alike)

    def support(index: int, label: str) -> float:
        found = ((line.digits[index], weight) for line, weight in alike)
        return (
            sum(digit.confidence * weight for digit, weight in found if digit.label == label)
            / share
        )

    digits = [Digit(d.label, True, support(i, d.label), d.box) for i, d in enumerate(latest.digits)]
    rivals = defaultdict[str, float](float)
    for (one, line), weight in zip(spelt, weights, strict=True):
        for rival, chance in line.rivals or [(one, line.confidence)]:
            rivals[rival] += chance * weight / sum(weights)
    ranked = sorted(rivals.items(), key=lambda rival: (rival[0] != text, -rival[1]))
    line = marked_line(digits, confidence, sure, word_starts(latest))
    return replace(line, rivals=tuple(ranked))
