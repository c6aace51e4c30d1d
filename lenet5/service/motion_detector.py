"""Whether what lies under the camera has come to rest."""

import math

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized

_PIXELS = 128 * 96  # Of the thumbnail.
_SHAKE = 2.0  # Pixels of the thumbnail by which a camera may tremble.
_LEAST_RESPONSE = 0.2  # Of a phase correlation. Below it, as on a bare desk, a shift is noise.
_CHANGE, _CHANGED = 0.12, 0.01  # Of the mean grey, and the share of the pixels that may exceed it.


class MotionDetector:
    def __init__(self) -> None:
        self._rest: np.ndarray | None = None

    def moves(self, grey: np.ndarray) -> bool:
        """Return whether it has moved since it came to rest. A change of light is no movement."""
        zoom = math.sqrt(_PIXELS / grey.size)
        size = (max(8, round(grey.shape[1] * zoom)), max(8, round(len(grey) * zoom)))
        small = cv2.GaussianBlur(resized(grey, size).astype(np.float32), (0, 0), 1)
        small /= small.mean() + 10
        if (
            self._rest is not None
            and self._rest.shape == small.shape
            and _is_alike(self._rest, small)
        ):
            return False
        self._rest = small
        return True


def _is_alike(rest: np.ndarray, small: np.ndarray) -> bool:
    window = cv2.createHanningWindow(rest.shape[::-1], cv2.CV_32F)
    shift, response = cv2.phaseCorrelate(rest * window, small * window)
    x, y = shift if response > _LEAST_RESPONSE else (0, 0)
    if math.hypot(x, y) > _SHAKE:
        return False
    back = np.array([[1, 0, -x], [0, 1, -y]], float)
    small = cv2.warpAffine(small, back, rest.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    near = np.ones((3, 3), np.uint8)  # The shift is known only to within a pixel.
    beyond = np.maximum(small - cv2.dilate(rest, near), cv2.erode(rest, near) - small)
    return bool((beyond[3:-3, 3:-3] > _CHANGE).mean() <= _CHANGED)
