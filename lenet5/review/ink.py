"""The pictures of pages under review. Those of a whole pile would not fit in memory."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from edge_runtime.vision.pictures import Picture
from lenet5.documents.form import FormReader
from lenet5.documents.pile import PageReference
from lenet5.frames import turned
from lenet5.region import Layout
from lenet5.review.item import ReviewItem
from lenet5.review.values import Value, values_of
from lenet5.service.sightings import cut_line
from lenet5_common.scoring import comparable, room_in


class Inks:
    def __init__(self, form_reader: Callable[[Layout], FormReader]) -> None:
        self._reader = lru_cache(1)(form_reader)
        self.grey = lru_cache(2)(lambda leaf: leaf.picture().decode(1))
        self._values = lru_cache(1)(self._read)

    def forget(self) -> None:
        self.grey.cache_clear()
        self._values.cache_clear()

    def of(self, layout: Layout, item: ReviewItem, value: Value, text: str) -> np.ndarray | None:
        """Return what the reader saw of a value, if it can learn this text from that."""
        if item.error or not text or (value.place and any(map(str.isalpha, text))):
            return None
        assert item.page
        if value.line and not item.page.turn:
            ink = cut_line(value.line, turned(self.grey(item.leaf), layout.rotate))
        else:
            again = self._values(layout, item.leaf, item.edit.turn)
            cells = (v.cell for v in again if v.cell.box == value.cell.box and not v.cell.words)
            found = next((cell.ink for cell in cells if cell.text), None)
            if found is None:
                return None
            ink = found
        return ink if value.cell.top or len(comparable([text])) <= room_in(ink.size) else None

    def _read(self, layout: Layout, leaf: PageReference, turn: int | None) -> list[Value]:
        reader = self._reader(layout)
        pages = list(reader.read_all(Picture(self.grey(leaf)), turn=turn))
        return [v for page in pages[(leaf.form or 1) - 1 :][:1] for v in values_of(reader, page)]
