"""Writing a whole model folder."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import keras
import numpy as np

from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model import folder
from edge_runtime.model.manifest import DIAL, Manifest
from edge_runtime.model.network import FIELD, IntegerNetwork
from edge_runtime.parity.record import Record, this_reader
from edge_runtime.parity.verify import best_reading, verify_recorded
from edge_runtime.reader import Pipeline
from edge_runtime.vision.preparation import Pictures
from export import tflite_writer
from export.c_writer import write_c
from export.finder_folder import write_finder_folder
from export.folding import fold
from export.metadata import metadata
from export.onnx_writer import to_onnx
from export.own_model import folder_of, is_own, own_model
from export.quantise import quantise
from export.samples import load_samples
from lenet5_common import atomic
from training.float_engine import FloatEngine
from training.network import distances
from training.stored import FloatModel, open_float_model

_RECORDED_COLUMNS = 8192  # Few enough for a Pi Zero to replay.
_PICTURES, _FEWEST_TRIED, _MOST_TRIED = 4, 24, 128
_CLEAR_ENOUGH = 0.95  # Past the fewest, the search ends at four pictures of this confidence.


def export_model(
    source: str | Path | keras.Model,
    out: Path,
    data: Sequence[str] = (),
    overwrite: bool = False,
    sure: float | None = None,
    c: bool = False,
    labels: Sequence[str] | None = None,
    calibration: Pictures | None = None,
    verified: bool = False,
) -> None:
    """Quantise a run, a model folder, or a user's own Keras model or file.

    With `data`, calibrate on its training split. With `verified`, and always for a user's own
    model, the folder appears only if it passes `verify`.
    """
    if (out / folder.RUN_SETTINGS).exists():
        raise Lenet5Error(f"{out} is a training run. Choose another --out.")
    if sure is not None and not 0 <= sure <= 1:
        raise UsageError(f"The least confidence must be from 0 to 1, not {sure}.")
    atomic.check_replaceable(out, folder.MANIFEST, overwrite)
    source = folder_of(source) or source
    with atomic.new_folder(out) as draft, TemporaryDirectory() as scratch:
        if is_own(source):
            stored, verified = own_model(source, Path(scratch), labels, calibration, data), True
        elif labels is not None or calibration is not None:
            raise UsageError(
                f"{source} has its own labels and calibration pictures. To calibrate anew, give data."
            )
        elif folder.is_finder(Path(source)):
            if c:
                raise UsageError(
                    "--c is for a LeNet-5. The finder is too large for a microcontroller."
                )
            return write_finder_folder(draft, Path(source))
        else:
            stored = _calibrated_on(open_float_model(source), data)
        if sure is not None:
            confidence = replace(stored.manifest.confidence, sure=sure)
            stored = replace(stored, manifest=replace(stored.manifest, confidence=confidence))
        network = quantise(fold(stored.model), stored.model.get_weights()[-1], stored.calibration)
        write_folder(draft, stored, network)
        if c:
            write_c(draft / "c", network, stored.manifest, stored.calibration)
        if verified and (failures := verify_recorded(folder.open_model(draft)).failures):
            raise Lenet5Error(
                f"The int8 model is not true to the float one, so {out} was not written. "
                f"{failures[0]} Calibrate on more of the training pictures, or train with weight decay."
            )


def _calibrated_on(stored: FloatModel, data: Sequence[str]) -> FloatModel:
    if not data:
        return stored
    return replace(stored, calibration=load_samples(stored, data, "train", most=2000).calibration())


def write_folder(path: Path, stored: FloatModel, network: IntegerNetwork) -> None:
    floats = distances(stored.model, stored.calibration)
    about = metadata(stored.manifest)
    shutil.copyfile(stored.path / folder.KERAS, path / folder.KERAS)
    (path / folder.TFLITE).write_bytes(tflite_writer.with_custom_op(network, about))
    (path / folder.PORTABLE).write_bytes(
        tflite_writer.portable(network, farthest(floats, stored.manifest), about)
    )
    (path / folder.ONNX).write_bytes(to_onnx(network, about))
    engine, recorded = (
        NumpyEngine(network),
        max(1, _RECORDED_COLUMNS // stored.calibration.shape[2]),
    )
    integers = engine.run(stored.calibration[:recorded])
    choose = _pictures if stored.manifest.kind.spells else _whole_pictures
    pictures = choose(Pipeline(FloatEngine(stored.model), stored.manifest), stored.calibration)
    record = Record(stored.calibration, floats[:recorded], integers, *pictures, this_reader())
    record.save(path / folder.PARITY)
    sums = {name: folder.checksum(path / name) for name in (folder.KERAS, *folder.DEVICE_FILES)}
    (path / folder.MANIFEST).write_text(replace(stored.manifest, sha256=sums).to_json())


def farthest(floats: np.ndarray, manifest: Manifest) -> float:
    """The largest distance that a decision can turn on. The portable file has 255 steps up to it."""
    deciding = floats[..., -2:].min(-1) if manifest.input == "line" else floats.min(-1)
    reach = max(float(np.quantile(deciding, 0.999)), manifest.confidence.rubbish or 0)
    return reach + 4 * manifest.confidence.temperature


def _whole_pictures(
    pipeline: Pipeline, inputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Enlarge some inputs, so that they pass through all of the preparation again."""
    inputs = ~inputs if pipeline.manifest.kind is DIAL else inputs  # Its input is high where dark.
    pictures = [
        cv2.resize(x, (75, 70), interpolation=cv2.INTER_CUBIC) for x in inputs[:_FEWEST_TRIED]
    ]
    read = sorted(((x, *best_reading(pipeline, x)) for x in pictures), key=lambda one: -one[2])
    clearest, texts, confidences = map(np.array, zip(*read[:_PICTURES], strict=True))
    return clearest, texts, confidences.astype(np.float32)


def _pictures(pipeline: Pipeline, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put some inputs on unevenly lit paper, and keep those that read most clearly."""
    columns = np.hstack(list(inputs[: 4 * _MOST_TRIED]))
    count = np.clip(columns.shape[1] // (4 * FIELD), _FEWEST_TRIED, _MOST_TRIED)
    light = np.linspace(150, 230, 320)
    clearest: list[tuple[np.ndarray, str, float]] = []
    for tried, piece in enumerate(np.resize(columns.T, (count, 4 * FIELD, FIELD)), 1):
        ink = cv2.warpAffine(piece.T, np.array([[2, -0.1, 30], [0.1, 2, 50]]), (320, 180))
        picture = (light * (1 - ink / 340)).astype(np.uint8)
        clearest.append((picture, *best_reading(pipeline, picture)))
        clearest = sorted(clearest, key=lambda one: -one[2])[:_PICTURES]
        if tried >= _FEWEST_TRIED and clearest[-1][2] >= _CLEAR_ENOUGH:
            break
    pictures, texts, confidences = map(np.array, zip(*clearest, strict=True))
    return pictures, texts, confidences.astype(np.float32)
