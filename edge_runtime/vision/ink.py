"""Evening out the light, and telling ink from paper."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized

SMALL = 96  # A picture no higher than this many pixels is taken for a crop of a line or two.
_DARK = 24  # Grey levels added before dividing, so that noise in black areas is not ink.
_FAINTEST = 10  # Least ink, of 255, above the paper's own grain.
_GRAINS = 4.5  # ... or this many standard deviations of that grain, if more.
_STROKE_EDGE, _CROP_STROKE_EDGE = (
    0.27,
    0.4,
)  # A stroke ends where ink falls to this share of the darkest nearby.


@dataclass(frozen=True)
class Ink:
    amount: np.ndarray  # uint8: how much darker each pixel is than the paper around it.
    paper: np.ndarray  # uint8: the picture with its strokes filled in.
    floor: float  # Amounts up to this may be grain.


def widest_stroke(shape: tuple[int, ...]) -> int:
    """Anything thicker, in pixels, is taken for a shadow or an object."""
    return round(max(min(0.45 * min(shape), 21), min(max(shape) / 28, min(shape) / 4), 3)) | 1


def darkness(grey: np.ndarray) -> float:
    """Compare dark detail with light detail. Above 1, the ink is probably the dark one."""
    shrink = max(1.0, (grey.size / 20_000) ** 0.5)
    small = resized(
        grey, (max(1, round(grey.shape[1] / shrink)), max(1, round(grey.shape[0] / shrink)))
    )
    if min(grey.shape) <= SMALL:
        # Strokes may fill half of a tight crop, but hardly half of its rim.
        rim = np.concatenate(
            [small[0], small[-1], small[:, 0], small[:, -1], small[::4, ::4].ravel()]
        )
        paper = np.full_like(small, np.partition(rim, len(rim) // 2)[len(rim) // 2])
    else:
        paper = _median_down(cv2.transpose(_median_down(cv2.transpose(small))))
    dark, light = cv2.subtract(paper, small), cv2.subtract(small, paper)
    return (cv2.norm(dark, cv2.NORM_L2SQR) + 1) / (cv2.norm(light, cv2.NORM_L2SQR) + 1)


def _median_down(grey: np.ndarray) -> np.ndarray:
    """The median of five pixels, three rows apart. Both ways, it stands in for a slow 13×13 one."""
    padded = cv2.copyMakeBorder(grey, 6, 6, 0, 0, cv2.BORDER_REPLICATE)
    a, b, c, d, e = (padded[top : top + len(grey)] for top in range(0, 13, 3))
    low, high = cv2.max(cv2.min(a, b), cv2.min(c, d)), cv2.min(cv2.max(a, b), cv2.max(c, d))
    return cv2.max(cv2.min(low, high), cv2.min(cv2.max(low, high), e))


def find_ink(grey: np.ndarray) -> Ink:
    """Divide out the paper under dark ink. A closing keeps a hard shadow's edge where it is."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.8 if min(grey.shape) > SMALL else 0.5)
    side = widest_stroke(grey.shape)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    lit = cv2.addWeighted(paper, 255 / (255 + _DARK), paper, 0, 255 * _DARK / (255 + _DARK))
    amount = cv2.divide(cv2.subtract(paper, smooth), lit, scale=255)
    stride = 1 + int((grey.size / 10_000) ** 0.5)
    counts = np.bincount(amount[::stride, ::stride].ravel()).cumsum()
    # Low quantiles, which stay on the paper even where strokes cover half the picture.
    low, middle = np.searchsorted(counts, (0.1 * counts[-1], 0.4 * counts[-1]))
    grain = float(middle - low)  # These lie one standard deviation apart.
    lifted = cv2.subtract(amount, (float(middle), 0, 0, 0))
    floor = max(_FAINTEST, _GRAINS * grain)
    if min(grey.shape) <= SMALL:  # In a crop, "grain" is mostly the blur around the writing.
        floor = min(floor, max(_FAINTEST / 2, 0.3 * int(lifted.max())))
    return Ink(lifted, paper, floor)


def lone_ink(grey: np.ndarray) -> np.ndarray:
    """Return the ink of a picture that holds one character, of either polarity."""
    shrink = max(1.0, max(grey.shape) / SMALL)
    grey = resized(
        grey, (max(1, round(grey.shape[1] / shrink)), max(1, round(grey.shape[0] / shrink)))
    )
    ink = find_ink(grey if darkness(grey) >= 1 else ~grey)
    return cv2.threshold(ink.amount, ink.floor, 0, cv2.THRESH_TOZERO)[1]


def stroke_mask(amount: np.ndarray, floor: float) -> np.ndarray:
    """Return 255 on strokes. The threshold is local, so pencil survives beside marker."""
    cell = max(2, widest_stroke(amount.shape) // 2)
    peaks = cv2.dilate(amount, np.ones((cell, 1), np.uint8))[
        min(cell // 2, len(amount) - 1) :: cell
    ]
    peaks = cv2.dilate(peaks, np.ones((3, 3 * cell), np.uint8))[:, ::cell]
    edge = _STROKE_EDGE if len(amount) > SMALL else _CROP_STROKE_EDGE
    limits = np.maximum(peaks * np.float32(edge), min(floor, 255)).astype(np.uint8)
    return cv2.compare(amount, cv2.resize(limits, amount.shape[::-1]), cv2.CMP_GT)
