"""Ruled and squared paper, table lines and page edges: long, thin, straight ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.ink import SMALL, Ink
from edge_runtime.vision.marks import Marks, find_marks

_MAX_TILT = np.radians(17)
_HOUGH_SIDE = 260  # Rules are looked for at no more than this size.
_MAX_DIRECTIONS = 4  # Perspective fans rules out. Each direction costs one pass.
_PROBES = 20  # Points along a run that must all be ink.


@dataclass(frozen=True)
class Unruled:
    amount: np.ndarray  # The ink less its rules.
    marks: Marks
    # Writing up to this height has no stroke long enough to have been taken for a rule.
    safe_height: float


def remove_rules(ink: Ink) -> Unruled:
    height, width = ink.amount.shape
    amount, safe_height = ink.amount, float(height)
    length = max(0.3 * width, min(1.3 * height, 0.8 * width) if height <= SMALL else 0)
    if (rules := _rules(amount, ink.floor, length, upright=False)) is not None:
        amount, safe_height = cv2.subtract(amount, rules), length / 2.5
    marks = find_marks(amount, ink.floor)
    # Many digits have an upright stroke, so an upright rule must be taller than the writing.
    writing = (marks.width > 0.3 * marks.height) & (marks.height > 6)
    if height > SMALL:
        writing &= (marks.height < 0.9 * height) & (marks.area > 2 * marks.height)
    if writing.any():
        typical = _weighted_median(marks.height[writing], (marks.area * marks.strength)[writing])
        length = max(0.4 * height, 1.45 * typical)
    else:
        length = 0.85 * height if height > SMALL else np.inf
    if length < height and (rules := _rules(amount, ink.floor, length, upright=True)) is not None:
        amount, safe_height = cv2.subtract(amount, rules), min(safe_height, length / 2.5)
        marks = find_marks(amount, ink.floor)
    return Unruled(amount, marks, safe_height)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    total = weights[order].cumsum()
    return float(values[order][np.searchsorted(total, total[-1] / 2)])


def _rules(amount: np.ndarray, floor: float, length: float, upright: bool) -> np.ndarray | None:
    """Return the amount of ink that belongs to straight runs of at least `length` pixels."""
    if length < 24:
        return None
    step = -(-max(amount.shape) // _HOUGH_SIDE)
    coarse = amount if step == 1 else cv2.dilate(amount, np.ones((step, step), np.uint8))[::step, ::step]
    # Only thin ink votes: what has lighter paper close by on both sides.
    thickness = max(3, round(length / step / 14)) | 1
    across = np.ones((1, thickness) if upright else (thickness, 1), np.uint8)
    thin = cv2.morphologyEx(coarse, cv2.MORPH_TOPHAT, across, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    votes = cv2.compare(thin, (0.6 * floor, 0, 0, 0), cv2.CMP_GT)
    votes = np.ascontiguousarray(votes.T) if upright else votes
    tilt = _MAX_TILT if amount.shape[0] > SMALL else _MAX_TILT / 4
    found = cv2.HoughLines(
        votes, 1, np.pi / 240, round(0.8 * length / step), min_theta=np.pi / 2 - tilt, max_theta=np.pi / 2 + tilt
    )
    if found is None:
        return None
    lines = found.reshape(-1, 2)[:400].astype(float)
    amount = cv2.transpose(amount) if upright else amount
    run = length * (0.9 if min(amount.shape) <= SMALL else 0.6)
    wide = cv2.dilate(amount, np.ones((3, 1), np.uint8))  # Forgives a slight bend.
    rules = np.zeros_like(amount)
    for _ in range(_MAX_DIRECTIONS):
        if not len(lines):
            break
        alike = np.abs(lines[:, 1] - lines[0, 1]) < 2 / run
        near = np.zeros_like(amount)
        for distance, angle in lines[alike].tolist():
            ends = [(x, round((distance * step - x * np.cos(angle)) / np.sin(angle))) for x in (0, amount.shape[1])]
            cv2.line(near, ends[0], ends[1], 255, 2 * step + thickness * step)
        rules = cv2.max(rules, cv2.min(near, _runs(wide, run, -1 / np.tan(lines[0, 1]))))
        lines = lines[~alike]
    if rules.max() < 0.5 * floor:
        return None
    rules = cv2.convertScaleAbs(rules, alpha=1.25)  # An opening gives a rule's faintest part.
    return cv2.transpose(rules) if upright else rules


def _runs(amount: np.ndarray, length: float, slope: float) -> np.ndarray:
    """Open the picture with a sloping line: a comb of probes first, then the gaps between them."""
    gap = max(1, round(length / _PROBES))
    half = round(length / gap / 2)
    columns = np.arange(-half, half + 1) * gap
    rows = np.rint(columns * slope).astype(int)
    comb = np.zeros((2 * abs(rows[0]) + 1, 2 * half * gap + 1), np.uint8)
    comb[rows + abs(rows[0]), columns + half * gap] = 1
    kept = cv2.erode(amount, comb, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    kept = cv2.erode(kept, np.ones((1, min(gap, 3)), np.uint8))
    return cv2.dilate(cv2.dilate(kept, comb), np.ones((1, 5), np.uint8))
