"""What one box holds: a character, a filler, or, against the rules, several characters.

The box tells where its character is, so the finder is not needed. A lone digit is MNIST's own
task, so a glyph model gives a second opinion on which one it is.
"""

import math
import re
from dataclasses import replace

import cv2
import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import Texts, sigmoid
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.interpretation import Interpretation, nbest_of
from edge_runtime.recognise.naming import class_posteriors
from edge_runtime.vision.glyph import centre_glyph
from edge_runtime.vision.patch import Patch, cut_patch
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import word_in
from lenet5.documents.marks import Mark
from lenet5.documents.rules import PITCH

GLYPH_MODEL = "modern"
FILLER = "X"
_MISCOUNT = 0.1  # The prior of each character too many or too few for a mark's boxes.
_LEAST_SHARE = 0.004  # That either model leaves each digit, so that neither has a veto.
_OPINION = 0.65  # The power of each model's shares. They err alike, so their product is too sure.
_AGREED = 2.0  # The logit for a digit, if both models see the same one.
_NOTCH = 0.15  # The depth between two arms of a cross, over its size.
# Notches are counted because LeNet-5 takes some hasty crosses for a 7 or a 1.
# By a mark's notches, of which an X has four and a looped one three: what is added to the logit
# that it is no digit, and the chance that it then is a filler and not a digit that went wrong.
_BY_NOTCHES = {4: (2.5, 0.99), 3: (1.2, 0.93)}
_NO_CROSS = (-1.5, 0.1)


def characters_of(
    pipeline: Pipeline, glyphs: tuple[Engine, Manifest], ink: np.ndarray, mark: Mark
) -> Texts:
    """Return what the mark may say, with FILLER for each X."""
    patch = _patch(ink, mark)
    (word,) = pipeline.handwriting.interpret([patch])
    texts = _spelt(word, mark, pipeline.manifest)
    agreement = 0.0
    if len(mark.boxes) == 1:
        engine, manifest = glyphs
        distances = engine.run(centre_glyph(patch.ink)[None])[0, 0]
        shares = class_posteriors(distances, manifest.confidence).tolist()
        second = dict(zip(manifest.labels, shares, strict=True))
        agreement = sum(share * texts.get(digit, 0) for digit, share in second.items())
        texts |= _agreed(texts, second)
    lone = len(mark.boxes) == 1 and mark.box.width < 2 * mark.box.height
    leaning, filler = _BY_NOTCHES.get(min(4, _notches(mark)) * lone, _NO_CROSS)
    no_digit = sigmoid(1.5 * (word.rubbish + leaning - _AGREED * agreement))
    texts = {text: share * (1 - no_digit) for text, share in texts.items()}
    return texts | {FILLER: texts.get(FILLER, 0) + no_digit * filler}


def _patch(ink: np.ndarray, mark: Mark) -> Patch:
    own = cv2.dilate(mark.mask.view(np.uint8), np.ones((5, 5), np.uint8)) * ink
    word = word_in(mark.box, margin=0.5)
    return cut_patch(Picture(~own), replace(word, height=max(word.height, 0.2 * PITCH)))


def _spelt(word: Interpretation, mark: Mark, manifest: Manifest) -> Texts:
    def by_count(text: str) -> float:
        count = len(re.sub("[.:]", "", text))
        crowded = count > 1 and mark.box.width < 0.5 * count * mark.box.height
        return _MISCOUNT ** (abs(count - len(mark.boxes)) + crowded + text.startswith("."))

    if not word.lattices:
        return {}
    nbest = nbest_of([word], manifest, None).rescored(by_count, Doubt.DIGIT, _MISCOUNT / 2)
    nbest = nbest.respelt(lambda text: "1" if text == "/" else text.replace(GAP, FILLER) or FILLER)
    return nbest.calibrated().texts


def _agreed(texts: Texts, second: Texts) -> Texts:
    """Share out anew the chance that a mark is one digit."""
    unlisted = max(0, 1 - sum(texts.values()))
    first = {digit: texts.get(digit, 0) + unlisted / 20 for digit in second}
    one_digit = sum(first.values())
    both = {
        digit: ((first[digit] / (one_digit + 1e-9) + _LEAST_SHARE) * (share + _LEAST_SHARE))
        ** _OPINION
        for digit, share in second.items()
    }
    total = sum(both.values())
    return {digit: one_digit * share / total for digit, share in both.items()}


def _notches(mark: Mark) -> int:
    """Count the deep bays between a mark and its convex hull."""
    solid = cv2.dilate(
        np.pad(mark.mask[mark.box.slices], 2).view(np.uint8), np.ones((2, 2), np.uint8)
    )
    outline = max(cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    corners = np.sort(cv2.convexHull(outline, returnPoints=False).ravel())
    points, count = outline.reshape(-1, 2).astype(float), 0
    for start, end in zip(corners, [*corners[1:], corners[0] + len(points)], strict=True):
        bay = points[np.arange(start, end + 1) % len(points)] - points[start]
        depth = np.abs(bay @ (bay[-1, 1], -bay[-1, 0])).max() / max(1, math.hypot(*bay[-1]))
        count += (
            depth > _NOTCH * (mark.box.width + mark.box.height) / 2
            and 2 * mark.box.width > mark.box.height
        )
    return int(count)
