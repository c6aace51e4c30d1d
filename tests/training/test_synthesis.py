from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import sample_glyphs, save
from hypothesis import assume, given
from hypothesis import strategies as st

from edge_runtime import Reader
from training.recipes import camera
from training.settings import settings_for
from training.synthesis import composing
from training.synthesis.bank import built_in_bank, load_banks
from training.synthesis.hands import Hand
from training.synthesis.pen_data import read_unipen
from training.synthesis.scenes import clear_page
from training.synthesis.shapes import along
from training.synthesis.strips import strips
from training.synthesis.writing import write_number

BANK, READER = built_in_bank(), Reader()
CHANGES = {
    "moved": lambda picture, u: np.roll(
        picture, (round(200 * u - 100), round(150 - 300 * u)), (0, 1)
    ),
    "scaled": lambda picture, u: cv2.resize(
        picture, None, fx=0.5 + 2 * u, fy=0.5 + 2 * u, interpolation=cv2.INTER_AREA
    ),
    "dimmed": lambda picture, u: (picture * (0.2 + 0.6 * u)).astype(np.uint8),
    "inverted": lambda picture, _: ~picture,
}


@pytest.mark.parametrize("change", CHANGES)
@given(
    st.lists(st.text("0123456789", min_size=1, max_size=5), min_size=1, max_size=2),
    st.floats(0, 1),
    st.integers(0, 99),
)
def test_a_clear_page_reads_the_same_when_changed(change, lines, amount, seed):
    picture = clear_page(lines, BANK, np.random.default_rng(seed)).picture
    before = READER.read(picture)
    assume(len(before.lines) == len(lines) and all(line.confidence > 0.98 for line in before.lines))
    assert [line.best for line in READER.read(CHANGES[change](picture, amount)).lines] == [
        line.best for line in before.lines
    ]


@pytest.mark.parametrize(("text", "nests"), [("74", True), ("77", False)])
def test_a_digit_nests_only_where_its_neighbour_leaves_room(text, nests):
    strokes = {"7": [[0, 0], [0.7, 0], [0.1, 1]], "4": [[0.6, 1], [0.6, 0], [0, 0.7], [0.8, 0.7]]}
    bank = SimpleNamespace(letters=[{}], digit=lambda digit, _: along(np.array(strokes[digit])))
    hand = Hand(gap=0.1, untidiness=0, nesting=1)
    writing = write_number(text, bank, hand, np.random.default_rng(0))
    first, second = (character.box for character in writing.characters)
    assert (second.x < first.x + first.width) == nests
    assert cv2.connectedComponents(writing.ink)[0] == 3  # The paper and two digits.


def test_composing_is_the_same_on_one_core_or_two_and_has_numbers_and_rubbish(monkeypatch):
    monkeypatch.setattr(composing, "_LOT", 8)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    first = composing.compose(strips, BANK, 150, 3)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    second = composing.compose(strips, BANK, 150, 3)
    assert all(
        a.text == b.text and np.array_equal(a.pixels, b.pixels)
        for a, b in zip(first, second, strict=True)
    )
    assert set("".join(sample.text or "" for sample in first)) == set("0123456789.-/: ")
    assert 4 < sum(sample.text is None for sample in first) < 75


def test_the_camera_recipe_learns_from_the_upstream_forms(tmp_path, monkeypatch):
    for index, (image, label) in enumerate(zip(*sample_glyphs(), strict=True)):
        save(
            tmp_path / f"numbers/writer{index % 3}/{label}/{index}.png",
            cv2.resize(~image, (80, 80)),
        )
    (pen := tmp_path / "pendigits-orig.tra").write_text(
        '.SEGMENT DIGIT 0-1 ? "7"\n.PEN_DOWN\n 0 90\n 50 90\n 20 0\n.PEN_UP\n' * 4
    )
    assert read_unipen(pen)[0].strokes[0].tolist() == [[0, -90], [50, -90], [20, 0]]
    monkeypatch.setattr(camera, "STRIPS_AN_EPOCH", 300)
    monkeypatch.setattr(camera.Camera, "steps", 200)  # The first 100 learn little but priors.
    monkeypatch.setattr("training.synthesis.bank._STYLE_VARIANTS", 20)
    recipe = camera.Camera(
        settings_for("camera", epochs=1), *load_banks([tmp_path / "numbers", pen])
    )
    losses = list(recipe.epoch(0, np.random.default_rng(0)))
    assert np.mean(losses[-10:]) < 0.6 * np.mean(losses[:10])
    assert recipe.finish().manifest.confidence.is_calibrated
