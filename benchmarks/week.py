"""A synthetic week of a gas meter, through `lenet5 watch`: carries, nights, glare, drift and outages.

python -m benchmarks.week

It ends with status 1 if a published value is more than a step of the last drum too high, or if the
value is within ten steps on less than 90% of the lit frames.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cv2
import numpy as np

from demo.displays import meter_face
from edge_runtime.vision.box import Box
from training.synthesis.displays.counter import counter_window

HOUR = 3600
BEGAN = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
FIRST = 1_398_240  # Steps of 0.01 m³. The week carries through 14000.00.
CONFIG = """reference = "reference.png"
state = "state.sqlite"
[regions.gas]
roi = {}
model = "display"
digits = 7
decimals = 2
unit = "m³"
device_class = "gas"
state_class = "total_increasing"
max_rate = 6
"""
# In hours from the start: when no frame comes, and when the lamp has failed.
OUTAGES, DARK = ((33, 35), (80, 89), (131, 131.7)), (98, 100)
RESTARTS = (20, 35, 61, 89, 99, 150)
_WIDEST = 360  # Pixels. A wider counter would leave the picture as the camera drifts.


def consumption(rng: np.random.Generator) -> np.ndarray:
    """Return the steps shown in each minute. A boiler burns up to 4 m³ an hour, mostly by day."""
    rates = np.zeros(7 * 24 * 60)
    for start in rng.integers(len(rates), size=70):
        if 5 <= start / 60 % 24 <= 23 or rng.random() < 0.3:
            rates[start : start + rng.integers(5, 70)] = rng.uniform(0.3, 4) * 100 / 60
    return FIRST + rates.cumsum()


@lru_cache(1)
def _face(steps: float, seed: int) -> tuple[np.ndarray, Box]:
    window = counter_window(steps, height=34, seed=seed)
    if (zoom := _WIDEST / window.shape[1]) < 1:
        window = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return meter_face(window)


def _spot(shape: tuple[int, ...], x: float, y: float, across: float, down: float) -> np.ndarray:
    rows, columns = np.arange(shape[0])[:, None], np.arange(shape[1])
    return np.exp(-(((rows - y) / down) ** 2)) * np.exp(-(((columns - x) / across) ** 2))


def lit(face: np.ndarray, hours: float, rng: np.random.Generator) -> np.ndarray:
    """By day the sun's reflection crosses the window. By night a lamp beside the lens lights it."""
    (height, width), hour = face.shape, hours % 24
    if DARK[0] <= hours < DARK[1]:
        return 0.01 * face
    if not 7 <= hour < 18:
        lamp = 0.12 + 0.8 * _spot(
            face.shape, 0.35 * width, 0.4 * height, 0.45 * width, 0.5 * height
        )
        return face * lamp + 220 * _spot(face.shape, 0.3 * width, 0.36 * height, 34, 26)
    day = face * np.linspace(1, 0.8, width) * (0.45 + 0.6 * np.sin(np.pi * (hour - 7) / 11))
    if 12 <= hour < 15:
        x = width * (0.15 + 0.7 * (hour - 12) / 3)
        day += rng.uniform(120, 420) * _spot(face.shape, x, height / 2, 26, 45)
    return day


def frames(seed: int, minutes: int) -> Iterator[tuple[float, float, np.ndarray]]:
    """Yield each frame, after its hours from the start and its true steps."""
    rng = np.random.default_rng(seed)
    shown, pose = consumption(rng), np.zeros(4)  # Pixels across and down, degrees, and zoom.
    for minute in range(0, len(shown), minutes):
        hours = minute / 60
        knock = 12 if rng.random() < minutes / (36 * 60) else 0.12 * minutes**0.5
        pose = (pose + knock * rng.normal(size=4) * (1, 1, 0.1, 0.002)).clip(
            (-40, -30, -5, -0.1), (40, 30, 5, 0.1)
        )
        if any(start <= hours < end for start, end in OUTAGES):
            continue
        face = _face(shown[minute], seed)[0]
        move = cv2.getRotationMatrix2D((240, 180), pose[2], 1 + pose[3])
        move[:, 2] += pose[:2]
        light = lit(face, hours, rng).astype(np.float32)
        frame = cv2.warpAffine(light, move, face.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.6, 1.3))
        frame += (3 if 7 <= hours % 24 < 18 else 6) * rng.standard_normal(frame.shape, np.float32)
        yield hours, shown[minute], frame.clip(0, 255).astype(np.uint8)


