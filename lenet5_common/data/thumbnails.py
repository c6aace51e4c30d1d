"""Whole pictures as 32×32 grey thumbnails, which is as far as they are prepared before training."""

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import UNSURE, is_name
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.preparation import thumbnail, thumbnails
from lenet5_common.data.types import NAME_RULE, Glyphs, Row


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
