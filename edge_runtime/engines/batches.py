"""Keeps an engine's memory bounded, whatever the batch size and the line's width."""

from collections.abc import Callable

import numpy as np

from edge_runtime.model.network import FIELD, STEP


def in_batches(
    run: Callable[[np.ndarray], np.ndarray], pixels: np.ndarray, columns: int
) -> np.ndarray:
    """Call `run` on at most `columns` columns of pixels at a time. That is a multiple of 4."""
    count, _, width = pixels.shape
    if count * width <= columns:
        return run(pixels)
    if width <= columns:
        rows = columns // width
        return np.concatenate([run(pixels[i : i + rows]) for i in range(0, count, rows)])
    lefts = range(0, width - FIELD + 1, columns - FIELD + STEP)
    return np.concatenate(
        [in_batches(run, pixels[..., x : x + columns], columns) for x in lefts], 1
    )
