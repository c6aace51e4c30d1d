import pytest
from helpers import lenet5, save

from demo.pages import page
from edge_runtime import Lenet5Error
from training import run


@pytest.fixture
def command(tmp_path, monkeypatch):
    def reached(_settings):
        raise Lenet5Error("Training begins.")

    monkeypatch.setattr(run, "FineTuning", reached)
    texts = ("042", "0365", "0748", "027")
    for text in texts:
        save(tmp_path / f"{text}.png", page(text))
    (tmp_path / "a.csv").write_text("file,text\n" + "".join(f"{t}.png,{int(t)}\n" for t in texts))
    options = ["--init", "camera", "--data", tmp_path / "a.csv", "--out", tmp_path / "run"]
    return ["train", "--recipe", "camera", *options]


def test_labels_that_lost_zeros_are_refused_before_training(command):
    said = lenet5(*command, status=1).stderr
    for words in ("drop zeros", "spreadsheet", "row 2 has '42'", "as text", "--trust-labels"):
        assert words in said


def test_they_can_be_trusted(command):
    assert "Training begins" in lenet5(*command, "--trust-labels", status=1).stderr
