"""Whether a user's Keras model is LeNet-5, and if not, which layer differs."""

import json
import zipfile
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

import keras
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.network import AMPLITUDE, FIELD
from training.layers import Convolution, RbfDistance, ScaledTanh, Subsampling
from training.network import C3_TABLE, build_lenet5

_OURS = {kind.__name__ for kind in (Convolution, RbfDistance, ScaledTanh, Subsampling)}
_CONTAINERS = ("Functional", "Sequential")
# These change no value once training is over.
_PASSIVE: tuple[str, ...] = ("InputLayer", "Labels", "Flatten", "Reshape", "Identity", "Dropout")
_PASSIVE += ("SpatialDropout2D", "GaussianNoise", "GaussianDropout", "ActivityRegularization")
_TOLERANCE = 0.05  # Of a distance. Rounding in float32 stays far below it.


def read_keras(file: Path) -> keras.Model:
    """Open a `.keras` file, but only once its layers are known: loading builds what it names."""
    try:
        with zipfile.ZipFile(file) as archive:
            named = list(_named_layers(json.loads(archive.read("config.json"))))
        for kind, name in named:
            if kind not in _OURS and not _is_passive(kind):
                _refuse(f"its layer '{name}' is a {kind}, which LeNet-5 does not have")
        return keras.saving.load_model(file, compile=False, safe_mode=True)
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise Lenet5Error(
            f"{file} is missing, damaged or no Keras model ({str(error).splitlines()[0]}). "
            "Check the path, or save it again with model.save."
        ) from error


def _named_layers(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if entry["class_name"] not in _CONTAINERS:
        yield entry["class_name"], entry["config"].get("name", "")
        return
    for layer in entry["config"]["layers"]:
        yield from _named_layers(layer)


def leaves(model: keras.Model) -> Iterator[keras.layers.Layer]:
    for layer in model.layers:
        yield from leaves(layer) if isinstance(layer, keras.Model) else [layer]


def as_lenet5(model: keras.Model) -> keras.Model:
    """Return the project's own network with this model's weights."""
    theirs = [layer for layer in leaves(model) if not _is_passive(type(layer).__name__)]
    outputs = theirs[-1].outputs if theirs and isinstance(theirs[-1], RbfDistance) else 2
    network = build_lenet5([str(number) for number in range(outputs)])
    for given, wanted in zip_longest(theirs, network.layers[1:]):
        if given is None:
            _refuse(f"it ends before {wanted.name}, which is {_told(wanted)}")
        if wanted is None:
            _refuse(f"its layer '{given.name}' comes after the distances")
        if type(given) is not type(wanted) or _told(given) != _told(wanted):
            _refuse(
                f"its layer '{given.name}' is {_told(given)}, "
                f"where LeNet-5's {wanted.name} is {_told(wanted)}"
            )
        if not given.built:
            raise Lenet5Error("The model has no weights yet. Train it first.")
        for weight, own in zip(given.weights, wanted.weights, strict=True):
            if weight.shape != own.shape:
                _refuse(
                    f"the {weight.name} of its layer '{given.name}' is {list(weight.shape)}, "
                    f"where that of LeNet-5's {wanted.name} is {list(own.shape)}"
                )
            if not np.isfinite(weight.numpy()).all():
                raise Lenet5Error(
                    f"The {weight.name} of the layer '{given.name}' is not finite, so training "
                    "diverged. Train again at a lower rate."
                )
        wanted.set_weights(given.get_weights())
    if np.abs(network.get_weights()[-1]).max() > np.float32(AMPLITUDE):
        raise Lenet5Error(
            f"The prototypes of the layer '{theirs[-1].name}' go past ±{AMPLITUDE}, which F6 "
            "cannot reach. Clip them while training."
        )
    _check_alike(model, network)
    return network


def _check_alike(model: keras.Model, network: keras.Model) -> None:
    """The right layers may still be joined in another way, or have arithmetic between them."""
    inputs = np.random.default_rng(0).uniform(-0.1, 1.175, (4, FIELD, FIELD, 1)).astype(np.float32)
    try:
        found = np.reshape(model(inputs, training=False), (len(inputs), 1, 1, -1))
    except ValueError:
        _refuse(f"its input layer does not take [N, {FIELD}, {FIELD}, 1]")
    wanted = np.asarray(network(inputs))
    if found.shape != wanted.shape or not np.abs(found - wanted).max() < _TOLERANCE:
        _refuse(
            "it has the right layers, but gives other distances than they do in a row, in float32"
        )


def _is_passive(kind: str) -> bool:
    return kind in _PASSIVE or kind.startswith("Random")


def _told(layer: keras.layers.Layer) -> str:
    if type(layer) is not Convolution:
        return f"a {type(layer).__name__}"
    rows = layer.table and [list(row) for row in layer.table]
    table = "" if not rows else ", C3_TABLE" if rows == C3_TABLE else ", another table"
    return f"a Convolution({layer.maps}, {layer.size}{table})"


def _refuse(why: str) -> NoReturn:
    raise Lenet5Error(
        f"This network is not LeNet-5: {why}. The engines run LeNet-5 alone; lenet5.build makes it."
    )
