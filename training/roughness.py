"""Noise on every layer's sums while training, so that int8 rounding later changes fewer readings."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from training.layers.scaled_tanh import squash
from training.network import weighted_layers

_REACH = 0.08  # About five times what rounding does to a sum. Thrice as much cost accuracy.
_SUMS_A_PIXEL = 6  # In C1, the largest layer.


def rounding_noise(line: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return enough uniform noise for any one layer along this line."""
    steps = np.frombuffer(rng.bytes(_SUMS_A_PIXEL * line.size), np.int8)
    return (steps + np.float32(0.5)) * np.float32(_REACH / 128)


def rough_distances(model: keras.Model, line: Any, noise: Any) -> Any:
    """Do as `model(line)`, with `noise` added before each squashing but the last."""
    *hidden, last = weighted_layers(model)
    states = line
    for layer in hidden:
        sums = layer(states)
        states = squash(sums + tf.reshape(noise[: tf.size(sums)], tf.shape(sums)))
    return model.get_layer("RBF")(squash(last(states)))
