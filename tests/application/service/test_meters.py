"""A display in front of `watch`: its own model, its reference, and its sense."""

import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from helpers import lenet5, rows, save

from benchmarks.broker import Listener, wait_for
from demo.displays import led, meter_face
from demo.pages import page
from edge_runtime import Lenet5Error
from edge_runtime.video.health import Health
from edge_runtime.vision.box import Box
from lenet5.editing.draft import Draft
from lenet5.region import Layout, Region
from lenet5.service.service import Service
from lenet5.service.settings import Settings
from lenet5.service.state import State
from lenet5.service.watcher import Watcher

ROI = meter_face(led("0000"))[1]
CONFIG = f"""
reference = "face.png"
state = "state.sqlite"
[regions.gas]
roi = {list(ROI)}
model = "display"
decimals = 1
min_confidence = 0.6
state_class = "total_increasing"
max_rate = 6
start = 123.4
"""


def face(text, x=0, y=0, degrees=0, lamp=False):
    move = cv2.getRotationMatrix2D((240, 180), degrees, 1) + np.array([[0, 0, x], [0, 0, y]])
    picture = cv2.warpAffine(meter_face(led(text))[0], move, (480, 360), borderValue=150)
    return (picture * np.linspace(0.9, 0.3 if lamp else 0.9, 480)).astype(np.uint8)


def watch_stills(folder, name, *timed):
    """Run the command on pictures, each after its minute."""
    save(folder / "face.png", face("8023"))
    (folder / "a.toml").write_text(CONFIG)
    for minute, picture in timed:
        os.utime(save(folder / f"{name}/{minute}.png", picture), (1e9 + 60 * minute,) * 2)
    return lenet5("watch", folder / name, "--config", folder / "a.toml", "--json")


def numbers(result):
    return [row["lines"][0]["number"] if row["lines"] else "" for row in rows(result.stdout)]


def test_a_drifting_meter_across_darkness_and_a_restart(tmp_path):
    dark = np.random.default_rng(0).integers(0, 9, (360, 480), np.uint8)
    first = watch_stills(
        tmp_path,
        "first",
        (0, face("1234")),
        (10, face("1239", 45, -30, 4)),
        (20, dark),
        (30, face("1247", 48, -25, 4, lamp=True)),
    )
    assert numbers(first) == [123.4, 123.9, "", 124.7]
    assert "cannot be aligned to face.png" in first.stderr
    again = watch_stills(
        tmp_path, "again", (40, face("1147")), (50, face("7247")), (60, face("1250"))
    )
    assert numbers(again) == [None, None, 125.0]
    reasons = [row["refused"] for row in rows(again.stdout)[:2]]
    assert reasons[0] == {"number": 114.7, "reason": "114.7 is below the last value, 124.7."}
    assert "max_rate of 6" in reasons[1]["reason"] and reasons[1]["reason"] in again.stderr


def test_refusals_and_outages_are_stored(tmp_path):
    blank = np.zeros((360, 480), np.uint8)
    watch_stills(tmp_path, "a", (0, face("1234")), (1, blank), (5, face("1034")))
    with closing(State(tmp_path / "state.sqlite", Health())) as state:
        (outage,) = state.outages()
        assert [event.refused and event.refused.number for event in state.recent(9)] == [
            None,
            None,
            103.4,
        ]
        assert [event.serial for event in state.recent(1, before=3)] == [2]
    began, ended = (datetime.fromisoformat(outage[key]) for key in ("began", "ended"))
    assert (outage["part"], (ended - began).seconds) == ("alignment", 240)


def test_a_state_without_outages_gets_them(tmp_path):
    State(tmp_path / "state", Health()).close()
    with closing(sqlite3.connect(tmp_path / "state")) as database:
        database.execute("DROP TABLE outages")
    with closing(State(tmp_path / "state", Health())) as state:
        state.begin_outage("source", "Away.", datetime.now(UTC))
        assert [outage["ended"] for outage in state.outages()] == [None]


def test_a_number_out_of_range_is_refused_in_plain_words(tmp_path):
    said = lenet5("watch", save(tmp_path / "a.png", page("905")), "--max", 99).stdout
    assert said.endswith(" ??? (refused: 905 is above max, 99.)\n")


def test_regions_are_replaced_while_it_runs(tmp_path, start_broker):
    broker = start_broker()
    listener, window = Listener(broker.port), led("73.5")
    frame = page("62", shape=(300, 320))
    frame[: len(window), : window.shape[1]] = window
    hand, display = (
        Region("hand", Box(60, 110, 200, 80)),
        Region("scale", Box(0, 0, *window.shape[::-1]), model="display"),
    )
    url = f"mqtt://127.0.0.1:{broker.port}"
    service = Service(
        Settings(str(save(tmp_path / "a.png", frame)), Layout(regions=(hand,)), mqtt=url)
    )

    def run():
        service.run()
        return {name: event.text for name, event in service.shown.latest.items()}

    try:
        assert run() == {"hand": "62"}
        with pytest.raises(Lenet5Error, match=r"regions\.scale: The pattern"):
            service.change(Draft(Layout(regions=(replace(display, pattern="("),)), {}))
        service.change(Draft(Layout(regions=(hand, display)), {}))
        assert run() == {"hand": "62", "scale": "73.5"} and len(service.shown.recent) == 2
        wait_for(lambda: listener.on("/scale/state") and listener.on("/scale/config"))
        service.change(Draft(Layout(regions=(display,)), {}))
        assert run() == {"scale": "73.5"}
        wait_for(lambda: listener.on("/hand/config")[-1] == listener.on("/hand/state")[-1] == "")
    finally:
        service.close(1)
        listener.close()


def filmed(shows, gains, seconds, rate=15):
    """Return the sure texts. `shows` gives a time's text, and `gains` a frame's light by digit."""
    region = Region(roi=ROI, model="display", min_confidence=0.6)
    watcher, texts = Watcher(Settings("", Layout(regions=(region,))), 0.5, Health()), []
    for index in range(seconds * rate):
        frame = meter_face(led(shows(index / rate), gains=gains(index)))[0]
        readings = (change.verdict.reading for change in watcher.see(index / rate, frame))
        texts += [reading.text for reading in readings if reading.sure]
    return texts


@pytest.mark.parametrize(
    "gains",
    [
        lambda index: np.ones(4),
        lambda index: np.arange(4) == index % 4,
        lambda index: np.arange(4) != index % 4,
        lambda index: np.arange(4) // 2 == index // 2 % 2,
    ],
    ids=["all", "one", "three", "halves"],
)
def test_a_value_that_changes_each_second_gets_out_whole(gains):
    values = ["1998", "1999", "2000", "2374"]
    assert filmed(lambda time: values[int(time)], gains, 4) == values


def test_a_digit_that_wavers_is_not_read_as_both_at_once():
    texts = filmed(
        lambda time: "2713" if time % 0.4 < 0.2 else "2714", lambda i: np.arange(4) % 2 == i % 2, 3
    )
    assert set(texts) <= {"2713", "2714"}
