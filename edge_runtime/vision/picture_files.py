"""Opening a picture file: its format, its limits, its pages and its pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision import bands
from edge_runtime.vision.decoding_cost import bytes_a_pixel

MAX_MEGAPIXELS = 72  # An A3 page at 600 dpi has 70.
_FORMATS = ["JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM"]
_PREVIEW, _SUBFILE = 1, 254  # The bit that marks a TIFF's small copy of a page, and its tag.
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
_LEAST_DPI = 50  # A lower one is a placeholder.
_MOST_IN_COLOUR = 25e6  # Pixels.
_MOST_BYTES = 265e6  # For decoding. With the program's own, that stays under 350 MB.


def pixels_of(image: Image.Image, in_colour: bool) -> np.ndarray:
    """A colour picture that is too large for a second copy is read in grey."""
    has_colour = image.mode in ("RGB", "RGBA", "P", "CMYK") and not bands.is_transparent(image)
    fits = image.width * image.height <= _MOST_IN_COLOUR
    return bands.colour(image, 1) if in_colour and has_colour and fits else bands.grey(image)


def stored_size(image: Image.Image) -> tuple[int, int]:
    # Some versions of Pillow report a TIFF's size already turned.
    tags = getattr(image, "tag_v2", None)
    return (tags[256], tags[257]) if tags else image.size


def stretches_of(image: Image.Image) -> tuple[float, float]:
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
        pixels, (across, down) = pixels_of(image, in_colour), stretches_of(image)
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
