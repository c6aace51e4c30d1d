"""Random distortions of a batch of pictures, uint8 [N, 32, W]."""

import cv2
import numpy as np

from edge_runtime.model.network import FIELD
from edge_runtime.vision.glyph import centre_glyph

_REMAP_BATCH = 512  # cv2.remap takes fewer than 32,768 rows.


def warp(images: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Sample each image at its own coordinates `x` and `y`, with background outside it."""
    height, width = images.shape[1:]
    x, y = np.broadcast_arrays(x, np.clip(y, -1, height))
    parts = []
    for start in range(0, len(images), _REMAP_BATCH):
        part = slice(start, start + _REMAP_BATCH)
        stack = np.pad(images[part], ((0, 0), (1, 1), (0, 0)))
        rows = y[part] + (np.arange(len(stack), dtype=np.float32) * (height + 2) + 1)[:, None, None]
        maps = [
            np.ascontiguousarray(m, np.float32).reshape(-1, x.shape[2]) for m in (x[part], rows)
        ]
        parts.append(cv2.remap(stack.reshape(-1, width), maps[0], maps[1], cv2.INTER_LINEAR))
    return np.concatenate(parts).reshape(x.shape)


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], reach: float) -> np.ndarray:
    """Return fields [N, H, W] of unit variance that vary over about `reach` pixels."""

    def spread(size: int) -> np.ndarray:
        knots = np.arange(-reach, size + reach, reach)
        weights = np.exp(-0.5 * ((np.arange(size)[:, None] - knots) / (0.7 * reach)) ** 2)
        return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)

    down, across = spread(shape[1]), spread(shape[2])
    return (
        down
        @ rng.standard_normal((shape[0], down.shape[1], across.shape[1]), np.float32)
        @ across.T
    )


def uniform(rng: np.random.Generator, count: int, limit: float) -> np.ndarray:
    """Draw one number within ±limit for each image, shaped to broadcast over its pixels."""
    return rng.uniform(-limit, limit, (count, 1, 1)).astype(np.float32)


_MIDDLE = FIELD / 2
_X = np.arange(FIELD, dtype=np.float32) - _MIDDLE
_Y = _X[:, None]


def as_in_the_paper(glyphs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shift, scale, squeeze and shear. The paper gives no sizes; docs/paper.md has ours."""
    count = len(glyphs)
    scale, squeeze = np.exp(uniform(rng, count, 0.15)), np.exp(uniform(rng, count, 0.1))
    x = (_X + uniform(rng, count, 0.17) * _Y) * scale * squeeze + uniform(rng, count, 1.5)
    y = _Y * scale / squeeze + uniform(rng, count, 1.5)
    return warp(glyphs, x + _MIDDLE, y + _MIDDLE)


def elastic(glyphs: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Turn, stretch, shear and bend each glyph, and vary its pen."""

    def draw(limit: float) -> np.ndarray:
        return uniform(rng, len(glyphs), strength * limit)

    turn, bend = draw(0.2), np.abs(draw(1.4))
    x = _X * np.exp(draw(0.2)) + (draw(0.2) - turn) * _Y
    y = _Y * np.exp(draw(0.14)) + turn * _X
    x = x + bend * smooth_noise(rng, glyphs.shape, 6) + draw(1.2)
    y = y + bend * smooth_noise(rng, glyphs.shape, 6) + draw(1.2)
    warped = warp(glyphs, x + _MIDDLE, y + _MIDDLE).astype(np.float32)
    # Bilinear sampling leaves soft edges, so moving the grey levels thins or thickens a stroke.
    floor = np.maximum(draw(90), 0)
    return np.clip((warped - floor) * (255 / (255 - floor) + np.abs(draw(0.7))), 0, 255)


def miscut(glyphs: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """Make what a wrong cut leaves: two glyphs as one, or the top or bottom part of a glyph.

    Upright slices are left out, since many are a fair 1.
    """
    made = []
    for pair in glyphs[rng.integers(len(glyphs), size=(count, 2))]:
        left, right = (glyph[:, glyph.max(0) >= glyph.max() // 2] for glyph in pair)
        if rng.random() < 0.15 and left.shape[1] > 12:
            ink = (
                left[: rng.integers(10, 13)] if rng.random() < 0.5 else left[rng.integers(20, 23) :]
            )
        else:
            start = max(4, left.shape[1] + rng.integers(-2, 4))
            ink = np.pad(left, ((0, 0), (0, start + right.shape[1])))
            beside = ink[:, start : start + right.shape[1]]
            np.maximum(beside, np.roll(right, rng.integers(-2, 3), 0), out=beside)
        made.append(centre_glyph(ink))
    return np.stack(made)
