from pathlib import Path

import click

from edge_runtime.commands.common import desktop


@click.command()
@click.argument("source", metavar="RUN_OR_MODEL")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="FOLDER")
@click.option(
    "--data", multiple=True, metavar="PATH", help="Calibrate on this, not on the run's own inputs."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier model folder.")
def export(source: str, out: Path, data: tuple[str, ...], overwrite: bool) -> None:
    """Write a model folder: int8 TFLite and ONNX."""
    desktop("export")(source, out, data, overwrite)
    click.echo(out)
    click.echo(f"Next: lenet5 verify {out.resolve()}", err=True)
