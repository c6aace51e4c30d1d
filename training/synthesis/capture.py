"""What light, a lens, a sensor and JPEG do to a page."""

import cv2
import numpy as np

from training.synthesis.surfaces import clouds


def photograph(
    dark: np.ndarray,
    rng: np.random.Generator,
    blur: float,
    contrast: float,
    glare: np.ndarray | None = None,
) -> np.ndarray:
    """Turn darkness into a grey picture. Noise stays well below the writing's `contrast`."""
    level, reach = rng.uniform(60, 250), 0.7 * max(dark.shape)
    light = level * (1 + rng.uniform(0, 0.12) * clouds(dark.shape, rng, reach, reach))
    if rng.random() < 0.12:  # A shadow with a hard edge.
        edge = clouds(dark.shape, rng, reach, reach) * rng.uniform(3, 30)
        light *= 1 - rng.uniform(0.15, 0.5) * np.clip(edge, 0, 1)
    picture = cv2.GaussianBlur(light * (1 - dark), (0, 0), max(blur, 0.3))
    if glare is not None:
        picture += glare * (min(258, level + rng.uniform(25, 160)) - picture)
    grain = rng.standard_normal(dark.shape, np.float32)
    if rng.random() < 0.5:
        grain = 2.5 * cv2.GaussianBlur(grain, (3, 3), 0.9)
    picture += grain * min(6, 0.06 * rng.random() ** 2 * contrast * level)
    if rng.random() < 0.2:  # Phones sharpen.
        picture += rng.uniform(0.3, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.5))
    grey = np.clip(picture, 0, 255).astype(np.uint8)
    return compressed(grey, int(rng.integers(45, 96))) if rng.random() < 0.5 else grey


def compressed(grey: np.ndarray, quality: int) -> np.ndarray:
    jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
