"""The network for pointer dials, trained on drawn ones."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from edge_runtime.model.manifest import Confidence, Manifest
from training import losses
from training.network import build_lenet5, distances, initialise, normalise
from training.prototypes import on_a_circle
from training.recipes.recipe import Outcome, Review
from training.settings import Settings
from training.soap import Soap, scheduled
from training.synthesis.bank import Bank
from training.synthesis.composing import compose
from training.synthesis.dials import dial_samples

PLACES = np.arange(50) / 5  # One output for each fifth of a digit.
_DIALS_AN_EPOCH, _VALIDATION_DIALS, _CALIBRATION_DIALS = 5000, 3000, 1000
_BATCH, _RATE = 128, 8e-3
_TEMPERATURE, _SURE = 12.0, 0.9
_SPREAD = 0.15  # Digits over which a target is smooth.
_RIGHT = 0.3  # Digits by which an answer may be off.


class Dial:
    steps = 400

    def __init__(self, settings: Settings) -> None:
        self.settings, count = settings, _DIALS_AN_EPOCH * settings.epochs
        self._pixels, self._places = _drawn(count, settings.seed + 1)
        self._held_pixels, self._held_places = _drawn(min(count, _VALIDATION_DIALS), 0)
        self.fingerprint = hashlib.sha256(self._pixels.tobytes()).hexdigest()
        self._labels = tuple(f"{place:.1f}" for place in PLACES)
        self.model = build_lenet5(self._labels, settings.prototypes == "trainable")
        self.model.get_layer("RBF").prototypes.assign(on_a_circle(len(PLACES)))
        initialise(self.model, np.random.default_rng(settings.seed))
        self._optimiser = Soap(self.model, self._loss, settings.weight_decay)
        self.state = self._optimiser.variables

    def _loss(self, inputs: Any, targets: Any) -> Any:
        found = self.model(inputs)[:, 0, 0]
        return losses.map_loss(found, targets, self.settings.rubbish, _TEMPERATURE)

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        for step in range(self.steps):
            chosen = rng.integers(len(self._pixels), size=_BATCH)
            pixels, places = self._pixels[chosen], self._places[chosen]
            for quarters in range(1, 4):  # A dial that is turned or mirrored is another dial.
                pixels[quarters::4] = np.rot90(pixels[quarters::4], -quarters, (1, 2))
                places[quarters::4] += 2.5 * quarters
            pixels[: _BATCH // 2] = pixels[: _BATCH // 2, :, ::-1]
            places[: _BATCH // 2] *= -1
            near = np.exp(-0.5 * (_apart(places[:, None], PLACES) / _SPREAD) ** 2).round(6)
            targets = np.nan_to_num(near / near.sum(1, keepdims=True)).astype(np.float32)
            rate = scheduled(_RATE, (index + step / self.steps) / self.settings.epochs)
            yield self._optimiser.step(rate, normalise(pixels), targets)

    def _review(self) -> Review:
        has_pointer = ~np.isnan(self._held_places)
        pixels, places = self._held_pixels[has_pointer], self._held_places[has_pointer]
        found = distances(self.model, pixels)[:, 0]
        answers = PLACES[found.argmin(1)]
        weights = np.exp((found.min(1, keepdims=True) - found) / _TEMPERATURE)
        near = (weights * (_apart(answers[:, None], PLACES) < 0.5)).sum(1) / weights.sum(1)
        # The plots compare whole digits. An answer that is near enough counts as the true one.
        answers = np.where(_apart(answers, places) <= _RIGHT, places, answers)
        truths, told = ([str(int(place)) for place in each] for each in (places, answers))
        return Review(list(pixels), truths, told, near.tolist())

    def measure(self) -> dict[str, float]:
        return {"validation_error": 100 * float(np.mean(~self._review().right))}

    def finish(self) -> Outcome:
        error, count = self.measure()["validation_error"], len(self._held_pixels)
        confidence = Confidence(_TEMPERATURE, self.settings.rubbish, _SURE)
        figures = {"validation_error": round(error, 2), "validation_pictures": count}
        return Outcome(
            Manifest(self._labels, (), "dial", confidence, figures=figures),
            self._pixels[:_CALIBRATION_DIALS],
            self._review(),
            f"Validation error {error:.1f}% on {count} other drawn dials.",
        )


def _drawn(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    pixels, places = zip(*compose(dial_samples, Bank([]), count, seed), strict=True)
    return np.array(pixels), np.array(places)


def _apart(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the distance round the dial, in digits."""
    return np.abs((places - others + 5) % 10 - 5)
