"""Programs in which one late rewrite meets the result of another, against NumPy."""

import einc
import numpy as np
import onnx
import pytest
from conftest import CPUS
from onnx_models import parse

rng = np.random.default_rng(0)


def compile_model(folder, graph, **initializers):
    onnx.save(parse(graph, **initializers), folder / "model.onnx")
    return einc.compile(folder / "model.onnx", specialize=False)


@pytest.mark.parametrize("rows", ["n", 2000])
@pytest.mark.parametrize("weights", [np.int8, np.uint8])
def test_bytes_are_grouped_within_a_chain(tmp_path, rows, weights):
    x, w = rng.integers(0, 256, (2000, 64)), rng.integers(0, 128, (64, 40))
    graph = f"""(float[{rows}, 64] x) => (int32[{rows}, 40] y)
      <float one = {{1}}, uint8 zero = {{0}}>
      {{ q = QuantizeLinear(x, one, zero) y = MatMulInteger(q, w) }}"""
    function = compile_model(tmp_path, graph, w=w.astype(weights))
    np.testing.assert_array_equal(function(x.astype(np.float32)), x @ w)


def test_a_sum_of_grouped_bytes_is_split(tools):
    source = """func.func @main(%a: tensor<2x400000xi8>, %b: tensor<3x400000xi8>)
        -> tensor<2x3xi32> {
      %u = arith.extui %a : tensor<2x400000xi8> to tensor<2x400000xi32>
      %s = arith.extsi %b : tensor<3x400000xi8> to tensor<3x400000xi32>
      %y = ein.einsum "ik,jk->ij" %u, %s
        : (tensor<2x400000xi32>, tensor<3x400000xi32>) -> tensor<2x3xi32>
      return %y : tensor<2x3xi32>
    }"""
    a, b = (rng.integers(-128, 128, (rows, 400000), np.int8) for rows in (2, 3))
    (y,) = tools.run(source, a, b, flags=["--threads=8"])
    np.testing.assert_array_equal(y, a.view(np.uint8).astype(np.int32) @ b.T)
    assert "splits" in tools.shell("einc explain case.mlir --threads=8")


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(("dtype", "element"), [(np.int8, "i8"), (np.int16, "i16")])
def test_narrow_elements_are_shuffled_across_a_vector(tools, cpu, dtype, element):
    given, turned = f"tensor<5x2x4x3x2x{element}>", f"tensor<5x2x3x4x2x{element}>"
    source = f"""func.func @main(%x: {given}) -> {turned} {{
      %y = ein.transpose %x axes [0, 4, 3, 2, 1] : ({given}) -> {turned}
      return %y : {turned}
    }}"""
    x = np.arange(240).astype(dtype).reshape(5, 2, 4, 3, 2)
    (y,) = tools.run(source, x, flags=[f"--cpu={cpu}"])
    np.testing.assert_array_equal(y, x.transpose(0, 4, 3, 2, 1))


@pytest.mark.parametrize("rows", ["n", 6])
def test_long_functions_are_split(tmp_path, rows):
    """Branches pass a tensor on or replace it, and an early result is used at the end."""
    count, kind = 60, f"float[{rows}, 2]"
    nodes = "".join(
        f"""top{i} = ReduceMax<keepdims = 0>(x{i}) is_big{i} = Greater(top{i}, limit)
        chosen{i} = If(is_big{i}) <
          then_branch = lower{i} () => ({kind} a{i}) {{ a{i} = Sub(x{i}, limit) }},
          else_branch = keep{i} () => ({kind} b{i}) {{ b{i} = Identity(x{i}) }}>
        x{i + 1} = ScatterND<reduction = "add">(chosen{i}, places, updates)
        """
        for i in range(count)
    )
    graph = f"""({kind} x0, int64[2, 1] places, float[2, 2] updates) => ({kind} y)
      <float limit = {{20}}> {{ {nodes} y = Add(x{count}, x3) }}"""
    x = [rng.integers(0, 9, (6, 2)).astype(np.float32)]
    places, updates = np.array([[4], [1]]), np.array([[1, 2], [3, 4]], np.float32)
    for _ in range(count):
        x.append(x[-1] - 20 * np.float32(x[-1].max() > 20))
        x[-1][places[:, 0]] += updates
    function = compile_model(tmp_path, graph)
    np.testing.assert_array_equal(function(x[0], places, updates), x[-1] + x[3])
    with pytest.raises(einc.Error, match="index 6 is out of range"):
        function(x[0], places + 2, updates)
