"""The figures of docs/tables.md.

python -m benchmarks.tables --data tables/dev.jsonl [--rapidocr PYTHON] [--composed 5] [--turned]

PYTHON belongs to a virtual environment with RapidOCR.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.speed import Peer
from demo.tables import KINDS, Labels, Style, compose, photograph
from edge_runtime.reader import Pipeline, open_pipeline
from edge_runtime.vision.pictures import Picture
from lenet5.documents.scoring import table_pairs
from lenet5.documents.tables.reading import read_tables
from lenet5_common.scoring import comparable

Case = tuple[str, np.ndarray, Labels]  # Its group, its picture and what it says.
_CAMERAS = {
    "Tilted by 12°": Style(tilt=12),
    "In perspective": Style(perspective=0.22, tilt=-5),
    "Curled": Style(curl=0.02, tilt=2),
}
_ROUNDS = 3


def _counts(pipeline: Pipeline, picture: np.ndarray, labels: Labels) -> Counter[str]:
    """Score the table that fits the labels best, as `evaluate` does."""
    found = []
    for table in [*read_tables(pipeline, Picture(picture)), None]:
        counts = Counter[str]()
        for _, label, cell in table_pairs(labels, table):
            right = bool(cell and label and comparable([cell.best]) == comparable([label]))
            sure = bool(cell and cell.sure and (label or cell.text))
            outcomes = {"right": right, "sure": sure and right, "wrong": sure and not right}
            counts.update({"cells": 1, **outcomes} if label else {"others": 1, "false": sure})
        found.append(counts)
    return max(found, key=lambda counts: counts["right"])


def accuracy(pipeline: Pipeline, cases: Iterable[Case]) -> None:
    groups = defaultdict[str, Counter[str]](Counter)
    for group, picture, labels in cases:
        groups[group] += _counts(pipeline, picture, labels)
    click.echo("| | Numbers | Right and in place | Sure and right | Sure and wrong | False |")
    for group, counts in groups.items():
        shares = (
            f"{100 * counts[key] / counts['cells']:.1f}" for key in ("right", "sure", "wrong")
        )
        false = f"{counts['false']} of {counts['others']}"
        click.echo(f"| {group} | {counts['cells']} | {' | '.join(shares)} | {false} |")


def speed(pipeline: Pipeline, files: list[Path], rapidocr: str) -> None:
    """One thread each, turn about, on decoded pictures."""
    cv2.setNumThreads(1)
    peer, times = Peer(rapidocr, "rapidocr"), []
    peer.time(str(min(files, key=lambda file: file.stat().st_size)))  # It loads its models.

    def ours(frame: np.ndarray) -> float:
        started = time.thread_time()
        read_tables(pipeline, Picture(frame))
        return time.thread_time() - started

    click.echo("| CPU seconds | Ours | RapidOCR | Ratio |")
    for file in files:
        frame = np.asarray(cv2.imread(str(file)))
        times.append(
            (float(np.median([ours(frame) for _ in range(_ROUNDS)])), peer.time(str(file)))
        )
    for name, (own, other) in zip(
        [*(f.name for f in files), "Mean"], [*times, np.mean(times, 0)], strict=True
    ):
        click.echo(f"| {name} | {own:.3f} | {other:.2f} | {other / own:.1f} |")


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Labelled tables.")
@click.option("--model", default="camera")
@click.option("--rapidocr", help="Also time pages beside RapidOCR, in this Python.")
@click.option("--every", default=5, help="Time one page in so many.")
@click.option("--turned", is_flag=True, help="Also read them through a simulated camera.")
@click.option("--composed", default=0, help="Also read this many composed tables of each kind.")
def main(
    data: Path | None, model: str, rapidocr: str | None, every: int, turned: bool, composed: int
) -> None:
    pipeline, cases = open_pipeline(model), list[Case]()
    rows = [json.loads(line) for line in data.read_text().splitlines()] if data else []
    files = [data.parent / row["file"] for row in rows if data]
    for file, row in zip(files, rows, strict=True):
        group = "Mark sheets" if file.name.startswith("marks") else "Photos"
        cases.append((group, Picture(file).decode(1), row["table"]))
    cases += [
        (f"Both, {name.lower()}", photograph(picture, style, np.random.default_rng(0)), labels)
        for name, style in _CAMERAS.items()
        for _, picture, labels in cases * turned
    ]
    cases += [
        (f"Synthetic, of {len(KINDS)} kinds", *compose(style, 100 + seed))
        for style in KINDS.values()
        for seed in range(composed)
    ]
    accuracy(pipeline, cases)
    if rapidocr:
        speed(pipeline, files[::every], rapidocr)


if __name__ == "__main__":
    main()
