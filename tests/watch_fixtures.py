import json
import os
import re
import signal
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest
from helpers import COMMAND, need, rows

from benchmarks.broker import MOSQUITTO, Broker, wait_for
from demo.pages import page


class Camera(ThreadingHTTPServer):
    """MJPEG over HTTP. Set `frame` to show something else, or to None to fall silent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Stream)
        self.url, self.login, self.open = f"http://127.0.0.1:{self.server_port}", None, True
        self.challenge, self.snapshot_type = 'Basic realm="camera"', "image/jpeg"
        self.pause = 0.04  # Seconds between frames.
        self.show(page("42"))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def show(self, picture, suffix=".jpg"):
        self.frame = cv2.imencode(suffix, picture)[1].tobytes()

    def admits(self, authorization):
        return authorization == self.login

    def handle_error(self, *_):
        pass


class Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        allowed, single = (
            self.server.admits(self.headers["Authorization"]),
            self.path == "/snapshot",
        )
        self.send_response(200 if allowed else 401)
        self.send_header("WWW-Authenticate", self.server.challenge)
        if kind := self.server.snapshot_type if single else "multipart/x-mixed-replace; boundary=b":
            self.send_header("Content-Type", kind)
        self.end_headers()
        while allowed and self.server.open:
            if frame := self.server.frame:
                self.wfile.write(
                    frame
                    if single
                    else b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + frame + b"\r\n"
                )
            if single:
                return
            time.sleep(self.server.pause)

    def log_message(self, *_):
        pass


class Watch:
    """`lenet5 watch` or `review` as a process."""

    def __init__(self, name, arguments, variables, stdin):
        self._out, self._err = name.with_suffix(".out"), name.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [*COMMAND, *map(str, arguments)]
            self.process = subprocess.Popen(
                command, stdin=stdin, stdout=out, stderr=err, env={**os.environ, **variables}
            )

    @property
    def said(self):
        return self._out.read_text() + self._err.read_text()

    @property
    def texts(self):
        return [
            " ".join(line["text"] for line in row["lines"]) for row in rows(self._out.read_text())
        ]

    @property
    def url(self):
        return (
            "http://127.0.0.1:"
            + self.wait(lambda: re.findall(r"page is at \S+:(\d+)", self.said))[0]
        )

    def wait(self, condition):
        try:
            return wait_for(lambda: condition() or self._check_for_crash())
        except TimeoutError:
            pytest.fail(self.said)

    def _check_for_crash(self):
        assert "Traceback" not in self.said

    def reads(self, text):
        self.wait(lambda: self.texts[-1:] == [text])

    def ask(self, path, method="GET", body=None, **headers):
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **headers}
        try:
            with urllib.request.urlopen(
                urllib.request.Request(self.url + path, content, headers, method=method)
            ) as answer:
                is_json = answer.headers.get_content_type() == "application/json"
                return answer.status, json.load(answer) if is_json else answer.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(10) == 0
        assert "Traceback" not in self.said


@pytest.fixture
def camera():
    with Camera() as server:
        yield server
        server.open = False
        server.shutdown()


@pytest.fixture
def watch(tmp_path):
    started = []

    def start(*arguments, stdin=subprocess.DEVNULL, command="watch", **variables):
        arguments = [command, *arguments, *["--json"] * (command == "watch")]
        started.append(Watch(tmp_path / f"watch{len(started)}", arguments, variables, stdin))
        return started[-1]

    yield start
    for one in started:
        one.process.kill()
        one.process.wait()


@pytest.fixture
def start_broker(tmp_path):
    need(MOSQUITTO, "mosquitto")
    started = []
    yield lambda more="": started.append(Broker(tmp_path, more)) or started[-1]
    for broker in started:
        broker.kill()
