"""The network for real pictures, trained on synthetic scenes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from edge_runtime.reader import Pipeline
from training.calibration import calibrated_on_labels, fitted_on_scenes, usual_scene
from training.float_engine import FloatEngine
from training.network import build_lenet5, initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, SILENT, TEMPERATURE, StringRecipe
from training.settings import Settings
from training.soap import Soap, scheduled
from training.stored import open_float_model
from training.strings import Batch, distillation_loss, string_loss
from training.synthesis.bank import Bank, built_in_bank
from training.synthesis.composing import compose
from training.synthesis.strips import strips
from training.teacher_network import build_teacher

STRIPS_AN_EPOCH = 5000  # A longer run composes more strips, so that each is seen about as often.
_VALIDATION_STRIPS = 4000
_WARM_RATE = 0.12  # Of the rate. The full one would undo more of what the weights know.
_TEACHER_SHARE = 4  # One epoch in this many is the teacher's. They come first.
_TEACHER_RATE, _TEACHER_DECAY = 3e-3, 0.05
_TAUGHT = 0.8  # The teacher's part in LeNet-5's loss. The rest is the labels'.
# A warm start ends between the trained weights and the first, which read plain digits better.
_TRAINED_SHARE = 0.7
_TAUGHT_STRENGTH = 0.55  # Of LeNet-5's distortions.


class Camera(StringRecipe):
    rate = 5e-3
    steps = 1000

    def __init__(self, settings: Settings, training: Bank, validation: Bank) -> None:
        start = open_float_model(settings.warm_start) if settings.warm_start else None
        count, self._bank = STRIPS_AN_EPOCH * settings.epochs, training
        held_back = compose(strips, validation, min(count, _VALIDATION_STRIPS), 0)
        super().__init__(settings, compose(strips, training, count, settings.seed), held_back)
        initialise(self.model, np.random.default_rng(settings.seed))
        self._teacher_epochs = 0 if start else settings.epochs // _TEACHER_SHARE
        self._is_taught = bool(start or self._teacher_epochs)
        if start:  # It is the teacher too, so that a short run adds new kinds and forgets little.
            start.copy_into(self.model, LABELS + SILENT)
            start.copy_into(teacher := build_lenet5(LABELS + SILENT), LABELS + SILENT)
            self.teacher, self.rate = teacher, self.rate * _WARM_RATE
        else:
            self.teacher = build_teacher(len(LABELS + SILENT), TEMPERATURE, settings.seed)
            self._teaching = Soap(self.teacher, self._teacher_loss, _TEACHER_DECAY)
            self.state = [*self.state, *self.teacher.weights, *self._teaching.variables]

    def _teacher_loss(self, *parts: Any) -> Any:
        batch = Batch(*parts)
        return string_loss(self.teacher(batch.line), batch, TEMPERATURE)

    def _loss(self, *parts: Any) -> Any:
        if not self._is_taught:
            return super()._loss(*parts)
        batch = Batch(*parts)
        found, taught = self.model(batch.line), self.teacher(batch.line)
        distillation = distillation_loss(found, taught, batch, TEMPERATURE)
        return _TAUGHT * distillation + (1 - _TAUGHT) * string_loss(found, batch, TEMPERATURE)

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        first = self._teacher_epochs
        self._learner = self.teacher if index < first else self.model
        if index < first:
            for progress, batch in self._batches(index, first, rng):
                yield self._teaching.step(scheduled(_TEACHER_RATE, progress), *batch)
            return
        self.strength = _TAUGHT_STRENGTH
        for progress, batch in self._batches(index - first, self.settings.epochs - first, rng):
            yield self._optimiser.step(scheduled(self.rate, progress), *batch)

    def finish(self) -> Outcome:
        if self.settings.warm_start:
            pairs = zip(self.model.get_weights(), self.teacher.get_weights(), strict=True)
            self.model.set_weights([first + _TRAINED_SHARE * (own - first) for own, first in pairs])
        # Calibration strips ship with the model, so they hold no one's handwriting.
        outcome = self.outcome(compose(strips, built_in_bank(), 600, seed=0))
        rng = np.random.default_rng(0)
        # New scenes, but known writers: the held-back ones lack the styles, and too few of their
        # shapes are left to weed out those that tracing has broken.
        scenes = (usual_scene(self._bank, rng) for _ in self.validation)
        engine = FloatEngine(self.model)
        confidence = fitted_on_scenes(Pipeline(engine, outcome.manifest), scenes)
        manifest = replace(outcome.manifest, confidence=confidence)
        return replace(
            outcome, manifest=calibrated_on_labels(engine, manifest, self.settings.calibrate_on)
        )
