"""Characters as centre lines, so that one pen can redraw shapes from any source."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from skimage.morphology import skeletonize

from edge_runtime.vision.glyph import stroke_width
from edge_runtime.vision.pictures import resized

# A shape is float32 [N, 2]: points x, y, about DENSITY to the unit, with y from 0 to 1.
Shapes = dict[str, list[np.ndarray]]
DENSITY = 44
_FATTEST = 0.19  # Of the height. Under a broader pen, loops close and leave no centre line.
_PRINT, _NEIGHBOURS, _LEAST_TO_COMPARE = 12, 8, 1000  # For finding misfits.


def along(stroke: np.ndarray, spacing: float = 1 / DENSITY) -> np.ndarray:
    """Return evenly spaced points on a polyline."""
    travelled = np.concatenate([[0], np.hypot(*np.diff(stroke, axis=0).T).cumsum()])
    at = np.linspace(0, travelled[-1], 2 + int(travelled[-1] / spacing))
    return np.column_stack([np.interp(at, travelled, axis) for axis in stroke.T])


def _unit(points: np.ndarray) -> np.ndarray | None:
    points = points - points.min(0)
    width, height = points.max(0)
    return (points / height).astype(np.float32) if height > 0.6 * width else None


def from_strokes(strokes: Sequence[np.ndarray]) -> np.ndarray | None:
    height = max(float(np.ptp(np.vstack(strokes)[:, 1])), 1e-3)
    return _unit(np.vstack([along(stroke, height / DENSITY) for stroke in strokes]))


def centre_line(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(skeletonize(mask))[:, ::-1].astype(np.float32)


def from_image(ink: np.ndarray) -> np.ndarray | None:
    """Return the shape of a picture of one digit, ink high, or None if it has no clear one."""
    visible = (ink > 0.35 * ink.max()).view(np.uint8)
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(visible)
    areas = statistics[:, cv2.CC_STAT_AREA]
    kept = areas > 0.08 * areas[1:].max(initial=0)  # Scans have specks.
    x, y, width, height = cv2.boundingRect(visible & kept[pieces])
    if height < 10:
        return None
    zoom = (DENSITY + 4) / height
    fine = resized(ink[y : y + height, x : x + width], (max(1, round(width * zoom)), DENSITY + 4))
    # A high threshold keeps a broad pen's loops open. A low one keeps a fine pen's strokes whole.
    mask = fine > (0.55 if zoom > 2 else 0.33) * fine.max()
    if not mask.any() or stroke_width(mask.view(np.uint8)) > _FATTEST * DENSITY:
        return None
    return _unit(centre_line(mask))


def collect(labelled: Iterable[tuple[str, np.ndarray | None]], straighten: float = 0.65) -> Shapes:
    """Sort shapes by label, and take out a share of each one's own slant: a hand adds its own."""
    shapes: Shapes = {}
    for label, shape in labelled:
        if shape is not None:
            shapes.setdefault(label, []).append(shape)
    for group in shapes.values():
        slants = np.array([np.polyfit(shape[:, 1], shape[:, 0], 1)[0] for shape in group])
        for shape, slant in zip(group, slants - np.median(slants), strict=True):
            shape[:, 0] -= straighten * slant * shape[:, 1]
    return shapes


def without_misfits(shapes: Shapes) -> Shapes:
    """Drop a shape when most of those nearest to it are other digits: tracing has broken it."""
    flat = [shape for group in shapes.values() for shape in group]
    if len(flat) < _LEAST_TO_COMPARE:
        return shapes
    labels = np.repeat(list(shapes), [len(group) for group in shapes.values()])
    prints = np.zeros((len(flat), _PRINT, _PRINT), np.float32)
    for picture, shape in zip(prints, flat, strict=True):
        spread = (shape - shape.mean(0)) / (max(shape[:, 0].std(), 0.12) * 4.6, 1.3)
        x, y = (_PRINT * (spread + 0.5)).astype(int).clip(0, _PRINT - 1).T
        np.add.at(picture, (y, x), 1)
        picture[:] = np.sqrt(cv2.GaussianBlur(picture, (0, 0), 0.7) / len(shape))
    vectors, agreeing = prints.reshape(len(flat), -1), []
    for rows in np.array_split(np.arange(len(flat)), len(flat) // 500):
        nearest = np.argpartition(vectors[rows] @ vectors.T, -_NEIGHBOURS)[:, -_NEIGHBOURS:]
        agreeing += (labels[nearest] == labels[rows, None]).mean(1).tolist()
    fits = iter(agreeing)
    return {
        label: [s for s in group if next(fits) > 0.3] or group for label, group in shapes.items()
    }
