import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import lenet5

from edge_runtime import Lenet5Error, Reader
from edge_runtime.engines.numpy_finder import NumpyFinder
from edge_runtime.model import folder
from edge_runtime.model.finder_network import read_finder
from edge_runtime.parity import finder as parity
from export import finder_folder
from export.finder_folder import keras_maps
from training import run
from training.recipes import finder
from training.synthesis.bank import built_in_bank

SHIPPED = folder.shipped(folder.FINDER)


def test_it_trains_exports_and_runs_in_int8_as_in_keras(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "load_banks", lambda _: (built_in_bank(), built_in_bank()))
    monkeypatch.setattr(finder, "LESSONS_AN_EPOCH", 20)
    monkeypatch.setattr(finder.FinderRecipe, "steps", 30)
    monkeypatch.setattr(finder_folder, "_CALIBRATION_PAGES", 10)
    lenet5(
        "train", "--recipe", "finder", "--data", tmp_path, "--epochs", 2, "--out", tmp_path / "run"
    )
    first, last = json.loads((tmp_path / "run/history.json").read_text())
    assert last["loss"] < 0.8 * first["loss"]
    lenet5("export", tmp_path / "run", "--out", made := tmp_path / "finder")
    detail = parity.recorded_maps().detail
    found, wanted = NumpyFinder(read_finder(made)).run(detail), keras_maps(made, detail)
    assert np.abs(found - wanted).mean() < 0.03 * wanted.std()
    with pytest.raises(Lenet5Error, match="holds a finder"):
        Reader(made)


def test_the_shipped_record_is_the_keras_models():
    record = parity.recorded_maps()
    np.testing.assert_allclose(keras_maps(SHIPPED, record.detail), record.float_maps, atol=0.01)


def test_verify_notices_one_dead_map(monkeypatch):
    """Also if the fault was there when the integers were recorded."""
    first, *rest = (network := read_finder()).layers
    weights = first.weights * (np.arange(len(first.weights)) > 0)[:, None, None, None]
    faulty = replace(network, layers=(replace(first, weights=weights), *rest))
    monkeypatch.setattr(parity, "read_finder", lambda: faulty)
    assert "The finder's maps differ" in lenet5("verify", "modern", status=1).stdout
    record = parity.recorded_maps()
    record = record._replace(integer_maps=NumpyFinder(faulty).run(record.detail))
    (failure,) = parity.check_finder(record)[1]
    assert "Keras" in failure


def test_a_damaged_finder_is_named(tmp_path):
    file = shutil.copytree(SHIPPED, tmp_path / "finder") / folder.FINDER_NETWORK
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(Lenet5Error, match=r"network\.npz is missing or damaged"):
        read_finder(file.parent)
