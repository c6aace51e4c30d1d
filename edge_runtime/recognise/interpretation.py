"""Everything that one word may say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from edge_runtime.decode.graph import Graph, Hypothesis, search
from edge_runtime.vision.box import Box
from edge_runtime.vision.words import Page, Word


@dataclass(frozen=True)
class Lattice:
    """The word in one view."""

    graph: Graph  # Its paths sum to 1.
    locate: Callable[[list[Any]], list[Box]]  # From the places of a path's arcs to the page.

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        return search(self.graph)


@dataclass(frozen=True)
class Interpretation:
    word: Word
    odds: float  # Log odds that it is no number.
    lattices: list[Lattice]  # Empty if that is beyond doubt.
    seen: np.ndarray  # uint8 [32, W]: what the network was given first.
    slope: float = 0.0

    @property
    def is_number(self) -> float:
        return 1 / (1 + math.exp(min(self.odds, 50)))

    @cached_property
    def _guess(self) -> Hypothesis:
        found = self.lattices[0].hypotheses
        return next((hypothesis for hypothesis in found if hypothesis.text), found[0])

    @property
    def text(self) -> str:
        """The best guess in the first view that spells anything."""
        return self._guess.text if self.lattices else ""

    @property
    def penalty(self) -> float:
        """Of that guess."""
        return self._guess.forward

    @property
    def confidence(self) -> float:
        return self.is_number * math.exp(-self.penalty) if self.text else 0


class Recogniser(Protocol):
    def interpret(self, page: Page, words: Sequence[Word]) -> list[Interpretation]: ...
