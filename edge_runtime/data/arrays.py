"""Glyphs stored as arrays: IDX files and `.npz`."""

import gzip
import math
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np

from edge_runtime.data.types import Glyphs, Split
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import is_label

_SPLIT_WORDS = {"train": ("train",), "test": ("t10k", "test")}
_IDX_UNSIGNED_BYTES = b"\0\0\x08"


def idx_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*idx[13]-ubyte*") if file.is_file())


def read_idx(path: Path) -> np.ndarray:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
        if content[:3] != _IDX_UNSIGNED_BYTES:
            raise ValueError("it has no IDX header")
        shape = struct.unpack_from(f">{content[3]}I", content, 4)
        values = np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape))
        if values.size != math.prod(shape):
            row = values.size // max(1, math.prod(shape[1:])) + 1
            raise ValueError(f"it ends at row {row} of {shape[0]}")
    except (OSError, EOFError, ValueError, IndexError, struct.error, zlib.error) as error:
        raise Lenet5Error(f"{path} is cut short or damaged: {error}. Get it again.") from error
    return values.reshape(shape)


def read_idx_folder(folder: Path, split: Split) -> Glyphs:
    files = idx_files(folder)
    if any(word in file.name for file in files for word in ("train", "t10k", "test")):
        files = [file for file in files if any(word in file.name for word in _SPLIT_WORDS[split])]
    pair = []
    for kind, mark in (("images", "idx3"), ("labels", "idx1")):
        found = [file for file in files if mark in file.name]
        if not found:
            raise Lenet5Error(
                f"{folder} has no IDX file of {split} {kind} (*{mark}-ubyte). Add it."
            )
        pair.append(read_idx(found[0]))
    return _glyphs(folder, pair[0], pair[1], None)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read a whole `.npz`. Pickled objects in it are refused, never run."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise Lenet5Error(
            f"{path} is damaged, or is no .npz of plain arrays. Save it again with numpy.savez."
        ) from error


def read_npz(path: Path, split: Split) -> Glyphs:
    arrays = read_arrays(path)
    for images, labels in ((f"x_{split}", f"y_{split}"), ("images", "labels")):
        if images in arrays and labels in arrays:
            return _glyphs(path, arrays[images], arrays[labels], arrays.get("writer"))
    raise Lenet5Error(
        f"{path} holds {', '.join(arrays) or 'nothing'}. "
        f"It needs images and labels, or x_{split} and y_{split}."
    )


def _glyphs(
    path: Path, images: np.ndarray, labels: np.ndarray, writers: np.ndarray | None
) -> Glyphs:
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if images.ndim != 3 or labels.shape != images.shape[:1] or not images.size:
        raise Lenet5Error(
            f"{path} has images {images.shape} and labels {labels.shape}. "
            "They must be (N, height, width) and (N,), with N above 0."
        )
    if images.dtype.kind not in "buif" or not 0 <= images.min() <= images.max() <= 255:
        raise Lenet5Error(f"{path}: pixels must be numbers from 0 to 255, or from 0 to 1.")
    if images.max() <= 1:
        images = np.rint(images * 255.0)
    images = images.astype(np.uint8, copy=False)
    if images[:, [0, -1]].mean() > 127:  # The border is background, so this is dark ink on paper.
        images = 255 - images
    labels = np.char.mod("%g", labels) if labels.dtype.kind == "f" else labels.astype(str)
    for label, row in zip(*np.unique(labels, return_index=True), strict=True):
        if not is_label(label):
            raise Lenet5Error(
                f"{path}, row {row + 1}: the label is '{label}'. "
                "A label is one character, not ? or a space."
            )
    known = writers is not None and writers.shape == labels.shape
    return Glyphs(images, labels, np.asarray(writers).astype(str) if known else None)
