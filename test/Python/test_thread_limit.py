"""A program obeys the limit on threads at once, and no call waits because that has changed."""

import pytest

START = """
    import time, einc, numpy as np
    from einc._native import predict_scaling
    function = einc.compile('''
        func.func @main(%a: tensor<?x256xf32>, %b: tensor<256x256xf32>) -> tensor<?x256xf32> {
          %y = ein.einsum "ik,kj->ij" %a, %b
              : (tensor<?x256xf32>, tensor<256x256xf32>) -> tensor<?x256xf32>
          return %y : tensor<?x256xf32>
        }''', specialize=False)
    a, b = np.random.default_rng(0).random((2, 256, 256), np.float32)
    def is_parallel(limit):
        einc.set_num_threads(limit)
        assert np.allclose(function(a, b), a @ b, rtol=1e-4)
        return predict_scaling(limit + 1, lambda: function(a, b))[2] > 0
"""


@pytest.fixture
def run(tools, tmp_path):
    """Goes on from START, on a machine of four cores and an empty cache."""
    settings = {"EINC_MACHINE": "cores=4", "XDG_CACHE_HOME": str(tmp_path)}
    return lambda script, first, policy: tools.python(
        f"{START}    {script}", EINC_NUM_THREADS=str(first), EINC_COMPILE=policy, **settings
    )


@pytest.mark.parametrize(
    ("first", "policy"), [(4, "background"), (4, "wait"), (4, "never"), (1, "wait"), (1, "never")]
)
def test_one_compilation_serves_each_limit(run, first, policy):
    script = "print({tuple(map(is_parallel, [1, 9, 2])) for _ in range(60)}, "
    script += "einc.count_compilations())"
    assert run(script, first, policy) == "{(False, True, True)} 1"


def test_code_for_more_threads_comes_in_the_background(run):
    script = """print(is_parallel(4), einc.count_compilations())
    def run_and_rest():
        time.sleep(0.001)
        return predict_scaling(4, lambda: function(a, b))[2]
    assert any(run_and_rest() for _ in range(100_000))
    print(is_parallel(1), einc.count_compilations())"""
    assert run(script, 1, "background").split() == ["False", "1", "False", "2"]


@pytest.mark.parametrize("first", [1, 4])
def test_one_compilation_of_an_einsum_serves_each_limit(run, first):
    script = """def multiply():
        assert np.allclose(einc.einsum("ik,jk->ij", a, b), a @ b.T, rtol=1e-4)
    multiply()
    for limit in 1, 9, 2:
        einc.set_num_threads(limit)
        print(predict_scaling(limit + 1, multiply)[2] > 0, einc.count_compilations())"""
    assert run(script, first, "wait").split() == ["False", "2", "True", "2", "True", "2"]
