"""Turning and shrinking a frame before it is read."""

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized

Size = tuple[int, int]  # Width and height.

_QUARTERS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def fitted(grey: np.ndarray, size: Size | None) -> np.ndarray:
    """Shrink a frame that is larger than `size`, keeping its shape."""
    height, width = grey.shape
    zoom = min(1, size[0] / width, size[1] / height) if size else 1
    return resized(grey, (max(1, round(width * zoom)), max(1, round(height * zoom))))


def size_of(grey: np.ndarray) -> Size:
    return grey.shape[1], grey.shape[0]


def turned_size(size: Size, degrees: float) -> Size:
    return (size[1], size[0]) if round(degrees / 90) % 2 else size


def turned(grey: np.ndarray, degrees: float) -> np.ndarray:
    """Turn clockwise. Past the nearest quarter turn, the frame keeps its size and loses its corners."""
    quarters = round(degrees / 90)
    if quarters % 4:
        grey = cv2.rotate(grey, _QUARTERS[quarters % 4])
    if rest := degrees - 90 * quarters:
        height, width = grey.shape
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), -rest, 1)
        grey = cv2.warpAffine(grey, turn, (width, height), borderValue=cv2.mean(grey))
    return grey
