"""The reader on real pictures, and the trade between misses and wrong readings.

python -m benchmarks.accuracy --data FOLDER --plot docs/images/curve.png

docs/accuracy.md says what the folder holds.
"""

import string
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import cv2
import numpy as np
from matplotlib.figure import Figure

from demo.pages import line_ink, sheet
from edge_runtime.arrays import read_arrays
from edge_runtime.reader import Pipeline, open_pipeline
from edge_runtime.vision.pictures import Picture
from lenet5.service.watcher import unattended_threshold
from lenet5_common import data
from lenet5_common.scoring import Result, compare, read_all, summarise
from training.float_engine import FloatEngine
from training.stored import open_float_model

# Title: file, and characters that its labels leave out.
SETS = {
    "Photos, development": ("photos/dev.jsonl", ""),
    "Photos, test": ("photos/test.jsonl", ""),
    "Cheques": ("cheques/test.jsonl", ".-"),
    "Form cells": ("form-cells/test.jsonl", ""),
    "MNIST": ("mnist", ""),
    "USPS": ("usps.npz", ""),
}
_BINS = (0, 0.5, 0.7, 0.85, 0.95, 1)
LIKE_DIGITS = "OoDQIlJjZzSsGbgq"  # As many people write 0, 1, 2, 5, 6 or 9.


def curve(results: list[Result]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each threshold, from the highest down: the percentages sure and right, and sure and wrong."""
    written = sorted((r for r in results if r.label), key=lambda result: -result.confidence)
    right = np.array([r.right for r in written if r.best])
    thresholds = np.array([r.confidence for r in written if r.best])
    return thresholds, 100 * right.cumsum() / len(written), 100 * (~right).cumsum() / len(written)


def letters(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Draw the pen strokes of each letter that looks like no digit, 48 pixels large."""
    arrays = read_arrays(path)
    strokes = np.split(arrays["points"].astype(float), arrays["stroke_offsets"][1:-1])
    for label, (start, end) in zip(
        arrays["labels"].astype(str), pairwise(arrays["glyph_offsets"]), strict=True
    ):
        if label not in string.digits + LIKE_DIGITS:
            points, paper = np.vstack(strokes[start:end]), np.full((160, 200), 220, np.uint8)
            middle, zoom = (points.min(0) + points.max(0)) / 2, 48 / np.ptp(points, axis=0).max()
            lines = [
                ((stroke - middle) * zoom + (100, 80)).astype(np.int32)
                for stroke in strokes[start:end]
            ]
            yield label, cv2.polylines(paper, lines, False, (40,), 3, cv2.LINE_AA)


def four_digit_pages(digits: data.Glyphs) -> Iterator[tuple[str, np.ndarray]]:
    for chosen in np.random.default_rng(0).integers(len(digits.labels), size=(300, 4)):
        yield "".join(digits.labels[chosen]), sheet([line_ink(list(digits.images[chosen]), 40)])


def _echo_calibration(results: dict[str, list[Result]]) -> None:
    click.echo(f"| Confidence | {' | '.join(results)} |")
    for low, high in pairwise(_BINS):
        bins = (
            [r.right for r in own if r.best and low < r.confidence <= high]
            for own in results.values()
        )
        cells = (f"{np.mean(one):.0%} of {len(one)}" if one else "" for one in bins)
        click.echo(f"| {low} to {high} | {' | '.join(cells)} |")


def _plot(results: dict[str, list[Result]], sure: float, path: Path) -> None:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for title, own in results.items():
        thresholds, right, wrong = curve(own)
        axes.plot(
            wrong, right, "o-", markevery=[max(0, int(np.sum(thresholds >= sure)) - 1)], label=title
        )
    axes.set(xlabel="sure and wrong, %", ylabel="sure and right, %", xlim=(-0.2, 12), ylim=(0, 100))
    axes.set_title(f"As --min-confidence falls. A dot marks the default, {sure}.", fontsize=10)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


@click.command(help=__doc__)
@click.option("--data", "folder", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="camera")
@click.option("--plot", type=click.Path(path_type=Path))
def main(folder: Path, model: str, plot: Path | None) -> None:
    pipeline, results = open_pipeline(model), {}
    click.echo(
        "| Set | Pictures | Exact | Sure and right | Sure and wrong | Sure and right at 1% wrong | False readings |"
    )
    for title, (file, ignore) in SETS.items():
        results[title] = list(read_all(pipeline, data.load(folder / file, "test"), ignore))
        score, (_, right, wrong) = summarise(results[title]), curve(results[title])
        cells = [score[key] for key in ("pictures", "exact", "sure_right", "sure_wrong")]
        cells += [
            round(right[wrong <= 1].max(initial=0), 1),
            f"{score['false_readings']} of {score['empty_pictures']}",
        ]
        click.echo(f"| {title} | {' | '.join(map(str, cells))} |")
    _echo_calibration({title: results[title] for title in list(SETS)[2:]})
    digits = data.load(folder / "mnist", "test")
    assert isinstance(digits, data.Glyphs)
    pages = [
        compare("", [text], pipeline.read(Picture(one))) for text, one in four_digit_pages(digits)
    ]
    for threshold in (pipeline.sure, unattended_threshold(pipeline.manifest)):
        good, bad = (
            np.mean([r.confidence >= threshold and r.right == ok for r in pages])
            for ok in (True, False)
        )
        click.echo(
            f"Pages of four MNIST digits at {threshold:.2f}: {good:.1%} sure and right, {bad:.1%} sure and wrong"
        )
    sure = [
        pipeline.read(Picture(picture)).sure for _, picture in letters(folder / "chars74k-hnd.npz")
    ]
    click.echo(f"Letters with a sure reading: {np.mean(sure):.1%} of {len(sure)}")
    floating, pairs = Pipeline(FloatEngine(open_float_model(model).model), pipeline.manifest), []
    for title in ("Cheques", "Form cells"):
        file, ignore = SETS[title]
        pairs += list(
            zip(
                results[title],
                read_all(floating, data.load(folder / file, "test"), ignore),
                strict=True,
            )
        )
    click.echo(
        f"int8 and float on {len(pairs)} crops: the same best on {sum(a.best == b.best for a, b in pairs)}, "
        f"the same text on {sum(a.text == b.text for a, b in pairs)}, "
        f"two different sure readings on {sum(a.sure and b.sure and a.best != b.best for a, b in pairs)}"
    )
    if plot:
        _plot(dict(list(results.items())[:4]), pipeline.sure, plot)


if __name__ == "__main__":
    main()
