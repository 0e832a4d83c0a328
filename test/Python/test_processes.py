"""The package as a guest: among threads, across `fork`, in a cluster, and for a long time."""

import os
import signal

import dask.array as da
import einc
import einc.dask
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from test_function import GRAM, X


def test_threads_compile_and_run_at_once(tools, tmp_path):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import einc, numpy as np
        def work(size):
            x = np.arange(size * size).reshape(size, size) % 5.0
            return all((einc.einsum("ij,kj->ki", x, x) == x @ x.T).all() for _ in range(5))
        with ThreadPoolExecutor(4) as pool:
            print(all(pool.map(work, [150, 150, 170, 170, 150, 190, 170, 190])))
        print(einc.count_compilations())
    """
    settings = {"EINC_NUM_THREADS": "3", "EINC_COMPILE": "wait", "XDG_CACHE_HOME": str(tmp_path)}
    assert tools.python(script, **settings).split() == ["True", "3"]


def test_fork_after_threads_have_started(tools):
    script = """
        import multiprocessing, einc, numpy as np
        def work(size):
            x = np.ones((size, size))
            return int(einc.einsum("ij,jk->ik", x, x).sum())
        work(300)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, [300, 400]), work(300))
    """
    assert tools.python(script, EINC_NUM_THREADS="3") == "[27000000, 64000000] 27000000"


def test_number_of_threads(tools):
    assert tools.python("import einc; print(einc.get_num_threads())", EINC_NUM_THREADS="5") == "5"
    with pytest.raises(ValueError, match="from 1 to"):
        einc.set_num_threads(0)


def test_threads_load_no_openmp_runtime_to_clash_with(tools):
    script = """
        import os, re, numpy as np
        def look():
            runtimes = re.findall(r"lib[gi]?omp", open("/proc/self/maps").read())
            return np.array([len(runtimes), len(os.listdir("/proc/self/task"))])
        before = look()
        import einc
        einc.einsum("ij,jk->ik", np.ones((300, 300)), np.ones((300, 300)))
        print(*look() - before)
    """
    # On a busy machine, one call takes long enough to start a compilation, on a further thread.
    assert tools.python(script, EINC_NUM_THREADS="2", EINC_COMPILE="never") == "0 1"


@pytest.mark.unsanitized
def test_calls_do_not_grow_the_process(tools, root):
    script = f"""
        import resource, einc, numpy as np
        reshape = einc.compile({str(root / "examples/dynamic_reshape.mlir")!r}, specialize=False)
        x, good, bad = np.arange(12.0), np.array([3, 4]), np.array([5, -1])
        def call(times):
            for _ in range(times):
                reshape(x, good), einc.einsum("i,j,j->i", x, x, x)
                try:
                    reshape(x, bad)
                except einc.Error:
                    pass
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        before = call(1000)
        print(call(35_000) - before)
    """
    assert int(tools.python(script)) < 1 << 18


def test_dask_cluster():
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-3, 4, shape).astype("f4") for shape in [(9, 20), (20, 8, 6), (6, 9)])
    chunked = da.from_array(a, (4, 7)), da.from_array(b, (10, 3, 6)), c
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        client.run(einc.set_compile_policy, "wait")
        for equation in ("ij,jkl,li->k", "ij,jkl,lm->mik"):
            actual = einc.dask.einsum(equation, *chunked).compute()
            np.testing.assert_array_equal(actual, np.einsum(equation, a, b, c), strict=True)
        assert sum(client.run(lambda: einc.count_compilations()).values()) > 0
        np.testing.assert_array_equal(client.submit(einc.compile(GRAM), X).result(), X.T @ X)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [("ii->i", [(6, 6)]), ("...i,...i", [(4, 1, 5), (3, 5)]), ("ij,ij->", [(5, 1), (5, 4)])],
)
def test_dask_diagonals_and_broadcasts(equation, shapes):
    arrays = [np.arange(np.prod(shape)).reshape(shape) for shape in shapes]
    lazy = einc.dask.einsum(equation, *(da.from_array(array, 2) for array in arrays))
    np.testing.assert_array_equal(lazy.compute(), np.einsum(equation, *arrays))


def test_dask_array_of_unknown_size():
    x = da.arange(6, chunks=2)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        einc.dask.einsum("i->", x[x > 1])


def test_dask_adds_slices_in_one_order_although_a_worker_dies(monkeypatch):
    monkeypatch.setenv("EINC_COMPILE", "never")
    rng = np.random.default_rng(0)
    equation, arrays = "ab,bc,cd,de,ea->", [rng.normal(size=(200, 200)) for _ in range(5)]
    lazy = einc.dask.contract(equation, *arrays, optimize=("greedy", 200))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        whole = lazy.compute()
        again = client.compute(einc.dask.contract(equation, *arrays, optimize=("greedy", 200)))
        os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        assert again.result() == whole == pytest.approx(einc.einsum(equation, *arrays))
