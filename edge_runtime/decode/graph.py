"""The interpretation graph: each path from its first node to its last is one way to read some ink.

A penalty is minus the logarithm of a probability, and a path's penalty is the sum of its arcs'.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from edge_runtime.decode.grammar import Grammar

BEAM = 4  # Texts kept at each node.


class Arc(NamedTuple):
    source: int
    target: int  # Above `source`.
    label: str  # Empty for an arc that prints nothing.
    penalty: float
    place: Any = None  # Tells whoever built the graph where the ink is.


Graph = list[Arc]  # In order of `source`. The last arc ends at the last node.


class Hypothesis(NamedTuple):
    text: str
    forward: float  # The penalty of all paths that spell the text.
    viterbi: float  # That of the best one.
    places: list[Any]  # Of each character, along the best one.


def posterior_of(hypotheses: Iterable[Hypothesis]) -> float:
    return sum(math.exp(-one.forward) for one in hypotheses)


def logadd(a: float, b: float) -> float:
    """The penalty of either of two things happening."""
    return a - math.log1p(math.exp(a - b)) if a < b else b - math.log1p(math.exp(b - a))


def joined(graphs: Iterable[Graph]) -> Graph:
    """One graph after the other. Each `place` becomes the pair of its graph's index and itself."""
    arcs: Graph = []
    for index, graph in enumerate(graphs):
        at = arcs[-1].target if arcs else 0
        arcs += [Arc(at + s, at + t, label, p, (index, place)) for s, t, label, p, place in graph]
    return arcs


def forward(graph: Graph) -> float:
    """The forward algorithm: the penalty of all paths together."""
    nodes = defaultdict[int, float](lambda: math.inf, {0: 0.0})
    for source, target, _, penalty, _ in graph:
        if nodes[source] < math.inf:
            nodes[target] = logadd(nodes[target], nodes[source] + penalty)
    return nodes[graph[-1].target]


def search(graph: Graph, grammar: Grammar | None = None, beam: int = BEAM) -> list[Hypothesis]:
    """Run Viterbi and the forward algorithm for each text at once. The likeliest text comes first.

    A node keeps `beam` texts for each state of the grammar, so time is linear in the arcs.
    """
    # For each node and text: forward penalty, Viterbi penalty, state, and the path as nested pairs.
    nodes: dict[int, dict[str, tuple]] = defaultdict(dict)
    nodes[0][""] = (0.0, 0.0, grammar.start if grammar else None, None)
    current, texts = -1, []
    for source, target, label, penalty, place in graph:
        if source != current:
            current, texts = source, _pruned(nodes.pop(source, {}), beam)
        ahead = nodes[target]
        for text, (total, best, state, path) in texts:
            if label:
                if grammar and not (state := grammar.step(state, label)):
                    continue
                text, path = text + label, (path, place)
            total, best = total + penalty, best + penalty
            if other := ahead.get(text):
                total = logadd(total, other[0])
                if other[1] < best:
                    best, path = other[1], other[3]
            ahead[text] = (total, best, state, path)
    found = [
        Hypothesis(text, total, best, _unnested(path))
        for text, (total, best, state, path) in _pruned(nodes[graph[-1].target], beam)
        if not grammar or grammar.accepts(state)
    ]
    return sorted(found, key=lambda hypothesis: hypothesis.forward)


def _pruned(texts: dict[str, tuple], beam: int) -> list[tuple[str, tuple]]:
    if len(texts) <= beam:
        return list(texts.items())
    kept, counts = [], defaultdict[object, int](int)
    for item in sorted(texts.items(), key=lambda item: item[1][0]):
        counts[item[1][2]] += 1
        if counts[item[1][2]] <= beam:
            kept.append(item)
    return kept


def _unnested(path: tuple | None) -> list[Any]:
    places = []
    while path:
        path, place = path
        places.append(place)
    return places[::-1]
