"""From the float finder to its integers. docs/arithmetic.md derives them."""

from collections.abc import Sequence

import keras
import numpy as np

from edge_runtime.engines.numpy_finder import input_states, next_states, windows_of
from edge_runtime.model.finder_network import (
    FRACTION,
    MOST_STATE,
    NO_SKIP,
    FinderLayer,
    FinderNetwork,
)
from edge_runtime.vision.finder_maps import CELL, DETAIL_UNIT
from training.finder_network import finder_input

_COVERED = 0.9999  # Share of a map's states that its seven bits reach. The rest are clipped.
_LEAST_RANGE = 0.05  # Of the layer's widest. A map that seldom fires may fire on other pictures.
_RIDGE = 1e-3  # Of the inputs' mean variance. It holds a refitted weight to the trained one.


def quantise_finder(model: keras.Model, details: np.ndarray) -> FinderNetwork:
    """`details` is int8 [N, H, W]. Each layer is fitted to the integers that those below it give."""
    convolutions = [layer for layer in model.layers if isinstance(layer, keras.layers.Conv2D)]
    skips, steps = _skips(model, convolutions), _steps(model, convolutions, details)
    layers, states = [], [[input_states(detail)] for detail in details]
    given = np.full(CELL * CELL, 2 / DETAIL_UNIT)
    for convolution, skip, step in zip(convolutions, skips, steps, strict=True):
        size, stride = convolution.kernel_size[0], convolution.strides[0]
        inputs = np.array([windows_of(own, size, stride) for own in states])
        inputs = inputs.reshape(-1, inputs.shape[-1])
        floats = keras.Model(model.input, convolution.input)(finder_input(details))
        wanted = np.array(convolution.convolution_op(floats, convolution.kernel) + convolution.bias)
        trained = np.moveaxis(convolution.kernel.numpy(), -1, 0) * given
        kernel, spread = _refitted(trained, inputs, wanted := wanted.reshape(len(inputs), -1))
        # A multiplier is a whole number, so the weights' step follows from it.
        multipliers = np.ceil(np.abs(kernel).max(1) / 127 / step * 2**FRACTION).clip(2**8)
        scales = multipliers * step / 2**FRACTION
        weights = _rounded(kernel / scales[:, None], spread)
        biases = wanted.mean(0, float) / scales - weights @ inputs.mean(0, float)
        if convolution is not convolutions[-1]:
            biases += 2 ** (FRACTION - 1) / multipliers
        whole = (np.rint(numbers).astype(np.int32) for numbers in (biases, multipliers))
        weights = weights.astype(np.int8).reshape(trained.shape)
        layers.append(FinderLayer(weights, next(whole), next(whole), stride, skip))
        states, given = [[*own, next_states(own, layers[-1])] for own in states], step
    return FinderNetwork(tuple(layers), scales.astype(np.float32))


def _refitted(
    trained: np.ndarray, inputs: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return [maps, taps] by ridge regression on the rounded inputs, and those inputs' covariance."""
    centred = inputs - inputs.mean(0, float).astype(np.float32)
    spread = (centred.T @ centred).astype(float)
    ridge = _RIDGE * (np.trace(spread) / len(spread) + 1)
    spread += ridge * np.eye(len(spread))
    target = centred.T @ (wanted - wanted.mean(0)) + ridge * trained.reshape(len(trained), -1).T
    return np.linalg.solve(spread, target).T, spread


def _rounded(weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Round tap by tap, and let the later taps make up for each error, as GPTQ does."""
    weights, shares = weights.copy(), np.linalg.cholesky(np.linalg.inv(spread)).T
    for tap, share in enumerate(shares):
        error = weights[:, tap] - np.rint(weights[:, tap]).clip(-127, 127)
        weights -= np.outer(error, share / share[tap])
    return np.rint(weights)


def _additions(model: keras.Model) -> list[tuple[keras.Layer, keras.Layer]]:
    """Return each sum, after the convolution whose enlarged states go into it."""
    ordered = [
        one for one in model.layers if isinstance(one, keras.layers.Conv2D | keras.layers.Add)
    ]
    return [
        (ordered[at - 1], one)
        for at, one in enumerate(ordered)
        if isinstance(one, keras.layers.Add)
    ]


def _skips(model: keras.Model, convolutions: Sequence[keras.Layer]) -> list[int]:
    places = {id(one.output): at for at, one in enumerate(convolutions)}
    skips = {coarse.name: places[id(added.input[1])] for coarse, added in _additions(model)}
    return [skips.get(one.name, NO_SKIP) for one in convolutions]


def _steps(
    model: keras.Model, convolutions: Sequence[keras.Layer], details: np.ndarray
) -> list[np.ndarray]:
    """Return what one state is worth in each map. The two terms of a sum take the sum's."""
    outputs = {id(one.output): one.output for one in convolutions}
    for coarse, added in _additions(model):
        outputs[id(coarse.output)] = outputs[id(added.input[1])] = added.output
    steps = []
    for output in outputs.values():
        states = keras.Model(model.input, output)(finder_input(details)).numpy()
        ranges = np.quantile(np.abs(states).reshape(-1, states.shape[-1]), _COVERED, axis=0)
        steps.append(np.maximum(ranges, _LEAST_RANGE * ranges.max() + 1e-6) / MOST_STATE)
    return steps
