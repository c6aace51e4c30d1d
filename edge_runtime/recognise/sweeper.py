"""Reads words with a line model: one sweep along all their strips."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from statistics import fmean

import cv2
import numpy as np

from edge_runtime.decide.nbest import sigmoid
from edge_runtime.decode.graph import Hypothesis
from edge_runtime.decode.sweep import ink_weights, rubbish_scores
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.recognise.interpretation import Interpretation, Lattice
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.strip import Strip, View, strip_of

# Test-time augmentation. A doubtful word gets the first two, and more if it has little company.
_MORE_VIEWS = (
    View(1.05, 0.82, 0.06),
    View(0.95, 1.2, -0.06, 1.3),
    View(1.1, 1.05, -0.08),
    View(0.9, 0.95, 0.08),
    View(1.0, 1.12, 0.1, 1.15),
    View(1.0, 0.88, -0.1, 1.5),
    View(1.12, 0.9, 0.0, 1.15),
    View(0.92, 1.1),
)
_LOST, _CLEAR = 0.02, 0.97  # Posteriors in the first view, between which others help.
_MOST_COLUMNS = 700  # Of further views on a page. They go to its shortest words.
_HOPELESS = 3.0  # The logit of rubbish above which a word is not even spelt.
_MARK_LOGIT = 2.5  # Beside real numbers, harmless signs are far commoner than in training.
_STRUCK_LOGIT = 1.5  # A digit that is as much like rubbish is as likely crossed out as not.
_CHARACTER = np.ones(3, np.float32)  # The positions that one character spans.
_EXPLAINS = 3  # A character explains the ink of this many positions to each side.
_STRAY_INK, _DIGITS_INK = 5000, 30_000  # In `ink_weights`: of a speck or a tail, and of a digit.
_MOST_PENALTY = 1.8  # For a digit's worth of ink that no character explains.


class Sweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._manifest = manifest
        self._temperature = manifest.confidence.temperature

    def interpret(self, patches: Sequence[Patch]) -> list[Interpretation]:
        found = self._sweep([(patch, View()) for patch in patches])
        views = _MORE_VIEWS[: max(2, len(_MORE_VIEWS) // max(1, len(patches)))]
        doubtful = [
            i for i, one in enumerate(found) if one.rubbish < 0 and _LOST < one.posterior < _CLEAR
        ]
        doubtful.sort(key=lambda i: found[i].seen.size)
        columns = np.cumsum([found[i].seen.shape[1] * len(views) for i in doubtful])
        doubtful = doubtful[: 1 + int(columns[1:].searchsorted(_MOST_COLUMNS))]
        others = iter(self._sweep([(patches[i], view) for i in doubtful for view in views]))
        for i in doubtful:
            group = [found[i], *(next(others) for _ in views)]
            found[i] = replace(
                found[i],
                rubbish=fmean(one.rubbish for one in group),
                worst=fmean(one.worst for one in group),
                marked=fmean(one.marked for one in group),
                lattices=[lattice for one in group for lattice in one.lattices],
            )
        return found

    def _sweep(self, views: list[tuple[Patch, View]]) -> list[Interpretation]:
        if not views:
            return []
        strips = [strip_of(patch, view) for patch, view in views]
        line = np.concatenate([strip.pixels for strip in strips], 1)
        distances = self._engine.run(line[None])[0]
        weights, scores = ink_weights(line), rubbish_scores(distances, self._temperature)
        sums, inks = (
            np.convolve(values, _CHARACTER)[1:-1] for values in (scores * weights, weights)
        )
        found, start = [], 0
        for (patch, _), strip in zip(views, strips, strict=True):
            own = slice(start, start + positions(strip.pixels.shape[1]))
            rubbish = float(scores[own] @ weights[own] / weights[own].sum())
            worst = float((sums[own] / inks[own])[inks[own] >= 0.4 * inks[own].max()].max())
            lattices = []
            if rubbish < _HOPELESS:
                locate = partial(_boxes, patch, strip)
                lattice = Lattice.of_sweep(distances[own], self._manifest, locate)
                hypotheses = _by_unexplained_ink(lattice.hypotheses, weights[own])
                lattices.append(lattice._replace(hypotheses=hypotheses))
            marked = _marked(lattices[0].hypotheses, scores[own]) if lattices else 0
            marked = max(marked, sigmoid(3 * (worst - _STRUCK_LOGIT)))
            found.append(Interpretation(patch, rubbish, worst, lattices, strip.pixels, marked))
            start += strip.pixels.shape[1] // STEP
        return found


def _by_unexplained_ink(hypotheses: list[Hypothesis], inks: np.ndarray) -> list[Hypothesis]:
    """Ink that lies far from all characters of a text counts against it. No text gets surer."""
    before, weighed = [0, *accumulate(inks.tolist())], []
    for one in hypotheses:
        starts = [0, *(place + _EXPLAINS + 1 for place in one.places)]
        ends = [*(place - _EXPLAINS for place in one.places), len(inks)]
        ink = sum(before[b] - before[a] for a, b in zip(starts, ends, strict=True) if a < b)
        penalty = _MOST_PENALTY * min(max(ink - _STRAY_INK, 0) / _DIGITS_INK, 1)
        weighed.append(one._replace(forward=one.forward + penalty))
    return sorted(weighed, key=lambda one: one.forward)


def _marked(hypotheses: Sequence[Hypothesis], scores: np.ndarray) -> float:
    """A mark that changes a number, such as a bracket, is a sign that is rubbish where it stands."""
    return sum(
        math.exp(-one.forward) * sigmoid(max(signs) - _MARK_LOGIT)
        for one in hypotheses
        if (
            signs := [
                scores[at : at + 2].max()
                for c, at in zip(one.text, one.places, strict=True)
                if c == GAP
            ]
        )
    )


def _boxes(patch: Patch, strip: Strip, places: list[int]) -> list[Box]:
    """Part the word's pixels where there is least ink between the characters' centres."""
    if len(places) == 1:
        return [patch.box_of(patch.points)]
    along = patch.points @ strip.from_patch[0, :2] + strip.from_patch[0, 2]
    order = along.argsort()
    along, points = along[order], patch.points[order]
    ink = strip.pixels.sum(0, dtype=np.int32)
    centres, cuts = [FIELD // 2 + STEP * place for place in places], []
    for left, right in pairwise(centres):
        away = np.abs(np.arange(left, right) - (left + right) / 2)
        cuts.append(left + int((ink[left:right] + 30 * away).argmin()))
    ends, boxes = [0, *along.searchsorted(cuts).tolist(), len(along)], []
    for centre, (start, end) in zip(centres, pairwise(ends), strict=False):
        own = points[start:end]
        if not len(own):  # A point too faint to count as a stroke.
            own = np.array(
                [cv2.invertAffineTransform(strip.from_patch) @ (centre, 0.75 * FIELD, 1)]
            )
        boxes.append(patch.box_of(own))
    return boxes
