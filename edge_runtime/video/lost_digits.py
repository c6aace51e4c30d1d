"""Digits that were there a moment ago, and may now be covered or out of view.

One frame cannot always tell that a number goes on under a hand. The frames before it can.
"""

import numpy as np

from edge_runtime.decide.decision import doubted
from edge_runtime.decide.doubts import Doubt
from edge_runtime.reading import Digit, Line
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import as_grey

_ASTRAY = 0.35  # Heights by which the same digit's box may differ, once the whole page is moved.
_SAME = 0.7  # Share of a frame's digits that must be known ones, for it to show the same page.
_BLANK = 0.2  # Of the ink's contrast. A place that differs no more from the paper is empty.
_ANCHORS = 4  # Digits from which the page's movement is guessed.


def with_hidden_doubted(
    lines: list[Line], known: list[Line], grey: np.ndarray, view: Box
) -> list[Line]:
    """Doubt each line that has lost a digit of `known`, unless blank paper lies in its place.

    A line that is hidden altogether is put back, as unsure.
    """
    seen, before = ([digit for line in some for digit in line.digits] for some in (lines, known))
    if not seen or len(seen) >= len(before):
        return lines
    grey = as_grey(grey)
    shift, pairs = _movement(seen, before)
    if pairs.any(1).mean() < _SAME:
        return lines
    found = [digit.box for digit, same in zip(seen, pairs, strict=True) if same.any()]
    kept, lines = map(np.any, pairs.T), list(lines)
    for line in known:
        line = line.moved(lambda box: box.scaled(1, *shift))
        lost = [digit.box for digit in line.digits if not next(kept) and digit.label != "."]
        if not all(_is_blank(box, found, grey, view) for box in lost):
            rest = [
                i for i, one in enumerate(lines) if one.box.overlap(line.box) > one.box.area / 2
            ]
            for index in rest:
                lines[index] = doubted(lines[index], Doubt.COVERED)
            lines += (
                [] if rest else [doubted(line.moved(lambda box: box.within(view)), Doubt.COVERED)]
            )
    return sorted(lines, key=lambda line: line.box.centre[1])


def _movement(seen: list[Digit], before: list[Digit]) -> tuple[np.ndarray, np.ndarray]:
    """Return how far the page has moved, and bool [seen, before]: which digits are then the same."""
    now, then = (np.array([(*d.box.centre, *d.box[2:]) for d in some]) for some in (seen, before))
    apart, limit = now[:, None] - then, _ASTRAY * np.median(then[:, 3])
    alike = np.array([[a.label == b.label for b in before] for a in seen])
    alike &= np.abs(apart[..., 2:]).max(2) < limit
    anchors = slice(None, None, 1 + len(seen) // _ANCHORS)
    shifts = [np.zeros(2), *apart[anchors][alike[anchors]][:, :2]]
    options = ((s, alike & (np.abs(apart[..., :2] - s).max(2) < limit)) for s in shifts)
    return max(options, key=lambda option: option[1].sum())


def _is_blank(place: Box, found: list[Box], grey: np.ndarray, view: Box) -> bool:
    if place.overlap(view) < 0.8 * place.area:
        return False
    nearest = min(found, key=lambda box: abs(box.x - place.x) + abs(box.y - place.y))
    around = grey[nearest.grown(0.15 * nearest.height, 0.15 * nearest.height, grey.shape).slices]
    paper = np.median(around)
    contrast = np.quantile(np.abs(around - paper), 0.99)
    return np.quantile(np.abs(grey[place.within(view).slices] - paper), 0.9) < _BLANK * contrast
