"""A stock TFLite interpreter: ai-edge-litert, or tflite-runtime where that has no wheel."""

from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from edge_runtime.compiled import delegate_path
from edge_runtime.engines.batches import in_batches
from edge_runtime.engines.pixels import checked
from edge_runtime.errors import Lenet5Error, MissingError
from edge_runtime.model.folder import PORTABLE, TFLITE, ModelFolder
from edge_runtime.quiet import native_logs_hidden


def find_runtime() -> tuple[Any, str]:
    """Return the module that holds `Interpreter`, and its package's name and version."""
    with native_logs_hidden():
        for package in ("ai_edge_litert", "tflite_runtime"):
            if package == "tflite_runtime" and not np.__version__.startswith("1."):
                break  # It imports under numpy 2, and fails later.
            with suppress(ImportError):
                version = import_module(package).__version__
                return import_module(
                    f"{package}.interpreter"
                ), f"{package.replace('_', '-')} {version}"
    raise MissingError(
        "The litert engine needs ai-edge-litert, or tflite-runtime with numpy 1. "
        "`lenet5 doctor` gives the line that installs it here."
    )


class LitertEngine:
    name = "litert"

    def __init__(self, model: ModelFolder, portable: bool = False, reference: bool = False) -> None:
        runtime, version = find_runtime()
        portable = portable or not (model.path / TFLITE).exists()
        options = {"experimental_delegates": []} if portable else _delegate(runtime)
        self.file = TFLITE if options["experimental_delegates"] else PORTABLE
        self.description = f"{version}, {'reference kernels' if reference else 'default kernels'}"
        if reference:
            options["experimental_op_resolver_type"] = runtime.OpResolverType.BUILTIN_REF
        content = model.file(self.file).read_bytes()
        try:
            with native_logs_hidden():
                self._interpreter = runtime.Interpreter(
                    model_content=content, num_threads=1, **options
                )
                self._interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise Lenet5Error(
                f"{version} refuses {model.path / self.file}: {error} Export it again."
            ) from error
        ops = [op["op_name"] for op in self._interpreter._get_ops_details()]
        if ops.count("DELEGATE") > (self.file == TFLITE):
            self.description = f"{version}, XNNPACK"
        self._input = self._interpreter.get_input_details()[0]["index"]
        output = self._interpreter.get_output_details()[0]
        self._output, (self._scale, self._zero_point) = output["index"], output["quantization"]
        self._shape: tuple[int, ...] = ()

    @property
    def limits(self) -> tuple[float, float]:
        """The range to which the portable file's int8 output clips distances."""
        if self.file == TFLITE:
            return -np.inf, np.inf
        return (-128 - self._zero_point) * self._scale, (127 - self._zero_point) * self._scale

    def run(self, pixels: np.ndarray) -> np.ndarray:
        return in_batches(self._run, checked(pixels), columns=4096)

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input, (*pixels.shape, 1))
            self._interpreter.allocate_tensors()
            self._shape = pixels.shape
        self._interpreter.set_tensor(self._input, (pixels ^ 128).view(np.int8)[..., None])
        self._interpreter.invoke()
        found = self._interpreter.get_tensor(self._output)[:, 0]
        if self.file == PORTABLE:
            return (found.astype(np.float32) - self._zero_point) * np.float32(self._scale)
        return found


def _delegate(runtime: Any) -> dict[str, Any]:
    try:
        return {"experimental_delegates": [runtime.load_delegate(delegate_path())]}
    except MissingError:
        return {"experimental_delegates": []}
