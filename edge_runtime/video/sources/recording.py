"""A source that gives every frame, by a clock of its own."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from edge_runtime.video.health import Health
from edge_runtime.video.sources.frame import Decode, Frame


class Recording:
    """Its events are dated as if it had begun to play when it was opened."""

    live = stills = False

    def __init__(
        self, name: str, frames: Iterator[tuple[int, float, Decode]], health: Health
    ) -> None:
        self.name, self._frames, self._health = name, frames, health

    def frames(self) -> Iterator[Frame]:
        began = datetime.now(UTC)
        for index, clock, decode in self._frames:
            self._health.count("frames")
            yield Frame(self.name, index, clock, began + timedelta(seconds=clock), decode)
