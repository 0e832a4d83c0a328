"""Libraries and headers from `einc compile`."""

import ctypes
import platform
import re
import shutil

import numpy as np
import pytest
from test_function import GRAM

pytestmark = [pytest.mark.unsanitized, pytest.mark.links]
STRICT = "-Wall -Wextra -pedantic -Werror"


@pytest.fixture(autouse=True)
def _sources(tmp_path, root):
    (tmp_path / "examples").symlink_to(root / "examples")
    (tmp_path / "gram.mlir").write_text(GRAM)


def check_caller(output):
    first, second, error = output.splitlines()
    assert (first, second) == ("row 0 sums to 6", "row 1 sums to 15")
    assert "dynamic_reshape.mlir:8:13: error: cannot reshape [6] to [4, 4]" in error


def test_library_needs_only_the_c_runtime(tools):
    check_caller(
        tools.shell(f"""
            einc compile examples/dynamic_reshape.mlir -o libreshape.so --threads 1
            cc -std=c99 {STRICT} -I. examples/call_library.c -L. -lreshape -Wl,-rpath,. -o caller
            ./caller""")
    )
    needed = tools.shell("objdump -p libreshape.so | awk '/NEEDED/ { print $2 }'").split()
    assert {name.split(".")[0] for name in needed} <= {"libc", "libm"}


def test_linker_command_may_have_arguments(tools):
    tools.shell("einc compile gram.mlir -o libgram.so", CC="cc -Wl,-Map,'link map'")
    assert "gram_entry" in (tools.folder / "link map").read_text()


def test_object_file(tools):
    check_caller(
        tools.shell("""
            einc compile examples/dynamic_reshape.mlir -o reshape.o
            cc -I. examples/call_library.c reshape.o -fopenmp -lm -o caller && ./caller""")
    )


def test_header_of_the_first_abi_calls_a_new_library(tools, root):
    shutil.copy(root / "test/Python/Inputs/reshape-abi-1.h.txt", tools.folder / "reshape.h")
    check_caller(
        tools.shell("""
            mkdir new && einc compile examples/dynamic_reshape.mlir -o new/libreshape.so
            cc -I. examples/call_library.c -Lnew -lreshape -Wl,-rpath,new -o caller && ./caller""")
    )


def test_two_libraries_in_one_program(tools):
    (tools.folder / "both.cpp").write_text("""
        #include "2 é*.h"
        #include "gram.h"
        int main() {
          float x[] = {1, 2}, first[1], second[1];
          int64_t shape[] = {2, 1}, one[] = {1, 1};
          EincCall call{};
          return gram_run(x, shape, first, one, &call) ||
                 einc_2_____run(x, shape, second, one, &call) || first[0] + second[0] != 10;
        }""")
    tools.shell(f"""
        einc compile gram.mlir -o gram.o --threads 1
        einc compile gram.mlir -o '2 é*.o' --threads 1
        clang++-22 {STRICT} both.cpp *.o -o both && ./both""")


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("shape", ctypes.POINTER(ctypes.c_ssize_t))]


@pytest.mark.parametrize("count", [0, 1, 3, 16])
def test_threads_are_chosen_by_the_call(tools, count):
    tools.shell("einc compile gram.mlir -o libgram.so")
    entry = ctypes.CDLL(tools.folder / "libgram.so").gram_entry
    for shape in [(300, 200), (70_000, 3)]:
        x = np.random.default_rng(0).integers(-2, 3, shape).astype("f4")
        y = np.empty((shape[1], shape[1]), "f4")
        call = np.zeros(6 + 1024 // 8, np.int64)
        call[1] = count
        buffers = [ctypes.pointer(Buffer(a.ctypes.data, a.ctypes.shape)) for a in (x, y)]
        assert entry(*buffers, ctypes.c_void_p(call.ctypes.data)) == 0
        np.testing.assert_array_equal(y, x.T @ x)


def test_failure_leaves_no_files(tools):
    (tools.folder / "bad.mlir").write_text(GRAM.replace("->jk", "->jj"))
    cases = [
        (["bad.mlir", "-o", "libout.so"], "bad.mlir:2:8: error: "),
        (["gram.mlir", "-o", "out.dll"], "must end in .so or .o"),
        (["gram.mlir", "-o", "missing/libout.so"], "missing/libout.so: error: "),
    ]
    if platform.machine() == "x86_64":
        cases.append((["gram.mlir", "-o", "libout.so", "--cpu=neoverse-n1"], "ask for a .o file"))
    for arguments, message in cases:
        done = tools.call("einc", "compile", *arguments)
        assert done.returncode == 1 and message in done.stderr
        assert not list(tools.folder.glob("*out*"))


def test_tuning_pins_the_fastest_plans(tools, root, tmp_path):
    shapes = "2x24x512 512x512 512x512 512x512 512x512"
    flags = f"--entry attention {shapes} --tune --candidates 3"
    summary = tools.shell(f"einc compile {root}/examples/attention.mlir {flags} -o a.o")
    assert not tools.shell(f"einc compile a.tuned.mlir --entry attention {shapes} -o b.o 2>&1")
    tools.shell(f"einc compile a.tuned.mlir {flags} -o c.o")
    first, again = ((tmp_path / f"{name}.tuned.mlir").read_text() for name in "ac")
    assert first.count("// * ") == first.count("einrt.kernel") == again.count("einrt.kernel") > 1
    plans = tools.shell(f"einc explain a.tuned.mlir --entry attention {shapes} --no-specialize")
    winners = [line.split(None, 4)[4] for line in first.splitlines() if line.startswith("// * ")]
    assert all(step in plans for winner in winners for step in winner.split(" / "))

    # A rival wins if it is the fastest, and 2% faster than the first plan. Times are rounded.
    before = after = 0
    for table in first.split("// Milliseconds")[1:]:
        rows = re.findall(r"^// ([* ]) +([\d.]+) ", table, re.M)
        times = [float(time) for _, time in rows]
        winner = [mark for mark, _ in rows].index("*")
        assert min(times) > 0
        if winner:
            assert times[winner] == min(times) < 0.98 * times[0] + 1e-5
        else:
            assert min(times) > 0.98 * times[0] - 1e-5
        before, after = before + times[0], after + times[winner]
    totals = re.search(r"([\d.]+) ms, and ([\d.]+) ms once tuned", summary).groups()
    assert list(map(float, totals)) == pytest.approx([before, after], abs=2e-4)


def test_profile_names_each_source_op(tools, root):
    lines = tools.shell(f"einc bench {root}/examples/product.mlir 9x2 9x8 --profile --seconds 0")
    # The CPU decides whether the kernel's family is `product` or `packed_product`.
    assert re.search(r"%  \w*product .*examples/product.mlir:7:14", lines)
    assert "without a kernel" not in lines


def test_profile_accounts_for_the_whole_call(tools):
    (tools.folder / "loop.mlir").write_text("""func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
      %first = arith.constant 0 : index
      %e = tensor.extract %x[%first] : tensor<8xf32>
      %last = affine.for %i = 0 to 100000 iter_args(%t = %e) -> f32 {
        %u = math.cos %t : f32
        affine.yield %u : f32
      }
      %y = tensor.splat %last : tensor<8xf32>
      return %y : tensor<8xf32>
    }""")
    lines = tools.shell("einc bench loop.mlir --profile --seconds 0.02")
    assert re.search(r"without a kernel\n.* (9\d|100)\.\d%  scf.for +loop.mlir:4:", lines)
    shares = re.findall(r"([\d.]+)%", lines)
    assert "remainder" in lines and sum(map(float, shares)) == pytest.approx(100, abs=0.3)
