"""The paper's squashing function."""

from typing import Any

import keras
from keras import ops

from edge_runtime.model.network import AMPLITUDE, SLOPE


def squash(sums: Any) -> Any:
    return AMPLITUDE * ops.tanh(SLOPE * sums)


@keras.saving.register_keras_serializable("lenet5")
class ScaledTanh(keras.layers.Layer):
    """f(a) = 1.7159 tanh(2a/3), so that f(±1) = ±1. Keeps the input's shape."""

    def call(self, inputs: Any) -> Any:
        return squash(inputs)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape
