"""What a user's numbers are usually like, which can settle a close call between two texts."""

import math
import re
from collections.abc import Iterable

from edge_runtime.model.manifest import DIGIT, Habits

# A text must be at least this likely beside the likeliest. So one that has 0.8 of all paths stands,
# and a meter that rolls over to digits that it never showed is read as it is.
_CLOSE = 0.25
_LAYOUT_POWER, _DIGIT_POWER = 0.3, 0.7  # Under 1, since the network has learnt some of this too.
_UNSEEN_LAYOUT, _UNSEEN_DIGIT = 0.5, 2  # Added to each count.
_DIGITS = re.compile("[0-9]")


def count_habits(words: Iterable[str]) -> Habits:
    habits: Habits = {}
    for word in words:
        if digits := _DIGITS.findall(word):
            places = habits.setdefault(_DIGITS.sub(DIGIT, word), [[0] * 10 for _ in digits])
            for counts, digit in zip(places, digits, strict=True):
                counts[int(digit)] += 1
    return habits


def preferred(shares: dict[str, float], habits: Habits) -> str:
    """Choose among texts, given each one's share of the paths."""
    least = _CLOSE * max(shares.values())
    close = [text for text, share in shares.items() if share >= least]
    if len(close) == 1 or not habits:
        return max(close, key=shares.__getitem__)
    return max(close, key=lambda text: shares[text] * _usual(text, habits))


def _usual(text: str, habits: Habits) -> float:
    places = habits.get(_DIGITS.sub(DIGIT, text), [])
    seen = sum(places[0]) if places else 0
    over_chance = math.prod(
        (counts[int(digit)] + _UNSEEN_DIGIT) / (seen / 10 + _UNSEEN_DIGIT)
        for counts, digit in zip(places, _DIGITS.findall(text), strict=False)
    )
    return (seen + _UNSEEN_LAYOUT) ** _LAYOUT_POWER * over_chance**_DIGIT_POWER
