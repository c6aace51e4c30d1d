"""The finder's network, run by OpenCV."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np

from edge_runtime.model.folder import finder_content
from edge_runtime.vision.finder_maps import CELL, CHANNELS, cells_of, detail_of, framed

_TILE, _OVERLAP = 448, 32  # Pixels. Tiles bound the memory that a large page takes.
_onnx = cache(finder_content)


@dataclass(frozen=True)
class Maps:
    values: np.ndarray  # float32 [CHANNELS, rows, columns].
    left: int  # Where the picture begins in them, in pixels.
    top: int


class Finder:
    def __init__(self, onnx: bytes | None = None) -> None:
        """Without an ONNX file's content, it is the shipped finder."""
        self._onnx = np.frombuffer(onnx or _onnx(), np.uint8)
        # OpenCV plans anew whenever the shape changes, and a frame is seen small and large in turn.
        self._networks: dict[bool, cv2.dnn.Net] = {}

    def maps(self, grey: np.ndarray) -> Maps:
        detail, left, top = framed(detail_of(grey))
        if detail.size <= (_TILE + 2 * _OVERLAP) ** 2:
            return Maps(self.run(detail), left, top)
        values = np.empty((CHANNELS, *(side // CELL for side in detail.shape)), np.float32)
        for y, x in product(*(range(0, side, _TILE) for side in detail.shape)):
            above, before, far = min(y, _OVERLAP), min(x, _OVERLAP), _TILE + _OVERLAP
            tile = self.run(detail[y - above : y + far, x - before : x + far])
            own = tile[:, above // CELL :, before // CELL :][:, : _TILE // CELL, : _TILE // CELL]
            values[:, y // CELL : (y + _TILE) // CELL, x // CELL : (x + _TILE) // CELL] = own
        return Maps(values, left, top)

    def run(self, detail: np.ndarray) -> np.ndarray:
        """int8 [H, W] -> float32 [CHANNELS, H / 4, W / 4]."""
        if (small := len(detail) <= 96) not in self._networks:
            self._networks[small] = cv2.dnn.readNetFromONNX(self._onnx)
        self._networks[small].setInput(np.moveaxis(cells_of(detail[None]), -1, 1).copy())
        return np.array(self._networks[small].forward()[0])
