"""The ways to run a model folder. Each is one file with a class that fits `Engine`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import numpy as np

from edge_runtime.engines.litert_engine import LitertEngine
from edge_runtime.engines.native_engine import NativeEngine
from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.engines.onnx_engine import OnnxEngine
from edge_runtime.errors import MissingError, UsageError
from edge_runtime.model.folder import ModelFolder


class Engine(Protocol):
    name: str
    description: str  # The library, its version and its kernels.

    def run(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [N, 32, W] -> float32 distances [N, T, outputs]. Any other array is refused."""


ENGINES: dict[str, Callable[[ModelFolder], Engine]] = {
    "native": lambda model: NativeEngine(model.network),
    "litert": LitertEngine,
    "onnx": OnnxEngine,
    "numpy": lambda model: NumpyEngine(model.network),
}


def open_engine(name: str, model: ModelFolder) -> Engine:
    """Open the named engine, or for `auto` the first that is installed and has its file."""
    if name == "auto":
        *optional, name = ENGINES
        for candidate in optional:
            with suppress(MissingError):
                return ENGINES[candidate](model)
    if name not in ENGINES:
        raise UsageError(f"There is no engine {name!r}. Choose from auto, {', '.join(ENGINES)}.")
    return ENGINES[name](model)
