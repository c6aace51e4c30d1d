"""The network and the loss that a user trains with Keras code of their own."""

from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from edge_runtime.errors import UsageError
from edge_runtime.model.manifest import is_name
from edge_runtime.model.network import FIELD
from lenet5_common.data.types import NAME_RULE
from training.losses import PICTURE_RUBBISH, PICTURE_TEMPERATURE, picture_losses
from training.network import build_lenet5, initialise
from training.prototypes import code


@keras.saving.register_keras_serializable("lenet5")
class Labels(keras.layers.Layer):
    """Holds the classes' names, so that a saved model knows them.

    [N, 1, 1, labels] -> [N, labels]
    """

    def __init__(self, labels: Iterable[object], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.labels = checked_labels(labels)

    def call(self, inputs: Any) -> Any:
        return keras.ops.reshape(inputs, (-1, len(self.labels)))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape[0], len(self.labels)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "labels": list(self.labels)}


@keras.saving.register_keras_serializable("lenet5")
class DistanceLoss(keras.losses.Loss):
    """The loss of the pictures recipe. It takes class numbers, with -1 for no class, or one-hot rows."""

    def call(self, y_true: Any, y_pred: Any) -> Any:
        outputs = y_pred.shape[-1]
        if len(y_true.shape) < 2 or y_true.shape[-1] == 1:
            numbers = tf.cast(tf.reshape(y_true, [-1]), tf.int32)
            known = tf.reduce_all((numbers >= -1) & (numbers < outputs))
            tf.debugging.Assert(known, [f"Class numbers must be from 0 to {outputs - 1}, or -1."])
            y_true = tf.one_hot(numbers, outputs)
        distances, targets = (tf.reshape(x, [-1, outputs]) for x in (y_pred, y_true))
        return picture_losses(distances, targets, PICTURE_RUBBISH, PICTURE_TEMPERATURE)


def checked_labels(labels: Iterable[object]) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise UsageError(f'`labels` must be a list of names, such as ["a", "b"], not {labels!r}.')
    names = tuple(map(str, labels))
    if len(set(names)) < max(2, len(names)):
        raise UsageError(f"`labels` must be two or more different names, not {list(names)}.")
    if bad := [name for name in names if not is_name(name)]:
        raise UsageError(f"{bad[0]!r} cannot name a class. {NAME_RULE}")
    return names


def build(labels: Iterable[object], trainable_prototypes: bool = False) -> keras.Model:
    """float32 [N, 32, 32, 1] -> distances [N, labels]."""
    names = Labels(labels, name="labels")
    network = build_lenet5(names.labels, trainable_prototypes)
    # From numpy's global state, which `keras.utils.set_random_seed` sets.
    initialise(network, np.random.default_rng(np.random.randint(2**31)))
    network.get_layer("RBF").prototypes.assign(np.stack([code(name) for name in names.labels]))
    pixels = keras.Input((FIELD, FIELD, 1), name="pixels")
    return keras.Sequential([pixels, *network.layers[1:], names], name="lenet5")
