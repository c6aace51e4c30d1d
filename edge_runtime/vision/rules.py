"""Ruled and squared paper, table lines and page edges: long, thin, straight ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.ink import SMALL, Ink
from edge_runtime.vision.marks import Marks, find_marks

_MAX_TILT = np.radians(17)
_HOUGH_SIDE = 200  # Rules are looked for at no more than this size.
_MAX_DIRECTIONS = 3  # Perspective fans rules out. Each direction costs one pass.
_STRIDE = 4  # Along a rule, one pixel in this many tells enough.
_PROBES = 16  # Points along a run that must all be ink.
_OVERSTATED = 1.25  # An opening gives a rule's faintest part, so more must go to clear it.
_UNDERSTATED = 0.75  # The network gets less removed, which spares the strokes that cross a rule.


@dataclass(frozen=True)
class Unruled:
    amount: np.ndarray  # The ink with its rules dimmed.
    marks: Marks  # Of the ink without them.
    # Writing up to this height has no stroke long enough to have been taken for a rule.
    safe_height: float


def remove_rules(ink: Ink) -> Unruled:
    return _from_crop(ink) if len(ink.amount) <= SMALL else _from_page(ink)


def _less(amount: np.ndarray, rules: np.ndarray | None, share: float) -> np.ndarray:
    return amount if rules is None else cv2.addWeighted(amount, 1, rules, -share, 0)


def _from_crop(ink: Ink) -> Unruled:
    """In a crop, rules are level, and what is left of a cell's border lies along the edges."""
    amount, (height, width) = ink.amount, ink.amount.shape
    if width < 1.2 * height or height < 16:
        return Unruled(amount, find_marks(amount, ink.floor), height)
    wide = cv2.dilate(amount, np.ones((3, 1), np.uint8))
    rules = _level_runs(wide, min(0.7 * width, 1.8 * height))
    borders = _level_runs(wide, min(0.3 * width, 0.8 * height))
    rim = round(0.17 * height)
    borders[rim:-rim] = rules[rim:-rim]
    turned = cv2.dilate(cv2.transpose(amount), np.ones((3, 1), np.uint8))
    sides = _level_runs(turned, 0.4 * height)
    rim = round(min(0.15 * width, 0.27 * height))
    sides[rim:-rim] = 0
    marks = find_marks(_less(amount, cv2.max(borders, cv2.transpose(sides)), 1.5), ink.floor)
    if len(marks) and (length := max(0.6 * height, 1.3 * marks.height.max())) < height:
        # A side that is clearly taller than the writing is no 1.
        amount = _less(
            amount, cv2.transpose(cv2.min(sides, _level_runs(turned, length))), _OVERSTATED
        )
    return Unruled(_less(amount, rules, _UNDERSTATED), marks, height)


