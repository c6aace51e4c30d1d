"""What the recipes that train on single glyphs have in common."""

from typing import Any

import numpy as np

from edge_runtime.model.manifest import Confidence, Manifest
from training import losses
from training.calibration import sure_threshold
from training.glyph_data import GlyphSet, load_glyphs
from training.network import build_lenet5, distances
from training.recipes.recipe import Outcome, Review
from training.settings import Settings
from training.stored import open_float_model

_CALIBRATION_GLYPHS = 2000
_MEASURED_GLYPHS = 5000  # Of the training set, after each epoch.


class GlyphRecipe:
    temperature: float  # Of eq. 9.
    held_back: float  # Share of the data kept for validation.
    sees_rubbish = False  # Whether training shows it what is no glyph.

    def __init__(self, settings: Settings, data: GlyphSet | None = None) -> None:
        self.settings = settings
        data = data or load_glyphs(settings.data)
        self.fingerprint = data.fingerprint()
        self.labels = data.labels
        self.training, self.validation = data.split(self.held_back)
        self.model = build_lenet5(self.labels, settings.prototypes == "trainable")
        if settings.init:
            open_float_model(settings.init).copy_into(self.model, self.labels)
        else:
            self.initialise(np.random.default_rng(settings.seed))

    def initialise(self, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def loss(self, found: Any, targets: Any) -> Any:
        if self.settings.loss == "mse":
            return losses.mse_loss(found, targets)
        return losses.map_loss(found, targets, self.settings.rubbish, self.temperature)

    def error(self, data: GlyphSet) -> float:
        return 100 * float(
            np.mean(distances(self.model, data.images)[:, 0].argmin(1) != data.classes)
        )

    def measure(self) -> dict[str, float]:
        errors = {"training_error": self.error(self.training.sample(_MEASURED_GLYPHS))}
        if len(self.validation):
            errors["validation_error"] = self.error(self.validation)
        return errors

    def finish(self) -> Outcome:
        kind = "validation" if len(self.validation) else "training"
        data = self.validation if len(self.validation) else self.training.sample(_MEASURED_GLYPHS)
        found = distances(self.model, data.images)[:, 0]
        temperature, rubbish = self._constants(found, data.classes)
        shares = _shares(np.pad(found, ((0, 0), (0, 1)), constant_values=rubbish), temperature)
        answers, confidences = found.argmin(1), shares[:, :-1].max(1)
        sure = sure_threshold(confidences, answers == data.classes)
        error = self.error(data)
        names = np.array(self.labels)
        return Outcome(
            Manifest(
                self.labels,
                (),
                "glyph",
                Confidence(temperature, rubbish, sure),
                figures={f"{kind}_error": round(error, 3), f"{kind}_glyphs": len(data)},
            ),
            self.training.sample(_CALIBRATION_GLYPHS).images,
            Review(
                list(data.images),
                list(names[data.classes]),
                list(names[answers]),
                list(confidences),
            ),
            f"{kind.capitalize()} error {error:.2f}% on {len(data)} glyphs.",
        )

    def _constants(self, found: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
        if self.settings.loss == "map" and self.sees_rubbish:
            return self.temperature, self.settings.rubbish
        # Training fixed neither: take the temperature that predicts best, and call rubbish what
        # lies further from every prototype than all but a few true glyphs do.
        rows = np.arange(len(found))
        temperature = max(
            np.geomspace(4, 40, 21),
            key=lambda t: np.log(_shares(found, t)[rows, classes] + 1e-9).sum(),
        )
        return round(float(temperature), 2), round(
            float(np.quantile(found.min(1), 0.99) + 2 * temperature), 1
        )


def _shares(found: np.ndarray, temperature: float) -> np.ndarray:
    weights = np.exp((found.min(1, keepdims=True) - found) / temperature)
    return weights / weights.sum(1, keepdims=True)
