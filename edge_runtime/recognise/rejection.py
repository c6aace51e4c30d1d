"""Whether a word is a number at all. The manifest's `weights` are fitted to these features."""

import math
import re
from bisect import bisect
from collections.abc import Sequence
from operator import mul
from statistics import median

from edge_runtime.decide.nbest import sigmoid
from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.interpretation import Interpretation, best_posterior
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.words import SURELY_RUBBISH, Word

_LARGEST_LOGIT = 8.0  # Logits are clipped here, since larger ones are not more often right.
_CLEAR_RUBBISH, _CLEAR_POSTERIOR = -3, 0.5  # Of a word that others are compared with.
_ALIKE, _FAINTER = 1.4, 2.6  # Factors between two heights, and two contrasts.
_NO_TEXT = 0.18  # A posterior.
_CLEARLY, _POSSIBLY = 0.85, 0.1  # Probabilities of being a number.
_TWO_STROKES, _DITTO_HEIGHT = re.compile(r"[1/]{2}"), 0.72
_NO_VALUE = ".,-/: "  # A word of nothing but these is no number.


def may_be_number(word: Word, manifest: Manifest) -> bool:
    """To save time, LeNet-5 is not shown what the finder is sure is none."""
    return manifest.reads_letters or word.rubbish <= SURELY_RUBBISH


def rejection_features(
    tried: Sequence[Interpretation], reads_letters: bool = False
) -> list[list[float]]:
    """Return a row of features for each word of a page."""
    clear = [one.patch for one in tried if _is_clear(one)]
    darkest = max(clear, key=lambda patch: patch.contrast, default=None)
    heights = sorted(patch.word.height for patch in clear)
    rows = []
    for one in tried:
        word = one.patch.word
        # To the finder, letters are rubbish.
        rubbish = -_LARGEST_LOGIT / 2 if reads_letters else word.rubbish
        low, high = (bisect(heights, word.height * factor) for factor in (1 / _ALIKE, _ALIKE))
        found = (
            *(1, one.rubbish, one.worst, rubbish, word.score),
            # A low posterior counts only against ink that is not clearly digits.
            (1 - one.posterior) * min(max(one.rubbish - _CLEAR_RUBBISH, 0), 4),
            _from_behind(one.patch, darkest) if darkest else 0,
            math.log1p(min(high - low - _is_clear(one), 5)),  # Other clear numbers of its size.
        )
        rows.append([min(max(value, -_LARGEST_LOGIT), _LARGEST_LOGIT) for value in found])
    return rows


def _is_clear(one: Interpretation) -> bool:
    return one.rubbish < _CLEAR_RUBBISH and one.posterior > _CLEAR_POSTERIOR


def _from_behind(patch: Patch, darkest: Patch) -> float:
    """Writing that shows through a sheet is far fainter than its front. Pencil is finer too."""
    fainter = math.log(darkest.contrast / patch.contrast / _FAINTER)
    return 4 * max(0, fainter) * (patch.pen > 0.9 * darkest.pen)


def number_probabilities(
    tried: Sequence[Interpretation], manifest: Manifest, scales: Sequence[float] = ()
) -> list[float]:
    """`scales` bring the words to one size, if they were not cut from one picture."""
    features, dittos = rejection_features(tried, manifest.reads_letters), _dittos(tried, scales)
    return [
        sigmoid(sum(map(mul, manifest.confidence.weights, row)))
        if one.text.strip(_NO_VALUE) and at not in dittos
        else 0
        for at, (one, row) in enumerate(zip(tried, features, strict=True))
    ]


def _dittos(tried: Sequence[Interpretation], scales: Sequence[float]) -> list[int]:
    """Brought to a word's size, a ditto mark is an 11. Only its height beside other numbers tells it."""
    if not (pairs := [at for at, one in enumerate(tried) if _TWO_STROKES.fullmatch(one.text)]):
        return []
    boxes = (one.patch.box_of(one.patch.points) for one in tried)
    heights = [box.height * (scales[at] if scales else 1) for at, box in enumerate(boxes)]
    others = [heights[at] for at, one in enumerate(tried) if _is_clear(one) and at not in pairs]
    return [at for at in pairs if heights[at] < _DITTO_HEIGHT * median(others or [0])]


def kept_of(
    tried: Sequence[Interpretation], probabilities: list[float], region: Box, manifest: Manifest
) -> list[bool]:
    """Return which words go into the lines."""
    # Ink that has no likely text adds nothing to a line, unless it is clearly a number.
    usual = 1 - manifest.confidence.leave_out
    least = (_CLEARLY if best_posterior(one.lattices) < _NO_TEXT else usual for one in tried)
    kept = [own > bar for own, bar in zip(probabilities, least, strict=True)]
    if tried and not any(kept):
        best = probabilities.index(max(probabilities))
        kept[best] = probabilities[best] > _POSSIBLY and fills(tried[best].patch.word, region)
    return kept


def fills(word: Word, region: Box) -> bool:
    """Whether the region is a crop of the word. That was made to hold a number, so it gets a guess."""
    return word.height > region.height / 4
