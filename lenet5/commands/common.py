"""What several commands share: options, tables, and the way to the desktop's code."""

from collections.abc import Callable, Sequence
from statistics import median_high
from typing import Any

import click
from click.core import ParameterSource

from edge_runtime.engines import ENGINES
from edge_runtime.model.folder import DEFAULT_MODEL
from lenet5.config import LAYOUT_KEYS, read_config
from lenet5.keys import EXISTING_FILE, TYPES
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


def layout_option(key: str, metavar: str | None, help: str, **more: Any) -> Callable[[Any], Any]:
    flag = "--" + key.replace("_", "-")
    return click.option(flag, type=TYPES[key], metavar=metavar, help=help, **more)


layout_options = _together(
    click.option(
        "--config",
        type=EXISTING_FILE,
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
    json_option,
    click.option(
        "--annotate",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Save pictures with the reading drawn on.",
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


def configured(options: dict[str, Any]) -> tuple[Layout, dict[str, Any]]:
    """Return the running command's layout, and its other options, with `--config` read in.

    A flag wins over the environment, and that over the file.
    """
    context = click.get_current_context()
    given = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    rest = {name: value for name, value in options.items() if name not in LAYOUT_KEYS}
    others = {
        parameter.opts[0].lstrip("-").replace("-", "_"): parameter
        for parameter in context.command.params
        if parameter.name in rest and parameter.name not in given
    }
    flags = {name: value for name, value in given.items() if name not in rest}
    types = {key: parameter.type for key, parameter in others.items()}
    layout, stored = read_config(options["config"], flags, types)
    return layout, rest | {str(others[key].name): value for key, value in stored.items()}


def print_table(rows: Sequence[Sequence[object]]) -> None:
    lengths = ([len(str(cell)) for cell in column] for column in zip(*rows, strict=True))
    widths = [min(max(column), median_high(column) + _MOST_PADDING) for column in lengths]
    for row in rows:
        click.echo(
            "  ".join(
                str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )
