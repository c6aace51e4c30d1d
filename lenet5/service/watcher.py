"""Frames in, changes out, for a layout that may be replaced at any time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from edge_runtime.engines import Engine, open_engine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import open_model
from edge_runtime.model.manifest import Manifest
from edge_runtime.video.health import Health
from edge_runtime.video.steady import unattended_threshold
from edge_runtime.video.window import SLACK
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import as_grey
from lenet5.documents.form import FormReader
from lenet5.frames import fitted, size_of
from lenet5.placing import Placer, ShapeError
from lenet5.region import Layout, Region
from lenet5.service.event import Change
from lenet5.service.monitor import RegionMonitor
from lenet5.service.regions import Regions
from lenet5.service.settings import Settings
from lenet5.service.sheets import Sheets


class Watcher:
    def __init__(
        self,
        settings: Settings,
        hold: float,
        health: Health,
        notes: Callable[[str], MutableMapping[str, Any]] | None = None,
    ) -> None:
        """`notes` gives, for a topic, a place for what should outlive a restart."""
        notes = notes or defaultdict[str, dict[str, Any]](dict).__getitem__
        self._settings, self._hold, self._health = settings, hold, health
        self._meters, self._models = notes("meters"), dict[str, tuple[Engine, Manifest]]()
        self.placer = Placer(settings.size, notes("roi_frames"))
        self.picture: np.ndarray | None = None  # The latest frame, not yet turned.
        self._looked_at = -math.inf
        self.scene = self._prepared(settings.layout, {})

    @property
    def layout(self) -> Layout:
        return self.scene.layout

    @property
    def restless(self) -> bool:
        return self.scene.restless

    def prepare(self, layout: Layout) -> Regions | Sheets:
        """Check a layout, and return what to assign to `scene`. Any thread may do both.

        A region that has at most moved goes on where it was.
        """
        old = self.scene
        return self._prepared(layout, old.monitors if isinstance(old, Regions) else {})

    def model(self, region: Region) -> tuple[Engine, Manifest]:
        if region.model not in self._models:
            folder = open_model(region.model)
            self._models[region.model] = open_engine(self._settings.engine, folder), folder.manifest
        return self._models[region.model]

    def due(self, now: float) -> bool:
        """`--every` spaces out the looks at a calm scene. A change is followed frame by frame."""
        return self.restless or now - self._looked_at >= self._settings.every - SLACK

    def show(self, frame: np.ndarray) -> np.ndarray:
        self.picture = fitted(frame, self._settings.size)
        return self.picture

    def see(self, now: float, frame: np.ndarray, time: float | None = None) -> Iterator[Change]:
        """Yield each change of a steady reading. `time` is the frame's date, for a meter's rate."""
        scene, self._looked_at = self.scene, now
        yield from scene.see(now, now if time is None else time, self._coloured(self.show(frame)))
        self._health.count("frames_read", scene.has_read)

    def _coloured(self, frame: np.ndarray) -> np.ndarray:
        return frame if self.scene.in_colour else as_grey(frame)

    def check_boxes(self, frame: np.ndarray) -> None:
        """Refuse a box that lies outside this frame. One of another shape may only be passing."""
        size = size_of(fitted(frame, self._settings.size))
        for region in () if self.layout.reference else self.layout.regions:
            try:
                with suppress(ShapeError):
                    self.placer.placed(region, size, self.layout.rotate)
            except Lenet5Error as error:
                raise type(error)(region.about(error)) from error

    def form_reader(self, layout: Layout) -> FormReader:
        regions = tuple(map(self._unattended, layout.regions))
        return FormReader(replace(layout, regions=regions), self._settings.engine)

    def _prepared(
        self, layout: Layout, old: Mapping[str | None, RegionMonitor]
    ) -> Regions | Sheets:
        if self.is_form(layout):
            reader = self.form_reader(replace(layout, rotate=0))
            return Sheets(
                layout, reader, self._settings.engine, self.placer, self._hold, self._meters
            )
        monitors = {}
        for region in map(self._unattended, layout.regions):
            region, kept = region.placed(lambda _: Box(0, 0, 1, 1)), old.get(region.name)
            try:
                monitors[region.name] = (
                    kept
                    if kept and kept.region == region
                    else RegionMonitor(region, self.model(region), self._hold, self._meters)
                )
            except UsageError as error:
                raise UsageError(region.about(error)) from error
        return Regions(layout, monitors, self.placer, not self._hold, bool(self._settings.collect))

    def is_form(self, layout: Layout) -> bool:
        regions = layout.regions
        if layout.checks or any(region.boxes or region.table for region in regions):
            return True
        manifests = [self.model(region)[1] for region in regions]
        written = all(manifest.kind.reads_writing for manifest in manifests)
        meters = any(region.is_meter or region.when or region.dials for region in regions)
        return bool(layout.reference) and len(regions) > 1 and written and not meters

    def _unattended(self, region: Region) -> Region:
        if region.min_confidence is not None:
            return region
        return replace(region, min_confidence=unattended_threshold(self.model(region)[1]))
