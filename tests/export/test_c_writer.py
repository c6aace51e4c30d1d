"""`export --c`: on this machine under the sanitisers, and on an emulated Cortex-M0 and M4."""

import ctypes
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from helpers import awkward_inputs, need, random_network, sample_glyphs, with_layer

from benchmarks.microcontroller import CONNECTIONS, CORES, WARNINGS, emulate
from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.model.folder import open_model
from edge_runtime.model.manifest import Preparation
from edge_runtime.vision.glyph import as_fields
from edge_runtime.vision.preparation import levelled
from export.c_writer import WORK_BYTES, write_c
from lenet5_common.data import load

MODERN, GLYPHS = open_model("modern"), sample_glyphs()[0][::25]
AWKWARD = np.concatenate([pixels[:2, :, :32] for pixels in awkward_inputs()])
NAMES = ('a "b" \\', "*/ $x %s", "Straße1", "止まれ", "10", "keep_right", "\\n")


def things(labels=NAMES, preparation=Preparation()):  # noqa: B008
    return replace(MODERN.manifest, labels=labels, input="picture", preparation=preparation)


def odd_network():
    """Extreme weights, a map with no connection, and shifts of every size."""
    network = random_network(2, extreme=True)
    weights = network.layers[2].weights.copy()
    weights[4] = 0
    steps = network.layers[4].weight_scales * np.float32(0.5) ** (np.arange(120) % 30).astype("f4")
    return with_layer(with_layer(network, 2, weights=weights), 4, weight_scales=steps)


def library(source):
    command = [
        "cc",
        "-O2",
        *WARNINGS,
        "-shared",
        "-fPIC",
        "-nostdlib",
        "lenet5_model.c",
        "-o",
        "c.so",
    ]
    subprocess.run(command, cwd=source, check=True)
    return ctypes.CDLL(str(source / "c.so"))


def test_all_test_digits_are_bit_exact(tmp_path, shared):
    digits = as_fields(load(shared / "data/mnist", "test").images)
    write_c(tmp_path / "c", MODERN.network, MODERN.manifest, digits)
    classify, work = (
        library(tmp_path / "c").lenet5_classify,
        ctypes.create_string_buffer(WORK_BYTES),
    )
    found = np.empty((10_000, 10), np.float32)
    nearest = [classify(x.ctypes, y.ctypes, work) for x, y in zip(digits, found, strict=True)]
    np.testing.assert_array_equal(found, NumpyEngine(MODERN.network).run(digits)[:, 0])
    assert nearest == found.argmin(1).tolist()


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("shipped", [True, False])
def test_each_core_is_exact_and_within_its_limits(tmp_path, core, shipped):
    need(shutil.which("arm-none-eabi-gcc"), "gcc-arm-none-eabi")
    need(shutil.which("qemu-system-arm"), "qemu-system-arm")
    network, manifest = (MODERN.network, MODERN.manifest) if shipped else (odd_network(), things())
    pixels = np.concatenate([GLYPHS, AWKWARD])
    write_c(tmp_path / "c", network, manifest, pixels)
    run = emulate(tmp_path / "c", core, pixels, "-O2" if shipped else "-Os")
    np.testing.assert_array_equal(run.distances, NumpyEngine(network).run(pixels)[:, 0])
    np.testing.assert_array_equal(run.nearest, run.distances.argmin(1))
    assert run.stack > 0 and run.ram <= 6_000 and run.flash <= 80_000
    if shipped and core == "Cortex-M4":
        assert 0.5 < run.instructions / CONNECTIONS < 2


def test_the_example_passes_under_the_sanitisers_and_fails_on_a_changed_weight(tmp_path):
    camera, source = open_model("camera"), tmp_path / "c"
    write_c(
        source, camera.network, camera.manifest, np.hstack(GLYPHS).reshape(32, 4, -1).swapaxes(0, 1)
    )

    def example(*options):
        files = ["example.c", "lenet5_model.c"]
        subprocess.run(["cc", *WARNINGS, *options, *files], cwd=source, check=True)
        return subprocess.run(
            [source / "a.out"],
            capture_output=True,
            text=True,
            env={"ASAN_OPTIONS": "detect_leaks=0"},
        )

    sound = example("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    assert sound.returncode == 0 and sound.stdout.startswith("Passed"), sound.stderr
    weights = camera.network.layers[0].weights.copy()
    weights[0, 2, 2] //= 2
    write_c(
        tmp_path / "other", with_layer(camera.network, 0, weights=weights), camera.manifest, GLYPHS
    )
    shutil.copy(tmp_path / "other/lenet5_model.c", source)
    faulty = example()
    assert faulty.returncode == 1 and faulty.stdout.startswith("FAILED")


@pytest.mark.parametrize(
    "preparation",
    [Preparation(), Preparation(sigma=12.0, gain=90.0, brightness=-1e-5, dark=3.0, least=1.5)],
)
def test_a_model_of_pictures_brings_its_names_and_its_preparation(tmp_path, preparation):
    write_c(tmp_path / "c", random_network(0), things(NAMES, preparation), GLYPHS)
    built = library(tmp_path / "c")
    assert (
        tuple(name.decode() for name in (ctypes.c_char_p * 7).in_dll(built, "lenet5_labels"))
        == NAMES
    )
    greys = np.concatenate([GLYPHS, GLYPHS // 16 + 100, AWKWARD])
    prepared, work = greys.copy(), ctypes.create_string_buffer(WORK_BYTES)
    for pixels in prepared:
        built.lenet5_prepare(pixels.ctypes, work)
    differences = np.abs(prepared.astype(int) - levelled(greys, preparation))
    assert differences.max() <= 1 and differences.mean() < 0.005
