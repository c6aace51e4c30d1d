"""A meter over restarts, new settings, clocks that lie, and a lamp."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest
from helpers import lenet5, line_of, rows, save

from benchmarks.broker import Listener, wait_for
from demo.displays import led
from edge_runtime.reading import Reading
from edge_runtime.video.health import Health
from lenet5.region import Region
from lenet5.service.lamp import Lamp
from lenet5.service.meter_status import status_of
from lenet5.service.state import State
from lenet5.service.stored_meter import StoredMeter

HOUR, BEGAN = 3600, 1.7e9
METER = "model = 'display'\nstate_class = 'total_increasing'\nunit = 'm³'\nmax_rate = 6\n"


def stored(notes, stills=False, **keys):
    keys = {"decimals": 1, "state_class": "total_increasing", "max_rate": 6, "start": 123.4} | keys
    return StoredMeter(Region("gas", min_confidence=0.85, **keys), notes, stills)


def look(meter, time, text):
    return meter.judge(time, Reading([line_of({text: 0.99})])).value.number


def test_one_frame_of_1970_does_not_switch_the_rate_off():
    meter = stored({})
    dated = ((BEGAN, "1234"), (0, "1234"), (BEGAN + 60, "7234"))
    assert [look(meter, *pair) for pair in dated] == [123.4] * 3


def test_a_clock_that_is_set_back_does_not_stop_it():
    meter = stored({})
    dated = ((BEGAN, "1234"), (BEGAN - 99 * HOUR, "1234"), (BEGAN - 98 * HOUR, "1274"))
    assert [look(meter, *pair) for pair in dated] == [123.4, 123.4, 127.4]


def test_a_meter_that_gives_no_value_is_silent_and_says_why():
    meter = stored({})
    look(meter, BEGAN, "1234")
    doubt = Reading([line_of({"1234": 0.3, "7234": 0.3})])
    assert not status_of(meter, doubt, BEGAN + HOUR / 2, BEGAN, 300).is_silent
    status = status_of(meter, doubt, BEGAN + 2 * HOUR, BEGAN, 300)
    assert status.is_silent and "A digit is unclear" in status.problem


@pytest.fixture
def run(tmp_path):
    """Give a function that shows pictures, each after its hour, and returns the events."""

    def watched(region, *timed, options=()):
        for hour, text in timed:
            os.utime(
                save(tmp_path / f"frames/{hour:03}.png", led(text)), (BEGAN + hour * HOUR,) * 2
            )
        (tmp_path / "a.toml").write_text(f"state = 'state'\n{region}\n{METER}", "utf-8")
        said = lenet5(
            "watch", tmp_path / "frames", "--config", tmp_path / "a.toml", "--json", *options
        )
        return rows(said.stdout)

    return watched


def test_a_folder_that_is_read_twice_gives_nothing_again(run):
    region = "[regions.gas]\ndecimals = 1\nstart = 123.4"
    first = run(region, *((hour, str(1234 + 10 * hour)) for hour in range(8)))
    assert [event["meter"]["number"] for event in first] == [123.4 + hour for hour in range(8)]
    assert {(event["meter"]["number"], "refused" in event) for event in run(region)} <= {
        (130.4, False)
    }


def test_new_decimals_book_what_was_truly_used(run):
    run("[regions.gas]\ndecimals = 1\nstart = 123.4", (0, "1234"), (1, "1254"))
    *_, last = run(
        "[regions.gas]\ndecimals = 2", (2, "1254"), (3, "1254"), (4, "1254"), (5, "1264")
    )
    assert last["meter"]["number"] == 12.64
    assert last["meter"]["total"] - 123.4 == pytest.approx(0.3)


def test_a_drum_more_in_the_box_books_nothing_by_itself(run):
    run("[regions.gas]\ndecimals = 1\nstart = 123.4", (0, "1234"), (1, "1254"))
    finer = "[regions.gas]\ndecimals = 2\nstart = 123.4"
    *_, last = run(
        finer, (2, "12540"), (3, "12540"), (4, "12540"), (5, "12540"), (6, "12540"), (7, "12587")
    )
    assert last["meter"]["number"] == last["meter"]["total"] == 125.87


def test_a_renamed_region_keeps_its_value_history_and_sensor(run, start_broker, tmp_path):
    broker = start_broker()
    listener, options = (
        Listener(broker.port),
        ("--mqtt", f"mqtt://127.0.0.1:{broker.port}", "--id", "a"),
    )
    run("[regions.gas]\ndecimals = 1\nstart = 123.4", (0, "1234"), options=options)
    *_, last = run("[regions.cellar]\ndecimals = 1", (1, "1034"), options=options)
    assert last["refused"]["reason"] == "103.4 is below the last value, 123.4."
    wait_for(lambda: "cellar" in listener.on("/a/gas/config")[-1])
    sensor = json.loads(listener.on("/a/gas/config")[-1])
    assert (sensor["unique_id"], sensor["state_topic"]) == ("lenet5-a-gas", "lenet5/a/cellar/state")
    assert "" not in listener.on("/a/gas/config") and listener.on("/a/gas--rate/config")
    listener.close()
    state = State(tmp_path / "state", Health())
    assert {event.region for event in state.recent(9)} == {"cellar"}
    state.close()


def test_the_route_takes_the_owners_word_and_metrics_show_it(watch, camera, tmp_path):
    camera.show(led("1234"))
    (tmp_path / "a.toml").write_text(f"[regions.gas]\ndecimals = 1\n{METER}", "utf-8")
    running = watch(camera.url, "--config", tmp_path / "a.toml", "--serve", 0)
    running.reads("????")
    for bad in ({"number": "x"}, {"number": 1.25}, {"number": True}, {"number": "1,234"}):
        assert running.ask("/api/regions/gas/value", "PUT", bad)[0] == 400
    assert running.ask("/api/regions/water/value", "PUT", {"number": 1})[0] == 404
    assert running.ask("/api/regions/gas/value", "PUT", {"number": "123,4"})[1]["good"] == "123.4"
    running.reads("1234")
    assert b'lenet5_value{region="gas"} 123.4' in running.ask("/metrics")[1]


def test_a_kill_leaves_an_outage(watch, camera, tmp_path):
    killed = watch(camera.url, "--state", tmp_path / "state")
    killed.reads("42")
    killed.process.kill()
    killed.process.wait()
    running = watch(camera.url, "--state", tmp_path / "state", "--serve", 0)
    running.reads("42")
    (outage,) = running.ask("/api/events")[1]["outages"]
    assert "killed" in outage["reason"] and outage["ended"]


class Cupboard(BaseHTTPRequestHandler):
    """A snapshot camera, which sees nothing unless its lamp is on."""

    def do_GET(self):
        asked = self.server.asked
        asked.append(self.path)
        is_lit = [path for path in asked if path != "/snapshot"][-1:] == ["/on"]
        fails = self.path == "/snapshot" and asked.count("/snapshot") == 2
        self.send_response(500 if fails else 200)
        self.end_headers()
        self.wfile.write(cv2.imencode(".jpg", led("1234") * is_lit)[1].tobytes())

    def log_message(self, *_):
        pass


def processor_seconds(process):
    fields = open(f"/proc/{process.pid}/stat").read().rpartition(")")[2].split()  # noqa: SIM115
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_the_lamp_is_on_for_each_look_and_the_camera_rests_between(watch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Cupboard) as server:
        server.asked, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        config = (
            f"every = 8\nlamp = {{ on = '{url}/on', off = '{url}/off' }}\nstart = 1234\n{METER}"
        )
        (tmp_path / "a.toml").write_text(config, "utf-8")
        running = watch(f"{url}/snapshot", "--config", tmp_path / "a.toml", "--serve", 0)
        running.wait(lambda: server.asked[-1:] == ["/off"])
        count, before = len(server.asked), processor_seconds(running.process)
        time.sleep(3)
        assert len(server.asked) == count and processor_seconds(running.process) - before <= 0.03
        running.wait(lambda: server.asked.count("/on") == 2)
        assert running.texts == ["1234"] and running.ask("/api/events")[1]["outages"] == []
        running.stop()
        assert server.asked[-1] == "/off"
        server.shutdown()


def test_a_lamp_on_a_pin(monkeypatch):
    gpiozero = pytest.importorskip("gpiozero")
    from gpiozero.pins.mock import MockFactory

    monkeypatch.setattr(gpiozero.Device, "pin_factory", factory := MockFactory())
    lamp, states = Lamp(17, Health()), []
    for on in (True, False):
        lamp.set(on)
        states.append(factory.pin(17).state)
    assert states == [True, False]
