"""Pictures, PDFs and TIFFs as the source of `watch`: those of a folder, or as they arrive there."""

import os
import time
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.video.health import Health
from edge_runtime.video.sources.frame import CorruptFrameError, Decode, Frame
from edge_runtime.vision.pictures import as_grey
from lenet5.documents.pile import PageReference, is_document, leaves_of
from lenet5_common.data.label_folders import visible
from lenet5_common.data.types import in_natural_order

_PAUSE = 0.25  # Seconds between looks at the folder.
_EFFORT = 0.05  # The share of the time that listing a very large folder may take.
_PATIENCE = 10.0  # Seconds that an incomplete file may stand still before it is skipped.

Version = list[int]  # A file's size and time. A file that is written again is a new picture.


class Stills:
    """Pages in the order of their files' names. For --hold and --every they lie a second apart."""

    live, stills = False, True

    def __init__(self, path: Path, health: Health) -> None:
        self.name, self._health = str(path), health
        self._files = _documents_in(path) if path.is_dir() else [path]
        if not self._files:
            raise Lenet5Error(
                f"{path} holds no pictures. Give the folder that has them directly in it."
            )

    def frames(self) -> Iterator[Frame]:
        indices = count()
        for file in self._files:
            taken = datetime.now(UTC)
            with suppress(OSError):  # Then it cannot be decoded either, and is named.
                taken = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            for (name, decode), index in zip(_pages(file), indices, strict=False):
                self._health.count("frames")
                yield Frame(name, index, index, taken, decode)


class Followed:
    live, stills = False, True

    def __init__(self, folder: Path, health: Health, done: MutableMapping[str, Any]) -> None:
        """`done` holds the version of each file that was read, and may outlive a restart."""
        self.name, self._folder, self._health, self._done = str(folder), folder, health, done
        self._seen: dict[Path, tuple[Version, float]] = {}  # Waiting files, and since when.
        self._indices = count()

    def frames(self) -> Iterator[Frame | None]:
        while True:
            began = time.process_time()
            settled = self._settled()
            pause = (time.process_time() - began) / _EFFORT
            yield from self._read(settled)
            for _ in range(max(1, round(pause / _PAUSE))):
                yield None
                time.sleep(_PAUSE)

    def last_read(self) -> Frame | None:
        """Return the newest picture that an earlier run has read, if it is still there."""
        with suppress(OSError):
            if read := [
                f for f in _documents_in(self._folder) if self._done.get(_key(f)) == _version(f)
            ]:
                name, decode = _pages(file := max(read, key=lambda file: _version(file)[1]))[-1]
                return Frame(
                    name, 0, -1, datetime.fromtimestamp(_version(file)[1] / 1e9, UTC), decode
                )
        return None

    def _settled(self) -> list[Path]:
        """List the new files that have not changed since the last look."""
        try:
            versions = {file: _version(file) for file in _documents_in(self._folder)}
        except OSError as error:
            self._health.report("source", f"{self.name}: {error.strerror}. Trying again.")
            return []
        self._health.report("source", None)
        if versions:  # An empty folder may be a share that is not mounted yet.
            for gone in set(self._done) - set(map(_key, versions)):
                del self._done[gone]
        new = {file: v for file, v in versions.items() if self._done.get(_key(file)) != v}
        settled = [file for file in new if file in self._seen and self._seen[file][0] == new[file]]
        kept = {file: self._seen[file] for file in settled}
        self._seen = {file: (v, time.monotonic()) for file, v in new.items()} | kept
        return settled

    def _read(self, files: list[Path]) -> Iterator[Frame]:
        for file in files:
            version, since = self._seen[file]
            *pages, (name, decode) = _pages(file)
            try:  # A file is whole once its last page is.
                decode = _giving(decode(True))
            except CorruptFrameError as error:
                if time.monotonic() - since < _PATIENCE:
                    return  # Its writer may only be slow. Later files wait, to keep the order.
                decode = _giving(error)
            if _version(file) == version:
                taken = datetime.fromtimestamp(version[1] / 1e9, UTC)
                for page, index in zip([*pages, (name, decode)], self._indices, strict=False):
                    self._health.count("frames")
                    yield Frame(page[0], index, index, taken, page[1])
                self._done[_key(file)] = version  # Its events are stored by now.


def holds_pictures(source: str) -> bool:
    return os.path.isdir(source) or (os.path.isfile(source) and is_document(Path(source)))


def _documents_in(folder: Path) -> list[Path]:
    """In the natural order of their names. A dead link counts, so that it gets named."""
    found = (f for f in visible(folder) if is_document(f) and (f.is_file() or not f.exists()))
    return [folder / name for name in in_natural_order(file.name for file in found)]


def _pages(file: Path) -> list[tuple[str, Decode]]:
    """Return each page's name and decoder. A file's only page goes by the file's name."""
    pages = leaves_of(str(file))
    return [(page.name if pages[1:] else page.source, partial(_decoded, page)) for page in pages]


def _decoded(page: PageReference, in_colour: bool = False) -> np.ndarray:
    try:
        return page.picture().decode_colour() if in_colour else page.picture().decode(1)
    except Lenet5Error as error:
        raise CorruptFrameError(page.about(error)) from error


def check_followable(source: str) -> Path:
    if not os.path.isdir(source):
        raise UsageError("--follow needs a folder as its source. Create it, or leave --follow out.")
    return Path(source)


def _key(file: Path) -> str:
    return os.fsencode(file.name).decode(errors="backslashreplace")


def _version(file: Path) -> Version:
    with suppress(OSError):
        found = file.stat()
        return [found.st_size, found.st_mtime_ns]
    return [0, 0]


def _giving(outcome: np.ndarray | CorruptFrameError) -> Decode:
    def decode(in_colour: bool = False) -> np.ndarray:
        if isinstance(outcome, CorruptFrameError):
            raise outcome
        return outcome if in_colour else as_grey(outcome)

    return decode
