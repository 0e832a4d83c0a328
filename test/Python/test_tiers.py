"""Both tiers against NumPy, and when a call moves from one to the other."""

import os
import shutil
from pathlib import Path

import einc
import numpy as np
import pytest
from random_einsum import check_random_einsum
from test_function import GRAM, X

FLAGS = Path("/proc/cpuinfo").read_text().split()
KERNEL_SETS = ["baseline"] + ["avx2"] * ("avx2" in FLAGS) + ["avx512"] * ("avx512vl" in FLAGS)

PRODUCT = """
    import einc, numpy as np
    x = np.arange(6.0).reshape(2, 3)
    assert (einc.einsum("ij,kj->ik", x, x) == x @ x.T).all()
    print(einc.count_compilations())
"""


@pytest.mark.parametrize("kernels", KERNEL_SETS)
def test_random_einsums_on_prebuilt_kernels(tools, pytestconfig, kernels):
    first = pytestconfig.getoption("first_seed")
    script = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from random_einsum import check_random_einsum, einc
        for seed in range({first}, {first + 25 * pytestconfig.getoption("programs")}):
            check_random_einsum(seed)
        print(einc.count_compilations())
    """
    settings = {"EINC_KERNELS": kernels, "EINC_COMPILE": "never", "EINC_NUM_THREADS": "3"}
    assert tools.python(script, **settings) == "0"


def test_random_einsums_on_compiled_code(program_seed, policy):
    policy("wait")
    check_random_einsum(program_seed)


@pytest.mark.parametrize(("name", "count"), [("wait", "1"), ("never", "0"), ("background", "0")])
def test_only_wait_compiles_a_single_call(tools, tmp_path, name, count):
    assert tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path), EINC_COMPILE=name) == count


def test_unknown_policy():
    with pytest.raises(ValueError, match="background"):
        einc.set_compile_policy("eager")


def test_a_hot_einsum_is_compiled_once_for_all_threads(tools, tmp_path):
    script = """
        import time, einc, numpy as np
        from concurrent.futures import ThreadPoolExecutor
        x = np.arange(90_000.0).reshape(300, 300) % 7
        expected = x @ x.T
        def work(_):
            later = 0
            while (later := later + einc.count_compilations()) < 50:
                assert (einc.einsum("ij,kj->ik", x, x) == expected).all()
                time.sleep(0.002)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(work, range(3)))
        print(einc.count_compilations())
    """
    assert tools.python(script, XDG_CACHE_HOME=str(tmp_path), EINC_COMPILE="background") == "1"


@pytest.mark.parametrize("specialize", [False, True])
def test_a_function_is_specialized(policy, specialize):
    policy("wait")
    gram = einc.compile(GRAM + "// specialized", specialize=specialize)
    before = einc.count_compilations()
    for _ in range(110):
        np.testing.assert_array_equal(gram(X), X.T @ X)
    assert einc.count_compilations() == before + specialize


def test_a_large_source_is_specialized_only_in_the_background(tools, tmp_path):
    """The calls keep the only core busy, so the compiler has to compete with them."""
    script = f"""
        import os, time, einc, numpy as np
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        gram, x = einc.compile({GRAM!r} + "//" * 9000), np.ones((500, 200), "f4")
        einc.set_compile_policy("wait")
        for _ in range(110):
            gram(x)
        print(einc.count_compilations())
        einc.set_compile_policy("background")
        end = time.monotonic() + 25
        while einc.count_compilations() < 2 and time.monotonic() < end:
            assert gram(x)[0, 0] == 500
        print(einc.count_compilations())
    """
    assert tools.python(script, XDG_CACHE_HOME=str(tmp_path)).split() == ["1", "2"]


def test_prebuilt_kernels_run_without_a_compiler(tools, build, tmp_path):
    package = tmp_path / "einc"
    shutil.copytree(build / "python/einc", package, ignore=shutil.ignore_patterns("einc-compiler"))
    assert tools.python(PRODUCT, EINC_COMPILE="wait") == "0"


@pytest.fixture
def compilations(tools, tmp_path):
    return lambda: tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path), EINC_COMPILE="wait")


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-200] + b"\xcc" * 200]
)
def test_a_damaged_entry_is_replaced(compilations, tmp_path, damage):
    assert [compilations(), compilations()] == ["1", "0"]
    [entry] = (tmp_path / "einc").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compilations(), compilations()] == ["1", "0"]


def test_a_cache_that_cannot_be_written(compilations, tmp_path):
    (tmp_path / "einc").write_text("a file, where the folder would go")
    assert compilations() == "1"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_code_of_another_user_is_not_loaded(compilations, tmp_path):
    assert (compilations(), compilations()) == ("1", "0")
    for entry in (tmp_path / "einc").iterdir():
        os.chown(entry, 1, 1)
    assert compilations() == "1"


@pytest.mark.parametrize("folder", ["", "relative"])
def test_a_cache_path_must_be_absolute(tools, tmp_path, folder):
    tools.python(PRODUCT, XDG_CACHE_HOME=folder, HOME=str(tmp_path), EINC_COMPILE="wait")
    assert len(list((tmp_path / ".cache/einc").iterdir())) == 1


@pytest.mark.unsanitized
def test_distinct_shapes_take_bounded_memory(tools, tmp_path):
    script = """
        import itertools, resource, einc, numpy as np
        x = np.ones((50, 50))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for i, j, k in itertools.islice(itertools.product(range(2, 50), repeat=3), 100_000):
            assert einc.einsum("ij,jk->ik", x[:i, :j], x[:j, :k])[-1, -1] == j
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10)
    """
    assert int(tools.python(script, XDG_CACHE_HOME=str(tmp_path))) < 64
    assert not (tmp_path / "einc").exists()
