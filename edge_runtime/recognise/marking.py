"""Where a line's text gets its spaces and its ? marks."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from edge_runtime.model.manifest import UNSURE
from edge_runtime.reading import Digit, Line
from edge_runtime.vision.box import Box

# Lengths are in heights of the line's digits.
_CLEAR_GAP = 0.8  # A wider gap prints as a space, unless all are alike.
_NARROWEST = 0.5  # A bare 1 takes this much room.
_WIDEST_PITCH = 2.2  # Digits that stand farther apart are never one number.
_UNEVEN = 1.45  # The widest step between evenly spaced digits, over the narrowest.
# When doubt is spread over more of a word than this, its exact places tip on a rounding error.
_SPREAD = 1 / 3


def marked_line(
    guesses: Sequence[Digit],
    confidence: float,
    sure: float,
    parted: Collection[int] = (),
    rivals: tuple[tuple[str, float], ...] = (),
) -> Line:
    """A word begins after each clear gap, and at each of `parted`."""
    unsure, boxes = _least_confident(guesses, confidence, sure), [guess.box for guess in guesses]
    starts = sorted({0, *parted, *_gaps(boxes), len(guesses)})
    words = [range(*ends) for ends in pairwise(starts)]
    for word in words:
        if len(unsure.intersection(word)) > max(1, _SPREAD * len(word)):
            unsure.update(word)
    digits = tuple(
        g if g.sure == (i not in unsure) else replace(g, sure=not g.sure)
        for i, g in enumerate(guesses)
    )
    labels = "".join([digit.label for digit in digits])
    marked = "".join([digit.label if digit.sure else UNSURE for digit in digits])
    text, best = (" ".join([each[w.start : w.stop] for w in words]) for each in (marked, labels))
    return Line(text, best, confidence, Box.around(boxes), digits, rivals=rivals)


def doubted(line: Line) -> Line:
    """Return the line with nothing of it sure."""
    digits = tuple(replace(digit, sure=False) for digit in line.digits)
    text = UNSURE if line.top else re.sub(r"\S", UNSURE, line.text)  # A class is one thing.
    return replace(line, text=text, confidence=0.0, digits=digits, number=None, rivals=())


def moved(line: Line, place: Callable[[Box], Box]) -> Line:
    digits = tuple(replace(digit, box=place(digit.box)) for digit in line.digits)
    return replace(line, box=Box.around(digit.box for digit in digits), digits=digits)


def word_starts(line: Line) -> list[int]:
    spaces = [at for at, character in enumerate(line.best) if character == " "]
    return [at - count for count, at in enumerate(spaces)]


def _least_confident(guesses: Sequence[Digit], confidence: float, sure: float) -> set[int]:
    """Set characters aside until the rest are sure together."""
    unsure, rest = set(), confidence
    for index, guess in sorted(enumerate(guesses), key=lambda item: item[1].confidence):
        if rest < sure or guess.confidence < sure or not guess.confidence:
            unsure.add(index)
            rest /= max(guess.confidence, 1e-9)
    return unsure


def _gaps(boxes: Sequence[Box]) -> list[int]:
    height = sorted(box.height for box in boxes)[2 * len(boxes) // 3]
    steps = [(b - a) / height for a, b in pairwise([x + width / 2 for x, _, width, _ in boxes])]
    if len(steps) > 1 and max(steps) < min(_WIDEST_PITCH, _UNEVEN * min(steps)):
        return []
    widths = [max(box.width / height, _NARROWEST * (box.height > height / 2)) for box in boxes]
    gaps = (step - (a + b) / 2 for step, (a, b) in zip(steps, pairwise(widths), strict=True))
    return [index for index, gap in enumerate(gaps, 1) if gap > _CLEAR_GAP]
