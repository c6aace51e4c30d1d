"""Everything that one word may say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from edge_runtime.decode.graph import Graph, Hypothesis, search
from edge_runtime.decode.sweep import likely_outputs, sweep_graph, sweep_texts, without_edges
from edge_runtime.model.manifest import Manifest
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch

Locating = Callable[[list[Any]], list[Box]]  # From a hypothesis's places to the picture.


class Lattice(NamedTuple):
    """The word in one view."""

    hypotheses: list[Hypothesis]
    graph: Callable[[], Graph]  # Only a pattern needs it. Its paths sum to 1.
    locate: Locating

    @classmethod
    def of_graph(cls, graph: Graph, locate: Locating) -> "Lattice":
        return cls(search(graph), lambda: graph, locate)

    @classmethod
    def of_sweep(cls, distances: np.ndarray, manifest: Manifest, locate: Locating) -> "Lattice":
        temperature, labels = manifest.confidence.temperature, manifest.spellings
        return cls(
            sweep_texts(distances, temperature, labels),
            lambda: sweep_graph(
                without_edges(likely_outputs(distances, temperature), len(labels)), labels
            ),
            locate,
        )


@dataclass(frozen=True)
class Interpretation:
    patch: Patch
    odds: float  # LeNet-5's log odds that it is no number, over all its ink,
    worst: float  # and for its least likely character.
    lattices: list[Lattice]  # Empty if that is beyond doubt.
    seen: np.ndarray  # uint8 [32, W]: what the network was given first.

    @cached_property
    def _guess(self) -> Hypothesis:
        found = self.lattices[0].hypotheses
        return next((hypothesis for hypothesis in found if hypothesis.text.strip()), found[0])

    @property
    def text(self) -> str:
        """The best guess in the first view that spells anything."""
        return self._guess.text.strip() if self.lattices else ""

    @property
    def share(self) -> float:
        """Of the paths that spell that guess."""
        return math.exp(-self._guess.forward) if self.text else 0


class Recogniser(Protocol):
    def interpret(self, patches: Sequence[Patch]) -> list[Interpretation]: ...
