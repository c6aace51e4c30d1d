"""The loop that joins a source, the watcher, the state and the outputs."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.watch.health import Health
from edge_runtime.watch.sources import open_source
from edge_runtime.watch.sources.frame import CorruptFrameError, Frame, FrameSource
from edge_runtime.watch.sources.live import BROKEN
from lenet5.documents.form import FormReader
from lenet5.editing.draft import Draft
from lenet5.region import Layout
from lenet5.watch.event import Change, Event
from lenet5.watch.folders import Followed, Stills, check_followable, holds_pictures
from lenet5.watch.outputs import Outputs
from lenet5.watch.outputs.output import Pictures
from lenet5.watch.placing import Placer
from lenet5.watch.settings import HOLD, Settings
from lenet5.watch.state import open_state
from lenet5.watch.systemd import Watchdog
from lenet5.watch.watcher import Watcher

_CALM_PAUSE = 0.08  # Seconds between frames that are taken from a live source while nothing moves.
_RECENT = 50
_SILENCE = 4.0  # Seconds without a frame after which the page calls its numbers old.
_SIGHT = ("source", "decoder", "region", "alignment")  # While one fails, readings are old.
_OTHER_PARTS = ("alignment", "meter", "sheet")  # Of health, which the watcher tells of.
_CLOSING = 0.3  # Seconds that the state gets after a signal. It is sound even if cut short.

log = logging.getLogger("lenet5")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.health = settings, Health()
        self.source: FrameSource
        if settings.follow:
            folder = check_followable(settings.source)
            self.state = open_state(settings, True, self.health)
            self.source = Followed(folder, self.health, self.state.notes("followed"))
        elif holds_pictures(settings.source):
            self.source = Stills(Path(settings.source), self.health)
            self.state = open_state(settings, False, self.health)
        else:
            self.source = open_source(settings.source, settings.size, settings.focus, self.health)
            self.state = open_state(settings, self.source.live, self.health)
        hold = (0 if self.source.stills else HOLD) if settings.hold is None else settings.hold
        self.watcher = Watcher(settings, hold, self.health, self.state.notes)
        self.outputs = Outputs(settings, self.health, self.state)
        self.latest: dict[str | None, Event] = {}  # Of this run: an older one may be long gone.
        self.recent = deque(self.state.recent(_RECENT), _RECENT)
        self.last_shown = {  # Of each region, the last event in which it showed something.
            part.region: part for event in self.recent for part in event.parts() if part.text
        }
        self.stop = threading.Event()
        self._frame_at, self._ended = time.monotonic(), False
        self._shown_until = 0.0  # Until then a page wants fresh pictures, whatever --every says.
        self.skipped = False  # Whether a file, or a part of a recording, was left unread.
        self._watchdog, self._started = Watchdog(), False
        self._broken_since: float | None = None
        self._seeing, self._out = threading.Lock(), set[str]()

    @property
    def engine(self) -> str:
        return self.watcher.model(self.watcher.layout.regions[0])[0].name

    @property
    def layout(self) -> Layout:
        return self.watcher.layout

    @property
    def placer(self) -> Placer:
        return self.watcher.placer

    @property
    def blindness(self) -> str | None:
        """Why the picture and all readings are old, if they are."""
        problems = self.health.to_dict()["problems"]
        if problem := next((problems[p] for p in _SIGHT if p in problems and p != "region"), None):
            return problem
        if "sheet" in problems:
            return problems["sheet"]
        if self._ended:
            return f"{self.source.name} has ended."
        silent = self.source.live and time.monotonic() - self._frame_at > _SILENCE
        return "No new frame has come." if silent else None

    def picture(self, page: str | None = None) -> np.ndarray | None:
        """Return the latest frame, not yet turned."""
        self._shown_until = time.monotonic() + 3
        return self.watcher.picture

    def other_pages(self, page: str | None) -> list[str]:
        return []

    def form_reader(self, layout: Layout) -> FormReader:
        return self.watcher.form_reader(layout)

    def is_form(self, layout: Layout) -> bool:
        return self.watcher.is_form(layout)

    def change(self, draft: Draft, save: Callable[[], None] = lambda: None) -> None:
        """Replace the layout, from any thread. If it is bad or `save` fails, the old one stays."""
        scene = self.watcher.prepare(layout := draft.layout)
        save()
        with self._seeing:
            self.outputs.set_regions(layout.regions)
            if type(scene) is not type(self.watcher.scene):  # It begins with nothing read.
                self.latest.clear()
            self.watcher.scene = scene
            for name in self.latest.keys() - {region.name for region in layout.regions}:
                del self.latest[name]

    def run(self) -> None:
        """Read until the source ends or `stop` is set."""
        log.info("Watching %s with the %s engine.", self.source.name, self.engine)
        self.state.end_outage(None, datetime.now(UTC))
        self._watchdog.notify("READY=1")
        began = time.monotonic()
        played = self.settings.serve and not (self.source.live or self.settings.follow)
        for frame in self.source.frames():
            self._watchdog.feed()
            if frame:
                self._frame_at = time.monotonic()
                with self._seeing:
                    self._take(frame)
            self._note_outages(frame.time if frame else datetime.now(UTC))
            self.state.retry()
            self.outputs.set_available(self._sees())
            pause = 0.0
            if self.source.live and not self.watcher.restless:
                pause = _CALM_PAUSE
            elif frame and played:
                pause = frame.clock - (time.monotonic() - began)
            if self.stop.wait(pause):
                return
        if not self._started:
            raise Lenet5Error(
                f"{self.source.name} gave no whole frame. Check that it plays elsewhere."
            )
        self._ended = True
        if played:
            log.info("%s has ended. The page stays up until Ctrl-C.", self.source.name)
            while not self.stop.wait(0.5):
                self._watchdog.feed()

    def close(self, seconds: float | None) -> bool:
        """Give the outputs that long to finish. Returns whether they all did."""
        self._watchdog.notify("STOPPING=1")
        self.stop.set()
        if self.source.live or self.settings.follow:
            self.state.begin_outage("service", "The service was stopped.", datetime.now(UTC))
        finished = self.outputs.close(seconds)
        if seconds is None:
            return self.state.close() and finished
        closing = threading.Thread(target=self.state.close, daemon=True)
        closing.start()
        closing.join(_CLOSING)
        return finished

    def _sees(self) -> bool:
        """A followed folder may have had all its pictures read before a restart."""
        return (self._started or self.settings.follow) and not self._out

    def _note_outages(self, time: datetime) -> None:
        problems = self.health.to_dict()["problems"]
        failing = problems.keys() & _SIGHT
        for part in failing - self._out:
            self.state.begin_outage(part, problems[part], time)
        for part in self._out - failing:
            self.state.end_outage(part, time)
        self._out = failing

    def _take(self, frame: Frame) -> None:
        due = self.watcher.due(frame.clock)
        if not due and time.monotonic() > self._shown_until:
            return
        try:
            grey = frame.decode()
        except CorruptFrameError as error:
            self._skip_corrupt(frame, error)
            return
        self._broken_since = None
        self.health.report("decoder", None)
        if not due:
            self.watcher.show(grey)
            return
        if not (self._started or self.settings.serve):  # On the page, a box can be moved.
            self.watcher.check_boxes(grey)
        try:
            for change in self.watcher.see(frame.clock, grey, frame.time.timestamp()):
                self._emit(frame, change)
            problems = self.watcher.scene.problems
            problem = problems["region"]
        except Lenet5Error as error:
            if not self._started:
                raise
            problems, problem = {}, str(error)
        self._started = True
        self.skipped |= bool(problem) and not self.source.live
        self.health.report("region", problem and f"{frame.source}: {problem}")
        for part in _OTHER_PARTS:
            self.health.report(part, problems.get(part))

    def _emit(self, frame: Frame, change: Change) -> None:
        """It is stored first, so that a kill cannot lose what any output has shown."""
        verdict = change.verdict
        event = Event(frame.source, change.region, frame.index, frame.time, verdict.reading)
        event = replace(
            event, refused=verdict.refused, recovered=verdict.recovered, sheet=change.sheet
        )
        event = self.state.add(event, for_broker=bool(self.settings.mqtt))
        for part in event.parts():
            self.latest[part.region] = part
            if part.text:
                self.last_shown[part.region] = part
            self.health.count("refused", bool(part.refused))
        self.recent.append(event)
        self.health.count("events")
        self.outputs.send(event, Pictures(change.frame, change.cutouts))

    def _skip_corrupt(self, frame: Frame, error: CorruptFrameError) -> None:
        self.health.count("corrupt_frames")
        self.skipped |= self.source.stills
        if self._broken_since is None:
            self._broken_since = frame.clock
        if not self.source.live:
            self.health.report("decoder", f"Skipping what cannot be decoded: {error}")
        elif frame.clock - self._broken_since >= BROKEN:
            self.health.report("decoder", f"{self.source.name} sends only broken frames: {error}")
