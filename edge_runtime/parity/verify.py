"""The check that needs no TensorFlow and no data: replaying what the desktop recorded."""

import platform
from dataclasses import asdict, dataclass, field
from typing import Any

import cv2
import numpy as np

from edge_runtime.engines import open_engine
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.folder import PARITY, ModelFolder
from edge_runtime.parity.comparison import Comparison, candidates, compare
from edge_runtime.parity.finder import check_finder, recorded_maps
from edge_runtime.parity.record import Record, read_record, this_reader
from edge_runtime.reader import Pipeline
from edge_runtime.vision.pictures import Picture

# OpenCV's versions and CPUs round differently, which may tip a reading that was close.
CLEAR_CONFIDENCE = 0.8


@dataclass
class Report:
    model: str
    inputs: str  # What was compared on.
    engines: list[Comparison]
    absent: list[str]
    pictures: int
    pictures_agreeing: int
    failures: list[str]
    versions: dict[str, str]
    finder_error: float  # The largest difference from its Keras model's maps.
    advice: list[str]  # Differences that do not fail the check.
    float_errors: int | None = None
    layers: list[dict[str, Any]] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}


def failures_of(comparisons: list[Comparison], inputs: str) -> list[str]:
    return [
        f"{one.engine} ({one.kernels}) on {one.file}, with {inputs}: {why}."
        for one in comparisons
        for why in one.failures
    ]


def best_reading(pipeline: Pipeline, picture: np.ndarray) -> tuple[str, float]:
    """Return the text, and how clear it is.

    No line's confidence tells how nearly a word that was left out joined it, so that makes it 0.
    """
    trace = pipeline.trace(Picture(picture))
    lines = pipeline.reading(trace).lines
    text = "".join(line.best.replace(" ", "") for line in lines)
    if sum(map(len, trace.rows)) < len(trace.words):
        return text, 0
    return text, min((line.confidence for line in lines), default=0)


def verify_recorded(model: ModelFolder) -> Report:
    record, absent = read_record(model.file(PARITY)), list[str]()
    inputs, comparisons = np.ascontiguousarray(record.inputs[: len(record.float_distances)]), []
    for candidate in candidates(model, absent):
        found = candidate.engine.run(inputs)
        if found.shape != record.float_distances.shape:
            raise Lenet5Error(
                f"{candidate.file} and {PARITY} in {model.path} are of different models. Export again."
            )
        comparisons.append(
            compare(candidate, found, record.float_distances, record.integer_distances)
        )
    agreeing, misread = _reread(model, record)
    # Another finder or reader may rightly see a picture otherwise.
    is_old, (error, of_finder) = record.reader != this_reader(), check_finder(recorded_maps())
    versions = {"machine": platform.machine(), "python": platform.python_version()}
    versions |= {"numpy": np.__version__, "opencv": cv2.__version__}
    failures = failures_of(comparisons, PARITY) + of_finder
    failures += [] if is_old else misread
    return Report(
        str(model.path),
        PARITY,
        comparisons,
        absent,
        len(record.pictures),
        agreeing,
        failures,
        versions,
        error,
        misread if is_old else [],
    )


def _reread(model: ModelFolder, record: Record) -> tuple[int, list[str]]:
    pipeline = Pipeline(open_engine("auto", model), model.manifest)
    agreeing, failures = 0, []
    for picture, expected, confidence in zip(
        record.pictures, record.texts, record.confidences, strict=True
    ):
        text, _ = best_reading(pipeline, picture)
        agreeing += text == str(expected)
        if text != expected and confidence > CLEAR_CONFIDENCE:
            failures.append(
                f"The reader gives '{text}' for a picture that was '{expected}' on the desktop."
            )
    return agreeing, failures
