"""A patch as the sweeping network takes it: upright, and 32 pixels high."""

from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.model.network import FIELD, STEP
from edge_runtime.vision.patch import Patch

DIGIT_HEIGHT = 21  # Pixels of the strip.
_PAD = 16  # Strip pixels beside the ink, so that a window can centre on the outermost character.


class View(NamedTuple):
    """A way to present a word. A doubtful one is read in several, and the readings are averaged."""

    scale: float = 1.0
    stretch: float = 1.0
    slant: float = 0.0
    gain: float = 1.0  # Of the contrast. Above 1, it brings out where a pen skipped.
    down: float = 0.0  # Pixels of the strip.


PLAIN = View()


class Strip(NamedTuple):
    pixels: np.ndarray  # uint8 [32, W], ink high.
    from_patch: np.ndarray  # [2, 3]: from the patch's x, y, 1 to the strip's x, y.


def strip_of(patch: Patch, view: View = PLAIN) -> Strip:
    down = DIGIT_HEIGHT * view.scale / patch.height
    across = down * view.stretch
    shear = -across * (patch.slant + view.slant)
    first, last = cv2.minMaxLoc(patch.points.dot(np.array((across, shear), np.float32)))[:2]
    width = max(FIELD + STEP, STEP * -(-round(last - first + 2 * _PAD) // STEP))
    left, top = (width - 1 - first - last) / 2, (FIELD - 1) / 2 - patch.middle * down + view.down
    matrix = np.array([[across, shear, left], [0, down, top]])
    pixels = cv2.warpAffine(patch.ink, matrix, (width, FIELD))
    return Strip(pixels if view.gain == 1 else cv2.convertScaleAbs(pixels, alpha=view.gain), matrix)
