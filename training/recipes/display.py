"""The network for displays and meters, trained on synthetic pictures and rows of real drums."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_runtime.decide.priors import by_usual_formats
from edge_runtime.decode.drums import settled
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import PAST, SHORT, Manifest
from edge_runtime.recognise.display_sweeper import DisplaySweeper
from edge_runtime.recognise.interpretation import nbest_of
from edge_runtime.recognise.rejection import rejection_features
from edge_runtime.vision.pictures import Picture
from training.calibration import Judged, calibrated_on_labels, fitted_calibration, logistic_fit
from training.float_engine import FloatEngine
from training.network import initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, SILENT, StringRecipe
from training.settings import Settings
from training.stored import open_float_model
from training.synthesis.bank import Bank
from training.synthesis.composing import compose
from training.synthesis.displays.numerals import upright
from training.synthesis.displays.real_drums import held_back_meters, load_drums
from training.synthesis.displays.strips import display_strips, empty_crop, random_crop
from training.synthesis.fonts import built_in_fonts, font_files, load_fonts

STRIPS_AN_EPOCH = 6000
_VALIDATION_STRIPS = 3000
_HELD_BACK = 8  # One font in this many.
_WARM_RATE = 0.3
_EMPTY = 0.12  # Share of the crops that calibration sees.
_SURE = 0.72  # The lowest at which the real sets keep their limits on sure errors.


class Display(StringRecipe):
    labels = (*LABELS, SHORT, PAST)
    rate = 5e-3
    steps = 1000
    strength = 0.6  # The generator varies size and place itself.

    def __init__(self, settings: Settings) -> None:
        start = open_float_model(settings.warm_start) if settings.warm_start else None
        paths = [Path(path) for path in settings.data]
        drums = [series for path in paths if path.suffix == ".zip" for series in load_drums(path)]
        files = [file for path in paths if path.suffix != ".zip" for file in font_files(path)]
        fonts = upright(load_fonts(built_in_fonts() + files))
        held = held_back_meters(drums)
        training = Bank(
            [font for i, font in enumerate(fonts) if i % _HELD_BACK],
            drums=[series for series in drums if series.meter not in held],
        )
        self._bank = Bank(fonts[::_HELD_BACK], drums=[one for one in drums if one.meter in held])
        count = STRIPS_AN_EPOCH * settings.epochs
        held_back = compose(display_strips, self._bank, min(count, _VALIDATION_STRIPS), 0)
        strips = compose(display_strips, training, count, settings.seed)
        super().__init__(settings, strips, held_back)
        initialise(self.model, np.random.default_rng(settings.seed))
        if start:
            start.copy_into(self.model, self.labels + SILENT)
            self.rate *= _WARM_RATE

    def finish(self) -> Outcome:
        outcome = self.outcome(self.training[:600])
        manifest = calibrated_on_crops(
            FloatEngine(self.model), outcome.manifest, self._bank, len(self.validation)
        )
        manifest = calibrated_on_labels(
            FloatEngine(self.model), manifest, self.settings.calibrate_on
        )
        summary = outcome.summary.replace("by other writers", "of other fonts and meters")
        return replace(outcome, manifest=manifest, summary=summary)


def calibrated_on_crops(engine: Engine, manifest: Manifest, bank: Bank, count: int) -> Manifest:
    """Fit which rows are numbers, and how often a posterior is right."""
    sweeper, rng = DisplaySweeper(engine, manifest), np.random.default_rng(0)
    rows, are_numbers, samples = [], [], []
    for _ in range(count // 2):
        crop = empty_crop(bank, rng) if rng.random() < _EMPTY else random_crop(bank, rng)
        picture = Picture(crop.picture)
        row = sweeper.read(picture, picture.box)
        if not any(map(str.isdigit, row.text)):
            continue
        rows.append(rejection_features([row])[0])
        are_numbers.append(crop.text is not None)
        if crop.text and (nbest := by_usual_formats(nbest_of([row], manifest, None))).best:
            samples.append(Judged(nbest, settled(crop.text)))
    old = manifest.confidence
    weights = logistic_fit(rows, are_numbers, [0] * len(old.weights), 0.3)
    confidence = replace(old, sure=_SURE, weights=weights, calibration=fitted_calibration(samples))
    return replace(manifest, confidence=confidence, subject="display")
