"""One region, followed from frame to frame."""

from collections.abc import MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np

from edge_runtime.decide.decision import nbest_of_line, numbered
from edge_runtime.engines import Engine
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import DISPLAY, Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.displays import Displays
from edge_runtime.video.change_detector import ChangeDetector
from edge_runtime.video.exposure import Exposure
from edge_runtime.video.health import log
from edge_runtime.video.lost_digits import with_hidden_doubted
from edge_runtime.video.meter import Refusal, Verdict, outside
from edge_runtime.video.steady import Steady
from edge_runtime.video.steady_meter import SteadyMeter
from edge_runtime.video.window import SLACK
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture, as_grey
from lenet5.region import Region
from lenet5.service.shot import Shot
from lenet5.service.sightings import Sightings
from lenet5.service.stored_meter import StoredMeter


class RegionMonitor:
    def __init__(
        self,
        region: Region,
        model: tuple[Engine, Manifest],
        hold: float,
        meters: MutableMapping[str, Any],
    ) -> None:
        """`meters` is where a meter keeps its last value."""
        self.region, self._hold = region, hold
        shape = (region.pattern, region.digits, region.min_confidence)
        # Frames vote on what they show, in range or not. The range is for the steady reading.
        self._pipeline = Pipeline(model[0], model[1], *shape, decimals=region.decimals)
        self._numbers = replace(self._pipeline.numbers, min=region.min, max=region.max)
        kind, sure = self._pipeline.manifest.kind, self._pipeline.sure
        if isinstance(self._pipeline.recogniser, Displays):
            self._pipeline.recogniser.keep_geometry()
        self._has_digits, self.in_colour = kind.spells, kind.in_colour or bool(region.dials)
        is_meter = region.is_meter and (kind.spells or bool(region.dials))
        self.meter = StoredMeter(region, meters, not hold) if is_meter else None
        self._steady = SteadyMeter(self.meter, hold, sure) if self.meter else Steady(hold, sure)
        self._exposure = Exposure(hold) if hold and kind is DISPLAY and not region.dials else None
        self._changes, self.sightings = ChangeDetector(), Sightings()
        self._known: list[Line] = []  # The last steady reading that was sure.
        self._now, self._clock = 0.0, 0.0
        self._advised = self._misplaced = False  # Whether advice was given on decimals, or a model.
        self.seen = Reading([])  # When it was last read.
        self.picture: np.ndarray | None = None  # That it was read in,
        self.box: Box | None = None  # and its place there.
        self.error: str | None = None  # Why the reader refused it then.

    @property
    def restless(self) -> bool:
        return self._steady.restless

    def shows(self, digits: str) -> bool:
        lines = self.seen.lines
        return len(lines) == 1 and self._pipeline.shows(nbest_of_line(lines[0]), digits)

    def wants(self, now: float, shot: Shot, placed: Region) -> bool:
        grey = as_grey(shot.cut(_box_of(placed, shot)))
        return self._changes.wants(now, grey, not self._hold or self.restless)

    def see(self, now: float, time: float, shot: Shot, placed: Region | None) -> Verdict | None:
        """Return the steady reading if it changes. With no place, the region shows nothing."""
        if placed is None:
            seen, self.picture, self.box = Reading([]), shot.upright, None
            self._changes = ChangeDetector()
        else:
            self.box = _box_of(placed, shot)
            seen = self._read(now, shot.whole, placed, self.box)
        self.seen = Reading([numbered(line, self._numbers) for line in seen.lines])
        clock = self._tick(now)
        if isinstance(self._steady, SteadyMeter):
            verdict = self._steady.update(clock, time, seen.lines)
        else:
            steady = self._steady.update(clock, seen.lines)
            verdict = self._numbered(steady) if steady else None
        if verdict and verdict.reading.sure:
            self._known = verdict.reading.lines
        return verdict

    def look_away(self) -> None:
        """Its place shows something else for now, so no frame before counts with one after."""
        self._changes = ChangeDetector()
        self._steady.interrupt()

    def finish(self) -> Verdict | None:
        return self._steady.finish() if isinstance(self._steady, SteadyMeter) else None

    def _read(self, now: float, picture: np.ndarray, placed: Region, box: Box) -> Reading:
        """A region that the reader refuses shows nothing."""
        around = box.grown(1.5 * box.height, 0.3 * box.height, picture.shape)
        if (
            self._exposure
            and (exposed := self._exposure.add(now, picture, box, around)) is not None
        ):
            picture = picture.copy()
            picture[around.slices] = exposed
        self.picture = picture
        try:
            reading = self._pipeline.read(Picture(picture), placed.roi, placed.dials)
        except Lenet5Error as error:
            if not self._hold or not self.error:  # Words that vary by frame would fill the journal.
                self.error = str(error)
            return Reading([])
        self.error, lines = None, reading.lines
        self._misplaced = self._misplaced or self._advise(reading.advice)
        if self._exposure:
            lines = self._exposure.unmixed(lines, around)
        if self._hold and self._has_digits:
            lines = with_hidden_doubted(lines, self._known, picture, box)
        return Reading(lines)

    def _tick(self, now: float) -> float:
        """Return the time by which a reading must hold.

        A long exposure counts towards the hold. But the hold's first and last exposure must share
        no frame, so that a single change of the value cannot spoil both.
        """
        exposed = self._exposure.seconds if self._exposure else 0
        pace = self._hold / max(self._hold - exposed, exposed + 10 * SLACK) if exposed else 1
        self._now, self._clock = now, self._clock + (now - self._now) * pace
        return self._clock

    def _advise(self, advice: str | None) -> bool:
        if advice:
            log.warning("%s", self.region.about(advice))
        return bool(advice)

    def _numbered(self, steady: Reading) -> Verdict:
        reading = Reading([numbered(line, self._numbers) for line in steady.lines])
        if not self._advised:  # Once, or a busy display would fill the journal.
            advice = next(filter(None, map(self._numbers.advice, reading.lines)), None)
            self._advised = self._advise(advice)
        for number in (self._numbers.number(line.text) for line in steady.lines):
            if number is not None and (reason := outside(self._numbers, number)):
                return Verdict(reading, Refusal(number, reason))
        return Verdict(reading)


def _box_of(placed: Region, shot: Shot) -> Box:
    height, width = shot.placement.shape if shot.placement else shot.upright.shape[:2]
    return Box.around(placed.boxes_read or [Box(0, 0, width, height)])
