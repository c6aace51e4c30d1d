"""The output layer."""

from typing import Any

import keras
from keras import ops

from edge_runtime.model.network import AMPLITUDE


def squared_distances(states: Any, prototypes: Any) -> Any:
    # Expanded into a matrix product, which is far cheaper than a difference for each label.
    cross = ops.matmul(states, ops.transpose(prototypes))
    own = ops.sum(ops.square(states), axis=-1, keepdims=True)
    return own - 2 * cross + ops.sum(ops.square(prototypes), axis=-1)


def _within_reach(prototypes: Any) -> Any:
    """F6 gives nothing past its amplitude, and int8 holds nothing past it."""
    return ops.clip(prototypes, -AMPLITUDE, AMPLITUDE)


@keras.saving.register_keras_serializable("lenet5")
class RbfDistance(keras.layers.Layer):
    """y_i = Σ_j (x_j - w_ij)²: the distance from the input to each output's prototype.

    The prototypes stay fixed unless the layer is made with `trainable=True`.

    [..., units] -> [..., outputs]
    """

    def __init__(self, outputs: int, trainable: bool = False, **kwargs: Any) -> None:
        super().__init__(trainable=trainable, **kwargs)
        self.outputs = outputs

    def build(self, input_shape: tuple) -> None:
        self.prototypes = self.add_weight(
            (self.outputs, input_shape[-1]),
            keras.initializers.RandomUniform(-1, 1),
            trainable=self.trainable,
            constraint=_within_reach,
            name="prototypes",
        )

    def call(self, inputs: Any) -> Any:
        return squared_distances(inputs, self.prototypes)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return *input_shape[:-1], self.outputs

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "outputs": self.outputs}

    def connections(self, output_shape: tuple) -> int:
        return self.count_params() * output_shape[1] * output_shape[2]
