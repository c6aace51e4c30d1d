"""A page that is addressed in its reference's pixels, and answers in its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.dials import Dial
from edge_runtime.recognise.interpretation import Trace
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, is_light, paper_of
from edge_runtime.vision.pictures import Picture
from lenet5.alignment import Placement
from lenet5.documents.cell import Cell, Table, nbest_of_cell
from lenet5.documents.tables.reading import read_tables

_STROKE, _LEAST_STROKES = 40, 20  # A level of ink, and the pixels of it that show something.
_WIDEST_STROKE = 21


class Seen(NamedTuple):
    """A region of a page, before the form's priors have rescored it."""

    nbest: NBest
    ink: np.ndarray
    advice: str | None = None


class Aligned:
    """With no placement, the picture is taken as it is."""

    def __init__(self, picture: Picture, placement: Placement | None) -> None:
        self.picture, self.placement = picture, placement
        self._place = placement or Placement(np.eye(3), picture.shape, picture.shape)
        self.shape = self._place.shape
        self._zoom = max(1.0, self._place.scale) if placement else 1  # A finer page stays so.

    def grey(self, area: Box, zoom: float) -> np.ndarray:
        return self._place.warp(self.picture.decode(1), area, zoom)

    def box(self, roi: Box) -> Box:
        return self._place.to_picture(roi).within(self.picture.box)

    def shows(self, roi: Box) -> bool:
        return self._place.shows(roi)

    def trace(self, pipeline: Pipeline, roi: Box | None, dials: Sequence[Dial] = ()) -> Trace:
        """Read a region with all that is printed in it, as a display needs."""
        if not self.placement:
            return pipeline.trace(self.picture, roi, dials)
        picture = (
            self._straight_in_colour
            if pipeline.manifest.kind.in_colour or dials
            else self._straight
        )
        scaled = [dial._replace(roi=self._scaled(dial.roi)) for dial in dials]
        trace = pipeline.trace(picture, roi and self._scaled(roi), scaled)
        shown = all(self.shows(box) for box in (roi, *(dial.roi for dial in dials)) if box)
        nbests = [nbest.moved(self._back).doubting(Doubt.CUT, shown) for nbest in trace.nbests]
        return replace(trace, nbests=nbests)

    def cell(self, pipeline: Pipeline, roi: Box | None, dials: Sequence[Dial] = ()) -> Seen:
        trace = self.trace(pipeline, roi, dials)
        roi = roi or Box.around([dial.roi for dial in dials] or [Box(0, 0, *self.shape[::-1])])
        grey = self.grey(roi, self._zoom)
        # A display that shows nothing is out of order, where a field may be left empty.
        inked = not (pipeline.manifest.kind.reads_writing and self.shows(roi) and is_blank(grey))
        return Seen(nbest_of_cell(trace.nbests, self.box(roi), inked), grey, trace.advice)

    def tables(
        self, pipeline: Pipeline, roi: Box | None, columns: Mapping[int, Pipeline | None]
    ) -> list[Table]:
        return [
            replace(
                table,
                box=self._back(table.box),
                rows=[[self._moved(cell) for cell in row] for row in table.rows],
            )
            for table in read_tables(pipeline, self._straight, roi and self._scaled(roi), columns)
        ]

    @cached_property
    def _straight(self) -> Picture:
        whole = Box(0, 0, self.shape[1], self.shape[0])
        return Picture(self.grey(whole, self._zoom)) if self.placement else self.picture

    @cached_property
    def _straight_in_colour(self) -> Picture:
        return Picture(self._place.warp(self.picture.decode_colour(), None, self._zoom))

    def _scaled(self, roi: Box) -> Box:
        return roi.scaled(self._zoom).within(self._straight.box)

    def _back(self, box: Box) -> Box:
        return self.box(box.scaled(1 / self._zoom)) if self.placement else box

    def _moved(self, cell: Cell) -> Cell:
        if (
            self.placement
            and self.placement.fit
            and not self.shows(cell.box.scaled(1 / self._zoom))
        ):
            cell = cell.doubted(Doubt.CUT)
        return replace(cell, box=self._back(cell.box))


def is_blank(grey: np.ndarray) -> bool:
    smooth = cv2.GaussianBlur(~grey if is_light(grey) else grey, (3, 3), 0)
    ink = ink_of(smooth, paper_of(smooth, _WIDEST_STROKE))
    return int((ink > _STROKE).sum()) < _LEAST_STROKES
