"""The float network as six pairs of a convolution and a plain tanh, which int8 TANH can run."""

from dataclasses import dataclass

import keras
import numpy as np

from edge_runtime.engines.numpy_engine import blocks, windows
from edge_runtime.model.network import AMPLITUDE, SLOPE, WEIGHT_SHAPES
from training.layers import Convolution
from training.network import weighted_layers


@dataclass(frozen=True)
class FoldedLayer:
    name: str
    matrix: np.ndarray  # [maps, inputs of one unit], as `Layer.matrix`.
    biases: np.ndarray

    @property
    def subsamples(self) -> bool:
        return self.name.startswith("S")

    def seen(self, states: np.ndarray) -> np.ndarray:
        """Return each unit's inputs: [N, H, W, inputs], or [N, H, W, maps, 4] when subsampling."""
        if self.subsamples:
            return np.stack(blocks(states), -1)
        return windows(states, WEIGHT_SHAPES[self.name][1])

    def sums(self, states: np.ndarray) -> np.ndarray:
        seen = self.seen(states)
        if self.subsamples:
            return np.einsum("...mi,mi->...m", seen, self.matrix) + self.biases
        return np.tensordot(seen, self.matrix.T, 1) + self.biases


def fold(model: keras.Model) -> list[FoldedLayer]:
    """Move the 2/3 of each f into its own layer, and the 1.7159 into the next."""
    folded = []
    for index, layer in enumerate(weighted_layers(model)):
        if isinstance(layer, Convolution):
            matrix = np.asarray(layer.dense(layer.kernel)).reshape(-1, layer.maps).T
        else:
            matrix = np.repeat(layer.kernel.numpy()[:, None], 4, 1)
        gain = SLOPE * (AMPLITUDE if index else 1)
        folded.append(FoldedLayer(layer.name, gain * matrix, SLOPE * layer.bias.numpy()))
    return folded
