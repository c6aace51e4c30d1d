"""The network for real pictures, trained on composed scenes."""

from dataclasses import replace

import numpy as np

from edge_runtime.reader import Pipeline
from training.calibration import fitted_on_scenes, usual_scene
from training.float_engine import FloatEngine
from training.network import initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, SILENT, StringRecipe
from training.settings import Settings
from training.stored import open_float_model
from training.synthesis.bank import Bank, built_in_bank
from training.synthesis.composing import compose
from training.synthesis.strips import strips

STRIPS_AN_EPOCH = 4400  # A longer run composes more strips, so that each is seen about as often.
_VALIDATION_STRIPS = 4000
_WARM_RATE = 0.6  # Of the rate. The full one would undo more of what the weights know.


class Camera(StringRecipe):
    rate = 5e-3
    steps = 1000

    def __init__(self, settings: Settings, training: Bank, validation: Bank) -> None:
        start = open_float_model(settings.warm_start) if settings.warm_start else None
        count, self._bank = STRIPS_AN_EPOCH * settings.epochs, training
        held_back = compose(strips, validation, min(count, _VALIDATION_STRIPS), 0)
        super().__init__(settings, compose(strips, training, count, settings.seed), held_back)
        initialise(self.model, np.random.default_rng(settings.seed))
        if start:
            start.copy_into(self.model, LABELS + SILENT)
            self.rate *= _WARM_RATE

    def finish(self) -> Outcome:
        # Calibration strips ship with the model, so they hold no one's handwriting.
        outcome = self.outcome(compose(strips, built_in_bank(), 600, seed=0))
        rng = np.random.default_rng(0)
        # New scenes, but known writers: the held-back ones lack the styles, and too few of their
        # shapes are left to weed out those that tracing has broken.
        scenes = (usual_scene(self._bank, rng) for _ in self.validation)
        confidence = fitted_on_scenes(Pipeline(FloatEngine(self.model), outcome.manifest), scenes)
        return replace(outcome, manifest=replace(outcome.manifest, confidence=confidence))
