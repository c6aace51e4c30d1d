"""Everything that `lenet5 watch` can be told, by a flag or by its config file."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from edge_runtime.model.folder import DEFAULT_MODEL
from edge_runtime.vision.box import Box

HOLD = 0.5  # Seconds.
QUEUE = 10_000  # Events that wait for one output.
COLLECT_LIMIT = 50.0  # Megabytes.


@dataclass(frozen=True)
class Region:
    name: str | None = None
    roi: Box | None = None  # In the turned frame. None is all of it.
    roi_frame: tuple[int, int] | None = None  # The size, before turning, that `roi` refers to.
    pattern: str | None = None
    digits: int | None = None
    decimals: int | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    device_class: str | None = None
    state_class: str | None = None

    @property
    def numeric(self) -> bool:
        """Whether Home Assistant takes its state for a number."""
        return bool(self.unit or self.device_class or self.state_class)


REGION_KEYS = tuple(key.name for key in fields(Region) if key.name != "name")


@dataclass(frozen=True)
class Aim:
    """The part that the page can change while the service runs."""

    rotate: float = 0
    regions: tuple[Region, ...] = (Region(),)


@dataclass(frozen=True)
class Settings:
    source: str = field(repr=False)
    aim: Aim = Aim()
    config: Path | None = None
    model: str = DEFAULT_MODEL
    engine: str = "auto"
    min_confidence: float | None = None
    size: tuple[int, int] | None = None
    focus: float | None = None  # Centimetres. None is automatic.
    every: float = 0
    hold: float | None = None
    follow: bool = False
    state: Path | None = None
    as_json: bool = False
    annotate: str | None = None
    log: Path | None = None
    mqtt: str | None = field(default=None, repr=False)
    mqtt_user: str | None = None
    mqtt_password: str | None = field(default=None, repr=False)
    mqtt_ca: Path | None = None
    mqtt_cert: Path | None = None
    mqtt_key: Path | None = None
    mqtt_queue: int = QUEUE
    id: str | None = None
    serve: tuple[str, int] | None = None
    token: str | None = field(default=None, repr=False)
    collect: Path | None = None
    collect_limit: float = COLLECT_LIMIT
