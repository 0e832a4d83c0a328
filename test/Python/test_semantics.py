"""Corners of the meaning that random programs do not reach."""

import numpy as np
import pytest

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
@pytest.mark.parametrize("flag", [False, True])
def test_unranked_branches(tools, flags, flag):
    source = """func.func @main(%x: tensor<?x?xf32>, %flag: i1) -> tensor<*xf32> {
      %y = scf.if %flag -> !U {
        %t = ein.transpose %x axes [1, 0] : (tensor<?x?xf32>) -> !U
        scf.yield %t : !U
      } else {
        %r = ein.reshape %x to [1, -1] : (tensor<?x?xf32>) -> !U
        scf.yield %r : !U
      }
      %z = ein.einsum "ij->j" %y : (!U) -> !U
      return %z : !U
    }""".replace("!U", "tensor<*xf32>")
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    (y,) = tools.run(source, x, flag, flags=flags)
    np.testing.assert_array_equal(y, x.sum(1) if flag else x.ravel())


@both_ways
def test_fault_in_a_branch_counts_only_if_it_is_taken(tools, flags):
    source = """func.func @main(%x: !T, %flag: i1) -> !T {
      %y = scf.if %flag -> !T {
        %0 = ein.reshape %x to [-1, 4] : (!T) -> tensor<?x4xf32>
        %1 = ein.einsum "ij->i" %0 : (tensor<?x4xf32>) -> !T
        scf.yield %1 : !T
      } else {
        scf.yield %x : !T
      }
      return %y : !T
    }""".replace("!T", "tensor<?xf32>")
    x = np.arange(6, dtype=np.float32)
    np.testing.assert_array_equal(tools.run(source, x, False, flags=flags)[0], x)
    assert tools.fail(source, x, True, flags=flags).startswith("case.mlir:3:")


@both_ways
def test_loop_whose_shape_grows(tools, flags):
    source = """func.func @main(%x: !T, %count: index) -> !T {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %y = scf.for %i = %c0 to %count step %c1 iter_args(%v = %x) -> !T {
        %pairs = ein.reshape %v to [-1, 2] : (!T) -> tensor<?x2xf32>
        %outer = ein.einsum "ij,k->kij" %pairs, %x : (tensor<?x2xf32>, !T) -> tensor<*xf32>
        %next = ein.reshape %outer to [-1] : (tensor<*xf32>) -> !T
        scf.yield %next : !T
      }
      return %y : !T
    }""".replace("!T", "tensor<?xf32>")
    x = np.array([1, 2], np.float32)
    (y,) = tools.run(source, x, 2, flags=flags)
    np.testing.assert_array_equal(y, np.kron(x, np.kron(x, x)))
    odd = np.ones(3, np.float32)
    np.testing.assert_array_equal(tools.run(source, odd, 0, flags=flags)[0], odd)
    assert tools.fail(source, odd, 1, flags=flags).startswith("case.mlir:5:")


@both_ways
def test_recursion(tools, flags):
    source = """func.func @main(%x: !T) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : !T
      %more = arith.cmpi sgt, %n, %c1 : index
      %y = scf.if %more -> f32 {
        %pairs = ein.reshape %x to [-1, 2] : (!T) -> tensor<?x2xf32>
        %sums = ein.einsum "ij->i" %pairs : (tensor<?x2xf32>) -> !T
        %sum = func.call @main(%sums) : (!T) -> f32
        scf.yield %sum : f32
      } else {
        %only = tensor.extract %x[%c0] : !T
        scf.yield %only : f32
      }
      return %y : f32
    }""".replace("!T", "tensor<?xf32>")
    assert tools.run(source, np.arange(8, dtype=np.float32), flags=flags)[0] == 28
    message = tools.fail(source, np.ones(6, np.float32), flags=flags)
    assert "3 elements do not divide by 2" in message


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