def compose(folder: Path, seed: int, minutes: int) -> None:
    """Write the config, a folder of dated frames for each run of the service, and the truth."""
    reference, box = _face(FIRST - 777, seed)
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / "reference.png"), cv2.GaussianBlur(reference, (0, 0), 0.8))
    (folder / "gas.toml").write_text(CONFIG.format(list(box)), "utf-8")
    truth = {}
    for index, (hours, steps, frame) in enumerate(frames(seed, minutes)):
        path = folder / f"run{np.searchsorted(RESTARTS, hours, 'right')}/{index:05}.jpg"
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), frame, [cv2.IMWRITE_JPEG_QUALITY, 70])
        os.utime(path, (BEGAN + hours * HOUR,) * 2)
        truth[path.name] = steps
    (folder / "truth.json").write_text(json.dumps(truth))


def watched(folder: Path) -> Iterator[dict[str, Any]]:
    for old in folder.glob("state.sqlite*"):
        old.unlink()
    for run in sorted(folder.glob("run*")):
        command = ["-m", "lenet5", "watch", run, "--config", folder / "gas.toml", "--json"]
        done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise click.ClickException(done.stderr)
        yield from map(json.loads, done.stdout.splitlines())


def score(folder: Path) -> dict[str, Any]:
    """The meter's published value is close while it is within ten steps of the truth."""
    truth, events = json.loads((folder / "truth.json").read_text()), list(watched(folder))
    published = {
        Path(e["source"]).name: round(100 * e["meter"]["number"]) for e in events if "meter" in e
    }
    high = [name for name, steps in published.items() if steps > truth[name] + 1]
    for name in high:
        click.echo(f"{name}: {published[name]} was published at {truth[name]:.2f}.", err=True)
    last, behind, dates = -np.inf, [], {p.name: p.stat().st_mtime for p in folder.glob("run*/*")}
    for name, steps in truth.items():
        last = published.get(name, last)
        if not DARK[0] <= (dates[name] - BEGAN) / HOUR < DARK[1]:
            behind.append(abs(steps - last))
    values, true = list(published.values()) or [0], list(truth.values())
    return {
        "Values": len(set(values)),
        "More than a step too high": len(high),
        "Falls": int((np.diff(values) < 0).sum()),
        "Refused": sum("refused" in event for event in events),
        "Within a step, %": round(100 * float(np.mean(np.less_equal(behind, 1))), 1),
        "Within ten, %": round(100 * float(np.mean(np.less_equal(behind, 10))), 1),
        "Used, m³": (values[-1] - values[0]) / 100,
        "Truly": round((true[-1] - true[0]) / 100, 3),
    }


@click.command(help=__doc__)
@click.option("--seed", "seeds", multiple=True, default=[0, 1, 4], help="Each is another meter.")
@click.option("--minutes", default=10, help="Between two frames.")
@click.option("--keep", type=Path, metavar="DIR", help="Compose here, or use what is here.")
@click.option("--compose-only", is_flag=True)
def main(seeds: tuple[int, ...], minutes: int, keep: Path | None, compose_only: bool) -> None:
    failed = False
    with TemporaryDirectory() as scratch:
        for seed in seeds:
            folder = (keep or Path(scratch)) / f"week-{seed}-{minutes}"
            if not (folder / "truth.json").exists():
                compose(folder, seed, minutes)
            if not compose_only:
                figures = score(folder)
                if seed == seeds[0]:
                    click.echo(f"| Seed | {' | '.join(figures)} |")
                click.echo(f"| {seed} | {' | '.join(map(str, figures.values()))} |")
                failed |= bool(
                    figures["More than a step too high"] or figures["Within ten, %"] < 90
                )
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
