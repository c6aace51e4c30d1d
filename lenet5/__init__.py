"""LeNet-5, from training to a device. The names here are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import edge_runtime

if TYPE_CHECKING:
    from edge_runtime import Classifier, Digit, Lenet5Error, Line, Reader, Reading, delegate_path
    from lenet5 import layers as layers
    from lenet5.calls import read, watch
    from lenet5.toolkit import build, export, loss, prepare, train, verify

# `layers` is public too, but `from lenet5 import *` must not load TensorFlow.
__all__ = [
    "Classifier",
    "Digit",
    "Lenet5Error",
    "Line",
    "Reader",
    "Reading",
    "build",
    "delegate_path",
    "export",
    "loss",
    "prepare",
    "read",
    "train",
    "verify",
    "watch",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lenet5 doctor` runs even where numpy or OpenCV is broken."""
    if name == "layers":
        return import_module("lenet5.layers")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("read", "watch"):
        return getattr(import_module("lenet5.calls"), name)
    return getattr(
        edge_runtime if name in edge_runtime.__all__ else import_module("lenet5.toolkit"), name
    )


def __dir__() -> list[str]:
    return __all__
