"""The regions of a printed form: cut out of a page, freed of the print, and read."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Reading
from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import is_light
from edge_runtime.vision.pictures import Picture
from lenet5.documents.aligned import Aligned
from lenet5.documents.boxes import read_boxes
from lenet5.documents.cell import Cell
from lenet5.documents.marks import gathered, is_speck, marks_in
from lenet5.documents.printing import PITCH, Cutout, Print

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
        lines = [] if boxes else self._reading(_on_paper(cutout, cutout.ink)).lines
        digits = [self._region] if boxes else [d.box for line in lines for d in line.digits]
        self._digits = self._print.marks_in(digits, pale=not boxes)
        self.reference_text = " ".join(line.best for line in lines)

    def cut(self, page: Aligned) -> Cutout:
        grey = self._grey(page)
        x, y = self._print.shift(grey)
        back = np.array([[1, 0, -x], [0, 1, -y]], np.float32)
        moved = cv2.warpAffine(grey, back, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return self._print.cutout(moved)

    def read(self, cutout: Cutout, box: Box, blank: bool) -> Cell:
        """`blank` says that nothing is written on the reference. The cell has no number yet."""
        erased = cutout.repeated if blank else cutout.alone
        # A digit that is printed in a box, as the 20 of a year may be, belongs to the number.
        ink = self._print.without(
            cutout, erased & ~self._digits if self._boxes or not blank else erased
        )
        marks, grey = marks_in(ink, self._region), _on_paper(cutout, ink)
        if self._boxes:
            marks = gathered(marks, ink, self._print.edges)
            texts = read_boxes(self._pipeline, self._glyphs, ink, marks)
            best, confidence = next(iter(texts.items()), ("", 0.0))
            cell = Cell(best, best, confidence, box, None, tuple(texts.items()))
        else:
            inked = any(not is_speck(mark) and mark.darkness > _LEAST_INK for mark in marks)
            cell = Cell.of(self._reading(grey) if marks else Reading([]), box, inked)
        cell = replace(cell, ink=grey[self._region.grown(PITCH / 6, PITCH / 6, ink.shape).slices])
        return cell.doubted() if cutout.covered else cell

    def _grey(self, page: Aligned) -> np.ndarray:
        grey = page.grey(self._area, self._zoom)
        return ~grey if self._light else grey

    def _reading(self, grey: np.ndarray) -> Reading:
        return self._pipeline.trace(Picture(grey), self._region).reading


def read_fields(fields: Mapping[str, Field], page: Aligned) -> dict[str, Cell]:
    """The reference is blank if the page has all that it has, and more."""
    cutouts = {name: field.cut(page) for name, field in fields.items()}
    lacks = any(cutout.lacks_writing for cutout in cutouts.values())
    adds = any(cutout.adds_writing for cutout in cutouts.values())
    # A page that is just like the reference is a filled one itself, or else an unused form, whose
    # numbers are print. Few of those differ.
    numbers = {field.reference_text for field in fields.values()} - {""}
    may_be_unused = not (adds or lacks) and 2 * len(numbers) <= len(fields)
    cells = {}
    for name, field in fields.items():
        cell = field.read(cutouts[name], page.box(field.roi), blank=adds and not lacks)
        unclear = not page.shows(field.roi) or (may_be_unused and field.reference_text)
        cells[name] = cell.doubted() if unclear else cell
    return cells


def _on_paper(cutout: Cutout, ink: np.ndarray) -> np.ndarray:
    return cv2.multiply(cutout.paper, ~ink, scale=1 / 255)
