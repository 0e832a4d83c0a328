"""Many operands: orders, slices and the memory limit, in each place that takes one."""

import math
import warnings

import cotengra
import dask.array as da
import einc
import einc.dask
import numpy as np
import opt_einsum
import pytest
from einc.optimizer import Optimizer
from guard_pages import guarded

rng = np.random.default_rng(0)
RING = "ab,bc,cd,de,ef,fa->"
MATRICES = [rng.integers(-2, 3, (12, 12)).astype(float) for _ in range(6)]
TRACE = np.einsum(RING, *MATRICES, optimize=True)


def make_network(seed):
    """An einsum with diagonals, broadcasts and empty extents, and a limit that slices it."""
    rng = np.random.default_rng(seed)
    labels = list("abcdefghi"[: rng.integers(3, 10)])
    extents = {x: int(rng.choice([0, *[1, 2, 2, 3, 3, 4, 5, 11, 13] * 9])) for x in labels}
    terms = [
        "".join(rng.choice(labels, rng.integers(4))) for _ in range(rng.choice([2, 3, 4, 6, 15]))
    ]
    output = "".join(x for x in rng.permutation(sorted(set("".join(terms)))) if rng.random() < 0.3)
    arrays = []
    for term in terms:
        own = {x: 1 if rng.random() < 0.1 else extents[x] for x in term}
        arrays.append(guarded(np.asarray(rng.integers(-1, 2, [own[x] for x in term]), float)))
    equation = ",".join(terms) + "->" + output
    largest = einc.einsum_path(equation, *arrays)[0].largest
    return equation, arrays, max(int(largest / rng.choice([2, 3, 8])), 1)


@pytest.mark.filterwarnings("ignore:the memory limit")
def test_random_sliced_einsums(program_seed, policy):
    policy("never")
    for seed in range(20 * program_seed, 20 * program_seed + 20):
        equation, arrays, limit = make_network(seed)
        expected = einc.einsum(equation, *arrays)
        options = {"optimize": ("greedy", limit), "casting": "unsafe"}
        for dtype in ("f8", "i1", "?", "f2"):
            converted = einc.einsum(equation, *arrays, dtype=dtype, casting="unsafe")
            np.testing.assert_array_equal(
                einc.einsum(equation, *arrays, dtype=dtype, **options), converted
            )
        out = guarded(np.ones(np.shape(expected), "f4"))
        einc.einsum(equation, *arrays, out=out, alpha=2, beta=3, **options)
        np.testing.assert_array_equal(out, np.float32(2 * expected + 3))
    spread = einc.dask.contract(equation, *arrays, optimize=("greedy", limit), tasks=5)
    np.testing.assert_array_equal(spread.compute(), expected)


def write_program(equation, shapes, element="f64"):
    types = [f"tensor<{''.join(f'{size}x' for size in shape)}{element}>" for shape in shapes]
    names = [f"%x{index}" for index in range(len(types))]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    result = f"tensor<*x{element}>"
    return f"""
        func.func @main({arguments}) -> {result} {{
          %y = ein.einsum "{equation}" {", ".join(names)} : ({", ".join(types)}) -> {result}
          return %y : {result}
        }}"""


@pytest.mark.filterwarnings("ignore:.*the memory limit")
def test_random_sliced_programs(program_seed):
    equation, arrays, limit = make_network(program_seed)
    is_dynamic = program_seed % 3 == 0 and len(arrays) < 6
    shapes = [["?"] * array.ndim if is_dynamic else array.shape for array in arrays]
    function = einc.compile(write_program(equation, shapes), memory_limit=8 * limit)
    np.testing.assert_array_equal(function(*arrays), einc.einsum(equation, *arrays))


def test_a_compiled_program_stays_within_its_limit(tools, tmp_path):
    shapes = [("?", 64), (64, 64), ("?", 64), ("?", 64)]
    (tmp_path / "case.mlir").write_text(write_program("ia,ab,ib,ic->c", shapes))
    command = "einc explain case.mlir 100000x64 64x64 100000x64 100000x64 --threads 1"
    for flags in ("", "--no-specialize"):
        report = tools.shell(f"{command} {flags} --memory-limit 65536")
        assert "times" in report and report.endswith(" KiB)\n")


def test_a_limit_that_would_take_too_much_work(tools, tmp_path):
    message = r"limit of 1 elements \(8 bytes\) would take over 100 times the work"
    equation, arrays = "ab,bc,cd,de,ef,fg,gh,hi,ij,jk,kl,lm,mn,na->", [np.eye(12)] * 14
    with pytest.warns(RuntimeWarning, match=message):
        assert einc.einsum(equation, *arrays, optimize=("greedy", 1)) == 12
    source = write_program(equation, [(12, 12)] * 14)
    with pytest.warns(RuntimeWarning, match=message):
        assert einc.compile(source, memory_limit=8)(*arrays) == 12
    done = tools.start_run(source, arrays, ["--memory-limit=8"])
    assert done.returncode == 0 and "case.mlir:3:16: warning: the memory limit" in done.stderr


