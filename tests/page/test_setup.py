import tomllib

import numpy as np
from playwright.sync_api import expect

from demo import forms
from demo.displays import led, meter_face
from demo.pages import page

TOKEN = "0123456789abcdef"
TWO = "[regions.top]\nroi = [60, 60, 200, 58]\n\n[regions.low]\nroi = [60, 122, 200, 58]\n"


def stored(config):
    return tomllib.loads(config.read_text())


def near(box, wanted):
    return np.abs(np.subtract(box, wanted)).max() <= 3


def save(screen, said="Saved."):
    screen.press("Save")
    expect(screen("#note")).to_contain_text(said)


def test_a_meter_is_set_up_from_nothing(watch, camera, screen, tmp_path):
    face, window = meter_face(led("7350"))
    camera.show(np.rot90(face))
    config = tmp_path / "new.toml"
    running = watch(camera.url, "--config", config, "--serve", 0, LENET5_TOKEN=TOKEN)
    screen.open(running, "setup").field("Token").fill(TOKEN)
    screen.press("Open")
    expect(screen("#stage canvas")).to_have_attribute("width", "360")
    screen.press("Turn 90°")
    expect(screen("#stage canvas")).to_have_attribute("width", "480")
    screen.draw(window, 480)
    screen.field("Name").fill("gas")
    screen("select[name=model]").select_option("display")
    screen.field("Unit").fill("m3")
    expect(screen("#trouble")).to_contain_text("only as m³")
    for label, text in {"Unit": "m³", "Digits": "4", "Decimals": "2", "Most": "99"}.items():
        screen.field(label).fill(text)
    screen.hit(screen("#setup summary"))
    screen("select[name=state_class]").select_option("total_increasing")
    screen.field("Most change an hour").fill("6")
    expect(screen("#regions b")).to_have_text("73.50")
    screen.press("Take reference")
    expect(screen("#hint")).to_contain_text("This is the reference")
    screen.look("meter")
    save(screen)
    gas = stored(config)["regions"]["gas"]
    assert near(gas.pop("roi"), window) and (tmp_path / stored(config)["reference"]).is_file()
    keys = {"model": "display", "digits": 4, "decimals": 2, "max": 99, "max_rate": 6}
    assert gas == {**keys, "unit": "m³", "state_class": "total_increasing"}
    screen.go("Follow")
    screen.press("Accept 73.50")
    expect(screen(".reading .value.good")).to_have_text("73.50")
    expect(screen(".reading .unit")).to_have_text("m³")

    camera.show(np.rot90(meter_face(led("2350"))[0]))
    expect(screen("#events")).to_contain_text("Refused: 23.5 is below the last value")
    expect(screen(".graph .refused")).not_to_have_attribute("d", "")
    screen.look("refused")


def test_a_page_stays_open_over_restarts(watch, camera, screen, port, tmp_path):
    camera.show(page("62", "905"))
    config = tmp_path / "a.toml"
    config.write_text(f"# Mine.\n{TWO}")
    running = watch(camera.url, "--config", config, "--serve", port)
    screen.open(running, "setup").hit(screen("#regions button").last)
    expect(screen("#regions b")).to_have_text(["62", "905"])

    # The file gets another region in front, while the service is away and a box waits.
    running.stop()
    screen.draw([50, 120, 230, 70], 320)
    save(screen, "Not saved")
    config.write_text(f"# Mine.\n[regions.new]\nroi = [0, 0, 50, 50]\n\n{TWO}")
    running = watch(camera.url, "--config", config, "--serve", port)
    expect(screen("#note")).to_have_text("Saved.")
    boxes = {name: region["roi"] for name, region in stored(config)["regions"].items()}
    assert near(boxes.pop("low"), [50, 120, 230, 70])
    assert boxes == {"new": [0, 0, 50, 50], "top": [60, 60, 200, 58]}
    assert config.read_text().startswith("# Mine.")
    expect(screen("#regions span")).to_have_text(["new", "top", "low"])

    # The frames become too small for a box, and a flag overrides the file.
    running.stop()
    config.write_text("digits = 4\n[regions.far]\nroi = [400, 300, 200, 58]\n")
    running = watch(camera.url, "--config", config, "--serve", port, "--digits", 3)
    expect(screen("#status")).to_contain_text("is not inside the 320x240 picture")
    expect(screen("#regions span")).to_have_text(["far"])
    zoom = screen("#stage canvas").bounding_box()["width"] / 320
    screen.drag(".chosen .move" if screen.is_phone else ".chosen", -60 * zoom, -60 * zoom)
    save(screen, "--digits will override a.toml")
    assert near(stored(config)["regions"]["far"]["roi"], [60, 122, 200, 58])
    running.reads("905")
    expect(screen("#status")).to_be_empty()


