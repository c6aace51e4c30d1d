"""Reads handwritten numbers with LeNet-5. The names here are the public interface."""

from typing import TYPE_CHECKING, Any

import edge_runtime

if TYPE_CHECKING:
    from edge_runtime import Classifier, Digit, Lenet5Error, Line, Reader, Reading, delegate_path

__all__ = ["Classifier", "Digit", "Lenet5Error", "Line", "Reader", "Reading", "delegate_path"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lenet5 doctor` runs even where numpy or OpenCV is broken."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(edge_runtime, name)


def __dir__() -> list[str]:
    return __all__
