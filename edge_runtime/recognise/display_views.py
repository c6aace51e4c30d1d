"""The views of one row of a display, and what the network says along each."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.decide.nbest import digits_of, sigmoid
from edge_runtime.decode.drums import settled, settled_graph
from edge_runtime.decode.graph import Hypothesis, posterior_of
from edge_runtime.decode.sweep import (
    ink_weights,
    mean_rubbish,
    rubbish_scores,
    sweep_texts,
    worst_rubbish,
)
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import PAST, SHORT, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.recognise.interpretation import Lattice
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, DisplayStrip, display_strip
from edge_runtime.vision.framing import Framing

_BEAM = 8  # Wider than usual, since the marks of drums spell one value in many ways.
_MOST_LOGIT = 4.0
_UNCLEAR = 11  # The weight of the penalty for each character, beside the rubbish logit.
_LETTER = 2.3  # By this logit of rubbish, a letter is worse than the digits beside it.
_A_DIGIT = np.ones((1, 17), np.uint8)
_HALF_LIT, _SURELY_LIT, _LIT_LOGIT = 0.24, 0.4, 40  # Shares of the contrast, and the logit for all.


class DisplayView(NamedTuple):
    framing: Framing
    light: bool
    stretch: float = 1.0
    switch: float | None = None  # The picture's x from which the digits have the other polarity.

    def varied(self, scale: float, down: float, stretch: float) -> "DisplayView":
        return self._replace(
            framing=self.framing.varied(scale, down), stretch=self.stretch * stretch
        )

    def strip(self, cutout: Cutout) -> DisplayStrip:
        strip = display_strip(cutout, self.framing, self.light, self.stretch)
        if self.switch is not None:
            other = display_strip(cutout, self.framing, not self.light, self.stretch)
            start = round((self.switch - strip.left) * strip.zoom)
            strip.pixels[:, start:] = other.pixels[:, start:]
        return strip


class Sweep:
    """The network's outputs along one view. Its strip runs on past the row's box.

    `rubbish` is the logit that the box holds no number, and `worst` that of its least likely character.
    """

    def __init__(
        self,
        view: DisplayView,
        strip: DisplayStrip,
        distances: np.ndarray,
        manifest: Manifest,
        box: Box,
    ) -> None:
        self.view, self.strip, self.box = view, strip, box
        self._distances, self._manifest = _without_unlit(distances, strip, manifest), manifest
        self._start, self._step = strip.left + FIELD / 2 / strip.zoom, STEP / strip.zoom
        first, last = (math.ceil((x - self._start) / self._step) for x in (box.x, box.right))
        first = min(max(first, 0), len(distances) - 1)
        self.inside = slice(first, min(max(last, first + 1), len(distances)))
        self._scores = rubbish_scores(distances, manifest.confidence.temperature)
        self._inks = ink_weights(strip.pixels)[self.inside].tolist()
        self.rubbish = mean_rubbish(self._scores[self.inside].tolist(), self._inks)

    @cached_property
    def worst(self) -> float:
        return worst_rubbish(self._scores[self.inside].tolist(), self._inks)

    @cached_property
    def misfit(self) -> float:
        """Chooses among views. In a wrong framing, a row may look like digits, but not like clear ones."""
        texts = self.lattice.hypotheses
        values = [digits_of(settled(one.text)) for one in texts]
        best = values[0]
        posterior = posterior_of(one for one, own in zip(texts, values, strict=True) if own == best)
        return self.rubbish - _UNCLEAR * math.log(posterior + 1e-9) / max(3, len(best))

    def x_of(self, position: int) -> float:
        """Return where a position inside the box lies in the picture."""
        return self._start + (self.inside.start + position) * self._step

    def boxes_at(self, places: list[float]) -> list[Box]:
        """Each character gets its share of the row, since a 1 stands at the side of its cell."""
        (middle, level, slope, height), (first, top, width, tall) = self.view.framing, self.box
        steps = [b - a for a, b in pairwise(places)]
        widest, end = max(0.45 * height, 0.75 * median(steps or [0])), 0.3 * height
        halves = [min(step / 2, widest) for step in steps]
        boxes = []
        for x, left, right in zip(places, [end, *halves], [*halves, end], strict=False):
            y = min(max(level + slope * (x - middle), top), top + tall - 1)
            left, right = max(first, int(x - left)), min(first + width, int(x + right) + 1)
            above, below = max(top, int(y - height / 2)), min(top + tall, int(y + height / 2) + 1)
            boxes.append(Box(left, above, max(1, right - left), below - above))
        return boxes

    @cached_property
    def lattice(self) -> Lattice:
        """It may still have the marks of drums."""
        return Lattice.of_sweep(self._distances[self.inside], self._manifest, self._boxes)

    @property
    def rolling(self) -> list[Hypothesis]:
        """Its texts that have a drum on its way."""
        return [one for one in self.lattice.hypotheses if PAST in one.text or SHORT in one.text]

    def marked_texts(self) -> list[Hypothesis]:
        """Return more texts than the lattice has, with the picture's x as their places."""
        temperature, labels = self._manifest.confidence.temperature, self._manifest.spellings
        found = sweep_texts(self._distances[self.inside], temperature, labels, _BEAM)
        return [one._replace(places=[*map(self.x_of, one.places)]) for one in found]

    def _boxes(self, places: list[int]) -> list[Box]:
        return self.boxes_at([*map(self.x_of, places)])

    def digits_outside(self) -> Iterator[tuple[float, float]]:
        """Yield the x of each digit or minus outside the box, and the probability that it is one.

        Letters beside a counter pass for digits too, but less clearly than its own digits do.
        """
        for at in np.flatnonzero(self.digits).tolist():
            if not self.inside.start <= at < self.inside.stop:
                near = self._distances[at : at + 2, :-1] / self._manifest.confidence.temperature
                posteriors = 1 / np.exp(near.min(1, keepdims=True) - near).sum(1)
                posterior = float(posteriors[near.argmin(1) == near[0].argmin()].max())
                worse = float(self._scores[max(0, at - 1) : at + 2].mean()) - self.rubbish
                yield (
                    self.x_of(at - self.inside.start),
                    posterior**4 * sigmoid(1.5 * (_LETTER - worse)),
                )

    @cached_property
    def digits(self) -> np.ndarray:
        """For each position where a digit or a minus begins, the logit that it is one. Else 0."""
        best = self._distances[:, :-1].argmin(1)
        begins = (best < 10) | (best == self._manifest.labels.index("-"))
        begins[1:] &= best[1:] != best[:-1]
        return np.minimum(-self._scores, _MOST_LOGIT).clip(0) * begins


