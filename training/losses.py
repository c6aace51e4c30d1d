"""The paper's losses."""

from typing import Any

import tensorflow as tf

# As plain sums the losses diverge at the paper's rates. docs/paper.md has the measurements.
DIVISOR = 42
_PULL = 0.1


def mse_loss(distances: Any, targets: Any) -> Any:
    """Eq. 8: the distance to the right class. `targets` is one-hot, [N, outputs]."""
    return tf.reduce_mean(tf.reduce_sum(distances * targets, -1)) / DIVISOR


def map_loss(distances: Any, targets: Any, rubbish: float, temperature: float) -> Any:
    """Eq. 9, with distances counted in units of `temperature`; at 1 it is the paper's.

    What a row of `targets` lacks of summing to 1 belongs to the rubbish class.
    """
    distances = tf.pad(distances, [[0, 0], [0, 1]], constant_values=rubbish)
    targets = tf.concat([targets, 1 - tf.reduce_sum(targets, -1, keepdims=True)], -1)
    right = tf.reduce_sum(distances * targets, -1)
    rivals = temperature * tf.reduce_logsumexp(-distances / temperature, -1)
    return tf.reduce_mean(right + rivals) / DIVISOR


def picture_loss(distances: Any, targets: Any, rubbish: float, temperature: float) -> Any:
    """Eq. 9 with a little of eq. 8, which gathers each class closely round its prototype.

    That leaves more room outside the classes, where a picture of none may fall.
    """
    return map_loss(distances, targets, rubbish, temperature) + _PULL * mse_loss(distances, targets)
