"""The TOML file of `--config`. Its keys are the command's options, and are checked as those are."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import click

from edge_runtime import atomic
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import SHIPPED
from edge_runtime.watch.sources import is_path
from lenet5.watch.settings import REGION_KEYS, Aim, Region

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What Home Assistant allows in a topic's ids.


def read_config(
    path: Path, options: Mapping[str, click.Parameter]
) -> tuple[dict[str, Any], list[Region]]:
    """Return the values by their parameters' names, and the named regions."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not TOML: {error}. Put a pattern in 'single quotes'."
        ) from error
    regions = table.pop("regions", {})
    if not isinstance(regions, dict) or not all(isinstance(r, dict) for r in regions.values()):
        raise UsageError(f"{path}: give each region a table of its own, such as [regions.price].")
    if regions and "roi" in table:
        raise UsageError(f"{path} has both roi and regions. Move roi into a region.")
    named = []
    for name, own in regions.items():
        if not NAME.fullmatch(name):
            raise UsageError(f"{path}: the region's name {name!r} may hold only a-z, 0-9, _ and -.")
        allowed = {key: options[key] for key in REGION_KEYS}
        named.append(Region(name, **_checked(path, f"regions.{name}.", own, allowed)))
    return _checked(path, "", table, options), named


def _checked(
    path: Path, within: str, table: dict, options: Mapping[str, click.Parameter]
) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in options:
            raise UsageError(f"{path} has the unknown key {within}{key}. {_advice(key, options)}")
        option = options[key]
        if isinstance(value, dict) or (isinstance(value, bool) and option.type.name != "boolean"):
            raise UsageError(f"{path} has a bad value for {within}{key}. Give a number or a text.")
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        names_file = (key == "model" and text not in SHIPPED) or (key == "source" and is_path(text))
        if names_file or isinstance(option.type, click.Path):
            text = str(path.parent.resolve() / Path(text).expanduser())
        try:
            values[str(option.name)] = option.type.convert(text, option, None)
        except click.BadParameter as error:
            raise UsageError(
                f"{path} has a bad value for {within}{key}: {error.message}"
            ) from error
    return values


def _advice(key: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(key, known, 1)
    return f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."


def save_aim(path: Path, aim: Aim) -> None:
    """Write the turn and the regions' boxes. The file's other keys and its comments stay."""
    import tomlkit

    try:
        document: Any = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        document["rotate"] = int(aim.rotate) if aim.rotate % 1 == 0 else aim.rotate
        for region in aim.regions:
            if region.name is None and "regions" in document:
                raise Lenet5Error(f"--roi overrides the regions in {path}. Start without it.")
            table = document if region.name is None else document["regions"][region.name]
            size = region.roi and region.roi_frame
            place = {
                "roi": region.roi and list(region.roi),
                "roi_frame": size and "{}x{}".format(*size),
            }
            for key, value in place.items():
                if value:
                    table[key] = value
                elif key in table:
                    del table[key]
    except (ValueError, KeyError) as error:
        raise Lenet5Error(
            f"{path} was edited since the start. Restart, then save again."
        ) from error
    atomic.write_file(path, tomlkit.dumps(document).encode())
