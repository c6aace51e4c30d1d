"""Where a line's text gets its spaces and its ? marks."""

from collections.abc import Sequence
from itertools import pairwise

from edge_runtime.model.manifest import UNSURE
from edge_runtime.reading import Digit, Line
from edge_runtime.vision.box import Box

_CLEAR_GAP = 0.8  # Heights. A wider gap prints as a space.
# When doubt is spread over more of a word than this, its exact places tip on a rounding error.
_SPREAD = 1 / 3


def marked_line(guesses: Sequence[Digit], confidence: float, sure: float) -> Line:
    unsure, words = _least_confident(guesses, confidence, sure), _words(guesses)
    for word in words:
        if len(unsure.intersection(word)) > max(1, _SPREAD * len(word)):
            unsure.update(word)
    digits = tuple(
        Digit(g.label, i not in unsure, g.confidence, g.box) for i, g in enumerate(guesses)
    )
    text = " ".join("".join(UNSURE if i in unsure else digits[i].label for i in w) for w in words)
    best = " ".join("".join(digits[i].label for i in word) for word in words)
    return Line(text, best, confidence, Box.around(digit.box for digit in digits), digits)


def _least_confident(guesses: Sequence[Digit], confidence: float, sure: float) -> set[int]:
    """Set characters aside until the rest are sure together."""
    unsure, rest = set(), confidence
    for index, guess in sorted(enumerate(guesses), key=lambda item: item[1].confidence):
        if rest < sure or guess.confidence < sure or not guess.confidence:
            unsure.add(index)
            rest /= max(guess.confidence, 1e-9)
    return unsure


def _words(guesses: Sequence[Digit]) -> list[range]:
    gap = _CLEAR_GAP * max(guess.box.height for guess in guesses)
    starts = [i for i, (a, b) in enumerate(pairwise(guesses), 1) if b.box.x - a.box.right > gap]
    return [range(*ends) for ends in pairwise([0, *starts, len(guesses)])]