def _without_unlit(distances: np.ndarray, strip: DisplayStrip, manifest: Manifest) -> np.ndarray:
    """An 8 that is far fainter than the other digits is a cell that is off.

    The network cannot tell, since it sees two digits at a time, and faint ones made stronger.
    """
    best = distances[:, :-1].argmin(1).tolist()
    if 8 not in best:
        return distances
    around = cv2.dilate(strip.levels[None], _A_DIGIT)[0, FIELD // 2 :: STEP].tolist()
    lit = max(level for level, label in zip(around, best, strict=False) if label < 10)
    blank, distances = len(manifest.spellings), distances.copy()
    for at, label in enumerate(best):
        if label == 8 and around[at] < _SURELY_LIT * lit:
            logit = _LIT_LOGIT * (around[at] / lit - _HALF_LIT) * manifest.confidence.temperature
            near = distances[max(0, at - 1) : at + 2]
            near[:, blank] = np.minimum(near[:, blank], near[:, 8] + logit)
    return distances


def sweeps(
    engine: Engine, manifest: Manifest, cutout: Cutout, box: Box, views: Sequence[DisplayView]
) -> list[Sweep]:
    """Run the network once, along all the views' strips."""
    strips = [view.strip(cutout) for view in views]
    distances = engine.run(np.concatenate([strip.pixels for strip in strips], 1)[None])[0]
    found, start = [], 0
    for view, strip in zip(views, strips, strict=True):
        width = strip.pixels.shape[1]
        found.append(Sweep(view, strip, distances[start : start + positions(width)], manifest, box))
        start += width // STEP
    return found


def lattices_of(views: Sequence[Sweep]) -> list[Lattice]:
    """Where a drum may be on its way, all views make one lattice, of the counter's values."""
    if not any(one.rolling for one in views):
        return [one.lattice for one in views]
    each = math.log(len(views))
    texts = [h._replace(forward=h.forward + each) for one in views for h in one.marked_texts()]
    return [Lattice.of_graph(settled_graph(texts), views[0].boxes_at)]
