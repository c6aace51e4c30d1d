import base64
import hashlib
import io
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import need, process, rows, save
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.broker import free_port, listens, wait_for
from demo.pages import page, write_clip
from edge_runtime import Lenet5Error
from edge_runtime.video.address import parse_address
from edge_runtime.video.health import Health
from edge_runtime.video.sources import http, live, mjpeg
from edge_runtime.video.sources.failures import secrets_hidden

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


def over_http(url):
    return closing(http.frames(parse_address(url, ["http"], "camera"), Health(), lambda: True))


@pytest.mark.parametrize("method", [1, 2], ids=["basic", "digest"])
def test_logins_against_motion(watch, camera, tmp_path, method):
    program, port = need(shutil.which("motion"), "motion"), free_port()
    (tmp_path / "motion.conf").write_text(
        f"netcam_url {camera.url}/video\nwidth 320\nheight 240\n"
        f"stream_port {port}\nstream_localhost on\nstream_maxrate 10\nstream_quality 90\n"
        f"stream_auth_method {method}\nstream_authentication ann:s3cret\nwebcontrol_port 0\n"
        f"text_right .\nmovie_output off\ntarget_dir {tmp_path}\n"
    )
    with subprocess.Popen([program, "-n", "-c", tmp_path / "motion.conf"]) as motion:
        try:
            wait_for(lambda: listens(port))
            watch(f"http://ann:s3cret@127.0.0.1:{port}/stream").reads("42")
            with over_http(f"http://ann:s3cret@127.0.0.1:{port}/current") as frames:
                assert [decode().shape for decode in islice(frames, 3)] == [(240, 320)] * 3
            wrong = over_http(f"http://ann:guess@127.0.0.1:{port}/stream")
            with wrong as frames, pytest.raises(Lenet5Error, match=r"401.*password"):
                next(frames)
        finally:
            motion.kill()


def test_an_address_of_single_pictures_is_polled(watch, camera):
    running = watch(camera.url + "/snapshot")
    running.reads("42")
    camera.show(page("7"))
    running.reads("7")


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [
        *((".jpg", kind) for kind in ("image/jpg", "application/octet-stream", "text/html", None)),
        *((suffix, "image/jpeg") for suffix in (".png", ".bmp", ".tiff", ".webp", ".pgm")),
        (".png", "image/png"),
    ],
)
def test_a_snapshot_may_have_any_picture_type_and_content_type(camera, suffix, kind):
    camera.snapshot_type = kind
    with over_http(camera.url + "/snapshot") as frames:
        for text in ("42", "365"):
            camera.show(page(text), suffix)
            assert np.abs(next(frames)() - page(text).astype(int)).mean() < 0.5


def test_a_frame_is_handed_over_without_waiting_for_the_next(camera):
    camera.pause = 2 * http.TIMEOUT
    with over_http(camera.url) as frames:
        assert next(frames)().shape == (240, 320)


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("/snapshot", b"\n<!DOCTYPE html><html>", "a web page"),
        ("/snapshot", b'{"error": "log in"}', "no picture"),
        ("/snapshot", None, "no picture"),
        ("/video", None, "silent for"),
    ],
)
def test_an_address_without_pictures_says_what_it_gives(camera, monkeypatch, path, content, words):
    monkeypatch.setattr(http, "TIMEOUT", 1)
    camera.frame = content
    with over_http(camera.url + path) as frames, pytest.raises(Lenet5Error, match=words):
        next(frames)


def test_a_refused_connection_is_named_without_the_url():
    url = f"http://127.0.0.1:{free_port()}/video?key=s3cret"
    with over_http(url) as frames, pytest.raises(Lenet5Error) as caught:
        next(frames)
    assert str(caught.value) == "No connection (Connection refused)."


@pytest.mark.parametrize(
    "rest",
    ["ann:s3%20cret@127.0.0.1/a", "127.0.0.1/a?pwd=s3%20cret", "127.0.0.1/u=ann;pwd=s3%20cret/a"],
)
@pytest.mark.parametrize("quoted", ["{url}", "'s3 cret'", "s3%20cret", "/a?pwd=s3+cret"])
def test_an_unexpected_error_is_quoted_without_the_secrets(rest, quoted):
    address = parse_address(f"http://{rest}", ["http"], "camera")
    with pytest.raises(Lenet5Error) as caught, secrets_hidden(address):
        raise ValueError("cannot parse " + quoted.format(url=address.url))
    assert re.search(r"ValueError in test_sources.py, line \d+: cannot parse", str(caught.value))
    assert "cret" not in str(caught.value)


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


def test_loading_a_library_is_no_stall(monkeypatch):
    monkeypatch.setattr(live, "STALL", 0.3)
    loaded = threading.Event()

    def camera(_wanted):
        loaded.wait()
        return (decode for decode in [lambda: 42])

    frames = live.Live("camera", camera, Health(), must_open=True).frames()
    assert list(islice(frames, 4)) == [None] * 4  # Each stands for a quarter of a second.
    loaded.set()
    assert next(filter(None, frames)).decode() == 42


def test_an_unexpected_error_of_a_local_camera_is_quoted():
    def camera(_wanted):
        yield {}["brightness"]

    with pytest.raises(Lenet5Error, match=r"KeyError in test_sources.py, line \d+: 'brightness'"):
        list(live.Live("camera", camera, Health(), must_open=True).frames())


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has V4L2.")
@pytest.mark.parametrize(
    ("source", "words"), [(9999, "not plugged in"), ("/dev/null", "not a camera")]
)
def test_a_wrong_usb_camera_says_what_it_is(source, words):
    """tests/systems/camera.sh has the cameras that work."""
    assert words in process("watch", source, status=1).stderr
