"""Labelled data in every form that `--data` and `evaluate` take."""

import os
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from lenet5_common.data import arrays, label_folders, tables
from lenet5_common.data.types import Glyphs, Row, Split

__all__ = ["Glyphs", "Row", "Split", "load"]


def load(path: str | os.PathLike[str], split: Split, whole: bool = False) -> Glyphs | list[Row]:
    """Load arrays of single glyphs, or a list of picture files with their text.

    Data that has no splits is returned in full. With `whole`, it is for a model of whole pictures:
    a label is any name, arrays may have colour, and they are never inverted.
    """
    path = Path(path)
    if not path.exists():
        raise Lenet5Error(f"There is no file or folder {path}. Check the path.")
    if path.is_dir():
        if arrays.idx_files(path):
            return arrays.read_idx_folder(path, split, whole)
        if (path / tables.COLLECTED).is_file():
            return tables.read_table(path / tables.COLLECTED)
        return label_folders.read(path, split, whole)
    if path.suffix.lower() == ".npz":
        return arrays.read_npz(path, split, whole)
    if path.suffix.lower() in (".jsonl", ".csv"):
        return tables.read_table(path)
    raise Lenet5Error(
        f"{path} is no known form of data. Give a .jsonl, .csv or .npz file, a folder of IDX "
        "files, or a folder with a subfolder of pictures for each label."
    )
