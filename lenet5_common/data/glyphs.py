"""Loaded data as the centred 32×32 glyphs that the network takes."""

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import is_label
from edge_runtime.vision.glyph import as_fields, centre_glyph
from edge_runtime.vision.ink import lone_ink
from lenet5_common.data.types import OR_PICTURES, Glyphs, Row


def single_glyphs(data: Glyphs | list[Row]) -> Glyphs:
    if isinstance(data, Glyphs):
        return Glyphs(as_fields(data.images), data.labels, data.writers)
    images = []
    for row in data:
        if len(row.lines) != 1 or not is_label(row.lines[0]):
            raise Lenet5Error(
                f"{row.where} has the text '{' '.join(row.lines)}', but this model takes one "
                "character a picture (not ? or a space). For whole numbers, use camera. "
                + OR_PICTURES
            )
        images.append(centre_glyph(lone_ink(row.picture().whole())))
        if not images[-1].any():
            raise Lenet5Error(f"{row.where}: {row.file} shows no ink. Remove it.")
    return Glyphs(np.stack(images), np.array([row.lines[0] for row in data]))
