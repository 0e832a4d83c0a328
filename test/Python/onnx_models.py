"""Small ONNX models, written in ONNX's text format."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def imported_operators():
    """The names in the importer's tables of converters, and of function bodies."""
    files = (Path(__file__).parents[2] / "lib/Import/Onnx").iterdir()
    text = "".join(path.read_text() for path in files)
    names = re.findall(r'(?:table\[|define\()"(\w+)"', text)
    assert names
    return {"If", "Loop", "Scan", *names}


def start_session(model):
    """ONNX Runtime, running each node as it stands."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_in_onnx_runtime(model, arrays):
    names = [value.name for value in model.graph.input]
    return start_session(model).run(None, dict(zip(names, arrays, strict=True)))


def pack_bits(integers, bits):
    """The bytes that hold the last axis, lowest bits first. The last byte is padded with zeros."""
    digits = np.unpackbits(integers.astype("u1")[..., None], -1, bits, "little")
    return np.packbits(digits.reshape(*integers.shape[:-1], -1), -1, "little")


def parse(graph, opset=21, **initializers):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]> model {graph}')
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in initializers.items())
    return model


def of_node(operator, inputs, attributes, opset, num_outputs=1):
    """Arrays become inputs with dynamic extents, and lists become constants."""
    names = [f"x{index}" for index in range(len(inputs))]
    outputs = [f"y{index}" for index in range(num_outputs)]
    given = dict(zip(names, inputs, strict=True))
    feed = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
    graph = helper.make_graph(
        [helper.make_node(operator, names, outputs, **attributes)],
        operator,
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(value.dtype), [None] * value.ndim
            )
            for name, value in feed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.array(v), k) for k, v in given.items() if k not in feed],
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feed


# Self-attention as PyTorch exports it with dynamic axes: each shape is computed from the input's.
ATTENTION = """
(float[batch, length, 32] x, float[batch, length] mask) => (float[batch, length, 32] y)
<int64 zero = {0}, int64 one = {1}, int64[1] front = {0}, int64[1] rest = {-1},
 int64[1] heads = {4}, int64[2] middle = {1, 2}, float scale = {0.25}>
{
  shape = Shape(x)
  b0 = Gather(shape, zero)
  b = Unsqueeze(b0, front)
  s0 = Gather(shape, one)
  s = Unsqueeze(s0, front)
  split = Concat<axis = 0>(b, s, heads, rest)
  all = MatMul(x, w)
  q0, k0, v0 = Split<axis = -1, num_outputs = 3>(all)
  q1 = Reshape(q0, split)
  k1 = Reshape(k0, split)
  v1 = Reshape(v0, split)
  q = Transpose<perm = [0, 2, 1, 3]>(q1)
  k = Transpose<perm = [0, 2, 3, 1]>(k1)
  v = Transpose<perm = [0, 2, 1, 3]>(v1)
  dots = MatMul(q, k)
  scaled = Mul(dots, scale)
  bias = Unsqueeze(mask, middle)
  scores = Add(scaled, bias)
  shares = Softmax(scores)
  mixed = MatMul(shares, v)
  moved = Transpose<perm = [0, 2, 1, 3]>(mixed)
  merged = Concat<axis = 0>(b, s, rest)
  joined = Reshape(moved, merged)
  out = MatMul(joined, wo)
  active = Gelu(out)
  sum = Add(active, x)
  y = LayerNormalization(sum, gain)
}"""


# One layer, as ONNX Runtime's model builder writes it.
DECODER = """
(float[batch, tokens, 128] x, int64[batch, total] mask,
 float[batch, 2, past, 16] past_keys, float[batch, 2, past, 16] past_values)
=> (float[batch, tokens, 64] y, float[batch, 2, ?, 16] keys, float[batch, 2, ?, 16] values)
<int64[1] ones = {1}, int64 one = {1}>
{
  lengths = ReduceSum<keepdims = 0>(mask, ones)
  wide_lasts = Sub(lengths, ones)
  lasts = Cast<to = 6>(wide_lasts)
  shape = Shape(mask)
  wide_total = Gather(shape, one)
  total = Cast<to = 6>(wide_total)
  y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
    do_rotary = 1>(x, "", "", past_keys, past_values, lasts, total, cos, sin)
}"""
