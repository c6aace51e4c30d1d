"""Telling ink from paper, under any light."""

import cv2
import numpy as np

from edge_runtime.compiled import address, reading_library
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized

_DARK = 24  # Grey levels added before dividing, so that noise in black areas is not ink.
_LONE_SIDE = 96  # Pixels that a picture of one character is shrunk to.


def paper_of(grey: np.ndarray, widest: int) -> np.ndarray:
    """Fill in dark strokes up to this width. A closing keeps a hard shadow's edge where it is."""
    return cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((widest, widest), np.uint8))


def ink_of(grey: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """Return how much darker each pixel is than its paper."""
    lit = cv2.addWeighted(paper, 255 / (255 + _DARK), paper, 0, 255 * _DARK / (255 + _DARK))
    amount = cv2.divide(cv2.subtract(paper, grey), lit, scale=255)
    counts = np.bincount(amount[::2, ::2].ravel()).cumsum()
    # A low quantile stays on the paper's grain even where strokes cover half the picture.
    return cv2.subtract(amount, (float(counts.searchsorted(0.4 * counts[-1])), 0, 0, 0))


def ink_and_paper(grey: np.ndarray, widest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return both, for a small picture. `c/cleaning.c` takes the same steps."""
    if library := reading_library():
        both = np.empty((2, *grey.shape), np.uint8)
        if not library.ink_and_paper(address(grey), *grey.shape, widest, address(both)):
            raise MemoryError
        return both[0], both[1]
    return ink_of(grey, paper := paper_of(grey, widest)), paper


def marks_of(strokes: np.ndarray) -> list[Box]:
    """Return the boxes of the connected components. For so few, their outlines are the fastest way."""
    outlines, family = cv2.findContours(strokes, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = family[0, :, 3].tolist() if outlines else []
    pairs = zip(outlines, parents, strict=True)
    return [Box(*cv2.boundingRect(outline)) for outline, parent in pairs if parent < 0]


def is_light(grey: np.ndarray) -> bool:
    """Whether a picture of one character is light on dark. It may fill half, but not of the rim."""
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1], grey[::4, ::4].ravel()])
    away = grey - np.median(rim)
    return bool((away * np.abs(away)).sum() > 0)


def lone_ink(grey: np.ndarray) -> np.ndarray:
    """Return the ink of a picture that holds one character, of either polarity."""
    shrink = max(1.0, max(grey.shape) / _LONE_SIDE)
    grey = resized(grey, (max(1, round(grey.shape[1] / shrink)), max(1, round(len(grey) / shrink))))
    smooth = cv2.GaussianBlur(~grey if is_light(grey) else grey, (3, 3), 0.5)
    ink, _ = ink_and_paper(smooth, round(max(min(0.45 * min(grey.shape), 21), 3)) | 1)
    return cv2.threshold(ink, max(5, 0.15 * int(ink.max())), 0, cv2.THRESH_TOZERO)[1]
