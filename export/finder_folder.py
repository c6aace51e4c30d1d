"""Writing the finder's folder, and checking it against its Keras model."""

import json
from pathlib import Path

import numpy as np

from edge_runtime.model import folder
from edge_runtime.vision.finder_maps import cells_of
from export.finder_onnx import finder_to_onnx
from training.finder_network import build_finder
from training.stored import load_weights
from training.synthesis.bank import built_in_bank
from training.synthesis.targets import lessons


def write_finder_folder(path: Path, source: Path) -> None:
    """`source` is a finder's run or folder."""
    folder.finder_content(source, folder.KERAS)
    model = load_weights(build_finder(), source / folder.KERAS)
    model.save(path / folder.KERAS)
    (path / folder.ONNX).write_bytes(finder_to_onnx(model))
    detail = lessons(built_in_bank(), np.random.default_rng(0))[0].detail
    np.savez_compressed(path / folder.PARITY, detail=detail, maps=keras_maps(path, detail))
    manifest = json.loads((source / folder.MANIFEST).read_bytes())
    names = (folder.KERAS, folder.ONNX, folder.PARITY)
    manifest["sha256"] = {name: folder.checksum(path / name) for name in names}
    (path / folder.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def keras_maps(path: Path, detail: np.ndarray) -> np.ndarray:
    """Return what `Finder.run` should."""
    model = load_weights(build_finder(), path / folder.KERAS)
    return np.moveaxis(model(cells_of(detail[None])).numpy()[0], -1, 0)
