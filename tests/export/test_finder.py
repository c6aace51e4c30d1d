import json
import shutil

import numpy as np
import pytest
from helpers import lenet5

from edge_runtime import Lenet5Error, Reader
from edge_runtime.model import folder
from edge_runtime.parity.finder import FINDER_ERROR, recorded_maps
from edge_runtime.vision import finder as runtime
from export.finder_folder import keras_maps
from export.finder_onnx import finder_to_onnx
from training import run
from training.finder_network import build_finder
from training.recipes import finder
from training.stored import load_weights
from training.synthesis.bank import built_in_bank

SHIPPED = folder.shipped(folder.FINDER)


def test_it_trains_exports_and_runs_in_opencv_as_in_keras(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "load_banks", lambda _: (built_in_bank(), built_in_bank()))
    monkeypatch.setattr(finder, "LESSONS_AN_EPOCH", 20)
    monkeypatch.setattr(finder.FinderRecipe, "steps", 30)
    lenet5(
        "train", "--recipe", "finder", "--data", tmp_path, "--epochs", 2, "--out", tmp_path / "run"
    )
    first, last = json.loads((tmp_path / "run/history.json").read_text())
    assert last["loss"] < 0.8 * first["loss"]
    lenet5("export", tmp_path / "run", "--out", made := tmp_path / "finder")
    detail = np.random.default_rng(0).integers(-90, 90, (96, 160), np.int8)
    found = runtime.Finder(folder.finder_content(made)).run(detail)
    np.testing.assert_allclose(found, keras_maps(made, detail), atol=FINDER_ERROR)
    with pytest.raises(Lenet5Error, match="holds a finder"):
        Reader(made)


def test_the_shipped_record_is_the_keras_models():
    detail, maps = recorded_maps()
    np.testing.assert_allclose(keras_maps(SHIPPED, detail), maps, atol=FINDER_ERROR)


def test_verify_notices_one_dead_map(monkeypatch):
    model = load_weights(build_finder(), SHIPPED / folder.KERAS)
    kernel = model.layers[1].kernel
    kernel.assign(kernel.numpy() * (np.arange(kernel.shape[-1]) > 0))
    monkeypatch.setattr(runtime, "_onnx", lambda: finder_to_onnx(model))
    assert "The finder's maps differ" in lenet5("verify", "modern", status=1).stdout


def test_a_damaged_finder_is_named(tmp_path):
    copy = shutil.copytree(SHIPPED, tmp_path / "finder")
    (copy / folder.ONNX).write_bytes((copy / folder.ONNX).read_bytes()[:-9])
    with pytest.raises(Lenet5Error, match=r"model\.onnx is missing or damaged"):
        folder.finder_content(copy)
