"""The loop that joins a source, the watcher, the state and the outputs."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.reading import Reading
from edge_runtime.video.health import Health
from edge_runtime.video.meter import Verdict
from edge_runtime.video.sources import open_source
from edge_runtime.video.sources.frame import CorruptFrameError, Frame, FrameSource
from edge_runtime.video.steady import HOLD
from lenet5.documents.form import FormReader
from lenet5.editing.draft import Draft
from lenet5.placing import Placer
from lenet5.region import Layout
from lenet5.service.event import Change, Event
from lenet5.service.folders import Followed, Stills, check_followable, holds_pictures
from lenet5.service.latest import Latest
from lenet5.service.looks import Looks, resting
from lenet5.service.meter_status import MeterStatus, status_of
from lenet5.service.outputs import Outputs
from lenet5.service.outputs.output import Pictures
from lenet5.service.renaming import follow_renames
from lenet5.service.settings import Settings
from lenet5.service.sight import Sight
from lenet5.service.state import State, open_state
from lenet5.service.systemd import Watchdog
from lenet5.service.watcher import Watcher

_CALM_PAUSE = 0.08  # Seconds between frames that are taken from a live source while nothing moves.
_SHOWN = 3  # Seconds for which a page that has asked for a picture gets fresh ones.
_AHEAD = 60  # Seconds by which a file's date may lie in the future.
_SCENE_PARTS = ("alignment", "sheet")  # Of health, which the watcher tells of.
_CLOSING = 0.3  # Seconds that the state gets after a signal. It is sound even if cut short.

log = logging.getLogger("lenet5")


class Service:
    def __init__(self, settings: Settings, prints: bool = True) -> None:
        self.settings, self.health = settings, Health()
        self.source, self.state = _opened(settings, self.health, self._is_busy)
        if settings.lamp is not None and not isinstance(self.source, Looks):
            log.warning("Only a camera is lit, so the lamp stays off.")
        hold = (0 if self.source.stills else HOLD) if settings.hold is None else settings.hold
        follow_renames(self.state, settings.layout.regions)
        self.watcher = Watcher(settings, hold, self.health, self.state.notes)
        self.outputs = Outputs(settings, self.health, self.state, prints)
        self.shown, self._fresh = Latest(self.state), deque[Event]()
        self.meters: dict[str | None, MeterStatus] = {}
        self.stop = threading.Event()
        self.sight = Sight(self.source, self.health, self.state, settings.every)
        self._shown_until = 0.0  # Until then a page wants fresh pictures, whatever --every says.
        self.skipped = False  # Whether a file, or a part of a recording, was left unread.
        self._watchdog, self._started = Watchdog(), False
        self._seeing = threading.Lock()
        self._last = self.source.last_read() if isinstance(self.source, Followed) else None
        self._looks, self._began, self._pause = 0, time.time(), settings.every
        if self._last:
            with suppress(CorruptFrameError):
                self.watcher.show(self._last.decode(True))

    @property
    def engine(self) -> str:
        return self.watcher.model(self.watcher.layout.regions[0])[0].name

    @property
    def layout(self) -> Layout:
        return self.watcher.layout

    @property
    def placer(self) -> Placer:
        return self.watcher.placer

    def picture(self, page: str | None = None) -> np.ndarray | None:
        """Return the latest frame, not yet turned."""
        if not isinstance(self.source, Looks):
            self._shown_until = time.monotonic() + _SHOWN
        return self.watcher.picture

    def wake(self) -> None:
        """Keep a resting camera and its lamp on for a moment, so that a person can aim it."""
        self._shown_until = time.monotonic() + _SHOWN
        if isinstance(self.source, Looks):
            self.source.wake.set()

    @property
    def is_lost(self) -> bool:
        return "alignment" in self.health.to_dict()["problems"]

    def tell(self, name: str | None, number: float, new_meter: bool) -> None:
        """Take the owner's word for what a meter shows now."""
        with self._seeing:
            meter, now = self.watcher.scene.meters.get(name), datetime.now(UTC)
            if not meter:
                raise UsageError(f"There is no meter {name}. Set the region's state_class first.")
            if reason := meter.refusal_of(number):
                raise UsageError(reason)
            # Files bear their own dates, which may lie far behind the present.
            last = self._last.time if self._last and not self.source.live else now
            meter.tell(last.timestamp(), number, new_meter)
            news = (
                "The owner has said that this is a new meter."
                if new_meter
                else "The owner has said so."
            )
            verdict = Verdict(meter.reading(), recovered=news, value=meter.value)
            frame = Frame(
                self.source.name, self._last.index if self._last else 0, 0, last, _no_picture
            )
            self._emit(frame, Change(name, verdict, _no_picture()))
            self._note_meters(now)

    def other_pages(self, page: str | None) -> list[str]:
        return []

    def form_reader(self, layout: Layout) -> FormReader:
        return self.watcher.form_reader(layout)

    def is_form(self, layout: Layout) -> bool:
        return self.watcher.is_form(layout)

    def change(self, draft: Draft, save: Callable[[], None] = lambda: None) -> None:
        """Replace the layout, from any thread. If it is bad or `save` fails, the old one stays."""
        self.watcher.prepare(layout := draft.layout)
        save()
        with self._seeing:
            follow_renames(self.state, layout.regions, draft.origins)
            # Its meters now find their values by their new names.
            scene = self.watcher.prepare(layout)
            self.shown.follow(draft, is_fresh=type(scene) is not type(self.watcher.scene))
            self.outputs.set_regions(layout.regions)
            self.watcher.scene = scene
            self._began = time.time()
            if self._last and self.source.stills and self.watcher.picture is not None:
                self._see(self._last, self.watcher.picture)
                self._note_meters(self._last.time)
        self.wake()

    def run(self) -> None:
        for _ in self.events():
            pass

    def events(self) -> Iterator[Event]:
        """Read until the source ends or `stop` is set. Each event has gone to the outputs too."""
        log.info("Watching %s with the %s engine.", self.source.name, self.engine)
        self.state.resume(datetime.now(UTC))
        self._watchdog.notify("READY=1")
        began = time.monotonic()
        played = self.settings.serve and not self._is_current
        for frame in self.source.frames():
            self._watchdog.feed()
            if frame:
                self.sight.note_frame()
                with self._seeing:
                    self._take(frame)
            now = frame.time if frame else datetime.now(UTC)
            self.sight.note_outages(now)
            with self._seeing:
                self._note_meters(datetime.now(UTC) if self._is_current else now)
            if self._is_current:
                self.state.note_alive(datetime.now(UTC))
            self.state.retry()
            self.outputs.set_available(self._sees())
            yield from self._taken()
            pause = 0.0
            if frame and self.source.live and not self.watcher.restless:
                pause = _CALM_PAUSE
            elif frame and played:
                pause = frame.clock - (time.monotonic() - began)
            if self.stop.wait(pause):
                return
        if not self._started:
            raise Lenet5Error(
                f"{self.source.name} gave no whole frame. Check that it plays elsewhere."
            )
        self.sight.has_ended = True
        with self._seeing:
            for change in self.watcher.scene.finish() if self._last else ():
                assert self._last
                self._emit(self._last, change)
        yield from self._taken()
        if played:
            log.info("%s has ended. The page stays up until Ctrl-C.", self.source.name)
            while not self.stop.wait(0.5):
                self._watchdog.feed()

    def close(self, seconds: float | None) -> bool:
        """Give the outputs that long to finish. Returns whether they all did."""
        self._watchdog.notify("STOPPING=1")
        self.stop.set()
        if isinstance(self.source, Looks):
            self.source.close()
        if self._is_current:
            self.state.begin_outage("service", "The service was stopped.", datetime.now(UTC))
        finished = self.outputs.close(seconds)
        if seconds is None:
            return self.state.close() and finished
        closing = threading.Thread(target=self.state.close, daemon=True)
        closing.start()
        closing.join(_CLOSING)
        return finished

    @property
    def _is_current(self) -> bool:
        """Whether the source shows the present, and is no recording."""
        return self.source.live or self.settings.follow

    def _taken(self) -> Iterator[Event]:
        while self._fresh:
            yield self._fresh.popleft()

    def _is_busy(self) -> bool:
        is_shown = time.monotonic() < self._shown_until
        return self.watcher.restless or bool(self.watcher.scene.awaited) or is_shown

    def _note_meters(self, now: datetime) -> None:
        scene, date = self.watcher.scene, now.timestamp()
        self._began = min(self._began, date)
        self.meters = {
            name: status_of(
                meter, scene.seen.get(name, Reading([])), date, self._began, self._pause
            )
            for name, meter in scene.meters.items()
        }
        regions = {region.name: region for region in self.layout.regions}
        problems = [
            regions[name].about(one.problem) for name, one in self.meters.items() if one.problem
        ]
        self.health.report("meter", " ".join(problems) or None)
        self.outputs.set_meters({n: one for n, one in self.meters.items() if regions[n].rises})

    def _sees(self) -> bool:
        """A followed folder may have had all its pictures read before a restart."""
        return (self._started or self.settings.follow) and not self.sight.outages

    def _take(self, frame: Frame) -> None:
        due = isinstance(self.source, Looks) or self.watcher.due(frame.clock)
        if isinstance(self.source, Looks) and self._looks != self.source.count:
            self._looks = self.source.count
            self.watcher.scene.begin_look()
        if not due and time.monotonic() > self._shown_until:
            return
        try:
            pixels = frame.decode(self.watcher.scene.in_colour or bool(self.settings.serve))
        except CorruptFrameError as error:
            self.skipped |= self.source.stills
            self.sight.note_corrupt(frame, error)
            return
        self.sight.note_decoded()
        if not due:
            self.watcher.show(pixels)
            return
        if not (self._started or self.settings.serve):  # On the page, a box can be moved.
            self.watcher.check_boxes(pixels)
        if self._last and self.source.stills:
            self._pause = max(self._pause / 2, (frame.time - self._last.time).total_seconds())
        self._last = frame
        self._see(frame, pixels)

    def _see(self, frame: Frame, pixels: np.ndarray) -> None:
        date = (
            min(frame.time.timestamp(), time.time() + _AHEAD)
            if self.source.stills
            else frame.time.timestamp()
        )
        try:
            for change in self.watcher.see(frame.clock, pixels, date):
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
        for part in _SCENE_PARTS:
            self.health.report(part, problems.get(part))

    def _emit(self, frame: Frame, change: Change) -> None:
        """It is stored first, so that a kill cannot lose what any output has shown."""
        verdict = change.verdict
        event = Event(frame.source, change.region, frame.index, frame.time, verdict.reading)
        decimals = next((r.decimals for r in self.layout.regions if r.name == change.region), None)
        event = replace(
            event, refused=verdict.refused, recovered=verdict.recovered, value=verdict.value
        )
        event = replace(event, sheet=change.sheet, decimals=None if change.sheet else decimals)
        event = self.state.add(event, for_broker=bool(self.settings.mqtt))
        self.shown.add(event)
        self._fresh.append(event)
        self.health.count("refused", sum(bool(part.refused) for part in event.parts()))
        self.health.count("events")
        self.outputs.send(event, Pictures(change.frame, change.cutouts))


def _opened(
    settings: Settings, health: Health, is_busy: Callable[[], bool]
) -> tuple[FrameSource, State]:
    # A meter's sensor must never be sent its past again, so it needs a state even for a folder.
    lasting = bool(settings.mqtt) and any(region.rises for region in settings.layout.regions)
    if settings.follow:
        folder, state = check_followable(settings.source), open_state(settings, True, health)
        return Followed(folder, health, state.notes("followed")), state
    if holds_pictures(settings.source):
        return Stills(Path(settings.source), health), open_state(settings, lasting, health)
    source = open_source(settings.source, settings.size, settings.focus, health)
    source = resting(source, settings, health, is_busy)
    return source, open_state(settings, lasting or source.live, health)


def _no_picture(in_colour: bool = False) -> np.ndarray:
    return np.zeros((1, 1), np.uint8)
