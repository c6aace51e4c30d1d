"""The fitted part of a verdict: whether a word is a number, and what a share of paths is worth."""

import math
from bisect import bisect
from collections.abc import Sequence
from operator import mul

from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch

_MOST_ODDS = 8.0  # Past this, no network is surer in earnest.
_CLEAR_ODDS, _CLEAR_SHARE = -3, 0.5  # Of a word that others are compared with.
_ALIKE, _FAINTER = 1.4, 3.0  # Factors between two heights, and two contrasts.
_NO_TEXT = 0.25  # A share of the paths.
_CLEARLY, _POSSIBLY = 0.85, 0.1  # Chances of being a number.
_USUAL_LENGTH = 3
_NO_VALUE = ".,-/: "  # A word of nothing but these is no number.


def log_odds(share: float) -> float:
    return math.log(max(share, 1e-6) / max(1 - share, 1e-6))


def chance(odds: float) -> float:
    return 1 / (1 + math.exp(min(-odds, 50)))


def evidence(tried: Sequence[Interpretation], reads_letters: bool = False) -> list[list[float]]:
    """For each word of a page, what a manifest's `weights` multiply."""
    clear = [one.patch for one in tried if _is_clear(one)]
    darkest = max(clear, key=lambda patch: patch.contrast, default=None)
    heights = sorted(patch.word.height for patch in clear)
    rows = []
    for one in tried:
        word = one.patch.word
        rubbish = -_MOST_ODDS / 2 if reads_letters else word.rubbish  # To the finder, letters are.
        low, high = (bisect(heights, word.height * factor) for factor in (1 / _ALIKE, _ALIKE))
        found = (
            *(1, one.odds, one.worst, rubbish, word.score),
            # A low share counts against ink that is not clearly digits. In digits it is a doubt.
            (1 - one.share) * min(max(one.odds - _CLEAR_ODDS, 0), 4),
            _from_behind(one.patch, darkest) if darkest else 0,
            math.log1p(min(high - low - _is_clear(one), 5)),  # Other clear numbers of its size.
        )
        rows.append([min(max(value, -_MOST_ODDS), _MOST_ODDS) for value in found])
    return rows


def _is_clear(one: Interpretation) -> bool:
    return one.odds < _CLEAR_ODDS and one.share > _CLEAR_SHARE


def _from_behind(patch: Patch, darkest: Patch) -> float:
    """Writing that shows through a sheet is far fainter than its front's, but no finer as pencil is."""
    fainter = math.log(darkest.contrast / patch.contrast / _FAINTER)
    return 4 * max(0, fainter) * (patch.pen > 0.9 * darkest.pen)


def number_chances(tried: Sequence[Interpretation], manifest: Manifest) -> list[float]:
    """Return the chance that each word is a number."""
    return [
        chance(sum(map(mul, manifest.confidence.weights, row))) if one.text.strip(_NO_VALUE) else 0
        for one, row in zip(tried, evidence(tried, manifest.reads_letters), strict=True)
    ]


def kept_of(
    tried: Sequence[Interpretation], chances: list[float], region: Box, manifest: Manifest
) -> list[bool]:
    """Return which words go into the lines."""
    # Ink that has no likely text adds nothing to a line, unless it is clearly a number.
    least = (
        _CLEARLY if one.share < _NO_TEXT else 1 - manifest.confidence.leave_out for one in tried
    )
    kept = [chance > bar for chance, bar in zip(chances, least, strict=True)]
    if tried and not any(kept):  # A crop was made to hold a number, so it gets a guess.
        best = chances.index(max(chances))
        kept[best] = chances[best] > _POSSIBLY and tried[best].patch.word.height > region.height / 4
    return kept


def standing(share: float, text: str) -> tuple[float, float, float]:
    """What a manifest's `calibration` multiplies, as far as it goes.

    A long text loses more of its share to unlikely rivals, so the same share is worth more.
    """
    return log_odds(share), 1, math.log(max(1, len(text)) / _USUAL_LENGTH)


def calibrated(share: float, text: str, manifest: Manifest) -> float:
    """Return how often a text with this share of the paths is right."""
    return chance(sum(map(mul, manifest.confidence.calibration, standing(share, text))))
