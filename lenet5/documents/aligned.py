"""A page that is addressed in its reference's pixels, and answers in its own."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from edge_runtime.reader import Pipeline, Trace
from edge_runtime.recognise.marking import doubted, moved
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_of, is_light, paper_of
from edge_runtime.vision.pictures import Picture
from lenet5.alignment import Placement
from lenet5.documents.cell import Cell, Table
from lenet5.documents.tables import read_tables

_STROKE, _LEAST_STROKES = 40, 20  # A level of ink, and the pixels of it that show something.
_WIDEST_STROKE = 21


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

    def trace(self, pipeline: Pipeline, roi: Box | None) -> Trace:
        """Read a region with all that is printed in it, as a display needs."""
        trace = pipeline.trace(self._straight, self._scaled(roi))
        if not self.placement:
            return trace
        lines = [moved(line, self._back) for line in trace.reading.lines]
        lines = [doubted(line) for line in lines] if roi and not self.shows(roi) else lines
        return replace(trace, reading=replace(trace.reading, lines=lines))

    def cell(self, pipeline: Pipeline, roi: Box) -> Cell:
        grey = self.grey(roi, self._zoom)
        # A display that shows nothing is out of order, where a field may be left empty.
        inked = pipeline.manifest.subject == "display" or not (self.shows(roi) and is_blank(grey))
        reading = self.trace(pipeline, roi).reading
        return replace(Cell.of(reading, self.box(roi), inked), ink=grey, advice=reading.advice)

    def tables(self, pipeline: Pipeline, roi: Box | None) -> list[Table]:
        return [
            Table(
                self._back(table.box), [[self._moved(cell) for cell in row] for row in table.rows]
            )
            for table in read_tables(pipeline, self._straight, self._scaled(roi))
        ]

    @cached_property
    def _straight(self) -> Picture:
        whole = Box(0, 0, self.shape[1], self.shape[0])
        return Picture(self.grey(whole, self._zoom)) if self.placement else self.picture

    def _scaled(self, roi: Box | None) -> Box | None:
        return roi and roi.scaled(self._zoom).within(self._straight.box)

    def _back(self, box: Box) -> Box:
        return self.box(box.scaled(1 / self._zoom)) if self.placement else box

    def _moved(self, cell: Cell) -> Cell:
        if self.placement and not self.shows(cell.box.scaled(1 / self._zoom)):
            cell = cell.doubted()
        return replace(cell, box=self._back(cell.box))


def is_blank(grey: np.ndarray) -> bool:
    smooth = cv2.GaussianBlur(~grey if is_light(grey) else grey, (3, 3), 0)
    ink = ink_of(smooth, paper_of(smooth, _WIDEST_STROKE))
    return int((ink > _STROKE).sum()) < _LEAST_STROKES
