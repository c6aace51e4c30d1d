"""The int8 finder, as it runs here, against what the desktop recorded of it and of its float model."""

import io
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edge_runtime.engines.native_engine import NativeFinder, native_paths
from edge_runtime.engines.numpy_finder import NumpyFinder
from edge_runtime.errors import MissingError
from edge_runtime.model.finder_network import read_finder
from edge_runtime.model.folder import PARITY, finder_content

FINDER_ERROR = 4.0  # The largest difference of a logit. docs/parity.md gives its reason.


class FinderRecord(NamedTuple):
    detail: np.ndarray
    float_maps: np.ndarray
    integer_maps: np.ndarray


def recorded_maps() -> FinderRecord:
    with np.load(io.BytesIO(finder_content(PARITY))) as arrays:
        return FinderRecord(**arrays)


def check_finder(record: FinderRecord) -> tuple[float, list[str]]:
    """Return the largest difference from the float model's maps, and the failures."""
    engines: list[NativeFinder | NumpyFinder] = [NumpyFinder(read_finder())]
    with suppress(MissingError):
        engines += [NativeFinder(read_finder(), path) for path in native_paths()]
    error, failures = 0.0, []
    for engine in engines:
        maps = engine.run(record.detail)
        error = max(error, round(float(np.abs(maps - record.float_maps).max()), 3))
        if not np.array_equal(maps, record.integer_maps):
            failures.append(
                f"The finder's maps differ from the reference's in {engine.description}."
            )
    if error > FINDER_ERROR:
        failures.append(f"The finder's maps differ from its Keras model's by {error}.")
    return error, failures
