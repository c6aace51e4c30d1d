"""The measurements of `lenet5 bench`. Times are medians, on one thread."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from edge_runtime.engines import ENGINES, open_engine
from edge_runtime.errors import Lenet5Error, MissingError
from edge_runtime.model.folder import PARITY, ModelFolder
from edge_runtime.model.network import FIELD
from edge_runtime.parity.record import read_record
from edge_runtime.reader import Pipeline
from edge_runtime.vision.locate import locate
from edge_runtime.vision.patch import cut_patch
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.strip import strip_of

BATCH, LINE_WIDTH = 16, 256


def median_seconds(work: Callable[[], object], budget: float = 0.2) -> float:
    work()
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(model: ModelFolder) -> dict[str, Any]:
    cv2.setNumThreads(1)
    record = read_record(model.path / PARITY)
    with TemporaryDirectory() as scratch:
        file = Path(scratch) / "frame.jpg"
        cv2.imwrite(str(file), _frame(record.pictures[0]))
        cold = _cold_start(model, file)  # First, since a child's peak memory starts from ours.
        frame = _stages(model, file)
    return {
        "engines": _engines(model, np.hstack(list(record.inputs[:BATCH]))),
        "frame": frame,
        **cold,
    }


def _frame(picture: np.ndarray) -> np.ndarray:
    """One recorded line in the middle of a 640×480 sheet, with a sensor's noise."""
    down, across = (480 - picture.shape[0]) // 2, (640 - picture.shape[1]) // 2
    sheet = np.pad(picture, ((down, down), (across, across)), "edge")
    return (
        (sheet + np.random.default_rng(0).normal(0, 2, sheet.shape)).clip(0, 255).astype(np.uint8)
    )


def _cold_start(model: ModelFolder, file: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "lenet5", "read", str(file), "--model", str(model.path)]
    times, peak = [], 0
    for _ in range(3):
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise Lenet5Error("`lenet5 read` failed. Run it, or `lenet5 doctor`, to see why.")
        times.append(time.perf_counter() - started)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "start_seconds": round(statistics.median(times), 3),
        "peak_megabytes": round(peak / 1e6, 1),
    }


def _engines(model: ModelFolder, line: np.ndarray) -> list[dict[str, Any]]:
    glyphs = np.stack(np.hsplit(line[:, : BATCH * FIELD], BATCH))
    works = {
        "digit_us": glyphs[:1],
        "batch_us": glyphs,
        "line_us": line[None, :, :LINE_WIDTH].copy(),
    }
    rows = []
    for name in ENGINES:
        with suppress(MissingError):
            engine = open_engine(name, model)
            times = {
                key: round(1e6 * median_seconds(partial(engine.run, x)), 1)
                for key, x in works.items()
            }
            rows.append({"engine": name, "kernels": engine.description, **times})
    return rows


def _stages(model: ModelFolder, file: Path) -> dict[str, Any]:
    pipeline = Pipeline(open_engine("auto", model), model.manifest)
    stages = {
        "decode": lambda: Picture(file).whole(640 * 480),
        **(_stages_of_numbers(pipeline, file) if model.manifest.kind.reads_writing else {}),
        "total": lambda: pipeline.read(Picture(file)),
    }
    times = {f"{name}_ms": round(1e3 * median_seconds(work), 2) for name, work in stages.items()}
    return {"engine": pipeline.engine.name, **times}


def _stages_of_numbers(pipeline: Pipeline, file: Path) -> dict[str, Callable[[], object]]:
    picture = Picture(Picture(file).whole(640 * 480))
    words = locate(picture, picture.box)
    patches = [cut_patch(picture, word) for word in words]
    return {
        "ink": lambda: [cut_patch(picture, word) for word in words],
        "marks": lambda: [strip_of(patch) for patch in patches],
        "words": lambda: locate(picture, picture.box),
        "recognition": lambda: pipeline.handwriting.interpret(patches),
    }
