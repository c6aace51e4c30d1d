"""A graph from a network that slid along a strip, with one output every four pixels."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.decode.graph import Arc, Graph
from edge_runtime.model.network import FIELD, STEP

_UNLIKELY = 0.006  # An output less probable than this beside a position's best gets no arc.

Column = list[tuple[int, float]]  # Outputs and their penalties.


def ink_weights(pixels: np.ndarray) -> np.ndarray:
    """Return, for each output along uint8 [32, W], the ink in the middle of what it sees."""
    columns = pixels.sum(0, dtype=np.int32).reshape(-1, STEP).sum(1)
    edge = FIELD // STEP // 2
    return (columns[edge - 1 : -edge] + columns[edge : 1 - edge] + 1).astype(np.float32)


def rubbish_scores(distances: np.ndarray, temperature: float) -> np.ndarray:
    """Return the log odds that each position shows no number.

    The rubbish prototype is the blank's plus a bar that no label has, so this difference
    does not depend on which label is nearest.
    """
    return (distances[..., -2] - distances[..., -1]) / temperature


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
