"""Arrays as users give them: an `.npz` file, and a stack of pictures."""

import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read a whole `.npz`. Pickled objects in it are refused, never run."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise Lenet5Error(
            f"{path} is damaged, or is no .npz of plain arrays. Save it again with numpy.savez."
        ) from error


def grey_levels(name: object, images: np.ndarray) -> np.ndarray:
    """Turn a stack of grey or RGB pictures, from 0 to 255 or from 0 to 1, into uint8 [N, H, W]."""
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if not images.size or not (images.ndim == 3 or (images.ndim == 4 and images.shape[3] == 3)):
        raise Lenet5Error(
            f"{name} has images {images.shape}. They must be (N, height, width), "
            "or (N, height, width, 3) in colour, with N above 0."
        )
    if images.dtype.kind not in "buif" or not 0 <= images.min() <= images.max() <= 255:
        raise Lenet5Error(f"{name}: pixels must be numbers from 0 to 255, or from 0 to 1.")
    if images.max() <= 1:
        images = np.rint(images * 255.0)
    images = images.astype(np.uint8, copy=False)
    if images.ndim == 4:
        return np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])
    return images