def test_fault_in_a_branch_that_only_folding_reveals(tools):
    source = """func.func @main(%x: tensor<6xf32>, %flag: i1) -> tensor<?xf32> {
      %four = arith.constant 4.0 : f32
      %integer = arith.fptosi %four : f32 to i64
      %n = arith.index_cast %integer : i64 to index
      %y = scf.if %flag -> tensor<?xf32> {
        %0 = ein.reshape %x to [-1, %n] : (tensor<6xf32>) -> tensor<?x?xf32>
        %1 = ein.einsum "ij->i" %0 : (tensor<?x?xf32>) -> tensor<?xf32>
        scf.yield %1 : tensor<?xf32>
      } else {
        %2 = tensor.cast %x : tensor<6xf32> to tensor<?xf32>
        scf.yield %2 : tensor<?xf32>
      }
      return %y : tensor<?xf32>
    }"""
    x = np.arange(6, dtype=np.float32)
    np.testing.assert_array_equal(tools.run(source, x, False)[0], x)
    message = tools.fail(source, x, True)
    assert message.startswith("case.mlir:6:")
    assert "6 elements do not divide by 4" in message


def test_unranked_argument_of_a_function_that_is_not_the_entry(tools):
    source = """func.func @flatten(%x: tensor<*xf32>) -> tensor<?xf32> {
      %y = ein.reshape %x to [-1] : (tensor<*xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }
    func.func @main(%x: tensor<*xf32>) -> tensor<?xf32> {
      %y = call @flatten(%x) : (tensor<*xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    x = np.arange(6, dtype=np.float32)
    np.testing.assert_array_equal(tools.run(source, x.reshape(3, 2))[0], x)


def test_fault_in_a_call_whose_result_is_unused(tools):
    source = """func.func private @pairs(%x: tensor<?xf32>) -> tensor<?x2xf32> {
      %y = ein.reshape %x to [-1, 2] : (tensor<?xf32>) -> tensor<?x2xf32>
      return %y : tensor<?x2xf32>
    }
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = call @pairs(%x) : (tensor<?xf32>) -> tensor<?x2xf32>
      return %x : tensor<?xf32>
    }"""
    assert tools.fail(source, np.ones(3, np.float32)).startswith("case.mlir:2:")


def test_branch_whose_shape_is_invalid_is_blamed(tools):
    source = """func.func @main(%x: tensor<1xf32>, %n: index, %flag: i1) -> tensor<2x?xf32> {
      %y = scf.if %flag -> tensor<?xf32> {
        %0 = ein.broadcast %x to [%n] : (tensor<1xf32>) -> tensor<?xf32>
        scf.yield %0 : tensor<?xf32>
      } else {
        %1 = tensor.cast %x : tensor<1xf32> to tensor<?xf32>
        scf.yield %1 : tensor<?xf32>
      }
      %z = ein.reshape %y to [2, -1] : (tensor<?xf32>) -> tensor<2x?xf32>
      return %z : tensor<2x?xf32>
    }"""
    one = np.ones(1, np.float32)
    assert tools.run(source, one, 6, True)[0].shape == (2, 3)
    assert tools.fail(source, one, -3, True).startswith("case.mlir:3:")
    assert tools.fail(source, one, -3, False).startswith("case.mlir:9:")


@both_ways
def test_while_loop_over_slices(tools, flags):
    source = """func.func @main(%x: !T) -> !T {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %y = scf.while (%v = %x) : (!T) -> !T {
        %n = tensor.dim %v, %c0 : !T
        %more = arith.cmpi sgt, %n, %c2 : index
        scf.condition(%more) %v : !T
      } do {
      ^bb0(%v: !T):
        %n = tensor.dim %v, %c0 : !T
        %half = arith.divsi %n, %c2 : index
        %odd = tensor.extract_slice %v[1] [%half] [2] : !T to !T
        scf.yield %odd : !T
      }
      return %y : !T
    }""".replace("!T", "tensor<?xf32>")
    assert tools.run(source, np.arange(9, dtype=np.float32), flags=flags)[0].tolist() == [3, 7]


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
