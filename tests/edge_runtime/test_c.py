"""The C code alone: under the sanitisers, and cross-compiled for each Pi's core under qemu."""

import functools
import os
import shutil
import subprocess
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from helpers import awkward_inputs, need, random_network, sample_glyphs

from edge_runtime.engines.native_engine import native_paths
from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.engines.numpy_finder import NumpyFinder
from edge_runtime.model.finder_network import read_finder
from edge_runtime.model.folder import open_model
from edge_runtime.parity.finder import recorded_maps
from edge_runtime.vision.glyph import as_fields
from lenet5_common.data import load

ROOT = Path(__file__).parents[2]
THOROUGH = bool(os.environ.get("LENET5_THOROUGH"))  # It takes minutes more under qemu.
ARM64 = ("aarch64-linux-gnu-gcc", "-static", "-O3")
ARM32 = ("arm-linux-gnueabihf-gcc", "-static", "-O3", "-march=armv6", "-marm", "-mfpu=vfp")
SANITISED = ("cc", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @functools.cache
    def build(compiler):
        need(shutil.which(compiler[0]), compiler[0])
        program, sources = tmp_path_factory.mktemp("c") / "replay", ROOT / "edge_runtime/c"
        files = [ROOT / "tests/c/replay.c", *sources.glob("*.c")]
        subprocess.run(
            [
                *compiler,
                "-Wall",
                "-Wextra",
                "-Werror",
                f"-I{sources}",
                "-o",
                program,
                *files,
                "-lm",
            ],
            check=True,
        )
        return program

    return build


def encoded(network, inputs, detail):
    blocks = []
    for layer in network.layers:
        whole = [x.astype(np.int32) for x in (layer.biases, *layer.multipliers())]
        blocks += [
            layer.weights,
            *whole,
            layer.tanh_table(),
            np.int32(layer.input_zero_point),
            np.int32(layer.zero_point),
        ]
    blocks += [network.prototypes, np.int32(len(network.prototypes)), np.int32(len(inputs))]
    for pixels in inputs:
        blocks += [np.int32(len(pixels)), np.int32(pixels.shape[2]), pixels]
    blocks += [np.int32(len(read_finder().layers))]
    for layer in read_finder().layers:
        blocks += [layer.weights, layer.biases, layer.multipliers, np.int32(layer.weights.shape)]
        blocks += [np.int32(layer.stride), np.int32(layer.skip)]
    blocks += [read_finder().scales, np.int32(detail.shape), detail]
    return b"".join(block.nbytes.to_bytes(4, "little") + block.tobytes() for block in blocks)


@pytest.fixture(scope="module")
def cases():
    digits = sample_glyphs()[0][:100]
    if (shared := os.environ.get("LENET5_SHARED")) and THOROUGH:
        digits = as_fields(load(Path(shared) / "data/mnist", "test").images)
    pairs = [(open_model("modern").network, [digits])]
    pairs += [
        (random_network(seed, 3 + 10 * seed, extreme=seed == 2), awkward_inputs(seed))
        for seed in (range(3) if THOROUGH else [2])
    ]
    noise = np.random.default_rng(0).integers(-128, 128, (96, 32), np.int8)  # It clips the states.
    details = cycle([recorded_maps().detail, noise, np.full((64, 64), -128, np.int8)])
    return [
        (
            encoded(network, inputs, detail),
            b"".join(NumpyEngine(network).run(x).tobytes() for x in inputs)
            + NumpyFinder(read_finder()).run(detail).tobytes(),
        )
        for (network, inputs), detail in zip(pairs, details, strict=False)
    ]


def check(command, cases, paths):
    for given, distances in cases:
        result = subprocess.run(
            command, input=given, capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"}
        )
        assert result.returncode == 0, result.stderr.decode()
        equal = result.stdout == b"".join(f"{path}\n".encode() + distances for path in paths)
        assert equal


def test_every_path_here_is_exact_under_the_sanitisers(built, cases):
    check([built(SANITISED)], cases, native_paths())


@pytest.mark.parametrize(
    ("cpu", "compiler", "paths"),
    [
        ("cortex-a7", ARM32, ["neon", "portable"]),
        ("cortex-a7,neon=off", ARM32, ["portable"]),
        ("cortex-a53", ARM64, ["neon", "portable"]),
        ("cortex-a72", ARM64, ["neon", "portable"]),
        ("cortex-a76", ARM64, ["neon-dot", "neon", "portable"]),
    ],
)
def test_each_arm_core_gets_its_own_paths_and_they_are_exact(built, cases, cpu, compiler, paths):
    qemu = need(shutil.which(f"qemu-{compiler[0].split('-')[0]}-static"), "qemu-user-static")
    check([qemu, "-cpu", cpu, built(compiler)], cases, paths)
