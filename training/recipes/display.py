"""The network for displays and meters, trained on composed pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_runtime.decode.drums import PAST, SHORT
from training.network import initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, SILENT, StringRecipe
from training.settings import Settings
from training.stored import open_float_model
from training.synthesis.bank import Bank
from training.synthesis.composing import compose
from training.synthesis.displays.numerals import upright
from training.synthesis.displays.strips import display_strips
from training.synthesis.fonts import built_in_fonts, font_files, load_fonts

STRIPS_AN_EPOCH = 4000
_VALIDATION_STRIPS = 3000
_HELD_BACK = 8  # One font in this many.
_WARM_RATE = 0.6


class Display(StringRecipe):
    labels = (*LABELS, SHORT, PAST)
    rate = 5e-3
    steps = 1000
    strength = 0.6  # The generator varies size and place itself.

    def __init__(self, settings: Settings) -> None:
        start = open_float_model(settings.warm_start) if settings.warm_start else None
        files = [file for path in settings.data for file in font_files(Path(path))]
        fonts = upright(load_fonts(built_in_fonts() + files))
        training = Bank([font for i, font in enumerate(fonts) if i % _HELD_BACK])
        self._bank, count = Bank(fonts[::_HELD_BACK]), STRIPS_AN_EPOCH * settings.epochs
        held_back = compose(display_strips, self._bank, min(count, _VALIDATION_STRIPS), 0)
        strips = compose(display_strips, training, count, settings.seed)
        super().__init__(settings, strips, held_back)
        initialise(self.model, np.random.default_rng(settings.seed))
        if start:
            start.copy_into(self.model, self.labels + SILENT)
            self.rate *= _WARM_RATE

    def finish(self) -> Outcome:
        outcome = self.outcome(self.training[:600])
        return replace(outcome, manifest=replace(outcome.manifest, subject="display"))
