"""`--collect`: unsure lines, saved in the form that `lenet5 train --data` takes."""

import hashlib
import json
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import Health
from edge_runtime.vision.pictures import Picture
from lenet5.editing.merging import ConflictError
from lenet5.service.event import Event
from lenet5.service.outputs.output import Output, Pictures
from lenet5_common import atomic
from lenet5_common.data.tables import COLLECTED

DISCARDED = "discarded"
Label = list[str] | str | None  # A row's true lines, DISCARDED, or None while it waits.
_REMEMBERED = 1000  # Latest pictures that a new one is compared with, and as many discarded ones.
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
        self._bin = folder / DISCARDED  # Like the folder itself. Its lines are not collected again.
        self._lock, self._lacking = threading.Lock(), 0  # The bytes that found no room.
        (folder / "images").mkdir(parents=True, exist_ok=True)
        atomic.append(self._table, b"")
        self.rows()
        self._size = self._measure()

    def rows(self, discarded: bool = False) -> list[dict[str, Any]]:
        return [row for _, row in _lines(self._bin if discarded else self.folder) if row]

    def find(self, file: str) -> dict[str, Any] | None:
        rows = self.rows() + self.rows(discarded=True)
        return next((row for row in rows if row["file"] == file), None)

    def path_of(self, row: dict[str, Any]) -> Path:
        return (self._bin if row.get("lines") == DISCARDED else self.folder) / row["file"]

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
            if self._has_room(len(content) + len(row)):
                (self.folder / "images").mkdir(parents=True, exist_ok=True)
                atomic.write_file(self.folder / file, content)  # Before the row that names it.
                atomic.append(self._table, row)
                self._size += len(content) + len(row)
                self._known.append((mark, guess))

    def label(self, file: str, label: Label, was: Sequence[Label] | None = None) -> None:
        """`was` holds the labels that it may have now, for one who could have missed a change."""
        with self._lock:
            row = self.find(file)
            if not row:
                raise Lenet5Error("That line is no longer here.")
            if was is not None and (now := row.get("lines")) not in (*was, label):
                raise ConflictError(f"Someone else has {_deed(now)} meanwhile.")
            if label == row.get("lines"):
                return
            old, new = (
                self._bin if one == DISCARDED else self.folder for one in (row.get("lines"), label)
            )
            if old != new and (old / file).exists():
                (new / "images").mkdir(parents=True, exist_ok=True)
                atomic.write_file(new / file, (old / file).read_bytes())
            _rewrite(new, file, {**row, "lines": label})
            if old != new:
                _rewrite(old, file, None)
                (old / file).unlink(missing_ok=True)
            for oldest in self.rows(discarded=True)[:-_REMEMBERED]:
                _rewrite(self._bin, oldest["file"], None)
                (self._bin / "images" / Path(oldest["file"]).name).unlink(missing_ok=True)

    def _has_room(self, needed: int) -> bool:
        if self._size + needed > self._limit:
            self._size = self._measure()  # Someone may have made room.
        full = self._size + needed > self._limit
        was_full, self._lacking = bool(self._lacking), needed if full else 0
        if full and not was_full:
            threading.Thread(target=self._await_room, name="room", daemon=True).start()
        advice = "is full, so no more is collected. Empty it, or raise --collect-limit."
        self._health.report("collection's folder", f"{self.folder} {advice}" if full else None)
        return not full

    def _await_room(self) -> None:
        while self._lacking:
            began = time.thread_time()
            with self._lock, suppress(OSError):
                self._has_room(self._lacking)
            time.sleep(
                max(1, 50 * (time.thread_time() - began))
            )  # A large folder is slow to add up.

    def _measure(self) -> int:
        files = (file for file in self.folder.rglob("*") if self._bin not in file.parents)
        return sum(file.stat().st_size for file in files if file.is_file())

    @cached_property
    def _known(self) -> deque[tuple[np.ndarray, str | None]]:
        known: deque[tuple[np.ndarray, str | None]] = deque(maxlen=2 * _REMEMBERED)
        for row in self.rows()[-_REMEMBERED:] + self.rows(discarded=True):
            with suppress(Lenet5Error):
                known.append((_fingerprint(Picture(self.path_of(row)).whole()), row.get("guess")))
        return known


def _deed(label: Label) -> str:
    if label is None or label == DISCARDED:
        return "discarded that line" if label else "taken that line back"
    return f"confirmed that line as {' '.join(map(str, label)) or 'no number'}"


def _lines(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each line with its row. A damaged line has an empty one, and is never dropped."""
    table = folder / COLLECTED
    try:
        texts = table.read_text(encoding="utf-8-sig").splitlines() if table.exists() else []
    except UnicodeDecodeError as error:
        raise Lenet5Error(f"{table} is not UTF-8 text. Save it as UTF-8.") from error
    for text in texts:
        row = None
        with suppress(ValueError):
            row = json.loads(text)
        yield text, row if isinstance(row, dict) and isinstance(row.get("file"), str) else {}


def _rewrite(folder: Path, file: str, new: dict[str, Any] | None) -> None:
    """Replace, add or remove a file's row."""
    texts, wanted = list[str](), [json.dumps(new)] if new else []
    for text, row in _lines(folder):
        if row.get("file") == file:
            texts, wanted = texts + wanted, []
        else:
            texts.append(text)
    atomic.write_file(folder / COLLECTED, "".join(f"{t}\n" for t in texts + wanted).encode())
