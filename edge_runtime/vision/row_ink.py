"""All the ink of a row, cut once along its curve and past its ends, with no mask.

The finder misses some digits. To it, a bare 1 looks much like a rule. This finds what it left.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import ink_and_paper, marks_of
from edge_runtime.vision.patch import Patch, straightened
from edge_runtime.vision.pictures import Picture

REACH = 2.0  # Heights past each end of a row,
_NEXT_GAP, _WIDEST_GAP = 2.0, 4.0  # or this many times its widest gap, of up to this many heights.
_STROKE = 0.22  # Of the writing's contrast. At this size a stroke is fainter than in a patch.
_HEIGHT = 15  # Pixels for the writing's height. The next lengths are in these.
_LOWEST, _HIGHEST = 10, 20  # Of a digit that stands free.
_RULE = 23  # A straight line of this length is no stroke of a digit.


class RowInk:
    def __init__(self, picture: Picture, patches: Sequence[Patch]) -> None:
        """`patches` are the row's words, from left to right."""
        words = [patch.word for patch in patches]
        main = max(patches, key=lambda patch: len(patch.points))
        path, height = sorted(point for word in words for point in word.path), main.word.height
        gap = max((b.box.x - a.box.right for a, b in pairwise(words)), default=0)
        reach = max(REACH * height, _NEXT_GAP * min(gap, _WIDEST_GAP * height))
        row = replace(main.word, path=path, reach=(reach, reach))
        grey, self._line = straightened(picture, row, _HEIGHT)
        self._ink, self._contrast = ink_and_paper(grey, _HEIGHT // 2)[0], main.contrast
        self._strokes = cv2.compare(self._ink, _STROKE * main.contrast, cv2.CMP_GT)
        self._patches, self._picture = patches, picture.box

    def unread(self) -> list[Box]:
        """Return the marks of a digit's size that stand free, and that no patch holds."""
        line, is_read = self._line, np.zeros(self._line.columns, bool)
        for patch in self._patches:
            first = line.column_of(patch.line.at(0)[0]) + 0.5
            columns = patch.points[:, 0] * (patch.line.step / line.step) + first
            is_read.put(columns.astype(int), True, "clip")
        found, inner = [], self._picture.grown(-2, -1, self._picture[:1:-1])
        for mark in self._marks(self._strokes * ~is_read):
            is_free = not is_read[max(0, mark.x - 1) : mark.right + 1].any()
            if _LOWEST <= mark.height <= _HIGHEST and is_free:
                box = self._in_picture(mark)
                if inner.x < box.centre[0] < inner.right and box.height < inner.height:
                    found.append(box)
        return found

    def after(self, end: float, way: int) -> Box | None:
        """Return the first writing that reaches past an x, to the right or, with -1, the left.

        A rule or a frame ends the search.
        """
        inked = (self._ink > _STROKE / 2 * self._contrast).view(np.uint8)
        upright, lying = _rules(inked, (1, 3), (_RULE, 1)), _rules(inked, (3, 1), (1, _RULE))
        step = self._line.step
        rules = way * step * (np.flatnonzero(upright.any(0)) - self._line.column_of(end))
        last = rules[rules > -_HEIGHT / 2 * step].min(initial=np.inf)
        boxes = map(self._in_picture, self._marks(self._strokes * ~(upright | lying)))
        spans = [(sorted((way * (box.x - end), way * (box.right - end))), box) for box in boxes]
        beyond = (
            box
            for (near, far), box in sorted(spans)
            if far > _HEIGHT / 8 * step and near < last and far < last + step
        )
        return next(beyond, None)

    def _marks(self, strokes: np.ndarray) -> list[Box]:
        boxes, middle = marks_of(strokes), len(strokes) / 2
        return [
            b for b in boxes if b.height > _HEIGHT / 3 and abs(b.centre[1] - middle) < _HEIGHT / 2
        ]

    def _in_picture(self, mark: Box) -> Box:
        line, step = self._line, self._line.step
        (left, start), (right, end) = line.at(mark.x), line.at(mark.right - 1)
        top = (start + end) / 2 + (mark.y - len(self._ink) / 2) * step
        return Box.between(left - step / 2, top, right + step / 2, top + mark.height * step)


def _rules(inked: np.ndarray, play: tuple[int, int], line: tuple[int, int]) -> np.ndarray:
    """Return where straight lines run. With the `play`, they may lean a little."""
    wide = cv2.dilate(inked, np.ones(play, np.uint8))
    return cv2.morphologyEx(wide, cv2.MORPH_OPEN, np.ones(line, np.uint8), borderValue=0) > 0
