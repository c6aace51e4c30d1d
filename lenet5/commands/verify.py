import json
import sys
from pathlib import Path

import click

from edge_runtime.model.folder import DEFAULT_MODEL, open_model
from edge_runtime.parity.diagnosis import diagnose
from edge_runtime.parity.table import engine_rows
from edge_runtime.parity.verify import Report, verify_recorded
from lenet5.commands.common import json_option, print_table
from lenet5.desktop import needs_desktop


@click.command()
@click.argument("model", default=DEFAULT_MODEL)
@click.option("--data", multiple=True, metavar="PATH", help="Compare on its test split (desktop).")
@json_option
@click.option(
    "--report",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Write a page with plots (desktop).",
)
def verify(model: str, data: tuple[str, ...], as_json: bool, page: Path | None) -> None:
    """Check every engine here against the float model."""
    folder = open_model(model)
    if data or page:
        with needs_desktop():
            from export.verification import verify_on_data

        report = verify_on_data(folder, data, page)
    else:
        report = verify_recorded(folder)
    if as_json:
        click.echo(json.dumps(report.to_dict()))
    else:
        _print(report)
    sys.exit(0 if report.ok else 1)


def _print(report: Report) -> None:
    click.echo(f"{report.model} on {report.inputs}; all checksums match.")
    click.echo(", ".join(f"{name} {version}" for name, version in report.versions.items()) + "\n")
    print_table(engine_rows(report))
    if report.layers:
        click.echo()
        titles = {
            "layer": "RMS error in int8 steps",
            "error": "with the layers below",
            "own_error": "its own",
        }
        print_table(
            [[title, *(row[key] for row in report.layers)] for key, title in titles.items()]
        )
    click.echo(
        f"\nThe reader agrees with the desktop on {report.pictures_agreeing} of {report.pictures} pictures."
    )
    click.echo(f"The finder differs from its Keras model by at most {report.finder_error:.2f}.")
    for note in report.advice:
        click.echo(
            f"Advice: {note} Another version of the reader recorded it, so export the model again."
        )
    for reason in report.absent:
        click.echo(f"Not run: {reason}")
    for failure in report.failures:
        click.echo(f"FAILED: {failure}")
    for cause, remedy in diagnose(report):
        click.echo(f"\n{cause}\n{remedy}")
    if report.ok:
        click.echo("Passed.")
