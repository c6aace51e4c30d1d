"""A user's own Keras model, with the manifest and calibration that a run would have had."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import keras
import numpy as np

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model import folder
from edge_runtime.model.manifest import Manifest, Preparation, read_manifest
from edge_runtime.model.network import FIELD, INPUT_SCALE, INPUT_ZERO_POINT
from edge_runtime.vision.preparation import Pictures, levelled, thumbnails
from export.architecture import as_lenet5, leaves, read_keras
from training.network import distances, normalise
from training.own_network import Labels, checked_labels
from training.picture_confidence import fitted_confidence
from training.picture_data import NO_CLASS, PictureSet, load_pictures
from training.picture_rubbish import rubbish
from training.stored import FloatModel

_MOST = 2000  # Calibration pictures.
_MUDDLED = 0.1  # Share of the pictures that other names for the outputs would put right.

log = logging.getLogger("lenet5")


def is_own(source: str | Path | keras.Model) -> bool:
    if not isinstance(source, str | Path | keras.Model):
        raise UsageError(f"Expected a Keras model or a path, not {type(source).__name__}.")
    return isinstance(source, keras.Model) or (
        Path(source).suffix.lower() == ".keras" and not Path(source).is_dir()
    )


def folder_of(source: str | Path | keras.Model) -> Path | None:
    """A run's or a model's own `.keras` file stands for its folder, which knows more of it."""
    if is_own(source) and not isinstance(source, keras.Model):
        with suppress(Lenet5Error, OSError):
            sums = read_manifest(Path(source).with_name(folder.MANIFEST)).sha256
            if sums.get(folder.KERAS) == folder.checksum(Path(source)):
                return Path(source).parent
    return None


def own_model(
    source: str | Path | keras.Model,
    scratch: Path,
    labels: Sequence[str] | None,
    calibration: Pictures | None,
    data: Sequence[str],
) -> FloatModel:
    """The model must have been trained on what `lenet5.prepare` gives."""
    if calibration is not None and data:
        raise UsageError("Give `calibration` or `data`, not both.")
    model = source if isinstance(source, keras.Model) else read_keras(Path(source))
    network, labelled = as_lenet5(model), load_pictures(data) if data else None
    names = _names(model, labels)
    if not (outputs := names or (labelled and labelled.labels)):
        raise UsageError("The model does not name its classes. Give its labels (--labels).")
    if len(outputs) != network.output.shape[-1]:
        raise UsageError(
            f"The model has {network.output.shape[-1]} outputs, but there are {len(outputs)} "
            "labels. Give one for each output, in their order (--labels)."
        )
    if labelled:
        rows = _some(np.flatnonzero(labelled.classes != NO_CLASS))
        pixels = levelled(labelled.thumbnails[rows], Preparation())
        found = distances(network, pixels)[:, 0]
        _check_names(found.argmin(1), labelled, rows, outputs, guessed=not names)
    elif calibration is not None:
        pixels = _some(_pixels(calibration))
        found = distances(network, pixels)[:, 0]
    else:
        log.warning(
            "With no pictures to calibrate on (--data), int8 is less exact, and fewer pictures "
            "of no class come out as ?."
        )
        pixels, found = _made_up(), None
    confidence = fitted_confidence(found, None)
    manifest = Manifest(
        outputs, (), "picture", confidence, {"recipe": "own"}, preparation=Preparation()
    )
    network.save(scratch / folder.KERAS)
    return FloatModel(scratch, network, manifest, pixels)


def _names(model: keras.Model, labels: Sequence[str] | None) -> tuple[str, ...]:
    own = next((tuple(x.labels) for x in leaves(model) if isinstance(x, Labels)), ())
    given = own if labels is None else checked_labels(labels)
    if own and any(name in own and own.index(name) != i for i, name in enumerate(given)):
        raise UsageError(
            f"The model was built with the labels {list(own)}, and these are in another order: "
            f"{list(given)}. Leave them out."
        )
    return given


def _check_names(
    answers: np.ndarray, data: PictureSet, rows: np.ndarray, outputs: Sequence[str], guessed: bool
) -> None:
    """Labels in the wrong order would make every reading sure and wrong."""
    truths = data.classes[rows]
    right = np.mean(np.array(outputs)[answers] == np.array(data.labels)[truths])
    possible = sum(np.bincount(truths[answers == x]).max() for x in set(answers)) / len(rows)
    news = f"The model is right on {right:.1%} of {len(rows)} training pictures."
    if possible - right < _MUDDLED:
        log.info("%s", news)
    elif guessed:
        raise UsageError(
            f"{news} Its outputs do not seem to be {', '.join(outputs)}, in that order. Give --labels."
        )
    else:
        log.warning("%s Check the order of its labels.", news)


def _pixels(pictures: Pictures) -> np.ndarray:
    """Take pictures, or what `lenet5.prepare` made of them, which must not be prepared twice."""
    if (
        isinstance(pictures, np.ndarray)
        and pictures.shape[1:] == (FIELD, FIELD, 1)
        and pictures.dtype.kind == "f"
    ):
        pixels = np.rint(pictures[..., 0] / INPUT_SCALE + INPUT_ZERO_POINT + 128).clip(0, 255)
        if len(pixels) and np.allclose(normalise(pixels), pictures, atol=1e-5):
            return pixels.astype(np.uint8)
    if not len(small := thumbnails(pictures)):
        raise UsageError("`calibration` is empty. Give some of the training pictures.")
    return levelled(small, Preparation())


def _some(items: np.ndarray) -> np.ndarray:
    return items[np.random.default_rng(0).permutation(len(items))[:_MOST]]


def _made_up() -> np.ndarray:
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (8, FIELD, FIELD), np.uint8)
    return levelled(rubbish(noise, rng, _MOST), Preparation())
