"""Reads words with a line model: one sweep along all their strips."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.decide.nbest import sigmoid
from edge_runtime.decode.graph import Hypothesis
from edge_runtime.decode.sweep import ink_weights, rubbish_scores
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.recognise.interpretation import Interpretation, Lattice, best_posterior
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.strip import Strip, View, strip_of

# Test-time augmentation. A word gets the next round of views for as long as it is doubtful.
_ROUNDS = (
    (View(1.0, 1.2, 0.09, 0.85, -0.9), View(0.96, 0.88, 0.0, 0.75, -0.3)),
    (
        View(1.04, 1.4, 0.0, 0.85, 0.3),
        View(1.03, 0.94, -0.25, 1.3, -1.0),
        View(0.92, 0.75, -0.1, 0.8, -0.6),
    ),
    (
        View(1.03, 1.3, 0.06, 1.15, 1.4),
        View(0.93, 1.15, -0.04, 0.85, -1.9),
        View(1.15, 0.8, 0.03, 0.95, 0.35),
        View(1.0, 1.2, -0.12, 0.85, 0.2),
        View(0.92, 1.05, 0.2, 1.3, -0.1),
        View(1.04, 0.86, 0.12, 1.1, -0.7),
        View(1.12, 1.15, 0.0, 0.85, 1.0),
    ),
)
_CLEAR = 0.95  # A posterior from which a word needs no further view.
_MOST_COLUMNS = 1500  # Of further views on a page.
_TRUST = (
    1.5  # A view's weight is its best posterior to this power, since a poor view reads vaguely.
)
_HOPELESS = 3.0  # The logit of rubbish above which a word is not even spelt.
_MARK_LOGIT = 2.5  # Beside real numbers, harmless signs are far commoner than in training.
_STRUCK_LOGIT = 1.8  # A digit that is as much like rubbish is as likely crossed out as not.
_EXPLAINS = 3  # A character explains the ink of this many positions to each side.
_STRAY_INK, _DIGITS_INK = 5000, 30_000  # In `ink_weights`: of a speck or a tail, and of a digit.
_MOST_PENALTY = 1.8  # For a digit's worth of ink that no character explains.


class _Swept(NamedTuple):
    """One view of a word, and what the network says at each of its positions."""

    patch: Patch
    strip: Strip
    distances: np.ndarray
    inks: list[float]


class Sweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._manifest = manifest

    def interpret(self, patches: Sequence[Patch]) -> list[Interpretation]:
        found = list(map(self._judged, self._sweep([(patch, View()) for patch in patches])))
        doubtful, columns = [word for word in found if word.rubbish < 0], _MOST_COLUMNS
        for views in _ROUNDS:
            doubtful = _worth_more_views(doubtful, columns / len(views), len(found) == 1)
            swept = self._sweep([(word.patch, view) for word in doubtful for view in views])
            for word in doubtful:
                word.lattices.extend(self._lattice(next(swept)) for _ in views)
                columns -= len(views) * word.seen.shape[1]
        return found

    def _sweep(self, views: list[tuple[Patch, View]]) -> Iterator[_Swept]:
        if not views:
            return
        strips = [strip_of(patch, view) for patch, view in views]
        line = np.concatenate([strip.pixels for strip in strips], 1)
        distances, inks, start = self._engine.run(line[None])[0], ink_weights(line).tolist(), 0
        for (patch, _), strip in zip(views, strips, strict=True):
            own = slice(start, start + positions(width := strip.pixels.shape[1]))
            yield _Swept(patch, strip, distances[own], inks[own])
            start += width // STEP

    def _judged(self, swept: _Swept) -> Interpretation:
        """A word's first view also says whether it is a number at all."""
        scores = rubbish_scores(swept.distances, self._manifest.confidence.temperature).tolist()
        weighted = [score * ink for score, ink in zip(scores, swept.inks, strict=True)]
        rubbish = sum(weighted) / sum(swept.inks)
        sums, inks = _over_characters(weighted), _over_characters(swept.inks)
        least = 0.4 * max(inks)
        worst = max(own / ink for own, ink in zip(sums, inks, strict=True) if ink >= least)
        lattices = [self._lattice(swept)] if rubbish < _HOPELESS else []
        marked = _marked(lattices[0].hypotheses, scores) if lattices else 0
        marked = max(marked, sigmoid(6 * (worst - _STRUCK_LOGIT)))
        return Interpretation(swept.patch, rubbish, worst, lattices, swept.strip.pixels, marked)

    def _lattice(self, swept: _Swept) -> Lattice:
        locate = partial(_boxes, swept.patch, swept.strip)
        hypotheses, graph, _, _ = Lattice.of_sweep(swept.distances, self._manifest, locate)
        hypotheses = _by_unexplained_ink(hypotheses, swept.inks)
        return Lattice(hypotheses, graph, locate, math.exp(-_TRUST * hypotheses[0].forward))


def _worth_more_views(
    words: list[Interpretation], columns: float, is_alone: bool
) -> list[Interpretation]:
    """Return the doubtful words that fit in these columns, those first that have most doubt in each."""
    doubts = [(1 - best_posterior(word.lattices), word.seen.shape[1], word) for word in words]
    chosen = []
    for doubt, width, word in sorted(doubts, key=lambda one: -one[0] / one[1]):
        if doubt > 1 - _CLEAR and (is_alone or width <= columns):
            chosen.append(word)
            columns -= width
    return chosen


def _over_characters(values: list[float]) -> list[float]:
    """Sum each position's value with its neighbours', since a character spans three."""
    return [a + b + c for a, b, c in zip([0, *values], values, [*values[1:], 0], strict=False)]


def _by_unexplained_ink(hypotheses: list[Hypothesis], inks: list[float]) -> list[Hypothesis]:
    """Ink that lies far from all characters of a text counts against it. No text gets surer."""
    weighed = []
    for text, forward, viterbi, places in hypotheses:
        ink, start = 0.0, 0
        for place in places:
            if start < place - _EXPLAINS:
                ink += sum(inks[start : place - _EXPLAINS])
            start = place + _EXPLAINS + 1
        if (excess := ink + sum(inks[start:]) - _STRAY_INK) > 0:
            forward += _MOST_PENALTY * min(excess / _DIGITS_INK, 1)
        weighed.append(Hypothesis(text, forward, viterbi, places))
    return sorted(weighed, key=lambda one: one.forward)


def _marked(hypotheses: Sequence[Hypothesis], scores: list[float]) -> float:
    """A mark that changes a number, such as a bracket, is a sign that is rubbish where it stands."""
    probability = 0.0
    for text, forward, _, places in hypotheses:
        if GAP in text:
            signs = (at for label, at in zip(text, places, strict=True) if label == GAP)
            worst = max(max(scores[at : at + 2]) for at in signs)
            probability += math.exp(-forward) * sigmoid(worst - _MARK_LOGIT)
    return probability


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
                [cv2.invertAffineTransform(strip.from_patch) @ (centre, 0.75 * FIELD, 1)],
                np.float32,
            )
        boxes.append(patch.box_of(own))
    return boxes
