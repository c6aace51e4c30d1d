import base64
import hashlib
import io
import signal
import socket
import subprocess
import sys
import threading
from datetime import datetime
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import need, process, rows, save
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.broker import free_port, listens, wait_for
from demo.pages import page, write_clip
from edge_runtime import Lenet5Error
from edge_runtime.watch.health import Health
from edge_runtime.watch.sources import capture, live, mjpeg, picamera

FRAMES = [page("42")] * 20 + [page("7")] + [page("42")] * 9 + [page("365")] * 20 + [page()] * 25


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def texts(output):
    return ["".join(line["text"] for line in row["lines"]) for row in rows(output)]


def test_a_video_gives_events_by_its_own_clock(tmp_path):
    write_clip(tmp_path / "a.avi", [np.rot90(frame) for frame in FRAMES])
    result = process(
        "watch", tmp_path / "a.avi", "--json", "--rotate", 90, "--annotate", tmp_path / "out"
    )
    events = rows(result.stdout)
    assert texts(result.stdout) == ["42", "365", ""]
    assert [event["frame"] for event in events] == [10, 40, 66]
    first, second = (datetime.fromisoformat(event["time"]) for event in events[:2])
    assert ((second - first).total_seconds(), first.tzname()) == (1.5, "UTC")
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_a_damaged_or_missing_video_is_named(tmp_path):
    write_clip(clip := tmp_path / "a.avi", FRAMES)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert "cut short" in process("watch", clip, status=1).stderr
    clip.write_text("not a video")
    assert "not a video" in process("watch", clip, status=1).stderr
    assert "no file or folder" in process("watch", tmp_path / "gone.mp4", status=1).stderr


def test_a_folder_is_read_in_natural_order_past_a_corrupt_file(tmp_path):
    for name, text in {"2": "5", "9": "5", "10": "68"}.items():
        save(tmp_path / f"{name}.png", page(text))
    (tmp_path / "3.png").write_text("broken")
    result = process("watch", tmp_path, "--json")
    assert texts(result.stdout) == ["5", "68"]
    assert "Skipped 1 corrupt" in result.stderr


def test_a_picture_that_is_smaller_than_the_region_is_named(tmp_path):
    save(tmp_path / "1.png", page("5"))
    save(tmp_path / "2.png", page("68", shape=(100, 200)))
    assert "2.png: The region" in process("watch", tmp_path, "--roi", "0,0,320,240").stderr


def test_a_recording_on_standard_input(tmp_path):
    frames = list(map(jpeg, FRAMES))
    frames[5] = frames[5][:1500]
    (tmp_path / "a.mjpeg").write_bytes(b"".join(frames))
    with (tmp_path / "a.mjpeg").open() as file:
        result = process("watch", "-", "--json", stdin=file)
    assert texts(result.stdout) == ["42", "365", ""]
    assert "Skipped 1 corrupt" in result.stderr


@given(st.integers(1, 3000))
def test_jpegs_are_found_however_the_bytes_arrive(step):
    plain, thumbnail = jpeg(page("1", height=10, shape=(40, 40))), jpeg(np.zeros((8, 8), np.uint8))
    nested = plain[:2] + b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail + plain[2:]
    stream = io.BytesIO(b"junk\xff" + plain + b"\r\n--b\r\n" + nested + plain[:-9] + plain)
    assert list(mjpeg.split(lambda _: stream.read(step))) == [plain, nested, None, plain]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_stalled_read_and_systemd_is_told(watch, tmp_path, number):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0lenet5-{tmp_path.name}")
        systemd.settimeout(30)
        running = watch("-", stdin=subprocess.PIPE, NOTIFY_SOCKET=f"@lenet5-{tmp_path.name}")
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        running.stop(number)


def test_http_with_a_password_survives_drops_and_corrupt_frames(watch, camera):
    camera.login = "Basic " + base64.b64encode(b"ann:s3cret/1").decode()
    running = watch(
        camera.url.replace("//", "//ann:s3cret%2F1@") + "/video?key=s3cret", "--serve", 0
    )
    running.reads("42")
    camera.frame = camera.frame[:1500]
    running.wait(lambda: running.ask("/api/health")[1]["corrupt_frames"])
    camera.open = False
    running.wait(lambda: "source" in running.ask("/api/health")[1]["problems"])
    camera.show(page("7"))
    camera.open = True
    running.reads("7")
    assert running.texts == ["42", "7"]
    assert "s3cret" not in running.said + str(
        [running.ask(f"/api/{name}") for name in ("health", "events")]
    )


def test_http_with_a_digest_login(watch, camera):
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    answer = md5(f"{md5('ann:camera:s3cret')}:n1:{md5('GET:/video?size=2')}")  # RFC 2069.
    camera.challenge = 'Digest realm="camera", nonce="n1"'
    camera.admits = lambda authorization: f'response="{answer}"' in (authorization or "")
    watch(camera.url.replace("//", "//ann:s3cret@") + "/video?size=2").reads("42")


