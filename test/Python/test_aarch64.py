"""The first tier and compiled programs on AArch64, under qemu-user."""

import os
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from numpy.lib.array_utils import byte_bounds
from random_einsum import check_random_einsum
from random_narrow_products import RoundedProgram, check_narrow_einsum
from random_program import RandomProgram
from test_onnx_block_weights import multiply_rounded, n_bits
from test_semirings import SEMIRINGS, check, draw_values, spell_program

QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
ELEMENTS = "bool int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
ELEMENTS = [*ELEMENTS.split(), "uint8", "uint16", "uint32", "uint64"]


@pytest.fixture
def server(build):
    if not shutil.which(QEMU[0]) or not (build / "lib/einsums-aarch64").exists():
        pytest.skip("needs qemu-user and Debian's libraries for AArch64")
    return build / "lib/einsums-aarch64"


@pytest.fixture
def memory(tmp_path):
    return np.memmap(tmp_path / "memory", np.uint8, "w+", shape=1 << 30)


def place(memory, arrays):
    """Copies arrays into the file with their strides. Gives their description and the copies."""
    numbers, copies, end = [len(arrays)], [], 0
    for array in arrays:
        low, high = byte_bounds(array) if array.size else [array.ctypes.data] * 2
        offset = end + array.ctypes.data - low
        end += (high - low + 63) // 64 * 64
        copies.append(np.ndarray(array.shape, array.dtype, memory, offset, array.strides))
        copies[-1][...] = array
        numbers += [offset, ELEMENTS.index(array.dtype.name), array.ndim]
        numbers += [
            number for axis in zip(array.shape, array.strides, strict=True) for number in axis
        ]
    return " ".join(map(str, numbers)), copies


