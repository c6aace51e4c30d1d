"""The larger network that `camera` learns from."""

import numpy as np

from training.network import build_lenet5
from training.recipes import camera
from training.settings import settings_for
from training.strings import distillation_loss
from training.synthesis.bank import built_in_bank
from training.teacher_network import build_teacher


def test_the_teacher_has_lenet5s_positions():
    for width in (32, 36, 200):
        line = np.zeros((1, 32, width, 1), np.float32)
        assert build_teacher(10, 6.0, 0)(line).shape == build_lenet5()(line).shape


def test_the_teacher_learns_first_and_then_lenet5_from_it(monkeypatch):
    monkeypatch.setattr(camera, "STRIPS_AN_EPOCH", 12)
    monkeypatch.setattr(camera.Camera, "steps", 25)
    monkeypatch.setattr("training.strings.BATCH_WIDTH", 1024)
    monkeypatch.setattr("training.teacher_network._MAPS", (16, 16, 32))
    settings, bank = settings_for("camera", epochs=4), built_in_bank()
    recipe, rng = camera.Camera(settings, bank, bank), np.random.default_rng(0)

    def weights():
        return [model.get_weights()[0] for model in (recipe.teacher, recipe.model)]

    def apart():
        batch = recipe._batch(1.0, np.random.default_rng(1))
        own, taught = (model(batch.line) for model in (recipe.model, recipe.teacher))
        return float(distillation_loss(own, taught, batch, camera.TEMPERATURE))

    at_first = weights()
    losses = list(recipe.epoch(0, rng))
    between, before = weights(), apart()
    list(recipe.epoch(1, rng))
    assert losses[-1] < losses[0] and apart() < 0.9 * before
    assert [*map(np.array_equal, at_first, between)] == [False, True]
    assert [*map(np.array_equal, between, weights())] == [True, False]
    assert all(any(weight is kept for kept in recipe.state) for weight in recipe.teacher.weights)


def test_a_warm_start_is_the_teacher_and_stays_as_it_is(monkeypatch):
    monkeypatch.setattr(camera, "STRIPS_AN_EPOCH", 12)
    monkeypatch.setattr(camera.Camera, "steps", 3)
    settings, bank = settings_for("camera", epochs=4, warm_start="camera"), built_in_bank()
    recipe = camera.Camera(settings, bank, bank)
    start = recipe.model.get_weights()[0]
    list(recipe.epoch(0, np.random.default_rng(0)))
    assert np.array_equal(recipe.teacher.get_weights()[0], start)
    assert not np.array_equal(recipe.model.get_weights()[0], start)