def _level_runs(amount: np.ndarray, length: float) -> np.ndarray:
    run = np.ones((1, round(length) | 1), np.uint8)
    kept = cv2.erode(amount, run, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return cv2.dilate(kept, np.ones((1, run.size + 4), np.uint8))


def _from_page(ink: Ink) -> Unruled:
    height, width = ink.amount.shape
    step = -(-max(height, width) // _HOUGH_SIDE)
    coarse = _coarse(ink.amount, step)
    length, safe_height = 0.3 * width, float(height)
    lines = _straight_lines(coarse, step, ink.floor, length)
    if (rules := _rules(ink.amount, ink.floor, lines, step, length)) is not None:
        safe_height = length / 2.5
    cleared = _less(ink.amount, rules, _OVERSTATED)
    length = _upright_length(coarse if rules is None else _coarse(cleared, step), step, ink.floor)
    if length < height:
        lines = _straight_lines(cv2.transpose(coarse), step, ink.floor, length)
        if (more := _rules(ink.amount.T, ink.floor, lines, step, length)) is not None:
            rules = cv2.transpose(more) if rules is None else cv2.max(rules, cv2.transpose(more))
            safe_height = min(safe_height, length / 2.5)
            cleared = _less(ink.amount, rules, _OVERSTATED)
    marks = find_marks(cleared, ink.floor)
    return Unruled(_less(ink.amount, rules, _UNDERSTATED), marks, safe_height)


def _coarse(amount: np.ndarray, step: int) -> np.ndarray:
    """Keep the most ink of each block, so that thin strokes stay whole."""
    rows = cv2.dilate(amount, np.ones((step, 1), np.uint8))[::step]
    return np.ascontiguousarray(cv2.dilate(rows, np.ones((1, step), np.uint8))[:, ::step])


def _upright_length(coarse: np.ndarray, step: int, floor: float) -> float:
    """Many digits have an upright stroke, so an upright rule must be taller than the writing."""
    marks, height = find_marks(coarse, floor), len(coarse)
    writing = (marks.width > 0.3 * marks.height) & (marks.height * step > 6 + step)
    writing &= (marks.height < 0.9 * height) & (marks.area > 2 * marks.height)
    if not writing.any():
        return 0.85 * height * step
    typical = _weighted_median(marks.height[writing], (marks.area * marks.strength)[writing])
    return step * max(0.4 * height, 1.6 * (typical - 1))


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    total = weights[order].cumsum()
    return float(values[order][np.searchsorted(total, total[-1] / 2)])


def _thickness(length: float, step: int) -> int:
    """Of a rule at most, in coarse pixels."""
    return max(3, round(length / step / 14)) | 1


def _straight_lines(coarse: np.ndarray, step: int, floor: float, length: float) -> np.ndarray:
    """Return each nearly level line's first row and slope, in a picture `step` times as large."""
    if length < 24:
        return np.empty((0, 2))
    # Only ink votes that is thin, with lighter paper close above and below, and that runs sideways.
    edge = {"borderType": cv2.BORDER_CONSTANT, "borderValue": 0}
    thin = cv2.morphologyEx(
        coarse, cv2.MORPH_TOPHAT, np.ones((_thickness(length, step), 1), np.uint8), **edge
    )
    votes = cv2.compare(thin, (0.6 * floor, 0, 0, 0), cv2.CMP_GT)
    votes = cv2.morphologyEx(votes, cv2.MORPH_OPEN, np.ones((1, 3), np.uint8))[:, ::2]
    # Every second column is enough, which makes each line twice as steep.
    reach, least = np.arctan(2 * np.tan(_MAX_TILT)), round(0.4 * length / step)
    found = cv2.HoughLines(
        votes, 1, np.pi / 130, least, min_theta=np.pi / 2 - reach, max_theta=np.pi / 2 + reach
    )
    if found is None:
        return np.empty((0, 2))
    distances, angles = found.reshape(-1, 2)[:400].T.astype(float)
    return np.column_stack([step * distances / np.sin(angles), -0.5 / np.tan(angles)])


def _rules(
    amount: np.ndarray, floor: float, lines: np.ndarray, step: int, length: float
) -> np.ndarray | None:
    """Return the amount of ink that belongs to straight runs along those lines."""
    if not len(lines):
        return None
    (height, width), run, pen = amount.shape, 0.6 * length, (2 + _thickness(length, step)) * step
    narrow = np.ascontiguousarray(amount[:, ::_STRIDE])
    rules = np.zeros_like(narrow)
    for _ in range(_MAX_DIRECTIONS):
        if not len(lines):
            break
        alike = np.abs(lines[:, 1] - lines[0, 1]) < 2 / run
        rows = np.rint(lines[alike, :1] + lines[alike, 1:] * (0, width)).astype(int)
        top, bottom = max(0, rows.min() - pen), min(height, rows.max() + pen)
        if top < bottom:
            # Widening forgives a slight bend.
            wide = cv2.dilate(narrow[top:bottom], np.ones((3, 1), np.uint8))
            ends = np.dstack([np.broadcast_to((0, width // _STRIDE), rows.shape), rows - top])
            near = cv2.polylines(np.zeros_like(wide), ends.astype(np.int32), False, 255)
            near = cv2.dilate(near, np.ones((pen, 1), np.uint8))
            found = cv2.min(near, _runs(wide, run / _STRIDE, _STRIDE * lines[0, 1]))
            cv2.max(rules[top:bottom], found, rules[top:bottom])
        lines = lines[~alike]
    if rules.max() < 0.5 * floor:
        return None
    return cv2.merge([rules] * _STRIDE).reshape(height, -1)[:, :width]


def _runs(amount: np.ndarray, length: float, slope: float) -> np.ndarray:
    """Open the picture with a sloping line: a comb of probes first, then the gaps between them."""
    gap = max(1, round(length / _PROBES))
    half = round(length / gap / 2)
    columns = np.arange(-half, half + 1) * gap
    rows = np.rint(columns * slope).astype(int)
    comb = np.zeros((2 * abs(rows[0]) + 1, 2 * half * gap + 1), np.uint8)
    comb[rows + abs(rows[0]), columns + half * gap] = 1
    kept = cv2.erode(amount, comb, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    kept = cv2.erode(kept, np.ones((1, min(gap, 2)), np.uint8))
    return cv2.dilate(cv2.dilate(kept, comb), np.ones((1, 3), np.uint8))
