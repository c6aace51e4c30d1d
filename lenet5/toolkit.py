"""Training, export and verification as Python calls. Each loads TensorFlow only if it needs it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, open_model
from edge_runtime.model.manifest import Preparation
from edge_runtime.model.network import INPUT_SCALE, INPUT_ZERO_POINT
from edge_runtime.parity.verify import Report, verify_recorded
from edge_runtime.vision.preparation import Pictures, levelled, thumbnails
from lenet5.desktop import needs_desktop

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def build(labels: Iterable[object], *, trainable_prototypes: bool = False) -> Any:
    """Return an untrained LeNet-5 as a Keras model: `prepare`'s pixels to distances [N, labels].

    Args:
        labels: The classes' names. Class number i is `labels[i]`; the smallest distance wins.
        trainable_prototypes: Whether the output layer learns too.
    """
    with needs_desktop():
        from training import own_network
    return own_network.build(labels, trainable_prototypes)


def prepare(pictures: Pictures) -> np.ndarray:
    """Return the network's input, float32 [N, 32, 32, 1], made just as a device will make it.

    Args:
        pictures: Paths, PIL images, or grey or BGR arrays, of any size; or one array of them.
    """
    pixels = levelled(thumbnails(pictures), Preparation())[..., None].astype(np.float32)
    return (pixels - (128 + INPUT_ZERO_POINT)) * np.float32(INPUT_SCALE)


def loss() -> Any:
    """Return the Keras loss for distances. It takes class numbers, with -1 for a picture of none."""
    with needs_desktop():
        from training.own_network import DistanceLoss
    return DistanceLoss()


def train(
    recipe: str,
    data: Paths = (),
    *,
    out: PathLike,
    resume: bool = False,
    overwrite: bool = False,
    trust_labels: bool = False,
    **options: Any,
) -> Path:
    """Do what `lenet5 train` does, and return the run's folder.

    Args:
        recipe: Such as "pictures".
        data: One path or several.
        out: The run's folder.
        resume: Go on with a run that was stopped.
        overwrite: Replace an earlier run.
        trust_labels: Fine-tune even if the labels seem to have lost their zeros.
        options: The command's other options, with _ for -.
    """
    from lenet5.label_checks import check_labels

    with needs_desktop():
        from training import run
        from training.settings import settings_for
    settings = settings_for(recipe, data=_paths(data), **_checked(options))
    if settings.fine_tunes and settings.init and not (resume or trust_labels):
        check_labels(settings.data, settings.init)
    run.train(settings, Path(out), resume, overwrite)
    return Path(out)


def export(
    model: Any,
    out: PathLike,
    *,
    labels: Sequence[str] | None = None,
    calibration: Pictures | None = None,
    data: Paths = (),
    min_confidence: float | None = None,
    c: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write a model folder and return it. It appears only if it passes `verify`.

    Args:
        model: A Keras model or a `.keras` file that takes `prepare`'s pixels; or a run, a model
            folder or a shipped name.
        out: The model folder.
        labels: A Keras model's classes, in the order of its outputs. One from `build` knows them.
        calibration: For a Keras model, some hundred pictures of its classes, as for `prepare`.
        data: Calibrate on the training split of this path, or these, instead.
        min_confidence: The threshold for a sure reading, to be stored in the folder.
        c: Whether to add the network as one C file.
        overwrite: Whether to replace an earlier model folder.
    """
    with needs_desktop():
        from export.model_folder import export_model
    export_model(
        Path(model) if isinstance(model, os.PathLike) else model,
        Path(out),
        _paths(data),
        overwrite,
        min_confidence,
        c,
        labels,
        calibration,
        verified=True,
    )
    return Path(out)


def verify(model: PathLike = DEFAULT_MODEL, data: Paths = ()) -> Report:
    """Check every engine here against the float model. The result has `ok` and `failures`.

    Args:
        model: A model folder or a shipped name.
        data: Compare on the test split of this path, or these. Only that needs TensorFlow.
    """
    folder = open_model(model)
    if not (paths := _paths(data)):
        return verify_recorded(folder)
    with needs_desktop():
        from export.verification import verify_on_data
    return verify_on_data(folder, paths)


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """Pass each value through the command's own option, so that both refuse the same."""
    import click

    from lenet5.commands.train import train as command

    known, checked = {option.name: option for option in command.params}, {}
    for name, value in options.items():
        if name not in known:
            raise UsageError(
                f"There is no option {name!r}. Choose from {', '.join(map(str, known))}."
            )
        text = ",".join(value) or "none" if isinstance(value, list | tuple) else str(value)
        try:
            checked[name] = None if value is None else known[name].type(text)
        except click.BadParameter as error:
            raise UsageError(f"{name}: {error.message}") from error
    return checked


def _paths(data: Paths) -> tuple[str, ...]:
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("`data` takes paths. Save arrays with numpy.savez, as images and labels.")
    return tuple(os.fspath(path) for path in paths)
