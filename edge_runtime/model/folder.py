"""Finding a model folder and checking that it is whole."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from edge_runtime.errors import Lenet5Error, MissingError
from edge_runtime.model.manifest import Manifest, read_manifest
from edge_runtime.model.network import IntegerNetwork
from edge_runtime.model.tflite_reader import read_network

SHIPPED = ("camera", "display", "dial", "modern", "paper")
DEFAULT_MODEL, DISPLAY_MODEL, DIAL_MODEL = "camera", "display", "dial"
FINDER = "finder"  # The one network beside them, which says where writing lies.

MANIFEST = "manifest.json"
KERAS = "model.keras"
TFLITE = "model.tflite"
PORTABLE = "model.portable.tflite"
ONNX = "model.onnx"
PARITY = "parity.npz"
DEVICE_FILES = (TFLITE, PORTABLE, ONNX, PARITY)
FINDER_NETWORK = "network.npz"
RUN_SETTINGS = "settings.json"  # Only a run folder has it.


class AbsentFileError(MissingError):
    """Another engine may do without it."""


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest

    def file(self, name: str) -> Path:
        """A folder needs only the file that its engine reads."""
        if not (self.path / name).is_file():
            raise AbsentFileError(f"{self.path / name} is missing. Copy it from the export.")
        return self.path / name

    @cached_property
    def network(self) -> IntegerNetwork:
        network = read_network(self.file(TFLITE))
        if len(network.prototypes) != len(self.manifest.outputs):
            raise Lenet5Error(
                f"The labels in {self.path / MANIFEST} are not those of {TFLITE}. Export it again."
            )
        return network


def shipped(name: str) -> Path:
    package = Path(__file__).parents[1]
    installed = package / "models"  # In a checkout they lie beside the package instead.
    return (installed if installed.is_dir() else package.parent / "models") / name


def locate(model: str | os.PathLike[str]) -> Path:
    """Return the folder of a shipped name, or the given folder."""
    if isinstance(model, str) and model in SHIPPED:
        return shipped(model)
    if not Path(model).is_dir():
        raise Lenet5Error(
            f"There is no model folder {model}. Give a folder made by `lenet5 export`, "
            f"or a shipped name: {', '.join(SHIPPED)}."
        )
    return Path(model)


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def check_files(path: Path, manifest: Manifest, names: tuple[str, ...]) -> None:
    remedy = "Copy the folder again, or make it anew."
    for name in names:
        if not (path / name).is_file():
            raise Lenet5Error(f"{path / name} is missing. {remedy}")
        if checksum(path / name) != manifest.sha256.get(name):
            raise Lenet5Error(
                f"{path / name} is cut short or altered: it fails its checksum. {remedy}"
            )


def is_finder(path: Path) -> bool:
    """Whether this is the finder's run or folder."""
    try:
        return json.loads((path / MANIFEST).read_bytes())["training"]["recipe"] == FINDER
    except (OSError, ValueError, KeyError, TypeError):
        return False


def finder_content(name: str, path: Path | None = None) -> bytes:
    """Return a file of the finder's folder, once it has passed its checksum."""
    path = path or shipped(FINDER)
    try:
        content, sums = (path / name).read_bytes(), json.loads((path / MANIFEST).read_bytes())
        if hashlib.sha256(content).hexdigest() != sums["sha256"][name]:
            raise ValueError("it fails its checksum")
    except (OSError, ValueError, KeyError) as error:
        raise Lenet5Error(
            f"The finder's {path / name} is missing or damaged ({error}). Install lenet5-edge again."
        ) from error
    return content


def open_model(model: str | os.PathLike[str]) -> ModelFolder:
    """Open a model folder, after checking every file that it has."""
    path = locate(model)
    if (path / RUN_SETTINGS).exists():
        raise Lenet5Error(
            f"{path} is a training run. Make a model of it: lenet5 export {path} --out FOLDER"
        )
    if is_finder(path):
        raise Lenet5Error(f"{path} holds a finder, which reads nothing. Give a model folder.")
    manifest = read_manifest(path / MANIFEST)
    check_files(path, manifest, tuple(n for n in (*DEVICE_FILES, KERAS) if (path / n).exists()))
    return ModelFolder(path, manifest)
