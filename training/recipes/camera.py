"""The network for real pictures, trained from scratch on composed scenes."""

import logging
from pathlib import Path

import numpy as np

from training.mnist import cached_mnist
from training.network import initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import StringRecipe
from training.settings import Settings
from training.synthesis.bank import built_in_bank, load_banks
from training.synthesis.composing import compose
from training.synthesis.strips import Sample

STRIPS_AN_EPOCH = 6000  # A longer run composes more strips, so that each is seen about as often.
_VALIDATION_STRIPS = 4000


class Camera(StringRecipe):
    rate = 5e-3
    steps = 1000

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, *_composed(settings))
        initialise(self.model, np.random.default_rng(settings.seed))

    def finish(self) -> Outcome:
        # Calibration strips ship with the model, so they hold no one's handwriting.
        return self.outcome(compose(built_in_bank(), 600, seed=0))


def _composed(settings: Settings) -> tuple[list[Sample], list[Sample]]:
    logging.getLogger("lenet5").info("Tracing the digits and composing scenes. This takes minutes.")
    training, validation = load_banks([Path(path) for path in settings.data] or [cached_mnist()])
    count = STRIPS_AN_EPOCH * settings.epochs
    return compose(training, count, settings.seed), compose(
        validation, min(count, _VALIDATION_STRIPS), 0
    )
