"""The same network on whole pictures of anything.

A run has two rounds. The first holds some pictures back, to measure and to calibrate on them. The
second goes on with all, since a rare class cannot spare any.
"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from edge_runtime.errors import UsageError
from edge_runtime.model.manifest import Manifest, Preparation
from edge_runtime.recognise.naming import class_posteriors
from edge_runtime.vision.preparation import levelled
from training import losses
from training.network import build_lenet5, distances, initialise, normalise
from training.picture_confidence import fitted_confidence
from training.picture_data import NO_CLASS, load_pictures
from training.picture_distortions import chosen_distortions, distorted
from training.picture_rubbish import rubbish
from training.prototypes import code
from training.recipes.recipe import Outcome, Review
from training.settings import Settings
from training.soap import Soap, scheduled
from training.stored import open_float_model

BATCH, STRANGERS = 116, 12  # Pictures of a class, and of none, in one step.
RATE = 1e-2
_ADAPTING = 0.4  # Share of that rate with `--init`, and in the second round.
_FIRST_ROUND = 0.6  # Share of the epochs.
_STEPS = (40, 140)  # In an epoch: two passes, within these, so that a run takes minutes.
# Distortions grow until this share of the distorted pictures is missed. So easy data, which the
# network would learn by heart, gets strong ones, and data that is hard already gets weak ones.
_MISSED = 0.06
_STRENGTHS, _STRENGTH_STEP = (0.25, 1.5), 0.01
_FADE = ((0.7, 1.0), (1.0, 0.5))  # A round's progress, and the share of that strength in use.
_RUBBISH_PICTURES = 12_000
_MEASURED, _CALIBRATION = 1000, 2000  # Training pictures.
_FEW = 10  # Pictures of a class.

log = logging.getLogger("lenet5")


class Pictures:
    def __init__(self, settings: Settings) -> None:
        if not settings.data:
            raise UsageError("The pictures recipe needs --data, such as a folder for each class.")
        self.settings = settings
        self._kinds = chosen_distortions(settings.distortions or "usual")
        self.data = data = load_pictures(settings.data)
        self.fingerprint = data.fingerprint()
        self._counts = np.bincount(data.classes[data.classes != NO_CLASS])
        if few := [x for x, count in zip(data.labels, self._counts, strict=True) if count < _FEW]:
            log.warning("These classes have fewer than %d pictures: %s.", _FEW, ", ".join(few))
        rng, held = np.random.default_rng(settings.seed), data.held_back()
        self._held = np.flatnonzero(held)
        self._all = rng.permutation(np.flatnonzero(data.classes != NO_CLASS))
        self._first = self._all[~held[self._all]]
        self._first_epochs = max(1, round(_FIRST_ROUND * settings.epochs))
        self.steps = int(np.clip(2 * len(self._all) // BATCH, *_STEPS))
        count = min(_RUBBISH_PICTURES, STRANGERS * self.steps * settings.epochs // 2)
        self._made_up = rubbish(data.thumbnails, rng, count)
        self._of_no_class = data.thumbnails[data.classes == NO_CLASS]
        self.model = build_lenet5(data.labels, settings.prototypes == "trainable")
        self.model.get_layer("RBF").prototypes.assign(np.stack([code(x) for x in data.labels]))
        self.preparation = Preparation()
        if settings.init:
            self._start_from(settings.init)
        else:
            initialise(self.model, rng)
        self._optimiser = Soap(self.model, self._loss, settings.weight_decay)
        # The held-back pictures' distances, from before they were trained on.
        self._unseen = tf.Variable(tf.zeros((len(self._held), len(data.labels))))
        self._holding = True
        self._missed, self._strength = tf.Variable(0.0), tf.Variable(1.0)
        self.state = [*self._optimiser.variables, self._unseen, self._strength]

    def _start_from(self, name: str) -> None:
        start = open_float_model(name)
        known = start.manifest.labels if start.manifest.preparation else ()
        start.copy_into(self.model, self.data.labels if known else ())
        self.preparation = start.manifest.preparation or self.preparation
        if lost := [label for label in known if label not in self.data.labels]:
            log.warning("The data lacks these classes, so they are dropped: %s.", ", ".join(lost))

    def _loss(self, inputs: Any, targets: Any) -> Any:
        found = self.model(inputs)[:, 0, 0]
        wrong = tf.argmin(found[:BATCH], 1) != tf.argmax(targets[:BATCH], 1)
        self._missed.assign(tf.reduce_mean(tf.cast(wrong, tf.float32)))
        if self.settings.loss == "mse":
            return losses.mse_loss(found, targets)
        each = losses.picture_losses(
            found, targets, self.settings.rubbish, losses.PICTURE_TEMPERATURE
        )
        return tf.reduce_mean(each)

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        self._holding, first = index < self._first_epochs, self._first_epochs
        rows, done, epochs = (
            (self._first, index, first)
            if self._holding
            else (self._all, index - first, self.settings.epochs - first)
        )
        peak = RATE * (1 if self._holding and not self.settings.init else _ADAPTING)
        # Halfway between the classes' own shares and equal ones.
        weights = self._counts[self.data.classes[rows]] ** -0.5
        order = rng.choice(rows, (self.steps, BATCH), p=weights / weights.sum())
        for step, chosen in enumerate(order):
            progress = (done + step / self.steps) / epochs
            pictures = np.concatenate([self.data.thumbnails[chosen], self._rubbish(rng)])
            strength, fade = float(self._strength), float(np.interp(progress, *_FADE))
            grey = distorted(pictures, rng, self._kinds, strength * fade)
            targets = np.zeros((len(pictures), len(self.data.labels)), np.float32)
            targets[np.arange(BATCH), self.data.classes[chosen]] = 1
            inputs = normalise(levelled(grey, self.preparation))
            loss = self._optimiser.step(scheduled(peak, progress), inputs, targets)
            if fade == 1:
                change = _STRENGTH_STEP * max(-1, 1 - float(self._missed) / _MISSED)
                self._strength.assign(np.clip(strength + change, *_STRENGTHS))
            yield loss

    def _rubbish(self, rng: np.random.Generator) -> np.ndarray:
        """The user's own pictures of no class come on top of the made-up ones."""
        pools = (pool for pool in (self._made_up, self._of_no_class) if len(pool))
        return np.concatenate([pool[rng.integers(len(pool), size=STRANGERS)] for pool in pools])

    def _pixels(self, rows: np.ndarray) -> np.ndarray:
        return levelled(self.data.thumbnails[rows], self.preparation)

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return distances(self.model, self._pixels(rows))[:, 0]

    def _error(self, found: np.ndarray, rows: np.ndarray) -> float:
        return 100 * float(np.mean(found.argmin(1) != self.data.classes[rows]))

    def measure(self) -> dict[str, float]:
        rows = self._first[:_MEASURED]
        errors = {"training_error": self._error(self._distances(rows), rows)}
        if self._holding and len(self._held):
            self._unseen.assign(self._distances(self._held))
            errors["validation_error"] = self._error(self._unseen.numpy(), self._held)
        return errors

    def finish(self) -> Outcome:
        if len(self._held):
            kind, rows, found = "validation", self._held, self._unseen.numpy()
        else:
            kind, rows = "training", self._all[:_MEASURED]
            found = self._distances(rows)
        labels, classes, error = self.data.labels, self.data.classes[rows], self._error(found, rows)
        confidence = fitted_confidence(
            found, classes if len(self._held) else None, self.settings.rubbish
        )
        figures = {f"{kind}_error": round(error, 3), f"{kind}_pictures": len(rows)}
        review = Review(
            list(self.data.thumbnails[rows]),
            [labels[number] for number in classes],
            [labels[number] for number in found.argmin(1)],
            class_posteriors(found, confidence).max(1).tolist(),
        )
        return Outcome(
            Manifest(
                labels, (), "picture", confidence, figures=figures, preparation=self.preparation
            ),
            self._pixels(self._all[:_CALIBRATION]),
            review,
            f"{kind.capitalize()} error {error:.2f}% on {len(rows)} pictures of "
            f"{len(labels)} classes.",
        )
