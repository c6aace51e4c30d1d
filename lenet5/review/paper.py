"""One page of the pile under review."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.vision.box import Box
from lenet5.alignment import Placement
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import Leaf
from lenet5.review.values import Value, corrected, values_of


@dataclass
class Paper:
    id: str  # From its file's content, so that a new name or place loses no work.
    leaf: Leaf
    uploaded: bool
    page: Page | None = None  # As it was read.
    error: str | None = None
    texts: dict[str, str] = field(default_factory=dict)  # A person's, by key.
    result: Page = field(default_factory=Page)  # With those.
    open: frozenset[str] = frozenset()  # The keys that wait for a person.

    @property
    def named(self) -> Leaf:
        """An upload goes by its own name."""
        source = self.leaf.source
        return replace(self.leaf, source=Path(source).name if self.uploaded else source)

    @property
    def is_read(self) -> bool:
        return bool(self.page or self.error)

    @property
    def values(self) -> list[Value]:
        return list(values_of(self.page)) if self.page else []

    def correct(self, reader: FormReader, texts: dict[str, str]) -> None:
        """Doubts wait, and so does each value of a check that fails."""
        self.texts, self.result = texts, corrected(reader, self.page or Page(), texts)
        doubts = {value.key for value in self.values if not value.cell.sure}
        self.open = frozenset(doubts | self._failing(reader)) - texts.keys()

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.named.name,
            "read": self.is_read,
            "error": self.error or " ".join(self.result.missing) or None,
            "open": len(self.open),
            "failed_checks": self.result.failed_checks,
        }

    def to_dict(self, reader: FormReader) -> dict[str, Any]:
        """Boxes are in the pixels of the reference, or else of the turned page."""
        failing = self._failing(reader)
        values = [
            {
                "key": value.key,
                "text": value.cell.text,
                "best": value.cell.best,
                "typed": self.texts.get(value.key),
                "open": value.key in self.open,
                "failing": value.key in failing,
                "warning": _misfit(reader, value, self.texts.get(value.key)),
                "box": self._upright(reader, value),
                "place": value.place,
                "words": bool(value.cell.top),
            }
            for value in self.values
        ]
        return self.summary() | {"values": values}

    def _failing(self, reader: FormReader) -> set[str]:
        failed = self.result.failed_checks
        return {name for check in reader.checks if check.text in failed for name in check.names}

    def _upright(self, reader: FormReader, value: Value) -> Box:
        if not (place := self.page and self.page.placement):
            return value.cell.box
        rois = {region.name or VALUE: region.roi for region in reader.layout.regions}
        back = Placement(np.linalg.inv(place.matrix), place.picture_shape, place.shape)
        return rois.get(value.key) or back.to_picture(value.cell.box)


def papers_of(pile: Sequence[Leaf], uploaded: bool) -> Iterator[Paper]:
    @cache
    def digest(source: str) -> str:
        with suppress(OSError), open(source, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return hashlib.sha256(ascii(source).encode()).hexdigest()[:16]

    for leaf in pile:
        yield Paper(f"{digest(leaf.source)}-{leaf.page or 0}", leaf, uploaded)


def _misfit(reader: FormReader, value: Value, text: str | None) -> str | None:
    """A person may overrule a region's rules, but should know it."""
    region = next(r for r in reader.layout.regions if (r.name or VALUE) == value.region)
    if not text or not (count := sum(map(str.isdigit, text))):
        return None
    if not reader.pipelines[value.region].numbers.allows(text.replace(",", ".")):
        return "It is outside the region's range."
    if count != (region.digits or count) or count > (region.boxes or count):
        return f"The region has {region.digits or region.boxes} digits."
    return None
