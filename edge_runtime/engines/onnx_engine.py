"""Stock onnxruntime."""

import os

import numpy as np

from edge_runtime.engines.batches import in_batches
from edge_runtime.engines.pixels import checked
from edge_runtime.errors import Lenet5Error, MissingError
from edge_runtime.model.folder import ONNX, ModelFolder
from edge_runtime.quiet import native_logs_hidden


class OnnxEngine:
    name = "onnx"

    def __init__(self, model: ModelFolder) -> None:
        content = model.file(ONNX).read_bytes()  # As bytes it can name no other file.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # A device talks only to what its owner names.
        try:
            with native_logs_hidden():
                import onnxruntime
        except ImportError as error:
            raise MissingError(
                "The onnx engine needs onnxruntime. `lenet5 doctor` gives the line that installs it here."
            ) from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower base.
            raise Lenet5Error(
                f"onnxruntime refuses {model.path / ONNX}: {error} Export it again."
            ) from error
        self.description = f"onnxruntime {onnxruntime.__version__}, CPU provider"

    def run(self, pixels: np.ndarray) -> np.ndarray:
        return in_batches(self._run, checked(pixels), columns=4096)

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"pixels": (pixels ^ 128).view(np.int8)[..., None]})[0][:, 0]
