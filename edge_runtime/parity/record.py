"""The schema of `parity.npz`."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from edge_runtime.data.arrays import read_arrays
from edge_runtime.errors import Lenet5Error


@dataclass(frozen=True)
class Record:
    inputs: np.ndarray  # uint8 [N, 32, W], from the training side. They also calibrate an export.
    float_distances: np.ndarray  # float32 [M, T, outputs], of the first M inputs.
    integer_distances: np.ndarray  # The same, from the numpy engine.
    pictures: np.ndarray  # uint8 [P, height, width], for the whole reader.
    texts: np.ndarray  # str [P]: the desktop's best reading of each.
    confidences: np.ndarray  # float32 [P].

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))


def read_record(path: Path) -> Record:
    arrays = read_arrays(path)
    try:
        return Record(*(arrays[field.name] for field in fields(Record)))
    except KeyError as error:
        raise Lenet5Error(f"{path} lacks {error}. Export the model again.") from error
