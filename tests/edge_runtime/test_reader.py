from itertools import product

import cv2
import numpy as np
import pytest
from helpers import line_of, save
from hypothesis import given
from hypothesis import strategies as st

from demo.pages import line_ink, page, sheet, typical_digits
from edge_runtime import Lenet5Error, Reader

READER = Reader()
DIGITS = typical_digits()


@pytest.mark.parametrize("model", ["camera", "modern", "paper"])
def test_lines_run_top_to_bottom_and_each_digit_has_its_box(model):
    first, second = Reader(model).read(page("62", "905")).lines
    assert (first.text, second.text) == ("62", "905")
    assert first.box.bottom <= second.box.y
    lefts = [digit.box.x for digit in second.digits]
    assert lefts == sorted(set(lefts))
    assert all(
        30 < digit.box.height < 50 and digit.box.overlap(second.box) == digit.box.area
        for digit in second.digits
    )


@pytest.mark.parametrize("model", ["camera", "modern"])
def test_touching_digits_are_parted(model):
    picture = sheet(
        [cv2.dilate(line_ink([DIGITS[d] for d in "3058"], 40, gap=0), np.ones((1, 4), np.uint8))]
    )
    assert cv2.connectedComponents((picture < 140).view(np.uint8))[0] - 1 < 4
    assert Reader(model).read(picture).lines[0].best == "3058"


def test_a_clear_gap_is_a_space():
    assert (
        READER.read(np.hstack([page("12", shape=(200, 160)), page("34", shape=(200, 160))])).text
        == "12 34"
    )


def test_print_with_a_point_and_a_minus():
    paper = np.full((200, 400), 220, np.uint8)
    cv2.putText(paper, "-42.75", (50, 120), cv2.FONT_HERSHEY_SIMPLEX, 2, 30, 4)
    assert READER.read(paper).text in ("-42.75", "?42.75")


def test_words_give_no_sure_line():
    paper = np.full((200, 500), 220, np.uint8)
    cv2.putText(paper, "have a nice day", (20, 110), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.6, 30, 3)
    assert not any(line.sure for line in READER.read(paper).lines)


@pytest.mark.parametrize("degrees", [-15, -12, 8, 12, 15])
def test_a_tilted_ruled_page_under_a_hard_shadow(degrees):
    picture = page("2048", "7365", shape=(480, 640)).astype(float)
    picture[::36] *= 0.7
    picture[:, 320:] *= 0.55
    tilt = cv2.getRotationMatrix2D((320, 240), degrees, 1)
    picture = cv2.warpAffine(picture, tilt, (640, 480), borderMode=cv2.BORDER_REFLECT)
    assert READER.read(picture.astype(np.uint8)).text == "2048\n7365"


@pytest.mark.parametrize(
    ("height", "shape"),
    [(12, (480, 640)), (14, (1500, 2000)), (300, (430, 1100)), (900, (3000, 4000))],
)
def test_digits_of_any_size(tmp_path, height, shape):
    (line,) = READER.read(save(tmp_path / "a.jpg", page("375", height=height, shape=shape))).lines
    assert line.text == "375"
    np.testing.assert_allclose(line.box.centre, (shape[1] / 2, shape[0] / 2), atol=height / 4)


@pytest.mark.parametrize("height", [20, 60, 200])
def test_a_crop_with_no_margin(height):
    ink = line_ink([DIGITS[d] for d in "482"], height)
    x, y, width, tall = cv2.boundingRect(ink)
    assert READER.read(~ink[y : y + tall, x : x + width]).text == "482"


@pytest.mark.parametrize("size", [0.7, 1.2, 2])
def test_bold_print_loses_no_digit(size):
    paper = np.full((200, 400), 220, np.uint8)
    cv2.putText(paper, "8802", (50, 120), cv2.FONT_HERSHEY_SIMPLEX, size, 30, round(2.5 * size))
    assert [line.best for line in READER.read(paper).lines] == ["8802"]


def test_a_lone_stroke_in_a_row_of_digits_is_a_one():
    picture = page("27", shape=(200, 400))
    cv2.line(picture, (90, 78), (90, 122), 45, 2)
    assert READER.read(picture).lines[0].best == "1 27"


