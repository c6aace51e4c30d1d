import json

import click

from edge_runtime.model.folder import open_model
from lenet5.commands.common import json_option, model_option, print_table
from lenet5.device.speed import BATCH, LINE_WIDTH, measure
from lenet5.device.system import this_system


@click.command()
@model_option
@json_option
def bench(model: str, as_json: bool) -> None:
    """Measure this machine: each engine, a frame's stages, start-up and memory."""
    found = {"board": this_system().board, "model": model, **measure(open_model(model))}
    if as_json:
        click.echo(json.dumps(found))
        return
    click.echo(f"{model} on {found['board']}, one thread.\n")
    head = [
        "Engine",
        "Kernels",
        "One digit, us",
        f"{BATCH} digits, us",
        f"Line of {LINE_WIDTH}, us",
    ]
    print_table([head, *(list(row.values()) for row in found["engines"])])
    stages = {key.removesuffix("_ms"): value for key, value in found["frame"].items()}
    click.echo(f"\nA 640x480 JPEG with the {stages.pop('engine')} engine, in ms:")
    print_table([list(stages), list(stages.values())])
    click.echo(
        f"\nStart to first reading: {found['start_seconds']} s. Peak memory: {found['peak_megabytes']} MB."
    )
