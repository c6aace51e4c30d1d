import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.reader import open_pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5 import drawing
from lenet5.commands.common import reading_options


class Album:
    """Saves pictures in a folder. Two sources with one name get two files."""

    def __init__(self, folder: str) -> None:
        self._folder, self._used = Path(folder), Counter[str]()
        self._folder.mkdir(parents=True, exist_ok=True)

    def save(self, source: str, kind: str, picture: np.ndarray) -> None:
        name = f"{Path(source).stem[:100]}.{kind}"
        self._used[name.lower()] += 1
        name += f".{self._used[name.lower()]}" * (self._used[name.lower()] > 1)
        (self._folder / f"{name}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())


@click.command()
@click.argument("pictures", nargs=-1, required=True, metavar="PICTURE...")
@reading_options
@click.option(
    "--debug",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Save each stage: ink, lines, what the network saw.",
)
def read(
    pictures: tuple[str, ...],
    roi: Box | None,
    as_json: bool,
    annotate: str | None,
    debug: str | None,
    **options: Any,
) -> None:
    """Read the numbers in pictures. A ? stands for a doubtful digit."""
    pipeline, failed = open_pipeline(**options), False
    annotations, stages = (Album(folder) if folder else None for folder in (annotate, debug))
    for source in pictures:
        try:
            trace = pipeline.trace(Picture(source), roi)
        except Lenet5Error as error:
            failed = True
            click.echo(f"Error: {error}", err=True)
            if as_json:
                click.echo(json.dumps({"source": source, "error": str(error)}))
            continue
        reading = pipeline.numbers.apply(trace.reading)
        name = f"{click.format_filename(source)}: " * (len(pictures) > 1)
        if as_json:
            click.echo(json.dumps({"source": source, **reading.to_dict()}))
        elif not reading.lines:
            click.echo(f"No number found in {click.format_filename(source)}.", err=True)
        else:
            click.echo("\n".join(name + line.text for line in reading.lines))
        for advice in filter(None, map(pipeline.numbers.advice, reading.lines)):
            click.echo(name + advice, err=True)
        if annotations:
            annotations.save(source, "annotated", drawing.annotated(Path(source), reading.lines))
        if stages:
            for kind, picture in drawing.stages(Picture(source), trace):
                stages.save(source, kind, picture)
    sys.exit(int(failed))
