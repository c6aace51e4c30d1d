"""The files in hands that have no lenet5-edge: what they say of themselves, and the manual's code."""

import ctypes
import json
import re
import subprocess
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, load_delegate
from helpers import need, random_network, sample_glyphs

from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.model import folder
from edge_runtime.model.manifest import Preparation
from edge_runtime.recognise.naming import class_posteriors
from export import tflite_writer
from export.c_writer import write_c
from export.metadata import metadata
from export.onnx_writer import to_onnx

ROOT, MODERN = Path(__file__).parents[2], folder.open_model("modern")
GLYPHS = sample_glyphs()[0][::10]
EXPECTED = NumpyEngine(MODERN.network).run(GLYPHS)[:, 0]


def block(page, language, word):
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    (found,) = (code for code in blocks if word in code)
    return found


@pytest.mark.parametrize("length", range(1, 17, 5))
def test_each_file_carries_names_and_preparation_and_its_buffers_are_aligned(length):
    labels, network = ("Straße", 'a "b", c', "x" * length), random_network(0, labels=3)
    preparation = Preparation(sigma=2.25)
    manifest = replace(MODERN.manifest, labels=labels, input="picture", preparation=preparation)
    about = metadata(manifest)
    found = [
        {p.key: p.value for p in onnx.load_from_string(to_onnx(network, about)).metadata_props}
    ]
    for content in (
        tflite_writer.with_custom_op(network, about),
        tflite_writer.portable(network, 99, about),
    ):
        model, start = (
            schema.ModelT.InitFromPackedBuf(content, 0),
            np.frombuffer(content, "u1").ctypes.data,
        )
        assert {(buffer.data.ctypes.data - start) % 16 for buffer in model.buffers[1:]} == {0}
        found.append({m.name.decode(): bytes(model.buffers[m.buffer].data) for m in model.metadata})
    for entries in found:
        assert tuple(json.loads(entries["labels"])) == labels
        given = json.loads(entries["input"])
        assert given["sigma"] == 2.25 and "sigma 2.25" in given["preparation"]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The manual's model folder."""
    (tmp_path / "mine").symlink_to(MODERN.path)
    monkeypatch.chdir(tmp_path)


def test_the_manual_reads_the_labels_of_a_tflite_file(mine):
    exec(block("models.md", "python", "InitFromPackedBuf"), names := {})
    assert names["about"]["labels"] == list("0123456789")


def test_the_manual_runs_the_onnx_file_in_opencv(mine):
    exec(block("models.md", "python", "cv2.dnn"), names := {})
    expected = NumpyEngine(MODERN.network).run(names["pixels"][None])[0, 0]
    assert np.abs(names["distances"] - expected).max() < 3
    assert names["label"] == str(expected.argmin()) == "7"


def test_the_manuals_line_builds_the_delegate_alone(tmp_path):
    (tmp_path / "edge_runtime").symlink_to(ROOT / "edge_runtime")
    subprocess.run(block("models.md", "sh", "delegate.c"), shell=True, cwd=tmp_path, check=True)
    delegate = load_delegate(str(tmp_path / "rbf_delegate.so"))
    interpreter = Interpreter(str(MODERN.path / folder.TFLITE), experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, (GLYPHS[:1, ..., None] ^ 128).view(np.int8))
    interpreter.invoke()
    found = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert np.abs(found.ravel() - EXPECTED[0]).max() < 3


def test_the_manual_runs_the_portable_file_in_tflite_micro(mine):
    need(find_spec("tflite_micro"), "tflite-micro")
    code = re.sub("\npixels = .*", "", block("microcontrollers.md", "python", "tflite_micro"))
    for pixels, expected in zip(GLYPHS, EXPECTED, strict=True):
        exec(code, names := {"pixels": pixels})
        assert names["distances"].argmin() == expected.argmin()
        assert abs(names["distances"].min() - expected.min()) < 4


def test_the_manuals_c_doubts_what_the_desktop_doubts(tmp_path):
    write_c(source := tmp_path / "c", MODERN.network, MODERN.manifest, GLYPHS)
    code = "".join(block("microcontrollers.md", "c", word) for word in ("name_of", "is_sure"))
    (source / "manual.c").write_text(code)
    options = ["-Wall", "-Wextra", "-Werror", "manual.c", "lenet5_model.c"]
    subprocess.run(
        ["cc", "-shared", "-fPIC", *options, "-lm", "-o", "c.so"], cwd=source, check=True
    )
    built = ctypes.CDLL(str(source / "c.so"))
    built.name_of.restype = ctypes.c_char_p
    assert built.name_of(GLYPHS[7].ctypes).decode() == str(EXPECTED[7].argmin())
    rows = NumpyEngine(MODERN.network).run(GLYPHS | GLYPHS[::-1] // 2 | GLYPHS[0])[:, 0]
    confidence = MODERN.manifest.confidence
    sure = class_posteriors(rows, confidence).max(1) >= confidence.sure
    assert [built.is_sure(row.ctypes, int(row.argmin())) for row in rows] == sure.tolist()
    assert 0 < sure.mean() < 1
