"""The paper's losses."""

from typing import Any

import tensorflow as tf

# As plain sums the losses diverge at the paper's rates. docs/paper.md has the measurements.
DIVISOR = 42
PICTURE_TEMPERATURE, PICTURE_RUBBISH = 12.0, 100.0  # Eq. 9's constants for whole pictures.
_PULL = 0.1


def mse_loss(distances: Any, targets: Any) -> Any:
    """Eq. 8: the distance to the right class. `targets` is one-hot, [N, outputs]."""
    return tf.reduce_mean(tf.reduce_sum(distances * targets, -1)) / DIVISOR


def map_loss(distances: Any, targets: Any, rubbish: float, temperature: float) -> Any:
    """Eq. 9, with distances counted in units of `temperature`; at 1 it is the paper's.

    What a row of `targets` lacks of summing to 1 belongs to the rubbish class.
    """
    return tf.reduce_mean(_map_terms(distances, targets, rubbish, temperature)) / DIVISOR


def picture_losses(distances: Any, targets: Any, rubbish: float, temperature: float) -> Any:
    """Each sample's eq. 9 with a little of eq. 8, which gathers a class round its prototype.

    That leaves more room outside the classes, where a picture of none may fall.
    """
    pull = _PULL * tf.reduce_sum(distances * targets, -1)
    return (_map_terms(distances, targets, rubbish, temperature) + pull) / DIVISOR


def _map_terms(distances: Any, targets: Any, rubbish: float, temperature: float) -> Any:
    distances = tf.pad(distances, [[0, 0], [0, 1]], constant_values=rubbish)
    targets = tf.concat([targets, 1 - tf.reduce_sum(targets, -1, keepdims=True)], -1)
    right = tf.reduce_sum(distances * targets, -1)
    return right + temperature * tf.reduce_logsumexp(-distances / temperature, -1)
