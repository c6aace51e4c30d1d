from pathlib import Path

import click

from edge_runtime.model.folder import is_finder
from lenet5.commands.common import number
from lenet5.desktop import needs_desktop


@click.command()
@click.argument("source", metavar="RUN_OR_MODEL")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="FOLDER")
@click.option(
    "--data", multiple=True, metavar="PATH", help="Calibrate on this, not on the run's own inputs."
)
@click.option(
    "--min-confidence",
    type=number(0, 1),
    metavar="0..1",
    help="Store this as the model's threshold for a sure reading.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier model folder.")
def export(
    source: str, out: Path, data: tuple[str, ...], min_confidence: float | None, overwrite: bool
) -> None:
    """Write a model folder: int8 TFLite and ONNX."""
    with needs_desktop():
        from export.model_folder import export_model

    export_model(source, out, data, overwrite, min_confidence)
    click.echo(out)
    if not is_finder(out):
        click.echo(f"Next: lenet5 verify {out.resolve()}", err=True)
