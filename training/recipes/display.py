"""The network for displays and meters, trained on composed pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_runtime.decode.drums import PAST, SHORT, settled
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.display_sweeper import DisplaySweeper
from edge_runtime.recognise.verdict import Candidate, judge_line
from edge_runtime.recognise.weighing import evidence, log_odds
from edge_runtime.scoring import comparable
from edge_runtime.vision.pictures import Picture
from training.calibration import logistic_fit
from training.float_engine import FloatEngine
from training.network import initialise
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, SILENT, StringRecipe
from training.settings import Settings
from training.stored import open_float_model
from training.synthesis.bank import Bank
from training.synthesis.composing import compose
from training.synthesis.displays.numerals import upright
from training.synthesis.displays.strips import display_strips, empty_crop, random_crop
from training.synthesis.fonts import built_in_fonts, font_files, load_fonts

STRIPS_AN_EPOCH = 4000
_VALIDATION_STRIPS = 3000
_HELD_BACK = 8  # One font in this many.
_WARM_RATE = 0.3
_EMPTY = 0.12  # Share of the crops that calibration sees.
_SURE = 0.8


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
        manifest = calibrated_on_crops(
            FloatEngine(self.model), outcome.manifest, self._bank, len(self.validation)
        )
        summary = outcome.summary.replace("by other writers", "in other fonts")
        return replace(outcome, manifest=manifest, summary=summary)


def calibrated_on_crops(engine: Engine, manifest: Manifest, bank: Bank, count: int) -> Manifest:
    """Fit which rows are numbers, and how often a share of the paths is right."""
    sweeper, rng = DisplaySweeper(engine, manifest), np.random.default_rng(0)
    rows, are_numbers, shares, are_right = [], [], [], []
    for _ in range(count // 2):
        crop = empty_crop(bank, rng) if rng.random() < _EMPTY else random_crop(bank, rng)
        picture = Picture(crop.picture)
        row = sweeper.read(picture, picture.box)
        if not any(map(str.isdigit, row.text)):
            continue
        rows.append(evidence([row])[0])
        are_numbers.append(crop.text is not None)
        if crop.text and (line := judge_line([Candidate(row, 1)], [], manifest, None, 0)):
            shares.append((log_odds(line.confidence), 1))
            are_right.append(comparable([line.best]) == comparable([settled(crop.text)]))
    old = manifest.confidence
    confidence = replace(
        old,
        sure=_SURE,
        weights=logistic_fit(rows, are_numbers, [0] * len(old.weights), 0.3),
        calibration=logistic_fit(shares, are_right, old.calibration, 2),
    )
    return replace(manifest, confidence=confidence, subject="display")
