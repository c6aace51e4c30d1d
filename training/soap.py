"""The optimiser of the `modern` and `camera` recipes.

SOAP (Vyas et al., 2024) is Adam in the eigenbasis of each weight matrix's gradient statistics.
LeNet-5's matrices are so small that this costs little beside the convolutions.
"""

import math
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

_MOMENTUM = 0.92
_MEMORY = 0.99  # Of the squared gradients and of the statistics behind the bases.
_REFRESH = 25  # Steps between updates of the bases.
_WARM_UP = 0.02  # Share of the run over which the rate rises.


def scheduled(peak: float, progress: float) -> float:
    """The rate at `progress` from 0 to 1: a short rise, then a straight fall to zero."""
    return peak * min((progress + 1e-4) / _WARM_UP, 1 - progress)


class _Slots:
    """What is remembered for one weight, seen as a matrix [inputs, outputs]."""

    def __init__(self, weight: Any) -> None:
        self.weight = weight
        self.shape = (math.prod(weight.shape[:-1]), weight.shape[-1])
        self.mean = tf.Variable(tf.zeros(self.shape))
        self.variance = tf.Variable(tf.zeros(self.shape))
        self.statistics = [tf.Variable(tf.zeros((side, side))) for side in self.shape]
        self.bases = [tf.Variable(tf.eye(side)) for side in self.shape]

    def direction(self, gradient: Any, step: Any) -> Any:
        gradient = tf.reshape(gradient, self.shape)
        left, right = self.bases

        def rotate(matrix: Any) -> Any:
            return tf.matmul(left, matrix, transpose_a=True) @ right

        def blend(slot: Any, new: Any, memory: float) -> Any:
            return slot.assign(memory * slot + (1 - memory) * new)

        blend(self.statistics[0], tf.matmul(gradient, gradient, transpose_b=True), _MEMORY)
        blend(self.statistics[1], tf.matmul(gradient, gradient, transpose_a=True), _MEMORY)
        mean = rotate(blend(self.mean, gradient, _MOMENTUM)) / (1 - _MOMENTUM**step)
        variance = blend(self.variance, tf.square(rotate(gradient)), _MEMORY) / (1 - _MEMORY**step)
        # Right after a refresh the variance may belong to the old basis, hence the limit.
        ratio = tf.clip_by_value(mean / (tf.sqrt(variance) + 1e-9), -1, 1)
        return tf.reshape(tf.matmul(left @ ratio, right, transpose_b=True), self.weight.shape)

    def refresh(self) -> None:
        for statistics, basis in zip(self.statistics, self.bases, strict=True):
            if np.isfinite(values := statistics.numpy()).all():
                basis.assign(np.linalg.eigh(values)[1])


class Soap:
    """Minimises `loss(*batch)` over the model's trainable weights, with decoupled weight decay."""

    def __init__(self, model: keras.Model, loss: Callable[..., Any], decay: float) -> None:
        self._slots = [_Slots(weight) for weight in model.trainable_weights]
        self._count = tf.Variable(0.0)
        self._loss = loss
        self._decay = decay
        self._compiled = tf.function(self._step, reduce_retracing=True, autograph=False)

    @property
    def variables(self) -> list[Any]:
        """Everything that a checkpoint must hold."""
        groups = ([s.mean, s.variance, *s.statistics, *s.bases] for s in self._slots)
        return [self._count, *(variable for group in groups for variable in group)]

    def step(self, rate: float, *batch: np.ndarray) -> float:
        loss = float(self._compiled(tf.constant(rate, tf.float32), *batch))
        if int(self._count) % _REFRESH == 1:
            for slots in self._slots:
                slots.refresh()
        return loss

    def _step(self, rate: Any, *batch: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = self._loss(*batch)
        gradients = tape.gradient(loss, [slots.weight for slots in self._slots])
        step = self._count.assign_add(1)
        for slots, gradient in zip(self._slots, gradients, strict=True):
            change = slots.direction(gradient, step)
            if len(slots.weight.shape) > 2:  # Only convolution kernels decay.
                change += self._decay * slots.weight
            slots.weight.assign_sub(rate * change)
        return loss
