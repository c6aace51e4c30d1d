"""Reads words with a glyph model: too many cuts, then every way to rejoin the pieces."""

import math
from collections.abc import Sequence

import numpy as np

from edge_runtime.decode.graph import Arc, Graph, forward
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.interpretation import Interpretation, Lattice
from edge_runtime.vision.pieces import Segment, cut_word
from edge_runtime.vision.words import Page, Word

# Penalties for what the network cannot see once a glyph is boxed. Lengths are in word heights.
_WIDEST, _TOO_WIDE = 0.95, 7.0  # For each height beyond that.
_LOWEST, _TOO_LOW = 0.6, 14.0  # For each height short of that.
_CUT = 1.0  # For parting ink that touches.
_JOIN, _GAP = 0.7, 30.0  # For joining ink that does not, and for each height between the two.
_SKIP = 22.0  # For leaving out a piece, times the square of its height.
_UNLIKELY = 9.0  # A label this much worse than a segment's best gets no arc.
_RUBBISH_OFFSET = 2.0  # A glyph model has seen little rubbish, so its doubt counts for less.


class Cutter:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._labels = manifest.labels
        self._confidence = manifest.confidence

    def interpret(self, page: Page, words: Sequence[Word]) -> list[Interpretation]:
        return [self._interpret(word, cut_word(page, word)) for word in words]

    def _interpret(self, word: Word, segments: list[Segment]) -> Interpretation:
        glyphs = np.stack([segment.glyph for segment in segments])
        scaled = self._engine.run(glyphs)[:, 0] / self._confidence.temperature
        rubbish = (self._confidence.rubbish or math.inf) / self._confidence.temperature
        # With the rubbish class in the sum, a bad cut is bad for every label at once.
        penalties = scaled + np.logaddexp(np.logaddexp.reduce(-scaled, 1), -rubbish)[:, None]
        graph: Graph = []
        for segment, row in zip(segments, penalties.tolist(), strict=True):
            ends, prior = (segment.first, segment.last + 1), _prior(segment)
            for label, penalty in zip(self._labels, row, strict=True):
                if penalty < min(row) + _UNLIKELY:
                    graph.append(Arc(*ends, label, penalty + prior, (segment.box, min(row))))
            if segment.first == segment.last:
                graph.append(Arc(*ends, "", _SKIP * segment.height**2 + 3 * segment.is_cut))
        end = segments[-1].last + 1
        graph.append(Arc(end, end + 1, "", -forward(graph)))
        lattice = Lattice(graph, lambda places: [box for box, _ in places])
        misfits = [arc.place[1] for arc in lattice.hypotheses[0].path] or [10.0]
        odds = (
            math.log(math.expm1(max(1e-6, min(sum(misfits) / len(misfits), 30)))) - _RUBBISH_OFFSET
        )
        return Interpretation(word, odds, [lattice], np.hstack(list(glyphs)))


def _prior(segment: Segment) -> float:
    size = max(segment.height, min(segment.width, 0.5))
    return (
        _TOO_WIDE * max(0, segment.width - _WIDEST) * segment.has_cuts
        + _TOO_LOW * max(0, _LOWEST - size)
        + _CUT * segment.is_cut
        + _JOIN * segment.joins
        + _GAP * segment.gap
    )
