"""What the recipes that train on whole strings have in common."""

import hashlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import keras
import numpy as np

from edge_runtime.decode.sweep import ink_weights, rubbish_scores, sweep_texts
from edge_runtime.model.manifest import BLANK, GAP, RUBBISH, SIGN, Confidence, Manifest
from edge_runtime.model.network import FIELD, STEP, positions
from lenet5_common.scoring import comparable
from training.calibration import SURE
from training.network import build_lenet5, distances
from training.recipes.recipe import Outcome, Review
from training.settings import Settings
from training.soap import Soap, scheduled
from training.strings import Batch, make_batch, string_loss
from training.synthesis.strips import Sample

LABELS, SILENT = tuple("0123456789.-/:"), (SIGN, BLANK, RUBBISH)
TEMPERATURE = 6.0
OFFERED = 150  # Strips offered to a batch, which is more than it holds.
_FADE_FROM, _FADED = 0.8, 0.55  # From this progress on, distortions fall to that strength.
_CALIBRATION = (256, 128)  # Pieces of line, and their width.


class StringRecipe:
    rate: float
    steps: int
    labels: tuple[str, ...] = LABELS
    strength = 0.85  # Of the distortions.

    def __init__(
        self, settings: Settings, training: list[Sample], validation: list[Sample]
    ) -> None:
        self.settings, self._spellings = settings, (*self.labels, GAP)
        self.training, self.validation = training, validation
        digest = hashlib.sha256()
        for sample in training:
            digest.update(sample.pixels.tobytes() + str(sample.text).encode())
        self.fingerprint = digest.hexdigest()
        self.model = build_lenet5(self.labels + SILENT, settings.prototypes == "trainable")
        self._learner = self.model  # The network that the last epoch trained.
        self._optimiser = Soap(self.model, self._loss, settings.weight_decay)
        self.state = self._optimiser.variables

    def _loss(self, *parts: Any) -> Any:
        batch = Batch(*parts)
        return string_loss(self.model(batch.line), batch, TEMPERATURE)

    def draw(self, rng: np.random.Generator) -> list[Sample]:
        return [self.training[i] for i in rng.integers(len(self.training), size=OFFERED)]

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        for progress, batch in self._batches(index, self.settings.epochs, rng):
            yield self._optimiser.step(scheduled(self.rate, progress), *batch)

    def _batches(
        self, index: int, epochs: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, Batch]]:
        """Yield one epoch's batches, each with the share of all `epochs` that lies before it."""
        progress = (index + np.arange(self.steps + 1) / self.steps) / epochs
        with ThreadPoolExecutor(1) as helper:  # It makes the next batch during each step.
            coming = helper.submit(self._batch, progress[0], rng)
            for now, then in pairwise(progress.tolist()):
                batch = coming.result()
                coming = helper.submit(self._batch, then, rng)
                yield now, batch

    def _batch(self, progress: float, rng: np.random.Generator) -> Batch:
        strength = float(np.interp(progress, (_FADE_FROM, 1), (self.strength, _FADED)))
        return make_batch(self.draw(rng), self._spellings, rng, strength)

    def review(self, model: keras.Model, samples: list[Sample]) -> Review:
        """Read each strip in one view. Ink that is no number reads as the empty text."""
        answers, confidences = [], []
        for start in range(0, len(samples), 200):
            strips = [sample.pixels for sample in samples[start : start + 200]]
            line, at = distances(model, np.hstack(strips)[None])[0], 0
            for strip in strips:
                found = line[at : at + positions(strip.shape[1])]
                at += strip.shape[1] // STEP
                odds = np.average(rubbish_scores(found, TEMPERATURE), weights=ink_weights(strip))
                best = sweep_texts(found, TEMPERATURE, self._spellings)[0]
                answers.append("" if odds > 0 else comparable([best.text]))
                confidences.append(
                    0 if odds > 0 else math.exp(-best.forward) / (1 + math.exp(odds))
                )
        truths = [comparable([sample.text or ""]) for sample in samples]
        return Review([sample.pixels for sample in samples], truths, answers, confidences)

    def measure(self) -> dict[str, float]:
        review = self.review(self._learner, self.validation[:1500])
        return {"validation_error": 100 * float(np.mean(~review.right))}

    def outcome(self, calibration: list[Sample], summary: str = "") -> Outcome:
        review = self.review(self.model, self.validation)
        error = 100 * float(np.mean(~review.right))
        confidence = Confidence(TEMPERATURE, None, SURE)
        figures = {"validation_error": round(error, 2), "validation_strips": len(self.validation)}
        line = np.hstack([sample.pixels for sample in calibration])
        pieces = min(_CALIBRATION[0], line.shape[1] // _CALIBRATION[1])
        line = line[:, : pieces * _CALIBRATION[1]].reshape(FIELD, pieces, -1)
        return Outcome(
            Manifest(self.labels, SILENT, "line", confidence, figures=figures),
            np.ascontiguousarray(line.transpose(1, 0, 2)),
            review,
            summary
            or f"Validation error {error:.1f}% on {len(self.validation)} strips by other writers.",
        )
