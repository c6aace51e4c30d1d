"""The two shapes that labelled data takes once loaded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import Picture

Split = Literal["train", "test"]


@dataclass(frozen=True)
class Glyphs:
    images: np.ndarray  # uint8 [N, height, width], ink high.
    labels: np.ndarray  # str [N].
    writers: np.ndarray | None = None  # str [N].


@dataclass(frozen=True)
class Row:
    file: Path
    lines: tuple[str, ...]  # Empty for a picture that holds no number.
    where: str  # Names the row in a message.
    writer: str = ""

    def picture(self) -> Picture:
        """Open and decode the picture, so that a bad one is named with its row."""
        try:
            picture = Picture(self.file)
            picture.whole()
        except Lenet5Error as error:
            raise Lenet5Error(f"{self.where}: {error}") from error
        return picture
