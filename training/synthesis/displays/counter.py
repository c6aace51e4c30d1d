"""One drum counter at any value, for films of a meter."""

from functools import cache

import numpy as np

from training.synthesis.displays.drums import drum_face, turns_of
from training.synthesis.displays.numerals import Numerals
from training.synthesis.fonts import built_in_fonts, load_fonts

_fonts = cache(lambda: load_fonts(built_in_fonts()[:1]))


def counter_window(
    value: float, drums: int = 7, red: int = 2, height: float = 40, seed: int = 0
) -> np.ndarray:
    """Return the window of a counter, in grey, before any light or camera.

    `value` counts steps of the last drum, and a fraction turns it part of the way. Its digits are
    `height` pixels high. Each `seed` is another make, whose size and look do not change with `value`.
    """
    rng = np.random.default_rng(seed)
    numerals = Numerals(_fonts(), rng, height, lettered=True)
    face = drum_face(turns_of(value, drums), red, numerals, rng, mixed=False)
    return (255 * face.shade.clip(0, 1)).astype(np.uint8)
