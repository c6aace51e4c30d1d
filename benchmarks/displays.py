"""The `display` model on real displays: as shipped, after fine-tuning, and timed beside RapidOCR.

python -m benchmarks.displays --data FOLDER [--fine-tune] [--rapidocr PYTHON]

docs/displays.md says what the folder holds.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cv2
import numpy as np

from benchmarks.speed import Peer
from edge_runtime.reader import Pipeline, open_pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5_common.scoring import Result, compare, summarise

Rows = list[dict[str, Any]]

# Title: file, and the kinds that are taken from it.
SETS = {
    "LED and LCD": ("dev", ("led", "lcd")),
    "Drums": ("dev", ("drum",)),
    "Fuel pump": ("fuel", ()),
    "Fuel pump, whole photos": ("fuel-whole", ()),
    "Single digits of meters": ("meter-digits", ()),
}
HARD = {"Electricity meters": "electricity", "Gas meter": "gas-meter"}
_ROUNDS = 3


def rows_of(folder: Path, name: str, kinds: Sequence[str] = ()) -> Rows:
    rows = map(json.loads, (folder / f"{name}.jsonl").read_text().splitlines())
    return [
        {**row, "file": folder / row["file"]} for row in rows if not kinds or row["kind"] in kinds
    ]


def results_of(pipeline: Pipeline, rows: Rows, ignore: str = "") -> list[Result]:
    readings = (pipeline.read(Picture(row["file"]), row.get("roi")) for row in rows)
    return [
        compare(str(row["file"]), row["lines"], one, ignore)
        for row, one in zip(rows, readings, strict=True)
    ]


def _echo(title: str, results: list[Result]) -> None:
    score = summarise(results)
    shares = " | ".join(f"{score[key]:.1f}" for key in ("exact", "sure_right", "sure_wrong"))
    false = f"{score['false_readings']} of {score['empty_pictures']}" * bool(
        score["empty_pictures"]
    )
    click.echo(f"| {title} | {score['pictures']} | {shares} | {false} |")


def _pipeline(model: str | Path, rows: Rows) -> Pipeline:
    """A region that leaves out a counter's red drums needs the count of the others."""
    return open_pipeline(model, digits=len(rows[0]["lines"][0]) if "roi" in rows[0] else None)


def fine_tuned(model: str, rows: Rows, scratch: Path) -> Path:
    from export.model_folder import export_model
    from training.run import train
    from training.settings import settings_for

    with (scratch / "train.jsonl").open("w") as listing:
        for number, row in enumerate(rows):
            picture = Picture(row["file"])
            cv2.imwrite(
                str(scratch / f"{number}.png"), picture.grey(Box(*row.get("roi", picture.box)), 1)
            )
            print(json.dumps({"file": f"{number}.png", "lines": row["lines"]}), file=listing)
    train(settings_for("display", init=model, data=(listing.name,)), scratch / "run")
    export_model(str(scratch / "run"), scratch / "model")
    return scratch / "model"


def speed(model: str, files: list[str], rapidocr: str) -> None:
    peers = {
        "lenet5-edge": Peer(sys.executable, "reader", model),
        "RapidOCR's recogniser": Peer(rapidocr, "rapidocr", "recogniser"),
    }
    rounds = [
        [[peer.time(file) for file in files] for peer in peers.values()] for _ in range(_ROUNDS)
    ]
    click.echo("\n| Reader | Median, ms | Mean, ms | Slowest, ms |")
    for name, times in zip(peers, 1e3 * np.median(rounds, 0), strict=True):
        click.echo(f"| {name} | {np.median(times):.2f} | {times.mean():.2f} | {times.max():.2f} |")


@click.command()
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="display")
@click.option(
    "--fine-tune", is_flag=True, help="Train on each hard set's first half, and test on its second."
)
@click.option("--rapidocr", metavar="PYTHON", help="Of a virtual environment with RapidOCR.")
def main(data: Path, model: str, fine_tune: bool, rapidocr: str | None) -> None:
    click.echo("| Set | Pictures | Exact | Sure and right | Sure and wrong | False readings |")
    together, pipeline = list[Result](), open_pipeline(model)
    for title, (name, kinds) in SETS.items():
        _echo(title, results := results_of(pipeline, rows_of(data, name, kinds)))
        together += results
    _echo("These together", together)
    for title, name in HARD.items():
        rows = rows_of(data, name)
        _echo(title, results_of(shipped := _pipeline(model, rows), rows))
        if fine_tune:
            half = len(rows) // 2
            with TemporaryDirectory() as scratch:
                tuned = _pipeline(fine_tuned(model, rows[:half], Path(scratch)), rows)
                for ignore in ("", ".") if any("." in row["lines"][0] for row in rows) else ("",):
                    name = f"{title}, second half" + ", points ignored" * bool(ignore)
                    _echo(name, results_of(shipped, rows[half:], ignore))
                    _echo(
                        "The same, fine-tuned on the first", results_of(tuned, rows[half:], ignore)
                    )
    if rapidocr:
        speed(model, [str(row["file"]) for row in rows_of(data, "dev")], rapidocr)


if __name__ == "__main__":
    main()
