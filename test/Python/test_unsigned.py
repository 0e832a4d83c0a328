"""Unsigned elements in ONNX models, and at the entry points of MLIR programs."""

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

DTYPES = ["uint8", "uint16", "uint32", "uint64"]
DOUBLE_IF_LARGER = """
func.func @main(%x: tensor<?xu{0}>) -> tensor<?xu{0}> {{
  %bits = tensor.bitcast %x : tensor<?xu{0}> to tensor<?x{0}>
  %sum = arith.addi %bits, %bits : tensor<?x{0}>
  %most = arith.maxui %bits, %sum : tensor<?x{0}>
  %y = builtin.unrealized_conversion_cast %most : tensor<?x{0}> to tensor<?xu{0}>
  return %y : tensor<?xu{0}>
}}"""


def draw(dtype, seed):
    return np.random.default_rng(seed).integers(1, np.iinfo(dtype).max, 37, dtype, endpoint=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_operators(tmp_path, dtype):
    x, w = draw(dtype, 0), draw(dtype, 1)
    bits, places = 8 * x.itemsize, np.arange(37) % 5
    distances, scattered = (np.arange(37) * 2).astype(dtype), x.copy()
    np.maximum.at(scattered, places, w)
    expected = {
        "Add(x, w)": x + w,
        "Div(x, w)": x // w,
        "Mod(x, w)": x % w,
        "Max(x, w)": np.maximum(x, w),
        "Less(x, w)": x < w,
        "Clip(x, first)": np.maximum(x, w[0]),
        "Where(r4, x, w)": np.minimum(x, w),
        "Abs(x)": x,
        "Sign(x)": np.sign(x),
        "ArgMax(x)": x.argmax(keepdims=True),
        "ReduceMin(x)": x.min(keepdims=True),
        "Shape(x)": np.int64([37]),
        "Cast<to = 11>(x)": x.astype("f8"),
        "CastLike(r12, x)": x.astype("f8").astype(dtype),
        'BitShift<direction = "RIGHT">(x, distances)': np.where(
            distances < bits, x >> distances, 0
        ),
        'BitShift<direction = "LEFT">(x, distances)': np.where(distances < bits, x << distances, 0),
        'ScatterElements<reduction = "max">(x, places, w)': scattered,
    }
    nodes = "\n".join(f"r{index} = {node}" for index, node in enumerate(expected))
    outputs = ", ".join(f"r{index}" for index in range(len(expected)))
    constants = {"w": w, "first": w[0], "places": places, "distances": distances}
    onnx.save(
        parse(f"({dtype}[n] x) => ({outputs}) {{ {nodes} }}", **constants), tmp_path / "m.onnx"
    )
    for result, node in zip(einc.compile(tmp_path / "m.onnx")(x), expected, strict=True):
        np.testing.assert_array_equal(result, expected[node], node, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_entry_point(tools, dtype):
    x = draw(dtype, 0)
    path = tools.folder / "unsigned.mlir"
    path.write_text(DOUBLE_IF_LARGER.format(f"i{8 * x.itemsize}"))
    function = einc.compile(path)
    for result in (function(x), tools.run(path, x, results=1)[0]):
        np.testing.assert_array_equal(result, np.maximum(x, x + x), strict=True)
    with pytest.raises(TypeError, match=r"must be a tensor<\?xui"):
        function(x.view(dtype[1:]))


def test_header(tools):
    (tools.folder / "f.mlir").write_text(DOUBLE_IF_LARGER.format("i32"))
    assert tools.call("einc", "compile", "f.mlir", "-o", "libf.so").returncode == 0
    header = (tools.folder / "f.h").read_text()
    assert "const uint32_t *argument0" in header and " uint32_t *result0" in header


def test_attribute_of_an_earlier_release(tmp_path):
    (tmp_path / "old.mlir").write_text(
        """func.func @main(%x: tensor<1xi8> {onnx.unsigned}) -> (tensor<1xi8> {onnx.unsigned}) {
          return %x : tensor<1xi8>
        }"""
    )
    assert einc.compile(tmp_path / "old.mlir")([200]).tolist() == [200]
