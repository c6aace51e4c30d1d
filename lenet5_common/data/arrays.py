"""Glyphs and whole pictures stored as arrays: IDX files and `.npz`."""

import gzip
import math
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_runtime.arrays import grey_levels, read_arrays
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import UNSURE, is_label, is_name
from lenet5_common.data.types import NAME_RULE, OR_PICTURES, Glyphs, Split

_SPLIT_WORDS = {"train": ("train",), "test": ("t10k", "test")}
_IDX_UNSIGNED_BYTES = b"\0\0\x08"
_GREY = 48  # Levels from the middle within which a border is neither black nor white.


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


def read_idx_folder(folder: Path, split: Split, whole: bool = False) -> Glyphs:
    def file_of(split: Split, mark: str) -> Path | None:
        files = idx_files(folder)
        if any(word in file.name for file in files for word in ("train", "t10k", "test")):
            files = [f for f in files if any(word in f.name for word in _SPLIT_WORDS[split])]
        return next((file for file in files if mark in file.name), None)

    pair = []
    for kind, mark in (("images", "idx3"), ("labels", "idx1")):
        if not (file := file_of(split, mark)):
            raise Lenet5Error(
                f"{folder} has no IDX file of {split} {kind} (*{mark}-ubyte). Add it."
            )
        pair.append(read_idx(file))
    found, first = _checked(folder, pair[0], pair[1], None, whole), file_of("train", "idx3")
    if whole:
        return found
    return _ink_high(found, grey_levels(first, read_idx(first)) if first else found.images)


def read_npz(path: Path, split: Split, whole: bool = False) -> Glyphs:
    arrays = read_arrays(path)
    for images, labels in ((f"x_{split}", f"y_{split}"), ("images", "labels")):
        if images in arrays and labels in arrays:
            writers = arrays.get(f"writer_{split}", arrays.get("writer"))
            found = _checked(path, arrays[images], arrays[labels], writers, whole)
            if whole:
                return found
            first = (
                grey_levels(path, arrays["x_train"])
                if images == "x_test" and "x_train" in arrays
                else found.images
            )
            return _ink_high(found, first)
    raise Lenet5Error(
        f"{path} holds {', '.join(arrays) or 'nothing'}. "
        f"It needs images and labels, or x_{split} and y_{split}."
    )


def _checked(
    path: Path, images: np.ndarray, labels: np.ndarray, writers: np.ndarray | None, whole: bool
) -> Glyphs:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    images = grey_levels(path, images)
    if labels.shape != images.shape[:1]:
        raise Lenet5Error(
            f"{path} has images {images.shape} and labels {labels.shape}. "
            "The labels must be (N,): one number or name for each image."
        )
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        row = np.argmin(np.isfinite(labels))
        raise Lenet5Error(f"{path}, row {row + 1} has no label. Give it one, or remove the row.")
    labels = np.char.mod("%.15g", labels) if labels.dtype.kind == "f" else labels.astype(str)
    for label, row in zip(*np.unique(labels, return_index=True), strict=True):
        if not ((is_name(label) or label == UNSURE) if whole else is_label(label)):
            rule = (
                NAME_RULE if whole else f"A label is one character, not ? or a space. {OR_PICTURES}"
            )
            raise Lenet5Error(f"{path}, row {row + 1}: the label is {str(label)!r}. {rule}")
    known = writers is not None and writers.shape == labels.shape
    return Glyphs(images, labels, np.asarray(writers).astype(str) if known else None)


def _ink_high(glyphs: Glyphs, training: np.ndarray) -> Glyphs:
    """The training split says for every split whether the ink is dark."""
    paper = training[:, [0, -1]].mean()
    # Grey paper could carry either ink, so there the rest of the picture decides.
    is_grey = abs(paper - 127.5) < _GREY
    is_dark = training.mean() < paper if is_grey else paper > 127.5
    return replace(glyphs, images=255 - glyphs.images) if is_dark else glyphs
