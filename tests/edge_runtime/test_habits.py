import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import lenet5

from demo.pages import line_ink, sheet, typical_digits
from edge_runtime.decide.nbest import NBest
from edge_runtime.decide.priors import by_habits, count_habits
from edge_runtime.model import folder
from edge_runtime.reader import Pipeline, open_pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture

DIGITS = typical_digits()


def preferred(texts, habits):
    return by_habits(habits, NBest(texts, Box(0, 0, 9, 9))).best


def test_digits_are_counted_by_layout_and_place():
    habits = count_habits(["1.5", "2.5", "7", "", "-"])
    assert {layout: np.argwhere(places).tolist() for layout, places in habits.items()} == {
        "#.#": [[0, 1], [0, 2], [1, 5]],
        "#": [[0, 7]],
    }
    assert habits["#.#"][1][5] == 2


def test_a_usual_layout_brings_back_a_faint_point():
    shares = {"158": 0.55, "15.8": 0.4}
    assert preferred(shares, {}) == "158"
    assert preferred(shares, count_habits(f"{n / 10}" for n in range(100, 300))) == "15.8"


def test_a_meter_may_roll_over_to_digits_that_it_never_showed():
    habits = count_habits(["0999"] * 5000)
    assert preferred({"1999": 0.81, "0999": 0.19}, habits) == "1999"
    assert preferred({"1999": 0.7, "0999": 0.3}, habits) == "0999"


@pytest.mark.parametrize("pattern", [None, r"\d+"])
def test_habits_change_the_guess_and_make_nothing_surer(pattern):
    shipped, changed = open_pipeline("camera"), 0

    def read(picture, usual):
        manifest = replace(shipped.manifest, habits=count_habits([usual] * 100))
        (line,) = Pipeline(shipped.engine, manifest, pattern).read(picture).lines
        return line

    for share in np.linspace(0.2, 0.8, 25):
        blend = cv2.addWeighted(DIGITS["3"], share, DIGITS["8"], 1 - share, 0)
        picture = Picture(sheet([line_ink([DIGITS["2"], blend, DIGITS["5"]], 40)]))
        before = read(picture, "7")  # This habit says nothing of three digits.
        for usual in ("235", "285"):
            after = read(picture, usual)
            assert after.confidence <= before.confidence + 1e-9
            if after.best != before.best:
                changed += 1
                assert (after.best, after.sure) == (usual, False)
    assert changed


@pytest.mark.parametrize("habits", [{"##": [[1] * 10]}, {"#": [[-1] * 10]}, {"#": [["1"] * 10]}, 3])
def test_damaged_habits_are_refused(model_copy, habits):
    path = model_copy / folder.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | {"habits": habits}))
    assert "damaged" in lenet5("verify", model_copy, status=1).stderr
