"""What several commands share: options, tables, and the way to the desktop's code."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from statistics import median_high
from typing import Any

import click

from edge_runtime.engines import ENGINES
from edge_runtime.errors import MissingError
from edge_runtime.model.folder import DEFAULT_MODEL
from edge_runtime.number import MOST_DECIMALS
from edge_runtime.vision.box import Box

_MOST_PADDING = 30  # Of a typical cell. One very long cell must not stretch every row.


def number(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not least <= (value := float(text)) <= most:  # Unlike FloatRange, this refuses nan.
            raise ValueError(f"Give a number from {least:g} to {most:g}.")
        return value

    return parse


def _limit(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return int(text) if text.lstrip("-").isdecimal() else value  # A long int stays exact.
    raise ValueError("Give a number, such as 0 or -12.5.")


def roi(text: str) -> Box:
    with suppress(ValueError, TypeError):
        box = text if isinstance(text, Box) else Box(*map(int, text.split(",")))
        if min(box) >= 0 and box.area:
            return box
    raise ValueError("Give X,Y,W,H in pixels from the top left, such as 40,60,320,80.")


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


model_option = click.option(
    "--model", default=DEFAULT_MODEL, show_default=True, help="A shipped name or a model folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
reading_options = _together(
    model_option,
    click.option(
        "--engine", type=click.Choice(["auto", *ENGINES]), default="auto", show_default=True
    ),
    click.option("--roi", type=roi, metavar="X,Y,W,H", help="Read only this region."),
    click.option(
        "--pattern", metavar="REGEX", help=r"What each line looks like, such as '\d{1,4}\.\d\d'."
    ),
    click.option("--digits", type=int, metavar="N", help="How many digits each line has."),
    click.option(
        "--decimals",
        type=click.IntRange(0, MOST_DECIMALS),
        metavar="N",
        help="Each number has this many decimal places, whether or not a point is seen.",
    ),
    click.option("--min", type=_limit, metavar="X", help="A smaller number is unsure."),
    click.option("--max", type=_limit, metavar="X", help="A larger number is unsure."),
    click.option(
        "--min-confidence",
        type=number(0, 1),
        metavar="0..1",
        help="From where a reading is sure. Higher gives fewer wrong readings and more ?.",
    ),
    json_option,
    click.option(
        "--annotate",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Save pictures with the reading drawn on.",
    ),
)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    lengths = ([len(str(cell)) for cell in column] for column in zip(*rows, strict=True))
    widths = [min(max(column), median_high(column) + _MOST_PADDING) for column in lengths]
    for row in rows:
        click.echo(
            "  ".join(
                str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )


@contextmanager
def needs_desktop() -> Iterator[None]:
    """Wrap a late import of `training` or `export`, whose packages a device neither has nor needs."""
    try:
        yield
    except ImportError as error:
        raise MissingError(
            f"This needs the desktop packages ({error}). In the lenet5-edge folder, run: "
            "pip install '.[desktop]'"
        ) from error
