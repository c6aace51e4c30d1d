"""A bounded queue in front of a writer that may be slow, or fail for a while."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from edge_runtime.watch.health import Health, log

_RETRY = 1.0  # Seconds.
_PATIENCE = 5.0  # Seconds without progress after which the end of a file stops waiting.


class Background:
    """Items are written in order. When the queue is full, the oldest is dropped and counted."""

    def __init__(self, name: str, write: Callable[[Any], None], size: int, health: Health) -> None:
        self.closed = False
        self._name, self._write, self._health = name, write, health
        self._waiting: deque[Any] = deque(maxlen=size)
        self._writing = False
        self._changed = threading.Condition()
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def put(self, item: Any) -> None:
        with self._changed:
            full = len(self._waiting) == self._waiting.maxlen
            self._waiting.append(item)
            self._changed.notify_all()
        if full:
            self._health.count("dropped_events")
            self._health.report(
                self._name, f"The {self._name} is too far behind, and loses its oldest events."
            )

    def drain(self, deadline: float | None) -> bool:
        with self._changed:
            while left := len(self._waiting) + self._writing:
                if not self._changed.wait(
                    _PATIENCE if deadline is None else deadline - time.monotonic()
                ):
                    log.warning("The %s did not take its last %d events.", self._name, left)
                    return False
        return True

    def _work(self) -> None:
        while True:
            with self._changed:
                self._writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting)
                item, self._writing = self._waiting.popleft(), True
            while not self.closed and not self._written(item):
                time.sleep(_RETRY)

    def _written(self, item: Any) -> bool:
        try:
            self._write(item)
        except BrokenPipeError:
            self.closed = True
        except OSError as error:
            self._health.count("output_errors")
            self._health.report(
                self._name, f"Cannot write the {self._name}: {error.strerror}. Its events wait."
            )
            return False
        self._health.report(self._name, None)
        return True
