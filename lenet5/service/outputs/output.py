"""What every output is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lenet5.region import Region
from lenet5.service.event import Event
from lenet5.service.meter_status import MeterStatus
from lenet5.service.settings import QUEUE
from lenet5.service.sightings import Cutout


@dataclass(frozen=True)
class Pictures:
    """What was seen of an event. It is large, so an output keeps only what it needs."""

    frame: np.ndarray  # Turned and aligned.
    cutouts: Sequence[Cutout]  # Of the unsure lines.


class Output(Protocol):
    """Only `name` and `write` have no default."""

    name: str  # Its key in health's `problems`.
    backlog: int = QUEUE  # Items that may wait.

    def items(self, event: Event, pictures: Pictures) -> Iterable[Any]:
        """Say what is to be written of an event. Reading waits for this, so it must be quick."""
        return [event]

    def write(self, item: Any) -> None:
        """Write one item, on the output's own thread.

        After an OSError or a Lenet5Error the item is tried again. Any other error loses it.
        """

    def set_available(self, available: bool) -> None:
        """Hear whether the readings are current. This is called for each frame."""
        return None

    def set_meters(self, meters: Mapping[str | None, MeterStatus]) -> None:
        """Hear how the rising meters are doing. This is called for each frame."""
        return None

    def set_regions(self, regions: Sequence[Region]) -> None:
        """Hear that the regions were replaced. Events of the former ones may still come."""
        return None

    def close(self) -> None:
        return None
