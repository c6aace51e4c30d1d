"""Whether the service sees the present. While it does not, its readings are old."""

import time
from datetime import datetime

from edge_runtime.video.health import Health
from edge_runtime.video.sources.frame import CorruptFrameError, Frame, FrameSource
from edge_runtime.video.sources.live import BROKEN
from lenet5.service.looks import Looks
from lenet5.service.state import State

_SILENCE = 4.0  # Seconds without a frame after which the page calls its numbers old,
_WAKING = 60  # and this many more for a camera that rests between its looks.
_OUTAGES = {"source", "decoder", "region", "alignment"}  # Parts of health.
_BLINDING = ("source", "decoder", "alignment", "sheet")


class Sight:
    def __init__(self, source: FrameSource, health: Health, state: State, every: float) -> None:
        self._source, self._health, self._state = source, health, state
        self._allowed = _SILENCE + every + _WAKING * isinstance(source, Looks)
        self._frame_at = time.monotonic()
        self._broken_since: float | None = None
        self.has_ended = False
        self.outages: set[str] = set()

    @property
    def blindness(self) -> str | None:
        """Why the picture and all readings are old, if they are."""
        problems = self._health.to_dict()["problems"]
        if problem := next((problems[part] for part in _BLINDING if part in problems), None):
            return problem
        if self.has_ended:
            return f"{self._source.name} has ended."
        is_silent = self._source.live and time.monotonic() - self._frame_at > self._allowed
        return "No new frame has come." if is_silent else None

    def note_frame(self) -> None:
        self._frame_at = time.monotonic()

    def note_decoded(self) -> None:
        self._broken_since = None
        self._health.report("decoder", None)

    def note_corrupt(self, frame: Frame, error: CorruptFrameError) -> None:
        self._health.count("corrupt_frames")
        if self._broken_since is None:
            self._broken_since = frame.clock
        if not self._source.live:
            self._health.report("decoder", f"Skipping what cannot be decoded: {error}")
        elif frame.clock - self._broken_since >= BROKEN:
            self._health.report("decoder", f"{self._source.name} sends only broken frames: {error}")

    def note_outages(self, now: datetime) -> None:
        problems = self._health.to_dict()["problems"]
        failing = problems.keys() & _OUTAGES
        for part in failing - self.outages:
            self._state.begin_outage(part, problems[part], now)
        for part in self.outages - failing:
            self._state.end_outage(part, now)
        self.outages = failing
