"""Corners of the meaning that random programs do not reach."""

import numpy as np
import pytest
from conftest import CPUS

both_ways = pytest.mark.parametrize("flags", [[], ["--no-specialize"]], ids=["static", "dynamic"])


def binary(op, type_):
    return f"""func.func @main(%a: {type_}, %b: {type_}) -> {type_} {{
      %y = {op} %a, %b : {type_}
      return %y : {type_}
    }}"""


@pytest.mark.parametrize("op", ["divsi", "remsi", "floordivsi", "ceildivsi", "divui", "remui"])
def test_division_of_tensors_never_traps(tools, op):
    a, b = np.array([[7, -(2**31), 12], [0, -1, 4]], np.int32)
    (y,) = tools.run(binary(f"arith.{op}", "tensor<?xi32>"), a, b)
    assert y[2] == (0 if "rem" in op else 3)


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_division_of_scalars_is_checked(tools, bits):
    source, number = binary("arith.divsi", f"i{bits}"), np.dtype(f"int{bits}").type
    least = number(-(2 ** (bits - 1)))
    assert tools.run(source, least + 1, number(-1))[0] == -(least + 1)
    assert "division by zero" in tools.fail(source, number(1), number(0))
    assert f"dividing {least} by -1 overflows" in tools.fail(source, least, number(-1))


@pytest.mark.parametrize(("bits", "seed"), [(32, 2**30 + 3), (64, 2**62 + 3)])
def test_wrapping_integers_are_not_taken_for_extents(tools, bits, seed):
    source = """func.func @main(%seed: !I) -> tensor<?xf32> {
      %four = arith.constant 4 : !I
      %one = arith.constant 1.0 : f32
      %wrapped = arith.muli %seed, %four : !I
      %small = arith.divsi %wrapped, %four : !I
      %n = arith.index_cast %small : !I to index
      %y = tensor.splat %one[%n] : tensor<?xf32>
      return %y : tensor<?xf32>
    }""".replace("!I", f"i{bits}")
    assert tools.run(source, np.array(seed, f"int{bits}"))[0].tolist() == [1, 1, 1]


@both_ways
def test_half_precision_sums_do_not_stall(tools, flags):
    source = """func.func @main(%x: !T) -> tensor<f16> {
      %y = ein.einsum "i,i,i->" %x, %x, %x : (!T, !T, !T) -> tensor<f16>
      return %y : tensor<f16>
    }""".replace("!T", "tensor<?xf16>")
    assert tools.run(source, np.ones(5000, np.float16), flags=flags)[0] == 5000


@both_ways
def test_shape_that_an_einsum_computes(tools, flags):
    source = """func.func @main(%x: tensor<?xf32>, %parts: tensor<2x?xi64>) -> tensor<*xf32> {
      %shape = ein.einsum "ij->i" %parts : (tensor<2x?xi64>) -> tensor<2xi64>
      %y = ein.reshape %x to %shape : (tensor<?xf32>, tensor<2xi64>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }"""
    x = np.arange(6, dtype=np.float32)
    (y,) = tools.run(source, x, [[1, 2], [1, -2]], flags=flags)
    np.testing.assert_array_equal(y, x.reshape(3, 2))
    assert "counts 6 and 9 differ" in tools.fail(source, x, [[1, 2], [1, 2]], flags=flags)


@pytest.mark.parametrize("flags", [[], ["--no-optimize"]])
def test_an_integer_op_on_equal_operands_keeps_its_dynamic_shape(tools, flags):
    source = """!T = tensor<?xi32>
    func.func @main(%a: !T, %b: !T) -> (!T, tensor<?xi1>, !T) {
      %same = ein.squeeze %a axes [] : (!T) -> !T
      %zero = arith.xori %a, %same : !T
      %flat = ein.reshape %zero to [-1] : (!T) -> !T
      %true = arith.cmpi sle, %a, %same : !T
      %difference = arith.subi %a, %b : !T
      %negated = arith.subi %difference, %same : !T
      return %flat, %true, %negated : !T, tensor<?xi1>, !T
    }"""
    a, b = np.array([[1, 2, 3], [7, -8, 9]], "i4")
    results = tools.run(source, a, b, flags=["--no-specialize", *flags], results=3)
    assert [result.tolist() for result in results] == [[0] * 3, [True] * 3, [-7, 8, -9]]


@pytest.mark.parametrize("cast", ["trunci", "index_castui"])
def test_truncated_data_is_not_taken_for_an_extent(tools, cast):
    wide = "tensor<1xi64>" if cast == "trunci" else "tensor<1xindex>"
    widen = "tensor.cast" if cast == "trunci" else "arith.index_cast"
    source = f"""func.func @main(%x: tensor<1xi64>) -> i64 {{
      %c0 = arith.constant 0 : index
      %zero = arith.constant dense<0> : tensor<1xi64>
      %natural = arith.maxsi %x, %zero : tensor<1xi64>
      %wide = {widen} %natural : tensor<1xi64> to {wide}
      %narrow = arith.{cast} %wide : {wide} to tensor<1xi32>
      %back = arith.extsi %narrow : tensor<1xi32> to tensor<1xi64>
      %y = tensor.extract %back[%c0] : tensor<1xi64>
      return %y : i64
    }}"""
    assert tools.run(source, [2**32 + 5])[0] == 5


