"""Glyphs and whole pictures stored as arrays: IDX files and `.npz`."""

import gzip
import math
import struct
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edge_runtime.data.types import NAME_RULE, OR_PICTURES, Glyphs, Split
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import UNSURE, is_label, is_name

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


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read a whole `.npz`. Pickled objects in it are refused, never run."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise Lenet5Error(
            f"{path} is damaged, or is no .npz of plain arrays. Save it again with numpy.savez."
        ) from error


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


def grey_levels(name: object, images: np.ndarray) -> np.ndarray:
    """Turn a stack of grey or RGB pictures, from 0 to 255 or from 0 to 1, into uint8 [N, H, W]."""
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if not images.size or not (images.ndim == 3 or (images.ndim == 4 and images.shape[3] == 3)):
        raise Lenet5Error(
            f"{name} has images {images.shape}. They must be (N, height, width), "
            "or (N, height, width, 3) in colour, with N above 0."
        )
    if images.dtype.kind not in "buif" or not 0 <= images.min() <= images.max() <= 255:
        raise Lenet5Error(f"{name}: pixels must be numbers from 0 to 255, or from 0 to 1.")
    if images.max() <= 1:
        images = np.rint(images * 255.0)
    images = images.astype(np.uint8, copy=False)
    if images.ndim == 4:
        return np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])
    return images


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
