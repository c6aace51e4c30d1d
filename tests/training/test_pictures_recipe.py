import json

import cv2
import numpy as np
import pytest
from helpers import lenet5, save

from edge_runtime import Reader
from training import run
from training.picture_data import PictureSet, load_pictures
from training.picture_distortions import chosen_distortions, distorted
from training.recipes import pictures
from training.settings import settings_for
from training.stored import open_float_model

WAYS = {"keep right": (1, 0), "left": (-1, 0), "10": (0, 1), "cat": (0, -1)}


def arrow(name, rng):
    size = int(rng.integers(40, 120))
    picture = rng.integers(120, 200, (size, size + 7, 3), np.uint8)
    way = 0.35 * size * np.array(WAYS[name])
    ends = ((size / 2 + side * way).astype(int).tolist() for side in (-1, 1))
    return cv2.arrowedLine(picture, *ends, (90, 0, 0), size // 10, tipLength=0.5)


def folders(path, names):
    rng = np.random.default_rng(0)
    for name in names:
        for index in range(12):
            save(path / name / f"{index}.jpg", arrow(name, rng))
    return str(path)


def test_class_folders_become_a_model_that_adapts_to_a_new_class(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "BATCH", 24)
    monkeypatch.setattr(pictures, "STRANGERS", 6)
    data, rng = folders(tmp_path / "a", list(WAYS)[:3]), np.random.default_rng(1)
    lenet5(
        "train", "--recipe", "pictures", "--data", data, "--epochs", 3, "--out", tmp_path / "run"
    )
    lenet5("export", tmp_path / "run/model.keras", "--out", tmp_path / "model")
    manifest = json.loads((tmp_path / "model/manifest.json").read_text())
    assert manifest["labels"] == ["10", "keep right", "left"]
    assert manifest["format"] > 1  # Release f1dc712 refuses any higher one, and says to upgrade.
    reader = Reader(tmp_path / "model")
    assert [reader.read(arrow(name, rng)).text for name in manifest["labels"]] == manifest["labels"]
    assert reader.read(arrow("10", rng)).lines[0].number == 10
    for nothing in (np.zeros((50, 50), np.uint8), rng.integers(0, 256, (32, 32), np.uint8)):
        assert reader.read(nothing).text == "?"

    more = (folders(tmp_path / "b", ["left", "cat"]),)
    adapted = run.make_recipe(settings_for("pictures", data=more, init=str(tmp_path / "model")))
    *before, old = open_float_model(tmp_path / "model").model.get_weights()
    *after, new = adapted.model.get_weights()
    assert adapted.data.labels == ("cat", "left") and all(map(np.array_equal, before, after))
    assert np.array_equal(new[1], old[2]) and np.abs(new[0] - old).sum(1).min() > 40


def test_a_class_may_be_called_train(tmp_path):
    for name in ("bus", "train"):
        save(tmp_path / name / "1.png", np.zeros((9, 9), np.uint8))
    assert load_pictures([str(tmp_path)]).labels == ("bus", "train")


@pytest.mark.parametrize("named", [False, True])
def test_frames_of_one_thing_stay_on_one_side(named):
    rng, things = np.random.default_rng(0), np.repeat(np.arange(24), 11)
    things = rng.permutation(things) if named else things
    frames = rng.integers(0, 230, (24, 32, 32))[things] + rng.integers(0, 25, (264, 32, 32))
    groups = things.astype(str) if named else np.full(264, "")
    held = PictureSet(frames.astype(np.uint8), things // 12, ("a", "b"), groups).held_back()
    assert set(things[held]).isdisjoint(things[~held])
    assert set(things[held] // 12) == {0, 1} and held.mean() < 0.3


def test_an_arrow_is_mirrored_only_when_that_is_asked_for():
    left = np.tile(np.linspace(250, 0, 32).astype(np.uint8), (200, 32, 1))

    def share_mirrored(choice):
        grey = distorted(left, np.random.default_rng(0), chosen_distortions(choice))
        return np.mean(grey[..., :16].sum((1, 2)) < grey[..., 16:].sum((1, 2)))

    assert share_mirrored("usual") == 0 and 0.4 < share_mirrored("usual,mirror") < 0.6
    same = distorted(left, np.random.default_rng(0), chosen_distortions("none"))
    np.testing.assert_allclose(same, left, atol=1e-3)
