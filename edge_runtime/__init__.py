"""Reads handwritten numbers with LeNet-5. The names here are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge_runtime.classifier import Classifier
    from edge_runtime.compiled import delegate_path
    from edge_runtime.errors import Lenet5Error
    from edge_runtime.reader import Reader
    from edge_runtime.reading import Digit, Line, Reading
    from edge_runtime.video.watching import watch

__all__ = [
    "Classifier",
    "Digit",
    "Lenet5Error",
    "Line",
    "Reader",
    "Reading",
    "delegate_path",
    "watch",
]

_MODULES = {
    "Classifier": "classifier",
    "delegate_path": "compiled",
    "Lenet5Error": "errors",
    "Reader": "reader",
    "watch": "video.watching",
    **dict.fromkeys(("Digit", "Line", "Reading"), "reading"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lenet5 doctor` runs even where numpy or OpenCV is broken."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
