"""Any form of data as thumbnails of whole pictures, and the part of it that is held back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import UNSURE, Preparation
from edge_runtime.vision.preparation import levelled
from lenet5_common import data
from lenet5_common.data.thumbnails import named_thumbnails
from lenet5_common.data.types import in_natural_order

NO_CLASS = -1
_HELD_BACK = (0.08, 0.26)  # Least and most share of a class.
_FEWEST = 4  # Pictures that a class needs to spare one.


@dataclass(frozen=True)
class PictureSet:
    thumbnails: np.ndarray  # uint8 [N, 32, 32], in the order in which they were stored.
    classes: np.ndarray  # Indices into `labels`, or NO_CLASS.
    labels: tuple[str, ...]
    groups: np.ndarray  # str [N]: who or what each came from, or "" if that is not known.

    def fingerprint(self) -> str:
        names = "\n".join([*self.labels, *self.groups]).encode()
        return hashlib.sha256(
            self.thumbnails.tobytes() + self.classes.tobytes() + names
        ).hexdigest()

    def held_back(self) -> np.ndarray:
        """Return bool [N]. Frames of one thing stay on one side, or they would flatter the score."""
        held = np.zeros(len(self.classes), bool)
        for number in range(len(self.labels)):
            rows = np.flatnonzero(self.classes == number)
            if len(rows) >= _FEWEST:
                held[self._some_things(rows)] = True
        return held

    def _some_things(self, rows: np.ndarray) -> np.ndarray:
        """Take whole groups. Without any, frames of one thing are likely to be neighbours, so take
        one stretch from the middle, and cut where two neighbours are least alike."""
        least, most = (max(1, round(share * len(rows))) for share in _HELD_BACK)
        groups = self.groups[rows]
        if all(groups) and len(set(groups)) > 1:
            first = np.sort(groups)[-least]
            chosen = groups >= first if first > min(groups) else groups > first
            if chosen.mean() <= 0.5:
                return rows[chosen]
        # A frame's light and its detail both change little from the one before.
        views = (self.thumbnails[rows], levelled(self.thumbnails[rows], Preparation()))
        steps = [np.abs(np.diff(v.astype(np.int16), axis=0)).mean((1, 2)) for v in views]
        jumps = np.append(0, steps[0] * steps[1])  # Into each picture.
        start = len(rows) // 3 + int(jumps[len(rows) // 3 :][: most + 1].argmax())
        end = start + least + int(jumps[start + least :][: most - least + 1].argmax())
        return rows[start:end]


def load_pictures(paths: Sequence[str]) -> PictureSet:
    """Join the training splits of the given data sets."""
    parts = [named_thumbnails(_in_order(data.load(path, "train", whole=True))) for path in paths]
    names = np.concatenate([part.labels for part in parts]).tolist()
    labels = tuple(in_natural_order(set(names) - {UNSURE}))
    if len(labels) < 2:
        raise Lenet5Error(
            f"The data has only the classes {list(labels)}. Training needs two or more."
        )
    numbers = {label: number for number, label in enumerate(labels)}
    groups = [np.full(len(p.labels), "") if p.writers is None else p.writers for p in parts]
    return PictureSet(
        np.concatenate([part.images for part in parts]),
        np.array([numbers.get(name, NO_CLASS) for name in names]),
        labels,
        np.concatenate(groups),
    )


def _in_order(loaded: data.Glyphs | list[data.Row]) -> data.Glyphs | list[data.Row]:
    if isinstance(loaded, data.Glyphs):
        return loaded
    places = {name: i for i, name in enumerate(in_natural_order(str(row.file) for row in loaded))}
    return sorted(loaded, key=lambda row: places[str(row.file)])
