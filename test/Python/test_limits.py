"""Programs at the limits work, and those beyond are refused by name."""

import re

import numpy as np
import pytest
from program_text import join

both_ways = pytest.mark.parametrize("flags", [[], ["--no-specialize"]], ids=["static", "dynamic"])
ONE = np.ones(1, np.float32)


def main(arguments, *lines, result="tensor<*xf32>"):
    return "\n".join(
        [f"func.func @main({arguments}) -> {result} {{", *lines, f"return %y : {result} }}"]
    )


def unsqueeze(rank):
    return main(
        "%x: tensor<?xf32>",
        f"%y = ein.unsqueeze %x axes [{join(range(1, rank))}] : (tensor<?xf32>) -> tensor<*xf32>",
    )


def einsum(equation, count):
    operands, types = join(["%x"] * count), join(["tensor<?xf32>"] * count)
    line = f'%y = ein.einsum "{equation}" {operands} : ({types}) -> tensor<*xf32>'
    return main("%x: tensor<?xf32>", line)


@both_ways
def test_rank(tools, flags):
    assert tools.run(unsqueeze(64), ONE, flags=flags)[0].ndim == 64
    assert "rank 65 is over the limit of rank 64" in tools.fail(unsqueeze(65), ONE, flags=flags)


@pytest.mark.parametrize("rank", [12, pytest.param(64, marks=pytest.mark.unsanitized)])
def test_run_time_shape_of_a_high_rank(tools, rank):
    source = main(
        f"%x: tensor<?xf32>, %shape: tensor<{rank}xi64>",
        f"%y = ein.reshape %x to %shape : (tensor<?xf32>, tensor<{rank}xi64>) -> tensor<*xf32>",
    )
    x, shape = np.arange(6, dtype=np.float32), [2, *[1] * (rank - 2), -1]
    [y] = tools.run(source, x, shape, flags=["--no-specialize"])
    np.testing.assert_array_equal(y, x.reshape(shape))


def test_operands(tools):
    source = einsum(join("i" * 4096), 4096)
    done = tools.call("my-opt", "--ein-optimize", input=source)
    assert done.stdout.count("ein.einsum") > 10, done.stderr
    assert "limit of 4096 operands" in tools.fail(einsum(join("i" * 4097), 4097), ONE)


def test_equation_length(tools):
    assert tools.run(einsum("i".ljust(65536), 1), ONE)[0].shape == (1,)
    assert "limit of 64 KiB" in tools.fail(einsum("i".ljust(65537), 1), ONE)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ([2**62, 4], "the element count is over the limit of int64"),
        ([2**61, 1], "over the limit of int64 bytes"),
        ([2**58, 1], "cannot allocate"),
    ],
)
@pytest.mark.parametrize(
    "result", ["ein.contiguous %b : !T -> !U", 'ein.einsum "ij->" %e : (!T) -> !U']
)
def test_sizes(tools, shape, cause, result):
    lines = [
        "%b = ein.broadcast %x to %shape : (tensor<1xf32>, tensor<2xi64>) -> !T",
        "%z = arith.constant 0.0 : f32",
        "%e = tensor.pad %b low[0, 0] high[1, 0] {",
        "^bb0(%i: index, %j: index): tensor.yield %z : f32 } : !T to !T",
        f"%y = {result}",
    ]
    source = main("%x: tensor<1xf32>, %shape: tensor<2xi64>", *lines)
    source = source.replace("!T", "tensor<?x?xf32>").replace("!U", "tensor<*xf32>")
    message = tools.fail(source, ONE, shape)
    # ASan prints a warning of its own first.
    message = re.sub(r"\A==\d+==WARNING: AddressSanitizer .*\n", "", message)
    assert message.startswith("case.mlir:")
    assert cause in message


