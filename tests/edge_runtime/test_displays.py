"""The shipped `display` model, on displays that are drawn here without the generator."""

import cv2
import numpy as np
import pytest
from helpers import counter, lenet5, save

from demo.pages import page
from edge_runtime import Reader
from edge_runtime.vision.box import Box
from edge_runtime.vision.framing import Survey

_SEGMENTS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg g adefg eg abcdef def x"
_LIT = dict(zip("0123456789-ErOL ", _SEGMENTS.split(), strict=True))
_BARS = {"a": (4, 0, 26, 0), "b": (30, 4, 30, 24), "c": (30, 32, 30, 52), "d": (4, 56, 26, 56)}
_BARS |= {"e": (0, 32, 0, 52), "f": (0, 4, 0, 24), "g": (4, 28, 26, 28)}


def segments(text, lit=230, ground=20, unlit=32):
    """Digits are 62 pixels high, and 50 apart."""
    picture = np.full((90, 50 * len(text.replace(".", "").replace(":", "")) + 24), ground, np.uint8)
    x = 20
    for character in text:
        if character in ".:":
            for y in (73,) if character == "." else (33, 57):
                cv2.circle(picture, (x - 10, y), 4, lit, -1)
            continue
        for name, (left, top, right, bottom) in _BARS.items():
            level = lit if name in _LIT[character] else unlit
            cv2.line(picture, (x + left, 16 + top), (x + right, 16 + bottom), level, 5)
        x += 50
    return cv2.GaussianBlur(picture, (0, 0), 1)


@pytest.fixture(scope="module")
def reader():
    return Reader("display")


def sure_texts(reading):
    return [line.text for line in reading.lines if line.sure]


@pytest.mark.parametrize("text", ["1234", "567.8", "-9.05", "12:47", "1101"])
@pytest.mark.parametrize("greys", [(230, 20, 32), (30, 150, 142), (12, 40, 40)])
def test_segments_lit_dark_or_dim(reader, text, greys):
    assert reader.read(segments(text, *greys)).text == text


@pytest.mark.parametrize("colour", [(0, 0, 1), (0, 1, 0), (1, 0, 0)])
def test_lamps_of_any_colour(reader, colour):
    assert reader.read(segments("20.6")[..., None] * np.uint8(colour)).text == "20.6"


@pytest.mark.parametrize("degrees", [-30, -18, 12, 30])
def test_a_box_round_a_steep_row(reader, degrees):
    level = np.pad(segments("204863"), ((205, 205), (88, 88)), constant_values=20)
    turn = cv2.getRotationMatrix2D((250, 250), degrees, 1)
    tilted = cv2.warpAffine(level, turn, (500, 500), borderValue=20)
    corners = np.array([[x, y, 1] for x in (88, 412) for y in (205, 295)]) @ turn.T
    assert reader.read(tilted, cv2.boundingRect(corners.astype("f4"))).text == "204863"


def test_any_box_on_slanting_stripes_is_read_without_an_error(reader):
    rng, (y, x) = np.random.default_rng(0), np.ogrid[:120, :160]
    for slope in rng.uniform(-1, 1, 60):
        stripes = (128 + 100 * np.sin((y - slope * x) / 2)).astype("u1")
        assert not reader.read(stripes, (0, 0, *rng.integers(1, rng.choice([8, 120]), 2))).sure


def test_camera_names_the_model_for_a_display(tmp_path):
    said = lenet5("read", save(tmp_path / "a.png", counter(13795.5))).stderr
    assert "--model display" in said
    assert not Reader(min_confidence=1).read(page("13795")).advice


def test_unlit_cells_are_no_digits_and_part_a_number(reader):
    for text in ("  42", "   7", " 308"):
        assert reader.read(segments(text)).text == text.strip()
    assert all(line.number is None for line in reader.read(segments("73 42")).lines)


@pytest.mark.parametrize("text", ["Err", "OL", "----", "    ", "E4", "8.8.8.8."])
def test_messages_and_a_dark_display_are_no_number(reader, text):
    assert not sure_texts(reader.read(segments(text)))


def test_a_region_that_holds_a_part_of_the_number_is_unsure(reader):
    picture = np.pad(segments("73425"), 60, constant_values=20)
    assert reader.read(picture, (64, 62, 270, 86)).text == "73425"
    for roi in ((120, 62, 214, 86), (64, 62, 208, 86), (95, 62, 240, 86), (64, 90, 270, 70)):
        assert sure_texts(reader.read(picture, roi)) in ([], ["73425"]), roi


def test_counted_digits_may_leave_out_the_last_drums_but_not_the_first():
    picture, three = counter(73425), Reader("display", digits=3)
    assert three.read(picture, (0, 0, 168, 84)).text == "734"
    assert not sure_texts(three.read(picture, (112, 0, 168, 84)))


@pytest.mark.parametrize("start", [13799, 9999, 52480])
def test_a_carry_never_gives_a_wild_value(reader, start):
    values = start + np.arange(0, 1.01, 0.1)
    readings = [sure_texts(reader.read(counter(value))) for value in values]
    for value, texts in zip(values, readings, strict=True):
        assert all(len(text) == 5 and abs(int(text) - value) < 1 for text in texts), (value, texts)
    assert sum(map(bool, readings)) >= 6  # Halfway, it may be unsure.


@pytest.mark.parametrize(
    ("black", "red"),
    [
        ((25, 225), (95, 225)),
        ((220, 30), (220, 110)),
        ((220, 30), (90, 230)),
        ((25, 225), (220, 90)),
    ],
)
def test_red_drums_after_black_ones(reader, black, red):
    (line,) = reader.read(counter(406273, [black] * 4 + [red] * 2)).lines
    assert line.best == "406273"  # How sure it is depends on OpenCV's font.


def test_displays_are_found_in_a_whole_picture(reader):
    picture = np.full((480, 640), 170, np.uint8)
    picture[90:180, 200:374], picture[260:350, 250:374] = segments("12.8"), segments("75")
    cv2.putText(picture, "WEIGHT", (200, 60), cv2.FONT_HERSHEY_SIMPLEX, 1, 20, 2)
    reading = reader.read(picture)
    assert sure_texts(reading) == ["12.8", "75"]
    box = next(line.box for line in reading.lines if line.text == "75")
    assert box.overlap(Box(250, 260, 124, 90)) > 0.9 * box.area


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (30, 30), (40, 1500)])
def test_noise_of_any_shape_is_no_number(reader, shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert not sure_texts(reader.read(noise))
    assert not reader.read(np.full(shape, 90, np.uint8)).lines


def test_the_framing_follows_a_tilted_row():
    level = np.pad(segments("204863"), ((20, 30), (0, 0)), constant_values=20)
    tilted = cv2.warpAffine(
        level, np.array([[1, 0, 0], [0.08, 1, -13]]), level.shape[::-1], borderValue=20
    )
    survey = Survey(tilted, Box(0, 0, *tilted.shape[::-1]))
    framing = survey.framing()
    assert (framing.y, framing.height) == pytest.approx((64, 62), abs=7)
    assert framing.slope == pytest.approx(0.08, abs=0.025) and survey.seems_light(framing)
