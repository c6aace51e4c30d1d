"""Reads words with a line model: one sweep along all their strips."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from operator import itemgetter
from statistics import fmean

import cv2
import numpy as np

from edge_runtime.decide.nbest import sigmoid
from edge_runtime.decode.graph import Hypothesis
from edge_runtime.decode.sweep import ink_weights, mean_rubbish, rubbish_scores, worst_rubbish
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.recognise.interpretation import Interpretation, Lattice, best_posterior
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.strip import PLAIN, Strip, View, strip_of

# Test-time augmentation. A word gets the next round of views for as long as it is doubtful.
_ROUNDS = (
    (View(1.04, 1.4, 0.0, 0.85, 0.3), View(0.92, 1.05, 0.2, 1.3, -0.1)),
    (
        View(1.04, 0.86, 0.12, 1.1, -0.7),
        View(0.93, 1.15, -0.04, 0.85, -1.9),
        View(1.0, 1.2, -0.12, 0.85, 0.2),
    ),
    (
        View(1.0, 1.2, 0.09, 0.85, -0.9),
        View(0.96, 0.88, 0.0, 0.75, -0.3),
        View(0.92, 0.75, -0.1, 0.8, -0.6),
        View(1.03, 1.3, 0.06, 1.15, 1.4),
        View(1.12, 1.15, 0.0, 0.85, 1.0),
    ),
)
_CLEAR = 0.97  # A posterior from which a word needs no further view.
_MOST_COLUMNS = 800  # Of further views on a page.
_HOPELESS = 3.0  # The logit of rubbish above which a word is not even spelt.
_MARK_LOGIT = 2.5  # Beside real numbers, harmless signs are far commoner than in training.
_STRUCK_LOGIT = 1.5  # A digit that is as much like rubbish is as likely crossed out as not.
_EXPLAINS = 3  # A character explains the ink of this many positions to each side.
_STRAY_INK, _DIGITS_INK = 5000, 30_000  # In `ink_weights`: of a speck or a tail, and of a digit.
_OFF_MIDDLE = 15  # Ink that a cut between two characters would rather cross than move half a pixel.
_MOST_PENALTY = 1.8  # For a digit's worth of ink that no character explains.


_WordViews = list[Interpretation]  # One for each view.


class Sweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._manifest = manifest

    def interpret(self, patches: Sequence[Patch]) -> list[Interpretation]:
        words = [[first] for first in self._sweep([(patch, PLAIN) for patch in patches])]
        doubtful, columns = [seen for seen in words if seen[0].rubbish < 0], _MOST_COLUMNS
        for views in _ROUNDS:
            doubtful = _worth_more_views(doubtful, columns / len(views), len(words) == 1)
            found = self._sweep([(seen[0].patch, view) for seen in doubtful for view in views])
            for seen in doubtful:
                seen.extend(islice(found, len(views)))
                columns -= len(views) * seen[0].seen.shape[1]
        return list(map(_merged, words))

    def _sweep(self, views: list[tuple[Patch, View]]) -> Iterator[Interpretation]:
        if not views:
            return
        strips = [strip_of(patch, view) for patch, view in views]
        line = np.concatenate([strip.pixels for strip in strips], 1)
        distances, inks, start = self._engine.run(line[None])[0], ink_weights(line).tolist(), 0
        scores = rubbish_scores(distances, self._manifest.confidence.temperature).tolist()
        for (patch, _), strip in zip(views, strips, strict=True):
            own = slice(start, start + positions(width := strip.pixels.shape[1]))
            yield self._interpretation(patch, strip, distances[own], scores[own], inks[own])
            start += width // STEP

    def _interpretation(
        self,
        patch: Patch,
        strip: Strip,
        distances: np.ndarray,
        scores: list[float],
        inks: list[float],
    ) -> Interpretation:
        """Each position has its distances, its logit of rubbish, and its ink."""
        rubbish, worst = mean_rubbish(scores, inks), worst_rubbish(scores, inks)
        marked, lattices = sigmoid(3 * (worst - _STRUCK_LOGIT)), []
        if rubbish < _HOPELESS:
            found, graph, locate, _ = Lattice.of_sweep(
                distances, self._manifest, partial(_boxes, patch, strip)
            )
            found = _by_unexplained_ink(found, inks)
            # A poor view reads vaguely, so each counts by its best posterior.
            lattices = [Lattice(found, graph, locate, math.exp(-found[0].forward))]
            marked = max(marked, _marked(found, scores))
        return Interpretation(patch, rubbish, worst, lattices, strip.pixels, marked)


def _worth_more_views(words: list[_WordViews], columns: float, is_alone: bool) -> list[_WordViews]:
    """Return the doubtful words that fit in these columns. Short and very doubtful ones go first."""
    posteriors = (best_posterior([one for view in seen for one in view.lattices]) for seen in words)
    doubts = [
        ((1 - posterior) / (width := seen[0].seen.shape[1]), width, seen)
        for posterior, seen in zip(posteriors, words, strict=True)
        if posterior < _CLEAR
    ]
    chosen = []
    for _, width, seen in sorted(doubts, key=itemgetter(0), reverse=True):
        if is_alone or width <= columns:
            chosen.append(seen)
            columns -= width
    return chosen


def _merged(views: _WordViews) -> Interpretation:
    if len(views) == 1:
        return views[0]
    views = [view for view in views if view.lattices]
    lattices = [view.lattices[0] for view in views]
    figures = [(view.rubbish, view.worst, view.marked) for view in views]
    weights = [lattice.weight for lattice in lattices]
    rubbish, worst, marked = (fmean(own, weights) for own in zip(*figures, strict=True))
    return Interpretation(views[0].patch, rubbish, worst, lattices, views[0].seen, marked)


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
    along = cv2.transform(patch.points[None], strip.from_patch[:1]).ravel()
    order = along.argsort()
    along, points = along.take(order), patch.points.take(order, 0)
    ink = cv2.reduce(strip.pixels, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0].tolist()
    centres, cuts = [FIELD // 2 + STEP * place for place in places], []
    for left, right in pairwise(centres):
        costs = [ink[x] + _OFF_MIDDLE * abs(2 * x - left - right) for x in range(left, right)]
        cuts.append(left + costs.index(min(costs)))
    ends, boxes = [0, *along.searchsorted(cuts).tolist(), len(along)], []
    for centre, (start, end) in zip(centres, pairwise(ends), strict=False):
        own = points[start:end]
        if not len(own):  # A point too faint to count as a stroke.
            own = np.array(
                [cv2.invertAffineTransform(strip.from_patch) @ (centre, 0.75 * FIELD, 1)]
            )
        boxes.append(patch.box_of(own))
    return boxes
