"""The finder's maps of a picture."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from edge_runtime.engines.native_engine import NativeFinder
from edge_runtime.engines.numpy_finder import NumpyFinder
from edge_runtime.errors import MissingError
from edge_runtime.model.finder_network import read_finder
from edge_runtime.vision.finder_maps import CELL, CHANNELS, detail_of, framed

_TILE, _OVERLAP = 448, 32  # Pixels. Tiles bound the memory that a large page takes.


@dataclass(frozen=True)
class Maps:
    values: np.ndarray  # float32 [CHANNELS, rows, columns].
    left: int  # Where the picture begins in them, in pixels.
    top: int


@cache
def finder_engine() -> NativeFinder | NumpyFinder:
    """Both give the same bits, so it is the faster one, whichever engine runs LeNet-5."""
    try:
        return NativeFinder(read_finder())
    except MissingError:
        return NumpyFinder(read_finder())


def maps_of(grey: np.ndarray) -> Maps:
    run, (detail, left, top) = finder_engine().run, framed(detail_of(grey))
    if detail.size <= (_TILE + 2 * _OVERLAP) ** 2:
        return Maps(run(detail), left, top)
    values = np.empty((CHANNELS, *(side // CELL for side in detail.shape)), np.float32)
    for y, x in product(*(range(0, side, _TILE) for side in detail.shape)):
        above, before, far = min(y, _OVERLAP), min(x, _OVERLAP), _TILE + _OVERLAP
        tile = run(detail[y - above : y + far, x - before : x + far])
        own = tile[:, above // CELL :, before // CELL :][:, : _TILE // CELL, : _TILE // CELL]
        values[:, y // CELL : (y + _TILE) // CELL, x // CELL : (x + _TILE) // CELL] = own
    return Maps(values, left, top)
