"""The finder as a float ONNX file, in the few operators that OpenCV 4.6 runs."""

import keras
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from edge_runtime.vision.finder_maps import CELL, CHANNELS

_SIDE = 16  # OpenCV 4 needs shapes declared. It takes any other size all the same.


def finder_to_onnx(model: keras.Model) -> bytes:
    names, nodes = {id(model.input): "detail"}, []
    constants = {"double": np.array([1, 1, 2, 2], np.float32), "whole": np.zeros(0, np.float32)}
    for index, layer in enumerate(model.layers[1:]):
        name = names[id(layer.output)] = "maps" if layer is model.layers[-1] else f"layer{index}"
        inputs = [names[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
        if isinstance(layer, keras.layers.Add):
            nodes.append(helper.make_node("Add", inputs, [name]))
        elif isinstance(layer, keras.layers.UpSampling2D):
            how = {
                "mode": "nearest",
                "coordinate_transformation_mode": "asymmetric",
                "nearest_mode": "floor",
            }
            nodes.append(helper.make_node("Resize", [*inputs, "whole", "double"], [name], **how))
        else:
            kernel, bias = layer.get_weights()
            constants |= {f"{name}_kernel": kernel.transpose(3, 2, 0, 1), f"{name}_bias": bias}
            rectified = layer.activation is keras.activations.relu
            nodes.append(
                helper.make_node(
                    "Conv",
                    [*inputs, f"{name}_kernel", f"{name}_bias"],
                    [f"{name}_sum" if rectified else name],
                    kernel_shape=layer.kernel_size,
                    strides=layer.strides,
                    pads=[(layer.kernel_size[0] - layer.strides[0]) // 2] * 4,
                )
            )
            nodes += [helper.make_node("Relu", [f"{name}_sum"], [name])] * rectified
    graph = helper.make_graph(
        nodes,
        "finder",
        [
            helper.make_tensor_value_info(
                "detail", TensorProto.FLOAT, [1, CELL * CELL, _SIDE, _SIDE]
            )
        ],
        [helper.make_tensor_value_info("maps", TensorProto.FLOAT, [1, CHANNELS, _SIDE, _SIDE])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 11)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=6).SerializeToString()
