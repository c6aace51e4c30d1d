"""Any form of data as centred 32×32 glyphs with class numbers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.errors import Lenet5Error
from lenet5_common import data
from lenet5_common.data.glyphs import single_glyphs
from training.mnist import cached_mnist


@dataclass(frozen=True)
class GlyphSet:
    images: np.ndarray  # uint8 [N, 32, 32].
    classes: np.ndarray  # Indices into `labels`.
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.images)

    def take(self, rows: np.ndarray) -> "GlyphSet":
        return GlyphSet(self.images[rows], self.classes[rows], self.labels)

    def sample(self, count: int) -> "GlyphSet":
        """Return at most `count` glyphs, the same ones each time."""
        return self.take(np.random.default_rng(0).permutation(len(self))[:count])

    def split(self, share: float) -> tuple["GlyphSet", "GlyphSet"]:
        """Hold back the same share of each class, whatever the run's seed."""
        order = np.random.default_rng(0).permutation(len(self))
        held = np.zeros(len(self), bool)
        for label in range(len(self.labels)):
            rows = order[self.classes[order] == label]
            held[rows[: round(share * len(rows))]] = True
        return self.take(~held), self.take(held)

    def targets(self) -> np.ndarray:
        return np.eye(len(self.labels), dtype=np.float32)[self.classes]

    def fingerprint(self) -> str:
        return hashlib.sha256(self.images.tobytes() + self.classes.tobytes()).hexdigest()


def load_glyphs(paths: Sequence[str], split: data.Split = "train") -> GlyphSet:
    """Join the given data sets, or fetch MNIST if there are none."""
    parts = [single_glyphs(data.load(path, split)) for path in paths or [str(cached_mnist())]]
    labels, classes = np.unique(
        np.concatenate([part.labels for part in parts]), return_inverse=True
    )
    if len(labels) < 2:
        raise Lenet5Error(f"The data has only the label '{labels[0]}'. Training needs two or more.")
    return GlyphSet(
        np.concatenate([part.images for part in parts]), classes, tuple(labels.tolist())
    )
