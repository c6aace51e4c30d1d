import csv
from datetime import UTC, datetime, timedelta

import numpy as np
from playwright.sync_api import expect

from demo.pages import page
from edge_runtime.reading import Line, Reading
from edge_runtime.video.health import Health
from edge_runtime.vision.box import Box
from lenet5.service.event import Event
from lenet5.service.state import State

LONG = "the_number_on_the_upper_half_of_the_whiteboard_in_the_hall"
NUMBERS = ["42", "62", "905", "73", "30", "86", "57", "24"]


def remember(path, count):
    state, now = State(path, Health()), datetime.now(UTC)
    for number in range(count):
        line = Line(f"{number}", f"{number}", 1, Box(0, 0, 9, 9), (), number)
        time = now - timedelta(minutes=count - number)
        state.add(Event("old", LONG, number, time, Reading([line])), for_broker=False)
    state.close()


def test_values_events_and_outages(watch, camera, screen, port, tmp_path):
    config = tmp_path / "a.toml"
    config.write_text(
        f"hold = 0.1\nstate = 'state.sqlite'\n[regions.{LONG}]\nroi = [0, 60, 320, 120]\n"
        "[regions.lines]\nroi = [320, 0, 320, 240]\n"
    )
    remember(tmp_path / "state.sqlite", 120)
    frames = [np.hstack([page(number), page("62", "905")]) for number in NUMBERS]
    camera.show(frames[0])
    running = watch(camera.url, "--config", config, "--serve", port)
    values = screen.open(running, "follow")(".reading .value")
    for number, frame in zip(NUMBERS, frames, strict=True):
        camera.show(frame)
        running.wait(lambda number=number: number in running.texts)
    expect(values).to_have_text([NUMBERS[-1], "62\n905"])
    expect(screen(".reading b")).to_have_text([LONG, "lines"])
    first, second = (row.bounding_box() for row in screen(".reading").all())
    assert first["y"] + first["height"] <= second["y"]
    expect(screen(".graph .levels span").first).to_have_text("905")
    screen.look("follow")

    values.first.select_text()
    age = screen(".age").first
    expect(age).not_to_have_text(age.inner_text())
    assert screen.page.evaluate("getSelection().toString()").strip() == NUMBERS[-1]

    frame, camera.frame = camera.frame, None
    expect(screen(".reading.old .age").first).to_contain_text("Old")
    expect(screen(".value.good")).to_have_count(0)
    screen.look("old")
    running.stop()
    expect(screen("#status")).to_contain_text("does not answer")
    camera.frame = frame
    watch(camera.url, "--config", config, "--serve", port)
    expect(screen(".value.good")).to_have_count(2)
    expect(screen("#events")).to_contain_text("The service was stopped.")
    for number in NUMBERS:
        expect(screen("#events")).to_contain_text(f"{LONG}: {number}")
    for newest in (60, 0):
        screen.press("Older")
        expect(screen("#events").get_by_text(f"{LONG}: {newest}", exact=True)).to_be_visible()
    expect(screen.button("Older")).to_be_disabled()

    with screen.download("Download CSV").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    numbers = [row["number"] for row in rows if row["region"] == LONG and row["number"]]
    assert numbers[:120] == list(map(str, range(120))) and numbers[-9:-1] == NUMBERS
    assert any("The service was stopped." in row["note"] for row in rows)
