"""The strokes in a region, gathered into what each box holds."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.rules import PITCH

_FAINTEST = 30  # Levels of ink. A watermark's edges reach about this.
_STROKE = 0.3  # A stroke ends at this share of the region's darkest ink.
_SPECK = 0.1 * PITCH  # A mark that is shorter is no stroke.
_JOINED = 5  # Pixels of a gap where the pen skipped.
_APART = 0.15 * PITCH
_OVER_EDGE = 0.3  # The share of a mark that may lie in the next box.


@dataclass(frozen=True)
class Mark:
    mask: np.ndarray  # bool, over the whole cut-out.
    box: Box
    darkness: float  # The level of its ink.
    boxes: range = range(1)  # Those that it lies in.


def marks_in(ink: np.ndarray, region: Box) -> list[Mark]:
    """Return the connected marks that lie mostly in the region."""
    darkest = float(np.sort(ink[region.slices], axis=None)[-min(PITCH // 2, region.area)])
    strokes = ink > max(_FAINTEST, _STROKE * darkest)
    joined = cv2.dilate(strokes.view(np.uint8), np.ones((_JOINED - 2,) * 2, np.uint8))
    count, labels = cv2.connectedComponents(joined)
    labels *= strokes
    inside = np.bincount(labels[region.slices].ravel(), minlength=count)
    own = np.flatnonzero(inside > np.maximum(3, 0.4 * np.bincount(labels.ravel(), minlength=count)))
    return [_mark(labels == label, ink) for label in own if label]


def is_speck(mark: Mark) -> bool:
    return max(mark.box[2:]) < _SPECK


def gathered(marks: Sequence[Mark], ink: np.ndarray, edges: Sequence[float]) -> list[Mark]:
    """Join the marks of each box, from left to right. One that runs over an edge joins two."""
    tallest = max((mark.box.height for mark in marks), default=0)
    large = [mark for mark in marks if mark.box.height >= 0.5 * tallest]
    groups: list[tuple[range, np.ndarray]] = []
    for mark in marks:
        # A loose stroke, such as the top of a 5, goes with its character into that one's box.
        near = (other for other in large if _gap(mark.box, other.box) < 0.08 * PITCH)
        owner = mark if any(mark is other for other in large) else next(near, mark)
        if owner is mark and _is_stray(mark, large):
            continue
        columns = np.nonzero(owner.mask)[1]
        first, last = (
            bisect(edges[1:-1], x) for x in np.quantile(columns, (_OVER_EDGE, 1 - _OVER_EDGE))
        )
        span, mask = range(first, last + 1), mark.mask
        for other in [g for g in groups if g[0].start < span.stop and span.start < g[0].stop]:
            span = range(min(span.start, other[0].start), max(span.stop, other[0].stop))
            mask, groups = mask | other[1], [g for g in groups if g is not other]
        groups.append((span, mask))
    return [_mark(mask, ink, span) for span, mask in sorted(groups, key=lambda g: g[0].start)]


def _is_stray(mark: Mark, large: Sequence[Mark]) -> bool:
    """A bit of ink far over or under a character is no part of it."""
    own = mark.box
    stacked = [m.box for m in large if m.box.x - _APART < own.centre[0] < m.box.right + _APART]
    return bool(stacked) and all(max(own.y - b.bottom, b.y - own.bottom) > _APART for b in stacked)


def _gap(a: Box, b: Box) -> float:
    return max(a.x - b.right, b.x - a.right, a.y - b.bottom, b.y - a.bottom)


def _mark(mask: np.ndarray, ink: np.ndarray, boxes: range = range(1)) -> Mark:
    box = Box(*cv2.boundingRect(mask.view(np.uint8)))
    return Mark(mask, box, float(np.quantile(ink[mask], 0.8)), boxes)
