"""`--follow`: a folder's pictures, as they arrive whole."""

import os
import time
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.errors import UsageError
from edge_runtime.watch.health import Health
from edge_runtime.watch.sources.files import decode_file, pictures_in
from edge_runtime.watch.sources.frame import CorruptFrameError, Decode, Frame

_PAUSE = 0.25  # Seconds between looks at the folder.
_EFFORT = 0.05  # The share of the time that listing a very large folder may take.
_PATIENCE = 10.0  # Seconds that an incomplete file may stand still before it is skipped.

Version = list[int]  # A file's size and time. A file that is written again is a new picture.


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

    def _settled(self) -> list[Path]:
        """List the new files that have not changed since the last look."""
        try:
            versions = {file: _version(file) for file in pictures_in(self._folder)}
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
            try:
                decode = _giving(decode_file(file))
            except CorruptFrameError as error:
                if time.monotonic() - since < _PATIENCE:
                    return  # Its writer may only be slow. Later files wait, to keep the order.
                decode = _giving(error)
            if _version(file) == version:
                self._health.count("frames")
                index, taken = next(self._indices), datetime.fromtimestamp(version[1] / 1e9, UTC)
                yield Frame(str(file), index, index, taken, decode)
                self._done[_key(file)] = version  # Its events are stored by now.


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
    def decode() -> np.ndarray:
        if isinstance(outcome, CorruptFrameError):
            raise outcome
        return outcome

    return decode
