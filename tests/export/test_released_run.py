from helpers import lenet5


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
