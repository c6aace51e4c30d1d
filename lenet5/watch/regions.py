"""Watching regions that each change in their own time, as on a meter or a whiteboard."""

from collections.abc import Iterator, Mapping

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.reading import Reading
from edge_runtime.vision.box import Box
from edge_runtime.watch.health import log
from lenet5.region import Layout, Region
from lenet5.watch.event import Change
from lenet5.watch.framing import Size, size_of, turned
from lenet5.watch.lookout import Lookout
from lenet5.watch.placing import Placer
from lenet5.watch.shot import Follower, Shot


class Regions:
    def __init__(
        self,
        layout: Layout,
        lookouts: Mapping[str | None, Lookout],
        placer: Placer,
        stills: bool,
        collects: bool,
    ) -> None:
        self.layout, self.lookouts, self._placer = layout, lookouts, placer
        self._stills, self._collects = stills, collects
        self._follower = Follower(layout, stills) if layout.reference else None
        self._misfit: str | None = None  # Why a region has no place in the latest frame.
        self._size: Size | None = None
        self.has_read = False  # The latest frame.

    @property
    def restless(self) -> bool:
        return any(lookout.restless for lookout in self.lookouts.values())

    @property
    def seen(self) -> dict[str | None, Reading]:
        return {name: lookout.seen for name, lookout in self.lookouts.items()}

    @property
    def problems(self) -> dict[str, str | None]:
        every = self.lookouts.values()
        errors = (one.region.about(one.error) for one in every if one.error)
        refusals = (one.region.about(p) for one in every if one.meter and (p := one.meter.problem))
        return {
            "region": self._misfit or next(errors, None),
            "alignment": self._follower.problem if self._follower else None,
            "meter": " ".join(refusals) or None,
        }

    def aligned(self, upright: np.ndarray) -> np.ndarray | None:
        """Return the frame in the pixels of the regions, or None while the reference is lost."""
        if not self._follower:
            return upright
        placement = self._follower.placement
        fits = placement and placement.picture_shape == upright.shape
        return Shot(upright, placement).whole if fits else None

    def see(self, now: float, time: float, frame: np.ndarray) -> Iterator[Change]:
        self.has_read, self._misfit = False, None
        upright = turned(frame, self.layout.rotate)
        placement = self._follower.place(now, upright, self.restless) if self._follower else None
        shot = Shot(upright, placement)
        boxes = [self._box(region, shot, size_of(frame)) for region in self.layout.regions]
        self._size = size_of(frame)
        for region, box in zip(self.layout.regions, boxes, strict=True):
            lookout = self.lookouts[region.name]
            if box and not lookout.wants(now, shot, box):
                continue
            self.has_read |= bool(box)
            verdict = lookout.see(now, time, shot, box)
            assert lookout.picture is not None
            if self._collects:
                lookout.sightings.add(lookout.seen, lookout.picture)
            if verdict:
                cutouts = list(lookout.sightings.of_doubts(verdict.reading))
                yield Change(region.name, verdict, lookout.picture, cutouts)

    def _box(self, region: Region, shot: Shot, size: Size) -> Box | None:
        if self._follower:
            if shot.placement and region.roi and not shot.placement.shows(region.roi):
                lost = "It has left the picture, so it is not read. Aim the camera again."
                self._misfit = self._misfit or region.about(lost)
                return None
            return (region.roi or self._follower.box) if shot.placement else None
        try:
            box = self._placer.box(region, size, self.layout.rotate)
        except Lenet5Error as error:
            self._misfit = self._misfit or region.about(error)
            return None
        if region.roi and box != region.roi and size != self._size and not self._stills:
            news = f"Frames are {size[0]}x{size[1]}, so the region is scaled to {list(box)}."
            log.info("%s", region.about(news))
        return box
