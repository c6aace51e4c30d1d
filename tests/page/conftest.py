import os
import shutil
import socket

import pytest
from helpers import need

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        chromium = need(shutil.which("chromium"), "chromium")
        flags = ["--disable-background-networking", "--disable-gpu"]
        with driver.chromium.launch(executable_path=chromium, args=flags) as opened:
            yield opened


class Screen:
    """A browser's page, used as a person would: by touch on a phone, and else by mouse."""

    def __init__(self, context, kind):
        self.page, self.kind, self.is_phone = context.new_page(), kind, kind == "phone"
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def __call__(self, selector):
        return self.page.locator(selector)

    def open(self, running, view):
        self.url = running.url
        self.page.goto(f"{running.url}/#{view}")
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.hit(self.button(name))

    def hit(self, target):
        target.tap() if self.is_phone else target.click()

    def go(self, view):
        self.hit(self.page.get_by_role("link", name=view))

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def swipe(self, start, end):
        if not self.is_phone:
            self.page.mouse.move(*start)
            self.page.mouse.down()
            self.page.mouse.move(*end, steps=3)
            self.page.mouse.up()
            return
        session = self.page.context.new_cdp_session(self.page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 4]):
            x, y = (a + (b - a) * step / 4 for a, b in zip(start, end, strict=True))
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        self.page.wait_for_timeout(120)  # The finger rests, so that the page is not flung.
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def draw(self, box, width):
        """Draw a box on a picture of that width."""
        if self.is_phone:
            self.press("Draw box")
        canvas = self("#stage canvas")
        canvas.scroll_into_view_if_needed()
        place = canvas.bounding_box()
        x, y, wide, high = (part * place["width"] / width for part in box)
        x, y = x + place["x"], y + place["y"]
        self.swipe((x, y), (x + wide, y + high))

    def drag(self, selector, right, down):
        self(selector).scroll_into_view_if_needed()
        place = self(selector).bounding_box()
        x, y = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
        self.swipe((x, y), (x + right, y + down))

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.press(name)
        return waiting.value.path()

    def look(self, name):
        """Nothing sticks out sideways. LENET5_SCREENSHOTS names a folder for pictures of it."""
        width = self.page.viewport_size["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width
        for scheme in ("dark", "light") if (folder := os.environ.get("LENET5_SCREENSHOTS")) else ():
            self.page.emulate_media(color_scheme=scheme)
            self.page.screenshot(path=f"{folder}/{name}-{self.kind}-{scheme}.png", full_page=True)


@pytest.fixture(params=SCREENS)
def screens(browser, request):
    """Opens a page on one more device. None may raise an error, or ask another host."""
    opened = []

    def another():
        opened.append(Screen(browser.new_context(**SCREENS[request.param]), request.param))
        return opened[-1]

    yield another
    for one in opened:
        one.page.context.close()
        assert not one.errors
        assert all(url.removeprefix("blob:").startswith(one.url) for url in one.requests)


@pytest.fixture
def screen(screens):
    return screens()


@pytest.fixture
def port():
    """One that stays the same over a restart."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
