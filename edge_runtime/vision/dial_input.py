"""A pointer dial as the network's input. Training uses this code too."""

import cv2
import numpy as np

from edge_runtime.model.network import FIELD
from edge_runtime.vision.pictures import resized

_DARK = 12  # Grey levels that are added before the logarithm, to keep noise in the dark small.
_LOGS = np.log(np.arange(256, dtype=np.float32) + _DARK)
_REDNESS = 3.0  # Most pointers are red, so redness counts this many times as much as darkness.
_LEAST_SPREAD = 0.04  # Of the logarithm, so that a blank crop stays blank.
_GROUND, _GAIN = 80, 48  # The input level of the crop's mean, and the levels for one spread.
RECIPE = (
    f"A square crop of one dial, shrunk to 32x32 by area averaging. With r = ln(red + {_DARK}) and "
    f"g = ln(green + {_DARK}): ink = {_REDNESS} * (r - g) - g; pixel = {_GROUND} + {_GAIN} * "
    f"(ink - its mean) / (its standard deviation + {_LEAST_SPREAD}), rounded and clipped to 0..255."
)


def dial_input(crop: np.ndarray) -> np.ndarray:
    """Turn a grey or BGR crop of a dial into uint8 [32, 32], high where it is dark or red."""
    logs = cv2.LUT(resized(crop, (FIELD, FIELD)), _LOGS)
    ink = -logs if logs.ndim == 2 else _REDNESS * (logs[..., 2] - logs[..., 1]) - logs[..., 1]
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(ink))
    gain = _GAIN / (spread + _LEAST_SPREAD)
    return cv2.addWeighted(ink, gain, ink, 0, _GROUND - gain * mean, dtype=cv2.CV_8U)
