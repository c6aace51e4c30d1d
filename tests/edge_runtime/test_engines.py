import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import awkward_inputs, random_network, sample_glyphs

from edge_runtime import Classifier, Lenet5Error, Reader, compiled, delegate_path
from edge_runtime.engines import ENGINES, litert_engine, open_engine
from edge_runtime.engines.litert_engine import LitertEngine, find_runtime
from edge_runtime.engines.native_engine import NativeEngine, native_paths
from edge_runtime.engines.numpy_engine import NumpyEngine, rescale
from edge_runtime.model.folder import PORTABLE, SHIPPED, TFLITE, open_model
from edge_runtime.quiet import native_logs_hidden
from edge_runtime.vision.glyph import as_fields
from lenet5_common.data import load

GLYPHS, CLASSES = sample_glyphs()


@pytest.mark.parametrize("engine", ["native", "litert", "onnx", "numpy"])
def test_each_engine_reads_digits_and_sweeps_lines(engine):
    if engine == "onnx":
        pytest.importorskip("onnxruntime")
    classifier = Classifier("modern", engine)
    assert classifier.engine == engine
    assert np.mean(classifier.distances(GLYPHS).argmin(1) == CLASSES) > 0.98
    swept = classifier.sweep(np.hstack(GLYPHS[:150]))  # Wider than an engine takes at once.
    assert swept.shape == ((150 * 32 - 28) // 4, 10)
    np.testing.assert_allclose(swept[::8], classifier.distances(GLYPHS[:150]), atol=3)
    assert classifier.sweep(np.zeros((32, 39), np.uint8)).shape == (2, 10)
    assert classifier.distances(GLYPHS[:0]).shape == (0, 10)


@pytest.mark.parametrize("name", SHIPPED)
def test_numpy_equals_the_reference_kernels_bit_for_bit(name):
    model = open_model(name)
    ours, theirs = NumpyEngine(model.network), LitertEngine(model, reference=True)
    for pixels in [GLYPHS[:200], *awkward_inputs()]:
        np.testing.assert_array_equal(ours.run(pixels), theirs.run(pixels))


def test_exact_engines_agree_on_all_test_digits(shared):
    digits, model = as_fields(load(shared / "data/mnist", "test").images), open_model("modern")
    expected = NumpyEngine(model.network).run(digits)
    for engine in [
        LitertEngine(model, reference=True),
        *(NativeEngine(model.network, p) for p in native_paths()),
    ]:
        np.testing.assert_array_equal(engine.run(digits), expected)


@pytest.mark.parametrize("path", native_paths())
@pytest.mark.parametrize("seed", range(4))
def test_native_equals_numpy_on_random_networks(path, seed):
    network = random_network(seed, labels=2 + 9 * seed, extreme=seed % 2)
    for pixels in awkward_inputs(seed):
        np.testing.assert_array_equal(
            NativeEngine(network, path).run(pixels), NumpyEngine(network).run(pixels)
        )


def test_rescaling_rounds_twice():
    half = np.array([2**30])
    assert rescale(np.array([-3, -1, 1, 3]), half, np.array([0])).tolist() == [-1, 0, 1, 2]
    assert rescale(np.array([-2, 1, 2, 5]), half, np.array([-1])).tolist() == [-1, 1, 1, 2]


def test_one_native_classifier_serves_many_threads():
    classifier = Classifier("modern", "native")
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(classifier.distances, np.split(GLYPHS, 20)))
    np.testing.assert_array_equal(np.vstack(parts), classifier.distances(GLYPHS))


def test_a_path_can_be_forced(monkeypatch):
    network = open_model("modern").network
    monkeypatch.setenv("LENET5_NATIVE_PATH", "portable")
    assert "portable" in NativeEngine(network).description
    monkeypatch.setenv("LENET5_NATIVE_PATH", "mmx")
    with pytest.raises(Lenet5Error, match="no path 'mmx'"):
        Classifier("modern")


@pytest.mark.parametrize("file", [TFLITE, PORTABLE])
def test_both_files_run_in_a_stock_interpreter(file):
    runtime, _ = find_runtime()
    delegates = [runtime.load_delegate(delegate_path())] * (file == TFLITE)
    stock = runtime.Interpreter(
        str(open_model("modern").path / file), experimental_delegates=delegates
    )
    (given,) = stock.get_input_details()
    assert (given["shape"].tolist(), given["quantization"][1]) == ([1, 32, 32, 1], -108)
    stock.resize_tensor_input(given["index"], (9, 32, 32, 1), strict=True)
    stock.allocate_tensors()
    stock.set_tensor(given["index"], (GLYPHS[:9, ..., None].astype(int) - 128).astype(np.int8))
    stock.invoke()
    found = stock.get_tensor(stock.get_output_details()[0]["index"])
    assert (found.shape, found.dtype) == ((9, 1, 1, 10), np.float32 if file == TFLITE else np.int8)
    assert found.argmin(-1).ravel().tolist() == CLASSES[:9].tolist()


def test_without_the_c_code_litert_runs_the_portable_file(monkeypatch, tmp_path):
    monkeypatch.setattr(compiled, "__file__", str(tmp_path / "compiled.py"))
    with pytest.raises(Lenet5Error, match="C compiler"):
        delegate_path()
    assert LitertEngine(open_model("modern")).file == PORTABLE


def test_a_named_engine_never_falls_back(monkeypatch):
    monkeypatch.setattr(litert_engine, "import_module", lambda name: __import__("no_such_runtime"))
    with pytest.raises(Lenet5Error, match="lenet5 doctor"):
        Classifier("modern", "litert")


@pytest.mark.parametrize(
    "pixels",
    [
        GLYPHS.astype(float),
        GLYPHS.astype(np.int8),
        GLYPHS[:, :28, :28],
        GLYPHS[0],
        GLYPHS[:1].tolist(),
    ],
)
def test_a_wrong_array_is_refused(pixels):
    with pytest.raises(ValueError, match="uint8 array"):
        Classifier("modern").distances(pixels)


@pytest.mark.parametrize("shape", [(31, 64), (32, 31), (1, 32, 64)])
def test_a_line_of_the_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match="uint8 array"):
        Classifier().sweep(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("name", ENGINES)
def test_each_engine_checks_its_own_input(name):
    if name == "onnx":
        pytest.importorskip("onnxruntime")
    engine = open_engine(name, open_model("modern"))
    shapes = [(1, 8, 64), (1, 31, 64), (1, 36, 64), (1, 32, 31), (0, 32, 32), (32, 32)]
    for pixels in [*(np.zeros(shape, np.uint8) for shape in shapes), GLYPHS[:1].astype(np.int16)]:
        with pytest.raises(ValueError, match=r"uint8 array \[N, 32, W\]"):
            engine.run(pixels)
    strided = GLYPHS[:8][::-2]
    np.testing.assert_array_equal(engine.run(strided), engine.run(strided.copy()))


def test_standard_error_comes_back_whichever_thread_is_done_first(capfd):
    first, second = native_logs_hidden(), native_logs_hidden()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    os.write(2, b"chatter")
    second.__exit__(None, None, None)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Reader(engine="litert"), range(8)))
    os.write(2, b"heard")
    assert capfd.readouterr().err == "heard"


def test_importing_is_silent_and_opens_no_socket():
    code = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
from edge_runtime import *
Reader(), Classifier(engine="litert")
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
