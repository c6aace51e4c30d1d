"""A line model adapted to a user's own pictures."""

import logging
from dataclasses import replace

import numpy as np

from edge_runtime.decide.decision import nbest_of_line
from edge_runtime.decide.priors import count_habits
from edge_runtime.decode.drums import settled
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, DISPLAY_MODEL, MANIFEST, shipped
from edge_runtime.model.manifest import DISPLAY, read_manifest
from edge_runtime.reader import Pipeline
from edge_runtime.vision.strip import View
from lenet5_common import data
from lenet5_common.scoring import Result, compare, summarise
from training.calibration import SURE_FINE_TUNED, Judged, fitted_calibration
from training.float_engine import FloatEngine
from training.real_strips import Example, examples_of, picture_of, strips_of
from training.recipes.recipe import Outcome
from training.recipes.string_recipe import LABELS, OFFERED, SILENT, StringRecipe
from training.settings import Settings
from training.stored import open_float_model
from training.synthesis.bank import built_in_bank
from training.synthesis.composing import compose
from training.synthesis.displays.strips import display_strips
from training.synthesis.strips import Sample
from training.synthesis.strips import strips as composed_strips

_HELD_BACK = 10  # One picture in this many.
_VIEWS = (View(), View(1.08, 0.95, slant=0.08), View(0.93, 1.08, slant=-0.08))
_STEPS = (20, 400)  # In an epoch, at least and at most. The upper limit bounds the time.
_PULL = 3.0  # How firmly the calibration is held to the shipped one. Few pictures hardly move it.
_DISPLAY_STRENGTH = 1.0  # Of the distortions. More would move a drum off its digit.

log = logging.getLogger("lenet5")


class FineTuning(StringRecipe):
    rate = 2e-3
    strength = 1.8  # A few hundred pictures are soon learnt by heart.

    def __init__(self, settings: Settings) -> None:
        start = open_float_model(str(settings.init))
        if start.manifest.input != "line" or not settings.data:
            raise UsageError(
                "Fine-tuning needs a line model and your pictures: --init camera --data PATH."
            )
        if is_display := start.manifest.kind is DISPLAY:
            self.labels, self.strength = start.manifest.labels, _DISPLAY_STRENGTH
        self._shipped = DISPLAY_MODEL if is_display else DEFAULT_MODEL
        examples = [
            one for path in settings.data for one in examples_of(data.load(path, "train"), LABELS)
        ]
        examples = [examples[i] for i in np.random.default_rng(0).permutation(len(examples))]
        examples.sort(key=lambda example: not example[1])  # The first one held back has digits.
        self._held = examples[::_HELD_BACK]
        self._start = Pipeline(FloatEngine(start.model), start.manifest)
        own = [
            list(strips_of(self._start, one, _VIEWS))
            for i, one in enumerate(examples)
            if i % _HELD_BACK
        ]
        validation = [sample for one in self._held for sample in strips_of(self._start, one)]
        if not validation or not any(sample.text for strips in own for sample in strips):
            raise Lenet5Error(
                f"The data has too few pictures with legible writing ({len(examples)} in all). Add more."
            )
        if lost := sum(not strips for strips in own):
            log.warning("Left out %d pictures, whose ink does not match their text.", lost)
        super().__init__(settings, [sample for strips in own for sample in strips], validation)
        words = (settled(sample.text or "") for strips in own for sample in strips[:: len(_VIEWS)])
        self._habits = count_habits(words)
        start.copy_into(self.model, self.labels + SILENT)
        self.steps = int(np.clip(len(own) // 2, *_STEPS))
        # Synthetic strips keep the model from forgetting other hands or devices, and what is no number.
        self._synthetic = compose(
            display_strips if is_display else composed_strips,
            built_in_bank(),
            min(5000, 4 * self.steps * settings.epochs),
            settings.seed,
        )
        self._own_share = min(0.7, 0.2 + len(own) / 800)
        self.rate *= min(1.0, 0.15 + len(own) / 500)

    def draw(self, rng: np.random.Generator) -> list[Sample]:
        pools = (
            self.training if u < self._own_share else self._synthetic for u in rng.random(OFFERED)
        )
        return [pool[rng.integers(len(pool))] for pool in pools]

    def finish(self) -> Outcome:
        rng, engine = np.random.default_rng(0), FloatEngine(self.model)
        outcome = self.outcome([sample for _ in range(4) for sample in self.draw(rng)])
        usual = read_manifest(shipped(self._shipped) / MANIFEST).confidence
        raw = replace(usual, calibration=(1.0, 0.0))
        subject = self._start.manifest.subject
        manifest = replace(outcome.manifest, confidence=raw, habits=self._habits, subject=subject)
        results = _results(Pipeline(engine, manifest), self._held)
        samples = [
            Judged(nbest_of_line(result.lines[0]), result.label)
            for result in results
            if result.label and len(result.lines) == 1
        ]
        fitted = fitted_calibration(samples, usual.calibration, _PULL)
        manifest = replace(
            manifest, confidence=replace(usual, calibration=fitted, sure=SURE_FINE_TUNED)
        )
        scores = {
            name: summarise(_results(pipeline, self._held))
            for name, pipeline in (("before", self._start), ("after", Pipeline(engine, manifest)))
        }
        keys = ("exact", "sure_right", "sure_wrong")
        figures = {f"{name}_{key}": score[key] for name, score in scores.items() for key in keys}
        lines = [
            f"{name.capitalize():6} {s['exact']:5.1f}% exact, {s['sure_right']:5.1f}% sure and right, "
            f"{s['sure_wrong']:4.1f}% sure and wrong"
            for name, s in scores.items()
        ]
        if scores["after"]["exact"] < scores["before"]["exact"]:
            lines.append(
                "It reads fewer of them right than before. Check the labels, or add pictures."
            )
        return replace(
            outcome,
            manifest=replace(manifest, figures={**figures, "held_back": len(self._held)}),
            summary="\n".join([f"On {len(self._held)} pictures held back:", *lines]),
        )


def _results(pipeline: Pipeline, examples: list[Example]) -> list[Result]:
    return [compare("", [text], pipeline.read(picture_of(source))) for source, text in examples]
