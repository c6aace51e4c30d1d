"""Reads words with a line model: one sweep along all their strips."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import cv2
import numpy as np

from edge_runtime.decode.sweep import ink_weights, likely_outputs, rubbish_scores, sweep_graph
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.recognise.interpretation import Interpretation, Lattice
from edge_runtime.vision.box import Box
from edge_runtime.vision.strip import Patch, Strip, View, cut_patch
from edge_runtime.vision.words import Page, Word

_MORE_VIEWS = (View(1.0, 0.8), View(1.0, 1.25, gain=1.5))
# On a page, a word's smaller digits and its faint strokes are what gets lost.
_PAGE_VIEWS = (View(1.1, gain=2.2),)
_REMEASURED_VIEW = View(1.1, gain=1.5)
_THINNED_VIEWS = (View(), View(1.1))  # Blur swells strokes, and fills a 1 or a 5 out to an 8.
_EVEN = 1.6  # Ink whose useful gain is below this has no faint parts that thinning would lose.
# A crop holds one word, so there is time for more. Their mean is less swayed by int8 rounding.
_CROP_VIEWS = (
    View(0.9),
    *(
        View(scale, stretch, slant, gain)
        for scale, gain in ((0.93, 1.2), (1.0, 1.0), (1.08, 1.1))
        for stretch in (0.9, 1.12)
        for slant in (-0.09, 0.09)
    ),
)
_DOUBTFUL = (0.01, 0.96)  # Confidences in the first view between which a word gets the others.
_MOST_DOUBTFUL = 4  # Words of one call, which bounds the time that a hard page takes.
_HOPELESS = 3.5  # Log odds of rubbish above which a word is not even spelt.
_EMPTY = 150  # Ink at a position up to which it counts as a gap.
_LEAST_TEXT = 7  # Positions. A shorter run of rubbish may be a badly written digit.


class Sweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._engine = engine
        self._labels = manifest.labels
        self._temperature = manifest.confidence.temperature

    def interpret(self, page: Page, words: Sequence[Word]) -> list[Interpretation]:
        patches = [cut_patch(page, word) for word in words]
        found = self._views([(patch, View()) for patch in patches], words)
        doubtful = [
            i for i, one in enumerate(found) if _DOUBTFUL[0] < one.confidence < _DOUBTFUL[1]
        ]
        doubtful = [i for i in doubtful if found[i].odds < 1][:_MOST_DOUBTFUL]
        views = {i: _more_views(patches[i], words[i], page.is_crop) for i in doubtful}
        others = iter(
            self._views(list(chain(*views.values())), [words[i] for i in views for _ in views[i]])
        )
        for i in doubtful:
            group = [found[i], *(next(others) for _ in views[i])]
            lattices = [lattice for one in group for lattice in one.lattices]
            found[i] = replace(
                found[i], odds=sum(one.odds for one in group) / len(group), lattices=lattices
            )
        return found

    def _views(
        self, views: list[tuple[Patch, View]], words: Sequence[Word]
    ) -> list[Interpretation]:
        if not views:
            return []
        strips = [patch.strip(view) for patch, view in views]
        line = np.concatenate([strip.pixels for strip in strips], 1)
        distances = self._engine.run(line[None])[0]
        weights, scores = ink_weights(line), rubbish_scores(distances, self._temperature)
        columns = likely_outputs(distances, self._temperature)
        found, start = [], 0
        for (patch, _), word, strip in zip(views, words, strips, strict=True):
            own = slice(start, start + positions(strip.pixels.shape[1]))
            first, last = _without_text(scores[own], weights[own])
            kept = slice(start + first, start + last)
            odds = float(scores[kept] @ weights[kept] / weights[kept].sum())
            lattices = []
            if odds < _HOPELESS or word.is_stroke:
                graph = sweep_graph(columns[kept], self._labels)
                lattices.append(Lattice(graph, partial(_boxes, patch, strip, first, last)))
            found.append(Interpretation(word, odds, lattices, strip.pixels, patch.slope))
            start += strip.pixels.shape[1] // STEP
        return found


def _more_views(patch: Patch, word: Word, is_crop: bool) -> list[tuple[Patch, View]]:
    views = _MORE_VIEWS + (_CROP_VIEWS if is_crop else _PAGE_VIEWS)
    pairs = [*((patch, view) for view in views), (patch.remeasured(word), _REMEASURED_VIEW)]
    most = patch.useful_gain()
    if most < _EVEN and not is_crop:
        thin = patch.thinned()
        pairs += [(thin, view) for view in _THINNED_VIEWS]
    return [(one, replace(view, gain=min(view.gain, most))) for one, view in pairs]


def _without_text(scores: np.ndarray, weights: np.ndarray) -> tuple[int, int]:
    """Return the positions left when words close before and after a number are set aside."""
    whole = 0, len(scores)
    if len(scores) < 2 * _LEAST_TEXT or scores.max() < _HOPELESS:
        return whole
    gaps = [0, *np.flatnonzero(weights <= _EMPTY).tolist(), len(scores)]
    runs = [(a, b) for a, b in pairwise(gaps) if b - a > 1]
    odds = [float(np.average(scores[a:b], weights=weights[a:b])) for a, b in runs]
    text = [b - a >= _LEAST_TEXT and o > _HOPELESS for (a, b), o in zip(runs, odds, strict=True)]
    rest = [i for i, is_text in enumerate(text) if not is_text]
    if not any(text) or not rest or max(odds[rest[0] : rest[-1] + 1]) > -2:
        return whole
    return runs[rest[0]][0], runs[rest[-1]][1]


def _boxes(patch: Patch, strip: Strip, first: int, last: int, places: list[int]) -> list[Box]:
    """Part the word's pixels where there is least ink between the characters' centres."""
    if len(places) == 1 and last - first == positions(strip.pixels.shape[1]):
        return [Box(*cv2.boundingRect(patch.points))]
    to_strip = cv2.invertAffineTransform(strip.to_page)[0]
    along = patch.points @ to_strip[:2] + to_strip[2]
    order = along.argsort()
    along, points = along[order], patch.points[order]
    ink = strip.pixels.sum(0, dtype=np.int32)
    centres = [FIELD // 2 + STEP * (first + place) for place in places]
    cuts = [FIELD // 2 + STEP * first - FIELD // 2 * (first == 0)]
    for left, right in pairwise(centres):
        away = np.abs(np.arange(left, right) - (left + right) / 2)
        cuts.append(left + int((ink[left:right] + 30 * away).argmin()))
    ends = along.searchsorted([*cuts, FIELD // 2 + STEP * last]).tolist()
    boxes = []
    for centre, (start, end) in zip(centres, pairwise(ends), strict=True):
        if start < end:
            boxes.append(Box(*cv2.boundingRect(points[start:end])))
        else:  # A speck that was not counted as part of the word.
            x, y = (strip.to_page @ (centre, 0.75 * FIELD, 1)).tolist()
            boxes.append(Box.between(x - 1, y - 1, x + 1, y + 1))
    return boxes
