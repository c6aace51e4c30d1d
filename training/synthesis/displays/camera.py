"""What a cover glass, light, a lens and a sensor do to a display."""

import cv2
import numpy as np

from training.synthesis.capture import compressed
from training.synthesis.displays.face import between
from training.synthesis.surfaces import clouds


def behind_glass(
    shade: np.ndarray, height: float, contrast: float, rng: np.random.Generator
) -> np.ndarray:
    """Add reflections, dirt, scratches, drops and glints. None of them hides a digit."""
    shape, shade = shade.shape, shade.copy()
    if rng.random() < 0.5:
        for _ in range(rng.integers(1, 3)):
            across, down = height * between(rng, 0.4, 3), height * between(rng, 0.5, 3)
            mirrored = clouds(shape, rng, across, down) - rng.uniform(0, 1)
            hard = np.clip(mirrored * between(rng, 0.5, 8), 0, 1)
            shade += hard * (contrast * between(rng, 0.1, 1.1))
    if rng.random() < 0.35:
        across, down = (height * between(rng, 0.05, 0.35) for _ in "ad")
        shade += clouds(shape, rng, across, down) * (contrast * between(rng, 0.03, 0.16))
    if rng.random() < 0.4:
        marks = np.zeros(shape, np.uint8)
        for _ in range(rng.integers(1, 7)):
            start = rng.random(2) * shape[::-1]
            end = start + rng.normal(0, height * between(rng, 0.02, 0.7), 2)
            thickness = 1 + int(
                height * 0.12 * rng.random() ** 3 * (abs(end - start).max() < height / 4)
            )
            ends = np.array([16 * start, 16 * end], np.int32)
            cv2.polylines(
                marks, [ends], False, int(rng.integers(40, 200)), thickness, cv2.LINE_AA, 4
            )
        shade += marks * np.float32(contrast * rng.uniform(-0.8, 1.3) / 255)
    if rng.random() < 0.08:
        shade = _wet(shade, height, contrast, rng)
    if rng.random() < 0.15:
        (x, y), size = rng.random(2) * shape[::-1], height * between(rng, 0.04, 0.2)
        shade += glint(shape, x, y, size * between(rng, 1, 3), size) * rng.uniform(0.2, 0.9)
    return shade


def _wet(shade: np.ndarray, height: float, contrast: float, rng: np.random.Generator) -> np.ndarray:
    """Drops on the glass bend what lies behind them, and their rims are light on one side."""
    size = height * between(rng, 0.15, 0.5)
    drops = np.clip(clouds(shade.shape, rng, size, size) - 0.5, 0, 0.7).astype(np.float32)
    down, across = (size * slope for slope in np.gradient(drops))
    y, x = np.indices(shade.shape, np.float32)
    bend = np.float32(0.03 * height)
    bent = cv2.remap(shade, x + bend * across, y + bend * down, 1, None, cv2.BORDER_REPLICATE)
    return bent + np.float32(contrast * rng.uniform(0.05, 0.25)) * down


def glint(shape: tuple[int, ...], x: float, y: float, across: float, down: float) -> np.ndarray:
    rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
    return np.outer(np.exp(-(((rows - y) / down) ** 2)), np.exp(-(((columns - x) / across) ** 2)))


def photographed(
    shade: np.ndarray, height: float, contrast: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a grey picture, whose blur and noise leave digits of this height legible."""
    reach = height * between(rng, 1.2, 6)
    light = np.exp(clouds(shade.shape, rng, reach, reach) * (0.4 * rng.random() ** 2))
    exposure = rng.uniform(0.5, 1.25)
    picture = shade * light * np.float32(255 * exposure)
    blur = max(0.35, height * between(rng, 0.008, 0.045))
    picture = cv2.GaussianBlur(picture, (0, 0), blur * between(rng, 0.8, 1.3), sigmaY=blur)
    if rng.random() < 0.25:  # Cameras sharpen.
        picture += rng.uniform(0.4, 1.6) * (picture - cv2.GaussianBlur(picture, (0, 0), 2 * blur))
    grain = rng.standard_normal(shade.shape, np.float32)
    if rng.random() < 0.5:
        grain = 2 * cv2.GaussianBlur(grain, (3, 3), 0.9)
    strength = 255 * exposure * contrast
    picture += grain * min(8, strength * between(rng, 0.008, 0.13))
    grey = np.clip(picture, 0, 255).astype(np.uint8)
    if strength > 25 and rng.random() < 0.4:
        return compressed(grey, int(rng.integers(40, 95)))
    return grey
