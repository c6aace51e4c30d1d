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
@click.option(
    "--labels", metavar="A,B,...", help="A .keras file's classes, in the order of its outputs."
)
@click.option(
    "--c", "c", is_flag=True, help="Add the network as one C file, for a microcontroller."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier model folder.")
def export(
    source: str,
    out: Path,
    data: tuple[str, ...],
    min_confidence: float | None,
    labels: str | None,
    c: bool,
    overwrite: bool,
) -> None:
    """Write a model folder, int8 TFLite and ONNX, from a run, a model or a .keras file."""
    with needs_desktop():
        from export.model_folder import export_model

    names = None if labels is None else [name.strip() for name in labels.split(",")]
    export_model(source, out, data, overwrite, min_confidence, c, names)
    click.echo(out)
    if not is_finder(out):
        click.echo(f"Next: lenet5 verify {out.resolve()}", err=True)
