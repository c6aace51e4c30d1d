import socket
from contextlib import ExitStack

from helpers import process

ROUTES = [
    "/frame.jpg",
    "/metrics",
    *(f"/api/{name}" for name in ("reading", "events", "health", "view", "collected")),
    *(f"/api/{name}" for name in ("follow", "history", "events.csv", "setup", "setup/picture")),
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
        {"regions": [{"name": None, "roi": "1234"}]},
    ):
        assert running.ask("/api/view", "PUT", wish)[0] == 400
    view = running.ask("/api/view")[1]
    assert view["rotate"] == 0
    view["regions"][0]["roi"] = [10, 20, 300, 200]
    with ExitStack() as idle:
        for _ in range(150):
            idle.enter_context(socket.create_connection(running.url[7:].split(":")))
        assert running.ask("/api/view", "PUT", view)[1]["regions"] == view["regions"]


def test_a_token_guards_every_route(watch, camera):
    assert "needs a token" in process("watch", camera.url, "--serve", "0.0.0.0:0", status=2).stderr
    running = watch(camera.url, "--serve", 0, LENET5_TOKEN=TOKEN)
    running.reads("42")
    for route in ["/", *ROUTES]:
        assert running.ask(route)[0] == running.ask(route, Authorization="Bearer wrong")[0] == 401
        status, content = running.ask(route, Authorization=f"Bearer {TOKEN}")
        assert status == 200
        assert TOKEN not in str(content) + running.said
