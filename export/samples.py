"""Any form of data as the input of a given model, with a way to read its answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.decode.sweep import sweep_texts
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import DIAL, GLYPH, UNSURE, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.reader import Pipeline
from edge_runtime.vision.dial_input import dial_input
from edge_runtime.vision.preparation import levelled
from lenet5_common import data
from lenet5_common.data.glyphs import single_glyphs
from lenet5_common.data.thumbnails import named_thumbnails
from lenet5_common.scoring import comparable
from training.float_engine import FloatEngine
from training.real_strips import examples_of, strips_of
from training.stored import FloatModel

_PIECE = 128  # Pixels of line in one calibration input.


@dataclass(frozen=True)
class Samples:
    manifest: Manifest
    pictures: list[np.ndarray]  # Glyphs or strips.
    truths: list[str]

    def inputs(self) -> np.ndarray:
        """Glyphs and whole pictures make a batch. Strips make one long line."""
        return (
            np.stack(self.pictures)
            if self.manifest.input != "line"
            else np.hstack(self.pictures)[None]
        )

    def calibration(self) -> np.ndarray:
        if self.manifest.input != "line":
            return self.inputs()
        columns = self.inputs()[0].T
        pieces = np.resize(columns, (min(256, -(-len(columns) // _PIECE)), _PIECE, FIELD))
        return np.ascontiguousarray(pieces.transpose(0, 2, 1))

    def split(self, distances: np.ndarray) -> list[np.ndarray]:
        """Return each sample's own [T, outputs]."""
        if self.manifest.input != "line":
            return list(distances)
        widths = np.array([picture.shape[1] for picture in self.pictures])
        starts = (widths.cumsum() - widths) // STEP
        return [
            distances[0, start : start + positions(width)]
            for start, width in zip(starts, widths, strict=True)
        ]

    def answers(self, distances: np.ndarray) -> list[str]:
        labels, temperature = self.manifest.spellings, self.manifest.confidence.temperature
        if self.manifest.input != "line":
            return [labels[index] for index in distances[:, 0].argmin(1)]
        found = (sweep_texts(own, temperature, labels) for own in self.split(distances))
        return [comparable([texts[0].text]) for texts in found]


def load_samples(
    stored: FloatModel, paths: Sequence[str], split: data.Split, most: int | None = None
) -> Samples:
    preparation = stored.manifest.preparation
    loaded = [data.load(path, split, whole=not stored.manifest.kind.spells) for path in paths]
    pairs: list[tuple[np.ndarray, str]]
    if preparation:
        pairs = [
            pair
            for one in map(named_thumbnails, loaded)
            for pair in zip(levelled(one.images, preparation), one.labels.tolist(), strict=True)
        ]
        pairs = _some([pair for pair in pairs if pair[1] != UNSURE], most)
    elif stored.manifest.kind is DIAL:
        rows = _some([row for part in loaded if isinstance(part, list) for row in part], most)
        pairs = [(dial_input(row.picture().decode_colour()), "".join(row.lines)) for row in rows]
    elif stored.manifest.kind is GLYPH:
        glyphs = map(single_glyphs, loaded)
        pairs = _some(
            [pair for one in glyphs for pair in zip(one.images, one.labels.tolist(), strict=True)],
            most,
        )
    else:
        pipeline = Pipeline(FloatEngine(stored.model), stored.manifest)
        examples = _some(
            [one for part in loaded for one in examples_of(part, stored.manifest.labels)], most
        )
        pairs = [
            (s.pixels, s.text)
            for example in examples
            for s in strips_of(pipeline, example)
            if s.text
        ]
    if not pairs:
        raise Lenet5Error(f"No writing was found in {', '.join(paths)}. Give other data.")
    return Samples(stored.manifest, [picture for picture, _ in pairs], [text for _, text in pairs])


def _some(items: list, most: int | None) -> list:
    return (
        items
        if most is None
        else [items[i] for i in np.random.default_rng(0).permutation(len(items))[:most]]
    )
