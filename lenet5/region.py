"""The places that are read in each picture, for `read`, `watch` and `review` alike."""

from dataclasses import dataclass, fields
from pathlib import Path

from edge_runtime.model.folder import DEFAULT_MODEL
from edge_runtime.vision.box import Box


@dataclass(frozen=True)
class Region:
    """A place, and what is known of its content. The fields are the keys of a config's region."""

    name: str | None = None
    roi: Box | None = None  # In the reference, or else in the turned picture. None is all of it.
    roi_frame: tuple[int, int] | None = None  # The size, before turning, that `roi` refers to.
    model: str = DEFAULT_MODEL
    min_confidence: float | None = None
    pattern: str | None = None
    digits: int | None = None
    decimals: int | None = None
    min: float | None = None
    max: float | None = None
    boxes: int | None = None  # Printed boxes, with one character in each.
    table: bool = False
    unit: str | None = None
    device_class: str | None = None
    state_class: str | None = None
    max_rate: float | None = None  # Units an hour.

    @property
    def numeric(self) -> bool:
        """Whether Home Assistant takes its state for a number."""
        return bool(self.unit or self.device_class or self.state_class)

    @property
    def is_meter(self) -> bool:
        """Whether its last value says something about the next."""
        return self.state_class == "total_increasing" or self.max_rate is not None

    def about(self, message: Exception | str) -> str:
        """Begin a message with the region's place in the config."""
        return f"regions.{self.name}: {message}" if self.name else str(message)


REGION_KEYS = tuple(key.name for key in fields(Region) if key.name != "name")


@dataclass(frozen=True)
class Layout:
    """How a picture is set upright, and what is read in it."""

    rotate: float = 0  # Degrees clockwise.
    regions: tuple[Region, ...] = (Region(),)  # Named ones, or one without a name.
    reference: Path | None = None  # The picture that each one is aligned to, once it is turned.
    checks: tuple[str, ...] = ()
