"""A counter's value, when some of its drums are between two digits.

The network prints a drum's nearest digit, and then a mark if the drum is not at rest. A drum moves
only while its right neighbour goes from 9 to 0, so that neighbour tells how far it should have come.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from edge_runtime.decode.graph import Arc, Graph, Hypothesis
from edge_runtime.model.manifest import PAST, SHORT

_DRUM = re.compile(f"([0-9])([{PAST}{SHORT}]?)")
_THIRDS = {"": 0, PAST: 1, SHORT: -1}  # Of a step.
_LONE_DOUBT = 0.45  # A drum on its way that has no neighbour may as well show its other digit.


def thirds_of(text: str) -> int:
    """Return the counter's value in thirds of a step of its last drum."""
    value, carried = 0, 0
    for place, (digit, mark) in enumerate(reversed(_DRUM.findall(text))):
        turn = 3 * int(digit) + _THIRDS[mark]
        if place == 0:
            turn = value = turn % 30
        else:
            passed = round((turn - carried) / 3) % 10
            value, turn = value + 3 * passed * 10**place, 3 * passed + carried
        carried = max(0, turn - 27)
    return value


def turn_of(text: str) -> float:
    """Return how far the last drum has gone past the digit that `settled` gives it."""
    return ((thirds_of(text) + 1) % 3 - 1) / 3


def settled(text: str, thirds: int | None = None) -> str:
    """Return a text without marks, at the step that is nearest to its value."""
    if PAST not in text and SHORT not in text:
        return text
    drums = len(_DRUM.findall(text))
    steps = ((thirds_of(text) if thirds is None else thirds) + 1) // 3 % 10**drums
    digits = iter(str(steps).zfill(drums))
    return re.sub("[0-9]", lambda _: next(digits), text.replace(PAST, "").replace(SHORT, ""))


def settled_graph(hypotheses: Sequence[Hypothesis]) -> Graph:
    """Return a graph of the values that these texts mean, each with the sum of their shares."""
    ranked = sorted(hypotheses, key=lambda hypothesis: hypothesis.forward)
    likeliest = thirds_of(ranked[0].text)
    shares, places = defaultdict[str, float](float), dict[str, list]()
    for one in ranked:
        thirds, share = thirds_of(one.text), math.exp(-one.forward)
        meanings = [(thirds, share)]
        if thirds % 3 and len(_DRUM.findall(one.text)) == 1:
            other = thirds + (1 if thirds % 3 == 1 else -1)
            meanings = [(thirds, share * (1 - _LONE_DOUBT)), (other, share * _LONE_DOUBT)]
        elif thirds % 3 and likeliest % 3 and abs(thirds - likeliest) == 1:
            meanings = [(likeliest, share)]  # Halfway between two steps, either is right.
        for value, part in meanings:
            shares[text := settled(one.text, value)] += part
            placed = zip(one.text, one.places, strict=True)
            places.setdefault(text, [place for label, place in placed if label not in _THIRDS])
    arcs, nodes, end = [], count(1), 1 + sum(map(len, shares))
    for text, share in shares.items():
        source, penalty = 0, -math.log(max(share, 1e-30))
        for label, place in zip(text, places[text], strict=True):
            arcs.append(Arc(source, target := next(nodes), label, penalty, place))
            source, penalty = target, 0.0
        arcs.append(Arc(source, end, "", penalty))
    return sorted(arcs, key=lambda arc: arc.source)
