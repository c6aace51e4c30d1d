"""Values that lie over a picture at a size of their own, and sampling them along a line."""

from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box

_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class CentreLine(NamedTuple):
    """Where the columns of a straightened cut lie in the picture."""

    points: np.ndarray  # [W, 2]: x and y at each column's middle row.
    step: float  # Between two columns, and between two rows.
    is_straight: bool


class Layer(NamedTuple):
    values: np.ndarray  # uint8.
    zoom: tuple[float, float]  # Its pixels for each of the picture's.
    origin: tuple[float, float]  # Its top left corner in the picture.

    def part(self, box: Box) -> np.ndarray:
        """Return its values over a box of the picture."""
        (across, down), (left, top), (rows, columns) = self.zoom, self.origin, self.values.shape
        x, y = (box.x - left) * across, (box.y - top) * down
        own = Box.between(x, y, x + box.width * across, y + box.height * down)
        return self.values[own.within(Box(0, 0, columns, rows)).slices]

    def along(self, line: CentreLine, rows: int, outside: int) -> np.ndarray:
        """Return its values in rows that follow a line."""
        (across, down), (left, top), width = self.zoom, self.origin, len(line.points)
        top += line.step * (rows - 1) / 2
        if line.is_straight:  # Most words are, and a warp takes half the time of a map.
            (x, y), (_, next_y) = line.points[:2].tolist()
            to_x = (line.step * across, 0, (x - left) * across - 0.5)
            to_y = ((next_y - y) * down, line.step * down, (y - top) * down - 0.5)
            matrix, size = np.array((to_x, to_y)), (width, rows)
            return cv2.warpAffine(self.values, matrix, size, flags=_INVERSE, borderValue=outside)
        xs, ys = np.empty((2, rows, width), np.float32)
        xs[:] = (line.points[:, 0] - left) * across - 0.5
        ys[:] = (line.points[:, 1] - top) * down - 0.5
        ys += np.arange(rows, dtype=np.float32)[:, None] * (line.step * down)
        return cv2.remap(self.values, xs, ys, cv2.INTER_LINEAR, borderValue=outside)
