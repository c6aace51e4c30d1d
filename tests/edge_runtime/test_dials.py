"""The shipped `dial` model, on dials that are drawn here without the generator."""

import json
import math

import cv2
import numpy as np
import pytest
from helpers import counter, lenet5, rows, save

from edge_runtime import Reader


def dial(place):
    picture = np.full((100, 100, 3), 225, np.uint8)

    def at(place, radius):
        angle = place * math.tau / 10
        return round(50 + radius * math.sin(angle)), round(50 - radius * math.cos(angle))

    for digit in range(10):
        cv2.line(picture, at(digit, 40), at(digit, 48), (40, 40, 40), 2, cv2.LINE_AA)
    if place is not None:
        blade = np.array([at(place, 38), at(place + 2.5, 9), at(place - 2.5, 9)])
        cv2.fillPoly(picture, [blade], (30, 30, 200), cv2.LINE_AA)
        cv2.circle(picture, (50, 50), 13, (30, 30, 200), -1, cv2.LINE_AA)
    return picture


@pytest.mark.parametrize("place", [0, 0.1, 2.5, 4.9, 7.2, 9.9])
def test_a_pointer_is_read_in_tenths(place):
    (line,) = Reader("dial").read(dial(place)).lines
    assert abs((line.number - place + 5) % 10 - 5) <= 0.15


def test_a_dial_without_a_pointer_is_unsure():
    (line,) = Reader("dial").read(dial(None)).lines
    assert (line.text, line.doubt) == ("?", "dial")


def read_meter(folder, picture, region):
    (folder / "a.toml").write_text(f"[regions.water]\nmodel = 'display'\n{region}")
    said = lenet5("read", save(folder / "a.png", picture), "--config", folder / "a.toml", "--json")
    return rows(said.stdout)[0]["regions"]["water"]


@pytest.mark.parametrize("value", [529.985, 530.015, 530.125, 530.495, 530.705, 530.895])
def test_each_dial_is_settled_by_the_next_and_an_early_drum_adds_nothing(tmp_path, value):
    picture = np.full((200, 300, 3), 225, np.uint8)
    picture[:84, :280] = counter(value + 0.08)[..., None]
    picture[100:, :100] = dial(10 * value % 10 + 0.15)  # Slack puts it past the next digit.
    picture[100:, 100:200] = dial(-100 * value % 10)
    dials = (
        "[{ roi = [0, 100, 100, 100] }, { roi = [100, 100, 100, 100], counterclockwise = true }]"
    )
    region = f"roi = [0, 0, 280, 84]\ndigits = 5\ndecimals = 2\ndials = {dials}"
    assert read_meter(tmp_path, picture, region)["best"] == f"{int(100 * value):07}"


def test_a_meter_may_have_dials_alone(tmp_path):
    picture = np.hstack([dial(place) for place in (3.95, 9.5, 5.2)])
    dials = ", ".join(f"{{ roi = [{x}, 0, 100, 100] }}" for x in (0, 100, 200))
    assert read_meter(tmp_path, picture, f"dials = [{dials}]")["number"] == 395


def test_a_real_meter_with_four_dials(shared):
    folder = shared / "data/dials"
    for row in map(json.loads, (folder / "meter.jsonl").read_text().splitlines()):
        said = lenet5("read", folder / row["file"], "--config", folder / "meter.toml", "--json")
        assert rows(said.stdout)[0]["lines"][0]["number"] == pytest.approx(row["value"], abs=0.01)
