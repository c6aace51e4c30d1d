"""Frames in, events out, for every region."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from edge_runtime.engines import open_engine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import open_model
from edge_runtime.number import NumberRules
from edge_runtime.reader import Pipeline, checked_roi
from edge_runtime.reading import Reading
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.attention import Attention
from edge_runtime.watch.framing import fitted, turned
from edge_runtime.watch.health import Health, log
from edge_runtime.watch.settings import Region, Settings, View
from edge_runtime.watch.sightings import Cutout, Sightings
from edge_runtime.watch.steady import Steady
from edge_runtime.watch.track import SLACK

# Of the doubt that `read` allows. Nobody checks a value that a service publishes.
_DOUBT_ALLOWED = 0.25


@dataclass
class _Lookout:
    pipeline: Pipeline
    steady: Steady
    numbers: NumberRules  # For the steady reading. Frames vote on what they show, in range or not.
    attention: Attention = field(default_factory=Attention)
    sightings: Sightings = field(default_factory=Sightings)
    advised: bool = False

    def numbered(self, region: Region, steady: Reading) -> Reading:
        reading = self.numbers.apply(steady)
        advice = next(filter(None, map(self.numbers.advice, reading.lines)), None)
        if advice and not self.advised:  # Once, or a busy display would fill the journal.
            self.advised = True
            log.warning("%s", _about(region, advice))
        return reading


class Watcher:
    def __init__(self, settings: Settings, hold: float, health: Health) -> None:
        model = open_model(settings.model)
        self.engine = open_engine(settings.engine, model)
        self.view, self.labels = settings.view, model.manifest.labels
        self.picture: np.ndarray | None = None  # The latest frame, not yet turned.
        self.seen: dict[str | None, Reading] = {}  # In each region, when it was last read.
        self._settings, self._health, self._stills = settings, health, not hold
        self._lookouts, self._looked_at = dict[str | None, _Lookout](), -math.inf
        if (sure := settings.min_confidence) is None:
            sure = 1 - _DOUBT_ALLOWED * (1 - model.manifest.confidence.sure)
        for region in self.view.regions:
            try:
                pipeline = Pipeline(
                    self.engine, model.manifest, region.pattern, region.digits, sure
                )
                numbers = replace(
                    pipeline.numbers, decimals=region.decimals, min=region.min, max=region.max
                )
            except UsageError as error:
                raise UsageError(_about(region, error)) from error
            self._lookouts[region.name] = _Lookout(pipeline, Steady(hold, pipeline.sure), numbers)

    @property
    def restless(self) -> bool:
        return any(lookout.steady.restless for lookout in self._lookouts.values())

    def due(self, now: float) -> bool:
        """`--every` spaces out the looks at a calm scene. A change is followed frame by frame."""
        return self.restless or now - self._looked_at >= self._settings.every - SLACK

    def show(self, grey: np.ndarray) -> np.ndarray:
        self.picture = fitted(grey, self._settings.size)
        return self.picture

    def see(self, now: float, grey: np.ndarray) -> Iterator[tuple[str | None, Reading, np.ndarray]]:
        """Yield each region whose steady reading changes, with that reading and the turned frame."""
        view, self._looked_at, read = self.view, now, False
        upright = turned(self.show(grey), view.rotate)
        for region, box in zip(view.regions, boxes_of(view, upright), strict=True):
            lookout = self._lookouts[region.name]
            if lookout.attention.wants(
                now, upright[box.slices], self._stills or lookout.steady.restless
            ):
                seen, read = lookout.pipeline.read(Picture(upright), box), True
                self.seen[region.name] = lookout.numbers.apply(seen)
                if self._settings.collect:
                    lookout.sightings.add(seen, upright)
                if steady := lookout.steady.update(now, seen.lines):
                    yield region.name, lookout.numbered(region, steady), upright
        self._health.count("frames_read", read)

    def cutouts(self, region: str | None, steady: Reading) -> list[Cutout]:
        """With `--collect`, give the ink of the unsure lines in a reading that `see` just gave."""
        return list(self._lookouts[region].sightings.of_doubts(steady))


def boxes_of(view: View, upright: np.ndarray) -> list[Box]:
    whole, boxes = Box(0, 0, *upright.shape[::-1]), []
    for region in view.regions:
        try:
            boxes.append(checked_roi(region.roi or whole, whole))
        except Lenet5Error as error:
            raise Lenet5Error(_about(region, error)) from error
    return boxes


def _about(region: Region, error: Exception | str) -> str:
    return f"regions.{region.name}: {error}" if region.name else str(error)
