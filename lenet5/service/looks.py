"""A camera that is opened for each look, with its lamp on, and left alone in between."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from edge_runtime.video.health import Health
from edge_runtime.video.sources.frame import Frame, FrameSource
from edge_runtime.video.sources.live import Live
from lenet5.service.lamp import Lamp
from lenet5.service.settings import Settings

_SELDOM = 10  # Seconds between looks from which a camera is closed in between.
_LIT_EVERY = 60  # Seconds between looks, where there is a lamp and no `every`.
_SETTLE = 1.5  # Seconds for a camera's exposure to follow its lamp, or its opening.
_LONGEST_LOOK = 60.0  # Seconds. A display that cycles shows each screen within this.
_LONGEST_TRY = 30.0  # Seconds for which a camera that gives nothing is tried.
_TICK = 1.0  # Seconds between two signs of life while it rests.


class Looks:
    live, stills = True, False

    def __init__(
        self,
        camera: Live,
        every: float,
        lamp: Lamp | None,
        is_busy: Callable[[], bool],
        settles: bool,
    ) -> None:
        """A look lasts while `is_busy`. A camera that `settles` starts its exposure when it is opened."""
        self.name, self._camera, self._every = camera.name, camera, every
        self._lamp, self._is_busy, self._settles = lamp, is_busy, settles
        self.wake = threading.Event()  # Set it for a look at once.
        self._switching, self._closed = threading.Lock(), False
        self.count = 0  # Of the looks so far.

    def frames(self) -> Iterator[Frame | None]:
        while True:
            due = time.monotonic() + self._every
            self.count += 1
            self.wake.clear()
            try:
                self._light(True)
                yield from self._look()
            finally:
                self._light(False)
            while (left := due - time.monotonic()) > 0 and not self.wake.wait(min(left, _TICK)):
                yield None
                self._light(False)  # In case that has failed.

    def close(self) -> None:
        """Switch the lamp off for good, from any thread."""
        self._closed = True
        self._light(False)

    def _light(self, on: bool) -> None:
        with self._switching:
            if self._lamp:
                self._lamp.set(on and not self._closed)

    def _look(self) -> Iterator[Frame | None]:
        if self._lamp and not self._settles:
            time.sleep(_SETTLE)
        began, first = time.monotonic(), None
        with closing(self._camera.frames()) as frames:
            for frame in frames:
                first = first or (frame and frame.clock)
                is_ready = frame and first and frame.clock >= first + _SETTLE * self._settles
                yield frame if is_ready else None
                if is_ready and not self._is_busy():
                    return
                if time.monotonic() > began + (_LONGEST_LOOK if first else _LONGEST_TRY):
                    return


def resting(
    source: FrameSource, settings: Settings, health: Health, is_busy: Callable[[], bool]
) -> FrameSource:
    """A camera rests between looks if it has a lamp, is asked over HTTP, or is seldom looked at."""
    lamp, every, is_http = settings.lamp, settings.every, settings.source.startswith("http")
    rests = lamp is not None or every >= _SELDOM or (every > 0 and is_http)
    if not (rests and isinstance(source, Live)) or settings.source == "-":
        return source
    light = None if lamp is None else Lamp(lamp, health)
    return Looks(source, every or _LIT_EVERY, light, is_busy, settles=not is_http)