@both_ways
@pytest.mark.parametrize(
    ("index", "picked", "cause"),
    [
        ("3 - i", [3, 2, 1, 0], "index -1 of operand 0 is negative"),
        ("i floordiv 2", [0, 0, 1, 1, 2, 2, 3, 3], "index 4 is out of range for extent 4"),
        ("(i * 3) mod 6 + i floordiv 3", [0, 3, 0], "index 4 is out of range for extent 4"),
    ],
)
def test_indexing_map_stays_in_its_tensor(tools, flags, index, picked, cause):
    source = f"""!T = tensor<?xi64>
    func.func @main(%x: !T, %out: !T) -> !T {{
      %y = linalg.generic {{indexing_maps = [affine_map<(i) -> ({index})>, affine_map<(i) -> (i)>],
                           iterator_types = ["parallel"]}} ins(%x : !T) outs(%out : !T) {{
      ^bb0(%a: i64, %b: i64):
        linalg.yield %a : i64
      }} -> !T
      return %y : !T
    }}"""
    assert tools.run(source, np.arange(4), picked, flags=flags)[0].tolist() == picked
    message = tools.fail(source, np.arange(4), [*picked, 0], flags=flags)
    assert message == f"case.mlir:3:12: error: {cause}\n"


@pytest.mark.parametrize(("op", "expected"), [("maxsi", 6), ("minsi", -3), ("andi", 4)])
def test_reduction_of_indices(tools, op, expected):
    source = f"""func.func @main(%x: tensor<?xindex>, %start: tensor<index>) -> tensor<index> {{
      %y = linalg.reduce {{ arith.{op} }} ins(%x : tensor<?xindex>) outs(%start : tensor<index>)
          dimensions = [0]
      return %y : tensor<index>
    }}"""
    assert tools.run(source, [-3, 6, 5], 4)[0] == expected


@pytest.mark.parametrize("cpu", CPUS)
def test_double_is_rounded_to_bfloat16_once(tools, cpu):
    source = """func.func @main(%x: tensor<?xf64>) -> tensor<?xbf16> {
      %y = arith.truncf %x : tensor<?xf64> to tensor<?xbf16>
      return %y : tensor<?xbf16>
    }"""
    tie = 1 + 2**-8
    x = [tie, tie + 2**-40, -tie + 2**-40, tie + 2**-7, 1e300, -1e-300, np.nan]
    bits = tools.run(source, x, flags=[f"--cpu={cpu}"])[0].view(np.uint16)
    assert bits.tolist() == [0x3F80, 0x3F81, 0xBF80, 0x3F82, 0x7F80, 0x8000, 0x7FC0]


def test_clamp_and_bitcast(tools):
    source = """!T = tensor<?xf32>
    func.func @main(%x: !T, %least: !T, %most: !T) -> tensor<?xi32> {
      %clamped = math.clampf %x to [%least, %most] : !T
      %y = tensor.bitcast %clamped : !T to tensor<?xi32>
      return %y : tensor<?xi32>
    }"""
    x, least, most = np.float32([[-5, 0.5, 5], [-1] * 3, [2] * 3])
    assert tools.run(source, x, least, most)[0].view(np.float32).tolist() == [-1, 0.5, 2]


@both_ways
@pytest.mark.parametrize("result", ["%summed", "%sized_by_data"])
def test_check_that_cannot_pass_does_not_blame_an_earlier_op(tools, flags, result):
    source = f"""func.func @main(%x: tensor<?xi64>) -> tensor<?x3xi64> {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %n = tensor.dim %x, %c0 : tensor<?xi64>
      %count = arith.divsi %n, %c4 : index
      %y = ein.broadcast %x to [3, %n] : (tensor<?xi64>) -> tensor<3x?xi64>
      %rows = ein.reshape %y to [%count, 4, 3] : (tensor<3x?xi64>) -> tensor<?x4x3xi64>
      %one = ein.squeeze %x axes [0] : (tensor<?xi64>) -> tensor<i64>
      %sum = ein.einsum "ijk->" %rows : (tensor<?x4x3xi64>) -> tensor<i64>
      %value = tensor.extract %sum[] : tensor<i64>
      %size = arith.index_cast %value : i64 to index
      %sized_by_data = ein.broadcast %sum to [%size, 3] : (tensor<i64>) -> tensor<?x3xi64>
      %summed = ein.einsum "ijk->ik" %rows : (tensor<?x4x3xi64>) -> tensor<?x3xi64>
      return {result} : tensor<?x3xi64>
    }}"""
    assert tools.fail(source, np.ones(4, np.int64), flags=flags).startswith("case.mlir:8:")
    assert tools.fail(source, np.ones(1, np.int64), flags=flags).startswith("case.mlir:7:")


@both_ways
def test_contradiction_that_folding_reveals_does_not_blame_an_earlier_op(tools, flags):
    source = """func.func @main(%x: !T, %y: tensor<?x17xf32>, %row: index) -> tensor<?xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = tensor.dim %x, %c0 : !T
      %columns = tensor.dim %x, %c1 : !T
      %count = arith.muli %rows, %columns : index
      %part = tensor.cast %y : tensor<?x17xf32> to !T
      %z = tensor.insert_slice %part into %x[%row, %c0][%c1, %count][%rows, %rows] : !T into !T
      %column = ein.squeeze %z axes [1] : (!T) -> tensor<?xf32>
      return %column : tensor<?xf32>
    }""".replace("!T", "tensor<?x?xf32>")
    x = np.ones((1, 17), np.float32)
    assert tools.fail(source, x, x, 0, flags=flags).startswith("case.mlir:9:")


@both_ways
def test_element_of_a_reversed_view(tools, flags):
    source = """func.func @main(%x: !T, %row: index) -> i16 {
      %c4 = arith.constant 4 : index
      %reversed = tensor.extract_slice %x[31, 31][32, 32][-1, -1] : !T to !T
      %y = tensor.extract %reversed[%row, %c4] : !T
      return %y : i16
    }""".replace("!T", "tensor<32x32xi16>")
    x = np.arange(1024, dtype=np.int16).reshape(32, 32)
    assert tools.run(source, x, 19, flags=flags)[0] == x[::-1, ::-1][19, 4]
