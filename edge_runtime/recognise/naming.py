"""Names the class of one whole input: a picture of a thing, or a centred glyph."""

import math

import numpy as np

from edge_runtime.decide.nbest import NBest, ranked
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Confidence, Manifest
from edge_runtime.recognise.interpretation import Trace
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.preparation import levelled, thumbnail


class Naming:
    def __init__(self, engine: Engine, manifest: Manifest, _: Grammar | None) -> None:
        self._engine, self._manifest = engine, manifest

    def recognise(self, picture: Picture, region: Box) -> Trace:
        assert self._manifest.preparation
        pixels = levelled(thumbnail(picture, region)[None], self._manifest.preparation)
        nbest = class_nbest(self._engine.run(pixels)[0, 0], self._manifest, region)
        return Trace([nbest], seen=pixels[0])


def class_nbest(distances: np.ndarray, manifest: Manifest, box: Box) -> NBest:
    posteriors = class_posteriors(distances, manifest.confidence).tolist()
    return NBest(ranked(zip(manifest.labels, posteriors, strict=True)), box, of_classes=True)


def class_posteriors(distances: np.ndarray, confidence: Confidence) -> np.ndarray:
    """Eq. 9. What the classes lack of 1 is the probability of no class."""
    scores = -distances.astype(float) / confidence.temperature
    rubbish = math.inf if confidence.rubbish is None else confidence.rubbish
    total = np.logaddexp(np.logaddexp.reduce(scores, -1), -rubbish / confidence.temperature)
    return np.exp(scores - total[..., None])
