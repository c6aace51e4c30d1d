"""One change of a region's steady reading."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from edge_runtime.reading import Digit, Line, Reading
from edge_runtime.vision.box import Box


@dataclass(frozen=True)
class Event:
    source: str
    region: str | None
    frame: int
    time: datetime
    reading: Reading
    serial: int = 0  # Its place in the state.

    @classmethod
    def from_dict(cls, told: dict[str, Any], serial: int) -> "Event":
        """The inverse of `to_dict`."""
        lines = []
        for line in told["lines"]:
            digits = tuple(Digit(**{**d, "box": Box(*d["box"])}) for d in line["digits"])
            lines.append(Line(**{**line, "box": Box(*line["box"]), "digits": digits}))
        time = datetime.fromisoformat(told["time"])
        return cls(told["source"], told.get("region"), told["frame"], time, Reading(lines), serial)

    @property
    def stamp(self) -> str:
        return self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.reading.lines)

    @property
    def number(self) -> float | None:
        """Several lines are not one number."""
        return self.reading.lines[0].number if len(self.reading.lines) == 1 else None

    @property
    def confidence(self) -> float:
        return round(min((line.confidence for line in self.reading.lines), default=0), 4)

    def to_dict(self) -> dict[str, Any]:
        named = {"region": self.region} if self.region else {}
        return {
            "source": self.source,
            **named,
            **self.reading.to_dict(),
            "frame": self.frame,
            "time": self.stamp,
        }
