"""Chains of points along which ink runs down a page, unbroken and nearly straight."""

from functools import reduce

import cv2
import numpy as np

STEP = 8  # Pixels along a rule from one knot to the next.
_SLOPES = (0, -1, 1, -2, 2, -3, 3)  # Pixels aside for each step: up to 20 degrees.
_SPAN = 2  # Steps before and after a knot in which ink must go on straight, but for one.
_APART = 4  # Pixels within which two ridges are one.
_FAINTEST, _OVER_GRAIN = 3, 1.5  # The least ink of a rule: in levels, and over the paper's grain.
_GRAINIEST = 10  # Levels. More than this is dense writing.
_WIDEST_GAP = 14  # Knots over which a rule may fade.
_MOST_PIECES = 1500  # The longest are kept. It bounds the time on a picture of gravel.
_ROOT = np.round(3 * np.sqrt(np.arange(256))).astype(np.uint8)  # Five of them fit in a byte.
_SEED = 5  # Knots that a piece needs to take up others.


def chains_of(ink: np.ndarray) -> list[np.ndarray]:
    """Return each chain's [knots, places]."""
    return _joined(_pieces(*_ridges(ink)))


def _ridges(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the knot, place and slope of each point where unbroken ink runs straight."""
    count, width = len(ink) // STEP, ink.shape[1]
    pairs = cv2.addWeighted(ink[: count * STEP : 2], 0.5, ink[1 : count * STEP : 2], 0.5, 0)
    pairs = cv2.blur(pairs, (2, 1))
    pad = max(_SLOPES) * (_SPAN + 1)
    pairs = cv2.copyMakeBorder(pairs, 0, 0, pad, pad, cv2.BORDER_CONSTANT, value=0)
    wide = cv2.dilate(pairs, np.ones((1, 2), np.uint8), anchor=(0, 0))
    least = _least_ink(wide[::4, pad:-pad])
    strengths = []
    for slope in _SLOPES:
        shifts = [pad + round(slope * (part - 1.5) / 4) for part in range(4)]
        steps = reduce(cv2.min, (wide[i::4, at : at + width] for i, at in enumerate(shifts)))
        steps &= cv2.compare(steps, least, cv2.CMP_GT)
        steps = cv2.copyMakeBorder(
            cv2.LUT(steps, _ROOT), _SPAN, _SPAN, pad, pad, cv2.BORDER_CONSTANT, value=0
        )
        along = [
            steps[_SPAN + k : _SPAN + k + count, pad + k * slope : pad + k * slope + width]
            for k in range(-_SPAN, _SPAN + 1)
        ]
        gaps = reduce(np.add, ((step == 0).view(np.uint8) for step in along))
        strengths.append(reduce(cv2.add, along) * (gaps <= 1))
    best = reduce(cv2.max, strengths)
    # A broad rule has a flat top, whose middle the blur finds.
    smooth = cv2.GaussianBlur(best.astype(np.float32), (7, 1), 1.3)
    peaks = (smooth == cv2.dilate(smooth, np.ones((1, 2 * _APART + 1), np.uint8))) & (best > 0)
    peaks[:, 1:] &= ~peaks[:, :-1].copy()
    knots, places = np.divmod(np.flatnonzero(peaks), width)
    which = np.argmax([strength[knots, places] for strength in strengths], 0)
    return knots, places, np.array(_SLOPES)[which]


def _least_ink(ink: np.ndarray) -> np.ndarray:
    """What a rule must have at each place: more where the paper is grainy, as it is in a shadow."""
    grain = cv2.medianBlur(np.minimum(ink[::2, ::16], _GRAINIEST), 5)
    least = cv2.convertScaleAbs(cv2.blur(grain, (3, 3)), alpha=_OVER_GRAIN, beta=_FAINTEST)
    return cv2.resize(least, ink.shape[::-1])


def _pieces(knots: np.ndarray, places: np.ndarray, slopes: np.ndarray) -> list[np.ndarray]:
    """Chain each point to the one that it points at. Return each chain's [knots, places]."""
    if not len(knots):
        return []
    keys = knots * 1e5 + places
    aims = keys - 1e5 - slopes
    after = keys.searchsorted(aims).clip(1, len(keys) - 1)
    before = after - (np.abs(keys[after - 1] - aims) <= np.abs(keys[after] - aims))
    miss = np.abs(keys[before] - aims)
    linked = np.flatnonzero(miss <= 3)
    linked = linked[miss[linked].argsort(kind="stable")]
    linked = linked[np.unique(before[linked], return_index=True)[1]]
    heads = np.arange(len(keys))
    heads[linked] = before[linked]
    for _ in range(int(knots[-1]).bit_length()):
        heads = heads[heads]
    order = heads.argsort(kind="stable")
    _, starts, sizes = np.unique(heads[order], return_index=True, return_counts=True)
    points = np.array([knots[order], places[order]])
    longest = (-sizes).argsort(kind="stable")[:_MOST_PIECES]
    return [points[:, starts[i] : starts[i] + sizes[i]] for i in longest if sizes[i] >= 3]


def _joined(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """Let each piece, the longest first, take up those that lie straight ahead of its ends."""
    if not pieces:
        return []
    ends = np.array([[piece[:, :3].mean(1), piece[:, -3:].mean(1)] for piece in pieces])
    sizes = np.array([piece.shape[1] for piece in pieces])
    free, rules = np.ones(len(pieces), bool), []
    for index, rule in enumerate(pieces):
        if not free[index] or sizes[index] < _SEED:
            continue
        free[index] = False
        for way, near in ((1, ends[:, 0]), (-1, ends[:, 1])):
            while True:
                tail = rule[:, -16:] if way > 0 else rule[:, :16]
                (knot, place), slope = tail.mean(1), slope_of(tail)
                gaps = way * (near[:, 0] - rule[0, -(way > 0)]) - 2
                miss = np.abs(place + slope * (near[:, 0] - knot) - near[:, 1])
                widest = np.minimum(_WIDEST_GAP, 2 * np.minimum(sizes, rule.shape[1]))
                fits = free & (gaps > -3) & (gaps <= widest) & (miss < 3.5 + 0.25 * gaps)
                if not fits.any():
                    break
                free[other := int(np.where(fits, gaps + miss, np.inf).argmin())] = False
                more = pieces[other][:, way * pieces[other][0] > way * rule[0, -(way > 0)]]
                rule = np.hstack([rule, more][::way])
        rules.append(rule)
    return rules


def slope_of(points: np.ndarray) -> float:
    knots = points[0] - points[0].mean()
    return float(knots @ points[1] / (knots @ knots))
