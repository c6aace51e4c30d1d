"""The loop that joins a source, the watcher and the outputs."""

import logging
import threading
import time
from collections import deque

from edge_runtime.errors import Lenet5Error
from edge_runtime.watch.event import Event
from edge_runtime.watch.health import Health
from edge_runtime.watch.outputs import Outputs
from edge_runtime.watch.outputs.output import Pictures
from edge_runtime.watch.settings import HOLD, Settings
from edge_runtime.watch.sources import open_source
from edge_runtime.watch.sources.frame import CorruptFrameError, Frame
from edge_runtime.watch.systemd import Watchdog
from edge_runtime.watch.watcher import Watcher

_CALM_PAUSE = 0.08  # Seconds between frames that are taken from a live source while nothing moves.
_RECENT = 50

log = logging.getLogger("lenet5")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.health = settings, Health()
        self.source = open_source(settings, self.health)
        hold = (0 if self.source.stills else HOLD) if settings.hold is None else settings.hold
        self.watcher = Watcher(settings, hold, self.health)
        self.outputs = Outputs(settings, self.health)
        self.latest: dict[str | None, Event] = {}
        self.recent: deque[Event] = deque(maxlen=_RECENT)
        self.stop = threading.Event()
        self.shown_until = 0.0  # Until then a page wants fresh pictures, whatever --every says.
        self._watchdog, self._started = Watchdog(), False

    def run(self) -> None:
        """Read until the source ends or `stop` is set."""
        log.info("Watching %s with the %s engine.", self.source.name, self.watcher.engine.name)
        self._watchdog.notify("READY=1")
        began = time.monotonic()
        for frame in self.source.frames():
            self._watchdog.feed()
            self.outputs.set_available(frame is not None)
            if frame:
                self._take(frame)
            pause = 0.0
            if self.source.live and not self.watcher.restless:
                pause = _CALM_PAUSE
            elif frame and self.settings.serve and not self.source.live:  # Play it for the page.
                pause = frame.clock - (time.monotonic() - began)
            if self.stop.wait(pause):
                return
        if not self._started:
            raise Lenet5Error(
                f"{self.source.name} gave no whole frame. Check that it plays elsewhere."
            )
        if self.settings.serve and not self.source.live:
            log.info("%s has ended. The page stays up until Ctrl-C.", self.source.name)
            while not self.stop.wait(0.5):
                self._watchdog.feed()

    def close(self, seconds: float | None) -> bool:
        """Give the outputs that long to finish. Returns whether they all did."""
        self._watchdog.notify("STOPPING=1")
        self.stop.set()
        return self.outputs.close(seconds)

    def _take(self, frame: Frame) -> None:
        due = self.watcher.due(frame.clock)
        if not due and time.monotonic() > self.shown_until:
            return
        try:
            grey = frame.decode()
        except CorruptFrameError as error:
            self.health.count("corrupt_frames")
            self.health.report("decoder", f"Skipping what cannot be decoded: {error}")
            return
        self.health.report("decoder", None)
        if not due:
            self.watcher.show(grey)
            return
        try:
            for region, reading, upright in self.watcher.see(frame.clock, grey):
                event = Event(frame.source, region, frame.index, frame.time, reading)
                self.latest[region] = event
                self.recent.append(event)
                self.health.count("events")
                self.outputs.send(event, Pictures(upright, self.watcher.cutouts(region, reading)))
        except Lenet5Error as error:
            if not self._started:
                raise
            # The frames have changed their size.
            self.health.report("region", f"Skipping {frame.source}: {error}")
        else:
            self._started = True
            self.health.report("region", None)
