import json
import os
from dataclasses import replace

import numpy as np
import onnx
import pytest
from helpers import awkward_inputs, lenet5, process, random_network, sample_glyphs

from demo.pages import SAMPLE
from edge_runtime.engines.litert_engine import LitertEngine
from edge_runtime.engines.numpy_engine import NumpyEngine, layer_states
from edge_runtime.model import folder
from edge_runtime.model.tflite_reader import read_network
from edge_runtime.parity.record import read_record
from export import model_folder, tflite_writer
from export.folding import fold
from export.quantise import Method, quantise
from training.network import distances, normalise
from training.stored import open_float_model

# isort: split
import keras

GLYPHS, CLASSES = sample_glyphs()


@pytest.mark.parametrize("name", folder.SHIPPED)
def test_the_onnx_and_keras_files_run_in_stock_tools(name):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    path = folder.locate(name)
    pictures = read_record(path / folder.PARITY).inputs if name == folder.DIAL_MODEL else GLYPHS
    line = np.stack([np.hstack(pictures[:3])] * 2)
    graph = onnx.load(path / folder.ONNX)
    onnx.checker.check_model(graph, full_check=True)
    last, (function,) = graph.graph.node[-1], graph.functions
    assert (last.op_type, last.domain) == ("RbfDistance", function.domain) and last.domain
    (found,) = onnxruntime.InferenceSession(path / folder.ONNX).run(
        None, {"pixels": (line ^ 128).view(np.int8)[..., None]}
    )
    expected = keras.saving.load_model(path / folder.KERAS)(normalise(line))
    assert found.shape == expected.shape == (2, 1, 17, found.shape[3])
    assert np.abs(found - expected).mean() < 1.5


@pytest.mark.parametrize("seed", range(3))
def test_random_integers_survive_the_file_and_equal_the_reference_kernels(tmp_path, seed):
    network = random_network(seed, extreme=seed == 2)
    (tmp_path / folder.TFLITE).write_bytes(tflite_writer.with_custom_op(network))
    theirs = LitertEngine(replace(folder.open_model("modern"), path=tmp_path), reference=True)
    for pixels in awkward_inputs(seed):
        expected = NumpyEngine(network).run(pixels)
        np.testing.assert_array_equal(
            NumpyEngine(read_network(tmp_path / folder.TFLITE)).run(pixels), expected
        )
        np.testing.assert_array_equal(theirs.run(pixels), expected)


def test_the_method_beats_plain_calibration_and_an_odd_picture_does_not_spoil_it():
    stored = open_float_model("modern")
    floats, clean = distances(stored.model, GLYPHS), stored.calibration[:600]
    odd = np.concatenate([awkward_inputs()[-1][:1, :, :32], clean])

    def error(pixels, method):
        network = quantise(fold(stored.model), stored.model.get_weights()[-1], pixels, method)
        return np.abs(NumpyEngine(network).run(GLYPHS) - floats).mean()

    ours = error(clean, Method())
    assert ours < 0.7 * error(clean, Method(False, False, False, False))
    assert error(odd, Method()) < 1.05 * ours


@pytest.mark.parametrize("name", folder.SHIPPED)
def test_blank_paper_passes_the_first_layer_without_a_rounding_error(name):
    stored = open_float_model(name)
    network = quantise(fold(stored.model), stored.model.get_weights()[-1], stored.calibration[:40])
    first, paper = network.layers[0], np.zeros((1, 32, 32), np.uint8)
    products = first.matrix.sum(1) * (-128 - first.input_zero_point)
    exact = 128 * np.tanh((products + first.biases) * first.input_scale * first.weight_scales)
    assert np.median(np.abs(next(layer_states(network, paper))[0, 0, 0] - exact)) < 0.02


def test_export_is_quiet_whole_and_never_overwrites_unasked(tmp_path, monkeypatch):
    assert process("export", "modern", "--out", tmp_path / "m", "--data", SAMPLE).stderr.startswith(
        "Next:"
    )
    assert set(os.listdir(tmp_path / "m")) == {folder.MANIFEST, folder.KERAS, *folder.DEVICE_FILES}
    assert "--overwrite" in lenet5("export", "modern", "--out", tmp_path / "m", status=1).stderr

    def full(*_):
        raise OSError("No space left")

    monkeypatch.setattr(model_folder, "to_onnx", full)
    lenet5("export", "paper", "--out", tmp_path / "m", "--overwrite", status=1)
    assert os.listdir(tmp_path) == ["m"]
    assert folder.open_model(tmp_path / "m").manifest.training["recipe"] == "modern"


def test_verify_on_data_writes_a_page_that_stands_alone(tmp_path):
    report = json.loads(
        lenet5(
            "verify", "modern", "--data", SAMPLE, "--json", "--report", tmp_path / "r.html"
        ).stdout
    )
    assert {row["engine"] for row in report["engines"]} == {"native", "litert", "onnx", "numpy"}
    assert all(row["answers"] == 500 and row["errors"] < 8 for row in report["engines"])
    assert [row["layer"] for row in report["layers"]] == ["C1", "S2", "C3", "S4", "C5", "F6"]
    page = (tmp_path / "r.html").read_text()
    assert page.count("src=") == page.count('src="data:') > 0


def test_the_shipped_modern_on_all_test_digits(shared):
    report = json.loads(
        lenet5("verify", "modern", "--data", shared / "data/mnist", "--json").stdout
    )
    assert report["float_errors"] <= 45
    assert all(
        row["changed"] <= 6 and max(row["changed_margins"], default=0) <= 5
        for row in report["engines"]
    )
