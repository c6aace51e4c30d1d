"""The finder in integers, and its file. docs/arithmetic.md derives the numbers."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from edge_runtime.model.folder import FINDER_NETWORK, finder_content

MOST_STATE = 127  # States have seven bits, so that two products always fit in sixteen.
INPUT_ZERO = 64  # The state of a pixel with no detail.
FRACTION = 23  # Bits of a multiplier that lie after its point.
NO_SKIP = -1


@dataclass(frozen=True)
class FinderLayer:
    """A convolution of the layer before. All but the last are rectified."""

    weights: np.ndarray  # int8 [maps, size, size, inputs], within ±127.
    biases: np.ndarray  # int32 [maps]. They hold half a step, which rounds the state.
    multipliers: np.ndarray  # int32 [maps]: from a sum to a state.
    stride: int
    skip: int  # The earlier layer to whose states these are added, enlarged twofold. Or NO_SKIP.


@dataclass(frozen=True)
class FinderNetwork:
    layers: tuple[FinderLayer, ...]
    scales: np.ndarray  # float32 [CHANNELS]: from the last layer's sums to its answers.

    def save(self, path: Path) -> None:
        arrays = {
            f"{name}{index}": value
            for index, layer in enumerate(self.layers)
            for name, value in vars(layer).items()
        }
        np.savez_compressed(path, scales=self.scales, count=len(self.layers), **arrays)


@cache
def read_finder(folder: Path | None = None) -> FinderNetwork:
    """Without a folder, it is the shipped finder."""
    with np.load(io.BytesIO(finder_content(FINDER_NETWORK, folder))) as arrays:
        layers = [
            FinderLayer(
                arrays[f"weights{index}"],
                arrays[f"biases{index}"],
                arrays[f"multipliers{index}"],
                int(arrays[f"stride{index}"]),
                int(arrays[f"skip{index}"]),
            )
            for index in range(arrays["count"])
        ]
        return FinderNetwork(tuple(layers), arrays["scales"])
