"""Write the demo's video: a shaky camera that sees two numbers in turn, then blank paper.

python -m demo.clip OUT.avi
"""

import sys
from pathlib import Path

import numpy as np

from demo.pages import page, write_clip


def main(out: str) -> None:
    rng, shape = np.random.default_rng(0), (360, 640)
    sheets = [
        page("1998", height=70, shape=shape),
        page("60000", "84", height=60, shape=shape),
        page(shape=shape),
    ]
    shaken = (np.roll(sheet, rng.integers(-2, 3), 0) for sheet in sheets for _ in range(30))
    write_clip(Path(out), [(frame + rng.normal(0, 3, shape)).astype(np.uint8) for frame in shaken])


if __name__ == "__main__":
    main(*sys.argv[1:])
