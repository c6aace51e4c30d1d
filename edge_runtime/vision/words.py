"""A word: where it lies in its picture, and what the finder makes of it."""

from dataclasses import dataclass
from functools import cached_property

from edge_runtime.vision.box import Box
from edge_runtime.vision.layer import Layer, Path

CLEAR = 2.0  # A word's score from which it is surely writing.
SURELY_RUBBISH = 4.0  # Its rubbish logit above which it is not even cut out.


@dataclass(frozen=True)
class Word:
    """Lengths are in the picture's pixels, from its top left corner."""

    path: Path
    height: float
    reach: tuple[float, float]  # The free room to its left and right.
    seen: float  # Its height as the finder saw it.
    score: float  # The logit that it is writing at all,
    rubbish: float  # that it is no number,
    hidden: float  # and that a part of it is out of sight.
    light: bool
    mask: Layer | None = None  # Which of the ink is writing. Without it, all is.
    display: float = 0.0  # The probability that it stands on a display.

    @property
    def is_on_a_display(self) -> bool:
        """Clutter, too, is more like a display than like writing, but it has no clear band."""
        return self.display > 0.5 and self.score > CLEAR + 0.5

    @cached_property
    def box(self) -> Box:
        x, y = zip(*self.path, strict=True)
        return Box.between(x[0], min(y) - self.height / 2, x[-1], max(y) + self.height / 2)

    @property
    def slope(self) -> float:
        (left, start), (right, end) = self.path[0], self.path[-1]
        return (end - start) / (right - left)


def word_in(box: Box, light: bool = False, margin: float = 0.1) -> Word:
    """Return a word that is known to fill a box, so that all its ink counts. `margin` is in heights."""
    path: Path = [(box.x, box.centre[1]), (box.right, box.centre[1])]
    return Word(path, box.height, (margin * box.height,) * 2, box.height, 0, 0, -9, light)