def test_diamonds_take_no_exponential_time(tools):
    lines = ["%v0 = ein.contiguous %x : !T"]
    for level in range(200):
        lines += [
            f"%t{level} = ein.transpose %v{level} axes [1, 0] : (!T) -> !T",
            f"%c{level} = ein.contiguous %t{level} : !T",
            f"%e{level} = math.absf %c{level} : !T",
            f"%v{level + 1} = arith.addf %c{level}, %e{level} : !T",
        ]
    lines.append("%y = ein.reshape %v200 to [-1] : (!T) -> tensor<*xf32>")
    source = main("%x: !T", *lines).replace("!T", "tensor<?x?xf32>")
    done = tools.call("my-opt", "--ein-optimize", input=source)
    assert done.returncode == 0, done.stderr
    assert "ein.contiguous" not in done.stdout


def test_long_chain_of_views(tools):
    lines = ["%v0 = ein.contiguous %x : !T"]
    lines += [f"%v{n + 1} = ein.transpose %v{n} axes [1, 0] : (!T) -> !T" for n in range(20001)]
    lines.append("%y = math.absf %v20001 : !T")
    source = main("%x: !T", *lines, result="!T").replace("!T", "tensor<?x?xf32>")
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.testing.assert_array_equal(tools.run(source, x, flags=["--no-optimize"])[0], x.T)


@pytest.mark.parametrize(("offset", "size"), [(2**63 - 1, 1), (2, 2**63 - 1), (-(2**63), 1)])
def test_slice_whose_end_overflows(tools, offset, size):
    source = main(
        "%x: tensor<?xf32>, %offset: index, %size: index",
        "%0 = tensor.extract_slice %x[%offset] [%size] [1] : tensor<?xf32> to tensor<?xf32>",
        '%y = ein.einsum "i->" %0 : (tensor<?xf32>) -> tensor<*xf32>',
    )
    message = tools.fail(source, np.ones(4, np.float32), offset, size, flags=["--no-specialize"])
    assert "leaves axis 0 of extent 4" in message


def test_padding_that_overflows(tools):
    source = main(
        "%x: tensor<?xf32>, %n: index, %zero: f32",
        "%y = tensor.pad %x low[%n] high[%n] { ^bb0(%i: index): tensor.yield %zero : f32 }",
        ": tensor<?xf32> to tensor<?xf32>",
        result="tensor<?xf32>",
    )
    assert "limit of int64" in tools.fail(source, np.ones(4, np.float32), 2**63 - 1, ONE[0])


def test_concatenation_that_overflows(tools):
    source = main(
        "%x: tensor<1xi8>, %n: index",
        "%0 = ein.broadcast %x to [%n] : (tensor<1xi8>) -> !T",
        "%y = tensor.concat dim(0) %0, %0, %0, %0 : (!T, !T, !T, !T) -> !T",
        result="!T",
    ).replace("!T", "tensor<?xi8>")
    assert "limit of int64" in tools.fail(source, np.ones(1, np.int8), 2**62 + 1)


def test_huge_splat_is_no_part_of_the_code(tools):
    huge = "tensor<1000000000x100000000xf32>"
    source = main("", f"%y = arith.constant dense<1.0> : {huge}", result=huge)
    assert "cannot allocate" in tools.fail(source)


def test_huge_broadcast_of_a_splat_stays_a_view(tools):
    source = main(
        "%i: index",
        "%one = arith.constant dense<1.0> : tensor<f32>",
        "%all = ein.broadcast %one to [1000000000, 100000000] : (tensor<f32>) -> tensor<?x?xf32>",
        "%y = tensor.extract %all[%i, %i] : tensor<?x?xf32>",
        result="f32",
    )
    assert tools.run(source, 7)[0] == 1


@pytest.mark.parametrize(("element", "value"), [("f32", "2.0"), ("complex<f64>", "(2.0, 0.0)")])
def test_large_splat(tools, element, value):
    source = main(
        "",
        f"%twos = arith.constant dense<{value}> : !T",
        f'%y = ein.einsum "ij,ij->" %twos, %twos : (!T, !T) -> tensor<{element}>',
        result=f"tensor<{element}>",
    ).replace("!T", f"tensor<100x100x{element}>")
    assert tools.run(source)[0] == 40000
