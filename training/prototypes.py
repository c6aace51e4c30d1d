"""The 7×12 bitmaps that the output layer measures distances to."""

import zlib
from collections.abc import Sequence

import numpy as np

from edge_runtime.model.manifest import BLANK, RUBBISH, SIGN

ROWS, COLUMNS = 12, 7

# Fig. 3 of the paper. The bars over 0, 2, 4 and 5 are in the figure.
_LABELS = "0123456789.,-"
_FIGURE = """
.#####. ...##.. .#####. ####### .#####. .#####. ..####. ####### .#####. .#####. ....... ....... .......
....... ..###.. ....... .....## ....... ....... .##.... .....## ##...## ##..### ....... ....... .......
..###.. .####.. .#####. ....##. ....... ####### ##..... .....## ##...## ##...## ....... ....... .......
.##.##. ...##.. ##...## ...##.. .##..## ##..... ##..... ....##. ##...## ##...## ....... ....... .......
##...## ...##.. #....## ..####. .##..## ##..... ######. ...##.. .#####. ##..### ....... ....... #######
##...## ...##.. ....##. .....## ###..## .####.. ###..## ...##.. ##...## .###### ....... ....... #######
##...## ...##.. ..###.. .....## ##...## ..####. ##...## ..##... ##...## .....## ....... ..####. .......
##...## ...##.. .##.... .....## ##...## .....## ##...## ..##... ##...## .....## ...##.. ...###. .......
.##.##. ...##.. ##..... ##...## ##..### ##...## ###..## ..##... ##...## ....##. ..####. ...###. .......
..###.. .###### ####### .#####. .###### .#####. .#####. ..##... .#####. .####.. ...##.. ...##.. .......
....... ....... ....... ....... .....## ....... ....... ....... ....... ....... ....... ..##... .......
....... ....... ....... ....... .....## ....... ....... ....... ....... ....... ....... ....... .......
"""
# Ours, in the same manner. They leave the bottom rows to the rubbish bar.
_OURS = ("/", ":", SIGN, "<", ">")
_OUR_FIGURE = """
.....## ....... ##...## ....### ###....
.....## .#####. ##...## ...#### ####...
....### .#####. .##.##. ..####. .####..
....##. .#####. ####### .####.. ..####.
...###. ....... #.###.# ####... ...####
..###.. ....... #.###.# ####... ...####
.###... ....... ####### .####.. ..####.
.##.... .#####. .##.##. ..####. .####..
###.... .#####. ##...## ...#### ####...
##..... .#####. #.....# ....### ###....
....... ....... ....... ....... .......
....... ....... ....... ....... .......
"""


def prototype(output: str) -> np.ndarray:
    """Return 84 values of ±1.

    An output that the figure lacks gets a pseudo-random code made from its name. Such a code
    differs from any other in about half its places, however alike two characters look.
    """
    if output in (BLANK, RUBBISH):
        ink = np.zeros((ROWS, COLUMNS), bool)
        ink[-2:, :5] = output == RUBBISH  # A bar where no digit, point or minus has ink.
    elif output in set(_LABELS):
        rows = _FIGURE.split()[_LABELS.index(output) :: len(_LABELS)]
        ink = np.array(list("".join(rows))) == "#"
    elif output in _OURS:
        ink = np.array(list("".join(_OUR_FIGURE.split()[_OURS.index(output) :: len(_OURS)]))) == "#"
    else:
        return code(output)
    return np.where(ink.ravel(), 1, -1).astype(np.float32)


def code(name: str) -> np.ndarray:
    """Return the pseudo-random prototype of a name. Every class of whole pictures has one."""
    ink = np.random.default_rng(zlib.crc32(name.encode())).random(ROWS * COLUMNS) < 0.5
    return np.where(ink, 1, -1).astype(np.float32)


def prototypes(outputs: Sequence[str]) -> np.ndarray:
    return np.stack([prototype(output) for output in outputs])


def on_a_circle(count: int) -> np.ndarray:
    """Return prototypes for the places of a dial. Each lies near its neighbours, and far from the rest."""
    angles = np.arange(count)[:, None] * 2 * np.pi / count
    harmonics, phases = np.meshgrid(np.arange(1, 5), np.arange(ROWS * COLUMNS // 4) * np.pi / 21)
    return (1.2 * np.cos(angles * harmonics.ravel() + phases.ravel())).astype(np.float32)
