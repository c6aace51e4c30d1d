"""Sources that give every frame, by a clock of their own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from edge_runtime.data.label_folders import visible
from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.health import Health
from edge_runtime.watch.sources.frame import CorruptFrameError, Decode, Frame

_PICTURES = re.compile(r"\.(jpe?g|jfif|png|bmp|gif|tiff?|webp|hei[cf]|p[gp]m)", re.IGNORECASE)


def is_picture(path: Path) -> bool:
    return bool(_PICTURES.fullmatch(path.suffix))


class Recording:
    """Its events are dated as if it had begun to play when it was opened."""

    live = stills = False

    def __init__(
        self, name: str, frames: Iterator[tuple[int, float, Decode]], health: Health
    ) -> None:
        self.name, self._frames, self._health = name, frames, health

    def frames(self) -> Iterator[Frame]:
        began = datetime.now(UTC)
        for index, clock, decode in self._frames:
            self._health.count("frames")
            yield Frame(self.name, index, clock, began + timedelta(seconds=clock), decode)


class Stills:
    """Pictures in the order of their names. For --hold and --every they lie a second apart."""

    live, stills = False, True

    def __init__(self, path: Path, health: Health) -> None:
        self.name, self._health = str(path), health
        self._files = pictures_in(path) if path.is_dir() else [path]
        if not self._files:
            raise Lenet5Error(
                f"{path} holds no pictures. Give the folder that has them directly in it."
            )

    def frames(self) -> Iterator[Frame]:
        for index, file in enumerate(self._files):
            self._health.count("frames")
            taken = datetime.now(UTC)
            with suppress(OSError):  # Then it cannot be decoded either, and is named.
                taken = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            yield Frame(str(file), index, index, taken, partial(decode_file, file))


def pictures_in(folder: Path) -> list[Path]:
    """In the natural order of their names. A dead link counts, so that it gets named."""
    found = (f for f in visible(folder) if is_picture(f) and (f.is_file() or not f.exists()))
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def decode_file(file: Path) -> np.ndarray:
    try:
        picture = Picture(file)
        return picture.grey(picture.box, 1)
    except Lenet5Error as error:
        raise CorruptFrameError(error) from error
