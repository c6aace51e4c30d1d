"""Watching forms or tables that are laid under the camera, one after another."""

import math
from collections import Counter
from collections.abc import Iterator, MutableMapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.reading import Reading
from edge_runtime.video.change_detector import ChangeDetector
from edge_runtime.video.meter import Verdict
from edge_runtime.video.window import SLACK
from edge_runtime.vision.pictures import Picture, as_grey, resized
from lenet5.documents.cell import Cell
from lenet5.documents.form import VALUE, FormReader, OtherPageError
from lenet5.documents.page import Page
from lenet5.frames import size_of, turned
from lenet5.placing import Placer
from lenet5.region import Layout
from lenet5.service.event import Change, notes_to_dict
from lenet5.service.motion_detector import MotionDetector
from lenet5.service.sightings import Cutout
from lenet5.service.stored_meter import StoredMeter

_RECHECK = 60.0  # Seconds after which a sheet that seems unchanged is read anyway.
_SAME_INK = 0.7  # The correlation of one field's writing in two frames.
_SAME_TABLE = 0.7  # The share of its sure cells that a table must have had before.


class Sheets:
    def __init__(
        self,
        layout: Layout,
        reader: FormReader,
        engine: str,
        placer: Placer,
        hold: float,
        meters: MutableMapping[str, Any],
    ) -> None:
        """`reader` takes turned frames. With a `hold` of 0, each frame is a sheet."""
        self.layout, self._engine, self._placer, self._hold = layout, engine, placer, hold
        self._reader = reader
        self.meters: dict[str | None, StoredMeter] = {
            r.name: StoredMeter(r, meters, True)
            for r in reader.layout.regions
            if r.is_meter and not r.table
        }
        self.in_colour, self.awaited = reader.in_colour, set[str | None]()
        self._changes, self._motion = ChangeDetector(_RECHECK), MotionDetector()
        self._last: Page | None = None  # The sheet that was reported, while it lies there.
        self._due, self._moved = math.inf, False  # Since the last read.
        self.problems: dict[str, str | None] = {"region": None}
        self.seen = dict[str | None, Reading]()
        self.has_read = False  # The latest frame.

    @property
    def restless(self) -> bool:
        return self._due < math.inf

    def aligned(self, upright: np.ndarray) -> np.ndarray | None:
        """Return the frame in the pixels of the regions, or None while no sheet lies."""
        if not self.layout.reference:
            return upright
        placement = self._last and not self.problems.get("sheet") and self._last.placement
        return (
            placement.warp(upright)
            if placement and placement.picture_shape == upright.shape[:2]
            else None
        )

    def see(self, now: float, time: float, frame: np.ndarray) -> Iterator[Change]:
        self.has_read = not self._hold or self._has_settled(now, as_grey(frame))
        if not self.has_read:
            return
        upright, moved = turned(frame, self.layout.rotate), self._moved
        self._due, self._moved = math.inf, False
        self.problems = {"region": None}
        try:
            page = self._fitted_reader(frame).read(Picture(upright))
        except Lenet5Error as error:
            self._last = None if moved else self._last
            if self._hold and isinstance(error, OtherPageError):  # As a bare desk is.
                self.problems["sheet"] = f"No sheet is read. {error}"
            else:
                self.problems["region"] = str(error)
            return
        self.problems["region"] = " ".join(page.missing) or None
        if self._hold and self._last and _is_same(self._last, page, moved):
            self._last = replace(self._last, placement=page.placement)
            return
        self._last = page
        yield self._change(time, page, upright)

    def begin_look(self) -> None:
        self._changes = ChangeDetector(_RECHECK)

    def finish(self) -> Iterator[Change]:
        return iter(())

    def _has_settled(self, now: float, frame: np.ndarray) -> bool:
        if self._changes.wants(now, frame, False):
            moves = self._motion.moves(frame)
            self._due = now + self._hold if moves else min(self._due, now + self._hold)
            self._moved |= moves
        return now >= self._due - SLACK

    def _fitted_reader(self, frame: np.ndarray) -> FormReader:
        """Without a reference, regions scale with the frame."""
        if not self.layout.reference:
            size, rotate = size_of(frame), self.layout.rotate
            regions = tuple(
                replace(
                    self._placer.placed(region, size, rotate), min_confidence=own.min_confidence
                )
                for region, own in zip(
                    self.layout.regions, self._reader.layout.regions, strict=True
                )
            )
            if regions != self._reader.layout.regions:
                self._reader = FormReader(
                    replace(self._reader.layout, regions=regions), self._engine
                )
        return self._reader

    def _change(self, time: float, page: Page, upright: np.ndarray) -> Change:
        cells, notes = dict(page.regions), {}
        for own, meter in self.meters.items():
            cell = cells[name := own or VALUE]
            verdict = meter.judge(time, Reading(cell.lines))
            cells[name] = Cell.of(verdict.reading.lines[0], cell.box) if cell.lines else cell
            notes[name] = notes_to_dict(verdict.refused, verdict.recovered, verdict.value)
        sheet = replace(page, regions=cells).to_dict()
        del sheet["lines"]
        for name, note in notes.items():
            sheet["regions"][name] |= note
        doubts = [
            Cutout(line, cell.ink, name)
            for name, cell in page.regions.items()
            for line in cell.lines
            if not cell.sure and cell.ink is not None
        ]
        lines = [line for cell in cells.values() for line in cell.lines]
        return Change(None, Verdict(Reading(lines)), upright, doubts, sheet)


def _is_same(old: Page, new: Page, moved: bool) -> bool:
    """One sheet may be read in two ways, so a field has changed only if its ink has."""
    pairs = [(old.regions[name], cell) for name, cell in new.regions.items()]
    inked = [(before, cell) for before, cell in pairs if before.text or cell.text]
    changed = [(before, cell) for before, cell in inked if not _is_same_ink(before, cell)]
    if any(cell.sure and cell.best != before.best for before, cell in changed):
        return False
    if moved and 2 * sum(bool(cell.best) for _, cell in changed) > len(inked):
        return False
    known = Counter(cell.best for cell in _table_cells(old))
    sure = Counter(cell.best for cell in _table_cells(new) if cell.sure)
    return (sure & known).total() >= _SAME_TABLE * sure.total()


def _table_cells(page: Page) -> Iterator[Cell]:
    return (cell for table in page.tables for row in table.rows for cell in row if cell.best)


def _is_same_ink(before: Cell, cell: Cell) -> bool:
    if before.ink is None or cell.ink is None or not (before.text and cell.text):
        return (before.best, not before.text) == (cell.best, not cell.text)
    size = (max(8, round(24 * cell.ink.shape[1] / len(cell.ink))), 24)
    old, new = (resized(ink, size).astype(np.float32) for ink in (before.ink, cell.ink))
    old, new = (cv2.GaussianBlur(ink, (0, 0), 0.7) - cv2.blur(ink, (9, 9)) for ink in (old, new))
    return bool(cv2.matchTemplate(new, old[1:-1, 1:-1], cv2.TM_CCOEFF_NORMED).max() > _SAME_INK)
