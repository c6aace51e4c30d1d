"""Reads the integer network back out of `model.tflite`, with no inference runtime."""

import struct
from pathlib import Path

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.network import LAYER_NAMES, IntegerNetwork, Layer

# Field numbers in TFLite's schema.
_SUBGRAPHS, _BUFFERS = 2, 4  # Of Model.
_TENSORS, _OPERATORS = 0, 3  # Of SubGraph.
_INPUTS, _OUTPUTS = 1, 2  # Of Operator.
_SHAPE, _BUFFER, _QUANTIZATION = 0, 2, 4  # Of Tensor.
_SCALE, _ZERO_POINT = 2, 3  # Of QuantizationParameters.


def _offset(table: Table, field: int) -> int:
    if offset := table.Offset(4 + 2 * field):
        return offset
    raise ValueError(f"field {field} is absent")


def _children(table: Table, field: int) -> list[Table]:
    start, count = table.Vector(_offset(table, field)), table.VectorLen(_offset(table, field))
    return [Table(table.Bytes, table.Indirect(start + 4 * i)) for i in range(count)]


def _numbers(table: Table, field: int, dtype: str) -> np.ndarray:
    offset = _offset(table, field)
    return np.frombuffer(table.Bytes, dtype, table.VectorLen(offset), table.Vector(offset))


def _quantisation(tensor: Table) -> tuple[np.ndarray, int]:
    table = Table(tensor.Bytes, tensor.Indirect(tensor.Pos + _offset(tensor, _QUANTIZATION)))
    return _numbers(table, _SCALE, "<f4"), int(_numbers(table, _ZERO_POINT, "<i8")[0])


def _parse(content: bytes) -> IntegerNetwork:
    model = Table(content, struct.unpack_from("<I", content)[0])
    graph, buffers = _children(model, _SUBGRAPHS)[0], _children(model, _BUFFERS)
    tensors, operators = _children(graph, _TENSORS), _children(graph, _OPERATORS)

    def operands(operator: Table, field: int) -> list[Table]:
        return [tensors[index] for index in _numbers(operator, field, "<i4")]

    def constant(tensor: Table, dtype: str) -> np.ndarray:
        index = tensor.Get(number_types.Uint32Flags, tensor.Pos + _offset(tensor, _BUFFER))
        values = _numbers(buffers[index], 0, "u1").view(dtype)
        return values.reshape(_numbers(tensor, _SHAPE, "<i4")).copy()

    layers = []
    for name, operator in zip(LAYER_NAMES, operators[:-1:2], strict=True):  # A TANH follows each.
        source, weights, biases = operands(operator, _INPUTS)
        input_scale, input_zero_point = _quantisation(source)
        scale, zero_point = _quantisation(operands(operator, _OUTPUTS)[0])
        layers.append(
            Layer(
                name,
                constant(weights, "i1"),
                constant(biases, "<i4"),
                _quantisation(weights)[0],
                float(input_scale[0]),
                input_zero_point,
                float(scale[0]),
                zero_point,
            )
        )
    return IntegerNetwork(tuple(layers), constant(operands(operators[-1], _INPUTS)[1], "<i2"))


def read_network(path: Path) -> IntegerNetwork:
    try:
        return _parse(path.read_bytes())
    except (ValueError, IndexError, TypeError, struct.error) as error:
        raise Lenet5Error(
            f"{path} is not a LeNet-5 from `lenet5 export` ({error}). Export the model again."
        ) from error
