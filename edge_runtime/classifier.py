"""The network alone: prepared pixels in, distances out."""

import os

import numpy as np

from edge_runtime.engines import open_engine
from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, open_model
from edge_runtime.model.network import FIELD
from edge_runtime.vision.preparation import Pictures, levelled, thumbnails


class Classifier:
    """Pixels are uint8 with ink high. The smallest distance wins; `labels` names the columns.

    Args:
        model: A shipped name or a model folder.
        engine: As for `Reader`.
    """

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, engine: str = "auto") -> None:
        folder = open_model(model)
        self._engine = open_engine(engine, folder)
        self.labels = folder.manifest.outputs
        self.engine = self._engine.name
        self._preparation = folder.manifest.preparation

    def prepare(self, pictures: Pictures) -> np.ndarray:
        """Return uint8 [N, 32, 32] for `distances`. It is for a model of whole pictures.

        Args:
            pictures: A list of whatever `Reader.read` takes.
        """
        if self._preparation is None:
            raise UsageError("This model reads writing, not whole pictures. Use a Reader.")
        return levelled(thumbnails(pictures), self._preparation)

    def distances(self, glyphs: np.ndarray) -> np.ndarray:
        """Return float32 [N, labels].

        Args:
            glyphs: uint8 [N, 32, 32].
        """
        if not _is_pixels(glyphs) or glyphs.shape[1:] != (FIELD, FIELD):
            raise _refusal(glyphs, "[N, 32, 32]")
        if not len(glyphs):
            return np.empty((0, len(self.labels)), np.float32)
        return self._engine.run(np.ascontiguousarray(glyphs))[:, 0]

    def sweep(self, line: np.ndarray) -> np.ndarray:
        """Slide the network along a line, and return float32 [(W - 28) // 4, labels].

        Args:
            line: uint8 [32, W].
        """
        if (
            not _is_pixels(line)
            or line.ndim != 2
            or line.shape[0] != FIELD
            or line.shape[1] < FIELD
        ):
            raise _refusal(line, "[32, W] with W from 32")
        return self._engine.run(np.ascontiguousarray(line)[None])[0]


def _is_pixels(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint8


def _refusal(value: object, shape: str) -> UsageError:
    found = (
        f"{value.dtype} {list(value.shape)}"
        if isinstance(value, np.ndarray)
        else type(value).__name__
    )
    return UsageError(
        f"Expected a uint8 array {shape}, from 0 for paper to 255 for ink, not {found}."
    )
