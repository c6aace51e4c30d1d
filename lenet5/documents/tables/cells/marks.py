"""The marks on a table without its rules."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box

_FAINTEST, _OVER_GRAIN, _OF_PEN = 10, 3.0, 0.16  # Least ink: in levels, and against these two.
_EDGE = 0.35  # Of a stroke's darkness: where it ends.
_FIRM = 0.3  # Of the writing's darkness. What is fainter is mostly a smudge, or shows through.
_LOWEST = 7  # Pixels. Lower marks say nothing of the writing's height.


@dataclass(frozen=True)
class Marks:
    """Connected strokes. Each array of pixels has one entry for each pixel of a stroke."""

    x: np.ndarray
    y: np.ndarray
    mark: np.ndarray  # Which it is a part of.
    firm: np.ndarray  # Whether that is about as dark as the writing.
    at_edge: np.ndarray  # Whether the page's edge runs through it.
    boxes: np.ndarray  # [marks, 4].
    darkness: np.ndarray  # [marks].
    height: float  # Of the writing.
    contrast: float
    mask: np.ndarray  # uint8, of the page's shape.


def marks_of(ink: np.ndarray, table: Box) -> Marks | None:
    """Return None for a table that is blank."""
    box = table.within(Box(0, 0, *ink.shape[::-1]))
    counts = np.bincount(ink[box.slices][::2, ::2].ravel(), minlength=256).cumsum()
    floor = max(_FAINTEST, int(_OVER_GRAIN * counts.searchsorted(0.75 * counts[-1])))
    paler = counts[min(floor, 255)]
    contrast = float(counts.searchsorted(paler + 0.8 * (counts[-1] - paler)))
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.6)
    peaks = cv2.dilate(smooth, np.ones((7, 7), np.uint8))
    mask = cv2.compare(smooth, cv2.convertScaleAbs(peaks, alpha=_EDGE), cv2.CMP_GT)
    least = max(floor, _OF_PEN * contrast)
    mask &= cv2.compare(peaks, 1.3 * least, cv2.CMP_GT) & cv2.compare(
        smooth, 0.7 * least, cv2.CMP_GT
    )
    if (points := cv2.findNonZero(mask)) is None:
        return None
    x, y = points.reshape(-1, 2).T.astype(int)
    mark, boxes = components(mask, x, y)
    middles = boxes[:, :2] + boxes[:, 2:] / 2
    inside = (np.abs(middles - box.centre) < np.divide(box[2:], 2)).all(1) & (
        boxes[:, 3] >= _LOWEST
    )
    if not inside.any():
        return None
    # A mark counts by its darkness, and so that one large blot does not outvote the digits.
    amounts = np.bincount(mark, smooth[y, x])
    heights, weights = boxes[inside, 3], amounts[inside] / boxes[inside, 2:].max(1)
    order = heights.argsort()
    height = float(heights[order][weights[order].cumsum().searchsorted(0.6 * weights.sum())])
    darkness = amounts / np.bincount(mark).clip(1)
    contrast = float(np.average(darkness[inside], weights=weights * darkness[inside]))
    at_edge = ((boxes[:, :2] == 0) | (boxes[:, :2] + boxes[:, 2:] == ink.shape[::-1])).any(1)
    firm = darkness > _FIRM * contrast
    return Marks(x, y, mark, firm[mark], at_edge[mark], boxes, darkness, height, contrast, mask)


def components(
    mask: np.ndarray, x: np.ndarray, y: np.ndarray, touch: int = 8
) -> tuple[np.ndarray, np.ndarray]:
    """Return the connected part that each of these pixels lies in, and each part's box of them.

    OpenCV's own statistics go through the blank pixels too, which takes far longer.
    """
    count, labels = cv2.connectedComponents(mask, connectivity=touch)
    own = labels[y, x].astype(int)
    order = own.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(own[order], prepend=-1))
    boxes = np.zeros((count, 4), int)
    for axis, places in enumerate((x[order], y[order])):
        low, high = np.minimum.reduceat(places, starts), np.maximum.reduceat(places, starts)
        boxes[own[order[starts]], axis::2] = np.column_stack([low, high - low + 1])
    return own, boxes
