"""The integer network as an ONNX graph in QDQ form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edge_runtime.model.network import (
    DISTANCE_SCALE,
    FIELD,
    PROTOTYPE_STEPS,
    TANH_SCALE,
    IntegerNetwork,
)

DOMAIN = "lenet5.edge"
_OPSET = 13  # The first with a scale for each map.


def _rbf_function() -> onnx.FunctionProto:
    """OpenCV 4 takes no int16, and passes over a Cast of int8, so it has neither."""
    return onnx.parser.parse_function(f"""
        <domain: "{DOMAIN}", opset_import: ["" : {_OPSET}]>
        RbfDistance (states, prototypes) => (distances) {{
            steps = Constant <value = float {{{PROTOTYPE_STEPS}}}> ()
            scale = Constant <value = float {{{float(DISTANCE_SCALE):.12e}}}> ()
            label_axis = Constant <value = int64[1] {{3}}> ()
            zero = Constant <value = int8 {{0}}> ()
            fine = DequantizeLinear (states, steps, zero)
            rows = Unsqueeze (fine, label_axis)
            targets = Cast <to = {TensorProto.FLOAT}> (prototypes)
            differences = Sub (rows, targets)
            sums = ReduceSumSquare <axes = [4], keepdims = 0> (differences)
            distances = Mul (sums, scale)
        }}""")


def to_onnx(network: IntegerNetwork, metadata: Mapping[str, str] = {}) -> bytes:
    nodes, constants = list[onnx.NodeProto](), list[onnx.TensorProto]()

    def constant(values: Any) -> str:
        constants.append(numpy_helper.from_array(np.asarray(values), f"constant{len(constants)}"))
        return constants[-1].name

    def node(op: str, inputs: list[str], name: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def convert(op: str, source: str, name: str, scale: float, zero_point: int) -> str:
        return node(op, [source, constant(np.float32(scale)), constant(np.int8(zero_point))], name)

    def dequantised(values: np.ndarray, scales: np.ndarray, zero_point: int, name: str) -> str:
        inputs = [values, scales.astype(np.float32), np.full(len(values), zero_point, values.dtype)]
        return node("DequantizeLinear", list(map(constant, inputs)), name, axis=0)

    states = node("Transpose", ["pixels"], "planes", perm=[0, 3, 1, 2])
    for layer in network.layers:
        name = layer.name
        inputs = convert(
            "DequantizeLinear", states, f"{name}/inputs", layer.input_scale, layer.input_zero_point
        )
        kernel = layer.weights.transpose((3, 0, 1, 2) if layer.subsamples else (0, 3, 1, 2))
        # As uint8, since onnxruntime's int8 kernels saturate on x86 without VNNI.
        weights = dequantised(
            kernel.view(np.uint8) ^ 128, layer.weight_scales, 128, f"{name}/weights"
        )
        biases = dequantised(
            layer.biases, layer.weight_scales * layer.input_scale, 0, f"{name}/biases"
        )
        shape = {"group": len(kernel), "strides": [2, 2]} if layer.subsamples else {}
        sums = node(
            "Conv",
            [inputs, weights, biases],
            f"{name}/conv",
            kernel_shape=kernel.shape[2:],
            **shape,
        )
        sums = convert("QuantizeLinear", sums, f"{name}/sums", layer.scale, layer.zero_point)
        sums = convert("DequantizeLinear", sums, f"{name}/real_sums", layer.scale, layer.zero_point)
        states = convert(
            "QuantizeLinear", node("Tanh", [sums], f"{name}/tanh"), name, TANH_SCALE, 0
        )
    states = node("Transpose", [states], "states", perm=[0, 2, 3, 1])
    prototypes = constant(network.prototypes.astype(np.int32))
    node("RbfDistance", [states, prototypes], "distances", domain=DOMAIN)
    graph = helper.make_graph(
        nodes,
        "lenet5",
        [helper.make_tensor_value_info("pixels", TensorProto.INT8, ["N", FIELD, "W", 1])],
        [
            helper.make_tensor_value_info(
                "distances", TensorProto.FLOAT, ["N", 1, "T", len(network.prototypes)]
            )
        ],
        constants,
    )
    model = helper.make_model(
        graph,
        ir_version=8,
        producer_name="lenet5-edge",
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(DOMAIN, 1)],
        functions=[_rbf_function()],
    )
    helper.set_model_props(model, dict(metadata))
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()
