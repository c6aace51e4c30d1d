"""Random changes to thumbnails that leave their class as it is."""

from collections.abc import Collection

import cv2
import numpy as np

from edge_runtime.errors import UsageError
from edge_runtime.model.network import FIELD
from training.distortions import smooth_noise, uniform

USUAL = ("shift", "scale", "tilt", "light", "blur", "cover")
DISTORTIONS = (*USUAL, "mirror", "flip", "rotate")  # The last three change an arrow's class.

_MIDDLE = (FIELD - 1) / 2
_X = np.arange(FIELD, dtype=np.float32) - np.float32(_MIDDLE)
_Y = _X[:, None]
_DARK = 16  # Grey levels added before a logarithm.
_BLURRED, _COVERED = 0.2, 0.25  # Shares of the pictures.


def chosen_distortions(choice: str | Collection[str]) -> tuple[str, ...]:
    """Take names, or one text with commas between them. `usual` and `none` stand for several."""
    given = choice.replace(",", " ").split() if isinstance(choice, str) else choice
    if unknown := [name for name in given if name not in (*DISTORTIONS, "usual", "none")]:
        raise UsageError(
            f"There is no distortion {unknown[0]!r}. Choose from {', '.join(DISTORTIONS)}; "
            f"or usual, which is the first {len(USUAL)}; or none."
        )
    return tuple(x for x in DISTORTIONS if x in given or ("usual" in given and x in USUAL))


def distorted(
    thumbnails: np.ndarray, rng: np.random.Generator, kinds: Collection[str], strength: float = 1.0
) -> np.ndarray:
    """uint8 [N, 32, 32] -> float32 grey levels."""
    count = len(thumbnails)

    def draw(kind: str, limit: float) -> np.ndarray:
        return uniform(rng, count, limit * strength * (kind in kinds))

    def side(kind: str) -> np.ndarray:
        return np.where(uniform(rng, count, 1) * (kind in kinds) < 0, np.float32(-1), np.float32(1))

    turn = draw("tilt", 0.2) + uniform(rng, count, np.pi * ("rotate" in kinds))
    size, squeeze = np.exp(draw("scale", 0.17)), np.exp(draw("scale", 0.07))
    x = (_X + draw("tilt", 0.1) * _Y) * (size * squeeze * side("mirror"))
    y = _Y * (size / squeeze * side("flip"))
    x, y = np.cos(turn) * x - np.sin(turn) * y, np.sin(turn) * x + np.cos(turn) * y
    bend = draw("tilt", 0.6)
    x, y = (axis + bend * smooth_noise(rng, thumbnails.shape, 10) for axis in (x, y))
    grey = _sampled(thumbnails, x + draw("shift", 2.5), y + draw("shift", 2.5))
    if "blur" in kinds:
        for i in np.flatnonzero(rng.random(count) < _BLURRED * strength):
            across, down = rng.uniform(0.3, 1.1, 2)
            grey[i] = cv2.GaussianBlur(grey[i], (5, 5), across, sigmaY=down)
    if "cover" in kinds:
        for i in np.flatnonzero(rng.random(count) < _COVERED * strength):
            (top, left), (height, width) = rng.integers(0, FIELD - 3, 2), rng.integers(2, 10, 2)
            grey[i, top : top + height, left : left + width] = rng.choice(grey[i].ravel())
    if "light" in kinds:
        grey = _with_shadows(grey.clip(0), np.maximum(draw("light", 0.2), 0))
        shade = draw("light", 0.25) + draw("light", 0.2) * smooth_noise(rng, grey.shape, 8)
        grey = 255 * (grey.clip(0.1, 255) / 255) ** np.exp(draw("light", 0.25)) * np.exp(shade)
        grain = np.abs(draw("light", 0.1)) * grey.std((1, 2), keepdims=True) + np.abs(
            draw("light", 1)
        )
        grey += grain * rng.standard_normal(grey.shape, np.float32)
    return grey.clip(0, 255)


def _with_shadows(grey: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Let each picture's neighbour in the batch fall on it faintly, as shadows and reflections do."""
    other = np.log(np.roll(grey, 1, 0) + _DARK)
    return (grey + _DARK) * np.exp(depth * (other - other.mean((1, 2), keepdims=True))) - _DARK


def _sampled(thumbnails: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The edge goes on outside a picture. Cubic sampling keeps it as sharp as an undistorted one."""
    stack = np.pad(thumbnails, ((0, 0), (2, 2), (0, 0)), "edge").astype(np.float32)
    tops = np.arange(len(stack), dtype=np.float32)[:, None, None] * (FIELD + 4) + 2
    x, y = (np.clip(axis + _MIDDLE, 0, FIELD - 1) for axis in (x, y))
    maps = (axis.reshape(-1, FIELD) for axis in (x, y + tops))
    sampled = cv2.remap(
        stack.reshape(-1, FIELD), *maps, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )
    return sampled.reshape(thumbnails.shape)
