"""The integer network as a TFLite flatbuffer."""

from collections.abc import Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge_runtime.model.network import AMPLITUDE, FIELD, PROTOTYPE_STEPS, TANH_SCALE, IntegerNetwork
from export.quantise import grid

_TYPES = {"int8": "INT8", "int16": "INT16", "int32": "INT32", "float32": "FLOAT32"}
# The lowest version of each op that takes int8, so that old runtimes accept the file.
_VERSIONS = {
    "CONV_2D": 3,
    "DEPTHWISE_CONV_2D": 3,
    "TANH": 2,
    "MUL": 2,
    "CONCATENATION": 2,
    "CUSTOM": 1,
}
_ALIGNMENT = (
    16  # Bytes. The schema asks it of a buffer's data, but its Python code does not see to it.
)


def _made(kind: str, **fields: Any) -> Any:
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class _AlignedBuffer(schema.BufferT):
    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.data = np.frombuffer(content, np.uint8)

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.Prep(_ALIGNMENT, len(self.data))  # A flatbuffer is written from its end.
        return super().Pack(builder)


class _Graph:
    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.buffers = [_made("Buffer")]
        self.ops: list[str] = []

    def _tensor(
        self, name: str, dtype: str, scales: Any, zero_point: int, axis: int, **fields: Any
    ) -> int:
        if scales is not None:
            scales = np.atleast_1d(scales).astype(np.float32)
            zero_points = np.full(len(scales), zero_point, np.int64)
            fields["quantization"] = _made(
                "QuantizationParameters",
                scale=scales,
                zeroPoint=zero_points,
                quantizedDimension=axis,
            )
        kind = getattr(schema.TensorType, _TYPES[dtype])
        self.tensors.append(_made("Tensor", name=name, type=kind, **fields))
        return len(self.tensors) - 1

    def _buffer(self, content: bytes) -> int:
        self.buffers.append(_AlignedBuffer(content))
        return len(self.buffers) - 1

    def variable(
        self, name: str, side: int, maps: int, scale: float | None, zero_point: int = 0
    ) -> int:
        shapes = {"shape": [1, side, side, maps], "shapeSignature": [-1, side, -1, maps]}
        return self._tensor(name, "int8" if scale else "float32", scale, zero_point, 0, **shapes)

    def constant(self, name: str, values: np.ndarray, scales: Any, axis: int = 0) -> int:
        fields = {"shape": list(values.shape), "buffer": self._buffer(values.tobytes())}
        return self._tensor(name, values.dtype.name, scales, 0, axis, **fields)

    def add(
        self, op: str, inputs: Sequence[int], output: int, options: str = "", **fields: Any
    ) -> int:
        if op not in self.ops:
            self.ops.append(op)
        operator = _made(
            "Operator", opcodeIndex=self.ops.index(op), inputs=inputs, outputs=[output]
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = _made(options, **fields)
        self.operators.append(operator)
        return output

    def convolve(self, inputs: Sequence[int], output: int, depthwise: bool = False) -> int:
        stride = 2 if depthwise else 1
        fields = {"padding": schema.Padding.VALID, "strideW": stride, "strideH": stride}
        if depthwise:
            return self.add(
                "DEPTHWISE_CONV_2D",
                inputs,
                output,
                "DepthwiseConv2DOptions",
                depthMultiplier=1,
                **fields,
            )
        return self.add("CONV_2D", inputs, output, "Conv2DOptions", **fields)

    def serialise(self, output: int, metadata: Mapping[str, str]) -> bytes:
        codes = []
        for op in self.ops:
            number = getattr(schema.BuiltinOperator, op)
            code = _made(
                "OperatorCode",
                builtinCode=number,
                deprecatedBuiltinCode=number,
                version=_VERSIONS[op],
            )
            code.customCode = "RbfDistance" if op == "CUSTOM" else None
            codes.append(code)
        graph = _made(
            "SubGraph", tensors=self.tensors, operators=self.operators, inputs=[0], outputs=[output]
        )
        model = _made(
            "Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=self.buffers
        )
        model.description = "lenet5-edge"
        model.metadata = [
            _made("Metadata", name=name, buffer=self._buffer(text.encode()))
            for name, text in metadata.items()
        ]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def _up_to_f6(network: IntegerNetwork) -> tuple[_Graph, int]:
    graph, side, first = _Graph(), FIELD, network.layers[0]
    states = graph.variable("pixels", side, 1, first.input_scale, first.input_zero_point)
    for layer in network.layers:
        name, maps = layer.name, len(layer.biases)
        side = side // 2 if layer.subsamples else side - layer.weights.shape[1] + 1
        weights = graph.constant(
            f"{name}/weights", layer.weights, layer.weight_scales, 3 * layer.subsamples
        )
        biases = graph.constant(
            f"{name}/biases", layer.biases, layer.weight_scales * layer.input_scale
        )
        sums = graph.variable(f"{name}/sums", side, maps, layer.scale, layer.zero_point)
        graph.convolve([states, weights, biases], sums, layer.subsamples)
        states = graph.add("TANH", [sums], graph.variable(name, side, maps, TANH_SCALE))
    return graph, states


def with_custom_op(network: IntegerNetwork, metadata: Mapping[str, str] = {}) -> bytes:
    graph, states = _up_to_f6(network)
    prototypes = graph.constant("prototypes", network.prototypes, TANH_SCALE / PROTOTYPE_STEPS)
    distances = graph.variable("distances", 1, len(network.prototypes), None)
    return graph.serialise(graph.add("CUSTOM", [states, prototypes], distances), metadata)


def portable(network: IntegerNetwork, farthest: float, metadata: Mapping[str, str] = {}) -> bytes:
    """Σ(x - p)² as one 1×1 convolution over x and x². Its int8 output ends at `farthest`."""
    graph, states = _up_to_f6(network)
    targets = network.prototypes * (TANH_SCALE / PROTOTYPE_STEPS)
    outputs, units = targets.shape
    squares = graph.add(
        "MUL", [states, states], graph.variable("squares", 1, units, TANH_SCALE), "MulOptions"
    )
    both = graph.variable("both", 1, 2 * units, TANH_SCALE)
    graph.add("CONCATENATION", [states, squares], both, "ConcatenationOptions", axis=3)
    one = np.floor(127 / max(1, 2 * np.abs(targets).max()) + 0.1)  # The weight of x², exactly.
    matrix = np.rint(one * np.hstack([-2 * targets, np.ones_like(targets)])).clip(-127, 127)
    scales = np.full(outputs, AMPLITUDE**2 / one)
    weights = graph.constant("RBF/weights", matrix.astype(np.int8)[:, None, None], scales)
    constants = np.rint((targets**2).sum(1) * one / TANH_SCALE).astype(np.int32)
    biases = graph.constant("RBF/biases", constants, scales * TANH_SCALE)
    distances = graph.variable("distances", 1, outputs, *grid(0, farthest))
    return graph.serialise(graph.convolve([both, weights, biases], distances), metadata)
