import shutil
import tomllib

import numpy as np
import pytest
from helpers import need, process, rows

from demo.pages import page

ROUTES = [
    "/frame.jpg",
    "/metrics",
    *(f"/api/{name}" for name in ("reading", "events", "health", "view", "collected")),
]
TOKEN = "0123456789abcdef"


def test_routes_and_other_sites(watch, camera):
    running = watch(camera.url, "--serve", 0)
    running.reads("42")
    assert running.ask("/api/reading")[1]["readings"][0]["lines"][0]["text"] == "42"
    assert b"\nlenet5_events_total 1\n" in running.ask("/metrics")[1]
    for route in ROUTES:
        assert running.ask(route)[0] == 200
        for headers in (
            {"Host": "other.example"},
            {"Origin": "http://other.example"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert running.ask(route, **headers)[0] == 403
    assert running.ask("/api/view", "PUT", {"rotate": 90}, **{"Content-Type": "text/plain"})[0] in (
        400,
        415,
    )
    for wish in (
        [],
        {"rotate": "x"},
        {"log": "x"},
        {"regions": [{"name": None, "roi": [0, 0, 999, 9]}]},
    ):
        assert running.ask("/api/view", "PUT", wish)[0] == 400
    assert running.ask("/api/view")[1]["rotate"] == 0


def test_a_token_guards_every_route(watch, camera):
    assert "needs a token" in process("watch", camera.url, "--serve", "0.0.0.0:0", status=2).stderr
    running = watch(camera.url, "--serve", 0, LENET5_TOKEN=TOKEN)
    running.reads("42")
    for route in ["/", *ROUTES]:
        assert running.ask(route)[0] == running.ask(route, Authorization="Bearer wrong")[0] == 401
        status, content = running.ask(route, Authorization=f"Bearer {TOKEN}")
        assert status == 200
        assert TOKEN not in str(content) + running.said


@pytest.fixture
def phone():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        chromium = need(shutil.which("chromium"), "chromium")
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        yield browser.new_page(viewport={"width": 390, "height": 800})
        browser.close()


def test_setting_up_and_correcting_on_a_phone(watch, camera, phone, tmp_path):
    camera.show(np.rot90(page("62", "905")))
    config = tmp_path / "a.toml"
    config.write_text("# Mine.\ncollect = 'collected'\ndigits = 3\n")
    running, requests, errors = (
        watch(camera.url, "--config", config, "--serve", 0, LENET5_TOKEN=TOKEN),
        [],
        [],
    )
    phone.on("request", lambda request: requests.append(request.url))
    phone.on("pageerror", lambda error: errors.append(error))
    phone.goto(running.url)
    phone.get_by_label("Token").fill(TOKEN)
    phone.get_by_role("button", name="Open").click()
    phone.locator("canvas[width='240']").wait_for()
    phone.get_by_role("button", name="Turn").click()
    phone.locator("canvas[width='320']").wait_for()
    box = phone.locator("canvas").bounding_box()
    phone.mouse.move(box["x"] + 20, box["y"] + 120)
    phone.mouse.down()
    phone.mouse.move(box["x"] + 300, box["y"] + 200)
    phone.mouse.up()
    phone.get_by_role("button", name="Save").click()
    phone.locator("#readings", has_text="905").wait_for()
    saved = tomllib.loads(config.read_text())
    assert config.read_text().startswith("# Mine.") and saved["rotate"] == 90
    np.testing.assert_allclose(saved["roi"], [20, 120, 280, 80], atol=1)

    camera.show(np.rot90(page("62", "7348")))
    form = phone.locator("#collected form").first
    form.locator("input").fill("<b>")
    form.get_by_role("button", name="Confirm").click()
    phone.get_by_text("The model reads only").wait_for()
    form.locator("input").fill("7348")
    form.get_by_role("button", name="Confirm").click()
    phone.get_by_text("1 confirmed").wait_for()
    assert ["7348"] in [
        row["lines"] for row in rows((tmp_path / "collected/labels.jsonl").read_text())
    ]
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    assert not errors
    assert all(url.removeprefix("blob:").startswith(running.url) for url in requests)


def test_another_site_in_the_browser_gets_nothing(watch, camera, phone):
    running = watch(camera.url, "--serve", 0)
    running.reads("42")
    phone.goto(camera.url + "/snapshot")  # Any page of another origin will do.
    attempts = """async (url) => {
        const image = Object.assign(new Image(), {src: url + "/frame.jpg"});
        const body = '{"rotate": 90}', headers = {"Content-Type": "application/json"};
        const change = fetch(url + "/api/view", {method: "PUT", body, headers});
        const tries = [image.decode(), fetch(url + "/api/reading"), change];
        return (await Promise.allSettled(tries)).map((one) => one.status);
    }"""
    assert phone.evaluate(attempts, running.url) == ["rejected"] * 3
    assert running.ask("/api/view")[1]["rotate"] == 0
