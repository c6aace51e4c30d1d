"""One look at a meter: a line's n-best list as evidence about its value."""

from typing import NamedTuple

from edge_runtime.decide.decision import nbest_of_line
from edge_runtime.decide.nbest import NBest, digits_of
from edge_runtime.number import NumberRules, places_of
from edge_runtime.reading import Line
from edge_runtime.video import belief
from edge_runtime.video.course import Estimate

_CLEAR_DIGITS = 3  # A look that leaves no more of the last digits in doubt is a clear one.
_ALLOWED = 0.05  # The probability from which a look allows for a value.
_LEGIBLE = 0.5  # A look in which no digit has this confidence says nothing,
_LISTED = 0.4  # and neither does one whose listed values have less probability together.
_DISTINCT = 0.05  # The posterior, over the best text's, of rivals that differ in a first digit.
_SHORT = 5  # Steps.


class Look(NamedTuple):
    line: Line
    texts: dict[int, str]  # How the picture spells each value, which is in steps of the last digit.
    evidence: belief.Mixture
    own: Estimate  # What it says by itself.
    is_clear: bool
    is_distinct: bool  # Its first digits have no rival that a reflection could be hiding.
    has_stray_point: bool  # Its best guess has a point where `decimals` allows none.

    def evidence_from(self, reached: int) -> belief.Mixture:
        """A counter that seems to be a little short of the value that it has `reached` has not moved.

        Without this, only the higher readings of an unclear drum would count, and it would creep up.
        """
        short = {value for value in self.texts if reached - _SHORT <= value < reached}
        return [
            belief.Span(reached, reached, weight)
            if low == high in short
            else belief.Span(low, high, weight)
            for low, high, weight in self.evidence
        ]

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
    seen = nbest_of_line(line)
    has_stray_point = numbers.number(seen.best) is None
    if numbers.decimals is not None and (numbers.joined or not has_stray_point):
        # A text with a point where none can be still speaks for its digits.
        seen = seen.respelt(lambda text: digits_of(text) if numbers.number(text) is None else text)
    nbest = seen.calibrated()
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
    if max(confidences, default=0) < _LEGIBLE or sum(values.values()) < _LISTED:
        return None
    evidence = belief.evidence_of(values, confidences)
    low, high = (next(iter(values)),) * 2 if line.sure else belief.bounds(evidence, 1 - sure)
    own = Estimate(number_of(low, places), number_of(high - low, places), 10.0**-places, count)
    last = min(_CLEAR_DIGITS, count // 2)
    is_distinct = _has_distinct_start(seen, count - last)
    is_clear = high - low < 10**last and not has_stray_point
    return Look(line, texts, evidence, own, is_clear, is_distinct, has_stray_point)


def _has_distinct_start(nbest: NBest, length: int) -> bool:
    best, rivals = digits_of(nbest.best), 0.0
    for text, probability in nbest.texts.items():
        digits = digits_of(text)
        rivals += probability * (len(digits) == len(best) and digits[:length] != best[:length])
    return rivals < _DISTINCT * nbest.texts[nbest.best]


def number_of(steps: int, places: int) -> float:
    return steps / 10**places if places else steps
