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
from edge_runtime.vision.display_strip import Cutout, display_strip
from edge_runtime.vision.framing import Framing, Survey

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


def test_a_display_is_read_without_c():
    picture = cv2.putText(np.full((60, 170), 20, np.uint8), "4071", (12, 46), 0, 1.6, 230, 3)
    reader = Reader("display")
    with without_c():
        assert reader.read(picture).text == "4071"


def test_the_sanitisers_find_nothing(tmp_path):
    runtime = subprocess.getoutput("cc -print-file-name=libasan.so")
    need(Path(runtime).is_file(), "libasan")
    files = [SOURCES / f"{name}.c" for name in ("framing", "display_strip", "texts")]
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-o", tmp_path / "checked.so", *files, "-lm"], check=True)
    code = (
        "import sys, test_c_steps as t; t.compiled.library_path = lambda _: sys.argv[1]; "
        "assert t.compiled.reading_library(); t.test_texts(); t.test_framing(0.5); "
        "t.test_strips(True); t.test_strips(False)"
    )
    # OpenCV throws and catches exceptions, which the sanitiser must find when it starts.
    variables = {"LD_PRELOAD": f"{runtime} libstdc++.so.6", "ASAN_OPTIONS": "detect_leaks=0"}
    variables["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", code, tmp_path / "checked.so"]
    subprocess.run(command, env=os.environ | variables, check=True)
