"""`--annotate`: the frame of each event, with its reading drawn on."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np

from lenet5 import drawing
from lenet5.service.event import Event
from lenet5.service.outputs.output import Output, Pictures
from lenet5_common import atomic

_KEPT = 1000  # Of this run's pictures, the newest.


class Annotations(Output):
    name, backlog = "annotations", 16

    def __init__(self, folder: str) -> None:
        self._folder, self._saved = Path(folder), deque[Path]()
        self._folder.mkdir(parents=True, exist_ok=True)

    def items(self, event: Event, pictures: Pictures) -> list[tuple[Event, np.ndarray]]:
        return [(event, pictures.frame)] if event.reading.lines or event.sheet else []

    def write(self, item: tuple[Event, np.ndarray]) -> None:
        event, frame = item
        name = "-".join(
            filter(None, (f"{event.time:%Y%m%dT%H%M%S}", f"{event.frame:06}", event.region))
        )
        path = self._folder / f"{name}.jpg"
        parts = event.parts() + event.table_cells()
        drawn = drawing.annotated(frame, [line for part in parts for line in part.reading.lines])
        atomic.write_file(path, cv2.imencode(".jpg", drawn)[1].tobytes())
        self._saved.append(path)
        if len(self._saved) > _KEPT:
            self._saved.popleft().unlink(missing_ok=True)
