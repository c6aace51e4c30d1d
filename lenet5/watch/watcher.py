"""Frames in, events out, for every region."""

import math
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edge_runtime.engines import open_engine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import open_model
from edge_runtime.model.manifest import Manifest
from edge_runtime.number import NumberRules
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.health import Health, log
from edge_runtime.watch.steady import Steady
from edge_runtime.watch.track import SLACK
from edge_runtime.watch.wholeness import with_hidden_doubted
from lenet5.region import Layout, Region
from lenet5.watch.attention import Attention
from lenet5.watch.framing import Size, fitted, size_of, turned
from lenet5.watch.placing import Placer, ShapeError
from lenet5.watch.settings import Settings
from lenet5.watch.sightings import Cutout, Sightings

_UNATTENDED = 0.85  # The least confidence of a published value, where confidence is calibrated.
_DOUBT_ALLOWED = 0.25  # Where it is not: the share of the doubt that `read` allows.


def unattended_threshold(manifest: Manifest) -> float:
    """Nobody checks a value that a service publishes, so it may ask for more than `read` does."""
    own = manifest.confidence
    return max(own.sure, _UNATTENDED) if own.is_calibrated else 1 - _DOUBT_ALLOWED * (1 - own.sure)


@dataclass
class _Lookout:
    pipeline: Pipeline
    steady: Steady
    numbers: NumberRules  # For the steady reading. Frames vote on what they show, in range or not.
    attention: Attention = field(default_factory=Attention)
    sightings: Sightings = field(default_factory=Sightings)
    known: list[Line] = field(default_factory=list)  # The last steady reading that was sure.
    advised: bool = False
    refusal: str | None = None  # Why the reader refused the region, when it was last read.

    def read(self, upright: np.ndarray, box: Box, still: bool) -> Reading:
        """A region that the reader refuses shows nothing."""
        try:
            seen = self.pipeline.read(Picture(upright), box)
        except Lenet5Error as error:
            if still or not self.refusal:  # Words that vary by frame would fill the journal.
                self.refusal = str(error)
            return Reading([])
        self.refusal = None
        if still:
            return seen
        return Reading(with_hidden_doubted(seen.lines, self.known, upright, box))

    def numbered(self, region: Region, steady: Reading) -> Reading:
        reading = self.numbers.apply(steady)
        advice = next(filter(None, map(self.numbers.advice, reading.lines)), None)
        if advice and not self.advised:  # Once, or a busy display would fill the journal.
            self.advised = True
            log.warning("%s", _about(region, advice))
        return reading


class Watcher:
    def __init__(
        self,
        settings: Settings,
        hold: float,
        health: Health,
        first_frames: MutableMapping[str, Any] | None = None,
    ) -> None:
        """`first_frames` keeps the size that each roi refers to, for a later start."""
        model = open_model(settings.layout.regions[0].model)
        self.engine = open_engine(settings.engine, model)
        self.layout, self.labels = settings.layout, model.manifest.labels
        self.picture: np.ndarray | None = None  # The latest frame, not yet turned.
        self.seen: dict[str | None, Reading] = {}  # In each region, when it was last read.
        self.placer = Placer(settings.size, {} if first_frames is None else first_frames)
        self._misfit: str | None = None  # Why a region has no place in the latest frame.
        self._size: Size | None = None
        self._settings, self._health, self._stills = settings, health, not hold
        self._lookouts, self._looked_at = dict[str | None, _Lookout](), -math.inf
        if (sure := self.layout.regions[0].min_confidence) is None:
            sure = unattended_threshold(model.manifest)
        for region in self.layout.regions:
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

    @property
    def problem(self) -> str | None:
        """Why a region is not read in the latest frame."""
        refusals = (
            _about(region, refusal)
            for region in self.layout.regions
            if (refusal := self._lookouts[region.name].refusal)
        )
        return self._misfit or next(refusals, None)

    def due(self, now: float) -> bool:
        """`--every` spaces out the looks at a calm scene. A change is followed frame by frame."""
        return self.restless or now - self._looked_at >= self._settings.every - SLACK

    def show(self, grey: np.ndarray) -> np.ndarray:
        self.picture = fitted(grey, self._settings.size)
        return self.picture

    def see(self, now: float, grey: np.ndarray) -> Iterator[tuple[str | None, Reading, np.ndarray]]:
        """Yield each region whose steady reading changes, with that reading and the turned frame."""
        layout, self._looked_at, read = self.layout, now, False
        shown = self.show(grey)
        upright, boxes = turned(shown, layout.rotate), self._boxes(layout, size_of(shown))
        for region, box in zip(layout.regions, boxes, strict=True):
            lookout = self._lookouts[region.name]
            if box is None:  # It shows nothing, so its reading is cleared as any other.
                seen, lookout.attention = Reading([]), Attention()
            elif lookout.attention.wants(
                now, upright[box.slices], self._stills or lookout.steady.restless
            ):
                seen, read = lookout.read(upright, box, self._stills), True
            else:
                continue
            self.seen[region.name] = lookout.numbers.apply(seen)
            if self._settings.collect:
                lookout.sightings.add(seen, upright)
            if steady := lookout.steady.update(now, seen.lines):
                lookout.known = steady.lines if steady.sure else lookout.known
                yield region.name, lookout.numbered(region, steady), upright
        self._health.count("frames_read", read)

    def cutouts(self, region: str | None, steady: Reading) -> list[Cutout]:
        """With `--collect`, give the ink of the unsure lines in a reading that `see` just gave."""
        return list(self._lookouts[region].sightings.of_doubts(steady))

    def box(self, region: Region, size: Size, rotate: float) -> Box:
        """Return a region's place in a frame of this size, once that is turned."""
        try:
            return self.placer.box(region, size, rotate)
        except Lenet5Error as error:
            raise type(error)(_about(region, error)) from error

    def _boxes(self, layout: Layout, size: Size) -> list[Box | None]:
        boxes, misfit = list[Box | None](), None
        for region in layout.regions:
            try:
                boxes.append(box := self.box(region, size, layout.rotate))
            except ShapeError as error:
                boxes.append(None)
                misfit = misfit or str(error)
                continue
            if region.roi and box != region.roi and size != self._size and not self._stills:
                news = f"Frames are {size[0]}x{size[1]}, so the region is scaled to {list(box)}."
                log.info("%s", _about(region, news))
        self._misfit, self._size = misfit, size
        return boxes


def _about(region: Region, error: Exception | str) -> str:
    return f"regions.{region.name}: {error}" if region.name else str(error)
