from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from lenet5.commands.common import number
from lenet5.config import read_config
from lenet5.desktop import needs_desktop
from lenet5.documents.cutouts import cut_out
from lenet5.keys import EXISTING_FILE
from lenet5.label_checks import check_labels


@click.command()
@click.option(
    "--recipe",
    required=True,
    type=click.Choice(
        ["paper", "paper-distorted", "modern", "camera", "display", "dial", "pictures", "finder"]
    ),
)
@click.option(
    "--data", multiple=True, metavar="PATH", help="May be repeated. The default downloads MNIST."
)
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="RUN")
@click.option("--init", metavar="MODEL", help="Start from this model or run.")
@click.option(
    "--config",
    type=EXISTING_FILE,
    metavar="FILE.toml",
    help="The form that labelled regions belong to.",
)
@click.option("--warm-start", metavar="MODEL", help="Begin a full run with these weights.")
@click.option(
    "--calibrate-on",
    multiple=True,
    metavar="PATH",
    help="Fit the confidence to these labelled pictures. May be repeated.",
)
@click.option("--epochs", type=click.IntRange(1))
@click.option("--seed", type=click.IntRange(0))
@click.option("--loss", type=click.Choice(["mse", "map"]), help="The paper's eq. 8 or eq. 9.")
@click.option(
    "--rubbish", type=number(0, 1e4), metavar="J", help="The constant j of eq. 9, as a distance."
)
@click.option("--prototypes", type=click.Choice(["fixed", "trainable"]))
@click.option("--weight-decay", type=number(0, 1e4), metavar="X")
@click.option(
    "--distortions",
    metavar="NAMES",
    help="For pictures: any of shift, scale, tilt, light, blur, cover (together: usual, the default), "
    "mirror, flip, rotate; or none.",
)
@click.option("--resume", is_flag=True, help="Go on with the unfinished run of the same command.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier run.")
@click.option(
    "--trust-labels", is_flag=True, help="Train even if the labels or pictures seem wrong."
)
def train(
    recipe: str,
    out: Path,
    resume: bool,
    overwrite: bool,
    trust_labels: bool,
    config: Path | None,
    **options: Any,
) -> None:
    """Train a float model, on a desktop."""
    with needs_desktop():
        from training import run
        from training.settings import settings_for

    settings = settings_for(recipe, **options)
    if settings.fine_tunes:
        settings = replace(settings, data=cut_out(settings.data, read_config(config)[0], out))
    if settings.fine_tunes and settings.init and not (resume or trust_labels):
        check_labels(settings.data, settings.init)
    outcome = run.train(settings, out, resume, overwrite)
    click.echo(outcome.summary)
    click.echo(f"Next: lenet5 export {out} --out FOLDER", err=True)
