"""The same network on single glyphs, by today's methods."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from training.distortions import elastic, miscut
from training.glyph_data import GlyphSet
from training.network import initialise, normalise
from training.recipes.glyph_recipe import GlyphRecipe
from training.settings import Settings
from training.soap import Soap, scheduled

BATCH = 256
RATE = 1e-2
MISCUTS = 16  # Wrongly cut glyphs in a batch. They teach the rubbish class, which reading needs.
_FADE = ((0.8, 1.0), (1.0, 0.6))  # Progress, strength: training ends nearer to real digits.
_LEAST_STEPS = 8  # In an epoch, so that a few hundred pictures still get enough updates.


class Modern(GlyphRecipe):
    temperature = 12.0
    held_back = 0.05
    sees_rubbish = True

    def __init__(self, settings: Settings, data: GlyphSet | None = None) -> None:
        super().__init__(settings, data)
        self.steps = max(_LEAST_STEPS, len(self.training) // BATCH)
        self._optimiser = Soap(self.model, self._batch_loss, settings.weight_decay)
        self.state = self._optimiser.variables
        count = min(20_000, 4 * len(self.training))
        self._miscuts = miscut(self.training.images, np.random.default_rng(settings.seed), count)

    def initialise(self, rng: np.random.Generator) -> None:
        initialise(self.model, rng)

    def _batch_loss(self, inputs: Any, targets: Any) -> Any:
        return self.loss(self.model(inputs)[:, 0, 0], targets)

    def epoch(self, index: int, rng: np.random.Generator) -> Iterator[float]:
        targets = self.training.targets()
        order = np.resize(rng.permutation(len(targets)), (self.steps, BATCH))
        miscuts = MISCUTS if self.settings.loss == "map" else 0
        for step, chosen in enumerate(order):
            rubbish = self._miscuts[rng.integers(len(self._miscuts), size=miscuts)]
            progress = (index + step / self.steps) / self.settings.epochs
            strength = float(np.interp(progress, *_FADE))
            images = elastic(np.concatenate([self.training.images[chosen], rubbish]), rng, strength)
            wanted = np.pad(targets[chosen], ((0, miscuts), (0, 0)))
            yield self._optimiser.step(scheduled(RATE, progress), normalise(images), wanted)
