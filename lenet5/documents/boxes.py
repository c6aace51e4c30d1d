"""A row of printed boxes, read box by box."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import median_low

import numpy as np

from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.weighing import chance
from lenet5.documents.characters import FILLER, Texts, characters_of
from lenet5.documents.marks import Mark, is_speck
from lenet5.documents.rules import PITCH

_MISFIT = 0.05  # Of a text that does not fit the pattern.
_SMALL = 0.42  # Beside a character's usual height, a lower one may be a point or a dash.
_PALE = 0.36  # Beside the darkest mark, one this pale is as likely the paper's as the writer's.
_LEGIBLE = 3  # Log odds that a pale mark is the writer's, if it is clearly a digit.
_PENCIL = 110  # The least level that the darkest is taken to have.
_KEPT = 24  # Texts.
_TWO_PADDINGS = re.compile(FILLER + r"0\d")


def read_boxes(
    pipeline: Pipeline, glyphs: tuple[Engine, Manifest], ink: np.ndarray, marks: Sequence[Mark]
) -> Texts:
    """Return the likely texts of the marks in a row of boxes, the likeliest first."""
    heights = [mark.box.height for mark in marks if mark.box.height > 0.2 * PITCH]
    usual = median_low(heights or [0.3 * PITCH])
    darkest = max([_PENCIL, *(mark.darkness for mark in marks)])
    texts = {"": 1.0}
    for mark in marks:
        is_sign = _is_sign(mark, usual)
        own = _sign(mark, marks) if is_sign else characters_of(pipeline, glyphs, ink, mark)
        digit = 0 if is_sign else max((p for t, p in own.items() if t.isdigit()), default=0)
        written = chance(12 * math.log(mark.darkness / darkest / _PALE) + _LEGIBLE * digit)
        own = {text: written * share for text, share in own.items()}
        own[""] = own.get("", 0) + 1 - written
        texts = _likeliest(
            [(a + b, p * q) for (a, p), (b, q) in product(texts.items(), own.items())]
        )
    texts = _without_fillers(texts)
    grammar = pipeline.grammar
    signed = (pipeline.numbers.min or 0) < 0 or bool(
        grammar and "-" in re.sub(r"\d-\d", "", grammar.pattern)
    )
    texts = _likeliest(
        [(own, p * q) for text, p in texts.items() for own, q in _meant(text, signed)]
    )
    return _fitted(texts, grammar) if grammar else texts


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


def _without_fillers(texts: Texts) -> Texts:
    """They stand around a number and not in it, and who pads with them does not pad with zeros."""
    weights = {
        text: _MISFIT if FILLER in text.strip(FILLER + ".-") or _TWO_PADDINGS.search(text) else 1
        for text in texts
    }
    total = 1 - sum(share * (1 - weights[text]) for text, share in texts.items())
    return _likeliest([(t.replace(FILLER, ""), p * weights[t] / total) for t, p in texts.items()])


def _meant(text: str, signed: bool) -> list[tuple[str, float]]:
    """Dashes fill unused boxes too. So one before a number is a doubt, unless a minus is expected."""
    text = text.rstrip(".-:/")
    bare = text.lstrip("-")
    if len(text) - len(bare) != 1:
        return [(bare, 1)]
    return [(text, 1)] if signed else [(bare, 0.6), (text, 0.4)]


def _fitted(texts: Texts, grammar: Grammar) -> Texts:
    """An empty field fits any pattern. What fits none is offered, but has no chance."""
    fitting = {grammar.spelt(t) if t else t: p for t, p in texts.items() if _fits(t, grammar)}
    if not fitting:
        return dict.fromkeys(texts, 0.0)
    total = 1 - (1 - _MISFIT) * (sum(texts.values()) - sum(fitting.values()))
    return {text: share / total for text, share in fitting.items()}


def _fits(text: str, grammar: Grammar) -> bool:
    state = grammar.start
    for character in text:
        state = grammar.step(state, character)
    return not text or grammar.accepts(state)


def _likeliest(texts: Sequence[tuple[str, float]]) -> Texts:
    summed = defaultdict[str, float](float)
    for text, share in texts:
        summed[text] += share
    return dict(sorted(summed.items(), key=lambda item: -item[1])[:_KEPT])
