import json
import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from demo.pages import SAMPLE
from edge_runtime.decide.decision import decide
from edge_runtime.decide.nbest import NBest
from edge_runtime.model import folder
from edge_runtime.model.network import TANH_SCALE, WEIGHT_SHAPES, IntegerNetwork, Layer
from edge_runtime.vision.box import Box
from edge_runtime.vision.glyph import as_fields
from lenet5.commands import main
from lenet5_common import data

COMMAND = [sys.executable, "-m", "lenet5"]


def lenet5(*arguments, status=0):
    """Run the command in this process. Anything but a clean exit would be a traceback."""
    try:
        runner = CliRunner(mix_stderr=False)
    except TypeError:  # From click 8.2 on, they are always apart.
        runner = CliRunner()
    result = runner.invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stdout + result.stderr
    return result


def process(*arguments, status=0, **options):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("LENET5_NO_SKIPS") else pytest.skip)(f"needs {what}")
    return found


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
    return path


def sample_glyphs():
    glyphs = data.load(SAMPLE, "test")
    return as_fields(glyphs.images), glyphs.labels.astype(int)


def reseal(path):
    """Make the manifest's checksums match whatever the folder now holds."""
    manifest = json.loads((path / folder.MANIFEST).read_text())
    manifest["sha256"] = {name: folder.checksum(path / name) for name in manifest["sha256"]}
    (path / folder.MANIFEST).write_text(json.dumps(manifest))


def random_network(seed, labels=7, extreme=False):
    """Its sums spread over the whole int8 range. With `extreme`, every weight is ±127."""
    rng, layers, source = np.random.default_rng(seed), [], (float(np.float32(0.005)), -108)
    for name, shape in WEIGHT_SHAPES.items():
        maps = shape[3] if name.startswith("S") else shape[0]
        weights = rng.choice([-127, 127], shape) if extreme else rng.integers(-127, 128, shape)
        if name == "C3":
            weights = weights * (rng.random((16, 1, 1, 6)) < 0.6)
        scale = float(np.float32(rng.uniform(0.01, 0.03)))
        gains = rng.uniform(0.3, 2, maps) / (100 * np.sqrt(weights.size / maps))
        gains[:2] = (0.7, 1.6) if extreme else gains[:2]  # No right shift, and a left one.
        steps = (gains * scale / source[0]).astype(np.float32)
        biases = rng.integers(-3000, 3000, maps).astype(np.int32)
        layers.append(
            Layer(
                name,
                weights.astype(np.int8),
                biases,
                steps,
                *source,
                scale,
                int(rng.integers(-40, 40)),
            )
        )
        source = TANH_SCALE, 0
    prototypes = (
        rng.choice([-2048, 2048], (labels, 84))
        if extreme
        else rng.integers(-2048, 2049, (labels, 84))
    )
    return IntegerNetwork(tuple(layers), prototypes.astype(np.int16))


def awkward_inputs(seed=0):
    """Odd batch sizes and widths, on both sides of a tile's edge, and the extreme values."""
    rng = np.random.default_rng(seed)
    shapes = [
        (1, 32),
        (3, 33),
        (5, 35),
        (17, 32),
        (2, 36),
        (1, 67),
        (1, 288),
        (1, 291),
        (2, 292),
        (1, 601),
    ]
    inputs = [rng.integers(0, 256, (count, 32, width), np.uint8) for count, width in shapes]
    flat = [np.full((2, 32, 40), level, np.uint8) for level in (0, 255)]
    return [*inputs, *flat, rng.choice(np.array([0, 255], np.uint8), (4, 32, 48))]


def with_layer(network, index, **changes):
    layers = list(network.layers)
    layers[index] = replace(layers[index], **changes)
    return replace(network, layers=tuple(layers))


def line_of(texts, sure=0.8, x=0, y=0):
    """Decide a line from its n-best list. Its characters stand 30 pixels apart."""
    labels = next(iter(texts)).replace(" ", "")
    characters = tuple((label, Box(x + 30 * at, y, 28, 40)) for at, label in enumerate(labels))
    return decide(NBest(texts, Box(x, y, 30 * len(labels), 40), characters), sure)


def counter(value, colours=((25, 225),) * 5):
    """Each drum has the grey of its ground and of its digits."""
    turns, drums = [value % 10], []
    for place in range(1, len(colours)):
        turns.insert(0, value // 10**place % 10 + max(0, turns[0] - 9))
    for turn, (ground, paint) in zip(turns, colours, strict=True):
        drum = np.full((72, 48), ground, np.uint8)
        for digit in range(int(turn) - 1, int(turn) + 3):
            drum_digit(drum, digit % 10, round(36 + 52 * (digit - turn)), paint)
        drums.append(np.pad(drum, ((6, 6), (4, 4)), constant_values=60))
    return cv2.GaussianBlur(np.hstack(drums), (0, 0), 1)


def drum_digit(drum, digit, middle, paint):
    canvas = np.zeros((120, 120), np.uint8)
    cv2.putText(canvas, str(digit), (20, 90), cv2.FONT_HERSHEY_SIMPLEX, 2.5, 255, 7)
    x, y, width, height = cv2.boundingRect(canvas)
    glyph = cv2.resize(canvas[y : y + height, x : x + width], (round(34 * width / height), 40))
    move = np.array([[1.0, 0, 24 - glyph.shape[1] // 2], [0, 1, middle - 20]])
    drum[cv2.warpAffine(glyph, move, drum.shape[::-1]) > 127] = paint
