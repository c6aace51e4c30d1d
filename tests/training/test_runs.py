import hashlib
import json
import math
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest
from helpers import lenet5, process, sample_glyphs, save

from demo.pages import page
from edge_runtime import Lenet5Error, Reader
from training import mnist, run
from training.recipes.modern import Modern
from training.settings import settings_for
from training.stored import open_float_model


@pytest.fixture
def digits(tmp_path):
    images, labels = sample_glyphs()
    np.savez(tmp_path / "digits.npz", images=images[:200], labels=labels[:200])
    return str(tmp_path / "digits.npz")


def failing_in_epoch_2(failure):
    class Failing(Modern):
        def epoch(self, index, rng):
            for step, loss in enumerate(super().epoch(index, rng)):
                yield failure() if (index, step) == (1, 3) else loss

    return Failing


def test_a_resumed_run_equals_an_unbroken_one(digits, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    command = ["train", "--recipe", "modern", "--data", digits, "--epochs", 3, "--seed", 5, "--out"]
    lenet5(*command, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run.train(
            settings_for("modern", data=(digits,), epochs=3, seed=5),
            tmp_path / "broken",
            recipe_for=failing_in_epoch_2(interrupt),
        )
    assert not (tmp_path / "broken").exists()
    assert "--resume" in lenet5(*command, tmp_path / "broken", status=1).stderr
    assert (
        "seed = 5"
        in lenet5(*command, tmp_path / "broken", "--resume", "--seed", 6, status=1).stderr
    )
    lenet5(*command, tmp_path / "broken", "--resume")
    whole, resumed = (
        open_float_model(tmp_path / name).model.get_weights() for name in ("whole", "broken")
    )
    assert all(map(np.array_equal, whole, resumed))
    assert len(os.listdir(tmp_path / "whole/plots")) == 4
    assert "--overwrite" in lenet5(*command, tmp_path / "whole", status=1).stderr
    assert "something else" in lenet5(*command, tmp_path, "--overwrite", status=1).stderr


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(digits, tmp_path):
    with pytest.raises(Lenet5Error, match="finite in epoch 2"):
        run.train(
            settings_for("modern", data=(digits,), epochs=3),
            tmp_path / "run",
            recipe_for=failing_in_epoch_2(lambda: math.nan),
        )
    with np.load(tmp_path / "run.partial" / run.CHECKPOINT) as checkpoint:
        assert len(json.loads(str(checkpoint["history"]))) == 1
        assert np.isfinite(checkpoint["arr_0"]).all()


def written(text, rng):
    paper = np.full((90, 70 * len(text)), 220, np.uint8)
    for index, letter in enumerate(text):
        font = int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX]))
        cv2.putText(
            paper,
            letter,
            (14 + 55 * index, 65),
            font,
            rng.uniform(1.7, 2),
            40,
            int(rng.integers(2, 5)),
        )
    return paper


def test_own_labels_train_export_verify_and_read(tmp_path):
    rng = np.random.default_rng(0)
    for label in "AKx+":
        for index in range(50):
            save(tmp_path / "data" / label / f"{index}.png", written(label, rng))
    said = process(
        "train",
        "--recipe",
        "modern",
        "--data",
        tmp_path / "data",
        "--epochs",
        15,
        "--out",
        tmp_path / "run",
    ).stderr
    assert all(line.startswith(("Epoch", "Next")) for line in said.splitlines()), said
    lenet5("export", tmp_path / "run", "--out", tmp_path / "model")
    lenet5("verify", tmp_path / "model", "--data", tmp_path / "data")
    assert (
        Reader(tmp_path / "model").read(written("KAxK+", rng)).lines[0].best.replace(" ", "")
        == "KAxK+"
    )


def test_init_starts_from_a_shipped_model(digits, tmp_path):
    lenet5(
        "train",
        "--recipe",
        "modern",
        "--data",
        digits,
        "--init",
        "modern",
        "--epochs",
        1,
        "--out",
        tmp_path / "run",
    )
    assert json.loads((tmp_path / "run/history.json").read_text())[0]["training_error"] < 5


def table(folder, pairs):
    with (folder / "labels.jsonl").open("w") as file:
        for index, (picture, text) in enumerate(pairs):
            save(folder / f"{index}.png", picture)
            print(json.dumps({"file": f"{index}.png", "lines": [text]}), file=file)
    return folder


def test_fine_tuning_learns_a_writers_own_shape(tmp_path):
    """This writer's 7 looks like a 3."""
    numbers = np.random.default_rng(0).choice(list("01245777"), (120, 3))
    pairs = [
        (page("".join(n).replace("7", "3"), height=30, shape=(50, 110)), "".join(n))
        for n in numbers
    ]
    result = lenet5(
        "train",
        "--recipe",
        "camera",
        "--init",
        "camera",
        "--data",
        table(tmp_path, pairs),
        "--epochs",
        3,
        "--out",
        tmp_path / "run",
    )
    lenet5("export", tmp_path / "run", "--out", tmp_path / "model")
    lenet5("verify", tmp_path / "model", "--data", tmp_path)
    manifest = open_float_model(tmp_path / "model").manifest
    assert manifest.figures["before_exact"] < 60 < 80 < manifest.figures["after_exact"]
    counts = np.array(manifest.habits["###"])
    assert (counts.argmax(1) == 7).all() and not counts[:, 3].any()
    assert 90 < counts[0].sum() <= 108  # None of the 12 that were held back.
    assert "Before" in result.stdout and "After" in result.stdout


@pytest.mark.parametrize(
    ("text", "message"), [("4a", "row 2 has 'a'"), ("1" * 40, "row 2 has 40 characters")]
)
def test_an_impossible_row_is_named(tmp_path, text, message):
    picture = page("42", height=30, shape=(50, 110))
    folder = table(tmp_path, [(picture, "42"), (picture, text)])
    assert (
        message
        in lenet5(
            "train",
            "--recipe",
            "camera",
            "--init",
            "camera",
            "--data",
            folder,
            "--out",
            tmp_path / "run",
            status=1,
        ).stderr
    )


def test_a_download_is_checked_before_it_is_cached(tmp_path, monkeypatch):
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(mnist, "MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(mnist, "MD5", {"digits.gz": hashlib.md5(b"whole").hexdigest()})
        (tmp_path / "digits.gz").write_bytes(b"who")
        with pytest.raises(Lenet5Error, match="checksum"):
            mnist.cached_mnist()
        assert not list(tmp_path.glob("cache/**/*.gz*"))
        (tmp_path / "digits.gz").write_bytes(b"whole")
        mnist.cached_mnist()
        server.shutdown()
    assert (mnist.cached_mnist() / "digits.gz").read_bytes() == b"whole"
