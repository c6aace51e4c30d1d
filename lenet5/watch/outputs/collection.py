"""`--collect`: unsure lines, saved in the form that `lenet5 train --data` takes."""

import hashlib
import json
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_runtime import atomic
from edge_runtime.data.tables import COLLECTED
from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.health import Health
from lenet5.watch.event import Event
from lenet5.watch.outputs.output import Output, Pictures

_REMEMBERED = 1000  # Latest pictures that a new one is compared with.
_ALIKE, _ALIKE_WITH_SAME_GUESS = 0.95, 0.8  # Correlations.


@dataclass(frozen=True)
class Crop:
    grey: np.ndarray
    notes: dict[str, Any]


def _fingerprint(grey: np.ndarray) -> np.ndarray:
    """A unit vector that light, size and a small shift hardly change."""
    small = cv2.resize(grey, (48, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = (cv2.GaussianBlur(small, (0, 0), 0.9) - cv2.GaussianBlur(small, (0, 0), 3)).ravel()
    return detail / (np.linalg.norm(detail) + 1e-6)


class Collection(Output):
    """The table is read again for each change, so a person may edit it at any time."""

    name, backlog = "collection", 200

    def __init__(self, folder: Path, megabytes: float, health: Health) -> None:
        self.folder, self._table = folder, folder / COLLECTED
        self._limit, self._health = megabytes * 1e6, health
        self._lock = threading.Lock()
        (folder / "images").mkdir(parents=True, exist_ok=True)
        atomic.append(self._table, b"")
        self.rows()
        self._size = self._measure()

    def rows(self) -> list[dict[str, Any]]:
        try:
            return [row for _, row in self._lines() if row]
        except UnicodeDecodeError as error:
            raise Lenet5Error(f"{self._table} is not UTF-8 text. Save it as UTF-8.") from error

    def items(self, event: Event, pictures: Pictures) -> Iterator[Crop]:
        for cutout in pictures.cutouts:
            texts = {"guess": cutout.line.best, "text": cutout.line.text}
            region = cutout.region or event.region
            yield Crop(cutout.grey, {**texts, "region": region, "time": event.stamp})

    def write(self, crop: Crop) -> None:
        mark, guess = _fingerprint(crop.grey), crop.notes["guess"]
        if any(
            mark @ other > (_ALIKE_WITH_SAME_GUESS if text == guess else _ALIKE)
            for other, text in self._known
        ):
            return
        content = cv2.imencode(".png", crop.grey)[1].tobytes()
        file = f"images/{hashlib.sha256(content).hexdigest()[:16]}.png"
        row = (json.dumps({"file": file, "lines": None, **crop.notes}) + "\n").encode()
        with self._lock:
            if self._size + len(content) + len(row) > self._limit:
                self._size = self._measure()  # Someone may have made room.
            full = self._size + len(content) + len(row) > self._limit
            advice = f"{self.folder} is full, so no more is collected. Empty it, or raise --collect-limit."
            self._health.report("collection's folder", advice if full else None)
            if not full:
                (self.folder / "images").mkdir(parents=True, exist_ok=True)
                atomic.write_file(self.folder / file, content)  # Before the row that names it.
                atomic.append(self._table, row)
                self._size += len(content) + len(row)
                self._known.append((mark, guess))

    def label(self, file: str, lines: list[str] | None) -> None:
        """Confirm a row with its true text, or with None discard it and its picture."""
        with self._lock:
            kept = []
            for text, row in self._lines():
                if row.get("file") != file:
                    kept.append(text)
                elif lines is not None:
                    kept.append(json.dumps({**row, "lines": lines}))
            atomic.write_file(self._table, "".join(f"{text}\n" for text in kept).encode())
            if lines is None:
                (self.folder / file).unlink(missing_ok=True)

    def _lines(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each line with its row. A damaged line has an empty one, and is never dropped."""
        for text in (
            self._table.read_text(encoding="utf-8-sig").splitlines() if self._table.exists() else ()
        ):
            row = None
            with suppress(ValueError):
                row = json.loads(text)
            yield text, row if isinstance(row, dict) and isinstance(row.get("file"), str) else {}

    def _measure(self) -> int:
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())

    @cached_property
    def _known(self) -> deque[tuple[np.ndarray, str | None]]:
        known: deque[tuple[np.ndarray, str | None]] = deque(maxlen=_REMEMBERED)
        for row in self.rows()[-_REMEMBERED:]:
            with suppress(Lenet5Error):
                known.append(
                    (_fingerprint(Picture(self.folder / row["file"]).whole()), row.get("guess"))
                )
        return known
