"""Loaded data as the centred 32×32 glyphs that the network takes."""

import numpy as np

from edge_runtime.data.types import Glyphs, Row
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import is_label
from edge_runtime.vision.glyph import as_fields, centre_glyph


def single_glyphs(data: Glyphs | list[Row]) -> Glyphs:
    if isinstance(data, Glyphs):
        return Glyphs(as_fields(data.images), data.labels, data.writers)
    raise NotImplementedError
