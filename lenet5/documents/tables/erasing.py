"""Taking rules off a page, and leaving the strokes that touch or cross them."""

import cv2
import numpy as np

from lenet5.documents.tables.rules import STEP, Rule

_HALF = 9  # Pixels each side of a rule that are looked at.
_OVERRUN = 3  # Knots past its traced ends.
_USUAL = 41  # Pixels along it. Ink that goes on unbroken for so long is the rule's own.
_BODY = 0.3  # Of its darkness: where its edges are.
_ASIDE = np.arange(-_HALF, _HALF + 1)[:, None]


def erased(ink: np.ndarray, across: list[Rule], down: list[Rule]) -> np.ndarray:
    """Where two rules cross, each would pass for a stroke over the other. So both are lifted first."""
    clean = ink.copy()
    strips = [(clean.T, *_lift(ink.T, rule)) for rule in across if rule.seen.any()]
    strips += [(clean, *_lift(ink, rule)) for rule in down if rule.seen.any()]
    for layer, places, _, rest in strips:
        layer[places] = np.minimum(layer[places], rest)
    mended = [_mended(layer[places], body) for layer, places, body, _ in strips]
    for (layer, places, _, _), strip in zip(strips, mended, strict=True):
        layer[places] = np.maximum(layer[places], strip)
    return np.minimum(clean, ink)


def _lift(
    ink: np.ndarray, rule: Rule
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
    """Return the places of a strip along a rule, which of them it covers, and the ink without it."""
    along = np.arange(
        max(0, (rule.first - _OVERRUN) * STEP), min(len(ink), (rule.last + 1 + _OVERRUN) * STEP)
    )
    places = along, (rule.aside(along).round().astype(int) + _ASIDE).clip(0, ink.shape[1] - 1)
    strip = ink[places]
    # The dilation lets it waver by a pixel, and be grainy as pencil is.
    wide = cv2.dilate(strip, np.ones((3, 3), np.uint8))
    wide = cv2.morphologyEx(wide, cv2.MORPH_CLOSE, np.ones((1, rule.gap), np.uint8))
    own = cv2.morphologyEx(wide, cv2.MORPH_OPEN, np.ones((1, _USUAL), np.uint8))
    level = own[_HALF - 2 : _HALF + 3].max(0)
    body = own > _BODY * level
    margin = np.where(body, np.maximum(own, level), own)
    return places, body, cv2.subtract(strip, cv2.convertScaleAbs(margin, alpha=1.35))


def _mended(strip: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Join the strokes that go on beyond the rule."""
    width = int(np.median(body.sum(0)))
    spread = cv2.dilate(strip, np.ones((1, 1 + 2 * (width // 3)), np.uint8))
    joined = cv2.morphologyEx(spread, cv2.MORPH_CLOSE, np.ones((width + 2 | 1, 1), np.uint8))
    return joined * body
