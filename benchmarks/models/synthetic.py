"""Two ONNX models with random weights, for timings that should need no download.

They have the layers and the sizes of MiniLM-L6 and of ResNet-18, and the inputs of their exports.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._rng = np.random.default_rng(0)

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        from onnx import helper

        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, array: Any) -> str:
        from onnx import numpy_helper

        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def weight(self, *shape: int, terms: int = 1) -> str:
        """Its scale keeps that of a sum of so many terms near 1."""
        return self.constant(self._rng.standard_normal(shape, np.float32) / math.sqrt(terms))

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        product = self.add("MatMul", x, self.weight(inputs, outputs, terms=inputs))
        return self.add("Add", product, self.weight(outputs))

    def save(self, path: Path, name: str, dtype: str, shape: list[int | str]) -> Path:
        """Takes the one input. The result is that of the last node."""
        import onnx
        from onnx import helper

        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        inputs = [helper.make_tensor_value_info(name, element, shape)]
        results = [helper.make_empty_tensor_value_info(self._nodes[-1].output[0])]
        graph = helper.make_graph(self._nodes, path.stem, inputs, results, self._constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)]), path)
        return path


def write_encoder(path: Path) -> Path:
    words, width, heads, layers = 30522, 384, 12, 6
    graph = Graph()

    def project(x: str, axes: list[int]) -> str:
        shape = graph.constant([0, 0, heads, width // heads])
        split = graph.add("Reshape", graph.dense(x, width, width), shape)
        return graph.add("Transpose", split, perm=axes)

    def add_and_normalize(x: str, y: str) -> str:
        total = graph.add("Add", x, y)
        return graph.add("LayerNormalization", total, graph.weight(width), graph.weight(width))

    x = graph.add("Gather", graph.weight(words, width), "input_ids")
    for _ in range(layers):
        scores = graph.add("MatMul", project(x, [0, 2, 1, 3]), project(x, [0, 2, 3, 1]))
        scaled = graph.add("Mul", scores, graph.constant(np.float32((heads / width) ** 0.5)))
        mixed = graph.add("MatMul", graph.add("Softmax", scaled), project(x, [0, 2, 1, 3]))
        mixed = graph.add("Transpose", mixed, perm=[0, 2, 1, 3])
        mixed = graph.add("Reshape", mixed, graph.constant([0, 0, width]))
        x = add_and_normalize(x, graph.dense(mixed, width, width))
        hidden = graph.add("Gelu", graph.dense(x, width, 4 * width))
        x = add_and_normalize(x, graph.dense(hidden, 4 * width, width))
    return graph.save(path, "input_ids", "int64", ["batch", "tokens"])


def write_resnet(path: Path) -> Path:
    graph = Graph()

    def convolve(x: str, inputs: int, outputs: int, size: int, stride: int) -> str:
        filters = graph.weight(outputs, inputs, size, size, terms=inputs * size * size)
        window = {"pads": [size // 2] * 4, "strides": [stride] * 2}
        return graph.add("Conv", x, filters, graph.weight(outputs), **window)

    x, channels = graph.add("Relu", convolve("pixel_values", 3, 64, 7, 2)), 64
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    for outputs in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = outputs // channels
        y = graph.add("Relu", convolve(x, channels, outputs, 3, stride))
        shortcut = x if stride == 1 else convolve(x, channels, outputs, 1, stride)
        x = graph.add("Relu", graph.add("Add", convolve(y, outputs, outputs, 3, 1), shortcut))
        channels = outputs
    graph.dense(graph.add("Flatten", graph.add("GlobalAveragePool", x)), channels, 1000)
    return graph.save(path, "pixel_values", "float32", ["batch", 3, 224, 224])


SYNTHETIC_MODELS = {"encoder": write_encoder, "resnet": write_resnet}
