"""A bounded queue in front of an output that may be slow, or fail for a while."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import Health, log
from edge_runtime.video.sources.failures import unexpected
from lenet5.service.outputs.output import Output

_RETRY = 1.0  # Seconds.
_PATIENCE = 5.0  # Seconds without progress after which the end of a file stops waiting.


class Background:
    """Items are written in order. When the queue is full, the oldest is dropped and counted."""

    def __init__(self, output: Output, health: Health) -> None:
        self.output, self._name, self._health = output, output.name, health
        self.failed = False  # Whether it has ever raised an error that nobody foresaw.
        self._waiting: deque[Any] = deque(maxlen=output.backlog)
        self._writing = False
        self._changed = threading.Condition()
        threading.Thread(target=self._work, name=output.name, daemon=True).start()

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

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report whatever the output raises, so that it ends neither its thread nor reading."""
        try:
            yield
        except Exception as error:
            self.failed = True
            self._health.count("output_errors")
            self._health.report(self._name, f"The {self._name} has a fault. {unexpected(error)}")

    def _work(self) -> None:
        while True:
            with self._changed:
                self._writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting)
                item, self._writing = self._waiting.popleft(), True
            with self.guarded():
                while not self._written(item):
                    time.sleep(_RETRY)

    def _written(self, item: Any) -> bool:
        try:
            self.output.write(item)
        except (OSError, Lenet5Error) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            self._health.count("output_errors")
            self._health.report(
                self._name, f"Cannot write the {self._name}: {reason}. Its events wait."
            )
            return False
        except Exception:  # It would most likely fail again, and hold up all that follow.
            self._health.count("dropped_events")
            raise
        self._health.report(self._name, None)
        return True
