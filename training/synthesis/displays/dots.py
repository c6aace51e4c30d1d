"""Dot-matrix characters: the common bitmaps of 5×7 and 3×5, and typefaces on a coarse grid."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized
from training.synthesis.displays.face import Cell, Row, between, one_of
from training.synthesis.displays.numerals import Numerals
from training.synthesis.fonts import Font
from training.synthesis.writing import NO_NUMBER

# Each form is its rows from the top, as binary numbers in base 32.
_FIVE_BY_SEVEN = {
    **{"0": "ehjlphe ehhhhhe ehjlphe vhhhhhv", "1": "4c4444e 4c44444 4ck444v"},
    **{"2": "eh1248v eh168gv eh1eggv", "3": "v2421he eh161he u11e11u", "4": "26aiv22 hhhv111"},
    **{"5": "vgu11he vggu11u", "6": "68guhhe ehguhhe", "7": "v124888 vh12444 v1248gg"},
    **{"8": "ehhehhe", "9": "ehhf12c ehhf1he", ".": "00000cc 0000004", ":": "0cc0cc0 0040400"},
    **{"-": "000v000 000e000", "/": "01248g0", " ": "0000000"},
}
_THREE_BY_FIVE = {
    **{"0": "75557", "1": "26227 22222", "2": "71747", "3": "71717 71317", "4": "55711"},
    **{"5": "74717", "6": "74757", "7": "71111 71222", "8": "75757", "9": "75717"},
    **{".": "00002", ":": "02020", "-": "00700", "/": "11244", " ": "00000"},
}
_DOT = 6  # Pixels from dot to dot, while they are drawn.


def dot_row(text: str, fonts: Sequence[Font], rng: np.random.Generator, height: float) -> Row:
    kind, text = rng.random(), text.strip()
    table, columns = (_FIVE_BY_SEVEN, 5) if kind < 0.65 else (_THREE_BY_FIVE, 3)
    rows = 7 if kind < 0.65 else 5
    if kind > 0.73:
        table, rows = {}, int(rng.integers(9, 17))
    numerals, narrow = Numerals(fonts, rng, 2 * rows, rng.random() < 0.5), rng.random() < 0.4
    bitmaps = {}
    for character in sorted(set(text)):
        if character in table:
            lines = np.array([int(line, 32) for line in one_of(rng, table[character])])
            bitmap = (lines[:, None] >> np.arange(columns)[::-1] & 1).astype(np.uint8)
            bitmap = bitmap[:, bitmap.any(0)] if narrow and character in ".:" else bitmap
        else:
            glyph = numerals[character][rows : 3 * rows]
            wide = max(1, glyph.shape[1] // 2) if character != " " else rows
            coarse = resized(glyph, (columns if table else wide, rows))
            bitmap = (coarse > max(20, 0.4 * coarse.max())).astype(np.uint8)
        bitmaps[character] = np.pad(bitmap, ((0, 0), (0, 1 + rows // 12)))
    lit = np.hstack([bitmaps[character] for character in text])
    grid, step = np.ones_like(lit), height / rows * between(rng, 0.7, 1.15)
    ends = np.cumsum([0] + [bitmaps[character].shape[1] for character in text])
    grid[:, ends[1:] - 1] = rng.random() < 0.4
    cells = [
        Cell(c if c in _FIVE_BY_SEVEN else NO_NUMBER, left * step, (right - 1) * step)
        for c, left, right in zip(text, ends.tolist(), ends[1:].tolist(), strict=False)
    ]
    y, x = np.abs(np.mgrid[:_DOT, :_DOT] - (_DOT - 1) / 2)
    away = np.hypot(x, y) if rng.random() < 0.5 else np.maximum(x, y)
    dot = (255 * np.clip(rng.uniform(2.2, 3.8) - away, 0, 1)).astype(np.uint8)
    size, margin = (max(1, round(lit.shape[1] * step)), round(height)), round(height / 4)
    ink, unlit = (
        cv2.copyMakeBorder(
            cv2.resize(np.kron(layer, dot), size, interpolation=cv2.INTER_AREA),
            *(margin, margin, 0, 0, cv2.BORDER_CONSTANT),
        )
        for layer in (lit, grid)
    )
    return Row(ink, unlit, cells, height)
