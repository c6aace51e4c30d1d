"""Telling systemd that the service has started, and that its loop still turns (see sd_notify)."""

import math
import os
import socket
import time
from contextlib import suppress


class Watchdog:
    def __init__(self) -> None:
        self._address = os.environ.get("NOTIFY_SOCKET", "")
        self._interval = min(1.0, int(os.environ.get("WATCHDOG_USEC", 10**7)) / 4e6)
        self._fed_at = -math.inf

    def feed(self) -> None:
        if time.monotonic() - self._fed_at >= self._interval:
            self._fed_at = time.monotonic()
            self.notify("WATCHDOG=1")

    def notify(self, state: str) -> None:
        if self._address:
            address = "\0" + self._address[1:] if self._address[0] == "@" else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(state.encode(), socket.MSG_DONTWAIT, address)
