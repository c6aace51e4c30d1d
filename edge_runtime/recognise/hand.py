"""A writer's digits resemble each other, so a page's clear ones can help with a doubtful one."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.box import Box

_CLEAR = 0.9  # The confidence from which a word serves as an example.
_MOST_WORDS = 12
_SIDE = 10  # Characters are compared at this many pixels each way.
_CHANCE = 0.6  # Different digits often correlate this well.
_TRUST = 8.0  # Log odds for each unit of correlation above that.


class Hand:
    def __init__(self, ink: np.ndarray, words: Sequence[Interpretation]) -> None:
        self._ink = ink
        self._clear = [word for word in words if word.confidence > _CLEAR][:_MOST_WORDS]

    def favour(self, label: str, box: Box) -> float:
        """Return a factor from 1 up, for how much the ink in `box` is like a clear `label`."""
        if not (examples := self._examples.get(label)):
            return 1.0
        shape = self._shape(box)
        likeness = max(float(shape @ self._shape(example)) for example in examples[:_MOST_WORDS])
        return math.exp(_TRUST * max(0, likeness - _CHANCE))

    @cached_property
    def _examples(self) -> dict[str, list[Box]]:
        examples: dict[str, list[Box]] = {}
        for word in self._clear:
            lattice = word.lattices[0]
            path = lattice.hypotheses[0].path
            for arc, box in zip(path, lattice.locate([arc.place for arc in path]), strict=True):
                if arc.label not in ".-":
                    examples.setdefault(arc.label, []).append(box)
        return examples

    def _shape(self, box: Box) -> np.ndarray:
        """Return the ink as a blurred vector of length 1, without its mean."""
        ink = self._ink[box.within(Box(0, 0, *self._ink.shape[::-1])).slices]
        field = np.zeros((_SIDE + 2, _SIDE + 2), np.float32)
        if ink.size:
            field[1:-1, 1:-1] = cv2.resize(ink, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        shape = cv2.GaussianBlur(field, (5, 5), 0.9).ravel()
        shape -= shape.sum() / len(shape)
        return shape / (math.sqrt(shape @ shape) + 1e-6)
