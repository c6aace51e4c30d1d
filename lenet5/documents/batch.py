"""The work on one page of a pile, in the form in which another process can do it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import Picture
from lenet5 import drawing
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference


@dataclass(frozen=True)
class Outcome:
    """What one page gave, or one of several forms on it."""

    place: PageReference
    page: Page = field(default_factory=Page)
    error: str | None = None
    annotated: bytes = field(default=b"", repr=False)  # These are PNG files.
    stages: dict[str, bytes] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return its row of `lenet5 read --json`."""
        return self.place.to_dict() | ({"error": self.error} if self.error else self.page.to_dict())


@dataclass(frozen=True)
class PageJob:
    reader: FormReader
    annotate: bool = False
    debug: bool = False

    def __call__(self, leaf: PageReference) -> list[Outcome]:
        try:
            # The picture is not kept, since a large one and its drawing add up.
            pages = list(self.reader.read_all(leaf.picture(), leaf.roi))
        except Lenet5Error as error:
            return [Outcome(leaf, error=leaf.about(error))]
        return [self._outcome(place, page) for place, page in numbered_forms(leaf, pages)]

    def _outcome(self, leaf: PageReference, page: Page) -> Outcome:
        annotated = png(self._annotated(leaf, page)) if self.annotate else b""
        stages = _stages(self.reader.upright(leaf.picture()), page) if self.debug else ()
        files = {kind: png(picture) for kind, picture in stages}
        return Outcome(leaf, page.without_pictures(), None, annotated, files)

    def _annotated(self, leaf: PageReference, page: Page) -> np.ndarray:
        if page.placement and page.regions and not page.tables:  # A form is best seen upright.
            aligned = page.placement.warp(self.reader.upright(leaf.picture()).decode(1))
            rois = {region.name or VALUE: region.roi for region in self.reader.layout.regions}
            cells = [
                replace(c, box=rois.get(name) or Picture(aligned).box)
                for name, c in page.regions.items()
            ]
            return drawing.annotated(aligned, [], cells)
        in_colour = leaf.frame == 0 and not self.reader.layout.rotate
        source = Path(leaf.source) if in_colour else self.reader.upright(leaf.picture()).decode(1)
        if self.reader.is_free:
            return drawing.annotated(source, page.lines)
        return drawing.annotated(source, [], page.cells)


def numbered_forms(leaf: PageReference, pages: list[Page]) -> list[tuple[PageReference, Page]]:
    if len(pages) == 1:
        return [(leaf, pages[0])]
    return [(replace(leaf, form=number), page) for number, page in enumerate(pages, 1)]


def png(picture: np.ndarray) -> bytes:
    return bytes(cv2.imencode(".png", picture)[1].tobytes())


def _stages(picture: Picture, page: Page) -> Iterator[tuple[str, np.ndarray]]:
    if page.trace:
        yield from drawing.stages(picture, page.trace)
    if page.placement:
        yield "0-aligned", page.placement.warp(picture.decode(1))
    for name, cell in page.regions.items():
        if cell.ink is not None:
            yield f"1-ink.{name}", cell.ink
