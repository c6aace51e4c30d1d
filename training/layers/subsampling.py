"""The layers S2 and S4."""

from typing import Any

import keras
from keras import ops


def block_sums(maps: Any) -> Any:
    return 4 * ops.average_pool(maps, 2, 2, data_format="channels_last")


@keras.saving.register_keras_serializable("lenet5")
class Subsampling(keras.layers.Layer):
    """The sum of each 2×2 block, times one coefficient, plus one bias, for each map.

    [N, H, W, maps] -> [N, H // 2, W // 2, maps]
    """

    def build(self, input_shape: tuple) -> None:
        maps = (input_shape[-1],)
        self.kernel = self.add_weight(maps, keras.initializers.Constant(0.25), name="kernel")
        self.bias = self.add_weight(maps, "zeros", name="bias")

    def call(self, inputs: Any) -> Any:
        return block_sums(inputs) * self.kernel + self.bias

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        batch, height, width, maps = input_shape
        return batch, height and height // 2, width and width // 2, maps

    def connections(self, output_shape: tuple) -> int:
        """Count them as the paper does: four inputs and a bias for each unit."""
        return 5 * output_shape[1] * output_shape[2] * output_shape[3]
