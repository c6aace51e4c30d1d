"""What the keys of a layout take. A flag and a config file are checked by the same type."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from edge_runtime.errors import UsageError
from edge_runtime.number import MOST_DECIMALS
from edge_runtime.recognise.dials import Dial
from edge_runtime.vision.box import Box

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What Home Assistant allows in a topic's ids.
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_STATE_CLASSES = ["measurement", "measurement_angle", "total", "total_increasing"]
_MOST_DIALS = 8
_NO_NUMBERS = ("date", "enum", "timestamp", "uptime")  # Of Home Assistant's device classes.


def flag_of(key: str) -> str:
    return "--check" if key == "checks" else "--" + key.replace("_", "-")


def listener(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise ValueError("Give a port, or an address and a port, such as 8080 or 0.0.0.0:8080.")
    return host.strip("[]") or "127.0.0.1", int(port)


def number(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not least <= (value := float(text)) <= most:  # Unlike FloatRange, this refuses nan.
            raise ValueError(f"Give a number from {least:g} to {most:g}.")
        return value

    return parse


def roi(text: str) -> Box:
    with suppress(ValueError, TypeError):
        box = text if isinstance(text, Box) else Box(*map(int, text.split(",")))
        if min(box) >= 0 and box.area:
            return box
    raise ValueError("Give X,Y,W,H in pixels from the top left, such as 40,60,320,80.")


def size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9]\d{1,4})[x×,]([1-9]\d{1,4})", text.lower())):
        raise ValueError("Give a width and a height, such as 640x480.")
    return int(found[1]), int(found[2])


def decimal_text(typed: str) -> str:
    """Return a number that was typed with a decimal comma as one with a point."""
    if re.fullmatch(r"\s*-?[1-9][0-9]{0,2},[0-9]{3}\s*", typed):
        raise UsageError(
            f"{typed} can mean two numbers. Use a point for decimals, and no other mark."
        )
    return typed.strip().replace(",", ".")


def _limit(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return int(text) if text.lstrip("-").isdecimal() else value  # A long int stays exact.
    raise ValueError("Give a number, such as 0 or -12.5.")


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text)) < math.inf:
            return value
    raise ValueError("Give the most that the number changes in an hour, such as 6 or 0.5.")


def _unit(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise click.BadParameter("Give a unit, such as kWh.")
    if text in ("m3", "ft3"):
        raise click.BadParameter(f"Home Assistant knows it only as {text[:-1]}³.")
    return text.strip()


def _device_class(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text) or text in _NO_NUMBERS:
        raise click.BadParameter(
            "Give one of Home Assistant's classes for a number, such as gas or energy."
        )
    return text


def _dials(value: object) -> tuple[Dial, ...]:
    advice = "Give a list such as [{ roi = [452, 201, 116, 116], counterclockwise = true }]."
    if not isinstance(value, list) or len(value) > _MOST_DIALS:
        raise click.BadParameter(f"{advice} It may hold {_MOST_DIALS} dials.")
    try:
        dials = [Dial(**one) for one in value]
        boxes = [roi(",".join(map(str, dial.roi))) for dial in dials]
    except (TypeError, ValueError) as error:
        raise click.BadParameter(advice) from error
    if not all(isinstance(dial.counterclockwise, bool) for dial in dials):
        raise click.BadParameter(advice)
    return tuple(dial._replace(roi=box) for dial, box in zip(dials, boxes, strict=True))


def _when(value: object) -> tuple[tuple[str, str], ...]:
    texts = value.values() if isinstance(value, dict) else [None]
    if not all(isinstance(text, str) and re.search("[0-9]", text) for text in texts):
        raise click.BadParameter('Give a region and its digits, such as { code = "1.8.0" }.')
    return tuple(dict(value).items())  # type: ignore[call-overload]


# These keys have no flag, and take TOML's lists and tables as they are.
NESTED: dict[str, Callable[[object], object]] = {"dials": _dials, "when": _when}
COLUMN_TYPES: dict[str, click.ParamType] = {"at": click.IntRange(1, 1000), "words": click.BOOL}
TYPES: dict[str, click.ParamType] = {
    key: click.types.convert_type(kind)
    for key, kind in {
        "rotate": number(-360, 360),
        "reference": EXISTING_FILE,
        "roi": roi,
        "roi_frame": size,
        "model": str,
        "min_confidence": number(0, 1),
        "pattern": str,
        "digits": int,
        "decimals": click.IntRange(0, MOST_DECIMALS),
        "min": _limit,
        "max": _limit,
        "boxes": click.IntRange(1, 100),
        "table": bool,
        "unit": _unit,
        "device_class": _device_class,
        "state_class": click.Choice(_STATE_CLASSES),
        "max_rate": _rate,
        "start": _limit,
    }.items()
}
