"""Files, PIL images and arrays, as one upright picture."""

import os
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from edge_runtime.errors import UsageError
from edge_runtime.vision import bands
from edge_runtime.vision.box import Box
from edge_runtime.vision.layer import Layer
from edge_runtime.vision.picture_files import (
    check_size,
    open_file,
    pixels_of,
    pixels_of_content,
    stored_size,
    stretches_of,
)

Source = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray


class Picture:
    """Decodes its source only as finely as it is asked to. A JPEG at 1/4 size is far cheaper."""

    def __init__(self, source: Source, frame: int = 0) -> None:
        """`frame` is one of a TIFF's `pages`."""
        self._pixels: np.ndarray | None = None  # Grey, or BGR until all of it is needed.
        self._colour: np.ndarray | None = None
        self._pyramid: list[np.ndarray] = []  # The grey pixels, and each halving of them so far.
        self._path: Path | None = None
        self._frame = frame
        if isinstance(source, (str, os.PathLike)):
            self._path = Path(source)
            with open_file(self._path, self._frame) as image:
                turned = bands.stated_orientation(image) >= 5
                size, stretches = stored_size(image), stretches_of(image)
                size = (round(size[0] * stretches[0]), round(size[1] * stretches[1]))
                check_size(self._path, *size)
                width, height = size[::-1] if turned else size
        else:
            self._pixels = self._colour = _from_memory(source)
            height, width = self._pixels.shape[:2]
        self.box, self.shape = Box(0, 0, width, height), (height, width)

    def whole(self, most_pixels: int = 300_000) -> np.ndarray:
        return self.grey(self.box, max(1.0, (self.box.area / most_pixels) ** 0.5))

    def decode(self, shrink: float) -> np.ndarray:
        """Return all of it in grey, with at most `shrink` times fewer pixels each way."""
        self._pixels = as_grey(self._fine_enough(shrink))
        return self._pixels

    def layer(self, shrink: float) -> Layer:
        """Return the coarsest halving of it that has at most `shrink` times fewer pixels each way."""
        grey, level = self.decode(shrink), 0
        if not self._pyramid or self._pyramid[0] is not grey:
            self._pyramid = [grey]
        across, down = grey.shape[1] / self.box.width, len(grey) / self.box.height
        while across * shrink >= 2 and min(self._pyramid[level].shape) >= 2:
            across, down, level = across / 2, down / 2, level + 1
            if level == len(self._pyramid):
                self._pyramid.append(_halved(self._pyramid[-1]))
        return Layer(self._pyramid[level], (across, down), (0, 0))

    def decode_colour(self, shrink: float = 1) -> np.ndarray:
        """Likewise as BGR. A picture that has no colour stays grey."""
        if self._path and not self._is_fine(self._colour, shrink):
            self._colour = self._decoded(shrink, in_colour=True)
        assert self._colour is not None
        return self._colour

    def grey(self, region: Box, shrink: float) -> np.ndarray:
        """Return `region` with `shrink` times fewer pixels each way."""
        return resized(
            as_grey(self._part(self._fine_enough(shrink), region)), _size(region, shrink)
        )

    def colour(self, region: Box, shrink: float) -> np.ndarray:
        """Likewise as BGR, or in grey if the picture has no colour."""
        return resized(self._part(self.decode_colour(shrink), region), _size(region, shrink))

    def _part(self, pixels: np.ndarray, region: Box) -> np.ndarray:
        return Layer.over(self.box, pixels).part(region)

    def _is_fine(self, pixels: np.ndarray | None, shrink: float) -> bool:
        return pixels is not None and (pixels.shape[1] + 1) * max(1, shrink) >= self.box.width

    def _fine_enough(self, shrink: float) -> np.ndarray:
        if not self._is_fine(self._pixels, shrink):
            self._pixels = self._decoded(shrink, in_colour=False)
        assert self._pixels is not None
        return self._pixels

    def _decoded(self, shrink: float, in_colour: bool) -> np.ndarray:
        assert self._path
        with open_file(self._path, self._frame) as image:
            size = [max(1, int(side / max(1, shrink))) for side in image.size]
            image.draft(None if in_colour else "L", (size[0], size[1]))
            pixels = pixels_of(image, in_colour)
            return pixels if stretches_of(image) == (1, 1) else cv2.resize(pixels, self.box[2:])


def _size(region: Box, shrink: float) -> tuple[int, int]:
    return max(1, round(region.width / shrink)), max(1, round(region.height / shrink))


def as_grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels


def resized(grey: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Shrink by averaging. Halving, then one bilinear step, is far faster than INTER_AREA alone."""
    while grey.shape[1] >= 2 * size[0] and grey.shape[0] >= 2 * size[1]:
        grey = _halved(grey)
    return grey if grey.shape[1::-1] == size else cv2.resize(grey, size)


def _halved(grey: np.ndarray) -> np.ndarray:
    half = (grey.shape[1] // 2, grey.shape[0] // 2)
    return cv2.resize(grey[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)


def _from_memory(source: object) -> np.ndarray:
    if isinstance(source, Image.Image):
        check_size("The picture", *source.size)
        return pixels_of(source, in_colour=True)
    content = source.read() if hasattr(source, "read") else source
    if isinstance(content, bytes | bytearray | memoryview):
        return pixels_of_content(bytes(content), "The picture", in_colour=True)
    if not isinstance(source, np.ndarray):
        raise UsageError(
            "Expected a path, a picture's bytes, a file that is open in binary mode, a PIL image "
            f"or an array, not {type(source).__name__}."
        )
    channels = source.shape[2] if source.ndim == 3 else 1
    if (
        source.dtype != np.uint8
        or source.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or not source.size
    ):
        raise UsageError(
            "Expected a uint8 array, grey [H, W], BGR [H, W, 3] or BGRA [H, W, 4], "
            f"not {source.dtype} {list(source.shape)}."
        )
    check_size("The picture", source.shape[1], source.shape[0])
    if channels == 4:
        # A camera leaves the fourth byte at 0 or at 255, and means nothing by it.
        is_opaque = np.ptp(source[..., 3]) == 0
        image = Image.fromarray(
            cv2.cvtColor(source, cv2.COLOR_BGRA2RGB if is_opaque else cv2.COLOR_BGRA2RGBA)
        )
        return pixels_of(image, in_colour=True)
    return source if channels == 3 else np.ascontiguousarray(source.reshape(source.shape[:2]))


def colour_of(source: Path | np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the upright picture at this size as BGR, to draw on."""
    if isinstance(source, Path):
        with open_file(source) as image:
            if image.mode in ("RGB", "P", "CMYK") and "transparency" not in image.info:
                image.draft(None, (max(size),) * 2)
                source = bands.colour(image, max(1, max(image.size) // max(size)))
            else:
                source = bands.grey(image)
    fitted = resized(source, size)
    return fitted.copy() if fitted.ndim == 3 else cv2.cvtColor(fitted, cv2.COLOR_GRAY2BGR)
