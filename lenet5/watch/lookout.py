"""One region, followed from frame to frame."""

import json
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from edge_runtime.engines import Engine
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import Manifest
from edge_runtime.number import NumberRules
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.sight import surroundings
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.exposure import Exposure
from edge_runtime.watch.health import log
from edge_runtime.watch.meter import Meter, Refusal, Verdict, outside
from edge_runtime.watch.steady import Steady
from edge_runtime.watch.steady_class import SteadyClass
from edge_runtime.watch.steady_meter import SteadyMeter
from edge_runtime.watch.track import SLACK
from edge_runtime.watch.wholeness import with_hidden_doubted
from lenet5.region import Region
from lenet5.watch.attention import Attention
from lenet5.watch.shot import Shot
from lenet5.watch.sightings import Sightings


class StoredMeter(Meter):
    """A meter that outlives a restart, unless its region's number has come to mean another thing."""

    def __init__(self, region: Region, notes: MutableMapping[str, Any]) -> None:
        assert region.min_confidence is not None
        self._notes, self._key = notes, region.name or ""
        self._meaning = json.dumps([region.digits, region.decimals, region.unit])
        numbers = NumberRules(region.decimals, region.min, region.max, region.digits is not None)
        increasing = region.state_class == "total_increasing"
        super().__init__(numbers, increasing, region.max_rate, region.min_confidence)
        with suppress(KeyError, TypeError):
            self.remember(notes[self._key][self._meaning])

    def judge(self, time: float, reading: Reading) -> Verdict:
        before, verdict = self.progress, super().judge(time, reading)
        if self.progress != before:
            self._notes[self._key] = {self._meaning: self.memory}
        return verdict


class Lookout:
    def __init__(
        self,
        region: Region,
        model: tuple[Engine, Manifest],
        hold: float,
        meters: MutableMapping[str, Any],
    ) -> None:
        """`meters` is where a meter keeps its last value."""
        self.region, self._hold = region, hold
        self._pipeline = Pipeline(*model, region.pattern, region.digits, region.min_confidence)
        manifest, sure = self._pipeline.manifest, self._pipeline.sure
        # These are for the steady reading. Frames vote on what they show, in range or not.
        self._numbers = replace(
            self._pipeline.numbers, decimals=region.decimals, min=region.min, max=region.max
        )
        self._has_digits = manifest.input != "picture"
        self.meter = StoredMeter(region, meters) if region.is_meter and self._has_digits else None
        self._steady: Steady | SteadyClass | SteadyMeter
        if self.meter:
            self._steady = SteadyMeter(self.meter, hold, sure)
        else:
            self._steady = (Steady if self._has_digits else SteadyClass)(hold, sure)
        self._exposure = Exposure(hold) if hold and manifest.subject == "display" else None
        self._attention, self.sightings = Attention(), Sightings()
        self._known: list[Line] = []  # The last steady reading that was sure.
        self._now, self._clock = 0.0, 0.0
        self._advised = self._misplaced = False  # Whether advice was given on decimals, or a model.
        self.seen = Reading([])  # When it was last read.
        self.picture: np.ndarray | None = None  # That it was read in.
        self.error: str | None = None  # Why the reader refused it then.

    @property
    def restless(self) -> bool:
        return self._steady.restless

    def wants(self, now: float, shot: Shot, box: Box) -> bool:
        return self._attention.wants(now, shot.cut(box), not self._hold or self.restless)

    def see(self, now: float, time: float, shot: Shot, box: Box | None) -> Verdict | None:
        """Return the steady reading if it changes. Without a `box`, the region shows nothing."""
        if box is None:
            seen, self.picture, self._attention = Reading([]), shot.upright, Attention()
        else:
            seen = self._read(now, shot.whole, box)
        self.seen = self._numbers.apply(seen)
        clock = self._tick(now)
        if isinstance(self._steady, SteadyMeter):
            verdict = self._steady.update(clock, time, seen.lines)
        else:
            steady = self._steady.update(clock, seen.lines)
            verdict = self._numbered(steady) if steady else None
        if verdict and verdict.reading.sure:
            self._known = verdict.reading.lines
        return verdict

    def _read(self, now: float, picture: np.ndarray, box: Box) -> Reading:
        """A region that the reader refuses shows nothing."""
        around = surroundings(box, (len(picture), picture.shape[1]))
        if (
            self._exposure
            and (exposed := self._exposure.add(now, picture, box, around)) is not None
        ):
            picture = picture.copy()
            picture[around.slices] = exposed
        self.picture = picture
        try:
            reading = self._pipeline.read(Picture(picture), box)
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
        reading = self._numbers.apply(steady)
        if not self._advised:  # Once, or a busy display would fill the journal.
            advice = next(filter(None, map(self._numbers.advice, reading.lines)), None)
            self._advised = self._advise(advice)
        for line in replace(self._numbers, min=None, max=None).apply(steady).lines:
            if line.number is not None and (reason := outside(self._numbers, line.number)):
                return Verdict(reading, Refusal(line.number, reason))
        return Verdict(reading)
