"""What comes between writing and a camera. Each function returns a layer from 0 to 1."""

import cv2
import numpy as np

from training.synthesis.sheet import Written


def glare(shape: tuple[int, ...], word: Written, rng: np.random.Generator) -> np.ndarray:
    """A lamp's reflection on one of its characters."""
    height = word.line[2]
    centre = word.characters[rng.integers(len(word.characters))].box.centre
    (x, y), (across, down) = centre + rng.normal(0, 0.15 * height, 2), rng.uniform(0.4, 1, 2)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    away = ((columns - x) / (across * height)) ** 2 + ((rows - y) / (1.3 * down * height)) ** 2
    return np.minimum(
        rng.uniform(0.8, 2.5) * np.exp(-away.clip(0, 30)), rng.uniform(0.85, 1.0)
    ).astype(np.float32)


def cover(shape: tuple[int, ...], word: Written, rng: np.random.Generator) -> np.ndarray:
    """A finger, a palm or a card that reaches over one end of a word, or over its middle."""
    slope, middle, height = word.line
    left, right = word.points[:, 0].min(), word.points[:, 0].max()
    side, kind = rng.choice([-1, 1]), rng.random()
    edge = (right if side > 0 else left) - side * min(
        rng.uniform(-0.3, 1.6) * height, 0.7 * (right - left)
    )
    radius = height * np.exp(rng.uniform(-0.7, 1.3))
    x, y = edge + side * radius, middle + slope * edge + rng.normal(0, 0.15 * radius)
    if kind < 0.15:
        radius = height * rng.uniform(0.35, 0.7)
        x, y = rng.uniform(left, right), y - 0.4 * height
    layer = np.zeros(shape, np.uint8)
    if kind < 0.6:
        angle = np.pi / 2 - side * rng.uniform(0, 0.3 if kind < 0.15 else 2.2)
        far = (round(x + 9 * radius * np.cos(angle)), round(y + 9 * radius * np.sin(angle)))
        cv2.line(layer, (round(x), round(y)), far, 255, max(1, round(2 * radius)))
    elif kind < 0.8:
        axes = (round(radius), round(radius * rng.uniform(1, 2.5)))
        cv2.ellipse(layer, (round(x), round(y)), axes, rng.normal(0, 8), 0, 360, 255, -1)
    else:
        size = (2 * radius, height * rng.uniform(1.3, 8))
        cv2.fillPoly(layer, [cv2.boxPoints(((x, y), size, rng.normal(0, 5))).astype(np.int32)], 255)
    blur = 0.4 + 0.1 * height * rng.random() ** 2
    return cv2.GaussianBlur(layer, (0, 0), blur) / np.float32(255)
