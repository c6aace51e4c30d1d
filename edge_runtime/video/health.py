"""What the service knows about itself, for the log, the page and Prometheus."""

import logging
import threading
import time
from typing import Any

COUNTERS = {
    "frames": "Frames that the source gave",
    "frames_read": "Frames that went through the reader",
    "corrupt_frames": "Frames that could not be decoded",
    "reconnects": "Times that the source was opened again",
    "events": "Changes of a steady reading",
    "refused": "Readings that a range or a meter's rules refused",
    "dropped_events": "Events that an output lost, by a full queue or a fault",
    "output_errors": "Writes that failed",
}

log = logging.getLogger("lenet5")


class Health:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts = dict.fromkeys(COUNTERS, 0)
        self._problems: dict[str, str] = {}
        self._started = time.monotonic()

    def count(self, name: str, more: int = 1) -> None:
        with self._lock:
            self._counts[name] += more

    def report(self, part: str, problem: str | None) -> None:
        """Set or clear the problem of a part. Only a change is logged, so that logs stay small."""
        with self._lock:
            before = self._problems.pop(part, None)
            if problem:
                self._problems[part] = problem
        if problem != before:
            log.warning("%s", problem or f"The {part} works again.")

    def to_dict(self) -> dict[str, Any]:
        with self._lock:
            return {
                "ok": not self._problems,
                "problems": dict(self._problems),
                "uptime_seconds": round(time.monotonic() - self._started, 1),
                **self._counts,
            }

    def to_prometheus(self) -> str:
        now = self.to_dict()
        rows = [(f"{name}_total", "counter", text, now[name]) for name, text in COUNTERS.items()]
        rows += [
            ("healthy", "gauge", "1 while no part has a problem", int(now["ok"])),
            ("source_up", "gauge", "1 while frames come", int("source" not in now["problems"])),
            ("uptime_seconds", "gauge", "Time since the start", now["uptime_seconds"]),
        ]
        return "".join(
            f"# HELP lenet5_{name} {text}.\n# TYPE lenet5_{name} {kind}\nlenet5_{name} {value}\n"
            for name, kind, text, value in rows
        )
