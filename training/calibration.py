"""Fitting, on validation data, the constants that turn a network's outputs into a confidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from edge_runtime.decide.nbest import NBest
from edge_runtime.engines import Engine
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import DISPLAY, Confidence, Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.rejection import rejection_features
from edge_runtime.vision.pictures import Picture
from lenet5_common import data
from lenet5_common.scoring import comparable
from training.synthesis import scenes
from training.synthesis.bank import Bank
from training.synthesis.sheet import Scene
from training.synthesis.strips import random_scene, shown
from training.synthesis.writing import MARK, NO_NUMBER

_FOLDS = 5
# Above this posterior, what goes wrong is mostly the generator's: a shape that tracing has made
# another digit. Such errors would flatten the fit.
_FLAWLESS = 0.95
SURE = 0.83  # For `camera`: the lowest at which the real sets keep their limits on sure errors.
# For a fine-tuned model, which is calibrated on its own pictures. Most readings lie far above it.
SURE_FINE_TUNED = 0.85
# Of a glyph model's validation readings, at most this share may be sure and wrong.
WRONG_SHARE = 0.01
# Validation data is never as varied as what a camera meets, so a clean result must not lower the
# bar past this.
LEAST_SURE = 0.8


def sure_threshold(confidences: np.ndarray, right: np.ndarray) -> float:
    wrong = np.sort(confidences[~right])[::-1]
    allowed = int(WRONG_SHARE * len(confidences))
    needed = wrong[allowed] + 1e-3 if len(wrong) > allowed else 0.0
    return round(float(np.clip(needed, LEAST_SURE, 0.999)), 3)


def logistic_fit(
    features: Sequence[Sequence[float]], truths: Sequence[bool], start: Sequence[float], pull: float
) -> tuple[float, ...]:
    """Logistic regression by Newton's method. `pull` holds it to `start` where data is scarce."""
    x, y = np.reshape(features, (-1, len(start))), np.array(truths, float)
    weights = np.array(start, float)
    for _ in range(60):
        chances = 1 / (1 + np.exp(-(x @ weights).clip(-30, 30)))
        gradient = x.T @ (chances - y) + pull * (weights - start)
        curvature = (x.T * (chances * (1 - chances))) @ x + pull * np.eye(len(start))
        weights -= np.linalg.solve(curvature, gradient).clip(-0.3, 0.3)
    return tuple(weights.round(3).tolist())


def usual_scene(bank: Bank, rng: np.random.Generator) -> Scene:
    """More pages and desks than the strips come from, since that is where the finder errs."""
    kind = rng.random()
    if kind > 0.92:  # Else too few words show through for their weight to be fitted.
        return scenes.note(bank, rng, is_thin=True)
    if kind < 0.12:
        return scenes.page(bank, rng, (240, 320), rng.uniform(16, 45))
    return scenes.desk(bank, rng, (240, 320)) if kind < 0.27 else random_scene(bank, rng)


def fitted_on_scenes(pipeline: Pipeline, some: Iterable[Scene]) -> Confidence:
    """Fit which words are numbers, and how often a posterior is right."""
    words, are_numbers, samples = [], [], []
    for scene in some:
        tried = pipeline.trace(Picture(scene.picture)).tried
        for one, row in zip(tried, rejection_features(tried), strict=True):
            if not any(map(str.isdigit, one.text)) or not (text := shown(scene, one.patch)):
                continue
            if MARK in text:  # It is a number, but none to be sure of.
                continue
            words.append(row)
            are_numbers.append(text != NO_NUMBER)
            nbest = pipeline.rescored(pipeline.handwriting.row_nbest([(one, 1)], []))
            is_plain = nbest.best and nbest.trust > _FLAWLESS and text != NO_NUMBER
            if is_plain and nbest.texts[nbest.best] < _FLAWLESS:
                samples.append(Judged(nbest, text.rstrip("./- ")))
    old = pipeline.manifest.confidence
    weights = logistic_fit(words, are_numbers, old.weights, 2)
    return replace(old, weights=weights, calibration=fitted_calibration(samples))


class Judged(NamedTuple):
    nbest: NBest
    label: str
    ignored: str = ""  # Characters that the label may leave out.
    tolerance: int = 0  # Steps that a counter may be off, since its last drum is seldom at rest.

    @property
    def right(self) -> bool:
        best, label = (comparable([text], self.ignored) for text in (self.nbest.best, self.label))
        is_count = (best + label).isdecimal() and len(best) == len(label)
        return abs(int(best) - int(label)) <= self.tolerance if is_count else best == label


def fitted_calibration(
    samples: Sequence[Judged], start: Sequence[float] = (1, 0, 0, 0), pull: float = 2
) -> tuple[float, ...]:
    features = [one.nbest.calibration_features() for one in samples]
    rows = [row[: len(start)] for row in features]
    return logistic_fit(rows, [one.right for one in samples], start, pull)


def calibrated_on_labels(engine: Engine, manifest: Manifest, paths: Sequence[str]) -> Manifest:
    """Fit the calibration to real pictures, and record what cross-validation makes of that fit."""
    if not paths:
        return manifest
    pictures = [judged for path in paths for judged in _judged(engine, manifest, path)]
    if len(pictures) < _FOLDS:
        raise Lenet5Error(f"{', '.join(paths)} has too few pictures of one number to calibrate on.")
    sure_right = sure_wrong = 0
    for fold in range(_FOLDS):
        others = [one for at, own in enumerate(pictures) if at % _FOLDS != fold for one in own]
        calibration = fitted_calibration(others)
        for one in (one for own in pictures[fold::_FOLDS] for one in own):
            nbest, right = one.nbest, one.right
            texts = replace(nbest, calibration=calibration).calibrated().texts
            is_sure = texts[nbest.best] * nbest.trust >= manifest.confidence.sure
            sure_right += is_sure and right
            sure_wrong += is_sure and not right
    samples = [one for own in pictures for one in own]
    figures = {
        "calibration_readings": len(samples),
        "cross_validated_sure_right": round(100 * sure_right / len(samples), 1),
        "cross_validated_sure_wrong": round(100 * sure_wrong / len(samples), 1),
    }
    confidence = replace(manifest.confidence, calibration=fitted_calibration(samples))
    return replace(manifest, confidence=confidence, figures=manifest.figures | figures)


def _judged(engine: Engine, manifest: Manifest, path: str) -> Iterable[list[Judged]]:
    """Yield the readings of each picture of one number. A display is also read with its count."""
    rows = data.load(path, "train")
    if isinstance(rows, data.Glyphs):
        raise Lenet5Error(f"{path} holds arrays. To calibrate on, give labelled pictures.")
    rows = [row for row in rows if len(row.lines) == 1]
    # Some sets leave points and dashes out of all their labels.
    ignored = "".join(mark for mark in ".-" if not any(mark in row.lines[0] for row in rows))
    pipelines = cache(lambda digits: Pipeline(engine, manifest, digits=digits))
    for row in rows:
        label, picture = comparable(row.lines, ignored), Picture(row.file)
        counts = [None, sum(map(str.isdigit, label)) or None][: 1 + (manifest.kind is DISPLAY)]
        found = (one.trace(picture, row.roi).nbests for one in map(pipelines, counts))
        # The posterior must be that of what the label tells, or it would seem too low.
        yield [
            Judged(
                nbest.respelt(lambda text: text.translate(str.maketrans("", "", ignored))),
                label,
                ignored,
                int(manifest.kind is DISPLAY and label.isdecimal()),
            )
            for nbest, *others in filter(None, found)
            if not others and nbest.trust > 0.5
        ]
