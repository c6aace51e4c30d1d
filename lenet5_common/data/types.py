"""The two shapes that labelled data takes once loaded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box, checked_roi
from edge_runtime.vision.pictures import Picture

Split = Literal["train", "test"]
NAME_RULE = "A class's name is printable text of at most 255 characters, without a ?."
OR_PICTURES = "For classes with names, train with --recipe pictures."


@dataclass(frozen=True)
class Glyphs:
    images: np.ndarray  # uint8 [N, height, width]. Ink is high, unless they are whole pictures.
    labels: np.ndarray  # str [N].
    writers: np.ndarray | None = None  # str [N].


@dataclass(frozen=True)
class Row:
    file: Path
    lines: tuple[str, ...]  # Empty for a picture that holds no number.
    where: str  # Names the row in a message.
    writer: str = ""
    roi: Box | None = None  # The part of the picture that the label is for.

    def picture(self) -> Picture:
        """Open and decode that part, so that a bad picture is named with its row."""
        try:
            picture = Picture(self.file)
            if self.roi:
                picture = Picture(picture.grey(checked_roi(self.roi, picture.box), 1))
            picture.whole()
        except Lenet5Error as error:
            raise Lenet5Error(f"{self.where}: {error}") from error
        return picture


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort so that 2 comes before 10, and frame_2 before frame_10."""
    return sorted(names, key=lambda name: (re.sub(r"[0-9]+", lambda n: n[0].zfill(20), name), name))
