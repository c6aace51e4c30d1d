"""Values that lie over a picture at a size of their own, and sampling them along a line."""

from bisect import bisect
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.box import Box

Path = list[tuple[float, float]]  # Each x and y along a line, from left to right.
_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class CentreLine(NamedTuple):
    """Where the columns of a straightened cut lie in the picture."""

    path: Path  # Past its ends, a straight one runs on, and any other runs level.
    left: float  # The x at which the first column begins.
    step: float  # Between two columns, and between two rows.
    columns: int

    @property
    def points(self) -> np.ndarray:
        """[columns, 2]: x and y at each column's middle."""
        return np.array([self.at(column) for column in range(self.columns)])

    def at(self, column: float) -> tuple[float, float]:
        x = within = self.left + (column + 0.5) * self.step
        path, after = self.path, 1
        if len(path) > 2:
            within = min(max(x, path[0][0]), path[-1][0])
            after = min(max(bisect(path, (x,)), 1), len(path) - 1)
        (left, start), (right, end) = path[after - 1], path[after]
        return x, start + (end - start) * (within - left) / (right - left or 1)

    def column_of(self, x: float) -> float:
        return (x - self.left) / self.step - 0.5


class Layer(NamedTuple):
    values: np.ndarray  # uint8.
    zoom: tuple[float, float]  # Its pixels for each of the picture's.
    origin: tuple[float, float]  # Its top left corner in the picture.

    @classmethod
    def over(cls, box: Box, values: np.ndarray) -> "Layer":
        """The values show all of a box."""
        zoom = values.shape[1] / box.width
        return cls(values, (zoom, zoom), box[:2])

    def part(self, box: Box) -> np.ndarray:
        """Return its values over a box of the picture."""
        (across, down), (left, top), (rows, columns) = self.zoom, self.origin, self.values.shape[:2]
        x, y = (box.x - left) * across, (box.y - top) * down
        own = Box.between(x, y, x + box.width * across, y + box.height * down)
        return self.values[own.within(Box(0, 0, columns, rows)).slices]

    def along(self, line: CentreLine, rows: int, outside: int) -> np.ndarray:
        """Return its values in rows that follow a line."""
        (across, down), (left, top), step = self.zoom, self.origin, line.step
        top += step * (rows - 1) / 2
        if len(line.path) == 2:  # Most words are straight, and a warp takes half the time of a map.
            (x, y), (_, next_y) = line.at(0), line.at(1)
            to_x = (step * across, 0, (x - left) * across - 0.5)
            to_y = ((next_y - y) * down, step * down, (y - top) * down - 0.5)
            matrix, size = np.array((to_x, to_y)), (line.columns, rows)
            return cv2.warpAffine(self.values, matrix, size, flags=_INVERSE, borderValue=outside)
        columns = line.left + step * np.arange(0.5, line.columns)
        levels = np.interp(columns, *np.transpose(line.path))
        xs, ys = np.empty((2, rows, line.columns), np.float32)
        xs[:] = (columns - left) * across - 0.5
        ys[:] = (levels - top) * down - 0.5
        ys += np.arange(rows, dtype=np.float32)[:, None] * (step * down)
        return cv2.remap(self.values, xs, ys, cv2.INTER_LINEAR, borderValue=outside)
