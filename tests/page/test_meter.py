import json
import os
import shutil
import tomllib

import numpy as np
from helpers import save
from playwright.sync_api import expect

from demo.displays import led


def test_a_real_gas_meter_is_set_up_from_nothing(watch, screen, shared, tmp_path):
    data, frames, config = shared / "data/displays", tmp_path / "frames", tmp_path / "gas.toml"
    labelled = sorted(
        map(json.loads, (data / "gas-meter.jsonl").read_text().splitlines()),
        key=lambda row: row["lines"],
    )
    frames.mkdir()

    def show(at):
        os.utime(
            copy := shutil.copy(data / labelled[at]["file"], tmp_path / "next"),
            (1.7e9 + at * 7 * 86400,) * 2,
        )
        os.rename(copy, frames / f"{at:02}.jpg")

    show(0)
    running = watch(frames, "--follow", "--config", config, "--serve", 0)
    screen.open(running, "setup")
    expect(screen("#stage canvas")).to_be_visible()
    screen.draw([245, 430, 390, 75], screen("#stage canvas").evaluate("canvas => canvas.width"))
    screen.field("Name").fill("gas")
    screen("[name=model]").select_option("display")
    screen.hit(screen("#region summary"))
    screen("[name=state_class]").select_option("total_increasing")
    typed = {"Digits": "8", "Decimals": "3", "Unit": "m³", "Most change an hour": "6,5"}
    for label, text in typed.items():
        screen.field(label).fill(text)
    screen.press("Save")
    expect(screen("#note")).to_have_text("Saved.")
    assert tomllib.loads(config.read_text("utf-8"))["regions"]["gas"]["max_rate"] == 6.5

    screen.go("Follow")
    expect(screen(".guess")).to_contain_text("13710.4")  # Save has read the last picture again.
    expect(screen(".help canvas")).to_be_visible()
    screen.look("meter-waiting")
    screen.hit(screen(".help button.main"))
    expect(screen(".reading .value")).to_contain_text("13710.4")
    for at in range(1, len(labelled)):
        show(at)
    expect(screen(".reading .value")).to_contain_text("1432")
    screen("#span").select_option("all")
    screen.hit(screen(".graph svg"))
    screen.look("meter-graph")
    before = running.ask("/api/history?seconds=1e10")[1]["regions"]["gas"]["points"]
    screen.hit(screen(".graph button"))
    running.wait(
        lambda: running.ask("/api/history?seconds=1e10")[1]["regions"]["gas"]["points"] != before
    )


def test_dials_are_dragged_onto_a_region(watch, screen, tmp_path):
    picture, window = np.full((360, 480), 200, np.uint8), led("530")
    picture[: len(window), : window.shape[1]] = window
    config = tmp_path / "a.toml"
    config.write_text(
        f"[regions.water]\nroi = [0, 0, {window.shape[1]}, {len(window)}]\nmodel = 'display'\n"
    )
    screen.open(watch(save(tmp_path / "a.png", picture), "--config", config, "--serve", 0), "setup")
    expect(screen("#stage canvas")).to_be_visible()
    for x in (40, 240):
        screen.press("Add dial")
        screen.is_phone, is_phone = False, screen.is_phone  # The press has armed the drawing.
        screen.draw([x, 200, 100, 100], 480)
        screen.is_phone = is_phone
    screen.hit(screen("#dials input").last)
    screen.look("dials")
    screen.press("Save")
    expect(screen("#note")).to_have_text("Saved.")
    first, second = tomllib.loads(config.read_text())["regions"]["water"]["dials"]
    np.testing.assert_allclose(
        [first["roi"], second["roi"]], [[40, 200, 100, 100], [240, 200, 100, 100]], atol=3
    )
    assert ("counterclockwise" in first, second["counterclockwise"]) == (False, True)
