"""What every engine takes."""

import numpy as np

from edge_runtime.errors import UsageError
from edge_runtime.model.network import FIELD


def checked(pixels: np.ndarray) -> np.ndarray:
    """Return the lines as one block of memory. C code would read past any other array."""
    shape = pixels.shape
    fits = len(shape) == 3 and shape[0] > 0 and shape[1] == FIELD and shape[2] >= FIELD
    if not fits or pixels.dtype != np.uint8:
        raise UsageError(
            f"Expected a uint8 array [N, {FIELD}, W] with N from 1 and W from {FIELD}, "
            f"not {pixels.dtype} {list(shape)}."
        )
    return np.ascontiguousarray(pixels)
