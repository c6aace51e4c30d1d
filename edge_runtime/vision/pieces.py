"""Heuristic over-segmentation: a word cut into more pieces than it has characters."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.glyph import centre_glyph
from edge_runtime.vision.patch import Patch

_HEIGHT = 40  # Pixels that the word is scaled to. Other lengths are in heights of the word.
_UNCUT = 0.62  # A narrower mark stays whole.
_NARROWEST = 0.17  # Of a piece.
_WIDEST = 1.6  # Of a segment of several pieces.
_MOST_PIECES = 5
_STRAY = 0.62  # A mark that lies farther from the middle belongs to another row.


@dataclass(frozen=True)
class Segment:
    """Neighbouring pieces, `first` to `last`, that may be one character."""

    first: int
    last: int
    glyph: np.ndarray  # uint8 [32, 32].
    box: Box  # In the picture.
    width: float
    height: float
    cut: float  # Length of the cut through ink at its right end, if there is one.
    has_cuts: bool  # It could be read as narrower parts.
    gap: float  # Empty columns inside it.


@dataclass(frozen=True)
class _Piece:
    mark: int
    x: np.ndarray
    y: np.ndarray
    along: np.ndarray  # x, with the slant taken out.


def cut_word(patch: Patch) -> list[Segment]:
    zoom = _HEIGHT / patch.height
    ink = cv2.resize(patch.ink, None, fx=zoom, fy=zoom)
    pieces = _pieces(ink, patch.slant, zoom * patch.middle)
    segments = []
    for first in range(len(pieces)):
        for last in range(first, min(len(pieces), first + _MOST_PIECES)):
            group = pieces[first : last + 1]
            x, y, along = (
                np.concatenate(part)
                for part in zip(*((p.x, p.y, p.along) for p in group), strict=True)
            )
            width = float(np.ptp(along) + 1) / _HEIGHT
            if last > first and width > _WIDEST:
                break
            box = Box.between(x.min(), y.min(), x.max() + 1, y.max() + 1)
            alone = np.zeros((box.height, box.width), np.uint8)
            alone[y - box.y, x - box.x] = 255
            segments.append(
                Segment(
                    first,
                    last,
                    centre_glyph(alone),
                    patch.box_of(np.column_stack([x, y]) / zoom),
                    width,
                    box.height / _HEIGHT,
                    _cut_length(group, pieces[last + 1 : last + 3]),
                    last > first,
                    np.count_nonzero(np.bincount(along - along.min()) == 0) / _HEIGHT,
                )
            )
    return segments


def _cut_length(group: list[_Piece], following: list[_Piece]) -> float:
    lasts = {piece.mark: piece for piece in group}
    parted = [lasts[mark] for mark in lasts.keys() & {piece.mark for piece in following}]
    return sum(np.count_nonzero(piece.along == piece.along.max()) for piece in parted) / _HEIGHT


def _pieces(ink: np.ndarray, slant: float, middle: float) -> list[_Piece]:
    """Cut each wide mark along the writing's slant, wherever it is locally thinnest."""
    mask = (ink > 95).view(np.uint8)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    pieces = []
    for mark, (*corners, size) in enumerate(statistics[1:].tolist(), 1):
        if size < 12 or abs(Box(*corners).centre[1] - middle) > _STRAY * _HEIGHT:
            continue
        y, x = np.nonzero(labels[Box(*corners).slices] == mark)
        x, y = x + corners[0], y + corners[1]
        along = np.rint(x - slant * y).astype(int)
        offsets = along - along.min()
        for left, right in pairwise([0, *_cuts(np.bincount(offsets)), offsets.max() + 1]):
            if (inside := (offsets >= left) & (offsets < right)).any():
                pieces.append(_Piece(mark, x[inside], y[inside], along[inside]))
    return sorted(pieces, key=lambda piece: piece.along.mean())


def _cuts(profile: np.ndarray) -> list[int]:
    least = round(_NARROWEST * _HEIGHT)
    if len(profile) < _UNCUT * _HEIGHT:
        return []
    smooth = np.convolve(profile, [1, 2, 3, 2, 1], "same")
    free = np.zeros(len(profile), bool)
    free[least:-least] = True
    cuts = []
    for column in smooth.argsort(kind="stable").tolist():
        if free[column] and smooth[column] <= smooth[column - 2 : column + 3].min():
            cuts.append(column)
            free[column - least + 1 : column + least] = False
    return sorted(cuts)
