"""What several commands share: options, tables, and the way to the desktop's code."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median_high
from typing import Any

import click
from click.core import ParameterSource

from edge_runtime.engines import ENGINES
from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL
from lenet5.config import LAYOUT_KEYS, read_config
from lenet5.keys import TYPES, flag_of, listener
from lenet5.keys import number as number
from lenet5.region import Layout

_MOST_PADDING = 30  # Of a typical cell. One very long cell must not stretch every row.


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
decimal_comma_option = click.option(
    "--decimal-comma", is_flag=True, help="In a CSV sheet, write 2,5 and part the cells with ;."
)


def layout_option(key: str, metavar: str | None, help: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(flag_of(key), type=TYPES[key], metavar=metavar, help=help, **more)


reading_options = _together(
    click.option(
        "--config",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE.toml",
        help="These options, and named regions. Flags override it.",
    ),
    layout_option(
        "roi", "X,Y,W,H", "Read only this region. Several are named roi1, roi2...", multiple=True
    ),
    layout_option("rotate", "DEGREES", "Turn each picture clockwise."),
    layout_option("reference", "PICTURE", "Align each picture to this. Regions are in its pixels."),
    model_option,
    click.option(
        "--engine", type=click.Choice(["auto", *ENGINES]), default="auto", show_default=True
    ),
    layout_option("pattern", "REGEX", r"What each line looks like, such as '\d{1,4}\.\d\d'."),
    layout_option("digits", "N", "How many digits each line has."),
    layout_option(
        "decimals", "N", "Each number has this many decimal places, whether or not a point is seen."
    ),
    layout_option("min", "X", "A smaller number is unsure."),
    layout_option("max", "X", "A larger number is unsure."),
    layout_option(
        "min_confidence",
        "0..1",
        "From where a reading is sure. Higher gives fewer wrong readings and more ?.",
    ),
    layout_option("boxes", "N", "A region has this many printed boxes, one for each character."),
    layout_option("table", None, "Find tables, and read them cell by cell.", is_flag=True),
    click.option(
        "--check",
        "checks",
        multiple=True,
        metavar="RULE",
        help="What the regions' numbers must meet, such as 'total == paid + owed'.",
    ),
    layout_option("unit", "TEXT", "The number's unit, such as kWh."),
)
layout_options = _together(
    reading_options,
    json_option,
    click.option(
        "--annotate",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Save pictures with the reading drawn on.",
    ),
)


def serving_options(port: str | None) -> Callable[[Any], Any]:
    return _together(
        click.option(
            "--serve",
            type=listener,
            default=port,
            show_default=True,
            metavar="[HOST:]PORT",
            help="Serve the page.",
        ),
        click.option(
            "--token",
            envvar="LENET5_TOKEN",
            show_envvar=True,
            help="Needed to serve beyond loopback.",
        ),
    )


def _given(options: dict[str, Any]) -> dict[str, Any]:
    source = click.get_current_context().get_parameter_source
    return {k: value for k, value in options.items() if source(k) is not ParameterSource.DEFAULT}


def layout_flags(options: dict[str, Any]) -> dict[str, Any]:
    """Return those of the running command's options that override its config's layout."""
    return {name: value for name, value in _given(options).items() if name in LAYOUT_KEYS}


def configured(options: dict[str, Any]) -> tuple[Layout, dict[str, Any]]:
    """Return the running command's layout, and its other options, with `--config` read in.

    A flag wins over the environment, and that over the file.
    """
    context, given, config = click.get_current_context(), _given(options), options["config"]
    if config and not config.exists():
        if not (options.get("serve") and config.parent.is_dir()):
            raise UsageError(f"The config {config} does not exist. Check the path.")
        logging.getLogger("lenet5").info("%s is new. Save on the page creates it.", config)
        config = None
    rest = {name: value for name, value in options.items() if name not in LAYOUT_KEYS}
    others = {
        parameter.opts[0].lstrip("-").replace("-", "_"): parameter
        for parameter in context.command.params
        if parameter.name in rest and parameter.name not in given
    }
    types = {key: parameter.type for key, parameter in others.items()}
    layout, stored = read_config(config, layout_flags(options), types)
    return layout, rest | {str(others[key].name): value for key, value in stored.items()}


def check_writable(out: Path | None) -> None:
    if out and not os.access(out.resolve().parent, os.W_OK):
        raise UsageError(f"Cannot write {out}: its folder is missing or locked. Check the path.")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    lengths = ([len(str(cell)) for cell in column] for column in zip(*rows, strict=True))
    widths = [min(max(column), median_high(column) + _MOST_PADDING) for column in lengths]
    for row in rows:
        click.echo(
            "  ".join(
                str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )
