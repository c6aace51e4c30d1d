"""Where events go. Each output has a thread and a queue of its own, so none can hold up reading."""

import time
from collections.abc import Mapping, Sequence

from edge_runtime.errors import needs_extra
from edge_runtime.video.health import Health, log
from lenet5.region import Region
from lenet5.service.event import Event
from lenet5.service.meter_status import MeterStatus
from lenet5.service.outputs.annotations import Annotations
from lenet5.service.outputs.background import Background
from lenet5.service.outputs.collection import Collection
from lenet5.service.outputs.output import Output, Pictures
from lenet5.service.outputs.text import Log, Printer
from lenet5.service.settings import Settings
from lenet5.service.state import State


class Outputs:
    def __init__(
        self, settings: Settings, health: Health, state: State, prints: bool = True
    ) -> None:
        self._health, self._queues = health, list[Background]()
        self.stdout = Printer(settings.as_json)
        self.collection: Collection | None = None
        if prints:
            self._start(self.stdout)
        if settings.log:
            self._start(Log(settings.log))
        if settings.collect:
            self.collection = Collection(settings.collect, settings.collect_limit, health)
            self._start(self.collection)
        if settings.annotate:
            self._start(Annotations(settings.annotate))
        if settings.mqtt:
            with needs_extra("--mqtt", "paho-mqtt"):
                from lenet5.service.outputs.mqtt import Mqtt
            queue = self._start(Mqtt(settings, health, state))
            if waiting := state.undelivered(settings.mqtt_queue):
                log.info("%d events from before the restart wait for the broker.", len(waiting))
            for event in waiting:
                queue.put(event)
        self._only_prints = len(self._queues) == 1 and not settings.serve

    @property
    def unheard(self) -> bool:
        """Whether the only output was a pipe, and that has closed."""
        return self._only_prints and self.stdout.closed

    def send(self, event: Event, pictures: Pictures) -> None:
        for queue in self._queues:
            with queue.guarded():
                for item in queue.output.items(event, pictures):
                    queue.put(item)

    def set_available(self, available: bool) -> None:
        for queue in self._queues:
            with queue.guarded():
                queue.output.set_available(available)
        if self.stdout.closed and not self._only_prints:
            self._health.report("pipe", "Standard output was closed. The other outputs go on.")

    def set_meters(self, meters: Mapping[str | None, MeterStatus]) -> None:
        for queue in self._queues:
            with queue.guarded():
                queue.output.set_meters(meters)

    def set_regions(self, regions: Sequence[Region]) -> None:
        for queue in self._queues:
            with queue.guarded():
                queue.output.set_regions(regions)

    def close(self, seconds: float | None) -> bool:
        """Return whether all was written. Without a limit, wait as long as there is progress."""
        deadline = None if seconds is None else time.monotonic() + seconds
        drained = [queue.drain(deadline) for queue in self._queues]
        for queue in self._queues:
            with queue.guarded():
                queue.output.close()
        return all(drained) and not any(queue.failed for queue in self._queues)

    def _start(self, output: Output) -> Background:
        self._queues.append(Background(output, self._health))
        return self._queues[-1]
