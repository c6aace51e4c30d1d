"""One look at a meter: a line's n-best list as evidence about its value."""

from typing import NamedTuple

from edge_runtime.decide.decision import nbest_of_line
from edge_runtime.decide.nbest import digits_of
from edge_runtime.number import NumberRules, places_of
from edge_runtime.reading import Line
from edge_runtime.video import belief
from edge_runtime.video.course import Estimate

_CLEAR_DIGITS = 3  # A look that leaves no more of the last digits in doubt is a clear one.
_ALLOWED = 0.05  # The probability from which a look allows for a value.
_LEGIBLE = 0.5  # A look in which no digit has this confidence says nothing.


class Look(NamedTuple):
    line: Line
    texts: dict[int, str]  # How the picture spells each value, which is in steps of the last digit.
    evidence: belief.Mixture
    own: Estimate  # What it says by itself.
    is_clear: bool

    def is_like(self, other: "Look") -> bool:
        """Whether they may be two readings of one picture, since each allows for the other's best."""
        mine, theirs = next(iter(self.texts)), next(iter(other.texts))
        allowed = (
            belief.probability(self.evidence, theirs, theirs),
            belief.probability(other.evidence, mine, mine),
        )
        return mine == theirs or min(allowed) > _ALLOWED


def look_of(line: Line, numbers: NumberRules, sure: float) -> Look | None:
    """Return nothing for a line whose best guess is no number, or is illegible."""
    nbest = nbest_of_line(line).calibrated()
    if (best := numbers.number(nbest.best)) is None or not nbest.trust:
        return None
    written = 0 if isinstance(best, int) else places_of(nbest.best)
    places = written if numbers.decimals is None else numbers.decimals
    texts, values = dict[int, str](), dict[int, float]()
    for text, probability in nbest.texts.items():
        if (number := numbers.number(text)) is not None:
            texts.setdefault(steps := round(number * 10**places), text)
            values[steps] = values.get(steps, 0) + probability * nbest.trust
    count = len(digits_of(nbest.best))
    confidences = [digit.confidence for digit in line.digits if digit.label.isdigit()]
    confidences = confidences or [line.confidence] * count
    if max(confidences, default=0) < _LEGIBLE:
        return None
    evidence = belief.evidence_of(values, confidences)
    low, high = (next(iter(values)),) * 2 if line.sure else belief.bounds(evidence, 1 - sure)
    own = Estimate(number_of(low, places), number_of(high - low, places), 10.0**-places, count)
    return Look(line, texts, evidence, own, high - low < 10 ** min(_CLEAR_DIGITS, count // 2))


def number_of(steps: int, places: int) -> float:
    return steps / 10**places if places else steps
