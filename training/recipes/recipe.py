"""What the training loop needs from a recipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import keras
import numpy as np

from edge_runtime.model.manifest import Manifest


@dataclass(frozen=True)
class Review:
    """A trained model's answers on held-back data, for the plots."""

    pictures: list[np.ndarray]
    truths: list[str]
    answers: list[str]
    confidences: list[float]

    @property
    def right(self) -> np.ndarray:
        return np.array(self.truths) == np.array(self.answers)


@dataclass(frozen=True)
class Outcome:
    manifest: Manifest
    calibration: np.ndarray  # uint8 [N, 32, W], from the training side.
    review: Review
    summary: str


@dataclass(frozen=True)
class FinderOutcome:
    figures: dict[str, float]
    summary: str


class Recipe(Protocol):
    model: keras.Model
    steps: int  # In one epoch.
    state: list[Any]  # The optimiser's variables, which a checkpoint holds beside the weights.
    fingerprint: str  # Of the data, so that a run is never resumed on other data.

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        """Train for one epoch, yielding each step's loss. All chance comes from `rng`."""

    def measure(self) -> dict[str, float]:
        """Return this moment's error rates, in percent."""

    def finish(self) -> Outcome | FinderOutcome: ...
