"""A whole picture as the network's input. Training and every command use this one code."""

import os
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np
from PIL import Image

from edge_runtime.arrays import grey_levels
from edge_runtime.errors import UsageError
from edge_runtime.model.manifest import Preparation
from edge_runtime.model.network import FIELD
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture, Source

Pictures = Iterable[Source] | np.ndarray
_FINE = 8 * FIELD  # Pixels. A large picture is first decoded and shrunk to this shorter side.
_BATCH = 1024  # Bounds the memory.


def thumbnail(picture: Picture, region: Box | None = None) -> np.ndarray:
    """Stretch the picture, or a region of it, to 32×32: by averaging where it shrinks."""
    region = region or picture.box
    grey = picture.grey(region, max(1.0, min(region.width, region.height) / _FINE))
    shrunk = (min(FIELD, grey.shape[1]), min(FIELD, grey.shape[0]))
    return cv2.resize(cv2.resize(grey, shrunk, interpolation=cv2.INTER_AREA), (FIELD, FIELD))


def thumbnails(pictures: Pictures) -> np.ndarray:
    """Return uint8 [N, 32, 32]. Arrays are grey or BGR, as for `Reader.read`."""
    if isinstance(pictures, str | bytes | os.PathLike | Image.Image) or (
        isinstance(pictures, np.ndarray)
        and pictures.dtype.kind in "buif"
        and (pictures.ndim < 3 or (pictures.ndim == 3 and pictures.shape[2] in (1, 3, 4)))
    ):
        raise UsageError("Expected several pictures, not one. Put it in a list.")
    if isinstance(pictures, np.ndarray) and pictures.dtype.kind in "bif" and pictures.size:
        pictures = grey_levels("The array", pictures[..., ::-1] if pictures.ndim == 4 else pictures)
    small = [thumbnail(Picture(picture)) for picture in pictures]
    return np.array(small, np.uint8).reshape(-1, FIELD, FIELD)


def levelled(thumbnails: np.ndarray, preparation: Preparation) -> np.ndarray:
    """Even out light and contrast: grey levels [N, 32, 32] -> uint8 [N, 32, 32].

    This is local contrast normalisation (Jarrett et al., 2009), with some brightness left in.
    """
    blur, pixels = _blur(preparation.sigma), np.empty(thumbnails.shape, np.uint8)
    for start in range(0, len(thumbnails), _BATCH):
        grey = toned(thumbnails[start : start + _BATCH], preparation.dark) - 128
        mean = blur @ grey @ blur.T
        detail = grey - mean
        spread = np.sqrt(blur @ np.square(detail) @ blur.T)
        least = preparation.least * spread.mean((1, 2), keepdims=True)
        spread = np.maximum(spread, least) + preparation.floor
        level = 128 + preparation.gain * detail / spread + preparation.brightness * mean
        pixels[start : start + _BATCH] = np.rint(level).clip(0, 255)
    return pixels


def toned(grey: np.ndarray, dark: float) -> np.ndarray:
    """Map 0 to 255 onto itself by a logarithm, so that a thing against the light keeps its detail."""
    return np.log1p(grey.astype(np.float32) / np.float32(dark)) * np.float32(
        255 / np.log1p(255 / dark)
    )


@cache
def _blur(sigma: float) -> np.ndarray:
    """Row i holds the weights of a Gaussian mean about pixel i, over the pixels that exist."""
    apart = np.arange(FIELD)[:, None] - np.arange(FIELD)
    # Far tails would be denormal floats, on which some CPUs are very slow.
    weights = np.exp(-0.5 * (apart / sigma) ** 2).round(9)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
