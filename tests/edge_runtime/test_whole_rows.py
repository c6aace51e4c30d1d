"""A row is read whole, and a fragment is never sure."""

import cv2
import numpy as np
import pytest

from demo.pages import line_ink, page, sheet, typical_digits
from edge_runtime import Lenet5Error, Reader
from edge_runtime.decide.decision import decide
from edge_runtime.decide.nbest import NBest
from edge_runtime.decide.priors import by_lost_points
from edge_runtime.video.lost_digits import with_hidden_doubted
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import finder_engine, maps_of
from edge_runtime.vision.finder_maps import BAND, detail_of, framed

READER, DIGITS = Reader(), typical_digits()
WHOLE = page("7036", shape=(360, 480))
LAST = READER.read(WHOLE).lines[0].digits[-1].box
VIEW = Box(0, 0, 480, 360)


def covered(level, shape="card"):
    picture, (_, y) = WHOLE.copy(), LAST.centre
    if shape == "card":
        return cv2.rectangle(picture, (LAST.x - 3, 100), (420, 360), level, cv2.FILLED)
    return cv2.ellipse(picture, (LAST.x + 56, int(y)), (60, 130), 0, 0, 360, level, cv2.FILLED)


@pytest.mark.parametrize("shape", ["card", "hand"])
@pytest.mark.parametrize("level", [40, 110, 160])
def test_a_number_that_runs_under_something_is_unsure(level, shape):
    assert not READER.read(covered(level, shape)).sure


@pytest.mark.parametrize("gap", [4, 14])
def test_wherever_a_region_cuts_a_number_it_is_whole_or_unsure(gap):
    picture = sheet([line_ink([DIGITS[d] for d in "9035"], 40, gap)], (240, 480))
    x, y, width, height = READER.read(picture).lines[0].box
    assert READER.read(picture, (x - 8, y - 15, width + 16, height + 30)).text == "9035"
    for bump in (*range(-60, 0, 6), *range(6, 61, 6)):
        region = Box(x - 8 + bump, y - 15, width + 16, height + 30)
        for line in READER.read(picture, region).lines:
            assert line.text == "9035" or not line.sure, bump
            assert line.box.overlap(region) == line.box.area


def test_a_region_is_sure_beside_another_number():
    picture = np.hstack([page("12", shape=(200, 160)), page("34", shape=(200, 160))])
    assert READER.read(picture, (30, 60, 100, 80)).text == "12"


def test_the_pictures_edge_through_a_digit_makes_it_unsure():
    assert not READER.read(WHOLE[:, : LAST.x + LAST.width // 2]).sure


def test_a_known_digit_counts_as_gone_only_where_blank_paper_shows():
    known = READER.read(WHOLE).lines
    erased = WHOLE.copy()
    erased[:, LAST.x - 3 :] = WHOLE[0, LAST.x - 3 :]
    rest = READER.read(erased).lines
    assert [line.text for line in with_hidden_doubted(rest, known, erased, VIEW)] == ["703"]
    assert [line.text for line in with_hidden_doubted(rest, known, covered(160), VIEW)] == ["???"]
    narrower = Box(0, 0, LAST.x, 360)
    assert [line.text for line in with_hidden_doubted(rest, known, erased, narrower)] == ["???"]


def test_a_known_line_that_is_covered_stays_as_unsure():
    picture = page("62", "905")
    first, second = known = READER.read(picture).lines
    picture[second.box.y - 4 :] = 90
    lines = with_hidden_doubted([first], known, picture, Box(0, 0, 320, 240))
    assert [line.text for line in lines] == ["62", "???"]


@pytest.mark.parametrize("pitch", [18, 30, 45, 60])
def test_evenly_spaced_ones_are_one_number(pitch):
    picture = np.full((240, 400), 220, np.uint8)
    for x in 100 + pitch * np.arange(4):
        cv2.line(picture, (x + 3, 100), (x, 140), 40, 3, cv2.LINE_AA)
    assert [line.best for line in READER.read(picture).lines] == ["1111"]


def test_a_long_row_loses_no_digit():
    text = "3748259016" * 5
    assert READER.read(page(text, height=24, shape=(300, 1400))).lines[0].best == text


@pytest.mark.parametrize(
    ("count", "height", "text"),
    [(10, 18, "3748259016"), (6, 18, "37482"), (10, 14, "374"), (5, 30, "37")],
)
def test_a_block_of_small_rows_is_not_taken_for_one_large_word(count, height, text):
    lines = READER.read(page(*[text] * count, height=height, shape=(480, 640))).lines
    assert [line.best for line in lines] == [text] * count


@pytest.mark.parametrize("gap", [30, 60])
def test_no_point_joins_small_digits_that_stand_alone(gap):
    inks = [line_ink([DIGITS[d]], 14) for d in "4593"]
    gaps = np.multiply((0.8, 1, 0.8, 0), gap).astype(int)
    row = np.hstack([np.pad(ink, ((0, 0), (0, own))) for ink, own in zip(inks, gaps, strict=True)])
    assert READER.read(sheet([row])).text.replace(" ", "") == "4593"


@pytest.mark.parametrize(("gap", "sure"), [(2, True), (10, False)])
def test_in_small_writing_one_wide_gap_may_hide_a_point(gap, sure):
    boxes = [Box(x, 0, 10, 16) for x in (0, 12, 22 + gap)]
    nbest = NBest({"186": 0.99}, Box.around(boxes), tuple(zip("186", boxes, strict=True)))
    line = decide(by_lost_points(nbest), 0.83)
    assert (line.sure, line.doubt) == (sure, None if sure else "point")


@pytest.mark.parametrize("tail", [60, 75, 110])
def test_a_long_straight_tail_is_not_taken_for_a_rule(tail):
    nine = np.full((300, 400), 220, np.uint8)
    cv2.ellipse(nine, (200, 130), (14, 22), 0, 0, 360, 60, 2, cv2.LINE_AA)
    cv2.line(nine, (214, 112), (214, 130 + tail), 60, 2, cv2.LINE_AA)
    assert [line.best for line in READER.read(nine).lines] == ["9"]
    assert READER.read(np.rot90(nine, 2)).text != "0"


def test_small_writing_leads_to_smaller_writing_far_from_it():
    upper, lower = (page(text, height=h, shape=(240, 640)) for text, h in (("704", 18), ("35", 9)))
    assert [line.best for line in READER.read(np.vstack([upper, lower])).lines] == ["704", "35"]


def test_a_page_past_the_limit_says_so():
    with pytest.raises(Lenet5Error, match="over the limit of 3000"):
        READER.read(page(*["3748259016" * 10] * 100, height=20, shape=(3000, 2400)))


def test_tiles_find_what_the_whole_picture_would():
    picture = page(*["3748259016" * 5] * 24, height=16, shape=(600, 800))
    whole = finder_engine().run(framed(detail_of(picture))[0])[BAND] > 0
    tiled = maps_of(picture).values[BAND] > 0
    assert (whole ^ tiled).sum() < 0.01 * whole.sum()
