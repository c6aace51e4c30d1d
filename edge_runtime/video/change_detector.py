"""Which frames are worth reading. An unchanged scene should cost almost nothing."""

import math

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized

_THUMBNAIL = 160 * 120
_CHANGE = 12  # Grey levels. Averaging leaves a sensor's noise well below this.
_RECHECK = 2.0  # Seconds after which a frame is read anyway, since faint ink may change unseen.


class ChangeDetector:
    def __init__(self, recheck: float = _RECHECK) -> None:
        self._recheck = recheck
        self._known = np.zeros((0, 0), np.uint8)
        self._read_at = -math.inf

    def wants(self, now: float, grey: np.ndarray, anyway: bool) -> bool:
        """Whether `grey` differs from the last picture that was wanted."""
        step = 2 ** max(0, math.ceil(math.log(grey.size / _THUMBNAIL, 4)))
        small = resized(grey, (max(1, grey.shape[1] // step), max(1, grey.shape[0] // step)))
        known = small.shape == self._known.shape and now - self._read_at < self._recheck
        if known and not anyway and cv2.norm(small, self._known, cv2.NORM_INF) <= _CHANGE:
            return False
        self._known, self._read_at = small, now
        return True
