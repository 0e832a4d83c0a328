"""Plans for many threads, against NumPy: grids of tasks, shared packing and split sums."""

import ctypes
import math
import re
from pathlib import Path

import einc
import numpy as np
import pytest
from guard_pages import guarded
from test_compile_command import Buffer
from test_kernels import draw_array, draw_product, pin_random_plans, write_program

SERVER = "native:cores=128:cores-per-level3=8"
COUNTS = [3, 16, 128]

# The loops of the kernel are the rows, the columns and the sum.
PLAN = """#einrt.plan<product {{
  column_factor = 1, blocks = [8, 16, 24], sum_buffer = {{layout = [[0], [1]]}},
  pack_lhs = {{layout = [[0], [2]], share = {{{lhs}}}}},
  pack_rhs = {{layout = [[2], [1]], panel = 8, share = {{{rhs}}},
              copy = {{lanes = {{loop = 1, step = 4}}}}}},
  lookahead = {{capacity = 500, reads = [0, 1], packed_rows = true}},
  tile = {{lanes = {{loop = 1, step = 4}}, rows = 2, row_loop = 0, columns = 2, column_loop = 1}},
  tasks = {{bounds = [32, 48, 0], grains = [2, 8, 1], spare = [0, 1], square = [[0], [1]],
           threads = 0}},
  split = {{{split}}}}}>"""
SHARED = "bytes_per_thread = 1048576"
VARIANTS = {
    "square tasks": {},
    "shared columns": {"rhs": SHARED + ", loop = 2"},
    "shared rows": {"lhs": SHARED},
    "shared while small": {
        "lhs": "bytes_per_thread = 4096, loop = 0",
        "rhs": SHARED + ", min_threads = 4",
    },
    "pieces for the threads": {"split": "loop = 2, min_indices = 5"},
    "more pieces than threads": {"split": "loop = 2, pieces = 7, min_indices = 20"},
    "shared pieces": {
        "lhs": SHARED + ", loop = 2",
        "rhs": SHARED + ", loop = 2",
        "split": "loop = 2, min_indices = 40",
    },
}


def pin(tools, source, plan):
    """The source with its first kernel under a plan. Any other serves broadcasts."""
    done = tools.call("my-opt", "--ein-to-buffers", "--ein-form-kernels", input=source)
    assert done.returncode == 0, done.stderr
    kernel = re.findall(r"^  einrt\.kernel .*?^  }$", done.stdout, re.M | re.S)[0]
    return f"{source}\n{kernel} plan {plan}"


def check_product(function, rng, terms, extents, sign=1):
    arrays = [draw_array(rng, [extents[x] for x in term], np.float32) for term in terms[:2]]
    expected = sign * np.einsum("{},{}->{}".format(*terms), *arrays, optimize=True)
    out = guarded(np.full(expected.shape, 77, np.float32), True)
    function(*(guarded(array, True) for array in arrays), out=out)
    np.testing.assert_array_equal(out, expected, f"{extents}, {einc.get_num_threads()} threads")


@pytest.mark.parametrize("dynamic", ["", "ijk"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_one_plan_serves_any_threads(variant, dynamic, threads, tools):
    terms, extents = ["ik", "kj", "ij"], {"i": 75, "j": 101, "k": 130}
    fields = {"lhs": "", "rhs": "", "split": ""} | VARIANTS[variant]
    source = write_program(terms, extents, dynamic, "f32", "arith.negf %sum")
    source = pin(tools, source, PLAN.format(**fields))
    (tools.folder / "case.mlir").write_text(source)
    explained = tools.shell("einc explain case.mlir --no-specialize 2>&1")
    assert "tile 2x2" in explained and "warning" not in explained
    assert explained.count("once for all") == bool(fields["lhs"]) + bool(fields["rhs"])

    function, rng = einc.compile(source, specialize=False), np.random.default_rng(0)
    sizes = [(1, 1, 1), (200, 9, 0), (0, 5, 50), (33, 300, 7), (9, 17, 999)] if dynamic else []
    for count in [1, 2, *COUNTS]:
        threads(count)
        for shape in [extents.values(), *sizes]:
            check_product(function, rng, terms, dict(zip("ijk", shape, strict=True)), sign=-1)


def test_random_product_on_a_server(program_seed, threads, tools):
    rng = np.random.default_rng([program_seed, 128])
    terms, extents = draw_product(rng)
    dynamic = {label for label in extents if rng.random() < program_seed % 2 / 2}
    source = write_program(terms, extents, dynamic, "f32", "arith.negf %sum", extents)
    # A pin is planned for any number of threads.
    if program_seed % 4 < 2:
        source = pin_random_plans(tools, source, program_seed, SERVER)
    threads(COUNTS[program_seed % 3])
    function = einc.compile(source, cpu=SERVER, specialize=False)
    for _ in range(3 if dynamic else 1):
        check_product(function, rng, terms, extents, sign=-1)
        extents |= {x: int(rng.integers(1, extents[x] * 1.2 + 3)) for x in sorted(dynamic)}


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize(("policy", "share"), [("never", 2), ("wait", 1 / 12)])
def test_random_einsums_on_a_server(count, policy, share, tools, pytestconfig):
    first, seeds = pytestconfig.getoption("first_seed") + count, pytestconfig.getoption("programs")
    script = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from random_einsum import check_random_einsum
        from random_large_einsum import check_large_einsum
        for seed in range({first}, {first + math.ceil(share * seeds)}):
            check_random_einsum(seed)
            check_large_einsum(seed)
    """
    machine = SERVER.removeprefix("native:")
    tools.python(script, EINC_MACHINE=machine, EINC_COMPILE=policy, EINC_NUM_THREADS=str(count))


@pytest.mark.unsanitized
@pytest.mark.links
@pytest.mark.parametrize(
    ("terms", "extents", "feature"),
    [
        (["ki", "kj", "ij"], {"i": 48, "j": 48, "k": 60_000}, "splits k2 among the threads"),
        (["ki", "jk", "ij"], {"i": 600, "j": 600, "k": 1000}, "once for all threads"),
    ],
)
def test_workspace_of_a_library_follows_its_threads(terms, extents, feature, tools):
    source = write_program(terms, extents, "", "f32", "ein.contiguous %sum")
    (tools.folder / "case.mlir").write_text(source)
    remarks = tools.call("my-opt", f"--ein-to-kernels=cpu={SERVER} remarks", "case.mlir").stderr
    assert feature in remarks
    tools.shell(f"einc compile case.mlir --cpu {SERVER} -o libcase.so")
    entry = ctypes.CDLL(tools.folder / "libcase.so").case_entry
    rng = np.random.default_rng(0)
    x, y, out = (draw_array(rng, [extents[x] for x in term], np.float32) for term in terms)
    arguments = (Buffer * 2)(*(Buffer(a.ctypes.data, a.ctypes.shape) for a in (x, y)))
    result = ctypes.pointer(Buffer(out.ctypes.data, out.ctypes.shape))
    expected = np.einsum("{},{}->{}".format(*terms), x, y, optimize=True)

    def call(is_query, count):
        """Returns the bytes of workspace that the call reports."""
        fields = np.zeros(6 + 1024 // 8, np.int64)
        fields[:2] = is_query, count
        assert entry(arguments, result, ctypes.c_void_p(fields.ctypes.data)) == 0
        return fields[3]

    for count in [1, *COUNTS]:
        out.fill(77)
        call(False, count)
        np.testing.assert_array_equal(out, expected)
    assert 16 * call(True, 1) < call(True, 128)
