"""What each step of quantisation gains, on digits that `modern` was neither trained nor calibrated on.

python -m benchmarks.quantisation --data MNIST
"""

from dataclasses import replace
from typing import Any

import click
import numpy as np

from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.model.network import DISTANCE_SCALE, PROTOTYPE_STEPS, TANH_SCALE, IntegerNetwork
from export.folding import fold
from export.quantise import Method, quantise
from training.distortions import elastic
from training.glyph_data import load_glyphs
from training.layers.rbf_distance import squared_distances
from training.network import distances, normalise
from training.recipes.modern import Modern
from training.stored import open_float_model

# isort: split
import keras
import tensorflow as tf

_METHODS = {
    "Plain calibration": Method(False, False, False, False),
    "Searched ranges": Method(True, False, False, False),
    "and bias correction": Method(True, True, False, False),
    "and adaptive rounding": Method(True, True, True, False),
    "and paper on the grid (shipped)": Method(),
}
_STEPS, _BATCH = 1500, 64
_COPIES = 10  # Distorted ones of each digit, since few real digits lie near a border.


def _rounded(values: Any, low: float, high: float) -> Any:
    """Round, but let the gradient pass as if nothing had happened."""
    values = tf.clip_by_value(values, low, high)
    return values + tf.stop_gradient(tf.round(values) - values)


def _simulated(network: IntegerNetwork, weights: list[Any], biases: list[Any], states: Any) -> Any:
    for layer, whole, bias in zip(network.layers, weights, biases, strict=True):
        whole = _rounded(whole, -127, 127)
        if layer.subsamples:
            sums = tf.nn.depthwise_conv2d(states, whole[0, ..., None], (1, 2, 2, 1), "VALID")
        else:
            sums = tf.nn.conv2d(states, tf.transpose(whole, (1, 2, 3, 0)), 1, "VALID")
        steps = (sums + bias) * layer.weight_scales / layer.scale
        sums = _rounded(steps, -128 - layer.zero_point, 127 - layer.zero_point) * layer.scale
        states = _rounded(tf.tanh(sums) / TANH_SCALE, -128, 127) * TANH_SCALE
    fine = states[:, 0] / TANH_SCALE * PROTOTYPE_STEPS
    return squared_distances(fine, network.prototypes.astype(np.float32)) * DISTANCE_SCALE


def fine_tuned(network: IntegerNetwork, images: np.ndarray, floats: np.ndarray) -> IntegerNetwork:
    """Quantisation-aware training of the integers, towards the float model's distances."""
    weights = [tf.Variable(layer.weights.astype(np.float32)) for layer in network.layers]
    biases = [
        tf.Variable((layer.biases * layer.input_scale).astype(np.float32))
        for layer in network.layers
    ]
    optimiser = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.01, _STEPS))

    @tf.function(autograph=False)
    def step(inputs: Any, wanted: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(_simulated(network, weights, biases, inputs) - wanted))
        optimiser.apply(tape.gradient(loss, weights + biases), weights + biases)
        for variable, layer in zip(weights, network.layers, strict=True):
            if layer.name == "C3":
                variable.assign(variable * layer.weights.any((1, 2), keepdims=True))

    for rows in np.random.default_rng(0).integers(len(images), size=(_STEPS, _BATCH)):
        step(normalise(images[rows]), floats[rows])
    layers = (
        replace(
            layer,
            weights=np.rint(whole).clip(-127, 127).astype(np.int8),
            biases=np.rint(bias / layer.input_scale).astype(np.int32),
        )
        for layer, whole, bias in zip(network.layers, weights, biases, strict=True)
    )
    return replace(network, layers=tuple(layers))


@click.command(help=__doc__)
@click.option("--data", required=True)
def main(data: str) -> None:
    stored = open_float_model("modern")
    training, held = load_glyphs([data]).split(Modern.held_back)
    folded, prototypes = fold(stored.model), stored.model.get_weights()[-1]
    networks = {
        name: quantise(folded, prototypes, stored.calibration, m) for name, m in _METHODS.items()
    }
    images = training.sample(20_000).images
    networks["and quantisation-aware fine-tuning"] = fine_tuned(
        [*networks.values()][-1], images, distances(stored.model, images)
    )
    hard = elastic(np.repeat(held.images, _COPIES, 0), np.random.default_rng(0), 1.5).astype(
        np.uint8
    )
    floats, hard_answers = (
        distances(stored.model, held.images),
        distances(stored.model, hard).argmin(-1),
    )
    click.echo(
        f"| Method | Mean error | Max error | Changed of {len(held)} | Of {len(hard)} distorted |"
    )
    for name, network in networks.items():
        engine = NumpyEngine(network)
        found = engine.run(held.images)
        errors, changed = np.abs(found - floats), np.sum(found.argmin(-1) != floats.argmin(-1))
        hard_changed = np.sum(engine.run(hard).argmin(-1) != hard_answers)
        click.echo(
            f"| {name} | {errors.mean():.3f} | {errors.max():.1f} | {changed} | {hard_changed} |"
        )


if __name__ == "__main__":
    main()
