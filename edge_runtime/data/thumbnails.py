"""Whole pictures as 32×32 grey thumbnails, which is as far as they are prepared before training."""

import os
from collections.abc import Iterable

import numpy as np
from PIL import Image

from edge_runtime.data.arrays import grey_levels
from edge_runtime.data.types import NAME_RULE, Glyphs, Row
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.manifest import UNSURE, is_name
from edge_runtime.model.network import FIELD
from edge_runtime.vision.pictures import Picture, Source
from edge_runtime.vision.preparation import thumbnail

Pictures = Iterable[Source] | np.ndarray


def thumbnails(pictures: Pictures) -> np.ndarray:
    """Return uint8 [N, 32, 32]. Arrays are grey or BGR, as for `Reader.read`."""
    if isinstance(pictures, str | os.PathLike | Image.Image) or (
        isinstance(pictures, np.ndarray)
        and pictures.dtype.kind in "buif"
        and (pictures.ndim < 3 or (pictures.ndim == 3 and pictures.shape[2] in (1, 3)))
    ):
        raise UsageError("Expected several pictures, not one. Put it in a list.")
    if isinstance(pictures, np.ndarray) and pictures.dtype.kind in "bif" and pictures.size:
        pictures = grey_levels("The array", pictures[..., ::-1] if pictures.ndim == 4 else pictures)
    small = [thumbnail(Picture(picture)) for picture in pictures]
    return np.array(small, np.uint8).reshape(-1, FIELD, FIELD)


def class_of(row: Row) -> str:
    """Return the row's class, or ? if it shows none."""
    name = "\n".join(row.lines) or UNSURE
    if not (is_name(name) or name == UNSURE):
        raise Lenet5Error(f"{row.where} has the label {name!r}. {NAME_RULE}")
    return name


def named_thumbnails(data: Glyphs | list[Row]) -> Glyphs:
    """Take what `load` gives with `whole`."""
    if isinstance(data, Glyphs):
        return Glyphs(thumbnails(data.images), data.labels, data.writers)
    names, images = [class_of(row) for row in data], []
    for row in data:
        try:
            images.append(thumbnail(Picture(row.file)))
        except Lenet5Error as error:
            raise Lenet5Error(f"{row.where}: {error}") from error
    writers = np.array([row.writer for row in data])
    return Glyphs(np.stack(images), np.array(names), writers if all(writers) else None)
