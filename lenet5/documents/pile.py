"""Pictures, folders, PDFs and TIFFs as one list of pages, none of which is decoded yet."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.address import without_logins
from edge_runtime.vision import picture_files
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents import pdf
from lenet5_common.data.types import in_natural_order

MOST_PAGES = 2000  # In one file.
_SUFFIX = re.compile(
    r"\.(avif|bmp|gif|hei[cf]|jfif|jpe|jpe?g|p[bgp]m|pdf|png|tiff?|webp)", re.IGNORECASE
)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+://")


@dataclass(frozen=True)
class PageReference:
    """One page of a pile."""

    source: str
    page: int | None = None  # From 1, in a PDF or a TIFF.
    frame: int | None = 0  # Its place in a TIFF. None in a PDF.
    error: str | None = None  # Why its file cannot be read.
    roi: Box | None = None  # The part to read, where a label names one.
    form: int | None = None  # From 1, where the page holds several.

    def picture(self) -> Picture:
        if self.error:
            raise Lenet5Error(self.error)
        if self.frame is None:
            return Picture(pdf.rendered(Path(self.source), (self.page or 1) - 1))
        return Picture(self.source, self.frame)

    @property
    def name(self) -> str:
        source = os.fsencode(self.source).decode(errors="replace")
        places = [f"{key} {number}" for key, number in self.to_dict().items() if key != "source"]
        return ", ".join([source, *places])

    def about(self, error: Exception) -> str:
        """Return a message that names the page."""
        named = not self.page and str(Path(self.source)) in str(error)
        return str(error) if named else f"{self.name}: {error}"

    def to_dict(self) -> dict[str, Any]:
        places = {"page": self.page, "form": self.form}
        return {"source": self.source} | {key: number for key, number in places.items() if number}


def pile_of(sources: Iterable[str], without: Collection[str] = ()) -> list[PageReference]:
    """A folder gives its files and those of its subfolders, but for the folders in `without`."""
    pile = []
    for source in sources:
        files = (
            list(_files(source, {Path(one).resolve() for one in without}))
            if os.path.isdir(source)
            else [source]
        )
        if not files:
            pile.append(
                PageReference(
                    source, error=f"{source} holds no picture and no PDF. Check the path."
                )
            )
        pile += [leaf for file in files for leaf in leaves_of(file)]
    return pile


def leaves_of(source: str) -> list[PageReference]:
    """The pages before a damaged one are kept."""
    if _URL.match(source) and not os.path.exists(source):
        shown = without_logins(source)
        return [
            PageReference(
                shown, error=f"{shown} is a URL. Save its picture first, or use lenet5 watch."
            )
        ]
    leaves: list[PageReference] = []
    try:
        path = Path(source)
        frames = (
            [None] * min(pdf.page_count(path), MOST_PAGES + 1)
            if pdf.is_pdf(path)
            else picture_files.pages(path)
        )
        for page, frame in enumerate(islice(frames, MOST_PAGES + 1), 1):
            leaves.append(PageReference(source, page, frame))
    except Lenet5Error as error:
        return [*leaves, PageReference(source, error=str(error))]
    if len(leaves) > MOST_PAGES:
        return [
            PageReference(
                source, error=f"{source} is over the limit of {MOST_PAGES} pages. Split it."
            )
        ]
    return leaves or [PageReference(source)]


def whole_file(path: Path, roi: Box | None = None) -> PageReference:
    """Return a file's only page."""
    first, *others = leaves_of(str(path))
    if others:
        return PageReference(
            str(path), error=f'{path} has several pages. Label each in JSONL, with its "page".'
        )
    return replace(first, page=None, roi=roi)


def is_document(path: Path) -> bool:
    """Whether its name is that of a picture or a PDF."""
    return bool(_SUFFIX.fullmatch(path.suffix))


def _files(folder: str, without: Collection[Path]) -> Iterator[str]:
    """In the order of their names, with 2 before 10. Hidden ones are a system's own."""
    for name in in_natural_order(os.listdir(folder)):
        path = Path(folder, name)
        if name.startswith((".", "__MACOSX", "@eaDir")):
            continue
        if path.is_dir():
            if not path.is_symlink() and path.resolve() not in without:
                yield from _files(str(path), without)
        elif is_document(path):
            yield str(path)
