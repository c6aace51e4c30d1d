"""What is refused before fine-tuning, since it would spoil the model."""

import math
from collections.abc import Iterable
from typing import TypeVar

from edge_runtime.errors import Lenet5Error
from edge_runtime.model import folder
from edge_runtime.model.manifest import read_manifest
from edge_runtime.reader import Reader
from lenet5.lost_zeros import complaint
from lenet5_common import data
from lenet5_common.scoring import comparable

_MOST_READ = 1000  # Pictures of one data set. It bounds the wait.
_COMPARED = 60  # Of those, this many are also read by the shipped model for the other subject.
_SHIPPED = {"handwriting": folder.DEFAULT_MODEL, "display": folder.DISPLAY_MODEL}
_FAR_BETTER = 0.3  # The share of the pictures by which that model must be ahead.

T = TypeVar("T")


def check_labels(paths: Iterable[str], model: str) -> None:
    """Raise if the data at one of `paths` has lost zeros, or is not of the kind that `model` reads."""
    path = folder.locate(model)
    is_run = (path / folder.RUN_SETTINGS).exists()  # No engine opens a run.
    if is_run and not (path / folder.MANIFEST).exists():
        return  # It is unfinished, which training will say.
    subject = read_manifest(path / folder.MANIFEST).subject
    reader = Reader(_SHIPPED[subject] if is_run else model)
    (other,) = (name for kind, name in _SHIPPED.items() if kind != subject)
    for source in paths:
        rows = data.load(source, "train")
        if isinstance(rows, data.Glyphs):
            continue
        rows = _some(rows, _MOST_READ)
        pairs = [(comparable(row.lines), _best(reader, row)) for row in rows]
        if words := complaint(pairs, [row.where for row in rows]):
            raise Lenet5Error(
                f"Training on {source} would teach the model to drop zeros or to add them. "
                f"{words}\n"
                "If the labels are right as they are, add --trust-labels."
            )
        labelled = [(row, *pair) for row, pair in zip(rows, pairs, strict=True) if row.lines]
        written, other_reader = _some(labelled, _COMPARED), Reader(other)
        own = sum(label == best for _, label, best in written)
        others = sum(label == _best(other_reader, row) for row, label, _ in written)
        if others - own > max(1, _FAR_BETTER * len(written)):
            raise Lenet5Error(
                f"The pictures of {source} are of another kind than {model} reads: it gets {own} "
                f"of {len(written)} right, and {other} gets {others}. Use --recipe {other} "
                f"--init {other}, or else add --trust-labels."
            )


def _some(rows: list[T], most: int) -> list[T]:
    return rows[:: max(1, math.ceil(len(rows) / most))]


def _best(reader: Reader, row: data.Row) -> str:
    try:
        return comparable(line.best for line in reader.read(row.file, row.roi).lines)
    except Lenet5Error as error:
        raise Lenet5Error(f"{row.where}: {error}") from error
