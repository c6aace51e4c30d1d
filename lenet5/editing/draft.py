"""A layout as the page edits it: JSON, with each box in the pixels of the picture that it shows."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click

from edge_runtime.errors import UsageError
from edge_runtime.vision.box import Box
from lenet5.keys import COLUMN_TYPES, NAME, NESTED, TYPES, decimal_text
from lenet5.region import (
    COLUMN_KEYS,
    REGION_KEYS,
    Column,
    Layout,
    Region,
    check_columns,
    check_conditions,
)

KEYS = tuple(key for key in REGION_KEYS if key != "roi_frame")
_DECIMAL_KEYS = ("min", "max", "max_rate", "min_confidence", "start")
MOST_REGIONS = 500
Origins = dict[str | None, str | None]  # For each region that is not new, the name that it had.


@dataclass(frozen=True)
class Draft:
    layout: Layout  # Its reference is only a file's name.
    origins: Origins


def to_dict(layout: Layout) -> dict[str, Any]:
    regions = [
        {"name": region.name, "was": region.name}
        | {
            key: plain(key, value)
            for key in KEYS
            if (value := getattr(region, key)) not in (None, ())
        }
        for region in layout.regions
    ]
    return {
        "rotate": layout.rotate,
        "reference": layout.reference and layout.reference.name,
        "checks": list(layout.checks),
        "regions": regions,
        "columns": [column_to_dict(column) for column in layout.columns],
    }


def column_to_dict(column: Column) -> dict[str, Any]:
    return {
        key: value
        for key, value in asdict(column).items()
        if value is not None and value is not False
    }


def plain(key: str, value: Any) -> Any:
    """Return a region's value as JSON and TOML hold it."""
    if key == "dials":
        return [
            {"roi": list(roi)} | ({"counterclockwise": True} if way else {}) for roi, way in value
        ]
    return dict(value) if key == "when" else list(value) if isinstance(value, tuple) else value


def from_dict(told: Any, models: Collection[str] | None) -> Draft:
    """A region may use only one of `models`, so that no request chooses a folder to open."""
    match told:
        case {"rotate": rotate, "reference": str() | None, "checks": [*checks], "regions": [*some]}:
            pass
        case _:
            raise UsageError("Send a set-up as GET /api/setup gives it.")
    if not 0 < len(some) <= MOST_REGIONS or not all(isinstance(one, dict) for one in some):
        raise UsageError(f"A set-up has from 1 to {MOST_REGIONS} regions.")
    regions = tuple(_region(one, models) for one in some)
    names = [region.name for region in regions]
    if None in names and len(names) > 1:
        raise UsageError("Give each region a name.")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"Two regions are named {twice}. Rename one.")
    check_conditions(regions)
    origins = {
        name: one["was"] and str(one["was"])
        for name, one in zip(names, some, strict=True)
        if "was" in one
    }
    reference = Path(Path(told["reference"]).name) if told["reference"] else None
    checks = [text for check in checks if (text := str(check).strip())]
    columns = tuple(map(_column, told.get("columns") or ()))
    layout = Layout(_value("rotate", rotate) % 360, regions, reference, (*checks,), columns)
    check_columns(layout)
    return Draft(layout, origins)


def box_of(roi: Any) -> Box:
    try:
        if isinstance(roi, list) and not any(isinstance(part, bool) for part in roi):
            return Box(*map(int, roi))
    except (TypeError, ValueError, OverflowError):
        pass
    raise UsageError("A box is four numbers: [x, y, width, height].")


def _region(told: dict[str, Any], models: Collection[str] | None) -> Region:
    name = told.get("name") or None
    if name and not (isinstance(name, str) and NAME.fullmatch(name)):
        raise UsageError(f"The name {name!s:.70} may hold only a-z, 0-9, _ and -, and 64 of them.")
    try:
        given = {key: told[key] for key in KEYS if told.get(key) not in (None, "")}
        region = Region(name, **{key: _value(key, value) for key, value in given.items()})
        if models is not None and region.model not in models:
            raise UsageError("Choose one of the listed models.")
    except UsageError as error:
        raise UsageError(Region(name).about(error)) from error
    return region


def _column(told: Any) -> Column:
    name = told.get("name") if isinstance(told, dict) else None
    if not (isinstance(name, str) and NAME.fullmatch(name) and "at" in told):
        raise UsageError("A column has a place, and a name of only a-z, 0-9, _ and -.")
    given = {key: told[key] for key in COLUMN_KEYS if told.get(key) not in (None, "")}
    try:
        return Column(name, **{key: _value(key, value) for key, value in given.items()})
    except UsageError as error:
        raise UsageError(f"columns.{name}: {error}") from error


def _value(key: str, value: Any) -> Any:
    try:
        if key in NESTED:
            return NESTED[key](value)
        text = ",".join(map(str, box_of(value))) if key == "roi" else str(value)
        text = decimal_text(text) if key in _DECIMAL_KEYS else text
        return (TYPES | COLUMN_TYPES)[key].convert(text, None, None)
    except click.BadParameter as error:
        raise UsageError(f"{key}: {error.message}") from error
