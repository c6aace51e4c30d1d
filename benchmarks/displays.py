"""The `display` and `dial` models on real displays and meters, and their times beside RapidOCR's.

python -m benchmarks.displays --data FOLDER [--rapidocr PYTHON] [--checkout FOLDER]

docs/displays.md says what the folder holds, and how each kind is scored.
"""

import json
import sys
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import click
import cv2
import numpy as np

from benchmarks.speed import Peer
from edge_runtime import Reader
from edge_runtime.decide.nbest import digits_of
from edge_runtime.reader import open_pipeline
from edge_runtime.recognise.dials import Dial
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.device.speed import median_seconds
from lenet5.frames import turned
from lenet5_common.scoring import comparable

Row = dict[str, Any]
_ROUNDS = 5


class Verdict(NamedTuple):
    right: bool
    sure: bool
    harmful: bool


def rows_of(folder: Path, *names: str) -> list[Row]:
    tables = (folder / f"{name}.jsonl" for name in names)
    rows = ((t, json.loads(line)) for t in tables for line in t.read_text().splitlines())
    return [{**row, "file": table.parent / row["file"]} for table, row in rows]


@cache
def _reader(model: str, digits: int | None = None) -> Reader:
    return Reader(model, digits=digits)


def _read(row: Row, model: str, digits: int | None = None) -> tuple[str, bool]:
    reading = _reader(model, digits).read(row["file"], row.get("roi"))
    return comparable([line.best for line in reading.lines]), reading.sure


def _labels(row: Row) -> list[str]:
    return [comparable(row["lines"]), *(comparable([other]) for other in row.get("also", ()))]


def exactly(row: Row) -> Verdict:
    best, sure = _read(row, "display")
    return Verdict(best in _labels(row), sure, best not in _labels(row))


def as_counter(row: Row, counted: bool = False) -> Verdict:
    labels = [digits_of(label) for label in _labels(row)]
    best, sure = _read(row, "display", len(labels[0]) if counted else None)
    if not (best := digits_of(best)).isdecimal() or len(best) != len(labels[0]):
        return Verdict(False, sure, True)
    off = min(abs(int(best) - int(label)) for label in labels)
    return Verdict(off <= 1, sure, off >= 10)


def with_digits(row: Row) -> Verdict:
    return as_counter(row, counted=True)


def as_dial(row: Row) -> Verdict:
    best, sure = _read(row, "dial")
    off = round(abs((float(best) - row["value"] + 5) % 10 - 5), 1) if best else 5
    return Verdict(off <= 0.3, sure, off > 0.5)


def tilted(rows: list[Row]) -> Iterator[Row]:
    """Turn each picture by 12 to 30 degrees, and take the upright box round its turned one."""
    rng = np.random.default_rng(1)
    for row in rows:
        box, degrees = Box(*row["roi"]), rng.uniform(12, 30) * rng.choice([-1, 1])
        matrix = cv2.getRotationMatrix2D(box.centre, degrees, 1)
        matrix[:, 2] += np.subtract(box.width, box.centre)
        picture = np.asarray(cv2.imread(str(row["file"])))
        size, ground = (2 * box.width,) * 2, cv2.mean(picture)
        corners = [(x, y, 1) for x in (box.x, box.right) for y in (box.y, box.bottom)] @ matrix.T
        yield row | {
            "file": cv2.warpAffine(picture, matrix, size, borderValue=ground),
            "roi": cv2.boundingRect(corners.astype(np.float32)),
        }


def sets_in(data: Path) -> dict[str, tuple[Callable[[Row], Verdict], list[Row]]]:
    many, water = rows_of(data, "displays/dev", "displays/more"), rows_of(data, "displays/water")
    return {
        "LEDs and LCDs": (exactly, [row for row in many if row["kind"] != "drum"]),
        "Fuel pump": (exactly, rows_of(data, "displays/fuel")),
        "Fuel pump, whole photos": (exactly, rows_of(data, "displays/fuel-whole")),
        "Electricity meters": (exactly, rows_of(data, "displays/electricity")),
        "Counters of many makes": (as_counter, [row for row in many if row["kind"] == "drum"]),
        "Gas meter": (with_digits, rows_of(data, "displays/gas-meter")),
        "Water meters of five drums": (with_digits, [r for r in water if len(r["lines"][0]) == 5]),
        "Water meters of eight drums": (with_digits, [r for r in water if len(r["lines"][0]) == 8]),
        "Both, tilted by 12 to 30 degrees": (with_digits, list(tilted(water))),
        "Dials": (as_dial, rows_of(data, "dials/crops")),
    }


def row_times(files: list[str], peers: dict[str, Peer]) -> None:
    rounds = [
        [[peer.time(file) for peer in peers.values()] for file in files] for _ in range(_ROUNDS)
    ]
    click.echo("\n| Reader | Median, ms | Mean, ms | Slowest, ms |")
    for name, times in zip(peers, 1e3 * np.median(rounds, 0).T, strict=True):
        click.echo(f"| {name} | {np.median(times):.2f} | {times.mean():.2f} | {times.max():.2f} |")


def dial_times(data: Path) -> None:
    config = tomllib.loads((data / "dials/meter.toml").read_text("utf-8"))
    (meter,) = config["regions"].values()
    pipeline = open_pipeline("display", digits=meter["digits"])
    photos = (Picture(row["file"]).decode_colour() for row in rows_of(data, "dials/meter"))
    frames = [turned(photo, config["rotate"] % 360) for photo in photos]

    def milliseconds(dials: list[Dial]) -> float:
        seconds = median_seconds(
            lambda: [pipeline.read(Picture(f), meter["roi"], dials) for f in frames], 1
        )
        return 1e3 * seconds / len(frames)

    dials = [Dial(Box(*dial["roi"])) for dial in meter["dials"]]
    click.echo(
        f"\nA meter's drums: {milliseconds([]):.2f} ms. With its dials: {milliseconds(dials):.2f} ms."
    )


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rapidocr", metavar="PYTHON", help="Of a virtual environment with RapidOCR.")
@click.option("--checkout", metavar="FOLDER", help="Also time the reader of this built checkout.")
def main(data: Path, rapidocr: str | None, checkout: str | None) -> None:
    cv2.setNumThreads(1)
    click.echo("| Set | Pictures | Right | Sure and right | Sure and wrong |")
    for title, (judge, rows) in sets_in(data).items():
        verdicts = [judge(row) for row in rows if row.get("lines") != []]
        counts = [(one.right, one.sure and one.right, one.sure and one.harmful) for one in verdicts]
        shares = " | ".join(f"{100 * share:.1f}" for share in np.mean(counts, 0))
        click.echo(f"| {title} | {len(verdicts)} | {shares} |")
    peers = {"`display`": Peer(sys.executable, "reader", "display")}
    if checkout:
        peers["The other checkout"] = Peer(sys.executable, "reader", "display", checkout=checkout)
    if rapidocr:
        peers["RapidOCR's recogniser"] = Peer(rapidocr, "rapidocr", "recogniser")
    row_times([str(row["file"]) for row in rows_of(data, "displays/dev")], peers)
    dial_times(data)


if __name__ == "__main__":
    main()
