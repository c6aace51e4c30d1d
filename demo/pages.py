"""Pictures of numbers, put together from MNIST digits. Needs no desktop package."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lenet5_common import data

# MNIST's first 3,000 training digits (LeCun, Cortes and Burges; CC BY-SA 3.0). The last 500 of
# them stand in for a test split.
SAMPLE = Path(__file__).with_name("mnist-sample.npz")


@cache
def typical_digits() -> dict[str, np.ndarray]:
    """Return the sample's digit of each kind that is most like the others."""
    glyphs = data.load(SAMPLE, "train")
    assert isinstance(glyphs, data.Glyphs)
    groups = {label: glyphs.images[glyphs.labels == label] for label in "0123456789"}
    return {
        label: group[np.abs(group - group.mean(0)).sum((1, 2)).argmin()]
        for label, group in groups.items()
    }


def line_ink(digits: Sequence[np.ndarray], height: int, gap: int = 4) -> np.ndarray:
    """Set 28×28 digits side by side, `gap` of their pixels apart and `height` pixels high."""
    trimmed = [
        digit[:, np.flatnonzero(digit.max(0))[0] : np.flatnonzero(digit.max(0))[-1] + 1]
        for digit in digits
    ]
    ink = np.hstack([np.pad(digit, ((0, 0), (gap // 2, gap - gap // 2))) for digit in trimmed])
    return cv2.resize(ink, None, fx=height / 20, fy=height / 20, interpolation=cv2.INTER_CUBIC)


def sheet(inks: Sequence[np.ndarray], shape: tuple[int, int] = (240, 320)) -> np.ndarray:
    """Write lines under each other in the middle of unevenly lit paper."""
    ink = np.zeros(shape, np.uint8)
    top = (shape[0] - sum(len(line) for line in inks)) // 2
    for line in inks:
        left = (shape[1] - line.shape[1]) // 2
        ink[top : top + len(line), left : left + line.shape[1]] = line
        top += len(line)
    return (np.linspace(225, 185, shape[1]) * (1 - ink / 320)).astype(np.uint8)


def page(*lines: str, height: int = 40, shape: tuple[int, int] = (240, 320)) -> np.ndarray:
    return sheet(
        [line_ink([typical_digits()[label] for label in line], height) for line in lines], shape
    )


def write_clip(path: Path, frames: Sequence[np.ndarray], rate: float = 20) -> None:
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, frames[0].shape[::-1])
    for frame in frames:
        video.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    video.release()
