"""The schema of `parity.npz`."""

import hashlib
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from edge_runtime.arrays import read_arrays
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.folder import FINDER_NETWORK, finder_content

_READER = 4  # Raise it with any change to reading that can alter the text of a clear picture.


def this_reader() -> str:
    """Name the reader's version, and the finder by its checksum."""
    return f"{_READER} {hashlib.sha256(finder_content(FINDER_NETWORK)).hexdigest()[:16]}"


@dataclass(frozen=True)
class Record:
    inputs: np.ndarray  # uint8 [N, 32, W], from the training side. They also calibrate an export.
    float_distances: np.ndarray  # float32 [M, T, outputs], of the first M inputs.
    integer_distances: np.ndarray  # The same, from the numpy engine.
    pictures: np.ndarray  # uint8 [P, height, width], for the whole reader.
    texts: np.ndarray  # str [P]: the desktop's best reading of each.
    confidences: np.ndarray  # float32 [P].
    reader: str = ""  # What `this_reader` gave where the pictures were read.

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))


def read_record(path: Path) -> Record:
    arrays = read_arrays(path)
    try:
        *named, _ = fields(Record)
        return Record(
            **{one.name: arrays[one.name] for one in named}, reader=str(arrays.get("reader", ""))
        )
    except KeyError as error:
        raise Lenet5Error(f"{path} lacks {error}. Export the model again.") from error
