"""What the set-up view does, for `watch` and `review` alike."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.folder import MANIFEST, SHIPPED
from edge_runtime.vision.box import Box, checked_roi
from edge_runtime.vision.pictures import Picture, as_grey
from lenet5.alignment import Placement, Reference
from lenet5.documents.batch import png
from lenet5.documents.form import FormReader
from lenet5.documents.page import Page
from lenet5.editing import saving
from lenet5.editing.draft import Draft
from lenet5.editing.merging import frames_conflict, merged
from lenet5.editing.turning import turned_box
from lenet5.frames import Size, size_of, turned, turned_size
from lenet5.placing import Placer
from lenet5.region import Layout, Region
from lenet5_common import atomic

_TRIED = 3  # Other pages, of which one must match a page that is to become the reference.


class Host(Protocol):
    """Who uses the layout."""

    @property
    def layout(self) -> Layout: ...

    @property
    def placer(self) -> Placer | None:
        """None where boxes do not scale with the picture."""

    def picture(self, page: str | None) -> np.ndarray | None:
        """Return the latest frame or the page with this id, not yet turned."""

    def other_pages(self, page: str | None) -> list[str]:
        """Return the ids of the pages beside this one. A camera has none."""

    def form_reader(self, layout: Layout) -> FormReader: ...

    def is_form(self, layout: Layout) -> bool:
        """Whether it would read each picture as one form."""

    def change(self, draft: Draft, save: Callable[[], None]) -> None:
        """Check the layout, call `save`, and only then use it."""


class NoPictureError(Lenet5Error):
    """There is nothing to set a box on yet."""


class Editor:
    """Any thread may use it. `page` chooses the picture, where the host has several."""

    def __init__(
        self, host: Host, config: Path | None, flags: Mapping[str, Any], scratch: Path
    ) -> None:
        """`flags` override the config. References wait in `scratch` until they are saved."""
        self.host, self.config, self._flags, self._scratch = host, config, flags, scratch
        self._saving, self._reading = threading.Lock(), threading.Lock()
        self._reader = lru_cache(1)(host.form_reader)

    def models(self) -> list[str]:
        """The shipped ones, those in use, and the model folders beside the config."""
        beside = self.config.parent.resolve().glob(f"*/{MANIFEST}") if self.config else ()
        own = sorted(str(file.parent) for file in beside if any(file.parent.glob("*.tflite")))
        return list(dict.fromkeys([*SHIPPED, *(r.model for r in self.host.layout.regions), *own]))

    def shown(self, page: str | None) -> Layout:
        """Return the layout in use as a draft has it."""
        layout, picture = self.host.layout, self.host.picture(page)
        regions = []
        for region in layout.regions:
            if picture is not None and not layout.reference:
                with suppress(Lenet5Error):  # It waits to be set again.
                    placer = self.host.placer or Placer(None, {})
                    region = placer.placed(region, size_of(picture), layout.rotate)
            regions.append(replace(region, roi_frame=None))
        reference = layout.reference and Path(layout.reference.name)
        return replace(layout, regions=tuple(regions), reference=reference)

    def picture(self, rotate: float, reference: Path | None, page: str | None) -> np.ndarray:
        """Return what a draft's boxes lie on."""
        if reference:
            return Picture(self._file(reference)).decode(1)
        return turned(self._sample(page), rotate)

    def save(self, base: Layout, mine: Draft, page: str | None, insist: bool = False) -> list[str]:
        """Return the flags that override what was saved. With `insist`, `mine` wins a conflict."""
        with self._saving:
            old, theirs, flags = self.host.layout, self.shown(page), list[str]()
            reframed = theirs
            if insist and frames_conflict(base, mine.layout, theirs):
                base, reframed = (self._reframed(one, mine.layout, page) for one in (base, theirs))
            draft = merged(base, mine, reframed, insist)
            if self._needs_reference(draft.layout, theirs):
                with suppress(Lenet5Error):  # The page shows too little to align others by.
                    aligned = self.with_reference(draft.layout, page, True)
                    others = self.host.other_pages(page)[:_TRIED]
                    if not others or any(self._placement(aligned, other) for other in others):
                        draft = replace(draft, layout=aligned)
            draft = replace(draft, layout=self._placed(draft, theirs, page))
            taken = draft.layout.reference
            if self.config and taken and taken.parent == self._scratch:
                self.host.form_reader(draft.layout)  # No file is left for a layout that is refused.
                atomic.write_file(kept := self.config.parent / taken.name, taken.read_bytes())
                draft = replace(draft, layout=replace(draft.layout, reference=kept.resolve()))

            def write() -> None:
                if self.config:
                    flags.extend(saving.save(self.config, old, draft, self._flags))

            self.host.change(draft, write)
            return flags

    def replace_model(self, old: str, new: str) -> None:
        base = self.shown(None)
        regions = tuple(replace(r, model=new) if r.model == old else r for r in base.regions)
        names = {region.name: region.name for region in regions}
        self.save(base, Draft(replace(base, regions=regions), names), None)

    def preview(self, layout: Layout, page: str | None) -> Page:
        reference = layout.reference and self._file(layout.reference)
        with self._reading:
            reader = self._reader(replace(layout, reference=reference))
            return reader.read(Picture(self._sample(page)))

    def turned(self, layout: Layout, rotate: float, page: str | None) -> Layout:
        """The boxes turn too, and so does a reference."""
        old, new, reference = layout.rotate, rotate, layout.reference
        if reference:
            grey, old, new = self.picture(0, reference, page), 0, rotate - layout.rotate
            reference = self._kept(turned(grey, new))
        else:
            grey = self._sample(page)
        layout = _with_boxes(layout, lambda box: turned_box(box, size_of(grey), old, new))
        return replace(layout, rotate=rotate % 360, reference=reference)

    def with_reference(self, layout: Layout, page: str | None, wanted: bool) -> Layout:
        """Take the picture as the reference, or do without one. Each box stays on what it shows."""
        grey = as_grey(self.picture(layout.rotate, None, page))
        if layout.reference:
            with suppress(Lenet5Error):  # The former one may be of no use, or gone.
                if place := self._placement(layout, page):
                    layout = _with_boxes(layout, place.to_picture)
        layout = _with_boxes(layout, lambda box: turned_box(box, size_of(grey), 0, 0))
        if wanted:
            Reference(grey)
        return replace(layout, reference=self._kept(grey) if wanted else None)

    def _placement(self, layout: Layout, page: str | None) -> Placement | None:
        """Return where a layout's reference lies in the picture."""
        boxes = [box for region in layout.regions for box in region.boxes_read]
        reference = Reference(self.picture(0, layout.reference, page), boxes)
        return reference.find(as_grey(self.picture(layout.rotate, None, page)))

    def _reframed(self, layout: Layout, other: Layout, page: str | None) -> Layout:
        """Return a layout with the other's turn and reference. Each box stays on what it shows."""
        if (layout.rotate, layout.reference) == (other.rotate, other.reference):
            return layout
        layout = self.turned(self.with_reference(layout, page, False), other.rotate, page)
        if other.reference and (place := self._placement(other, page)):
            layout = _with_boxes(layout, place.inverse.to_picture)
        return replace(layout, reference=other.reference)

    def _needs_reference(self, new: Layout, old: Layout) -> bool:
        """Other scans never lie just as the page that fields were marked on. A camera's frames do."""
        boxes = ({region.roi for region in layout.regions} for layout in (new, old))
        is_marked = bool(set.difference(*boxes)) and not (new.reference or old.reference)
        return is_marked and not self.host.placer and self.host.is_form(new)

    def _sample(self, page: str | None) -> np.ndarray:
        if (picture := self.host.picture(page)) is None:
            raise NoPictureError("No picture has come yet.")
        return picture

    def _kept(self, grey: np.ndarray) -> Path:
        """The name tells the content, so that no file of the user's is ever replaced."""
        content = png(grey)
        name = Path(f"reference-{hashlib.sha256(content).hexdigest()[:8]}.png")
        atomic.write_file(self._scratch / name, content)
        return name

    def _file(self, name: Path) -> Path:
        if (own := self.host.layout.reference) and own.name == name.name:
            return own
        if not (self._scratch / name).is_file():
            raise Lenet5Error("That reference is gone. Take it again.")
        return self._scratch / name

    def _placed(self, draft: Draft, shown: Layout, page: str | None) -> Layout:
        """A box that has not moved keeps the frame that it was set in."""
        layout, old, placer = draft.layout, self.host.layout, self.host.placer
        if layout.reference:
            return replace(layout, reference=self._file(layout.reference))
        before = {
            r.name: (r, seen.boxes_read) for r, seen in zip(old.regions, shown.regions, strict=True)
        }
        same_frame = not old.reference and round(old.rotate / 90) == round(layout.rotate / 90)

        def placed(region: Region) -> Region:
            if same_frame and region.name in draft.origins:
                own, seen = before[draft.origins[region.name]]
                if region.boxes_read == seen and bool(region.roi) == bool(own.roi):
                    frame = placer.frame_of(own) if placer else own.roi_frame
                    boxes = iter(own.boxes_read)
                    return replace(region.placed(lambda _: next(boxes)), roi_frame=frame)
            if not region.boxes_read:
                return region
            size = size_of(self._sample(page))
            _check_inside(region, turned_size(size, layout.rotate))
            return replace(region, roi_frame=size if placer else None)

        return replace(layout, regions=tuple(map(placed, layout.regions)))


def _check_inside(region: Region, size: Size) -> None:
    try:
        region.placed(lambda box: checked_roi(box, Box(0, 0, *size)))
    except Lenet5Error as error:
        raise Lenet5Error(region.about(error)) from error


def _with_boxes(layout: Layout, moved: Callable[[Box], Box]) -> Layout:
    regions = (region.placed(moved) for region in layout.regions)
    return replace(layout, regions=tuple(regions))
