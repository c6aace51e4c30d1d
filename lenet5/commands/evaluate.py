import json
import sys
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from edge_runtime import data
from edge_runtime.reader import open_pipeline
from edge_runtime.scoring import Result, comparable, read_all, summarise
from edge_runtime.vision.box import Box
from lenet5 import drawing, lost_zeros
from lenet5.commands.common import print_table, reading_options
from lenet5.commands.read import Album

_SHARES = {
    "exact": "Exact",
    "sure_right": "Sure and right",
    "sure_wrong": "Sure and wrong",
    "character_error": "Character error",
}


@click.command()
@click.argument("path")
@reading_options
@click.option(
    "--ignore", default="", metavar="CHARS", help="Leave these out of labels and readings."
)
def evaluate(
    path: str, ignore: str, roi: Box | None, as_json: bool, annotate: str | None, **options: Any
) -> None:
    """Score the reader on labelled pictures, and list its failures."""
    pipeline, samples = open_pipeline(**options), data.load(path, "test")
    count = len(samples.labels if isinstance(samples, data.Glyphs) else samples)
    results = list(
        tqdm(read_all(pipeline, samples, ignore, roi), total=count, leave=False, disable=None)
    )
    if annotate:
        album = Album(annotate)
        for index, result in enumerate(results):
            source = (
                samples.images[index] if isinstance(samples, data.Glyphs) else Path(result.source)
            )
            if not result.error:
                album.save(result.source, "annotated", drawing.annotated(source, result.lines))
    summary = summarise(results)
    if as_json:
        click.echo(json.dumps(summary))
    else:
        _print(summary)
    _warn_of_foreign_labels(results, pipeline.manifest.labels)
    if not isinstance(samples, data.Glyphs):
        _warn_of_lost_zeros(samples, results)
    errors = [result.error for result in results if result.error]
    for error in errors:
        click.echo(f"Error: {error}", err=True)
    sys.exit(int(bool(errors)))


def _warn_of_foreign_labels(results: list[Result], labels: tuple[str, ...]) -> None:
    if foreign := [result for result in results if set(result.label) - set(labels)]:
        click.echo(
            f"Warning: the model reads only '{''.join(labels)}', so {len(foreign)} of the labels "
            f"cannot be met, such as '{foreign[0].label}' of {foreign[0].source}. "
            "Correct them, or use --ignore.",
            err=True,
        )


def _warn_of_lost_zeros(rows: list[data.Row], results: list[Result]) -> None:
    pairs = [  # Not the results' own, from which --ignore may have taken the point.
        (comparable(row.lines), comparable(line.best for line in result.lines))
        for row, result in zip(rows, results, strict=True)
    ]
    if words := lost_zeros.complaint(pairs, [row.where for row in rows]):
        click.echo(f"Warning: {words}", err=True)


def _print(summary: dict[str, Any]) -> None:
    if failures := summary["failures"]:
        rows = [[f["source"], f["label"], f["best"], f["text"]] for f in failures]
        print_table([["Failed", "Label", "Best", "Text"], *rows])
        click.echo()
    rows = [["Pictures with digits", summary["pictures"]]]
    rows += [
        [title, f"{summary[key]}%"] for key, title in _SHARES.items() if summary[key] is not None
    ]
    if summary["empty_pictures"]:
        rows.append(
            [
                "False readings",
                f"{summary['false_readings']} on {summary['empty_pictures']} empty pictures",
            ]
        )
    print_table(rows)
