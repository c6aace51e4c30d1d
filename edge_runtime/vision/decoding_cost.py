"""How much memory a picture file will take to decode, judged from its header."""

from typing import Any

from PIL import Image

from edge_runtime.vision.bands import stated_orientation

# Measured. These libraries decode into whole pictures of their own, which Pillow then copies.
_MEASURED = {"WEBP": 16.5, "HEIF": 10.5, "AVIF": 11.5}
_BITS, _SAMPLES, _ROWS_A_STRIP, _STRIP_BYTES, _TILE_BYTES = 258, 277, 278, 279, 325  # TIFF's tags.


def bytes_a_pixel(image: Image.Image) -> float:
    if image.format in _MEASURED:
        return _MEASURED[image.format]
    kept = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    grey = 1  # It is made once the decoder has freed its own.
    if image.format in ("JPEG", "MPO") and image.info.get("progressive"):
        return _coefficients(image) + (kept if image.mode == "CMYK" else 1) + grey
    if image.format == "TIFF":
        return kept + max(grey, _strips(image), kept * (stated_orientation(image) > 1))
    if image.format == "PPM" and image.tile[0][0] != "raw":  # type: ignore[attr-defined]
        return 3 * kept  # Pillow's decoders in Python gather the picture, and then copy it.
    return kept + grey


def _coefficients(jpeg: Any) -> float:
    """A progressive JPEG keeps two bytes for each sample until its last scan."""
    samples = [across * down for _, across, down, _ in jpeg.layer]
    return 2 * sum(samples) / max(1, *samples)


def _strips(tiff: Any) -> float:
    """libtiff maps the compressed file into memory, and unpacks one whole strip at a time."""
    if tiff.info.get("compression") == "raw":
        return 0
    tags = tiff.tag_v2
    packed = sum(tags.get(_STRIP_BYTES) or tags.get(_TILE_BYTES) or ())
    share = 0 if _TILE_BYTES in tags else min(1, tags.get(_ROWS_A_STRIP, tiff.height) / tiff.height)
    unpacked = max(tags.get(_BITS, (1,))) * tags.get(_SAMPLES, 1) / 8
    return packed / (tiff.width * tiff.height) + share * unpacked