def test_einsum_path():
    path, report = einc.einsum_path(RING, *MATRICES, optimize=("greedy", 12))
    assert path.largest <= 12 and path.num_slices == 12 and "Slices:  12 (" in report
    with warnings.catch_warnings(action="error"):
        assert einc.einsum(RING, *MATRICES, optimize=path) == TRACE
    assert np.einsum(RING, *MATRICES, optimize=path) == TRACE
    assert einc.einsum_path("ii", MATRICES[0])[0] == np.einsum_path("ii", MATRICES[0])[0]


def test_optimizers_and_trees_of_other_libraries():
    tree = cotengra.einsum_tree(RING, *[(12, 12)] * 6).slice(target_size=12)
    assert len(einc.einsum_path(RING, *MATRICES, optimize=tree)[0].slices) == len(tree.sliced_inds)
    for optimize in (tree, cotengra.GreedyOptimizer(), opt_einsum.DynamicProgramming()):
        assert einc.einsum(RING, *MATRICES, optimize=optimize) == TRACE
    with pytest.raises(ValueError, match="other operands"):
        einc.einsum("ab,bc,cd", *MATRICES[:3], optimize=tree)


def test_a_tree_that_fixes_an_index_is_refused():
    tree = cotengra.einsum_tree(RING, *[(12, 12)] * 6).remove_ind("a", project=1)
    with pytest.raises(ValueError, match="fixes index 'a' to 1"):
        einc.einsum(RING, *MATRICES, optimize=tree)


def test_a_broadcast_axis_counts_as_one(tools):
    equation, arrays = "oxy,nx,ny->no", [np.ones(s) for s in [(32, 32, 32), (1000, 32), (1, 32)]]
    for optimize in True, opt_einsum.DynamicProgramming():
        path, _ = einc.einsum_path(equation, *arrays, optimize=optimize)
        assert sorted(path[1]) == [0, 2] and path.work == 32**3 + 1000 * 32**2
    assert "2.11 MFLOP" in tools.shell(f"einc explain '{equation}' 32x32x32 1000x32 1x32")
    np.testing.assert_array_equal(einc.dask.einsum(equation, *arrays), np.full((1000, 32), 1024))


@pytest.mark.parametrize("chunks", [(2, 6), (2, 3)])
def test_a_diagonal_of_unequal_chunks(chunks):
    x = np.arange(36.0).reshape(6, 6)
    lazy = da.from_array(x, chunks=chunks)
    assert einc.dask.einsum("ii->", lazy).compute() == np.trace(x)
    np.testing.assert_array_equal(einc.dask.einsum("ii,ij->j", lazy, lazy), np.diag(x) @ x)


def test_no_setting_changes_the_bits_of_a_spread_contraction(policy, threads):
    shapes = [(24, 20000), (20000, 24), (24, 24)]
    arrays = [rng.standard_normal(shape, np.float32) for shape in shapes]
    lazy = einc.dask.contract("ij,jk,kl->il", *arrays, optimize=("greedy", 300))
    results = set()
    for name, count in [("never", 1), ("never", 4), ("wait", 2)]:
        policy(name)
        threads(count)
        results.add(lazy.compute(num_workers=count).tobytes())
    assert len(results) == 1
    lazy.compute(scheduler="sync")
    assert (einc.get_compile_policy(), einc.get_num_threads()) == ("wait", 2)


def test_other_libraries_use_ours():
    assert opt_einsum.contract(RING, *MATRICES, optimize=Optimizer()) == TRACE
    tree = cotengra.einsum_tree(RING, *[(12, 12)] * 6, optimize=Optimizer(max_elements=12))
    assert tree.max_size() <= 12
    mantissa, exponent = tree.contract(MATRICES, backend="einc", strip_exponent=True)
    assert mantissa * 10**exponent == pytest.approx(TRACE)


def test_progress_and_interruption():
    ones, shares = [np.ones((400, 400))] * 6, []
    einc.einsum(RING, *ones, optimize=("greedy", 400), progress=shares.append)
    assert len(shares) > 1 and shares == sorted(shares) and shares[-1] == 1

    def stop(done):
        assert done < 1
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        einc.einsum(RING, *ones, optimize=("greedy", 400), progress=stop)


def test_intermediates_beyond_the_machine_are_refused():
    terms = [a + b for a in "abcdefgh" for b in "abcdefgh" if a < b]
    with pytest.raises(MemoryError, match=r"need .* GiB, but .* optimize=\('greedy', \d+\)"):
        einc.einsum(",".join(terms) + "->", *[np.ones((100, 100))] * math.comb(8, 2))
