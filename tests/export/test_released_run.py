from helpers import lenet5

from demo.pages import page
from edge_runtime import Classifier, Reader


def test_a_run_of_release_f1dc712_exports_again(released, tmp_path):
    lenet5("export", released / "run", "--out", tmp_path / "model")
    lenet5("verify", tmp_path / "model")
    said = lenet5(
        "read",
        released / "collected/images/a1f08cc2df231d15.png",
        "--model",
        tmp_path / "model",
        "--json",
    )
    assert '"best": "408"' in said.stdout


def test_its_model_is_fine_tuned_though_its_labels_are_fewer(released, tmp_path):
    options = ("--init", released / "cells", "--data", released / "collected", "--epochs", 1)
    lenet5("train", "--recipe", "camera", *options, "--out", tmp_path / "run")
    lenet5("export", tmp_path / "run", "--out", tmp_path / "model")
    assert ":" in Classifier(tmp_path / "model").labels
    assert Reader(tmp_path / "model").read(page("3748")).lines[0].best == "3748"
