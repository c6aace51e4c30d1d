"""`lenet5 watch` through 100,000 frames, while its camera and its broker are killed and restarted.

Then the broker stays away, and the service itself is killed again and again.

python -m benchmarks.soak
"""

import json
import multiprocessing
import random
import re
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cv2

from benchmarks.broker import Broker, Listener, free_port, wait_for
from demo.pages import page

NUMBERS = [str(100 + 37 * index % 900) for index in range(97)]
RATE, FRAMES_EACH, HOLD = 400, 240, 0.25  # Frames a second, frames of a number, seconds.
MOST_GROWTH = 5  # Megabytes.


def camera(port: int, shown: Any) -> None:
    """Serve MJPEG. `shown` counts the numbers that were sent in full, and outlives a kill."""
    with (
        suppress(ConnectionError),
        socket.create_server(("127.0.0.1", port)) as server,
        server.accept()[0] as client,
    ):
        client.recv(4096)
        client.sendall(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n"
        )
        for index in count(shown.value):
            jpeg = cv2.imencode(
                ".jpg", page(NUMBERS[index % len(NUMBERS)], height=28, shape=(120, 160))
            )[1]
            for _ in range(FRAMES_EACH):
                client.sendall(
                    b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg.tobytes() + b"\r\n"
                )
                time.sleep(1 / RATE)
            shown.value = index + 1


class Rig:
    def __init__(self, folder: Path) -> None:
        self.broker, self.shown = Broker(folder), multiprocessing.RawValue("i", 0)
        self.listener, self.log = Listener(self.broker.port), folder / "log.jsonl"
        self._camera_port, self._page_port = free_port(), free_port()
        self.state = folder / "state.sqlite"
        self.start_camera()
        self.start_service()
        wait_for(lambda: self.listener.on("/event"))

    def start_service(self) -> None:
        command = [
            sys.executable,
            "-m",
            "lenet5",
            "watch",
            f"http://127.0.0.1:{self._camera_port}/",
        ]
        command += ["--hold", str(HOLD), "--log", str(self.log), "--serve", str(self._page_port)]
        command += ["--mqtt", f"mqtt://127.0.0.1:{self.broker.port}", "--state", str(self.state)]
        self.service = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def logged(self) -> list[str]:
        return self.log.read_text().splitlines()

    def received(self) -> list[str]:
        return list(dict.fromkeys(self.listener.on("/event")))  # QoS 1 may repeat one.

    def stored(self) -> list[str]:
        with closing(sqlite3.connect(self.state)) as database:
            rows = database.execute("SELECT json FROM events ORDER BY id")
            return [json.dumps(json.loads(text)) for (text,) in rows]

    def start_camera(self) -> None:
        self.camera = multiprocessing.Process(
            target=camera, args=(self._camera_port, self.shown), daemon=True
        )
        self.camera.start()

    def health(self) -> dict[str, Any]:
        with urllib.request.urlopen(f"http://127.0.0.1:{self._page_port}/api/health") as response:
            return json.load(response)

    def megabytes(self) -> float:
        return (
            int(
                re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.service.pid}/status").read_text())[
                    0
                ]
            )
            / 1000
        )

    def round(self, until: int) -> None:
        """Kill the camera, then the broker, and run up to that many frames."""
        self.camera.kill()
        self.camera.join()
        time.sleep(0.5)
        self.start_camera()
        self.broker.kill()
        time.sleep(3)
        self.broker.start()
        wait_for(lambda: (now := self.health())["ok"] and now["frames"] >= until, 600)

    def kill_service(self, after: float) -> None:
        """Kill it that many seconds after its next event, and start it again."""
        self.start_camera()
        before = len(self.logged())
        wait_for(lambda: len(self.logged()) > before, 120)
        time.sleep(after)
        self.service.kill()
        self.service.wait()
        self.camera.kill()
        self.camera.join()
        self.start_service()


def outages(rig: Rig, frames: int, kills: int) -> bool:
    memory = []
    for done in range(1, kills + 1):
        rig.round(frames * done // kills)
        memory.append(rig.megabytes())
    rig.camera.kill()
    time.sleep(5)
    health, logged = rig.health(), rig.logged()
    expected = [NUMBERS[index % len(NUMBERS)] for index in range(rig.shown.value)]
    read = ["".join(line["text"] for line in json.loads(row)["lines"]) for row in logged]
    all_read, all_sent = read[: len(expected)] == expected, rig.received() == logged
    growth = max(memory) - memory[0]
    click.echo(f"{health['frames']} frames, {health['frames_read']} of them read.")
    click.echo(f"{len(expected)} numbers shown; each was read, in order: {all_read}.")
    click.echo(f"{len(logged)} events logged; each reached the broker, in order: {all_sent}.")
    click.echo(f"{memory[0]:.1f} MB after the first round, and {growth:.2f} MB more at most.")
    return all_read and all_sent and growth < MOST_GROWTH


def deaths(rig: Rig, kills: int) -> bool:
    """The log is the witness. A kill may come between the state and the log, so it may lack one."""
    rig.broker.kill()
    before, rng = len(rig.logged()), random.Random(0)
    for _ in range(kills):
        rig.kill_service(after=rng.choice([0, rng.uniform(0, 2)]))
    rig.broker.start()
    with suppress(TimeoutError):
        wait_for(lambda: rig.received() == rig.stored(), 60)
    logged, received = rig.logged(), iter(rig.received())
    kept = all(event in received for event in logged) and rig.received() == rig.stored()
    click.echo(
        f"{len(logged) - before} events logged while the broker was away and the service was "
        f"killed {kills} times; each reached the broker, in order: {kept}."
    )
    return kept


@click.command(help=__doc__)
@click.option("--frames", default=100_000)
@click.option("--kills", default=20, help="Of the camera and of the broker.")
@click.option("--service-kills", default=20)
def main(frames: int, kills: int, service_kills: int) -> None:
    with TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        try:
            passed = [outages(rig, frames, kills), deaths(rig, service_kills)]
        finally:
            rig.service.terminate()
            rig.service.wait()
            rig.broker.kill()
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
