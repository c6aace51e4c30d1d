"""Where events go. Each output has a thread and a queue of its own, so none can hold up reading."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from edge_runtime.errors import needs_extra
from edge_runtime.watch.event import Event
from edge_runtime.watch.health import Health
from edge_runtime.watch.outputs.annotations import Annotations
from edge_runtime.watch.outputs.background import Background
from edge_runtime.watch.outputs.collection import Collection, crops
from edge_runtime.watch.outputs.text import Log, printer
from edge_runtime.watch.settings import QUEUE, Settings

if TYPE_CHECKING:
    from edge_runtime.watch.outputs.mqtt import Mqtt

_FRAMES, _CROPS = 16, 200  # That may wait to be saved.


class Outputs:
    def __init__(self, settings: Settings, health: Health) -> None:
        def start(name: str, write: Callable[[Any], None], size: int) -> Background:
            self._all.append(Background(name, write, size, health))
            return self._all[-1]

        self._all: list[Background] = []
        self._mqtt: Mqtt | None = None
        self.stdout = start("standard output", printer(settings.as_json), QUEUE)
        self._of_events = [self.stdout]
        if settings.log:
            self._of_events.append(start("log", Log(settings.log).write, QUEUE))
        self.collection = (
            Collection(settings.collect, settings.collect_limit, health)
            if settings.collect
            else None
        )
        self._crops = self.collection and start("collection", self.collection.add, _CROPS)
        self._frames = (
            start("annotations", Annotations(settings.annotate).write, _FRAMES)
            if settings.annotate
            else None
        )
        if settings.mqtt:
            with needs_extra("--mqtt", "paho-mqtt"):
                from edge_runtime.watch.outputs import mqtt
            self._mqtt = mqtt.Mqtt(settings, health)
            self._of_events.append(start("MQTT queue", self._mqtt.write, settings.mqtt_queue))

    @property
    def unheard(self) -> bool:
        """Whether the only output was a pipe, and that has closed."""
        return self._all == [self.stdout] and self.stdout.closed

    def send(self, event: Event, frame: np.ndarray) -> None:
        for output in self._of_events:
            output.put(event)
        if self._frames and event.reading.lines:
            self._frames.put((event, frame))
        if self._crops:
            for crop in crops(event, frame):
                self._crops.put(crop)

    def set_available(self, available: bool) -> None:
        if self._mqtt:
            self._mqtt.set_available(available)

    def close(self, seconds: float | None) -> bool:
        """Without a limit, wait for each output as long as it makes progress."""
        deadline = None if seconds is None else time.monotonic() + seconds
        finished = [output.drain(deadline) for output in self._all]
        if self._mqtt:
            self._mqtt.close()
        return all(finished)
