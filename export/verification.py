"""The desktop's check: every engine against `model.keras`, on the user's data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from edge_runtime.engines.numpy_engine import NumpyEngine, apply_layer, layer_states
from edge_runtime.model.folder import FINDER, ModelFolder, shipped
from edge_runtime.model.network import AMPLITUDE, LAYER_NAMES, TANH_SCALE, IntegerNetwork
from edge_runtime.parity.comparison import candidates, compare, margins
from edge_runtime.parity.finder import check_finder, recorded_maps
from edge_runtime.parity.verify import Report, failures_of, verify_recorded
from export.finder_folder import keras_maps
from export.page import Change, render
from export.samples import Samples, load_samples
from lenet5_common import atomic
from training.float_engine import FloatEngine
from training.network import normalise
from training.stored import open_float_model

_LAYER_COLUMNS = 16_384


def verify_on_data(model: ModelFolder, data: Sequence[str], page: Path | None = None) -> Report:
    """Without `data`, the folder's own inputs stand in, and there are no labels to be wrong about."""
    recorded, stored = verify_recorded(model), open_float_model(model.path)
    if data:
        samples = load_samples(stored, data, "test")
    else:
        samples = Samples(model.manifest, list(stored.calibration), [""] * len(stored.calibration))
    inputs = samples.inputs()
    floats, integers = FloatEngine(stored.model).run(inputs), NumpyEngine(model.network).run(inputs)
    expected, reference = samples.answers(floats), samples.answers(integers)
    leads = [float(margins(own).min()) for own in samples.split(floats)]

    def errors(answers: list[str]) -> int | None:
        return sum(a != b for a, b in zip(answers, samples.truths, strict=True)) if data else None

    comparisons, changes, spreads = [], dict[int, Change](), {}
    for candidate in candidates(model, []):
        found = (
            integers if isinstance(candidate.engine, NumpyEngine) else candidate.engine.run(inputs)
        )
        comparison = compare(candidate, found, floats, integers)
        answers = reference if comparison.bit_exact else samples.answers(found)
        comparisons.append(replace(comparison, errors=errors(answers)))
        name = (
            "integer reference"
            if comparison.bit_exact
            else f"{comparison.engine}, {comparison.file}"
        )
        spreads[name] = (found - floats)[floats < candidate.limits[1]]
        for index in np.flatnonzero(np.array(answers) != np.array(expected)).tolist():
            change = Change(
                samples.pictures[index], samples.truths[index], expected[index], leads[index], {}
            )
            changes.setdefault(index, change).answers[name] = answers[index]
    of_float = keras_maps(shipped(FINDER), (record := recorded_maps()).detail)
    error, of_finder = check_finder(record._replace(float_maps=of_float))
    # An engine that fails on these inputs is listed once, and not for the recorded ones too.
    failing = {(one.engine, one.kernels, one.file) for one in comparisons if one.failures}
    repeats = [one for one in recorded.engines if (one.engine, one.kernels, one.file) in failing]
    repeated = failures_of(repeats, recorded.inputs)
    failures = failures_of(comparisons, ", ".join(data) or recorded.inputs) + of_finder
    failures += [failure for failure in recorded.failures if failure not in repeated]
    report = replace(
        recorded,
        inputs=", ".join(data) or recorded.inputs,
        engines=comparisons,
        failures=list(dict.fromkeys(failures)),
        finder_error=error,
        versions={**recorded.versions, "keras": keras.__version__},
        float_errors=errors(expected),
        layers=layer_errors(
            stored.model, model.network, inputs[: _LAYER_COLUMNS // 32, :, :_LAYER_COLUMNS]
        ),
    )
    if page:
        html = render(report, spreads, margins(floats).ravel(), changes, samples)
        atomic.write_file(page, html.encode())
    return report


def layer_errors(
    model: keras.Model, network: IntegerNetwork, pixels: np.ndarray
) -> list[dict[str, Any]]:
    """Return each layer's RMS error in int8 steps: with what the layers below add, and its own."""
    inner = keras.Model(
        model.input, [model.get_layer(f"{name}_tanh").output for name in LAYER_NAMES]
    )
    exact = [np.asarray(states) / AMPLITUDE / TANH_SCALE for states in inner(normalise(pixels))]
    below = [
        (pixels ^ 128).view(np.int8)[..., None],
        *(np.rint(x).clip(-128, 127).astype(np.int8) for x in exact),
    ]

    def rms(found: np.ndarray, wanted: np.ndarray) -> float:
        return round(float(np.sqrt(np.mean((found - wanted) ** 2))), 2)

    return [
        {
            "layer": layer.name,
            "error": rms(states, wanted),
            "own_error": rms(apply_layer(layer, given), wanted),
        }
        for layer, states, wanted, given in zip(
            network.layers, layer_states(network, pixels), exact, below, strict=False
        )
    ]
