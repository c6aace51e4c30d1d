import json
import shutil

import cv2
import numpy as np
import pytest
from helpers import lenet5, reseal

from demo.pages import page
from edge_runtime import Classifier, Lenet5Error, Reader
from edge_runtime.errors import MissingError
from edge_runtime.model import folder
from edge_runtime.parity.record import read_record
from edge_runtime.parity.verify import CLEAR_CONFIDENCE, best_reading
from edge_runtime.reader import open_pipeline

FILES = [folder.MANIFEST, *folder.DEVICE_FILES]


@pytest.mark.parametrize("name", folder.SHIPPED)
def test_shipped_models_are_whole_small_and_verified(name):
    model, marks = folder.open_model(name), {"camera": ".-/:", "display": ".-/:<>"}.get(name, "")
    places = tuple(f"{step / 5:.1f}" for step in range(50))
    assert model.manifest.labels == (places if name == "dial" else tuple("0123456789" + marks))
    assert (model.path / folder.TFLITE).stat().st_size <= 80_000 + 2_000 * (name == "dial")
    report = json.loads(lenet5("verify", name, "--json").stdout)
    assert {"native", "litert", "numpy"} <= {row["engine"] for row in report["engines"]}
    assert report["ok"]
    assert report["pictures_agreeing"] == report["pictures"] > 0
    assert read_record(model.path / folder.PARITY).confidences.min() > CLEAR_CONFIDENCE


def test_a_picture_with_a_word_left_out_is_not_clear():
    """On another CPU the word may join the line, and a sound device would fail."""
    picture = np.full((240, 640), 220, np.uint8)
    cv2.putText(picture, "2507", (40, 140), cv2.FONT_HERSHEY_SIMPLEX, 2, 30, 3)
    pipeline = open_pipeline("camera")
    text, confidence = best_reading(pipeline, picture)
    assert (text, confidence > CLEAR_CONFIDENCE) == ("2507", True)
    cv2.putText(picture, "kxw", (440, 140), cv2.FONT_HERSHEY_SIMPLEX, 2, 30, 3)
    assert best_reading(pipeline, picture) == ("2507", 0)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["cut", "altered"])
def test_a_damaged_file_is_refused_by_name(model_copy, name, harm):
    content = (model_copy / name).read_bytes()
    (model_copy / name).write_bytes(content[:-40] if harm == "cut" else b"x" + content[1:])
    assert name in lenet5("verify", model_copy, status=1).stderr


@pytest.mark.parametrize("name", FILES)
def test_verify_names_a_file_that_is_absent(model_copy, name):
    (model_copy / name).unlink()
    said = lenet5("verify", model_copy, status=int(name in (folder.MANIFEST, folder.PARITY)))
    assert f"{name} is missing" in said.stdout + said.stderr


@pytest.mark.parametrize("name", [folder.TFLITE, folder.ONNX, folder.PORTABLE])
def test_a_folder_of_two_files_reads(tmp_path, name):
    engine = {folder.TFLITE: "numpy", folder.ONNX: "onnx", folder.PORTABLE: "litert"}[name]
    try:
        open_pipeline("camera", engine)
    except MissingError as error:
        pytest.skip(str(error))
    for file in (folder.MANIFEST, name):
        shutil.copy(folder.shipped("camera") / file, tmp_path)
    assert Reader(tmp_path).read(page("3748")).text == "3748"


def test_a_device_needs_no_keras_file(model_copy):
    (model_copy / folder.KERAS).unlink()
    assert "Passed" in lenet5("verify", model_copy).stdout


def test_a_newer_format_is_refused(model_copy):
    (model_copy / folder.MANIFEST).write_text('{"format": 3}')
    with pytest.raises(Lenet5Error, match=r"format 3.*Upgrade"):
        Classifier(model_copy)


def test_pickled_objects_are_never_loaded(model_copy):
    np.savez(model_copy / folder.PARITY, inputs=np.array([{}], object))
    reseal(model_copy)
    assert "plain arrays" in lenet5("verify", model_copy, status=1).stderr


def test_garbage_under_a_matching_checksum_is_an_error_or_a_network(model_copy):
    """The C code trusts what the reader lets through."""
    original, rng, refused = (model_copy / folder.TFLITE).read_bytes(), np.random.default_rng(0), 0
    for _ in range(40):
        content = np.frombuffer(original, np.uint8).copy()
        content[rng.integers(len(content), size=12)] = rng.integers(256, size=12)
        (model_copy / folder.TFLITE).write_bytes(content.tobytes())
        reseal(model_copy)
        try:
            assert Classifier(model_copy).distances(np.zeros((1, 32, 32), np.uint8)).shape == (
                1,
                10,
            )
        except Lenet5Error:
            refused += 1
    assert refused
