"""Fitting, on validation data, the constants that turn a network's outputs into a confidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from edge_runtime.model.manifest import Confidence
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.sight import in_sight
from edge_runtime.recognise.verdict import Candidate, judge_line
from edge_runtime.recognise.weighing import evidence, standing
from edge_runtime.vision.pictures import Picture
from training.synthesis import scenes
from training.synthesis.bank import Bank
from training.synthesis.sheet import Scene
from training.synthesis.strips import random_scene, shown
from training.synthesis.writing import NO_NUMBER

# Above this share, what goes wrong is mostly the generator's: a shape that tracing has made
# another digit. Such errors would flatten the fit.
_FLAWLESS = 0.95
# For `camera`: just under 2% of the training cheques are then sure and wrong.
SURE = 0.72
# For a fine-tuned model, which is calibrated on its own pictures. Most readings lie far above it.
SURE_FINE_TUNED = 0.85
WRONG_SHARE = (
    0.01  # Of a glyph model's validation readings, at most this many may be sure and wrong.
)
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
    """Fit which words are numbers, and how often a share of the paths is right."""
    words, are_numbers, shares, are_right = [], [], [], []
    for scene in some:
        tried = pipeline.trace(Picture(scene.picture)).tried
        for one, row in zip(tried, evidence(tried), strict=True):
            if not any(map(str.isdigit, one.text)) or not (text := shown(scene, one.patch)):
                continue
            words.append(row)
            are_numbers.append(text != NO_NUMBER)
            line = judge_line([Candidate(one, 1)], [], pipeline.manifest, None, 0)
            if (
                line
                and text != NO_NUMBER
                and in_sight(one.patch) == 1
                and line.confidence < _FLAWLESS
            ):
                shares.append(standing(line.confidence, line.best))
                are_right.append(line.best.replace(" ", "") == text.replace(" ", "").rstrip("./-"))
    old = pipeline.manifest.confidence
    return replace(
        old,
        weights=logistic_fit(words, are_numbers, old.weights, 2),
        calibration=logistic_fit(shares, are_right, (1, 0, 0), 2),
    )
