"""One engine's distances against the float model's."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from edge_runtime.engines import Engine
from edge_runtime.engines.litert_engine import LitertEngine
from edge_runtime.engines.native_engine import NativeEngine, native_paths
from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.engines.onnx_engine import OnnxEngine
from edge_runtime.errors import MissingError
from edge_runtime.model.folder import ONNX, PORTABLE, TFLITE, ModelFolder

# These lie between the errors of sound models and of planted faults, which docs/parity.md gives.
MEAN_ERROR = 2.5  # Of all distances. Rounding errors average out, and faults do not.
CLEAR_MARGIN = 20.0  # An answer whose float lead is above this may not change.


@dataclass(frozen=True)
class Candidate:
    """One engine on one file."""

    engine: Engine
    file: str
    exact: bool  # It must give the reference's integers.
    limits: tuple[float, float] = (-np.inf, np.inf)


@dataclass
class Comparison:
    engine: str
    file: str
    kernels: str
    answers: int
    changed: int
    changed_margins: list[float]  # The float model's lead on each, largest first.
    mean_error: float
    max_error: float
    bit_exact: bool  # With the integer reference.
    errors: int | None = None  # Against labels, where there are any.
    failures: list[str] = field(default_factory=list)


def candidates(model: ModelFolder, absent: list[str]) -> Iterator[Candidate]:
    """Yield everything that can run here. Why something cannot goes into `absent`."""
    for some in (_native, _litert, _portable, _onnx, _numpy):
        try:
            yield from some(model)
        except MissingError as error:
            absent += [str(error)] * (str(error) not in absent)


def _native(model: ModelFolder) -> Iterator[Candidate]:
    network = model.network
    try:
        paths = native_paths()
    except MissingError as error:
        raise MissingError(f"The native engine needs the C code. {error}") from error
    yield from (Candidate(NativeEngine(network, path), TFLITE, exact=True) for path in paths)


def _litert(model: ModelFolder) -> Iterator[Candidate]:
    model.file(TFLITE)
    if (default := LitertEngine(model)).file != TFLITE:
        raise MissingError(
            f"The litert engine needs the C code for {TFLITE}, but not for {PORTABLE}."
        )
    yield Candidate(default, TFLITE, exact=False)
    yield Candidate(LitertEngine(model, reference=True), TFLITE, exact=True)


def _portable(model: ModelFolder) -> Iterator[Candidate]:
    engine = LitertEngine(model, portable=True)
    yield Candidate(engine, PORTABLE, exact=False, limits=engine.limits)


def _onnx(model: ModelFolder) -> Iterator[Candidate]:
    yield Candidate(OnnxEngine(model), ONNX, exact=False)


def _numpy(model: ModelFolder) -> Iterator[Candidate]:
    yield Candidate(NumpyEngine(model.network), TFLITE, exact=True)


def margins(distances: np.ndarray) -> np.ndarray:
    """How far the nearest prototype leads the second."""
    nearest = np.partition(distances, 1, -1)
    return nearest[..., 1] - nearest[..., 0]


def compare(
    candidate: Candidate, found: np.ndarray, floats: np.ndarray, integers: np.ndarray
) -> Comparison:
    # Distances that both sides put past the portable file's range would only dilute the mean.
    limit, nearest = candidate.limits[1] - 1e-3, floats == floats.min(-1, keepdims=True)
    errors = np.abs(found - floats.clip(*candidate.limits))[
        nearest | ~(np.minimum(found, floats) >= limit)
    ]
    changed = found.argmin(-1) != floats.argmin(-1)
    leads = sorted(margins(floats)[changed].astype(float).round(2).tolist(), reverse=True)
    result = Comparison(
        candidate.engine.name,
        candidate.file,
        candidate.engine.description,
        changed.size,
        len(leads),
        leads,
        round(float(errors.mean()), 3),
        round(float(errors.max()), 2),
        np.array_equal(found, integers),
    )
    if not result.mean_error <= MEAN_ERROR:
        result.failures.append(f"the mean distance error is {result.mean_error}, over {MEAN_ERROR}")
    # Past the portable file's range all labels tie, and the glyph is rubbish anyway.
    reachable = floats.min(-1) < candidate.limits[1] - CLEAR_MARGIN
    if clear := np.count_nonzero(changed & reachable & (margins(floats) > CLEAR_MARGIN)):
        result.failures.append(
            f"{clear} answers changed whose float margin was over {CLEAR_MARGIN}"
        )
    if candidate.exact and not result.bit_exact:
        result.failures.append("its integers are not the reference's")
    return result
