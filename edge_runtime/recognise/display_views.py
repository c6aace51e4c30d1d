"""The views of one row of a display, and what the network says along each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge_runtime.decode.graph import Graph, Hypothesis, search
from edge_runtime.decode.sweep import ink_weights, likely_outputs, rubbish_scores, sweep_graph
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, DisplayStrip, display_strip
from edge_runtime.vision.framing import Framing

_CHARACTER = np.ones(3, np.float32)  # The positions that one character spans.
_BEAM = 6  # Wider than for handwriting, since the marks of drums spell one value in many ways.
_MOST_ODDS = 4.0


class DisplayView(NamedTuple):
    framing: Framing
    light: bool
    stretch: float = 1.0
    switch: float | None = None  # The picture's x from which the digits have the other polarity.

    def varied(
        self, scale: float, down: float, stretch: float = 1, tilt: float = 0
    ) -> "DisplayView":
        framing = self.framing.varied(scale, down, tilt)
        return DisplayView(framing, self.light, self.stretch * stretch, self.switch)

    def strip(self, cutout: Cutout) -> DisplayStrip:
        strip = display_strip(cutout, self.framing, self.light, self.stretch)
        if self.switch is not None:
            other = display_strip(cutout, self.framing, not self.light, self.stretch)
            start = round((self.switch - strip.left) * strip.zoom)
            strip.pixels[:, start:] = other.pixels[:, start:]
        return strip


@dataclass
class Sweep:
    """The network's outputs along one view. The strip runs on past the row's box."""

    view: DisplayView
    strip: DisplayStrip
    distances: np.ndarray
    manifest: Manifest
    box: Box

    def __post_init__(self) -> None:
        zoom, self.scores = self.strip.zoom, rubbish_scores(self.distances, self._temperature)
        self.places = self.strip.left + (FIELD / 2 + STEP * np.arange(len(self.scores))) / zoom
        first, last = self.places.searchsorted((self.box.x, self.box.right)).tolist()
        first = min(first, len(self.places) - 1)
        self.inside = slice(first, max(last, first + 1))
        self._weights = ink_weights(self.strip.pixels)[self.inside]
        self.odds = float(self.scores[self.inside] @ self._weights / self._weights.sum())

    @property
    def _temperature(self) -> float:
        return self.manifest.confidence.temperature

    @property
    def worst(self) -> float:
        """The log odds that its least likely character is none."""
        weighted = self.scores[self.inside] * self._weights
        sums, inks = (np.convolve(one, _CHARACTER)[1:-1] for one in (weighted, self._weights))
        return float((sums / inks)[inks >= 0.4 * inks.max()].max())

    @cached_property
    def graph(self) -> Graph:
        """Each arc's place is the picture's x."""
        columns = likely_outputs(self.distances[self.inside], self._temperature)
        places = self.places[self.inside].tolist()
        graph = sweep_graph(columns, self.manifest.spellings)
        return [arc._replace(place=places[arc.place]) if arc.label else arc for arc in graph]

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        return search(self.graph, beam=_BEAM)

    @cached_property
    def digits(self) -> np.ndarray:
        """For each position where a digit or a minus begins, the log odds that it is one. Else 0."""
        best = self.distances[:, :-1].argmin(1)
        begins = (best < 10) | (best == self.manifest.labels.index("-"))
        begins[1:] &= best[1:] != best[:-1]
        return np.minimum(-self.scores, _MOST_ODDS).clip(0) * begins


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
