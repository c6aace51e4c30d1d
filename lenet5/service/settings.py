"""Everything that `lenet5 watch` can be told, by a flag or by its config file."""

from dataclasses import dataclass, field
from pathlib import Path

from lenet5.region import Layout
from lenet5.service.lamp import Addresses

QUEUE = 10_000  # Events that wait for one output.
COLLECT_LIMIT = 50.0  # Megabytes.


@dataclass(frozen=True)
class Settings:
    source: str = field(repr=False)
    layout: Layout = field(default_factory=Layout)  # At the start. The watcher has the latest.
    config: Path | None = None
    engine: str = "auto"
    size: tuple[int, int] | None = None
    focus: float | None = None  # Centimetres. None is automatic.
    every: float = 0
    lamp: int | Addresses | None = field(default=None, repr=False)  # A GPIO pin's number.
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
