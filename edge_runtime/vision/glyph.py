"""One character as MNIST and the paper present it."""

import cv2
import numpy as np

from edge_runtime.model.network import FIELD

BOX = 20  # Pixels that the longer side of a glyph is fitted to.
MNIST_SIZE = 28
MNIST_STROKE = 2.6  # Typical stroke width in that box, in pixels.
_FINE = 3  # Strokes are thickened at this many times the final size.


def stroke_width(mask: np.ndarray) -> float:
    """Estimate it as twice the area over the outline, which holds for any long thin shape."""
    padded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    outlines, _ = cv2.findContours(padded, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    length = sum(cv2.arcLength(outline, True) for outline in outlines)
    return 2 * cv2.countNonZero(mask) / max(length, 2)


def centre_glyph(ink: np.ndarray) -> np.ndarray:
    """Fit ink to the 20×20 box, give it MNIST's pen, and put its centre of mass mid-field."""
    peak = int(ink.max())
    x, y, width, height = cv2.boundingRect((ink > peak // 4).view(np.uint8))
    if not width:
        return np.zeros((FIELD, FIELD), np.uint8)
    scale = (BOX - 1) * _FINE / max(width, height)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    smoothly = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    fine = cv2.resize(ink[y : y + height, x : x + width], size, interpolation=smoothly)
    mask = cv2.threshold(fine, 0.35 * int(fine.max()), 255, cv2.THRESH_BINARY)[1]
    pad = 3 * _FINE
    mask = cv2.copyMakeBorder(mask, pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=0)
    radius = round((MNIST_STROKE * _FINE - stroke_width(mask)) / 2)
    if radius > 0:
        mask = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
    moments = cv2.moments(mask)
    # MNIST's centres of mass lie at pixel 14 of 28, half a pixel past the true middle.
    middle = (FIELD / 2 + 0.5) * _FINE - 0.5
    shift = [middle - moments[axis] / moments["m00"] for axis in ("m10", "m01")]
    move = np.array([[1, 0, shift[0]], [0, 1, shift[1]]], np.float32)
    field = cv2.warpAffine(mask, move, (FIELD * _FINE, FIELD * _FINE))
    return cv2.resize(field, (FIELD, FIELD), interpolation=cv2.INTER_AREA)


def as_fields(images: np.ndarray) -> np.ndarray:
    """Turn a data set's arrays into [N, 32, 32]. 28×28 and 32×32 count as centred already."""
    if images.shape[1:] in ((MNIST_SIZE, MNIST_SIZE), (FIELD, FIELD)):
        pad = (FIELD - images.shape[1]) // 2
        return np.pad(images, ((0, 0), (pad, pad), (pad, pad)))
    return np.stack([centre_glyph(image) for image in images])