def test_an_address_of_single_pictures_is_polled(watch, camera):
    watch(camera.url + "/snapshot").reads("42")


@pytest.mark.parametrize(
    "url", ["rtsp://ann:s3/cret@127.0.0.1/a", "ftp://ann:s3cret@127.0.0.1", "ann:s3cret@127.0.0.1"]
)
def test_a_malformed_url_is_refused_without_being_repeated(url):
    assert "cret" not in process("watch", url, status=2).stderr


def test_rtsp_from_a_real_server_that_restarts(watch, tmp_path):
    probe = subprocess.run(
        ["sh", "-c", "/usr/bin/python3 -c 'from gi.repository import GstRtspServer'"],
        capture_output=True,
    )
    need(probe.returncode == 0, "GStreamer's RTSP server")
    port = free_port()
    running = watch(f"rtsp://ann:s3cret@127.0.0.1:{port}/stream")
    for text in ("42", "365"):
        picture = save(tmp_path / "a.jpg", np.dstack([page(text)] * 3))
        with subprocess.Popen(
            ["/usr/bin/python3", Path(__file__).with_name("rtsp_server.py"), str(port), picture]
        ) as server:
            try:
                wait_for(lambda: listens(port))
                running.reads(text)
            finally:
                server.kill()
    running.stop()
    assert "s3cret" not in running.said


def test_a_slow_reader_gets_the_newest_frame_and_a_hung_camera_is_reopened(monkeypatch):
    monkeypatch.setattr(live, "STALL", 0.3)
    taken, rushed, forever, health = (
        threading.Event(),
        threading.Event(),
        threading.Event(),
        Health(),
    )

    def camera(_wanted):
        yield lambda: 0
        taken.wait()
        yield from (lambda n=n: n for n in range(1, 100))
        rushed.set()
        forever.wait()

    frames = filter(None, live.Live("camera", camera, health).frames())
    assert next(frames).decode() == 0
    taken.set()
    rushed.wait()
    assert next(frames).decode() == 99
    assert next(frames).index >= 100
    assert health.to_dict()["reconnects"] == 1
    forever.set()


def test_a_usb_camera_is_set_up_and_a_silent_one_gets_advice(monkeypatch):
    told, grabs = {}, iter([True, False])
    stand_in = SimpleNamespace(
        isOpened=lambda: True,
        set=told.__setitem__,
        grab=lambda: next(grabs),
        retrieve=lambda: (True, np.zeros((4, 6, 3), np.uint8)),
        release=lambda: told.update(released=True),
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: stand_in)
    frames = capture.usb_frames("0", (800, 600), None, lambda: True)
    assert next(frames)().shape == (4, 6)
    with pytest.raises(Lenet5Error, match="watch picamera"):
        next(frames)
    assert told == {
        cv2.CAP_PROP_FRAME_WIDTH: 800,
        cv2.CAP_PROP_FRAME_HEIGHT: 600,
        cv2.CAP_PROP_AUTOFOCUS: 1,
        "released": True,
    }


class Picamera2:
    """A stand-in, written after picamera2 0.3's source. Its cable comes loose after two frames."""

    def __init__(self):
        self.camera_controls, self.calls = {"AfMode": (0, 2, 0)}, []

    def create_video_configuration(self, main, controls):
        return {
            "main": {**main, "size": tuple(side - side % 2 for side in main["size"])},
            "controls": controls,
        }

    def configure(self, configuration):
        self.configuration = configuration

    def camera_configuration(self):
        return self.configuration

    def capture_array(self, name, wait):
        self.calls.append("capture")
        if self.calls.count("capture") > 2:
            raise TimeoutError
        width, height = self.configuration[name]["size"]
        return np.pad(np.ones((height, width), np.uint8), ((0, height // 2), (0, -width % 64)))

    def __getattr__(self, name):
        return lambda: self.calls.append(name)


@pytest.mark.parametrize(
    ("focus", "controls"), [(None, {"AfMode": 2}), (25, {"AfMode": 0, "LensPosition": 4})]
)
def test_the_ribbon_camera_against_a_stand_in(monkeypatch, focus, controls):
    camera, modes = Picamera2(), SimpleNamespace(Manual=0, Continuous=2)
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda: camera))
    monkeypatch.setitem(
        sys.modules, "libcamera", SimpleNamespace(controls=SimpleNamespace(AfModeEnum=modes))
    )
    frames = picamera.frames((101, 80), focus, lambda: True)
    for decode in islice(frames, 2):
        np.testing.assert_array_equal(decode(), np.ones((80, 100)))
    with pytest.raises(Lenet5Error, match="cable"):
        next(frames)
    assert camera.configuration["controls"].items() >= controls.items()
    assert camera.calls == ["start", *["capture"] * 3, "cancel_all_and_flush", "close"]
