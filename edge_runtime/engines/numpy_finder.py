"""The finder's plain reference. It also runs where there is no C code."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_runtime.model.finder_network import (
    FRACTION,
    INPUT_ZERO,
    MOST_STATE,
    NO_SKIP,
    FinderLayer,
    FinderNetwork,
)
from edge_runtime.vision.finder_maps import cells_of


class NumpyFinder:
    description = "numpy"

    def __init__(self, network: FinderNetwork) -> None:
        self._network = network

    def run(self, detail: np.ndarray) -> np.ndarray:
        """int8 [H, W] -> float32 [CHANNELS, H / 4, W / 4]."""
        states = [input_states(detail)]
        *hidden, last = self._network.layers
        for layer in hidden:
            states.append(next_states(states, layer))
        answers = _sums(states, last).astype(np.float32) * self._network.scales
        return np.moveaxis(answers, -1, 0).copy()


def input_states(detail: np.ndarray) -> np.ndarray:
    return (np.trunc(cells_of(detail[None])[0] / 2) + INPUT_ZERO).astype(np.uint8)


def next_states(states: list[np.ndarray], layer: FinderLayer) -> np.ndarray:
    """`states` are the input's and those of each layer so far, as uint8 [rows, columns, maps]."""
    limits = (((MOST_STATE + 1) << FRACTION) - 1) // layer.multipliers
    own = (_sums(states, layer).clip(0, limits) * layer.multipliers >> FRACTION).astype(np.uint8)
    if layer.skip == NO_SKIP:
        return own
    return np.minimum(own.repeat(2, 0).repeat(2, 1) + states[1 + layer.skip], MOST_STATE)


def windows_of(states: list[np.ndarray], size: int, stride: int) -> np.ndarray:
    """Return what the next layer's kernel covers, as float32 [rows, columns, taps]."""
    reach, border = ((size - stride) // 2,) * 2, INPUT_ZERO if len(states) == 1 else 0
    padded = np.pad(states[-1].astype(np.float32), (reach, reach, (0, 0)), constant_values=border)
    windows = sliding_window_view(padded, (size, size, padded.shape[2]))[::stride, ::stride]
    return windows.reshape(*windows.shape[:2], -1)


def _sums(states: list[np.ndarray], layer: FinderLayer) -> np.ndarray:
    """No sum of products reaches 2²⁴, so float32 holds each exactly, in any order."""
    windows = windows_of(states, layer.weights.shape[1], layer.stride)
    weights = layer.weights.reshape(len(layer.weights), -1).astype(np.float32)
    products = windows.reshape(-1, windows.shape[2]) @ weights.T
    return products.astype(np.int32).reshape(*windows.shape[:2], -1) + layer.biases