def test_pencil_beside_marker_is_kept():
    pencil = (0.3 * line_ink([DIGITS[d] for d in "905"], 40)).astype(np.uint8)
    picture = sheet([line_ink([DIGITS[d] for d in "62"], 40), pencil])
    assert [line.best for line in READER.read(picture).lines] == ["62", "905"]


def test_a_bold_thumbnail_is_no_blot():
    bold = cv2.dilate(DIGITS["8"], np.ones((4, 4), np.uint8))
    assert len(READER.read(cv2.resize(bold[2:26, 4:24], (16, 16))).lines) == 1


def test_a_thumbnail_that_is_broken_in_two_holds_one_digit():
    broken = DIGITS["0"].copy()
    broken[13:15] = 0
    assert [line.best for line in READER.read(broken).lines] == ["0"]


def test_a_dash_after_an_amount_is_left_out_unless_the_pattern_has_it():
    paper = page("250", shape=(200, 400))  # OpenCV's fonts differ between its versions.
    x, y, width, height = cv2.boundingRect((paper < 128).view(np.uint8))
    cv2.line(paper, (x + width + 10, y + height // 2), (x + width + 34, y + height // 2), 30, 3)
    assert READER.read(paper).text == "250"
    assert Reader(pattern=r"\d+-").read(paper).lines[0].best == "250-"


def test_a_region_is_read_alone_and_boxes_stay_in_the_whole_picture():
    picture = page("62", "905")
    (line,) = READER.read(picture, (0, 120, 320, 120)).lines
    assert line.text == "905"
    np.testing.assert_allclose(line.box, READER.read(picture).lines[1].box, atol=2)
    with pytest.raises(Lenet5Error, match="not inside the 320x240"):
        READER.read(picture, (300, 0, 40, 40))


@pytest.mark.parametrize("model", ["camera", "modern"])
def test_a_line_that_does_not_fit_is_never_sure(model):
    picture = page("3748")
    assert (
        Reader(model, digits=4).read(picture).text
        == Reader(model, pattern=r"3\d+").read(picture).text
        == "3748"
    )
    for options in ({"digits": 3}, {"digits": 5}, {"pattern": r"9\d+"}):
        (line,) = Reader(model, **options).read(picture).lines
        assert not line.sure


def test_a_pattern_settles_a_doubt():
    doubts = 0
    for share in np.linspace(0.45, 0.6, 25):
        blend = cv2.addWeighted(DIGITS["3"], share, DIGITS["8"], 1 - share, 0)
        picture = sheet([line_ink([DIGITS["2"], blend, DIGITS["5"]], 40)])
        (free,) = READER.read(picture).lines
        if 0.3 < free.confidence < 0.7:
            doubts += 1
            assert free.text == "2?5"
            for wanted in ("235", "285"):
                assert Reader(pattern=wanted).read(picture).lines[0].best == wanted
    assert doubts


@pytest.mark.parametrize(
    ("best", "doubtful", "text"),
    [
        ("12", [1], "1?"),
        ("1234", [0, 2], "????"),
        ("123456", [0, 2], "?2?456"),
        ("123 456", [0, 1, 5], "??? 4?6"),
    ],
)
def test_doubt_that_is_spread_marks_its_whole_word(best, doubtful, text):
    choices = [label + "x" * (at in doubtful) for at, label in enumerate(best)]
    texts = ["".join(labels) for labels in product(*choices)]
    line = line_of(dict.fromkeys(texts, 1 / len(texts)))
    assert (line.text, line.best) == (text, best)


def test_the_threshold_trades_doubt_for_misses():
    (line,) = Reader(min_confidence=1).read(page("37")).lines
    assert (line.text, line.best) == ("??", "37")


@pytest.mark.parametrize("model", ["camera", "modern"])
@given(st.integers(1, 130), st.integers(1, 130), st.sampled_from([1, 3, 9]), st.floats(0, 1))
def test_any_picture_gives_a_well_formed_reading(model, height, width, grain, share):
    cells = np.random.default_rng(height).random((height, width)) < share
    picture = np.kron(cells, np.full((grain, grain), 255))[:height, :width].astype(np.uint8)
    for line in Reader(model).read(picture).lines:
        assert len(line.text) == len(line.best)
        assert 0 <= line.confidence <= 1
        assert min(line.box) >= 0 and line.box.right <= width and line.box.bottom <= height
