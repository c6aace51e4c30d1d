"""What a fast pen does to a digit's strokes."""

import cv2
import numpy as np

from training.synthesis.shapes import along

_STEP = 0.025  # Between points. Lengths are in heights of the digit.
_NEAR = 0.6  # The pen may stay down between two strokes that are no farther apart.


def hurried(strokes: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Join strokes, round their corners, and let them end early, late or in a hook."""
    height = max(float(np.ptp(np.vstack(strokes)[:, 1])), 1e-3)
    runs = [strokes[0] / height]
    for stroke in (stroke / height for stroke in strokes[1:]):
        apart = np.hypot(*(stroke[0] - runs[-1][-1]))
        if apart < _STEP or (apart < _NEAR and rng.random() < 0.25):
            runs[-1] = np.vstack([runs[-1], stroke])
        else:
            runs.append(stroke)
    rounding, hasty = 0.3 + 3 * rng.random() ** 2, []
    for run in runs:
        points = _ended(_ended(along(run, _STEP)[::-1], rng)[::-1], rng)
        hasty.append(cv2.GaussianBlur(points, (1, 0), 0, None, rounding, cv2.BORDER_REPLICATE))
    return hasty


def _ended(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    kind, steps = rng.random(), int(rng.integers(2, 9))
    if len(points) < 14 or kind < 0.45:
        return points
    if kind < 0.65:
        return points[: -min(steps, len(points) // 9)]
    across, down = points[-1] - points[-4]
    turn = rng.normal(0, 0.12) if kind < 0.88 else rng.choice([-1, 1]) * 2.2 / steps
    angles = np.arctan2(down, across) + turn * np.arange(1, steps + 1)
    more = _STEP * np.column_stack([np.cos(angles), np.sin(angles)]).cumsum(0)
    return np.vstack([points, points[-1] + more])
