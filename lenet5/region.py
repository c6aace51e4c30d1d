"""The places that are read in each picture, for `read`, `watch` and `review` alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL
from edge_runtime.recognise.dials import Dial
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
    dials: tuple[Dial, ...] = ()  # Each is one more digit after the drums, the highest first.
    start: float | None = None  # What a meter shows now. It counts only while no value is stored.
    when: tuple[tuple[str, str], ...] = ()  # Other regions, and the digits that they must show.

    @property
    def boxes_read(self) -> tuple[Box, ...]:
        """Its roi and its dials. With neither, it is all of the picture."""
        return (*filter(None, [self.roi]), *(dial.roi for dial in self.dials))

    def placed(self, place: Callable[[Box], Box]) -> "Region":
        """Return it with all its boxes moved into other pixels."""
        roi = self.roi and place(self.roi)
        dials = tuple(dial._replace(roi=place(dial.roi)) for dial in self.dials)
        return replace(self, roi=roi, dials=dials, roi_frame=None)

    @property
    def numeric(self) -> bool:
        """Whether Home Assistant takes its state for a number."""
        return bool(self.unit or self.device_class or self.state_class)

    @property
    def rises(self) -> bool:
        return self.state_class == "total_increasing"

    @property
    def is_meter(self) -> bool:
        """Whether its last value says something about the next."""
        return self.rises or self.max_rate is not None

    def about(self, message: Exception | str) -> str:
        """Begin a message with the region's place in the config."""
        return f"regions.{self.name}: {message}" if self.name else str(message)


def check_conditions(regions: Sequence[Region]) -> None:
    plain = [region.name for region in regions if not region.when]
    for region in regions:
        for other, _ in region.when:
            if other not in plain:
                raise UsageError(
                    region.about(f"when names {other}, which is no region without a when.")
                )


REGION_KEYS = tuple(key.name for key in fields(Region) if key.name != "name")


@dataclass(frozen=True)
class Column:
    """A named column of each table. The fields are the keys of a config's column."""

    name: str
    at: int  # Counted from the left, from 1.
    words: bool = False  # It is not read.
    min_confidence: float | None = None
    pattern: str | None = None
    digits: int | None = None
    decimals: int | None = None
    min: float | None = None
    max: float | None = None

    def within(self, table: Region) -> Region:
        """Return the table's rules with this column's in their place."""
        own = {key: value for key in NUMBER_KEYS if (value := getattr(self, key)) is not None}
        shape: dict[str, Any] = {"pattern": None, "digits": None}
        return replace(table, name=self.name, **(shape if own.keys() & shape else {}) | own)


COLUMN_KEYS = tuple(key.name for key in fields(Column) if key.name != "name")
NUMBER_KEYS = tuple(key for key in COLUMN_KEYS if key in REGION_KEYS)


def check_columns(layout: "Layout") -> None:
    places, names = ([getattr(c, key) for c in layout.columns] for key in ("at", "name"))
    if layout.columns and (layout.regions[0].name or not layout.regions[0].table):
        raise UsageError("Columns need table = true at the top of the config, and no regions.")
    if twice := next((one for own in (places, names) for one in own if own.count(one) > 1), None):
        said = f"have at = {twice}" if twice in places else f"are named {twice}"
        raise UsageError(f"Two columns {said}. Change one.")


@dataclass(frozen=True)
class Layout:
    """How a picture is set upright, and what is read in it."""

    rotate: float = 0  # Degrees clockwise.
    regions: tuple[Region, ...] = (Region(),)  # Named ones, or one without a name.
    reference: Path | None = None  # The picture that each one is aligned to, once it is turned.
    checks: tuple[str, ...] = ()  # With columns, each holds for every row.
    columns: tuple[Column, ...] = ()
