"""Reads handwritten numbers with LeNet-5. The names here are the public interface."""

from edge_runtime.classifier import Classifier
from edge_runtime.compiled import delegate_path
from edge_runtime.errors import Lenet5Error
from edge_runtime.reader import Reader
from edge_runtime.reading import Digit, Line, Reading

__all__ = ["Classifier", "Digit", "Lenet5Error", "Line", "Reader", "Reading", "delegate_path"]
