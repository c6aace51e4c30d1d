import math

import numpy as np
import pytest
from helpers import sample_glyphs

from edge_runtime.decode.graph import search
from edge_runtime.decode.sweep import likely_outputs, sweep_graph
from training import build_lenet5, losses
from training.calibration import LEAST_SURE, sure_threshold
from training.glyph_data import GlyphSet
from training.levenberg_marquardt import one_sample_distances, second_derivatives
from training.network import initialise, normalise
from training.recipes.modern import Modern
from training.recipes.paper import Paper
from training.settings import settings_for
from training.strings import forward_loss

# isort: split
import keras
import tensorflow as tf

IMAGES, CLASSES = sample_glyphs()
DATA = GlyphSet(IMAGES, CLASSES, tuple("0123456789"))


def trained(recipe):
    for index in range(recipe.settings.epochs):
        list(recipe.epoch(index, np.random.default_rng(index)))
    return recipe


def test_equation_9_is_as_printed():
    found = losses.map_loss(tf.constant([[1.0, 3.0]]), tf.constant([[0.0, 1.0]]), 2.0, 1.0)
    assert float(found) * losses.DIVISOR == pytest.approx(
        3 + math.log(math.exp(-2) + math.exp(-1) + math.exp(-3))
    )


@pytest.mark.parametrize("loss", ["mse", "map"])
def test_trainable_prototypes_collapse_under_eq_8_and_stay_apart_under_eq_9(loss):
    recipe = Modern(settings_for("modern", loss=loss, prototypes="trainable"), DATA)
    model, inputs, targets = recipe.model, normalise(IMAGES), DATA.targets()
    before = model.get_weights()[-1].var(0).sum()
    model.compile(
        keras.optimizers.Adam(0.02), lambda wanted, found: recipe.loss(found[:, 0, 0], wanted)
    )
    model.fit(inputs, targets, batch_size=8, epochs=8, shuffle=False, verbose=0)
    spread = model.get_weights()[-1].var(0).sum() / before
    assert spread < 0.02 if loss == "mse" else spread > 0.3


def test_the_second_derivatives_equal_autodiff_where_the_recurrence_is_exact():
    """It drops cross terms. A weight has none if it is not shared and has one path to each output."""
    model, inputs = build_lenet5(), normalise(IMAGES[:3])
    initialise(model, np.random.default_rng(0))
    states = type(model)(model.input, model.get_layer("F6_tanh").output)
    found = second_derivatives(model, inputs)
    for index in (9, 10, 11):  # C5's biases, and F6's weights and biases.
        weight, expected = model.trainable_weights[index].value, 0
        for one in inputs:
            with tf.GradientTape() as tape:
                outputs = tf.reshape(states(one[None]), [-1])
            expected += (
                2 * np.sum(tape.jacobian(outputs, weight) ** 2, 0) / losses.DIVISOR / len(inputs)
            )
        np.testing.assert_allclose(found[index], expected, rtol=1e-3, atol=1e-9)


def test_the_one_sample_network_is_the_keras_one():
    model, inputs = build_lenet5(), normalise(IMAGES[:1])
    found = one_sample_distances(model, list(map(tf.constant, model.get_weights())), inputs[0])
    np.testing.assert_allclose(found[0], model(inputs)[0, 0, 0], rtol=1e-4)


@pytest.mark.parametrize("name", ["paper", "paper-distorted"])
def test_the_papers_method_learns(name):
    recipe = Paper(settings_for(name, epochs=10), DATA)
    assert np.abs(recipe.model.get_layer("C5").kernel).max() <= 2.4 / 400
    assert trained(recipe).error(DATA) < 30


def test_weight_decay_shrinks_the_weights():
    plain, decayed = (
        trained(Paper(settings_for("paper", epochs=1, weight_decay=d), DATA)) for d in (0.0, 0.05)
    )
    assert np.linalg.norm(decayed.model.get_weights()[0]) < 0.8 * np.linalg.norm(
        plain.model.get_weights()[0]
    )


def test_the_string_loss_is_the_graphs_forward_penalty():
    distances = np.random.default_rng(0).uniform(0, 8, (6, 4)).astype(np.float32)
    graph = {
        one.text: one.forward
        for one in search(sweep_graph(likely_outputs(distances, 3.0), "ab"), beam=999)
    }
    loss = forward_loss(tf.constant(distances[None, :, :3]), [6], tf.constant([[0, 0, 1]]), 3.0)
    assert float(loss[0]) == pytest.approx(graph["aab"], rel=1e-4)


def test_the_threshold_lets_one_in_a_hundred_be_wrong():
    confidences = np.linspace(0.5, 1, 200)
    assert sure_threshold(confidences, np.ones(200, bool)) == LEAST_SURE
    right = np.arange(200) % 10 > 0
    assert np.sum(~right & (confidences >= sure_threshold(confidences, right))) == 2
