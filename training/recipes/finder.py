"""The finder, trained on composed scenes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from edge_runtime.model import folder
from edge_runtime.vision import finder_maps as maps
from training.finder_network import build_finder, finder_input
from training.recipes.recipe import FinderOutcome
from training.settings import Settings
from training.soap import Soap, scheduled
from training.stored import load_weights
from training.synthesis.bank import Bank
from training.synthesis.composing import compose
from training.synthesis.targets import PAGE, UNIT, UNKNOWN, Lesson, lessons

LESSONS_AN_EPOCH = 2000
_RATE, _WARM_RATE = 4e-3, 2.6e-3
_PAGES, _CROP_PIXELS = 7, 70_000  # In one step.
_VALIDATION_LESSONS = 600


class FinderRecipe:
    steps = 1000

    def __init__(self, settings: Settings, training: Bank, validation: Bank) -> None:
        self.settings = settings
        made = compose(lessons, training, LESSONS_AN_EPOCH * settings.epochs, settings.seed)
        self._validation = compose(lessons, validation, min(len(made), _VALIDATION_LESSONS), 0)
        digest, self._shapes = hashlib.sha256(), defaultdict(list)
        for lesson in made:
            digest.update(lesson.detail.tobytes())
            self._shapes[lesson.detail.shape].append(lesson)
        self.fingerprint = digest.hexdigest()
        self._crops = [lesson.detail.shape for lesson in made if lesson.detail.shape != PAGE]
        self.model = build_finder(settings.seed, _fastest_dtype())
        if settings.warm_start:
            load_weights(self.model, _weights_of(settings.warm_start), partly=True)
        self._optimiser = Soap(self.model, self._loss, settings.weight_decay)
        self.state = self._optimiser.variables

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        rate = _WARM_RATE if self.settings.warm_start else _RATE
        for step in range(self.steps):
            shape = self._crops[rng.integers(len(self._crops))]
            batch = self._drawn(PAGE, _PAGES, rng)
            batch += self._drawn(shape, max(1, _CROP_PIXELS // (shape[0] * shape[1])), rng)
            progress = (index + step / self.steps) / self.settings.epochs
            yield self._optimiser.step(scheduled(rate, progress), *batch)

    def _drawn(self, shape: tuple, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        pool = self._shapes[shape]
        detail, target = _stacked([pool[i] for i in rng.integers(len(pool), size=count)])
        return [detail * rng.uniform(0.75, 1.25, (count, 1, 1, 1)).astype(np.float32), target]

    def _loss(self, pages: Any, page_targets: Any, crops: Any, crop_targets: Any) -> Any:
        def cells(*parts: Any) -> Any:
            return tf.concat([tf.reshape(part, (-1, maps.CHANNELS)) for part in parts], 0)

        answers = cells(self.model(pages), self.model(crops))
        quarters = tf.concat([tf.reshape(part, (-1, 2, 2, 2, 2)) for part in (pages, crops)], 0)
        strengths = tf.reshape(tf.reduce_max(tf.abs(quarters), (2, 4)), (-1, 4))
        return finder_loss(answers, cells(page_targets, crop_targets), strengths)

    def measure(self) -> dict[str, float]:
        """The error is one less the Dice overlap of the bands."""
        both = total = 0
        for start in range(0, len(pages := self._validation[::2]), 50):
            detail, target = _stacked(pages[start : start + 50])
            found, true = self.model(detail).numpy()[..., maps.BAND] > 0, target[..., maps.BAND] > 0
            both, total = both + (found & true).sum(), total + found.sum() + true.sum()
        return {"validation_error": 100 * float(1 - 2 * both / max(1, total))}

    def finish(self) -> FinderOutcome:
        error = round(self.measure()["validation_error"], 2)
        summary = f"Its bands overlap the true ones by {100 - error:.1f}%, on other writers' pages."
        return FinderOutcome({"validation_error": error}, summary)


def _weights_of(finder: str) -> Path:
    path = folder.shipped(finder) if finder == folder.FINDER else Path(finder)
    folder.finder_content(folder.KERAS, path)
    return path / folder.KERAS


def _fastest_dtype() -> str:
    """A CPU with instructions for bfloat16 trains it faster so. Others would be slower."""
    cpu = Path("/proc/cpuinfo")
    return "mixed_bfloat16" if cpu.exists() and "avx512_bf16" in cpu.read_text() else "float32"


def _stacked(some: list[Lesson]) -> tuple[np.ndarray, np.ndarray]:
    details, targets = map(np.stack, zip(*some, strict=True))
    return finder_input(details), targets


def finder_loss(answers: Any, targets: Any, strengths: Any) -> Any:
    """Both are [cells, CHANNELS]. `strengths` is the detail in each quarter of each cell."""
    known = tf.cast(targets != UNKNOWN, tf.float32)
    wanted = known * tf.cast(targets, tf.float32) / UNIT
    surprise = known * tf.nn.sigmoid_cross_entropy_with_logits(wanted, answers)
    miss = known * tf.abs(answers - wanted)
    # Small words have few cells, and matter as much.
    weights = tf.exp(-0.8 * tf.maximum(wanted[:, maps.HEIGHT], -0.6)) * known[:, maps.HEIGHT]
    cells = tf.reduce_sum(weights) + 50
    on_words = 2 * miss[:, maps.HEIGHT] + 2 * miss[:, maps.OFFSET] + 0.3 * surprise[:, maps.LIGHT]
    on_words += 0.7 * surprise[:, maps.HIDDEN] + 0.15 * surprise[:, maps.DISPLAY]
    rubbish = surprise[:, maps.RUBBISH] * (weights + 0.3 * (1 - known[:, maps.HEIGHT]))
    band = surprise[:, maps.BAND] * (1 + 0.5 * weights * wanted[:, maps.BAND])
    # What the mask says of blank paper hardly matters, but a faint point must not be wiped out.
    least = 0.02 + 0.7 * wanted[:, maps.WRITING]
    strokes = surprise[:, maps.WRITING] * tf.minimum(least + 0.4 * strengths, 1)
    total = tf.reduce_sum(weights * on_words + 0.8 * rubbish + band) + 0.35 * tf.reduce_sum(strokes)
    return total / cells