def test_boxes_are_edited_on_two_devices(watch, camera, screens, tmp_path):
    camera.show(page("62", "905"))
    config = tmp_path / "a.toml"
    config.write_text(TWO)
    running = watch(camera.url, "--config", config, "--serve", 0)
    one, other = (screens().open(running, "setup") for _ in range(2))
    one.draw([40, 50, 220, 66], 320)
    other.hit(other("#regions button").last)
    other.drag(".chosen .end", 20, 0)
    other.field("Name").fill("bottom")
    save(one)
    save(other)
    regions = stored(config)["regions"]
    assert list(regions) == ["top", "bottom"] and regions["bottom"]["roi"][2] > 205
    assert near(regions["top"]["roi"], [40, 50, 220, 66])

    other.hit(other("#regions button").first)
    other.draw([20, 40, 250, 70], 320)
    one.draw([30, 44, 240, 70], 320)
    one.press("Add region")
    save(one)
    save(other, "Someone else has changed the box of top")
    assert near(stored(config)["regions"]["top"]["roi"], [30, 44, 240, 70])
    other.press("Keep mine")
    expect(other("#note")).to_have_text("Saved.")
    assert list(stored(config)["regions"]) == ["top", "bottom", "region1"]
    x, y, wide, high = stored(config)["regions"]["top"]["roi"]
    assert near([x, y, wide, high], [20, 40, 250, 70])

    if other.is_phone:  # A swipe scrolls, even over the chosen box.
        other.page.evaluate("scrollTo(0, 0)")
        other.drag(".chosen", 0, -120)
        assert other.page.evaluate("scrollY") > 50
        expect(other.button("Save")).to_be_disabled()
    other.press("Turn 90°")
    expect(other("#stage canvas")).to_have_attribute("width", "240")
    for _ in range(2):
        other.hit(other("#regions button").last)
        other.press("Remove region")
    other.press("Add region")
    other.press("Undo")
    save(other)
    turned = {"roi": [240 - y - high, x, high, wide], "roi_frame": "320x240"}
    assert stored(config) == {"rotate": 90, "regions": {"top": turned}}


def test_another_site_in_the_browser_gets_nothing(watch, camera, browser):
    running = watch(camera.url, "--serve", 0)
    running.reads("42")
    attempts = """async (url) => {
        const image = Object.assign(new Image(), {src: url + "/frame.jpg"});
        const body = '{"rotate": 90}', headers = {"Content-Type": "application/json"};
        const change = fetch(url + "/api/view", {method: "PUT", body, headers});
        const tries = [image.decode(), fetch(url + "/api/reading"), change];
        return (await Promise.allSettled(tries)).map((one) => one.status);
    }"""
    with browser.new_page() as elsewhere:
        elsewhere.goto(camera.url + "/snapshot")  # Any page of another origin will do.
        assert elsewhere.evaluate(attempts, running.url) == ["rejected"] * 3
    assert running.ask("/api/view")[1]["rotate"] == 0


def test_a_long_reading_leaves_its_name_room(watch, camera, screen):
    camera.show(page(*["3748259016"] * 6, height=20))
    screen.open(watch(camera.url, "--serve", 0), "setup")
    expect(screen("#regions b")).to_contain_text("3748259016")
    assert screen("#regions span").bounding_box()["height"] < 30


def test_a_reference_that_makes_a_form_says_so_and_follow_shows_the_camera(
    watch, camera, screen, tmp_path
):
    camera.show(forms.filled({"after": "452", "grade": "7"}, np.random.default_rng(0)))
    boxes = (
        f"[regions.{name}]\nroi = {list(forms.FIELDS[name][3])}\n" for name in ("after", "grade")
    )
    (config := tmp_path / "a.toml").write_text("".join(boxes))
    screen.open(watch(camera.url, "--config", config, "--serve", 0), "setup")
    expect(screen("#regions b").first).to_have_text("452")
    screen.press("Take reference")
    expect(screen("#advice")).to_contain_text("This is read as a form")
    save(screen)
    screen.go("Follow")
    expect(screen("#live .box")).to_have_count(2)
    expect(screen(".reading.old")).to_have_count(0)
    camera.show(page("42"))
    expect(screen(".reading.old")).to_have_count(2)
    expect(screen("#live canvas")).to_have_attribute("width", "320")
    expect(screen("#live .box")).to_have_count(0)
