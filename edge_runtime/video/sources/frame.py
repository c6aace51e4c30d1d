"""What every source gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np

TIMEOUT = 5  # Seconds that a library may wait for a camera.


class Decode(Protocol):
    """Gives grey pixels, or BGR if they are asked for and exist. Only needed frames are decoded."""

    def __call__(self, in_colour: bool = False) -> np.ndarray: ...


class CorruptFrameError(Exception):
    """One frame is unusable. The next may be fine."""


@dataclass(frozen=True)
class Frame:
    source: str
    index: int
    clock: float  # Seconds, never running backwards.
    time: datetime
    decode: Decode


class FrameSource(Protocol):
    name: str  # Free of secrets.
    live: bool
    stills: bool  # Its frames are separate pictures.

    def frames(self) -> Iterator[Frame | None]:
        """A live source yields None a few times a second while it is down."""
