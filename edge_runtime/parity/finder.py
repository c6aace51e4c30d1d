"""The finder, as OpenCV runs it here, against what its Keras model answered."""

import io

import numpy as np

from edge_runtime.model.folder import PARITY, finder_content
from edge_runtime.vision.finder import Finder

# Both compute in float32, and differ by about 1e-5. One wrong weight makes 0.1 or more.
FINDER_ERROR = 0.01


def recorded_maps() -> tuple[np.ndarray, np.ndarray]:
    """Return an input, and the Keras model's maps for it."""
    with np.load(io.BytesIO(finder_content(name=PARITY))) as record:
        return record["detail"], record["maps"]


def finder_error(detail: np.ndarray, expected: np.ndarray) -> float:
    return round(float(np.abs(Finder().run(detail) - expected).max()), 6)


def finder_failures(error: float) -> list[str]:
    failure = f"The finder's maps differ from its Keras model's by {error}, over {FINDER_ERROR}."
    return [] if error <= FINDER_ERROR else [failure]
