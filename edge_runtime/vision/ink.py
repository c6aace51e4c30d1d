"""Telling ink from paper, under any light."""

import cv2
import numpy as np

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
    ink = ink_of(smooth, paper_of(smooth, round(max(min(0.45 * min(grey.shape), 21), 3)) | 1))
    return cv2.threshold(ink, max(5, 0.15 * int(ink.max())), 0, cv2.THRESH_TOZERO)[1]
