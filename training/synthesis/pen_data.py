"""Digits recorded as pen movements: `pendigits.npz`, or UNIPEN text as the set comes upstream."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from edge_runtime.arrays import read_arrays
from edge_runtime.errors import Lenet5Error

UNIPEN_SUFFIXES = (".tra", ".tes")


@dataclass(frozen=True)
class PenGlyph:
    label: str
    writer: str
    strokes: list[np.ndarray]  # Each [N, 2], with y running down.


def read_pen_npz(path: Path) -> list[PenGlyph] | None:
    """Return None for an `.npz` of some other kind."""
    arrays = read_arrays(path)
    if not arrays.keys() >= {"points", "stroke_offsets", "glyph_offsets", "labels"}:
        return None
    strokes = np.split(arrays["points"].astype(float), arrays["stroke_offsets"][1:-1])
    labels = arrays["labels"].astype(str).tolist()
    writers = arrays["writer"].astype(str).tolist() if "writer" in arrays else [""] * len(labels)
    spans = pairwise(arrays["glyph_offsets"])
    return [
        PenGlyph(label, writer, strokes[start:end])
        for label, writer, (start, end) in zip(labels, writers, spans, strict=False)
    ]


def read_unipen(path: Path) -> list[PenGlyph]:
    """The pen digits' two files share no writer, so a file counts as one."""
    glyphs: list[tuple[str, list[list[tuple[float, float]]]]] = []
    down = False
    for number, line in enumerate(path.read_text("latin-1").splitlines(), 1):
        words = line.split()
        try:
            if line.lstrip().startswith("."):
                down = words[0] == ".PEN_DOWN"
                if words[0] == ".SEGMENT":
                    glyphs.append((line.split('"')[1], []))
                elif down:
                    glyphs[-1][1].append([])
            elif down and words:
                glyphs[-1][1][-1].append((float(words[0]), -float(words[1])))
        except (IndexError, ValueError) as error:
            raise Lenet5Error(f"{path}, row {number} is not UNIPEN. Get the file again.") from error
    if not glyphs:
        raise Lenet5Error(f"{path} holds no .SEGMENT. Give pendigits-orig.tra or .tes, unpacked.")
    return [
        PenGlyph(label, path.name, [np.array(stroke) for stroke in strokes if stroke])
        for label, strokes in glyphs
        if any(strokes)
    ]
