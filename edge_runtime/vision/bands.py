"""A PIL image of any mode as an upright array, converted a band of rows at a time.

Pillow keeps a colour picture in four bytes a pixel, so a large one leaves no room for a copy.
"""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np
from PIL import Image

_BAND_PIXELS = 1 << 18
_ORIENTATION = 0x0112
# For each EXIF orientation, the steps along the upright rows and columns in which they are stored.
# From 5 up, rows are then stored as columns.
_STEPS = {
    **dict.fromkeys((1, 5), (1, 1)),
    **dict.fromkeys((2, 6), (1, -1)),
    **dict.fromkeys((3, 7), (-1, -1)),
    **dict.fromkeys((4, 8), (-1, 1)),
}

_Convert = Callable[[Image.Image], np.ndarray]


def stated_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation, from 1 to 8. From 5 up, width and height are swapped."""
    stated = image.getexif().get(_ORIENTATION, 1)
    return stated if stated in _STEPS else 1


def grey(image: Image.Image) -> np.ndarray:
    image.load()
    return _upright(image, map(_to_grey(image), _bands(image)), (image.height, image.width))


def colour(image: Image.Image, shrink: int) -> np.ndarray:
    """Return BGR with `shrink` times fewer pixels each way."""
    image.load()
    parts = (np.asarray(band.convert("RGB").reduce(shrink)) for band in _bands(image, shrink))
    shape = (-(-image.height // shrink), -(-image.width // shrink), 3)
    return _upright(image, (part[..., ::-1] for part in parts), shape)


def is_transparent(image: Image.Image) -> bool:
    return "transparency" in image.info or (
        image.mode == "RGBA" and image.getchannel("A").getextrema() != (255, 255)
    )


def _bands(image: Image.Image, multiple: int = 1) -> Iterator[Image.Image]:
    rows = max(1, _BAND_PIXELS // max(1, image.width) // multiple) * multiple
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _upright(image: Image.Image, parts: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Join bands, which together have this shape, writing each straight to its upright place."""
    # Loading has turned a TIFF, although Pillow 9 still reports its old orientation.
    orientation = 1 if image.format == "TIFF" else stated_orientation(image)
    swapped, (down, across) = orientation >= 5, _STEPS[orientation]
    upright = np.empty((shape[1], shape[0], *shape[2:]) if swapped else shape, np.uint8)
    stored, top = upright[::down, ::across].swapaxes(0, int(swapped)), 0
    for part in parts:
        stored[top : top + len(part)] = part
        top += len(part)
    return upright


def _to_grey(image: Image.Image) -> _Convert:
    if image.mode.startswith(("I", "F")):
        return _stretching(image)
    if image.mode == "LAB":
        return lambda band: np.asarray(band.getchannel("L"))
    if {"A", "a"} & set(image.getbands()) or "transparency" in image.info:
        return _flattening(image)
    return lambda band: np.asarray(band if band.mode == "L" else band.convert("L"))


def _stretching(image: Image.Image) -> _Convert:
    """Scale deep pixels so that the lightest is white. `convert` would clip them."""

    def values(band: Image.Image) -> np.ndarray:
        return np.nan_to_num(np.asarray(band, np.float32))

    limits = np.array([(part.min(), part.max()) for part in map(values, _bands(image))])
    black = min(0, limits.min())
    gain = 255 / (float(limits.max() - black) or 1)
    return lambda band: cv2.convertScaleAbs(values(band) - black, alpha=gain)


def _flattening(image: Image.Image) -> _Convert:
    """Lay a transparent picture on white, or on black if all that it shows is light."""

    def layers(band: Image.Image) -> tuple[np.ndarray, np.ndarray]:
        band = band.convert("LA" if band.mode == "La" else "RGBA")
        return np.asarray(band.convert("L")), np.asarray(band.getchannel("A"))

    found = np.zeros((256, 256), bool)  # Which greys occur at which opacity.
    for band in _bands(image):
        found |= cv2.calcHist(layers(band), [1, 0], None, [256, 256], [0, 256, 0, 256]) > 0
    most_opaque = np.flatnonzero(found.any(1))[-1]
    shown = np.flatnonzero(found[most_opaque // 2 + 1 :].any(0))
    light = len(shown) and shown[0] > 128 and shown[-1] - shown[0] < 32

    def flatten(band: Image.Image) -> np.ndarray:
        levels, alpha = layers(band)
        if light:
            return cv2.multiply(levels, alpha, scale=1 / 255)
        return ~cv2.multiply(~levels, alpha, scale=1 / 255)

    return flatten
