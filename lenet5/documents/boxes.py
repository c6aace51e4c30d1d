"""A row of printed boxes, read box by box."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, Texts, followed, ranked, sigmoid
from edge_runtime.decide.priors import by_pattern
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import Box
from lenet5.documents.characters import FILLER, characters_of
from lenet5.documents.marks import Mark, is_speck
from lenet5.documents.rules import PITCH

_ODD_FILLER = 0.05  # The weight of a text with a filler where none belongs.
_SMALL = 0.42  # Beside a character's usual height, a lower one may be a point or a dash.
_PALE = 0.36  # Beside the darkest mark, one this pale is as likely the paper's as the writer's.
_LEGIBLE = 3  # The logit that a pale mark is the writer's, if it is clearly a digit.
_PENCIL = 110  # The least level that the darkest is taken to have.
_TWO_PADDINGS = re.compile(FILLER + r"0\d")


def read_boxes(
    pipeline: Pipeline,
    glyphs: tuple[Engine, Manifest],
    ink: np.ndarray,
    marks: Sequence[Mark],
    box: Box,
) -> NBest:
    """Return the likely texts of the marks in a row of boxes."""
    heights = [mark.box.height for mark in marks if mark.box.height > 0.2 * PITCH]
    usual = median_low(heights or [0.3 * PITCH])
    darkest = max([_PENCIL, *(mark.darkness for mark in marks)])
    texts = {"": 1.0}
    for mark in marks:
        is_sign = _is_sign(mark, usual)
        own = _sign(mark, marks) if is_sign else characters_of(pipeline, glyphs, ink, mark)
        digit = 0 if is_sign else max((p for t, p in own.items() if t.isdigit()), default=0)
        written = sigmoid(12 * math.log(mark.darkness / darkest / _PALE) + _LEGIBLE * digit)
        own = {text: written * probability for text, probability in own.items()}
        own[""] = own.get("", 0) + 1 - written
        texts = followed(texts, own)
    nbest = NBest(texts, box).rescored(_by_fillers, Doubt.INK)
    nbest = nbest.respelt(lambda text: text.replace(FILLER, ""))
    grammar = pipeline.grammar
    signed = (pipeline.numbers.min or 0) < 0 or bool(
        grammar and "-" in re.sub(r"\d-\d", "", grammar.pattern)
    )
    meant = ((own, p * q) for text, p in nbest.texts.items() for own, q in _meant(text, signed))
    nbest = replace(nbest, texts=ranked(meant))
    return by_pattern(grammar, nbest) if grammar else nbest


def _is_sign(mark: Mark, usual: float) -> bool:
    width, height = mark.box[2:]
    if height < _SMALL * usual:
        return height < 0.2 * PITCH or width > 1.8 * height
    return height < 0.25 * PITCH and width > 2.5 * height


def _sign(mark: Mark, marks: Sequence[Mark]) -> Texts:
    """A low mark cannot be told by its shape. Any may be what a scan has left of a digit."""
    others = [other.box for other in marks if other.box.height > 2 * mark.box.height]
    beside = min(others, key=lambda box: abs(box.x - mark.box.x), default=None)
    down = (mark.box.centre[1] - beside.y) / beside.height if beside else 0.5
    if mark.box.width > max(2 * mark.box.height, 0.15 * PITCH):
        return {"-": 0.99 if down > 0.2 else 0.4}
    if down > 0.6:
        return {"": 0.7, ".": 0.3} if is_speck(mark) else {".": 0.85, "": 0.1}
    return {"": 0.99 if is_speck(mark) else 0.6}


def _by_fillers(text: str) -> float:
    """They stand around a number and not in it, and who pads with them does not pad with zeros."""
    is_odd = FILLER in text.strip(FILLER + ".-") or _TWO_PADDINGS.search(text)
    return _ODD_FILLER if is_odd else 1


def _meant(text: str, signed: bool) -> list[tuple[str, float]]:
    """Dashes fill unused boxes too. So one before a number is a doubt, unless a minus is expected."""
    text = text.rstrip(".-:/")
    bare = text.lstrip("-")
    if len(text) - len(bare) != 1:
        return [(bare, 1)]
    return [(text, 1)] if signed else [(bare, 0.6), (text, 0.4)]
