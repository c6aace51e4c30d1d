"""Files, PIL images and arrays, as one upright picture."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.vision import bands
from edge_runtime.vision.box import Box
from edge_runtime.vision.decoding_cost import bytes_a_pixel
from edge_runtime.vision.layer import Layer

MAX_MEGAPIXELS = 72  # An A3 page at 600 dpi has 70.
Source = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray

_FORMATS = ["JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM"]
_PREVIEW, _SUBFILE = 1, 254  # The bit that marks a TIFF's small copy of a page, and its tag.
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
_LEAST_DPI = 50  # A lower one is a placeholder.
_MOST_IN_COLOUR = 25e6  # Pixels.
_MOST_BYTES = 265e6  # For decoding. With the program's own, that stays under 350 MB.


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
                size, stretches = _stored_size(image), _stretches(image)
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
        rows, columns = pixels.shape[:2]
        x, y, width, height = region.scaled(columns / self.box.width)
        return pixels[min(y, rows - 1) : y + height, min(x, columns - 1) : x + width]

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
            pixels = _pixels_of(image, in_colour)
            return pixels if _stretches(image) == (1, 1) else cv2.resize(pixels, self.box[2:])


def _size(region: Box, shrink: float) -> tuple[int, int]:
    return max(1, round(region.width / shrink)), max(1, round(region.height / shrink))


def _pixels_of(image: Image.Image, in_colour: bool) -> np.ndarray:
    """A colour picture that is too large for a second copy is read in grey."""
    has_colour = image.mode in ("RGB", "RGBA", "P", "CMYK") and not bands.is_transparent(image)
    fits = image.width * image.height <= _MOST_IN_COLOUR
    return bands.colour(image, 1) if in_colour and has_colour and fits else bands.grey(image)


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


def _stored_size(image: Image.Image) -> tuple[int, int]:
    # Some versions of Pillow report a TIFF's size already turned.
    tags = getattr(image, "tag_v2", None)
    return (tags[256], tags[257]) if tags else image.size


def _stretches(image: Image.Image) -> tuple[float, float]:
    """Return the factors, across and down, that make its pixels square. A fax's are not."""
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not min(across, down) >= _LEAST_DPI or not 1.2 < max(across, down) / min(across, down) < 5:
        return 1, 1
    return max(1, down / across), max(1, across / down)


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise Lenet5Error(
            f"{name} has {width * height / 1e6:.0f} megapixels, over the limit of "
            f"{MAX_MEGAPIXELS}. Shrink or crop it."
        )


def _check_memory(name: object, image: Image.Image) -> None:
    most = _MOST_BYTES / bytes_a_pixel(image)
    if image.width * image.height > most:
        raise Lenet5Error(
            f"{name} has {image.width * image.height / 1e6:.0f} megapixels. This kind of "
            f"{image.format} file takes much memory to decode, so its limit is {int(most / 1e6)}. "
            "Shrink it, or save it as a plain JPEG."
        )


@contextmanager
def open_file(path: Path, frame: int = 0) -> Iterator[Image.Image]:
    """Open a picture by its content, whatever its name. Errors inside the block name the file."""
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise Lenet5Error(f"Cannot open {path}: {reason}. Check the path.") from error
    with file, _opened(file, path, frame) as image:
        yield image


def pages(path: Path) -> Iterator[int]:
    """Yield the frames of a TIFF that are its pages, and nothing for any other picture."""
    with open_file(path) as image:
        if image.format == "TIFF":
            for frame, page in enumerate(ImageSequence.Iterator(image)):
                if not frame or not page.tag_v2.get(_SUBFILE, 0) & _PREVIEW:  # type: ignore[attr-defined]
                    yield frame


def pixels_of_content(content: bytes, name: str, in_colour: bool = False) -> np.ndarray:
    """Decode the bytes of a picture file. Errors call it `name`."""
    with _opened(io.BytesIO(content), name) as image:
        image.draft(None if in_colour else "L", image.size)
        pixels, (across, down) = _pixels_of(image, in_colour), _stretches(image)
        return pixels if across == down else cv2.resize(pixels, None, fx=across, fy=down)


@contextmanager
def _opened(file: BinaryIO, name: object, frame: int = 0) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About odd metadata, and sizes that we check below.
            start = file.read(32)
            if not start:
                raise Lenet5Error(f"{name} is empty. Copy or save the picture again.")
            with Image.open(file, formats=_formats(start, name)) as image:
                if frame:
                    image.seek(frame)
                check_size(name, *image.size)
                _check_memory(name, image)
                yield image
    except Image.DecompressionBombError as error:
        raise Lenet5Error(
            f"{name} is far over the limit of {MAX_MEGAPIXELS} megapixels. Shrink or crop it."
        ) from error
    except UnidentifiedImageError as error:
        raise Lenet5Error(
            f"{name} is not a picture, or is incomplete. "
            "Give a whole JPEG, PNG, BMP, GIF, TIFF, WebP, AVIF or HEIC file."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError) as error:
        raise Lenet5Error(
            f"{name} is incomplete or damaged ({error}). Copy or save the picture again."
        ) from error


def _formats(start: bytes, name: object) -> list[str]:
    if start.startswith(b"%PDF-"):
        raise Lenet5Error(f"{name} is a PDF, where a picture is needed. Save its page as a PNG.")
    if start[4:8] == b"ftyp" and b"avi" in start[8:]:
        if "AVIF" not in Image.registered_extensions().values():
            raise Lenet5Error(f"{name} is an AVIF picture. To read those: pip install -U pillow")
        return ["AVIF"]
    if start[4:11] not in _HEIF_BRANDS:
        return _FORMATS
    if not find_spec("pillow_heif"):
        raise Lenet5Error(f"{name} is a HEIC picture. To read those: pip install pillow-heif")
    import pillow_heif

    pillow_heif.register_heif_opener()
    return ["HEIF"]


def _from_memory(source: object) -> np.ndarray:
    if isinstance(source, Image.Image):
        check_size("The picture", *source.size)
        return _pixels_of(source, in_colour=True)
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
        return _pixels_of(image, in_colour=True)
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
