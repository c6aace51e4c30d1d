"""A graph from a network that slid along a strip, with one output every four pixels."""

from collections.abc import Sequence
from operator import mul

import cv2
import numpy as np

from edge_runtime.compiled import address, reading_library
from edge_runtime.decode.graph import BEAM, Arc, Graph, Hypothesis, search
from edge_runtime.model.network import FIELD, STEP

_UNLIKELY = 0.006  # An output less probable than this beside a position's best gets no arc.
_INKED = 0.4  # With less of the ink of a strip's heaviest character, a place holds none.

Column = list[tuple[int, float]]  # Outputs and their penalties.


def ink_weights(pixels: np.ndarray) -> np.ndarray:
    """Return, for each output along uint8 [32, W], the ink in the middle of what it sees."""
    before = cv2.integral(pixels)[-1, FIELD // 2 - STEP : STEP - FIELD // 2 : STEP]
    return (before[2:] - before[:-2] + 1).astype(np.float32)


def rubbish_scores(distances: np.ndarray, temperature: float) -> np.ndarray:
    """Return the log odds that each position shows no number.

    The rubbish prototype is the blank's plus a bar that no label has, so this difference
    does not depend on which label is nearest.
    """
    return (distances[..., -2] - distances[..., -1]) / temperature


def mean_rubbish(scores: Sequence[float], inks: Sequence[float]) -> float:
    """Return the logit that some positions show no number, over all their ink."""
    return sum(map(mul, scores, inks)) / sum(inks)


def worst_rubbish(scores: Sequence[float], inks: Sequence[float]) -> float:
    """Return the same for their least likely character, which spans three positions."""
    sums, totals = _with_neighbours(list(map(mul, scores, inks))), _with_neighbours(inks)
    least = _INKED * max(totals)
    return max([own / ink for own, ink in zip(sums, totals, strict=True) if ink >= least])


def _with_neighbours(values: Sequence[float]) -> list[float]:
    return [a + b + c for a, b, c in zip([0, *values], values, [*values[1:], 0], strict=False)]


def likely_outputs(distances: np.ndarray, temperature: float) -> list[Column]:
    """Turn [T, outputs] into each position's choices, whose probabilities sum to 1."""
    spelling = distances[:, :-1]
    shares = np.exp((spelling.min(1, keepdims=True) - spelling) / temperature)
    likely = shares > _UNLIKELY
    penalties = -np.log((shares / (shares * likely).sum(1, keepdims=True))[likely])
    columns: list[Column] = [[] for _ in distances]
    for position, output, penalty in zip(
        *(axis.tolist() for axis in np.nonzero(likely)), penalties.tolist(), strict=True
    ):
        columns[position].append((output, penalty))
    return columns


def without_edges(columns: list[Column], blank: int) -> list[Column]:
    """Settle where a sure character begins and ends. That changes no text, and saves most arcs."""
    for at in range(1, len(columns) - 1):
        if len(column := columns[at]) == 2 and column[1][0] == blank:
            before, after, sure = columns[at - 1], columns[at + 1], [(column[0][0], 0.0)]
            far = after if before == sure else before if after == sure else None
            if far and column[0][0] not in dict(far):
                columns[at] = [(blank, 0.0)]
    return columns


def sweep_graph(columns: Sequence[Column], labels: Sequence[str]) -> Graph:
    """Return a graph whose paths sum to 1. An arc's `place` is its position.

    A node is an output at a position. A label prints once however many positions repeat it.
    """
    names = [*labels, ""]
    arcs: Graph = []
    before, nodes = [(0, len(labels))], 1
    for position, column in enumerate(columns):
        if len(column) == len(before) == 1 and column[0][0] == before[0][1]:
            continue  # Nothing happens here.
        for source, previous in before:
            for target, (output, penalty) in enumerate(column, nodes):
                label = "" if output == previous else names[output]
                arcs.append(Arc(source, target, label, penalty, position))
        before = [(node, output) for node, (output, _) in enumerate(column, nodes)]
        nodes += len(column)
    return arcs + [Arc(source, nodes, "", 0.0) for source, _ in before]


def sweep_texts(
    distances: np.ndarray, temperature: float, labels: Sequence[str], beam: int = BEAM
) -> list[Hypothesis]:
    """Return what `search` finds in a sweep's graph. In C, that graph is never built."""
    if not (library := reading_library()):
        return search(sweep_graph(likely_outputs(distances, temperature), labels), beam=beam)
    distances = np.ascontiguousarray(distances, np.float32)
    found = np.empty(beam * (3 + 2 * len(distances)))
    settings = (*distances.shape, temperature, _UNLIKELY, beam)
    if (count := library.sweep_texts(address(distances), *settings, address(found))) < 0:
        raise MemoryError
    numbers, hypotheses, end = found[:count].tolist(), [], 0
    while end < count:
        forward, viterbi, length = numbers[end : (start := end + 3)]
        characters = [*map(int, numbers[start : (end := start + 2 * int(length))])]
        text = "".join([labels[output] for output in characters[::2]])
        hypotheses.append(Hypothesis(text, forward, viterbi, characters[1::2]))
    return hypotheses
