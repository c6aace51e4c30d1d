"""Our speed and memory beside the peers': one run, one thread each, turn about.

python -m benchmarks.speed --photos photos/dev.jsonl --rapidocr PYTHON --tflite-runtime PYTHON

Each PYTHON belongs to a virtual environment with that peer. Tesseract is timed if it is installed.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np

from demo.pages import page
from edge_runtime import Reader
from edge_runtime.engines.native_engine import FORCE_PATH, native_paths
from edge_runtime.model.folder import ONNX, PORTABLE, locate
from edge_runtime.vision.pictures import colour_of
from lenet5.device.speed import median_seconds
from lenet5.device.system import this_system
from lenet5_common import data

_SHAPES = {"One digit": [1, 32, 32], "16 digits": [16, 32, 32], "Line of 256": [1, 32, 256]}
_ROUNDS = 9
_ONE_THREAD = {"OMP_THREAD_LIMIT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Peer:
    def __init__(
        self, python: str, *arguments: object, checkout: str = ".", **variables: str
    ) -> None:
        self._process = subprocess.Popen(
            [python, "-m", "benchmarks.peer", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_ONE_THREAD, **variables},
            text=True,
            cwd=checkout,
        )

    def time(self, task: object, repeats: int = 1) -> float:
        assert self._process.stdin and self._process.stdout
        print(json.dumps([task, repeats]), file=self._process.stdin, flush=True)
        seconds, self.megabytes = json.loads(self._process.stdout.readline())
        return seconds


def network(tflite_runtime: str) -> None:
    portable, here = locate("camera") / PORTABLE, sys.executable
    peers = {
        f"`native`, {path}": Peer(here, "engine", "native", **{FORCE_PATH: path})
        for path in native_paths()
    }
    peers |= {f"`{name}`": Peer(here, "engine", name) for name in ("litert", "onnx", "numpy")}
    peers["Stock LiteRT, `invoke`"] = Peer(here, "interpreter", "ai_edge_litert", portable)
    peers["Stock tflite-runtime, `invoke`"] = Peer(
        tflite_runtime, "interpreter", "tflite_runtime", portable
    )
    peers["Stock onnxruntime, `run`"] = Peer(here, "session", portable.with_name(ONNX))
    rounds = [
        [[peer.time(shape, 40) for shape in _SHAPES.values()] for peer in peers.values()]
        for _ in range(_ROUNDS)
    ]
    click.echo(f"| µs a call | {' | '.join(_SHAPES)} |")
    for name, row in zip(peers, np.median(rounds, 0), strict=True):
        click.echo(f"| {name} | {' | '.join(f'{1e6 * seconds:.1f}' for seconds in row)} |")


def _tesseract(file: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run(
        ["tesseract", file, "-", "--psm", "6"],
        capture_output=True,
        check=True,
        env={**os.environ, **_ONE_THREAD},
    )
    return used() - before


def saved_frames(photos: Path, folder: Path) -> list[str]:
    """Fit each photo to 640x480, as a camera would give it."""
    rows, files = data.load(str(photos), "test"), []
    assert isinstance(rows, list)
    for index, row in enumerate(rows):
        box = row.picture().box
        zoom = min(640 / max(box), 480 / min(box[2:]))
        files.append(f"{folder}/{index}.png")
        cv2.imwrite(
            files[-1], colour_of(row.file, (round(box.width * zoom), round(box.height * zoom)))
        )
    return files


def frames(files: list[str], rapidocr: str, other: str | None) -> None:
    commands = {
        "lenet5-edge": (sys.executable, "reader", "."),
        "The same, with AVX2 forced": (sys.executable, "reader", "."),
        "RapidOCR": (rapidocr, "rapidocr", "."),
    }
    commands |= {"The other checkout": (sys.executable, "reader", other)} if other else {}
    starts: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(5):
        peers = {}
        for name, (python, kind, checkout) in commands.items():
            began = time.perf_counter()
            forced = {FORCE_PATH: "avx2"} if "AVX2" in name else {}
            peers[name] = Peer(python, kind, checkout=checkout, **forced)
            peers[name].time(files[0])
            starts[name].append(time.perf_counter() - began)
    rounds = [[[peer.time(file) for peer in peers.values()] for file in files] for _ in range(3)]
    click.echo("\n| Reader | Median, ms | p95, ms | Start to first reading, s | Peak memory, MB |")
    for (name, peer), times in zip(peers.items(), 1e3 * np.median(rounds, 0).T, strict=True):
        median, slow = np.percentile(times, (50, 95))
        click.echo(
            f"| {name} | {median:.1f} | {slow:.1f} | {np.median(starts[name]):.2f} | {peer.megabytes:.0f} |"
        )
    if not shutil.which("tesseract"):
        return
    median, slow = 1e3 * np.percentile([_tesseract(file) for file in files], (50, 95))
    click.echo(f"| Tesseract, with its start | {median:.1f} | {slow:.1f} | | |")


def growth(photo: np.ndarray, scratch: Path) -> None:
    reader = Reader()

    def cost(picture: np.ndarray | Path) -> float:
        return 1e3 * median_seconds(lambda: reader.read(picture), 0.5)

    def saved(zoom: float) -> Path:
        cv2.imwrite(str(file := scratch / f"{zoom}.jpg"), cv2.resize(photo, None, fx=zoom, fy=zoom))
        return file

    zoom = (12e6 / (photo.size / 3)) ** 0.5
    digits = [cost(page(*["3748259016"] * lines, height=18, shape=(480, 640))) for lines in (1, 10)]
    pixels = [cost(saved(zoom / 10 ** (step / 2))) for step in (2, 1, 0)]
    click.echo(f"\n10 and 100 digits: {digits[0]:.1f} and {digits[1]:.1f} ms.")
    click.echo(
        "A JPEG of 0.12, 1.2 and 12 megapixels: {:.1f}, {:.1f} and {:.1f} ms.".format(*pixels)
    )
    rng, (y, x) = np.random.default_rng(0), np.ogrid[:480, :640]
    hostile = {
        "noise": rng.random((480, 640)) < 0.5,
        "coarse noise": np.kron(rng.random((120, 160)) < 0.7, np.ones((4, 4))),
    }
    hostile |= {f"checkerboard {side}": (x // side + y // side) % 2 for side in (1, 8, 16)}
    hostile |= {
        f"dots {pitch}": np.hypot(x % pitch - pitch / 2, y % pitch - pitch / 2) > pitch / 4
        for pitch in (6, 18)
    }
    times = {name: cost((255 * picture).astype(np.uint8)) for name, picture in hostile.items()}
    click.echo(
        "Pictures of no writing, ms: "
        + ", ".join(f"{name} {value:.1f}" for name, value in times.items())
    )


@click.command(help=__doc__)
@click.option("--photos", required=True)
@click.option("--rapidocr", required=True, metavar="PYTHON")
@click.option("--tflite-runtime", required=True, metavar="PYTHON")
@click.option("--checkout", metavar="FOLDER", help="Also time the reader of this built checkout.")
def main(photos: str, rapidocr: str, tflite_runtime: str, checkout: str | None) -> None:
    cv2.setNumThreads(1)
    click.echo(this_system().board)
    network(tflite_runtime)
    with TemporaryDirectory() as scratch:
        files = saved_frames(Path(photos), Path(scratch))
        frames(files, rapidocr, checkout)
        growth(np.asarray(cv2.imread(files[0])), Path(scratch))


if __name__ == "__main__":
    main()
