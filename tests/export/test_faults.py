"""Real faults under matching checksums. `verify` must catch each, on the device and the desktop."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import lenet5, reseal, with_layer

from demo.pages import SAMPLE
from edge_runtime.model import folder
from edge_runtime.parity.record import read_record
from edge_runtime.vision.layer import Layer
from export.model_folder import write_folder
from training.stored import open_float_model


def one_damaged_layer(network):
    weights = network.layers[2].weights.copy()
    weights[5] = 0
    return with_layer(network, 2, weights=weights)


FAULTS = {
    "another model's weights": lambda _: folder.open_model("paper").network,
    "a wrong input scale": lambda n: with_layer(
        n, 0, weight_scales=n.layers[0].weight_scales / np.float32(1.275)
    ),
    "inverted polarity": lambda n: with_layer(n, 0, weights=-n.layers[0].weights),
    "swapped prototypes": lambda n: replace(
        n, prototypes=n.prototypes[[0, 1, 2, 8, 4, 5, 6, 7, 3, 9]]
    ),
    "one damaged layer": one_damaged_layer,
}


def verified(path, *options):
    return json.loads(lenet5("verify", path, "--json", *options, status=1).stdout)


def export_with(fault, path):
    """Even the recorded integers are the faulty ones. Only the float model is left to judge by."""
    write_folder(path, open_float_model("modern"), fault(folder.open_model("modern").network))


@pytest.mark.parametrize("fault", FAULTS)
def test_every_engine_fails(tmp_path, fault):
    export_with(FAULTS[fault], tmp_path)
    report = verified(tmp_path)
    print(fault, "gives mean errors from", min(row["mean_error"] for row in report["engines"]))
    assert all(row["failures"] for row in report["engines"])


def test_the_desktop_shows_where_the_damage_starts(tmp_path):
    export_with(one_damaged_layer, tmp_path)
    assert [
        row["layer"]
        for row in verified(tmp_path, "--data", SAMPLE)["layers"]
        if row["own_error"] > 3
    ] == ["C3"]


@pytest.mark.parametrize("file", [folder.TFLITE, folder.PORTABLE, folder.ONNX])
def test_one_file_from_another_model_is_the_one_named(model_copy, file):
    shutil.copy(folder.locate("paper") / file, model_copy)
    reseal(model_copy)
    assert {row["file"] for row in verified(model_copy)["engines"] if row["failures"]} == {file}


def test_a_fault_in_the_vision_is_caught(monkeypatch):
    original = Layer.along
    monkeypatch.setattr(Layer, "along", lambda *arguments: original(*arguments)[::-1].copy())
    assert "The reader gives" in verified("camera")["failures"][0]


def test_for_a_folder_of_an_earlier_release_that_is_only_advice(monkeypatch, model_copy):
    original = Layer.along
    monkeypatch.setattr(Layer, "along", lambda *arguments: original(*arguments)[::-1].copy())
    record = read_record(model_copy / folder.PARITY)
    replace(record, reader="").save(model_copy / folder.PARITY)
    reseal(model_copy)
    report = json.loads(lenet5("verify", model_copy, "--json").stdout)
    assert report["ok"] and "The reader gives" in report["advice"][0]
