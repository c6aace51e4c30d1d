"""The TOML file of `--config`. Its keys are the commands' options, and are checked as those are."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from edge_runtime.errors import UsageError
from edge_runtime.model.folder import SHIPPED
from edge_runtime.video.sources import is_path
from lenet5.keys import COLUMN_TYPES, NAME, NESTED, TYPES
from lenet5.region import COLUMN_KEYS, REGION_KEYS, Column, Layout, Region, check_conditions
from lenet5.service.settings import Settings

LAYOUT_KEYS = (*TYPES, "dials", "checks", "columns")
# The other keys, which a command passes over unless it has such an option.
_OTHER_KEYS = {key.name for key in fields(Settings)} - {"layout", "config", "as_json"} | {
    "json",
    "work",
    "decimal_comma",
}
SHAPE = {"pattern", "digits"}  # These count as one key.


def read_config(
    path: Path | None,
    flags: Mapping[str, Any] | None = None,
    others: Mapping[str, click.ParamType] | None = None,
) -> tuple[Layout, dict[str, Any]]:
    """Return the layout, and the file's values for the keys in `others`.

    `flags` holds checked values for `LAYOUT_KEYS`, which replace those at the top of the file.
    Its `roi` is a sequence of boxes, which replace the file's regions, and with them its checks.
    """
    return _parsed(text_of(path) if path else "", path or Path(), flags or {}, others or {})


def layout_in(text: str, path: Path, flags: Mapping[str, Any] | None = None) -> Layout:
    """Return the layout that the file at `path` would give if it held this text."""
    return _parsed(text, path, flags or {}, {})[0]


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _parsed(
    text: str, path: Path, flags: Mapping[str, Any], others: Mapping[str, click.ParamType]
) -> tuple[Layout, dict[str, Any]]:
    flags, (top, named) = dict(flags), _read(text, path, others)
    rest = {key: top.pop(key) for key in others if key in top}
    if flags.keys() & SHAPE:
        top, named = _without(top, SHAPE), {n: _without(r, SHAPE) for n, r in named.items()}
    if boxes := flags.pop("roi", ()):
        top = _without(
            top, {"roi_frame", "dials"} if top["columns"] else {"roi_frame", "dials", "checks"}
        )
        names = [f"roi{n + 1}" for n in range(len(boxes))] if len(boxes) > 1 else [None]
        named = {name: {"roi": box} for name, box in zip(names, boxes, strict=True)}
    top |= flags
    general = {key: top[key] for key in REGION_KEYS if key in top}
    regions = tuple(
        Region(name, **(_without(general, SHAPE) if own.keys() & SHAPE else general) | own)
        for name, own in (named or {None: {}}).items()
    )
    check_conditions(regions)
    checks = tuple(top.get("checks", ()))
    rotate, columns = top.get("rotate", 0) % 360, top.get("columns", ())
    return Layout(rotate, regions, top.get("reference"), checks, columns), rest


def _without(values: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _read(
    text: str, path: Path, others: Mapping[str, click.ParamType]
) -> tuple[dict[str, Any], dict[str | None, dict[str, Any]]]:
    """Return the values at the top of the file, and each region's own."""
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not TOML: {error}. Put a pattern in 'single quotes'."
        ) from error
    regions, checks = table.pop("regions", {}), table.pop("checks", [])
    if not isinstance(regions, dict) or not all(isinstance(r, dict) for r in regions.values()):
        raise UsageError(f"{path}: give each region a table of its own, such as [regions.price].")
    if not isinstance(checks, list) or not all(isinstance(check, str) for check in checks):
        raise UsageError(f'{path}: give checks as a list, such as ["total == paid + owed"].')
    if regions and table.keys() & {"roi", "dials"}:
        raise UsageError(f"{path} has both roi and regions. Move roi into a region.")
    named = dict[str | None, dict[str, Any]]()
    for name, own in regions.items():
        if not NAME.fullmatch(name):
            raise UsageError(f"{path}: the region's name {name!r} may hold only a-z, 0-9, _ and -.")
        named[name] = _checked(path, f"regions.{name}.", own, TYPES, REGION_KEYS)
    columns = _columns(path, table.pop("columns", {}))
    known = [*LAYOUT_KEYS, *sorted(_OTHER_KEYS)]
    return _checked(path, "", table, {**TYPES, **others}, known) | {
        "checks": checks,
        "columns": columns,
    }, named


def _columns(path: Path, tables: object) -> tuple[Column, ...]:
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise UsageError(f"{path}: give each column a table of its own, such as [columns.quiz].")
    columns = []
    for name, own in tables.items():
        if not NAME.fullmatch(name):
            raise UsageError(f"{path}: the column's name {name!r} may hold only a-z, 0-9, _ and -.")
        keys = _checked(path, f"columns.{name}.", own, TYPES | COLUMN_TYPES, COLUMN_KEYS)
        if "at" not in keys:
            raise UsageError(f"{path}: columns.{name} needs at, its place from the left, from 1.")
        columns.append(Column(name, **keys))
    return tuple(columns)


def _checked(
    path: Path,
    within: str,
    table: dict,
    types: Mapping[str, click.ParamType],
    known: Collection[str],
) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in known:
            raise UsageError(f"{path} has the unknown key {within}{key}. {_advice(key, known)}")
        try:
            if key in NESTED:
                values[key] = NESTED[key](value)
            elif kind := types.get(key):
                values[key] = _converted(path, key, value, kind)
        except click.BadParameter as error:
            raise UsageError(
                f"{path} has a bad value for {within}{key}: {error.message}"
            ) from error
    return values


def _converted(path: Path, key: str, value: object, kind: click.ParamType) -> Any:
    if key == "lamp" and isinstance(value, dict):
        return kind.convert(value, None, None)
    if isinstance(value, dict) or (isinstance(value, bool) and kind.name != "boolean"):
        raise click.BadParameter("Give a number or a text.")
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    names_file = (key == "model" and text not in SHIPPED) or (key == "source" and is_path(text))
    if names_file or isinstance(kind, click.Path):
        text = str(path.parent.resolve() / Path(text).expanduser())
    return kind.convert(text, None, None)


def _advice(key: str, known: Collection[str]) -> str:
    if key in LAYOUT_KEYS or key in _OTHER_KEYS:
        return "Move it above the first region."
    close = difflib.get_close_matches(key, known, 1)
    return f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."
