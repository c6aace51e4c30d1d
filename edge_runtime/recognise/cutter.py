"""Reads words with a glyph model: too many cuts, then every way to rejoin the pieces."""

import math
from collections.abc import Sequence

import numpy as np

from edge_runtime.decode.graph import Arc, Graph, forward
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.model.network import FIELD
from edge_runtime.recognise.interpretation import Interpretation, Lattice
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.pieces import Segment, cut_word

# Penalties for what the network cannot see once a glyph is boxed. Lengths are in word heights.
# They maximise the true text's share of all paths, on cheque amounts and rows of MNIST digits,
# both from training splits.
_CHARACTER, _DISTANCE = 4.1, 0.9  # For each one, and for each temperature from its prototype.
_WIDEST, _TOO_WIDE = 0.95, 10.8  # For each height beyond that.
_LOWEST, _TOO_LOW = 0.65, 8.7  # For each height short of that.
_NARROWEST, _TOO_NARROW = 0.6, 7.0  # Half of a 0 is a fair 6, but too narrow for one.
_CUT, _CUT_LENGTH = 2.0, 18.9  # For parting ink that touches.
_GAP = 27.9  # For joining ink that does not.
_SKIP, _SKIP_CUT = 82.2, 0.5  # For leaving out a piece, times the square of its height.
_NARROW_LABELS, _LOW_LABELS = "1Iijl|!/()[]:;", ".,-_='"
_UNLIKELY = 9.0  # A label this much worse than a segment's best gets no arc.
_RUBBISH_OFFSET = 2.0  # A glyph model has seen little rubbish, so its doubt counts for less.
_BLANK = np.zeros((FIELD, FIELD), np.uint8)


class Cutter:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._labels = manifest.labels
        self._confidence = manifest.confidence
        self._has_low_labels = bool(set(_LOW_LABELS) & set(manifest.labels))

    def interpret(self, patches: Sequence[Patch]) -> list[Interpretation]:
        words = ((patch, cut_word(patch)) for patch in patches)
        return [
            self._interpret(patch, segments)
            if segments
            else Interpretation(patch, 9, 9, [], _BLANK, 0)
            for patch, segments in words
        ]

    def _interpret(self, patch: Patch, segments: list[Segment]) -> Interpretation:
        glyphs = np.stack([segment.glyph for segment in segments])
        scaled = self._engine.run(glyphs)[:, 0] / self._confidence.temperature
        rubbish = (self._confidence.rubbish or math.inf) / self._confidence.temperature
        # With the rubbish class in the sum, a bad cut is bad for every label at once.
        penalties = scaled + np.logaddexp(np.logaddexp.reduce(-scaled, 1), -rubbish)[:, None]
        graph: Graph = []
        for segment, row, nearest in zip(
            segments, penalties.tolist(), scaled.min(1).tolist(), strict=True
        ):
            ends, misfit = (segment.first, segment.last + 1), min(row)
            for label, penalty in zip(self._labels, row, strict=True):
                if penalty < misfit + _UNLIKELY:
                    penalty += _DISTANCE * nearest + _prior(segment, label)
                    graph.append(Arc(*ends, label, penalty, (segment.box, misfit)))
            if segment.first == segment.last:
                skip = _SKIP * segment.height**2 + _SKIP_CUT * (segment.cut > 0)
                graph.append(Arc(*ends, "", skip + self._has_low_labels * 2 * _CHARACTER))
        end = segments[-1].last + 1
        graph.append(Arc(end, end + 1, "", -forward(graph)))
        lattice = Lattice.of_graph(graph, lambda places: [box for box, _ in places])
        misfits = [misfit for _, misfit in lattice.hypotheses[0].places] or [10.0]
        odds = (
            math.log(math.expm1(max(1e-6, min(sum(misfits) / len(misfits), 30)))) - _RUBBISH_OFFSET
        )
        return Interpretation(patch, odds, odds, [lattice], np.hstack(list(glyphs)), 0)


def _prior(segment: Segment, label: str) -> float:
    size, shape = (
        max(segment.height, min(segment.width, 0.5)),
        segment.width / max(segment.height, 0.5),
    )
    penalty = _CHARACTER + _TOO_WIDE * max(0, segment.width - _WIDEST) * segment.has_cuts
    penalty += _CUT * (segment.cut > 0) + _CUT_LENGTH * segment.cut + _GAP * segment.gap
    if label in _LOW_LABELS:
        return penalty
    narrow = max(0, _NARROWEST - shape) * (label not in _NARROW_LABELS)
    return penalty + _TOO_LOW * max(0, _LOWEST - size) + _TOO_NARROW * narrow
