"""Names the class of one whole input: a picture of a thing, or a centred glyph."""

import math
from collections.abc import Iterable

import numpy as np

from edge_runtime.engines import Engine
from edge_runtime.model.manifest import UNSURE, Confidence, Manifest
from edge_runtime.reading import Digit, Guess, Line
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.preparation import levelled, thumbnail

_TOP = 5


def name_picture(
    engine: Engine, manifest: Manifest, picture: Picture, region: Box, sure: float
) -> tuple[Line, np.ndarray]:
    """Return the region's one line, and what the network saw."""
    assert manifest.preparation
    pixels = levelled(thumbnail(picture, region)[None], manifest.preparation)
    shares = class_shares(engine.run(pixels)[0, 0], manifest.confidence)
    return named_line(zip(manifest.labels, shares.tolist(), strict=True), region, sure), pixels[0]


def class_shares(distances: np.ndarray, confidence: Confidence) -> np.ndarray:
    """Return each class's chance, by eq. 9. What they lack of 1 is the chance of no class."""
    scores = -distances.astype(float) / confidence.temperature
    rubbish = math.inf if confidence.rubbish is None else confidence.rubbish
    total = np.logaddexp(np.logaddexp.reduce(scores, -1), -rubbish / confidence.temperature)
    return np.exp(scores - total[..., None])


def named_line(shares: Iterable[tuple[str, float]], box: Box, sure: float) -> Line:
    """The line's one `Digit` is the class, so that whatever draws digits draws it too."""
    top = tuple(Guess(*pair) for pair in sorted(shares, key=lambda pair: -pair[1])[:_TOP])
    best, confidence = top[0]
    digit = Digit(best, confidence >= sure, confidence, box)
    return Line(best if digit.sure else UNSURE, best, confidence, box, (digit,), top=top)
