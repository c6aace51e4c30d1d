"""The regions of a printed form: cut out of a page, freed of the print, and read."""

from collections.abc import Mapping

import cv2
import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import is_light
from edge_runtime.vision.pictures import Picture
from lenet5.documents.aligned import Aligned, Seen
from lenet5.documents.boxes import read_boxes
from lenet5.documents.cell import nbest_of_cell
from lenet5.documents.marks import gathered, is_speck, marks_in
from lenet5.documents.printing import Cutout, Print
from lenet5.documents.rules import PITCH

_MARGIN, _BESIDE = 30, 90  # Pixels around a cut-out, and at its sides where a number may run on.
_LONGEST = 1900  # Pixels for a page's longer side that show all writing on it well.
_MOST_ZOOM = 4
_LEAST_INK = 45  # The level of a stroke that is too dark to be a watermark.
_DARK_GROUND = 100  # The grey level under which a region may hold light writing.


class Field:
    def __init__(
        self,
        pipeline: Pipeline,
        glyphs: tuple[Engine, Manifest],
        reference: np.ndarray,
        roi: Box,
        boxes: int | None,
    ) -> None:
        self._pipeline, self._glyphs, self._boxes, self.roi = pipeline, glyphs, boxes, roi
        pitch = min(roi.height, roi.width / (boxes or 1))
        least = 0 if boxes else min(1, _LONGEST / max(reference.shape))
        self._zoom = min(max(PITCH / pitch, least), _MOST_ZOOM)
        across, down = (round(m / self._zoom) for m in (_MARGIN if boxes else _BESIDE, _MARGIN))
        self._area = Box(
            roi.x - across, roi.y - down, roi.width + 2 * across, roi.height + 2 * down
        )
        self._region = Box(across, down, roi.width, roi.height).scaled(self._zoom)
        own = reference[roi.slices]
        self._light = bool(np.median(own) < _DARK_GROUND) and is_light(own)
        grey = self._grey(Aligned(Picture(reference), None))
        self._print = Print(grey, self._region, boxes)
        cutout = self._print.cutout(grey)
        rows = [] if boxes else self._rows(_on_paper(cutout, cutout.ink))
        # The marks that may be writing. In boxes, pale ones are hints, such as D D M M.
        self._digits = self._print.marks_in([box for row in rows for _, box in row.characters])
        self._digits &= ~self._print.dots
        if boxes:
            self._digits = self._print.marks_in([self._region]) & self._print.dark
        self.reference_text = " ".join(row.best for row in rows)
        self.has_filled_boxes = bool(boxes and self._print.tall.any())

    def cut(self, page: Aligned) -> Cutout:
        grey = self._grey(page)
        x, y = self._print.shift(grey)
        back = np.array([[1, 0, -x], [0, 1, -y]], np.float32)
        moved = cv2.warpAffine(grey, back, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return self._print.cutout(moved)

    def read(self, cutout: Cutout, box: Box, blank: bool, copy: bool) -> Seen:
        """The reference is `blank`, or the page is a `copy` of a filled one, or neither."""
        erased, unclear = cutout.repeated if blank else cutout.alone, False
        if (
            self._boxes or copy
        ):  # A digit that is printed in a box, as the 20 of a year may be, counts.
            erased = erased & ~self._digits
        elif not blank:
            erased, unclear = self._on_filled(cutout)
        ink = self._print.without(cutout, erased)
        marks, grey = marks_in(ink, self._region), _on_paper(cutout, ink)
        if self._boxes:
            marks = gathered(marks, ink, self._print.rules.edges)
            nbest = read_boxes(self._pipeline, self._glyphs, ink, marks, box)
        else:
            inked = any(not is_speck(mark) and mark.darkness > _LEAST_INK for mark in marks)
            nbest = nbest_of_cell(self._rows(grey) if marks else [], box, inked)
        nbest = nbest.doubting(Doubt.COVERED, not cutout.covered).doubting(Doubt.PRINT, not unclear)
        return Seen(nbest, grey[self._region.grown(PITCH / 6, PITCH / 6, ink.shape).slices])

    def _on_filled(self, cutout: Cutout) -> tuple[np.ndarray, bool]:
        """Return which marks of a filled reference are print, and whether that is in doubt.

        Two hands may write one digit alike, but only a press or a stamp repeats several. Those are
        print if other writing stands apart from them, as in `17 / 20`.
        """
        same = np.flatnonzero(cutout.alone & self._digits & self._print.tall)
        if not len(same):
            return cutout.alone & ~self._digits, False
        whole = Box.around(self._print.boxes[mark] for mark in same)
        near = whole.grown(whole.height / 2, 0, cutout.ink.shape)
        if (cutout.alone & self._print.tall & self._print.marks_in([near])).sum() < 2:
            return cutout.alone & ~self._digits, False
        others = [
            m
            for m in marks_in(self._print.without(cutout, cutout.alone), self._region)
            if not is_speck(m)
        ]
        if (others or cutout.lacks_writing) and not any(near.overlap(m.box) for m in others):
            return cutout.alone, False
        return cutout.alone & ~self._digits, True

    def _grey(self, page: Aligned) -> np.ndarray:
        grey = page.grey(self._area, self._zoom)
        return ~grey if self._light else grey

    def _rows(self, grey: np.ndarray) -> list[NBest]:
        return self._pipeline.trace(Picture(grey), self._region).nbests


def read_fields(fields: Mapping[str, Field], page: Aligned) -> dict[str, Seen]:
    """Only a page can tell whether the numbers in the reference are print or writing."""
    cutouts = {name: field.cut(page) for name, field in fields.items()}
    lacks = any(cutout.lacks_writing for cutout in cutouts.values())
    adds = any(cutout.adds_writing for cutout in cutouts.values())
    # Printed numbers are few, or all alike.
    numbers = {field.reference_text for field in fields.values()} - {""}
    looks_filled = 2 * (len(numbers) + sum(f.has_filled_boxes for f in fields.values())) > len(
        fields
    )
    blank, copy, cells = adds and not (lacks or looks_filled), not (adds or lacks), {}
    for name, field in fields.items():
        nbest, ink, _ = field.read(cutouts[name], page.box(field.roi), blank, copy)
        may_be_print = copy and field.reference_text and not looks_filled
        nbest = nbest.doubting(Doubt.PRINT, not may_be_print)
        cells[name] = Seen(nbest.doubting(Doubt.CUT, page.shows(field.roi)), ink)
    return cells


def _on_paper(cutout: Cutout, ink: np.ndarray) -> np.ndarray:
    return cv2.multiply(cutout.paper, ~ink, scale=1 / 255)
