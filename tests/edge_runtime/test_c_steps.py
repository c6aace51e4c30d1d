"""The steps of reading that have a C form give what their Python form does."""

import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from helpers import need

from edge_runtime import Reader, compiled
from edge_runtime.decode.sweep import sweep_texts
from edge_runtime.vision.box import Box
from edge_runtime.vision.cleaning import ROWS, cleaned
from edge_runtime.vision.display_strip import Cutout, display_strip
from edge_runtime.vision.framing import Framing, Survey
from edge_runtime.vision.ink import ink_and_paper

SOURCES = Path(compiled.__file__).with_name("c")
LABELS = "0123456789.-/: "


@pytest.fixture(autouse=True)
def _compiled():
    assert compiled.reading_library()


@contextmanager
def without_c():
    compiled.reading_library.cache_clear()
    try:
        with patch.object(compiled, "library_path", return_value="/missing.so"):
            assert not compiled.reading_library()
            yield
    finally:
        compiled.reading_library.cache_clear()


def pictures():
    """Blotches of any size and contrast, down to one pixel and none."""
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (90, 3), (2, 70), *rng.integers((12, 12), (90, 400), (40, 2)).tolist()]:
        blotches = cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), rng.uniform(0.4, 3))
        yield (rng.uniform(0, 255) + rng.choice([0, 20, 2000]) * blotches).clip(0, 255).astype("u1")


def test_texts():
    rng = np.random.default_rng(0)
    for positions, spread, beam in product((1, 2, 9, 40), (30, 150, 400, 900), (1, 4, 8)):
        distances = rng.uniform(0, spread, (positions, 17)).astype("f4")
        found = sweep_texts(distances, 6.0, LABELS, beam)
        with without_c():
            expected = sweep_texts(distances, 6.0, LABELS, beam)
        assert [(one.text, one.places) for one in found] == [(e.text, e.places) for e in expected]
        penalties = [np.array([one[1:3] for one in each]) for each in (found, expected)]
        assert penalties[0] == pytest.approx(penalties[1], abs=1e-4)


@pytest.mark.parametrize("bar", [0.25, 0.5])
def test_framing(bar):
    surveys = [Survey(grey, Box(0, 0, *grey.shape[::-1])) for grey in pictures()]
    found = [survey.framing(bar) for survey in surveys]
    with without_c():
        assert found == [survey.framing(bar) for survey in surveys]


@pytest.mark.parametrize("light", [True, False])
def test_strips(light):
    for grey in pictures():
        box = Box(0, 0, *grey.shape[::-1])
        view = (Cutout(grey, box), Framing(*box.centre, 0.03, 0.7 * box.height), light)
        found = display_strip(*view)
        with without_c():
            expected = display_strip(*view)
        assert found.contrast == expected.contrast
        assert np.array_equal(found.levels, expected.levels)
        assert cv2.absdiff(found.pixels, expected.pixels).max() <= 1


@pytest.mark.parametrize("widest", [7, 15])
def test_ink(widest):
    for grey in list(pictures())[1:]:  # OpenCV takes a picture of one pixel for a scalar.
        found = ink_and_paper(grey, widest)
        with without_c():
            assert np.array_equal(found, ink_and_paper(grey, widest))


def patches():
    """Blotches and digits, under a mask that dims some of them."""
    rng = np.random.default_rng(0)
    for grey in pictures():
        width = max(4, grey.shape[1])
        digits = cv2.putText(
            np.zeros((ROWS, width), "u1"), "1701481", (3, 43), 0, 1.3, 200, rng.integers(1, 9)
        )
        mask = cv2.resize(rng.choice([0, 255], (2, 9)).astype("u1"), (width, ROWS))
        yield from ((ink, mask) for ink in (digits, cv2.resize(grey, (width, ROWS))))


def test_cleaning():
    for ink, mask in patches():
        inside = Box(0, 0, ink.shape[1], ROWS)
        found = cleaned(ink.copy(), mask.copy(), inside)
        with without_c():
            expected = cleaned(ink.copy(), mask.copy(), inside)
        # A product that lies halfway between two levels may round either way.
        assert cv2.absdiff(found.ink, expected.ink).max() <= 1
        assert len({*map(tuple, found.points)} ^ {*map(tuple, expected.points)}) <= 2
        assert found[2:5] == pytest.approx(expected[2:5], rel=0.01, abs=1e-3)
        assert found[5:] == expected[5:] or not len(found.points)


def test_a_bare_stroke_is_not_dimmed_and_a_rule_is():
    ink, mask = np.zeros((2, ROWS, 90), "u1")
    cv2.circle(ink, (20, 28), 12, 200, 3)
    ink[13:43, 49:52] = ink[:, 74:77] = 200
    mask[:, :40] = 255
    found = cleaned(ink, mask, Box(0, 0, 90, ROWS)).ink
    assert found[28, 50] > 200 and found[28, 75] < 60


def test_a_display_is_read_without_c():
    picture = cv2.putText(np.full((60, 170), 20, np.uint8), "4071", (12, 46), 0, 1.6, 230, 3)
    reader = Reader("display")
    with without_c():
        assert reader.read(picture).text == "4071"


def test_the_sanitisers_find_nothing(tmp_path):
    runtime = subprocess.getoutput("cc -print-file-name=libasan.so")
    need(Path(runtime).is_file(), "libasan")
    files = [SOURCES / f"{name}.c" for name in ("cleaning", "framing", "display_strip", "texts")]
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-o", tmp_path / "checked.so", *files, "-lm"], check=True)
    code = (
        "import sys, test_c_steps as t; t.compiled.library_path = lambda _: sys.argv[1]; "
        "assert t.compiled.reading_library(); t.test_texts(); t.test_framing(0.5); "
        "t.test_strips(True); t.test_strips(False); t.test_ink(15); t.test_cleaning()"
    )
    # OpenCV throws and catches exceptions, which the sanitiser must find when it starts.
    variables = {"LD_PRELOAD": f"{runtime} libstdc++.so.6", "ASAN_OPTIONS": "detect_leaks=0"}
    variables["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", code, tmp_path / "checked.so"]
    subprocess.run(command, env=os.environ | variables, check=True)
