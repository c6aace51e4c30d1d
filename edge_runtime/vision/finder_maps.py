"""What the finder's network is given, and what it answers. Training uses this code too."""

import cv2
import numpy as np

CELL = 4  # Pixels each way for which the network gives one answer.
GRID = 32  # Its input's sides are multiples of this.
_LEAST_SIDE = 64  # On maps that are one cell wide, oneDNN's bfloat16 kernels give wrong values.

# Its channels. All but HEIGHT and OFFSET are log odds.
BAND = 0  # The cell lies on the centre band of a word.
HEIGHT = 1  # The logarithm of that word's height over USUAL_HEIGHT.
OFFSET = 2  # From the cell down to the word's centre line, in heights.
LIGHT = 3  # The ink is lighter than its ground.
RUBBISH = 4  # The word is no number: letters, crossed out, or not upright.
HIDDEN = 5  # The picture's edge, a hand or glare hides a part of it.
DISPLAY = 6  # It stands on a display or a meter's drums.
WRITING = slice(7, 11)  # For each quarter of the cell: its ink is writing, not a rule or a frame.
CHANNELS = 11

CROP_HEIGHT = 48  # Pixels to which a picture is scaled in case it holds just a row or two.
USUAL_HEIGHT = 20  # Pixels.
OVERHANG = 0.2  # Heights by which a band runs on past its word's ink.
DETAIL_UNIT = 32  # Steps of `detail_of` to one local spread.


def detail_of(grey: np.ndarray) -> np.ndarray:
    """Return int8: each pixel less its local mean, over the local spread.

    The spread has a floor, so that grain on blank paper stays small, and faint ink stays fainter.
    """
    mean = cv2.blur(grey, (19, 19), borderType=cv2.BORDER_REFLECT)
    spread = cv2.blur(cv2.convertScaleAbs(cv2.absdiff(grey, mean), alpha=4), (31, 31))
    unit = cv2.addWeighted(spread, 0.4, mean, 0.02, 1.5, dtype=cv2.CV_32F)
    detail = cv2.subtract(mean, grey, dtype=cv2.CV_32F)
    return cv2.divide(detail, unit, scale=DETAIL_UNIT, dtype=cv2.CV_8S)


def framed(layer: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Centre a layer among zeros, at a size that the network takes. Also return its left and top."""
    down, across = (max(-side % GRID, _LEAST_SIDE - side) for side in layer.shape)
    top, left = down // 2, across // 2
    sides = (top, down - top, left, across - left)
    return cv2.copyMakeBorder(layer, *sides, cv2.BORDER_CONSTANT, value=0), left, top


def cells_of(details: np.ndarray) -> np.ndarray:
    """[N, H, W] -> [N, H / 4, W / 4, 16]: the network takes each cell's pixels at once.

    A vector holds several channels, so one channel at full size would waste most of it.
    """
    count, height, width = details.shape
    blocks = details.reshape(count, height // CELL, CELL, width // CELL, CELL).swapaxes(2, 3)
    return blocks.reshape(count, height // CELL, width // CELL, -1)
