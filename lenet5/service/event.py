"""One change of a region's steady reading, or one sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.number import with_point
from edge_runtime.reading import Line, Reading
from edge_runtime.video.meter import Refusal, Value, Verdict
from edge_runtime.vision.box import Box
from lenet5.service.sightings import Cutout

_SHEET_KEYS = ("regions", "failed_checks", "tables")


@dataclass(frozen=True)
class Change:
    """What the watcher saw. The service makes an event of it."""

    region: str | None
    verdict: Verdict
    frame: np.ndarray  # In the pixels of the reading's boxes.
    cutouts: Sequence[Cutout] = ()  # With --collect, the ink of the unsure lines.
    sheet: dict[str, Any] | None = None


@dataclass(frozen=True)
class Event:
    source: str
    region: str | None
    frame: int
    time: datetime
    reading: Reading
    serial: int = 0  # Its place in the state.
    refused: Refusal | None = None
    recovered: str | None = None  # Why a meter took a number that its rules would refuse.
    value: Value | None = None  # Where a rising meter stands after it.
    sheet: dict[str, Any] | None = None  # For a whole form or table: what `read` adds to its JSON.
    decimals: int | None = None  # Its region's.

    @classmethod
    def from_dict(cls, told: dict[str, Any], serial: int) -> "Event":
        """The inverse of `to_dict`."""
        return cls(
            told["source"],
            told.get("region"),
            told["frame"],
            datetime.fromisoformat(told["time"]),
            Reading([Line.from_dict(line) for line in told["lines"]]),
            serial,
            *_notes(told),
            {key: told[key] for key in _SHEET_KEYS if key in told} or None,
            told.get("decimals"),
        )

    def parts(self) -> list["Event"]:
        """Return a form's event as one for each of its fields, and any other as it is."""
        cells = (self.sheet or {}).get("regions", {})
        return [self._of_cell(name, cell) for name, cell in cells.items()] or [self]

    def table_cells(self) -> list["Event"]:
        """Return an event for each filled cell of a sheet's tables, named as in `marks.2.5`."""
        return [
            self._of_cell(f"{table['region'] or f'table{count}'}.{y}.{x}", cell)
            for count, table in enumerate((self.sheet or {}).get("tables", ()), 1)
            for y, row in enumerate(table["rows"], 1)
            for x, cell in enumerate(row, 1)
            if cell["text"]
        ]

    def _of_cell(self, name: str, cell: dict[str, Any]) -> "Event":
        box = Box(*cell["box"])
        doubt = Doubt(cell["doubt"]) if "doubt" in cell else None
        line = Line(cell["text"], cell["best"], cell["confidence"], box, (), cell["number"], doubt)
        reading = Reading([line] if line.text else [])
        return Event(self.source, name, self.frame, self.time, reading, self.serial, *_notes(cell))

    @property
    def stamp(self) -> str:
        return stamp(self.time)

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.reading.lines)

    @property
    def number(self) -> float | None:
        """Several lines are not one number."""
        return self.reading.lines[0].number if len(self.reading.lines) == 1 else None

    @property
    def shown(self) -> str:
        """Its text for people, with the point that `decimals` implies."""
        return " ".join(with_point(line.text, self.decimals) for line in self.reading.lines)

    @property
    def level(self) -> float | None:
        """What a graph draws. A meter's unsure line may still have moved its value."""
        moved = self.value and self.reading.lines and not self.refused
        return self.value.number if self.value and moved else self.number

    @property
    def confidence(self) -> float:
        return round(min((line.confidence for line in self.reading.lines), default=0), 4)

    def to_dict(self) -> dict[str, Any]:
        named = {"region": self.region} if self.region else {}
        return {
            "source": self.source,
            **named,
            **self.reading.to_dict(),
            **(self.sheet or {}),
            **notes_to_dict(self.refused, self.recovered, self.value),
            **({"decimals": self.decimals} if self.decimals else {}),
            "frame": self.frame,
            "time": self.stamp,
        }


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def notes_to_dict(
    refused: Refusal | None, recovered: str | None, value: Value | None
) -> dict[str, Any]:
    notes = {
        "refused": refused and refused._asdict(),
        "recovered": recovered,
        "meter": value and value._asdict(),
    }
    return {key: note for key, note in notes.items() if note}


def _notes(told: dict[str, Any]) -> tuple[Refusal | None, str | None, Value | None]:
    refused = Refusal(**told["refused"]) if "refused" in told else None
    return refused, told.get("recovered"), Value(**told["meter"]) if "meter" in told else None
