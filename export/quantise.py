"""Choosing the integers. docs/parity.md shows what each step gains over plain calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_runtime.engines.numpy_engine import apply_layer
from edge_runtime.model import network
from edge_runtime.model.network import FIELD, TANH_SCALE, IntegerNetwork, Layer
from export.folding import FoldedLayer
from training.network import normalise

_SAMPLES = 60_000  # Positions of one layer that are fitted.
_SATURATED = 3.2  # The int8 tanh is flat from here on, so a wider range only loses precision.
_DAMPING = 1e-3  # Holds weights near the float ones in directions that calibration hardly shows.
_SEE_PAPER = ("C1", "S2", "C3", "S4")  # A unit of C5 nearly always has some ink in sight.
_LEAST_RANGE = 0.05
_MOST_COLUMNS = 64_000  # Of calibration pixels, which bounds the memory.


@dataclass(frozen=True)
class Method:
    search_ranges: bool = True
    correct_biases: bool = True
    adapt_rounding: bool = True
    pin_paper: bool = True


def quantise(
    layers: Sequence[FoldedLayer],
    prototypes: np.ndarray,
    pixels: np.ndarray,
    method: Method = Method(),
) -> IntegerNetwork:
    """Go up the layers, fitting each to the float sums from what the integer layers below give it."""
    pixels = pixels[: max(1, _MOST_COLUMNS // pixels.shape[2])]
    exact, states = normalise(pixels), (pixels ^ 128).view(np.int8)[..., None]
    source = float(np.float32(network.INPUT_SCALE)), network.INPUT_ZERO_POINT
    paper, done = np.full((1, FIELD, FIELD, 1), -128, np.int8), []
    for folded in layers:
        sums = np.concatenate([folded.sums(part) for part in _parts(exact)])
        given = (states.astype(np.float32) - source[1]) * np.float32(source[0])
        layer = _quantise_layer(folded, given, sums, source, method)
        if method.pin_paper and layer.name in _SEE_PAPER:
            layer = _pinned(layer, folded.seen(paper)[0, 0, 0])
            paper = apply_layer(layer, paper)
        done.append(layer)
        states = np.concatenate([apply_layer(layer, part) for part in _parts(states)])
        exact, source = np.tanh(sums), (TANH_SCALE, 0)
    steps = np.rint(prototypes / network.AMPLITUDE / TANH_SCALE * network.PROTOTYPE_STEPS)
    return IntegerNetwork(tuple(done), steps.astype(np.int16))


def _parts(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, min(len(array), 16))


def _quantise_layer(
    folded: FoldedLayer,
    given: np.ndarray,
    sums: np.ndarray,
    source: tuple[float, int],
    method: Method,
) -> Layer:
    maps = len(folded.matrix)
    stride = (sums.size // maps // _SAMPLES) | 1
    seen, wanted = (
        np.concatenate([part.reshape(-1, *part.shape[3:])[::stride] for part in parts])
        for parts in (map(folded.seen, _parts(given)), _parts(sums))
    )
    low, high = _best_range(wanted) if method.search_ranges else (sums.min(), sums.max())
    scale, zero_point = grid(low, high)
    # The lower limit on a step keeps the bias of a dead map from overflowing.
    steps = np.maximum(
        np.abs(folded.matrix).max(1) / 127, (np.abs(folded.biases) + 1) / source[0] / 2**26
    )
    weights, biases = np.zeros(folded.matrix.shape, np.int8), folded.biases.astype(float)
    # An error matters as far as the tanh passes it on.
    importance = (1 - np.tanh(wanted) ** 2) ** 2 + 1e-3
    for rows in _groups(folded):
        used = np.flatnonzero(folded.matrix[rows].any(0))  # C3's absent connections stay absent.
        inputs = (seen[:, rows[0]] if folded.subsamples else seen)[:, used]
        matrix = folded.matrix[np.ix_(rows, used)].astype(float)
        if method.adapt_rounding and len(used):
            rounded = _adapted(
                matrix, steps[rows], inputs, wanted[:, rows], importance[:, rows].mean(1)
            )
        else:
            rounded = np.rint(matrix / steps[rows, None])
        weights[np.ix_(rows, used)] = rounded
        if method.correct_biases:
            missing = wanted[:, rows] - inputs @ (rounded * steps[rows, None]).T
            biases[rows] = np.average(missing, 0, importance[:, rows])
    shaped = (weights.T if folded.subsamples else weights).reshape(
        network.WEIGHT_SHAPES[folded.name]
    )
    whole = np.rint(biases / steps / source[0]).astype(np.int32)
    return Layer(
        folded.name, shaped.copy(), whole, steps.astype(np.float32), *source, scale, zero_point
    )


def _pinned(layer: Layer, paper: np.ndarray) -> Layer:
    """Move each bias by less than a step, so that a unit which sees only paper rounds nothing off.

    That error is the same at most positions, so it adds up where others cancel. The move shifts
    paper and ink alike, which the next layer's bias takes back.
    """
    unit = layer.input_scale * layer.weight_scales
    products = (paper.astype(int) - layer.input_zero_point) * layer.matrix
    sums = (products.sum(-1) + layer.biases) * unit
    level = np.rint(sums / layer.scale)
    states = layer.tanh_table().take(level.astype(int) + layer.zero_point + 128, mode="clip")
    exact = np.arctanh(states.clip(-127, 127) * TANH_SCALE)
    exact = exact.clip((level - 0.4) * layer.scale, (level + 0.4) * layer.scale)
    return replace(layer, biases=layer.biases + np.rint((exact - sums) / unit).astype(np.int32))


def _groups(folded: FoldedLayer) -> list[np.ndarray]:
    """C5's and F6's many maps see the same inputs, and are fitted together to save time."""
    rows = np.arange(len(folded.matrix))
    return [rows] if folded.name in ("C5", "F6") else list(rows[:, None])


def grid(low: float, high: float) -> tuple[float, int]:
    """Return the int8 scale and zero point that cover a range and zero."""
    low, high = min(float(low), 0), max(float(high), _LEAST_RANGE)
    scale = float(np.float32((high - low) / 255))
    return scale, round(-128 - low / scale)


def _best_range(sums: np.ndarray) -> tuple[float, float]:
    """Minimise the mean error after the tanh, which one odd picture cannot sway."""
    counts, edges = np.histogram(sums.clip(-4, 4), 8000, (-4, 4))
    values, counts = (edges[1:] - 0.0005)[counts > 0], counts[counts > 0]
    exact = np.tanh(values)

    def error(limits: tuple[float, float]) -> float:
        clipping = np.tanh(values.clip(*limits)) - exact
        rounding = (1 - exact**2) * (limits[1] - limits[0]) / 255
        return float(counts @ (clipping**2 + rounding**2 / 12))

    limits = np.linspace(0.1, _SATURATED, 32).tolist()
    return min(((-low, high) for low in limits for high in limits), key=error)


def _adapted(
    matrix: np.ndarray,
    steps: np.ndarray,
    inputs: np.ndarray,
    wanted: np.ndarray,
    importance: np.ndarray,
) -> np.ndarray:
    """Refit the weights by least squares, then round one input's at a time.

    The weights not yet rounded make up for each rounding error, as in GPTQ (Frantar et al., 2022).
    """
    root = np.sqrt(importance)[:, None]
    inputs = (inputs - np.average(inputs, 0, importance)) * root
    wanted = (wanted - np.average(wanted, 0, importance)) * root
    curvature = (inputs.T @ inputs).astype(float)
    # With few samples for each weight, the fit must lean harder on the float weights.
    damping = (_DAMPING + 0.1 * inputs.shape[1] / len(inputs)) * curvature.diagonal().mean() + 1e-9
    inverse = np.linalg.inv(curvature + damping * np.eye(len(curvature)))
    matrix = (matrix + (wanted - inputs @ matrix.T).T @ inputs @ inverse) / steps[:, None]
    factor = np.linalg.cholesky(inverse).T
    for column, spread in enumerate(factor):
        rounded = np.rint(matrix[:, column]).clip(-127, 127)
        matrix -= np.outer(matrix[:, column] - rounded, spread / spread[column])
    return np.rint(matrix)
