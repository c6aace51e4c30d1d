"""The float model inside a run folder or a model folder."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from warnings import catch_warnings, simplefilter

import keras
import numpy as np

from edge_runtime.arrays import read_arrays
from edge_runtime.errors import Lenet5Error
from edge_runtime.model import folder
from edge_runtime.model.manifest import Manifest, read_manifest
from training.network import build_lenet5

CALIBRATION = "calibration.npz"
_KERAS_WEIGHTS = "model.weights.h5"


@dataclass(frozen=True)
class FloatModel:
    path: Path
    model: keras.Model
    manifest: Manifest
    calibration: np.ndarray  # uint8 [N, 32, W], from the training side.

    def copy_into(self, model: keras.Model, outputs: Sequence[str]) -> None:
        """Start `model` from these weights. Outputs that are new keep their own prototypes."""
        *weights, old = self.model.get_weights()
        new = model.get_weights()[-1]
        for row, output in enumerate(outputs):
            if output in self.manifest.outputs:
                new[row] = old[self.manifest.outputs.index(output)]
        model.set_weights([*weights, new])


def open_float_model(run_or_model: str | Path) -> FloatModel:
    path = folder.locate(run_or_model)
    is_run = (path / folder.RUN_SETTINGS).exists()
    if is_run and not (path / folder.MANIFEST).exists():
        raise Lenet5Error(f"The run {path} is unfinished. Repeat its train command with --resume.")
    manifest = read_manifest(path / folder.MANIFEST)
    inputs = CALIBRATION if is_run else folder.PARITY
    folder.check_files(path, manifest, (folder.KERAS, inputs))
    model = load_weights(build_lenet5(manifest.outputs), path / folder.KERAS)
    return FloatModel(path, model, manifest, read_arrays(path / inputs)["inputs"])


def load_weights(model: keras.Model, file: Path, partly: bool = False) -> keras.Model:
    """Read only the weights. `load_model` would also build whatever objects the file names.

    With `partly`, a layer of another shape is left as it is.
    """
    try:
        with zipfile.ZipFile(file) as archive, TemporaryDirectory() as scratch, catch_warnings():
            simplefilter("ignore" if partly else "default")  # It would print each such layer.
            model.load_weights(archive.extract(_KERAS_WEIGHTS, scratch), skip_mismatch=partly)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise Lenet5Error(
            f"{file} is not the {model.name.replace('lenet5', 'LeNet-5')} that its manifest "
            "describes. Train it anew."
        ) from error
    return model
