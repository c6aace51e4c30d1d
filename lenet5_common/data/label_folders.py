"""Pictures sorted into `LABEL/`, `WRITER/LABEL/` or `train|test/LABEL/`."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import UNSURE, is_label, is_name
from lenet5_common.data.types import NAME_RULE, OR_PICTURES, Row, Split

_LEFT_BY_WINDOWS = ("thumbs.db", "desktop.ini")
_NOTES = (".txt", ".md", ".csv", ".json", ".xml")  # Data sets keep these beside their pictures.
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_NO_CLASS = (UNSURE, "no-class")  # Windows allows no ? in a name.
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


def read(folder: Path, split: Split, whole: bool = False) -> list[Row]:
    splits = {_SPLITS.get(child.name.lower()): child for child in _subfolders(folder)}
    if splits.keys() & {"train", "test"} and not (whole and _is_a_class(splits)):
        if split not in splits:
            raise Lenet5Error(f"The {split} split, {folder / split}, is missing. Add it.")
        folder = splits[split]
    rows = []
    for child in _subfolders(folder):
        nested = _subfolders(child)
        if whole and nested and _files(child):
            raise Lenet5Error(
                f"{child} holds both files and the folder {nested[0].name}, so it is unclear which "
                "is the class. Move one or the other."
            )
        for leaf in nested or [child]:
            lines, files = _name(leaf) if whole else (_label(leaf),), _files(leaf)
            if not files:
                raise Lenet5Error(f"The class {leaf} is empty. Add pictures to it, or remove it.")
            rows += [Row(file, lines, str(leaf), child.name if nested else "") for file in files]
    if not rows:
        raise Lenet5Error(
            f"{folder} holds no data. It needs IDX files, or a subfolder of pictures for each label."
        )
    return rows


def _is_a_class(splits: dict[str | None, Path]) -> bool:
    """Whether the one folder with a split's name only holds pictures, as `train` beside `bus`."""
    named = [folder for split, folder in splits.items() if split]
    return None in splits and len(named) == 1 and not _subfolders(named[0])


def _files(folder: Path) -> list[Path]:
    return [e for e in visible(folder) if e.is_file() and e.suffix.lower() not in _NOTES]


def _name(folder: Path) -> tuple[str, ...]:
    """Unicode names do not count here: `cat` and `bus` are among them."""
    name = unicodedata.normalize("NFC", folder.name).strip()
    if name in _NO_CLASS:
        return ()
    if not is_name(name):
        raise Lenet5Error(f"{folder} is not named after a class. {NAME_RULE}")
    return (name,)


def _label(folder: Path) -> str:
    label = unicodedata.normalize("NFC", folder.name)
    with suppress(KeyError):  # No folder can be called "." or "/", so Unicode names count too.
        label = unicodedata.lookup(label)
    if not (is_label(label) or _NUMBER.fullmatch(label)):
        raise Lenet5Error(
            f"{folder} is not named after a label. Name it with a number, one character (not ? or "
            f"a space), or that character's Unicode name, such as 'full stop'. {OR_PICTURES}"
        )
    return label
