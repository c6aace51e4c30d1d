"""What is believed about a meter's value, in steps of its last digit: a Bayes filter.

A belief and a frame's evidence are both mixtures of spans, and each span is uniform. So a frame
whose last drums are in doubt still says all that its first ones show.
"""

import math
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

_AT_REST = 0.3  # The prior that a meter has not moved since the last look.
_FARTHEST = 10**9  # Steps that a meter with no `max_rate` may move.
_USUAL_MOVE = 100  # Such a meter seldom moves by more steps.
_WIDER = 100  # Each span of a move's prior is this many times as wide as the one before.
_ELSEWHERE = 0.05  # How likely a frame is to be wrong in a way that its evidence does not allow.
_LOWER_DIGIT = 0.4  # Each digit is misread this many times as often as the next, which turns more.
_ONE_DIGIT = 0.9  # The share of misreadings that leave all other digits right.
_LAST_RISK = 0.01  # A last drum is judged hundreds of times a week, and is often dim or turning.
# Pictures show that a ten is reached with this probability, and this share of the tens round it.
_SHOWN, _LIKELY = 0.25, 0.6
_KEPT = 16  # Spans.


class Span(NamedTuple):
    low: int
    high: int  # It belongs to the span.
    weight: float


Mixture = list[Span]


def evidence_of(values: Mapping[int, float], confidences: Sequence[float]) -> Mixture:
    """`values` is an n-best list, and `confidences` are those of its first value's digits.

    What the list lacks of 1 goes to values that differ from its first in one digit, or from one
    digit on.
    """
    best, unlisted = next(iter(values)), max(0.002, 1 - sum(values.values()))
    blame = [1 - own + _LOWER_DIGIT**at * unlisted for at, own in enumerate(reversed(confidences))]
    spans = [Span(value, value, probability) for value, probability in values.items()]
    for place, own in enumerate(blame):
        step, weight = 10**place, unlisted * own / sum(blame)
        low = best - best % (10 * step)
        spans.append(Span(low, low + 10 * step - 1, (1 - _ONE_DIGIT) * weight))
        others = range(low + best % step, low + 10 * step, step)
        spans += [Span(value, value, _ONE_DIGIT * weight / 9) for value in others if value != best]
    return spans


def mean_of(mixtures: Sequence[Mixture]) -> Mixture:
    return _summed(span for mixture in mixtures for span in mixture)


def updated(belief: Mixture, evidence: Mixture, reach: float, rises: bool) -> Mixture:
    """Return the posterior, after a time in which the meter can have moved by `reach` steps.

    Evidence that puts little within reach leaves the belief mostly as it was. So the past can
    choose among likely readings, and never makes an unlikely one sure.
    """
    prior = [moved for span in belief for moved in _moved(span, reach, rises)]
    first, last = min(span.low for span in prior), max(span.high for span in prior)
    densities = [(span.low, span.high, _density(span)) for span in prior]
    overlaps = defaultdict[tuple[int, int], float](float)
    for span in evidence:
        (start, end, _), own = span, _density(span)
        for low, high, density in densities if start <= last and first <= end else ():
            if low <= end and start <= high:
                overlaps[max(low, start), min(high, end)] += density * own
    both = [Span(low, high, own * (high - low + 1)) for (low, high), own in overlaps.items()]
    possible = probability(evidence, first, last)
    heeded = possible / (possible + _ELSEWHERE * (1 - possible))
    kept = [span._replace(weight=span.weight * (1 - heeded)) for span in belief]
    return _summed([*(s._replace(weight=s.weight * heeded) for s in _summed(both)), *kept], _KEPT)


def probability(mixture: Mixture, low: float, high: float) -> float:
    return sum(
        weight * (min(last, high) - max(first, low) + 1) / (last - first + 1)
        for first, last, weight in mixture
        if first <= high and low <= last and low <= high
    )


def bounds(mixture: Mixture, risk: float) -> tuple[int, int]:
    """Return the ends of spans below and above which the value lies with no more than `risk`."""
    lows, highs = sorted({s.low for s in mixture}), sorted({s.high for s in mixture})
    too_high = bisect(lows, risk, key=lambda low: probability(mixture, -math.inf, low - 1))
    enough = bisect_left(highs, -risk, key=lambda high: -probability(mixture, high + 1, math.inf))
    return lows[too_high - 1], highs[enough]


def borne_out(evidence: Mixture, value: int) -> int:
    """Lower a value that the belief has reached to one that the present pictures bear out.

    A belief can only rise, so where the last drums are unclear it would creep up.
    """
    ten = value - value % 10
    likely = max(_SHOWN, _LIKELY * probability(evidence, ten - 90, ten + 99))
    if probability(evidence, ten, ten + 9) < likely:
        tens = range(ten, ten - 100, -10)
        return next((one for one in tens if probability(evidence, one, ten + 99) >= likely), 0)
    if probability(evidence, ten, value - 2) <= _LAST_RISK:  # One step may be a turning drum.
        return value
    lower = range(value, ten - 1, -1)
    return next(one for one in lower if probability(evidence, ten, one - 1) <= _LAST_RISK)


def _moved(span: Span, reach: float, rises: bool) -> Iterator[Span]:
    """A move's prior is even in its logarithm, since a meter may drip or gush."""
    most = int(min(reach, _FARTHEST))
    starts = [_WIDER**power for power in range(math.ceil(math.log(most + 1, _WIDER)))]
    moves = [(start, min(_WIDER * start - 1, most)) for start in starts]
    if reach > _FARTHEST:  # No `max_rate` bounds it.
        weights = [min(1, _USUAL_MOVE / start) ** 0.5 for start in starts]
    else:
        weights = [math.log((end + 1) / start) for start, end in moves]
    yield span._replace(weight=span.weight * _AT_REST)
    for (start, end), weight in zip(moves, weights, strict=True):
        own = span.weight * (1 - _AT_REST) * weight / sum(weights)
        yield Span(span.low + start, span.high + end, own)
        if not rises:
            yield Span(span.low - end, span.high - start, own)


def _density(span: Span) -> float:
    return span.weight / (span.high - span.low + 1)


def _summed(spans: Iterable[Span], most: int | None = None) -> Mixture:
    """Join equal spans, keep the heaviest, and let them sum to 1."""
    weights = defaultdict[tuple[int, int], float](float)
    for low, high, weight in spans:
        weights[low, high] += weight
    kept = sorted(weights.items(), key=lambda item: -item[1])[:most]
    total = sum(weight for _, weight in kept)
    return [Span(*ends, weight / total) for ends, weight in kept if weight]