@pytest.mark.parametrize(
    ("cpu", "check_einsum", "share"),
    [
        ("cortex-a53", check_random_einsum, 8),
        # The first has only `sdot` and `udot`, and the second all dot products.
        ("neoverse-n1", check_narrow_einsum, 0.5),
        ("max", check_narrow_einsum, 1.5),
    ],
)
def test_random_einsums_on_prebuilt_kernels(server, memory, pytestconfig, cpu, check_einsum, share):
    process = subprocess.Popen(
        [*QEMU, "-cpu", cpu, server, memory.filename],
        env=os.environ | {"EINC_COMPILE": "never", "EINC_NUM_THREADS": "3"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def einsum(equation, *operands, dtype, out=None, alpha=1, beta=0):
        terms, output = equation.split("->")
        shapes = (size for array in operands for size in array.shape)
        extents = dict(zip(terms.replace(",", ""), shapes, strict=True))
        out = np.zeros([extents[label] for label in output], dtype) if out is None else out
        description, copies = place(memory, [*operands, out])
        print(equation, alpha, beta, description, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"
        return copies[-1]

    first = pytestconfig.getoption("first_seed")
    with process:
        for seed in range(first, first + int(share * pytestconfig.getoption("programs"))):
            check_einsum(seed, einsum)


def call_on_arm(tools, root, cpu, count, description, *flags):
    """What a call of `case.mlir` on `count` arguments prints, or else the compiler's error."""
    done = tools.call("einc", "compile", "case.mlir", f"--cpu={cpu}", "-o=program.o", *flags)
    return done.stderr or tools.shell(f"""
        clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -I'{root}/include' program.o -lm \
            '{root}/test/Variants/call_program.c' -o program
        echo {count} {description} | {" ".join(QEMU)} -cpu max program memory""")


def test_each_dot_product_of_bytes(server, tools, root, memory):
    arguments = list(np.random.default_rng(0).integers(-128, 128, (2, 16, 16), np.int8))
    signs = ["ss", "su", "us", "uu"]
    views = [{"s": x.astype("i4"), "u": x.view("u1").astype("i4")} for x in arguments]
    expected = [views[0][lhs] @ views[1][rhs] for lhs, rhs in signs]
    narrow, wide = "tensor<16x16xi8>", "tensor<16x16xi32>"
    results = ", ".join([wide] * len(signs))
    lines = [f"func.func @main(%a: {narrow}, %b: {narrow}) -> ({results}) {{"]
    lines += [f"%{x}{s} = arith.ext{s}i %{x} : {narrow} to {wide}" for x in "ab" for s in "su"]
    lines += [
        f'%{a}{b} = ein.einsum "ik,kj->ij" %a{a}, %b{b} : ({wide}, {wide}) -> {wide}'
        for a, b in signs
    ]
    lines += [f"return %{', %'.join(signs)} : {results} }}"]
    (tools.folder / "case.mlir").write_text("\n".join(lines))
    code = tools.shell("my-opt case.mlir --ein-to-kernels=cpu=neoverse-v2")
    assert all(f"neon.{name}" in code for name in ["sdot", "udot", "usdot"])
    description, copies = place(memory, [*arguments, *map(np.zeros_like, expected)])
    assert call_on_arm(tools, root, "neoverse-v2", 2, description) == "done\n"
    np.testing.assert_array_equal(copies[2:], expected)


def test_random_dot_products_of_bf16(server, tools, root, memory, pytestconfig):
    first, listings = pytestconfig.getoption("first_seed"), ""
    for seed in range(first, first + 8 + pytestconfig.getoption("programs") // 10):
        program = RoundedProgram(seed)
        result = np.zeros_like(program.expected, order="C")
        description, copies = place(memory, [*program.arguments, result])
        (tools.folder / "case.mlir").write_text(program.text)
        count, flag = len(program.arguments), "--precision=bf16"
        assert call_on_arm(tools, root, "neoverse-v2", count, description, flag) == "done\n"
        np.testing.assert_array_equal(copies[-1], program.expected, f"seed {seed}")
        listings += tools.shell("llvm-objdump-22 -d program.o")
    assert "bfdot" in listings


@pytest.mark.parametrize("cpu", ["cortex-a53", "neoverse-n1", "neoverse-v2"])
def test_rounded_rows(server, tools, root, memory, cpu):
    x = np.random.default_rng(0).standard_normal((7, 128), "f4")
    model = n_bits(x, 37, accuracy_level=4)
    onnx.save(model, tools.folder / "model.onnx")
    tools.shell("einc import model.onnx -o case.mlir")
    description, copies = place(memory, [x, np.zeros((7, 37), "f4")])
    assert call_on_arm(tools, root, cpu, 1, description) == "done\n"
    np.testing.assert_allclose(copies[1], multiply_rounded(model, x), rtol=0, atol=1e-3)


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_semiring(server, tools, root, memory, semiring):
    rng = np.random.default_rng(0)
    arguments = [draw_values(rng, semiring, (20, 20), "float64", "nan", last) for last in (0, 1)]
    description, copies = place(memory, [*arguments, np.zeros((20, 20))])
    source = spell_program(semiring, "ik,kj->ij", arguments, is_dynamic=False)
    (tools.folder / "case.mlir").write_text(source)
    assert call_on_arm(tools, root, "neoverse-n1", 2, description) == "done\n"
    check(copies[2], semiring, "ik,kj->ij", *arguments)


def test_random_program(server, tools, root, memory, program_seed):
    program = RandomProgram(program_seed)
    arguments = [np.array(x.data, order="C") for x in program.arguments]
    expected = [np.array(x.data, order="C") for x in program.results]
    description, copies = place(memory, [*arguments, *map(np.zeros_like, expected)])
    (tools.folder / "case.mlir").write_text(program.text)
    cpu = ["cortex-a53", "neoverse-n1", "neoverse-v2"][program_seed % 3]
    answer = call_on_arm(tools, root, cpu, len(arguments), description)
    if program.faulty_line:
        assert answer.startswith(f"case.mlir:{program.faulty_line}:"), answer
        return
    assert answer == "done\n"
    for actual, wanted in zip(copies[len(arguments) :], expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)
