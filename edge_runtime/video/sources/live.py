"""A camera on its own thread: always its newest frame, and opened again whenever it fails."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import Health
from edge_runtime.video.sources.failures import unexpected
from edge_runtime.video.sources.frame import Decode, Frame

STALL = 8.0  # Seconds without a frame after which a camera is given up, even inside a call.
BROKEN = 2.0  # Seconds of nothing but broken frames after which a camera counts as away.
_BACK_OFF = (0.25, 10.0)  # Seconds before the first try, and at most.
_STALE = 0.25  # Seconds. A frame is kept at least this often, in case no other follows.

Wanted = Callable[[], bool]
# The call loads the camera's libraries, and may take any time. Its generator opens the camera and
# yields once a frame, or None for a frame that is not wanted. That must keep up with STALL.
Camera = Callable[[Wanted], Generator[Decode | None, None, None]]


class Live:
    live, stills = True, False

    def __init__(
        self,
        name: str,
        camera: Camera,
        health: Health,
        must_open: bool = False,
        reopens: bool = True,
        stall: float | None = None,
    ) -> None:
        """With `must_open`, a camera that has never given a frame ends the service."""
        self.name, self.stall = name, stall or STALL
        self._camera, self._health = camera, health
        self._must_open, self._reopens = must_open, reopens
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None
        self._newest: Frame | None = None
        self._failure: str | None = None
        self._count, self._heard_at, self._kept_at = 0, 0.0, 0.0
        self._waiting, self._broken_since = False, math.inf

    def frames(self) -> Generator[Frame | None, None, None]:
        pause, self._newest = _BACK_OFF[0], None
        untold, has_failed = list[str | None](), False
        try:
            while True:
                before = self._count
                yield from self._until_it_fails()
                if self._must_open and not self._count:
                    raise Lenet5Error(f"{self.name}: {self._failure}")
                if not self._reopens:
                    return
                # One failure is no outage, since cameras do miss a snapshot. If another follows,
                # the first is told too, because it has the cause.
                if self._count > before or not has_failed:
                    untold, has_failed = [self._failure], True
                else:
                    for failure in (*untold, self._failure):
                        self._health.report("source", f"{self.name}: {failure} Trying again.")
                    untold = []
                pause = _BACK_OFF[0] if self._count > before else min(2 * pause, _BACK_OFF[1])
                for _ in range(round(pause / _BACK_OFF[0])):
                    yield None
                    time.sleep(_BACK_OFF[0])
                self._health.count("reconnects")
        finally:
            self._worker = None

    def _until_it_fails(self) -> Iterator[Frame | None]:
        with self._changed:
            self._failure, self._heard_at = None, math.inf  # The worker starts the clock.
            self._broken_since = math.inf
            self._worker = threading.Thread(target=self._work, name="camera", daemon=True)
            self._worker.start()
        frame, working = None, False
        while frame or self._failure is None:
            with self._changed:
                self._waiting = True
                self._changed.wait_for(lambda: self._newest or self._failure, 0.25)
                frame, self._newest, self._waiting = self._newest, None, False
            if frame:
                working = True
                self._health.report("source", None)
                yield frame
            elif time.monotonic() - self._heard_at <= self.stall:
                if self._heard_at > self._broken_since + BROKEN:
                    working = False
                    self._health.report("source", f"{self.name} sends only broken frames.")
                yield from () if working else (None,)
            elif self._reopens:
                # A thread that hangs inside a driver cannot be stopped. It is left to end by itself.
                self._worker, self._failure = None, f"No frame came for {self.stall:g} seconds."
                self._health.report("source", f"{self.name}: {self._failure} Trying again.")
            else:
                self._health.report("source", f"No frame has come for {self.stall:g} seconds.")
                yield None
        if self._newest:
            frame, self._newest = self._newest, None
            yield frame

    def _wanted(self) -> bool:
        if self._worker is not threading.current_thread():
            raise Lenet5Error("The camera was closed.")
        return self._waiting or time.monotonic() - self._kept_at > _STALE

    def _work(self) -> None:
        me, failure = threading.current_thread(), "The stream ended."
        try:
            with closing(self._camera(self._wanted)) as frames:
                self._heard_at = time.monotonic()
                for decode in frames:
                    with self._changed:
                        if self._worker is not me:
                            return
                        self._keep(decode)
        except Lenet5Error as error:
            failure = str(error)
        except Exception as error:  # Whatever a driver raises, the camera gets another try.
            failure = unexpected(error)
        with self._changed:
            if self._worker is me:
                self._failure = failure
                self._changed.notify()

    def _keep(self, decode: Decode | None) -> None:
        self._heard_at = time.monotonic()
        self._broken_since = math.inf if decode else min(self._broken_since, self._heard_at)
        if decode:
            self._kept_at = self._heard_at
            self._newest = Frame(self.name, self._count, self._heard_at, datetime.now(UTC), decode)
            self._changed.notify()
        self._count += 1
        self._health.count("frames")
