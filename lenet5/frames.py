"""Turning and shrinking a frame before it is read."""

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized

Size = tuple[int, int]  # Width and height.

_QUARTERS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def fitted(frame: np.ndarray, size: Size | None) -> np.ndarray:
    """Shrink a frame that is larger than `size`, keeping its shape."""
    height, width = frame.shape[:2]
    zoom = min(1, size[0] / width, size[1] / height) if size else 1
    return resized(frame, (max(1, round(width * zoom)), max(1, round(height * zoom))))


def size_of(frame: np.ndarray) -> Size:
    return frame.shape[1], frame.shape[0]


def turned_size(size: Size, degrees: float) -> Size:
    return (size[1], size[0]) if round(degrees / 90) % 2 else size


def turned(frame: np.ndarray, degrees: float) -> np.ndarray:
    """Turn clockwise. Past the nearest quarter turn, the frame keeps its size and loses its corners."""
    quarters = round(degrees / 90)
    if quarters % 4:
        frame = cv2.rotate(frame, _QUARTERS[quarters % 4])
    if rest := degrees - 90 * quarters:
        height, width = frame.shape[:2]
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), -rest, 1)
        frame = cv2.warpAffine(frame, turn, (width, height), borderValue=cv2.mean(frame))
    return frame
