"""Watching regions that each change in their own time, as on a meter or a whiteboard."""

from collections.abc import Iterator, Mapping

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.reading import Reading
from edge_runtime.video.health import log
from lenet5.frames import Size, size_of, turned
from lenet5.placing import Placer
from lenet5.region import Layout, Region
from lenet5.service.event import Change
from lenet5.service.monitor import RegionMonitor
from lenet5.service.shot import Follower, Shot
from lenet5.service.stored_meter import StoredMeter


class Regions:
    def __init__(
        self,
        layout: Layout,
        monitors: Mapping[str | None, RegionMonitor],
        placer: Placer,
        stills: bool,
        collects: bool,
    ) -> None:
        self.layout, self.monitors, self._placer = layout, monitors, placer
        self._stills, self._collects = stills, collects
        self._follower = Follower(layout, stills) if layout.reference else None
        self._misfit: str | None = None  # Why a region has no place in the latest frame.
        self._size: Size | None = None
        self.has_read = False  # The latest frame.
        self.awaited = set[str | None]()  # Regions whose screen this look has not yet shown.

    @property
    def restless(self) -> bool:
        return any(monitor.restless for monitor in self.monitors.values())

    @property
    def seen(self) -> dict[str | None, Reading]:
        return {name: monitor.seen for name, monitor in self.monitors.items()}

    @property
    def problems(self) -> dict[str, str | None]:
        every = self.monitors.values()
        errors = (one.region.about(one.error) for one in every if one.error)
        return {
            "region": self._misfit or next(errors, None),
            "alignment": self._follower.problem if self._follower else None,
        }

    def aligned(self, upright: np.ndarray) -> np.ndarray | None:
        """Return the frame in the pixels of the regions, or None while the reference is lost."""
        if not self._follower:
            return upright
        placement = self._follower.placement
        fits = placement and placement.picture_shape == upright.shape[:2]
        return Shot(upright, placement).whole if fits else None

    @property
    def in_colour(self) -> bool:
        return any(monitor.in_colour for monitor in self.monitors.values())

    @property
    def meters(self) -> dict[str | None, StoredMeter]:
        return {name: one.meter for name, one in self.monitors.items() if one.meter}

    def see(self, now: float, time: float, frame: np.ndarray) -> Iterator[Change]:
        self.has_read, self._misfit = False, None
        upright = turned(frame, self.layout.rotate)
        placement = self._follower.place(now, upright, self.restless) if self._follower else None
        shot = Shot(upright, placement)
        # A region that waits for another's digits is read after it.
        regions = sorted(self.layout.regions, key=lambda region: bool(region.when))
        places = [self._placed(region, shot, size_of(frame)) for region in regions]
        self._size = size_of(frame)
        for region, placed in zip(regions, places, strict=True):
            monitor = self.monitors[region.name]
            if placed and not all(self.monitors[name].shows(text) for name, text in region.when):
                monitor.look_away()
                continue
            self.awaited.discard(region.name)
            if placed and not monitor.wants(now, shot, placed):
                continue
            self.has_read |= bool(placed)
            verdict = monitor.see(now, time, shot, placed)
            assert monitor.picture is not None
            if self._collects:
                monitor.sightings.add(monitor.seen, monitor.picture)
            if verdict:
                cutouts = list(monitor.sightings.of_doubts(verdict.reading))
                yield Change(region.name, verdict, monitor.picture, cutouts)

    def begin_look(self) -> None:
        """The camera has rested, so the frames before count for no hold."""
        self.awaited = {region.name for region in self.layout.regions if region.when}
        for monitor in self.monitors.values():
            monitor.look_away()

    def finish(self) -> Iterator[Change]:
        for name, monitor in self.monitors.items():
            if (verdict := monitor.finish()) and monitor.picture is not None:
                yield Change(name, verdict, monitor.picture)

    def _placed(self, region: Region, shot: Shot, size: Size) -> Region | None:
        if self._follower:
            if shot.placement and not all(map(shot.placement.shows, region.boxes_read)):
                lost = "It has left the picture, so it is not read. Aim the camera again."
                self._misfit = self._misfit or region.about(lost)
                return None
            return region if shot.placement else None
        try:
            placed = self._placer.placed(region, size, self.layout.rotate)
        except Lenet5Error as error:
            self._misfit = self._misfit or region.about(error)
            return None
        if placed.roi and placed.roi != region.roi and size != self._size and not self._stills:
            news = f"Frames are {size[0]}x{size[1]}, so the region is scaled to {list(placed.roi)}."
            log.info("%s", region.about(news))
        return placed
