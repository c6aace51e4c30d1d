import json
import time

import pytest
from helpers import rows, save
from playwright.sync_api import expect

from demo.pages import page


@pytest.fixture
def collected(tmp_path):
    folder, texts = tmp_path / "collected", [str(100 + 7 * number) for number in range(36)]
    for text in texts:
        save(folder / f"images/{text}.png", page(text, shape=(64, 160)))
    table = ({"file": f"images/{text}.png", "lines": None, "guess": text} for text in texts)
    (folder / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table))
    return folder


def labels(folder):
    return [row["lines"] for row in rows((folder / "labels.jsonl").read_text())]


def double_tap(screen, name):
    place = screen.button(name).bounding_box()
    point, start = {"x": place["x"] + 20, "y": place["y"] + 20}, time.time()
    send = screen.page.context.new_cdp_session(screen.page).send
    for step in range(4):  # Each event has its own time, however busy this machine is.
        when, down = {"timestamp": start + 0.08 * step}, step % 2 == 0
        if screen.is_phone:
            touch = {"type": "touchStart" if down else "touchEnd", "touchPoints": [point] * down}
            send("Input.dispatchTouchEvent", touch | when)
        else:
            click = {"type": "mousePressed" if down else "mouseReleased", "button": "left"}
            send("Input.dispatchMouseEvent", click | point | when | {"clickCount": 1})
        screen.page.wait_for_timeout(80)
    screen.page.wait_for_timeout(300)


def test_lines_are_corrected_and_each_step_undone(watch, camera, screens, collected):
    running = watch(camera.url, "--collect", collected, "--serve", 0)
    screen = screens().open(running, "correct")
    entry, message, keys = screen(".card input"), screen(".card .message"), screen.page.keyboard
    expect(entry).to_have_value("100")
    expect(entry).to_have_attribute("inputmode", "decimal")
    screen.look("correct")
    mistakes = {
        ".": "no digit",
        "  ": "Type what it says",
        "1" * 28: "more than",
        "<b>": "reads only",
    }
    for text, said in mistakes.items():
        entry.fill(text)
        keys.press("Enter")
        expect(message).to_contain_text(said)
    assert not any(labels(collected))

    entry.fill("100")
    double_tap(screen, "Confirm")
    expect(entry).to_have_value("107")
    double_tap(screen, "Discard")
    expect(entry).to_have_value("114")
    assert labels(collected)[:2] == [["100"], None] and len(labels(collected)) == 35
    screen.press("Undo")
    expect(entry).to_have_value("107")
    keys.press("Control+z")
    expect(entry).to_have_value("100")
    assert labels(collected) == [None] * 36 and (collected / "images/107.png").exists()

    guesses = [row["guess"] for row in rows((collected / "labels.jsonl").read_text())]
    for number, guess in enumerate(guesses[:30]):
        keys.type(f"{number}.5" * (number % 2))
        screen.page.wait_for_timeout(0 if number % 2 else 420)  # A guess is looked at first.
        keys.press("Enter")
        expect(message).to_have_text(f"Confirmed {f'{number}.5' if number % 2 else guess}.")
    assert labels(collected)[:31] == [
        *([f"{at}.5" if at % 2 else guess] for at, guess in enumerate(guesses[:30])),
        None,
    ]

    other = screens().open(running, "correct")
    other(".card input").fill("1")
    keys.type("2\n")
    expect(message).to_have_text("Confirmed 2.")
    other.press("Confirm")
    expect(other(".card .message")).to_contain_text("Someone else has confirmed that line as 2")
    other.press("Confirmed 31")
    expect(other(".card input")).to_have_value("2")
    other.page.context.set_offline(True)
    other.press("No number")
    expect(other(".card .message")).to_contain_text("Not saved")
    other.page.context.set_offline(False)
    expect(other(".card .message")).to_have_text("Marked as no number.")
    assert labels(collected)[30] == []


def test_a_discarded_line_stays_gone_and_makes_room(watch, camera, screen, port, tmp_path):
    folder = tmp_path / "collected"
    options = [camera.url, "--collect", folder, "--serve", port, "--min-confidence", 1]
    running = watch(*options, "--hold", 0.1, "--collect-limit", 0.001)
    screen.open(running, "correct")
    expect(screen("#status")).to_contain_text("is full")
    running.stop()
    running = watch(*options, "--hold", 0.1)
    expect(screen(".card input")).to_have_value("42")
    running.stop()

    size = sum(file.stat().st_size for file in folder.rglob("*.*"))
    camera.show(page("73"))
    running = watch(*options, "--hold", 0.1, "--collect-limit", 1.6 * size / 1e6)
    expect(screen("#status")).to_contain_text("is full")
    screen.press("Discard")
    expect(screen("#status")).to_be_empty()
    running.stop()

    camera.show(page("42"))
    running = watch(*options, "--hold", 0.1)
    running.reads("??")
    camera.show(page("905"))
    expect(screen("#lines b")).to_have_text(["905"])
    screen.press("Discarded 1")
    expect(screen(".card input")).to_have_value("42")


def test_the_arrows_and_enter_go_on_past_a_lot(watch, camera, screen, collected):
    screen.open(watch(camera.url, "--collect", collected, "--serve", 0), "correct")
    entry, keys = screen(".card input"), screen.page.keyboard
    for number in range(14):
        expect(entry).to_have_value(str(100 + 7 * number))
        keys.press("ArrowDown")
    for number in (14, 13, 12):
        expect(entry).to_have_value(str(100 + 7 * number))
        keys.press("ArrowUp")
    expect(entry).to_have_value("177")
    keys.type("1\n")
    expect(entry).to_have_value("184")
    keys.type("2")
    keys.press("ArrowDown")
    expect(entry).to_have_value("191")
    assert labels(collected)[10:14] == [None, ["1"], ["2"], None]
