"""Taking rules off a page, and leaving the strokes that touch or cross them."""

import cv2
import numpy as np

from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule

_HALF = 8  # Pixels each side of a rule that are looked at.
_OVERRUN = 2  # Knots past its traced ends.
_USUAL = 41  # Pixels along it. Ink that goes on unbroken for so long is the rule's own.
_BODY = 0.3  # Of its darkness: where its edges are.
_MARGIN = 1.35  # Factor on its ink, so that none is left.
_ASIDE = np.arange(-_HALF, _HALF + 1)[:, None]


def erased(ink: np.ndarray, across: list[Rule], down: list[Rule]) -> np.ndarray:
    """Where two rules cross, each would pass for a stroke over the other. So all are lifted first."""
    (height, width), clean = ink.shape, ink.flatten()
    strips = [(_strip(rule, width, height, 1, width), rule) for rule in across if rule.seen.any()]
    strips += [(_strip(rule, height, width, width, 1), rule) for rule in down if rule.seen.any()]
    bodies = []
    for places, rule in strips:
        if places.size:
            own, body = _own_ink(strip := ink.take(places), rule)
            clean[places] = cv2.min(clean.take(places), cv2.subtract(strip, own))
            bodies.append((places, body))
    mended = [(places[body], _mended(clean.take(places), body)[body]) for places, body in bodies]
    for places, strokes in mended:
        clean[places] = np.maximum(clean.take(places), strokes)
    return cv2.min(clean.reshape(ink.shape), ink)


def _strip(rule: Rule, length: int, breadth: int, step: int, side_step: int) -> np.ndarray:
    """Return the flat indices of the pixels along a rule, as [aside, along]."""
    along = np.arange(
        max(0, (rule.first - _OVERRUN) * STEP), min(length, (rule.last + 1 + _OVERRUN) * STEP)
    )
    aside = rule.aside(along).round().astype(int)
    if not len(along) or (aside.min() >= _HALF and aside.max() < breadth - _HALF):
        return along * step + aside * side_step + _ASIDE * side_step
    return along * step + (aside + _ASIDE).clip(0, breadth - 1) * side_step


def _own_ink(strip: np.ndarray, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """Return how much of a strip's ink may be the rule's, and which pixels it covers."""
    gap, usual = (
        rule.gap,
        min(_USUAL, max(1, rule.length - 2) * STEP | 1),
    )  # A comb's ticks are short.
    # The dilation lets it waver by a pixel, and be grainy as pencil is.
    wide = cv2.erode(
        cv2.dilate(strip, np.ones((3, 2 + gap), np.uint8)), np.ones((1, usual + gap - 1), np.uint8)
    )
    own = cv2.dilate(wide, np.ones((1, usual), np.uint8))
    level = own[_HALF - 2 : _HALF + 3].max(0)
    body = own > (_BODY * level).astype(np.uint8)
    return cv2.convertScaleAbs(cv2.max(own, level * body), alpha=_MARGIN), body


def _mended(strip: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Join the strokes that go on beyond the rule."""
    width = round(np.count_nonzero(body) / body.shape[1])
    spread = cv2.dilate(strip, np.ones((1, 1 + 2 * (width // 3)), np.uint8))
    return cv2.morphologyEx(spread, cv2.MORPH_CLOSE, np.ones((width + 2 | 1, 1), np.uint8))
