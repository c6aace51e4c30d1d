"""Writing the finder's folder, and checking it against its Keras model."""

import json
from pathlib import Path

import numpy as np

from edge_runtime.engines.numpy_finder import NumpyFinder
from edge_runtime.model import folder
from edge_runtime.parity.finder import FinderRecord
from export.finder_quantise import quantise_finder
from training.finder_network import build_finder, finder_input
from training.stored import load_weights
from training.synthesis.bank import built_in_bank
from training.synthesis.targets import lessons

_CALIBRATION_PAGES = 100


def write_finder_folder(path: Path, source: Path) -> None:
    """`source` is a finder's run or folder."""
    folder.finder_content(folder.KERAS, source)
    model = load_weights(build_finder(), source / folder.KERAS)
    model.save(path / folder.KERAS)
    bank, rng = built_in_bank(), np.random.default_rng(0)
    detail, *others = (lessons(bank, rng)[0].detail for _ in range(1 + _CALIBRATION_PAGES))
    network = quantise_finder(model, np.array(others))
    network.save(path / folder.FINDER_NETWORK)
    record = FinderRecord(detail, keras_maps(path, detail), NumpyFinder(network).run(detail))
    np.savez_compressed(path / folder.PARITY, **record._asdict())
    manifest = json.loads((source / folder.MANIFEST).read_bytes())
    names = (folder.KERAS, folder.FINDER_NETWORK, folder.PARITY)
    manifest["sha256"] = {name: folder.checksum(path / name) for name in names}
    (path / folder.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def keras_maps(path: Path, detail: np.ndarray) -> np.ndarray:
    """Return the float model's maps."""
    model = load_weights(build_finder(), path / folder.KERAS)
    return np.moveaxis(model(finder_input(detail[None])).numpy()[0], -1, 0)
