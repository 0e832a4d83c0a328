"""The first tier and compiled programs on AArch64, under qemu-user."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from numpy.lib.array_utils import byte_bounds
from random_einsum import check_random_einsum
from random_program import RandomProgram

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


def test_random_einsums_on_prebuilt_kernels(server, memory, pytestconfig):
    process = subprocess.Popen(
        [*QEMU, "-cpu", "cortex-a53", server, memory.filename],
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
        for seed in range(first, first + 8 * pytestconfig.getoption("programs")):
            check_random_einsum(seed, einsum)


def test_random_program(server, tools, root, memory, program_seed):
    program = RandomProgram(program_seed)
    arguments = [np.array(x.data, order="C") for x in program.arguments]
    expected = [np.array(x.data, order="C") for x in program.results]
    description, copies = place(memory, [*arguments, *map(np.zeros_like, expected)])
    (tools.folder / "case.mlir").write_text(program.text)
    cpu = ["cortex-a53", "neoverse-n1", "neoverse-v2"][program_seed % 3]
    done = tools.call("einc", "compile", "case.mlir", f"--cpu={cpu}", "-o=program.o")
    answer = done.stderr or tools.shell(f"""
        clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -I'{root}/include' program.o -lm \
            '{root}/test/Variants/call_program.c' -o program
        echo {len(arguments)} {description} | {" ".join(QEMU)} -cpu max program memory""")
    if program.faulty_line:
        assert answer.startswith(f"case.mlir:{program.faulty_line}:"), answer
        return
    assert answer == "done\n"
    for actual, wanted in zip(copies[len(arguments) :], expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)
