"""A frame in the pixels that regions refer to: turned, and aligned if there is a reference."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.change_detector import ChangeDetector
from edge_runtime.vision.box import Box, checked_roi
from edge_runtime.vision.pictures import Picture, as_grey
from lenet5.alignment import Aligner, Placement, Reference
from lenet5.region import Layout

_CHECK, _SEARCH = 0.25, 2.0  # Least seconds between checks, and between searches that fail.
_GRACE = 2.0  # Seconds for which the reference may be hidden, as by a hand, before health says so.


@dataclass(frozen=True)
class Shot:
    upright: np.ndarray
    placement: Placement | None = None

    @cached_property
    def whole(self) -> np.ndarray:
        return self.placement.warp(self.upright) if self.placement else self.upright

    def cut(self, box: Box) -> np.ndarray:
        return (
            self.placement.warp(self.upright, box) if self.placement else self.upright[box.slices]
        )


class Follower:
    """Follows the reference through the frames, with as little work as the scene allows."""

    def __init__(self, layout: Layout, stills: bool) -> None:
        assert layout.reference
        picture = Picture(layout.reference)
        self.box, self._name, self._stills = picture.box, layout.reference.name, stills
        for region in layout.regions:
            try:
                region.placed(lambda box: checked_roi(box, self.box))
            except Lenet5Error as error:
                raise Lenet5Error(region.about(f"{error} It refers to {self._name}.")) from error
        grey = picture.grey(self.box, 1)
        changing = [box for region in layout.regions for box in region.boxes_read]
        self._aligner, self._changes = Aligner(Reference(grey, changing)), ChangeDetector()
        self.placement: Placement | None = None
        self.problem: str | None = None
        self._checked_at, self._lost_at = -math.inf, math.inf

    def place(self, now: float, upright: np.ndarray, urgent: bool) -> Placement | None:
        """With `urgent`, a reading is about to change, so each frame that differs is checked."""
        upright = as_grey(upright)
        known = self.placement and self.placement.picture_shape == upright.shape
        pause = (0 if urgent or not known else _CHECK) if self.placement else _SEARCH
        if self._stills or (
            now - self._checked_at >= pause and self._changes.wants(now, upright, False)
        ):
            self._checked_at, self.placement = now, self._aligner.place(upright)
        self._lost_at = math.inf if self.placement else min(now, self._lost_at)
        self.problem = None
        if now - self._lost_at >= (0 if self._stills else _GRACE):
            self.problem = (
                f"The picture cannot be aligned to {self._name}, so nothing is read. "
                "Check the light and the camera's aim, or take a new reference."
            )
        return self.placement
