"""The manual's example, and what its model folder does in every command."""

import json
import re
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import cv2
import keras
import numpy as np
import pytest
from helpers import lenet5 as command
from helpers import rows, save

import lenet5
from lenet5 import Lenet5Error
from lenet5.layers import C3_TABLE, Convolution, RbfDistance, ScaledTanh, Subsampling
from training.network import normalise

MANUAL = Path(__file__).parents[2] / "docs/python.md"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    names = {"folder": tmp_path_factory.mktemp("example")}
    with chdir(names["folder"]):
        for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
            exec(code, names)
    return SimpleNamespace(**names, shapes=names["folder"] / "shapes")


def test_read_gives_one_line_with_the_likeliest_classes(example, tmp_path):
    scene = np.hstack([example.draw(0), example.draw(1)])
    file = save(tmp_path / "a.png", cv2.resize(np.dstack([scene] * 3), None, fx=8, fy=8))
    options = ["--model", example.shapes, "--roi", "512,0,512,480"]
    (line,) = rows(command("read", file, *options, "--json", "--debug", tmp_path).stdout)[0][
        "lines"
    ]
    assert (line["text"], line["best"], line["box"]) == ("square", "square", [512, 0, 512, 480])
    assert line["top"][0] == {"label": "square", "confidence": line["confidence"]}
    assert len(line["top"]) == 3
    assert cv2.imread(str(tmp_path / "a.3-network.png"), 0).shape == (32, 32)
    assert command("read", file, *options, "--min-confidence", 1).stdout == "?\n"
    assert "whole pictures" in command("read", file, *options, "--digits", 2, status=2).stderr


def test_each_region_gets_its_class(example, tmp_path):
    wall = np.full((60, 64), 90, np.uint8)
    file = save(tmp_path / "a.png", np.hstack([example.draw(0), example.draw(2), wall]))
    (config := tmp_path / "a.toml").write_text(
        "".join(f"[regions.{name}]\nroi = [{64 * i}, 0, 64, 60]\n" for i, name in enumerate("abc"))
    )
    (row,) = rows(
        command("read", file, "--config", config, "--model", example.shapes, "--json").stdout
    )
    assert [cell["text"] for cell in row["regions"].values()] == ["cross", "triangle", "?"]


def test_evaluate_gives_each_class_its_figures(example, tmp_path):
    for name, numbers in {"cross": [0, 0, 0, 2], "square": [1], "no-class": [1]}.items():
        for index, number in enumerate(numbers):
            save(tmp_path / name / f"{index}.jpg", example.draw(number))
    score = json.loads(command("evaluate", tmp_path, "--model", example.shapes, "--json").stdout)
    assert (score["pictures"], score["exact"], score["false_readings"]) == (5, 80, 1)
    cross = {"pictures": 4, "exact": 75, "sure_right": 75, "sure_wrong": 25}
    assert score["classes"]["cross"] == {**cross, "taken_for": {"triangle": 1}}


def test_watch_names_each_thing_once(example, tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 60), False
    )
    for picture in (example.draw(0), np.full((60, 64), 90, np.uint8), example.draw(2)):
        for _ in range(20):
            writer.write(picture)
    writer.release()
    events = rows(command("watch", tmp_path / "a.avi", "--model", example.shapes, "--json").stdout)
    assert [event["lines"][0]["text"] for event in events] == ["cross", "?", "triangle"]


def test_training_and_the_device_prepare_alike(example):
    classifier, some = lenet5.Classifier(example.shapes), example.pictures[:20]
    pixels = classifier.prepare(some)
    np.testing.assert_allclose(lenet5.prepare(some), normalise(pixels), atol=1e-6)
    floats = example.model(lenet5.prepare(some))
    assert np.abs(classifier.distances(pixels) - floats).mean() < 2.5


def test_a_keras_file_is_exported_only_with_labels_in_its_order(example, tmp_path):
    names = np.array(example.labels)[example.numbers[:60]]
    np.savez(tmp_path / "a.npz", images=example.pictures[:60], labels=names)
    np.savez(tmp_path / "b.npz", images=example.pictures[:60], labels=np.roll(names, 1))
    export = ["export", example.folder / "own.keras", "--out", tmp_path / "model"]
    assert "--labels" in command(*export, status=2).stderr
    assert "3 outputs" in command(*export, "--labels", "a,b", status=2).stderr
    assert "in that order" in command(*export, "--data", tmp_path / "b.npz", status=2).stderr
    assert not (tmp_path / "model").exists()
    command(*export, "--data", tmp_path / "a.npz")
    assert lenet5.Reader(tmp_path / "model").read(example.draw(1)).lines[0].best == "square"
    with pytest.raises(Lenet5Error, match="another order"):
        lenet5.export(example.model, tmp_path / "other", labels=example.labels[::-1])


def network(**changes):
    layers = {"C1": Convolution(6, 5), "S2": Subsampling(), "C3": Convolution(16, 5, C3_TABLE)}
    layers |= {"S4": Subsampling(), "C5": Convolution(120, 5), "F6": Convolution(84, 1), **changes}
    states = pixels = keras.Input((32, 32, 1))
    for layer in layers.values():
        states = ScaledTanh()(layer(states))
    return pixels, RbfDistance(2)(states)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"C5": Convolution(100, 5, name="odd")}, r"'odd' is a Convolution\(100, 5\), .* C5"),
        ({"C3": Convolution(16, 5, name="odd")}, "'odd' .* C3_TABLE"),
        ({"S2": keras.layers.MaxPooling2D(name="odd")}, "'odd' is a MaxPooling2D"),
    ],
)
def test_another_network_is_refused_with_the_layer_that_differs(changes, words, tmp_path):
    model = keras.Model(*network(**changes))
    model.save(tmp_path / "a.keras")
    for source in (model, tmp_path / "a.keras"):
        with pytest.raises(Lenet5Error, match=f"not LeNet-5: .*{words}"):
            lenet5.export(source, tmp_path / "model", labels=["a", "b"])
    assert [file.name for file in tmp_path.iterdir()] == ["a.keras"]


def test_arithmetic_between_the_right_layers_is_refused(tmp_path):
    pixels, distances = network()
    with pytest.raises(Lenet5Error, match="other distances"):
        lenet5.export(keras.Model(pixels, -distances), tmp_path / "model", labels=["a", "b"])


def test_the_loss_takes_numbers_or_rows_and_refuses_a_number_past_the_labels():
    loss, distances = lenet5.loss(), np.array([[5, 170], [170, 160]], np.float32)
    assert loss(np.array([0, -1]), distances) == loss(np.array([[1, 0], [0, 0]]), distances) < 0.02
    assert loss(np.array([1, 0]), distances) > 2
    with pytest.raises(Exception, match="from 0 to 1"):
        loss(np.array([1, 2]), distances)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lenet5.build(["a", "a"]), "different names"),
        (lambda: lenet5.build(["a", "b?"]), "cannot name"),
        (lambda: lenet5.prepare(np.zeros((40, 40, 3), np.uint8)), "Put it in a list"),
        (lambda: lenet5.train("pictures", "x", out="x", epochs=0), "epochs: 0"),
        (lambda: lenet5.train("pictures", "x", out="x", epoch=3), "no option 'epoch'"),
        (lambda: lenet5.train("pictures", "x", out="x", distortions=["spin"]), "no distortion"),
    ],
)
def test_wrong_arguments_are_named(call, words):
    with pytest.raises(Lenet5Error, match=words):
        call()
