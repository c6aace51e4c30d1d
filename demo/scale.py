"""Write the demo's second video: a scale whose LED display is multiplexed, and changes each second.

python -m demo.scale OUT.avi
"""

import sys
from pathlib import Path

import numpy as np

from demo.displays import led, meter_face
from demo.pages import write_clip

RATE = 20  # Frames a second.
WEIGHTS = ("00.00", "12.48", "19.95", "20.05", "20.05")


def main(out: str) -> None:
    """Each frame shows two of the four digits."""
    rng, frames = np.random.default_rng(0), []
    for index in range(RATE * len(WEIGHTS)):
        gains = [float((place + index) % 4 < 2) for place in range(4)]
        face = meter_face(led(WEIGHTS[index // RATE], gains=gains))[0]
        frames.append((face + rng.normal(0, 3, face.shape)).clip(0, 255).astype(np.uint8))
    write_clip(Path(out), frames, RATE)


if __name__ == "__main__":
    main(*sys.argv[1:])
