"""Learning with one press: the real commands, on a review's own corrections."""

import pytest
from helpers import save

from benchmarks.broker import wait_for
from demo.pages import page
from edge_runtime import Lenet5Error, Reader
from edge_runtime.vision.box import Box
from lenet5.review import learning
from lenet5.review.corrections import Correction


def corrections(work, spell):
    texts = [f"{a}{b}{c}" for a in "27" for b in "2357" for c in "457"]
    return [
        Correction(
            "page",
            text,
            Box(0, 0, 1, 1),
            spell(text),
            file=save(work / f"{text}.png", page(text, shape=(70, 160))).name,
            lines=[spell(text)],
        )
        for text in texts
    ]


def learnt(work, given):
    used = []
    learner = learning.Learner(work, lambda *models: used.append(models))
    learner.start("camera", given)
    wait_for(lambda: not learner.to_dict("camera")["running"], 600)
    return used, learner.to_dict("camera")["said"]


def test_a_better_model_is_used_and_one_that_is_no_better_is_not(tmp_path, monkeypatch):
    pytest.importorskip("tensorflow")
    commands = learning._commands

    def brief(*arguments):
        train, export = commands(*arguments)
        return [[*train, "--epochs", "2"], export]

    monkeypatch.setattr(learning, "_commands", brief)
    # This writer's 7 stands for a 1.
    used, said = learnt(tmp_path, corrections(tmp_path, lambda text: text.replace("7", "1")))
    assert used == [("camera", str(tmp_path / "learnt-1/model"))], said
    assert said.startswith("Of 6 values that were held back")
    monkeypatch.setattr(learning.Learner, "_call", lambda *_: None)
    (tmp_path / "learnt-1").rename(tmp_path / "first")
    monkeypatch.setattr(learning, "Reader", lambda _: Reader("camera"))
    used, said = learnt(tmp_path, corrections(tmp_path, str))
    assert not used and "the old one stays" in said


def test_too_few_values_are_refused_and_the_commands_are_whole(tmp_path):
    learner = learning.Learner(tmp_path / "my work", print)
    with pytest.raises(Lenet5Error, match="at least 20"):
        learner.start("camera", [])
    train, export, _ = learner.to_dict("display")["commands"]
    assert f"--recipe display --init display --data '{tmp_path}/my work'" in train
    assert export == "lenet5 export mine/run --out mine/model"
