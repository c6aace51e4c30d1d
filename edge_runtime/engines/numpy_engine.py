"""The integer reference. It equals TFLite's reference kernels bit for bit (docs/arithmetic.md)."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_runtime.engines.batches import in_batches
from edge_runtime.engines.pixels import checked
from edge_runtime.model.network import DISTANCE_SCALE, PROTOTYPE_STEPS, IntegerNetwork, Layer


def windows(states: np.ndarray, size: int) -> np.ndarray:
    """[N, H, W, maps] -> [N, H', W', size * size * maps], ordered as a row of `Layer.matrix`."""
    view = sliding_window_view(states, (size, size), (1, 2)).transpose(0, 1, 2, 4, 5, 3)  # type: ignore[call-overload]
    return view.reshape(*view.shape[:3], -1)


def blocks(states: np.ndarray) -> list[np.ndarray]:
    """Return the four corners of every 2×2 block."""
    rows, columns = states.shape[1] // 2 * 2, states.shape[2] // 2 * 2
    return [states[:, y:rows:2, x:columns:2] for y in (0, 1) for x in (0, 1)]


def rescale(sums: np.ndarray, multipliers: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Round twice: half up at 31 bits, then half away from zero in the right shift."""
    right = np.maximum(-exponents, 0).astype(np.int64)
    high = sums * (multipliers << np.maximum(exponents, 0))
    high += 1 << 30
    high >>= 31
    high -= (high < 0) & (right > 0)
    high += (1 << right) >> 1
    high >>= right
    return high


def apply_layer(layer: Layer, states: np.ndarray) -> np.ndarray:
    """int8 [N, H, W, inputs] -> int8 [N, H', W', maps], after the tanh."""
    # float32 is exact here and far faster than integers: no sum of products reaches 2**24.
    inputs = states.astype(np.float32) - np.float32(layer.input_zero_point)
    weights = layer.matrix.T.astype(np.float32)
    if layer.subsamples:
        products = np.sum(
            [corner * row for corner, row in zip(blocks(inputs), weights, strict=True)], 0
        )
    else:
        seen = windows(inputs, layer.weights.shape[1])
        products = (seen.reshape(-1, len(weights)) @ weights).reshape(*seen.shape[:3], -1)
    sums = rescale(products.astype(np.int64) + layer.biases, *layer.multipliers())
    return layer.tanh_table().take((sums + (layer.zero_point + 128)).astype(np.int32), mode="clip")


def layer_states(network: IntegerNetwork, pixels: np.ndarray) -> Iterator[np.ndarray]:
    states = (pixels ^ 128).view(np.int8)[..., None]
    for layer in network.layers:
        yield (states := apply_layer(layer, states))


def rbf_distances(states: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    fine, targets = states.astype(float) * PROTOTYPE_STEPS, prototypes.astype(float)
    sums = (fine**2).sum(-1, keepdims=True) - 2 * fine @ targets.T + (targets**2).sum(1)
    return sums.astype(np.float32) * DISTANCE_SCALE


class NumpyEngine:
    name = "numpy"
    description = f"numpy {np.__version__}, reference arithmetic"

    def __init__(self, network: IntegerNetwork) -> None:
        self._network = network

    def run(self, pixels: np.ndarray) -> np.ndarray:
        return in_batches(self._run, checked(pixels), columns=1024)

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        *_, states = layer_states(self._network, pixels)
        return rbf_distances(states[:, 0], self._network.prototypes)
