"""Branches, loops and calls."""

import einc
import numpy as np
import pytest
from test_semantics import both_ways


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


@both_ways
@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("type_", ["tensor<?xf32>", "tensor<*xf32>"])
@pytest.mark.parametrize(
    "choice",
    [
        "scf.if %flag -> !T { scf.yield %x : !T } else { scf.yield %w : !T }",
        "arith.select %flag, %x, %w : !T",
    ],
)
def test_choice_between_tensors_of_different_shapes(tools, flags, flag, type_, choice):
    source = f"""!T = {type_}
    func.func @main(%x: !T, %w: !T, %flag: i1) -> (!T, tensor<f32>) {{
      %y = {choice}
      %sum = ein.einsum "i->" %y : (!T) -> tensor<f32>
      return %y, %sum : !T, tensor<f32>
    }}"""
    x, w = np.float32([1, 2, 3, 4, 5]), np.float32([10, 20])
    y, total = tools.run(source, x, w, flag, flags=flags, results=2)
    assert (y.tolist(), total) == ((x.tolist(), 15) if flag else (w.tolist(), 30))


def test_step_that_would_never_end_a_loop(tools):
    source = """func.func @main(%end: index, %step: index) -> index {
      %c0 = arith.constant 0 : index
      %last = scf.for %i = %c0 to %end step %step iter_args(%v = %c0) -> index {
        scf.yield %i : index
      }
      return %last : index
    }"""
    assert tools.run(source, 7, 3)[0] == 6
    assert tools.run(source, -2, -1)[0] == 0
    assert (
        tools.fail(source, 7, 0)
        == "case.mlir:3:15: error: a loop's step must be positive, but is 0\n"
    )


@both_ways
def test_parallel_insertion_stays_in_its_tensor(tools, flags):
    source = """!T = tensor<?xf32>
    func.func @main(%x: !T, %rows: !T) -> !T {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %rows, %c0 : !T
      %y = scf.forall (%i) in (%n) shared_outs(%out = %x) -> !T {
        %row = tensor.extract_slice %rows[%i] [1] [1] : !T to tensor<1xf32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %row into %out[%i] [1] [1] : tensor<1xf32> into !T
        }
      }
      return %y : !T
    }"""
    long, short = np.float32([1, 2, 3]), np.float32([7, 8])
    assert tools.run(source, long, short, flags=flags)[0].tolist() == [7, 8, 3]
    message = tools.fail(source, short, long, flags=flags)
    assert "offset 2 with size 1 and step 1 leaves axis 0 of extent 2" in message
    assert "leaves axis 0 of extent 0" in tools.fail(source, short[:0], long, flags=flags)


def test_endless_recursion_is_an_error():
    count_down = einc.compile("""func.func @main(%n: i64) -> i64 {
      %c0 = arith.constant 0 : i64
      %c1 = arith.constant 1 : i64
      %done = arith.cmpi eq, %n, %c0 : i64
      %y = scf.if %done -> i64 { scf.yield %c0 : i64 } else {
        %m = arith.subi %n, %c1 : i64
        %rest = func.call @main(%m) : (i64) -> i64
        %sum = arith.addi %rest, %n : i64
        scf.yield %sum : i64
      }
      return %y : i64
    }""")
    with pytest.raises(einc.Error, match="<string>:1:1: error: the recursion is too deep"):
        count_down(-1)
    assert count_down(10_000) == 50_005_000


@both_ways
def test_loop_that_appends_to_a_cache(tools, flags):
    source = """func.func @main(%x: !T, %count: index) -> tensor<f32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %all = scf.for %i = %c0 to %count step %c1 iter_args(%cache = %x) -> !T {
        %longer = tensor.concat dim(0) %cache, %x : (!T, !T) -> !T
        scf.yield %longer : !T
      }
      %y = ein.einsum "i->" %all : (!T) -> tensor<f32>
      return %y : tensor<f32>
    }""".replace("!T", "tensor<?xf32>")
    assert tools.run(source, np.float32([1, 2, 3]), 3, flags=flags)[0] == 24


def test_unstructured_branches_are_refused(tools):
    source = """func.func @main(%a: f32, %b: f32, %flag: i1) -> f32 {
      %y = scf.execute_region -> f32 {
        cf.cond_br %flag, ^first, ^second
      ^first:
        scf.yield %a : f32
      ^second:
        %sum = arith.addf %a, %b : f32
        scf.yield %sum : f32
      }
      return %y : f32
    }"""
    message = tools.fail(source, np.float32(1), np.float32(2), True)
    assert message.startswith("case.mlir:2:12: error: an entry point must be one block")


PASSED_THROUGH = {
    "select": "arith.select %flag, %sum, %x : !T",
    "if": "scf.if %flag -> !T { scf.yield %sum : !T } else { scf.yield %x : !T }",
    "switch": """scf.index_switch %n -> !T case 0 { scf.yield %x : !T }
      case 1 { scf.yield %sum : !T } default { scf.yield %x : !T }""",
    "region": "scf.execute_region -> !T { scf.yield %sum : !T }",
    "for": "scf.for %i = %c0 to %n step %n iter_args(%v = %x) -> !T { scf.yield %sum : !T }",
    "while": """scf.while (%v = %x, %go = %flag) : (!T, i1) -> !T { scf.condition(%go) %v : !T }
      do { ^bb0(%v: !T): scf.yield %sum, %false : !T, i1 }""",
}


@pytest.mark.parametrize("flags", [[], ["--no-specialize"], ["--no-optimize"]])
@pytest.mark.parametrize("op", PASSED_THROUGH.values(), ids=PASSED_THROUGH)
def test_update_spares_a_tensor_that_passed_through_control_flow(tools, flags, op):
    source = f"""func.func @main(%x: !T, %flag: i1, %n: index) -> (!T, !T) {{
      %c0 = arith.constant 0 : index
      %false = arith.constant false
      %nine = arith.constant 9 : i64
      %sum = arith.addi %x, %x : !T
      %kept = {op}
      %updated = tensor.insert %nine into %sum[%c0] : !T
      return %kept, %updated : !T, !T
    }}""".replace("!T", "tensor<?xi64>")
    results = tools.run(source, np.int64([1, 2]), True, 1, flags=flags, results=2)
    assert [x.tolist() for x in results] == [[2, 4], [9, 4]]


@pytest.mark.parametrize(("n", "expected"), [(1, 10), (-3, 20), (2, 30), (2**32 + 1, 30)])
def test_switch_picks_its_case(tools, n, expected):
    source = """func.func @main(%n: index) -> i64 {
      %y = scf.index_switch %n -> i64
      case 1 { %c = arith.constant 10 : i64 scf.yield %c : i64 }
      case -3 { %c = arith.constant 20 : i64 scf.yield %c : i64 }
      default { %c = arith.constant 30 : i64 scf.yield %c : i64 }
      return %y : i64
    }"""
    assert tools.run(source, n)[0] == expected
