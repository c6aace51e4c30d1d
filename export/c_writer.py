"""The integer network as one C file, its header and an example. The code is in `export/c/`."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template

import numpy as np

from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.model.manifest import Manifest, Preparation
from edge_runtime.model.network import DISTANCE_SCALE, FIELD, PROTOTYPE_STEPS, IntegerNetwork, Layer
from edge_runtime.vision.preparation import toned
from export.metadata import preparation

WORK_BYTES = 4900  # The C file does not compile if its `Work` outgrows this.
_RECORDS = 4  # Each takes a kilobyte of the board's flash.
_NEGLIGIBLE = 1e-6  # A weight of the Gaussian, whose peak is 1.
_NEVER = 1e9  # The rubbish distance of a model that has an output for it.


def write_c(path: Path, network: IntegerNetwork, manifest: Manifest, inputs: np.ndarray) -> None:
    """Make the folder `path`. The example replays the middles of some `inputs`, uint8 [N, 32, W]."""
    left = (inputs.shape[2] - FIELD) // 2
    chosen = np.linspace(0, len(inputs) - 1, min(_RECORDS, len(inputs)), dtype=int)
    pixels = inputs[chosen, :, left : left + FIELD]
    distances, confidence = NumpyEngine(network).run(pixels)[:, 0], manifest.confidence
    fields = {
        "outputs": len(manifest.outputs),
        "work_bytes": WORK_BYTES,
        "temperature": _float(confidence.temperature),
        "rubbish": _float(_NEVER if confidence.rubbish is None else confidence.rubbish),
        "sure": _float(confidence.sure),
        "preparation": textwrap.indent(textwrap.fill(preparation(manifest), 96), " * "),
        "prototype_steps": PROTOTYPE_STEPS,
        "distance_scale": _float(DISTANCE_SCALE),
        "constants": _constants(network),
        "labels": "\n".join(f"  {_string(label)}," for label in manifest.outputs),
        "records": len(pixels),
        "inputs": _rows(one.ravel() for one in pixels),
        "distances": _rows(map(_float, one) for one in distances),
        "answers": ", ".join(map(str, distances.argmin(1))),
        "prepare_h": _filled("prepare.h", {}) if manifest.preparation else "",
        "prepare_c": _prepare(manifest.preparation) if manifest.preparation else "",
    }
    path.mkdir()
    for name in ("lenet5_model.h", "lenet5_model.c", "example.c"):
        (path / name).write_text(_filled(name, fields), "ascii")


def _filled(name: str, fields: Mapping[str, object]) -> str:
    return Template((Path(__file__).parent / "c" / name).read_text("ascii")).substitute(fields)


def _prepare(constants: Preparation) -> str:
    places = np.arange(FIELD)
    gaussian = np.exp(-0.5 * (places / constants.sigma) ** 2)
    shares = 1 / gaussian[np.abs(places[:, None] - places)].sum(1)
    gaussian = gaussian[gaussian > _NEGLIGIBLE]
    tone = toned(np.arange(256), constants.dark) - 128
    tables = [
        f"static const float {name}[{len(values)}] = {{\n{_wrapped(map(_float, values))}\n}};"
        for name, values in {"tone": tone, "gaussian": gaussian, "gaussian_shares": shares}.items()
    ]
    fields = {name: _float(value) for name, value in vars(constants).items()}
    return _filled("prepare.c", {**fields, "reach": len(gaussian) - 1, "tables": "\n".join(tables)})


def _float(value: float | np.floating) -> str:
    return str(np.float32(value)) + "f"  # The shortest digits that give the same float32.


def _string(text: str) -> str:
    """Octal escapes, unlike hexadecimal ones, end after three digits. `??` could be a trigraph."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in text.encode()) + '"'


def _wrapped(values: Iterable[object]) -> str:
    text = ", ".join(map(str, values))
    return textwrap.fill(
        text, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )


def _rows(rows: Iterable[Iterable[object]]) -> str:
    return ",\n".join(f" {{\n{_wrapped(row)}\n }}" for row in rows)


def _connections(layer: Layer) -> np.ndarray:
    """bool [maps, inputs]. A map whose weights are all 0 keeps one kernel, as the C code expects."""
    connected = np.count_nonzero(layer.weights, (1, 2)) > 0
    connected[:, 0] |= ~connected.any(1)
    return connected


def _weights(layer: Layer) -> np.ndarray:
    """Put them in the order that the C code walks through them."""
    if layer.subsamples:
        return layer.matrix
    by_input = layer.weights.transpose(0, 3, 1, 2)
    if layer.name in ("C1", "C3"):
        return by_input[_connections(layer)]
    fours = by_input.reshape(len(by_input) // 4, 4, -1, 4)
    return fours.transpose(0, 2, 1, 3)[..., [0, 2, 1, 3]]


def _constants(network: IntegerNetwork) -> str:
    arrays: list[str] = []

    def array(kind: str, name: str, values: np.ndarray, attribute: str = "") -> str:
        declaration = f"static const {kind} {name}[{values.size}]{attribute}"
        arrays.append(f"{declaration} = {{\n{_wrapped(values.ravel().tolist())}\n}};")
        return name

    def struct(layer: Layer) -> str:
        name, (multipliers, exponents) = layer.name.lower(), layer.multipliers()
        biases = layer.biases - (128 + layer.input_zero_point) * layer.matrix.sum(1, dtype=int)
        members = (
            array("int32_t", f"{name}_biases", biases),
            array("int32_t", f"{name}_multipliers", multipliers),
            array("int8_t", f"{name}_exponents", exponents),
            array("uint8_t", f"{name}_tanh", layer.tanh_table().astype(int) + 128),
            str(layer.zero_point + 128),
            array("int8_t", f"{name}_weights", _weights(layer), " WORDS"),
        )
        return "{" + ", ".join(members) + "}"

    def stage(convolution: Layer, subsampling: Layer, side: int) -> str:
        bits = np.packbits(_connections(convolution), 1, "little")
        connections = array("uint8_t", f"{convolution.name.lower()}_connections", bits)
        layers = f"{struct(convolution)},\n   {struct(subsampling)}"
        return f"{{{layers},\n   {connections}, {len(bits)}, {side}}}"

    c1, s2, c3, s4, c5, f6 = network.layers
    prototypes = network.prototypes.astype(int) + 128 * PROTOTYPE_STEPS
    members = [stage(c1, s2, FIELD), stage(c3, s4, (FIELD - 4) // 2), struct(c5), struct(f6)]
    members.append(array("int16_t", "prototypes", prototypes))
    whole = ",\n  ".join(members)
    return "\n".join([*arrays, f"\nstatic const Network lenet5 = {{\n  {whole}\n}};"])
