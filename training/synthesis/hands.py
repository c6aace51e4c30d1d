"""What makes one person's writing differ from another's."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Hand:
    """Lengths are in digit heights. The defaults write neatly."""

    pen: float = 0.09
    width: float = 1.0
    slant: float = 0.0
    slope: float = 0.0
    gap: float = 0.25
    untidiness: float = 0.3
    pressure: float = 0.0  # How far the ink fades where the pen is light.
    joins: float = 0.0  # Chance that the pen stays down between two characters.
    zeros: float = 1.0  # Their size.
    zero_width: float = 1.0
    nesting: float = 0.0  # How much of the free room under or over its neighbour a digit takes.
    dwindling: float = 0.0  # How much smaller the last digits are than the first.
    bare_ones: bool = False
    tails: float = 0.0  # How far a 9 or a 7 runs on below the line, and a 6 above it.
    pitch: float = 0.0  # If set, characters stand this far apart, as in a form's boxes.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Hand":
        u = rng.random(16).tolist()
        low, high = (-0.08, 0.1) if u[0] < 0.3 else (0.06, 0.3) if u[0] < 0.88 else (0.3, 0.9)
        gap = low + (high - low) * u[1]
        return cls(
            pen=0.025 + 0.07 * u[2] + 0.1 * u[3] ** 4,
            width=float(np.exp(rng.normal(0.03, 0.21))),
            slant=float(rng.normal(0.03, 0.19)),
            slope=float(rng.normal(-0.01, 0.045)),
            gap=gap,
            untidiness=0.3 + 0.75 * u[4],
            pressure=0.75 * u[5] ** 1.5,
            joins=u[6] if u[7] < 0.22 and gap < 0.3 else 0.0,
            zeros=0.5 + 0.35 * u[8] if u[9] < 0.3 else 1.0,
            zero_width=0.85 + 0.75 * u[10] ** 2,
            nesting=min(1, 1.3 * u[11]) if gap > 0.03 else 0.3 * u[11],
            dwindling=0.4 * u[12] ** 4,
            bare_ones=u[13] < 0.3,
            tails=0.9 * u[14] if u[15] < 0.22 else 0.0,
        )
