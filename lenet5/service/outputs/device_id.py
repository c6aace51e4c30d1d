"""This device's name on a broker, where `--id` gives none.

Two services with one name would throw each other off the broker, and delete each other's sensors.
So the host's own name belongs to one service for good, and any other gets a longer one.
"""

import hashlib
import os
import re
import socket
import sqlite3
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import log
from lenet5.service.database import claim
from lenet5.service.settings import Settings
from lenet5.service.state import State, noted_in, source_name, state_home
from lenet5_common import atomic


class DeviceId:
    def __init__(self, settings: Settings, state: State, broker: str) -> None:
        self._lock: sqlite3.Connection | None = None
        self.name = settings.id or self._default(settings, state, broker)

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def _default(self, settings: Settings, state: State, broker: str) -> str:
        name, service = host_id(), _service(settings, state)
        own = f"{name}-{_digest(f'{service} {source_name(settings.source)}')[:4]}"
        kept = state.notes("broker").get("id")
        if kept and kept.startswith(f"{name}-"):
            return str(kept)
        try:
            is_ours = self._claim(state_home() / f"host-id-{_digest(broker)}", service, state)
        except Lenet5Error:  # Another service holds it just now.
            is_ours = False
        except (OSError, RuntimeError, sqlite3.Error):  # There is no home folder to agree in.
            is_ours = True
        if is_ours:
            return name
        self.close()
        state.notes("broker")["id"] = own
        log.warning("Another service is %s, so this one is %s. --id names it.", name, own)
        return own

    def _claim(self, file: Path, service: str, state: State) -> bool:
        """`file` names the service that has the host's id on one broker."""
        self._lock = claim(file)
        had_it = host_id() in state.notes("sensors")
        if file.exists():
            return file.read_text() == service
        # Another service may have announced it, and not have been started since an upgrade.
        others = (path for path in state_home().glob("*.sqlite") if path != state.path)
        if not had_it and any(host_id() in noted_in(path, "sensors") for path in others):
            return False
        atomic.write_file(file, service.encode())
        return True


def host_id() -> str:
    """Every new Pi is called raspberrypi, so its name alone would not tell two apart."""
    machine = Path("/etc/machine-id")
    digest = hashlib.sha256(b"lenet5" + (machine.read_bytes() if machine.exists() else b""))
    return f"{re.sub(r'[^A-Za-z0-9_-]', '-', socket.gethostname())[:40]}-{digest.hexdigest()[:6]}"


def _service(settings: Settings, state: State) -> str:
    """A service stays the same while its config does. Runs over recordings all count as one."""
    place = settings.config or state.path
    return _digest(str(place.resolve())) if place else "recordings"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
