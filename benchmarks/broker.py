"""A real Mosquitto on loopback, and a listener that misses nothing. The tests use them too."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt import client as paho

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH')}:/usr/sbin")


def wait_for(condition: Callable[[], Any], seconds: float = 30) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    """It saves its state after every change, so what it has acknowledged outlives a kill."""

    def __init__(self, folder: Path, more: str = "") -> None:
        self.port, self._config = free_port(), folder / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\nmax_queued_messages 0\n"
            f"persistence true\npersistence_location {folder}/\nautosave_interval 1\nautosave_on_changes true\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n{more}"
        )
        self.start()

    def start(self) -> None:
        self._process = subprocess.Popen(
            [str(MOSQUITTO), "-c", self._config], stderr=subprocess.DEVNULL
        )
        wait_for(lambda: listens(self.port))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


class Listener:
    def __init__(self, port: int, name: str = "listener") -> None:
        """The broker keeps messages for a `name` that it has seen."""
        self.messages: list[tuple[str, str]] = []
        subscribed: list[bool] = []
        version: Any = (
            [paho.CallbackAPIVersion.VERSION2] if hasattr(paho, "CallbackAPIVersion") else []
        )
        self.client = paho.Client(*version, client_id=name, clean_session=False)  # type: ignore[misc]
        self.client.on_message = lambda _c, _d, m: self.messages.append(
            (m.topic, m.payload.decode())
        )
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe("#", 1)
        self.client.loop_start()
        wait_for(lambda: subscribed)
        self.client.publish("listener", "ready", qos=1, retain=True)  # Makes the broker save.

    def on(self, ending: str) -> list[str]:
        return [payload for topic, payload in self.messages if topic.endswith(ending)]

    def close(self) -> None:
        self.client.disconnect()
