"""Scripts of frames at 20 a second. A frame is its lines' texts, with ~ after a doubtful one."""

import pytest
from helpers import line_of
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.video.steady import Steady
from edge_runtime.video.window import vote


def line(text, row, x=0):
    labels = text.rstrip("~")
    own, others = (0.4, 0.2) if text.endswith("~") else (0.99, 0.003)
    return line_of({labels: own} | {labels[:-1] + c: others for c in "abc"}, 0.8, x, 60 * row)


def play(frames, rate=20):
    steady, events = Steady(0.5, 0.8), []
    for index, frame in enumerate(frames):
        lines = [line(text, row) for row, text in enumerate(frame.split()) if text != "_"]
        if reading := steady.update(index / rate, lines):
            events.append((index / rate, reading.text))
    return events


def texts(frames, **options):
    return [text for _, text in play(frames, **options)]


def test_a_reading_comes_after_half_a_second_and_goes_within_one():
    assert play(["42"] * 40 + [""] * 30) == [(0.5, "42"), (2.8, "")]
    assert play(["42"] * 9 + [""] * 30) == []


@pytest.mark.parametrize(
    "glitch",
    [["47"], [""], ["42~"] * 30, [""] * 12, ["4", "4", "", "", "2", "2"] * 4, ["42 7"] * 5],
)
def test_a_glitch_or_a_passing_hand_gives_no_event(glitch):
    assert texts(["42"] * 20 + glitch + ["42"] * 30) == ["42"]


@pytest.mark.parametrize("then", ["43", "4", "421", "_ 7", "42 7", "8 9"])
@pytest.mark.parametrize("between", [[], ["9~", ""]])
def test_going_straight_to_another_number_is_one_event(then, between):
    assert texts(["42"] * 20 + between + [then] * 30) == [
        "42",
        "\n".join(then.replace("_", "").split()),
    ]


def test_lines_that_arrive_or_leave_almost_together_make_one_event():
    assert texts(["12"] * 3 + ["12 34"] * 30 + ["_ 34"] * 3 + [""] * 30) == ["12\n34", ""]


def test_a_line_that_was_wavering_does_not_leave_alone():
    assert texts(["12 345~"] * 30 + ["12 9999~"] * 12 + [""] * 30) == ["12\n34?", ""]


def test_a_line_that_once_fell_in_two_is_not_reported_twice():
    steady, one, other = Steady(0.5, 0.8), line("456~", 0), line("956~", 0)
    frames = [[one]] * 20 + [[line("45~", 0), line("6~", 0, 60)]] + [[other], [other], [one]] * 30
    readings = [steady.update(index / 20, lines) for index, lines in enumerate(frames)]
    assert {len(reading.lines) for reading in filter(None, readings)} == {1}


def test_blurred_frames_are_outvoted():
    assert texts(["42", "47~", "42", "41~", "49~"] * 10) == ["42"]


def test_a_hand_over_the_hardest_digit_does_not_win_the_vote():
    combined = vote([line("235~", 0)] * 9 + [line("23", 0)] * 2, 0.8)
    assert (combined.best, combined.sure) == ("235", False)


def test_a_longer_line_is_not_waited_out_as_if_it_were_partly_hidden():
    assert play(["2"] * 20 + ["27~"] * 60) == [(0.5, "2"), (1.8, "2?")]


def test_frames_that_disagree_are_never_sure():
    assert texts(["42", "47"] * 60) == ["4?"]


def test_a_doubt_is_reported_once_and_withdrawn_only_on_evidence():
    assert texts(["42~"] * 60 + ["42"] * 5 + ["42~"] * 60) == ["4?"]
    assert texts(["42~"] * 60 + ["42"] * 40) == ["4?", "42"]


def test_a_change_to_something_doubtful_ends_the_sure_reading():
    assert texts(["42"] * 20 + ["57~"] * 30) == ["42", "5?"]
    assert texts(["425"] * 20 + ["42~"] * 70) == ["425", "4?"]


@pytest.mark.parametrize("rate", [1, 2, 60])
def test_slow_and_fast_cameras(rate):
    assert texts(["42"] * 3 * rate + ["47"] + ["42"] * 2 * rate + ["7"] * 3 * rate, rate=rate) == [
        "42",
        "7",
    ]


def test_a_line_is_followed_as_it_moves():
    steady = Steady(0.5, 0.8)
    events = [steady.update(i / 20, [line("42", 0, x=70 * (i % 2))]) for i in range(40)]
    assert [event.text for event in events if event] == ["42"]


@given(
    st.lists(st.sampled_from(["", "1", "12", "12~", "13", "12 5", "_ 5~"]), max_size=60),
    st.sampled_from(["", "12", "7 8"]),
)
def test_whatever_came_before_the_truth_gets_through(noise, truth):
    assert ["", *texts(noise + [truth] * 60)][-1] == "\n".join(truth.split())


def test_one_unreadable_number_after_another_is_an_event_with_fresh_boxes():
    steady, events = Steady(0.5, 1.0), []
    for index in range(80):
        lines = [line("77", 0, x=index), line("123" if index < 40 else "456", 1)]
        if reading := steady.update(index / 20, lines):
            events.append((reading.lines[1].best, reading.lines[0].box.x - index))
    assert events == [("123", 0), ("456", 0)]
