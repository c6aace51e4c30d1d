"""Stochastic diagonal Levenberg-Marquardt, the paper's optimiser (its appendix C)."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from edge_runtime.model.network import AMPLITUDE, FIELD, SLOPE
from training.layers import Convolution, Subsampling
from training.layers.rbf_distance import squared_distances
from training.layers.scaled_tanh import squash
from training.layers.subsampling import block_sums
from training.losses import DIVISOR
from training.network import weighted_layers

MU = 0.02  # Keeps a rate finite where the second derivative vanishes.


def second_derivatives(model: keras.Model, inputs: np.ndarray) -> list[Any]:
    """Return h for each trainable weight: the Gauss-Newton second derivative of eq. 8.

    It is summed over the connections that share the weight and averaged over `inputs`. The
    recurrences are back-propagation with every weight and state squared.
    """
    layers = weighted_layers(model)
    states = [tf.constant(inputs)]
    for layer in layers:
        states.append(squash(layer(states[-1])))
    h_state = tf.fill(states[-1].shape, 2 / DIVISOR / len(inputs))
    found: list[Any] = []
    for layer, below, above in reversed(list(zip(layers, states, states[1:], strict=False))):
        h_sum = h_state * tf.square(SLOPE * (AMPLITUDE - tf.square(above) / AMPLITUDE))
        squares, kernel = tf.square(below), tf.square(layer.kernel)
        with tf.GradientTape() as tape:
            tape.watch([squares, kernel])
            convolves = isinstance(layer, Convolution)
            sums = layer.convolve(squares, kernel) if convolves else block_sums(squares) * kernel
        h_state, h_kernel = tape.gradient(sums, [squares, kernel], h_sum)
        if isinstance(layer, Subsampling):  # The coefficient's one input is the block's sum.
            h_kernel = tf.reduce_sum(h_sum * tf.square(block_sums(below)), (0, 1, 2))
        found = [h_kernel, tf.reduce_sum(h_sum, (0, 1, 2)), *found]
    prototypes = model.get_layer("RBF").trainable_weights
    return found + [tf.fill(weight.shape, 2 / DIVISOR) for weight in prototypes]


def one_sample_distances(model: keras.Model, weights: list[Any], pixels: Any) -> Any:
    """Compute `model` on one [32, 32, 1] input, from `weights` in the order of `model.weights`.

    Convolutions are a gather and a matrix product, which XLA runs faster on a single sample.
    """
    states, side = tf.reshape(pixels, (-1, 1)), FIELD
    for layer, kernel, bias in zip(
        weighted_layers(model), weights[::2], weights[1::2], strict=False
    ):
        if isinstance(layer, Convolution):
            grid = np.arange(side * side).reshape(side, side)
            windows = np.lib.stride_tricks.sliding_window_view(grid, (layer.size, layer.size))
            side -= layer.size - 1
            if side > 1:
                states = tf.gather(states, windows.ravel())
            matrix = tf.reshape(layer.dense(kernel), (-1, layer.maps))
            sums = tf.reshape(states, (side * side, -1)) @ matrix
        else:
            side //= 2
            blocks = tf.reduce_sum(tf.reshape(states, (side, 2, side, 2, -1)), (1, 3))
            sums = tf.reshape(blocks, (side * side, -1)) * kernel
        states = squash(sums + bias)
    return squared_distances(states, weights[-1])


class LevenbergMarquardt:
    """Updates the model after every sample, each weight at its own rate η / (μ + h)."""

    def __init__(self, model: keras.Model, loss: Callable[[Any, Any], Any], decay: float) -> None:
        self._model = model
        self._loss = loss
        self._decay = decay
        self._updates = tf.function(self._update_loop, jit_compile=True)

    def run(self, inputs: np.ndarray, targets: np.ndarray, rates: list[Any]) -> float:
        """Make one update for each sample, in order. Returns the mean loss."""
        weights = [tf.convert_to_tensor(weight) for weight in self._model.weights]
        weights, total = self._updates(weights, inputs, targets, rates)
        self._model.set_weights(weights)
        return float(total) / len(inputs)

    def _update_loop(self, weights: list[Any], inputs: Any, targets: Any, rates: list[Any]) -> Any:
        def update(i: Any, weights: list[Any], total: Any) -> Any:
            trained = weights[: len(rates)]
            with tf.GradientTape() as tape:
                tape.watch(trained)
                distances = one_sample_distances(self._model, weights, inputs[i])
                loss = self._loss(distances, targets[i][None])
            moved = [
                weight - rate * (gradient + self._decay * weight if self._decay else gradient)
                for weight, rate, gradient in zip(
                    trained, rates, tape.gradient(loss, trained), strict=True
                )
            ]
            return i + 1, moved + weights[len(rates) :], total + loss

        return tf.while_loop(lambda i, *_: i < inputs.shape[0], update, (0, weights, 0.0))[1:]
