"""The float model in the place of an engine, so that the reader can run on it."""

import keras
import numpy as np
import tensorflow as tf

from edge_runtime.engines.batches import in_batches
from training.network import normalise


class FloatEngine:
    name = "keras"
    description = f"Keras {keras.__version__}, float32"

    def __init__(self, model: keras.Model) -> None:
        signature = [tf.TensorSpec(model.input.shape, tf.float32)]
        self._call = tf.function(
            lambda x: model(x)[:, 0], input_signature=signature, autograph=False
        )

    def run(self, pixels: np.ndarray) -> np.ndarray:
        return in_batches(lambda part: self._call(normalise(part)).numpy(), pixels, columns=16_384)
