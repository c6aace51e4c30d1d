"""Pictures sorted into `LABEL/`, `WRITER/LABEL/` or `train|test/LABEL/`."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from edge_runtime.data.types import Row, Split
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import is_label

_LEFT_BY_WINDOWS = ("thumbs.db", "desktop.ini")
_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def visible(folder: Path) -> list[Path]:
    """List a folder, without what file managers and archivers leave in it."""
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith((".", "__MACOSX"))
        and entry.name.lower() not in _LEFT_BY_WINDOWS
    )


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in visible(folder) if entry.is_dir()]


def read(folder: Path, split: Split) -> list[Row]:
    if (folder / "train").is_dir() or (folder / "test").is_dir():
        folder = folder / split
        if not folder.is_dir():
            raise Lenet5Error(f"The {split} split, {folder}, is missing. Add it.")
    rows = []
    for child in _subfolders(folder):
        nested = _subfolders(child)
        for leaf in nested or [child]:
            rows += _rows(leaf, child.name if nested else "")
    if not rows:
        raise Lenet5Error(
            f"{folder} holds no data. It needs IDX files, or a subfolder of pictures for each label."
        )
    return rows


def _rows(folder: Path, writer: str) -> list[Row]:
    label = unicodedata.normalize("NFC", folder.name)
    with suppress(KeyError):  # No folder can be called "." or "/", so Unicode names count too.
        label = unicodedata.lookup(label)
    if not (is_label(label) or _NUMBER.fullmatch(label)):
        raise Lenet5Error(
            f"{folder} is not named after a label. Name it with a number, one character (not ? or "
            "a space), or that character's Unicode name, such as 'full stop'."
        )
    files = [entry for entry in visible(folder) if entry.is_file()]
    if not files:
        raise Lenet5Error(f"The class {folder} is empty. Add pictures to it, or remove it.")
    return [Row(file, (label,), str(folder), writer) for file in files]
