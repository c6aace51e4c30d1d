"""The 1998 method: one update a sample, by stochastic diagonal Levenberg-Marquardt."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from training.distortions import as_in_the_paper
from training.glyph_data import GlyphSet
from training.layers import Convolution
from training.levenberg_marquardt import MU, LevenbergMarquardt, second_derivatives
from training.losses import DIVISOR
from training.network import normalise, weighted_layers
from training.recipes.glyph_recipe import GlyphRecipe
from training.settings import Settings

SCHEDULE = (5e-4,) * 2 + (2e-4,) * 3 + (1e-4,) * 3 + (5e-5,) * 4 + (1e-5,)  # η of each pass.
SPREAD = 2.4  # Weights start within ±SPREAD / fan-in.
HESSIAN_SAMPLES = 500
DISTORTED_SHARE = 0.9  # 540,000 distorted copies beside 60,000 originals.
_CHUNK = 1000  # Samples between moves of the progress bar.


class Paper(GlyphRecipe):
    temperature = float(DIVISOR)  # Eq. 9 as printed, of distances that were divided by it.
    held_back = 0.0

    def __init__(self, settings: Settings, data: GlyphSet | None = None) -> None:
        super().__init__(settings, data)
        self.state: list[Any] = []
        self.steps = -(-len(self.training) // _CHUNK)
        self._order = np.random.default_rng(settings.seed).permutation(len(self.training))
        self._optimiser = LevenbergMarquardt(self.model, self.loss, settings.weight_decay)

    def initialise(self, rng: np.random.Generator) -> None:
        for layer in weighted_layers(self.model):
            convolves = isinstance(layer, Convolution)
            for weight, fan_in in zip(
                layer.weights, layer.fan_in() if convolves else (4, 4), strict=True
            ):
                weight.assign(rng.uniform(-SPREAD, SPREAD, weight.shape) / fan_in)
            if not convolves:  # A coefficient drawn near zero would silence its whole map.
                layer.kernel.assign(np.full(layer.kernel.shape, SPREAD / 4))

    def curvatures(self, inputs: np.ndarray) -> list[Any]:
        return second_derivatives(self.model, inputs)

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        images = self.training.images[self._order]
        targets = self.training.targets()[self._order]
        if self.settings.recipe == "paper-distorted":
            chosen = rng.random(len(images)) < DISTORTED_SHARE
            images = np.where(chosen[:, None, None], as_in_the_paper(images, rng), images)
        sample = normalise(images[rng.permutation(len(images))[:HESSIAN_SAMPLES]])
        eta = SCHEDULE[min(index, len(SCHEDULE) - 1)]
        rates = [eta / (MU + h) for h in self.curvatures(sample)]
        for start in range(0, len(images), _CHUNK):
            part = slice(start, start + _CHUNK)
            yield self._optimiser.run(normalise(images[part]), targets[part], rates)
