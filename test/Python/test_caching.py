"""When the package compiles, and when it need not."""

import einc
import numpy as np
import pytest
from einc import _function, _kernels
from test_function import GRAM, X

PRODUCT = """
    import einc, numpy as np
    x = np.arange(6.0).reshape(2, 3)
    assert (einc.einsum("ij,kj->ik", x, x) == x @ x.T).all()
    print(einc.count_compilations())
"""


def test_many_shapes_share_a_kernel():
    before = einc.count_compilations()
    for n in range(1000):
        a, b = np.ones((2 + n % 37, 2 + n // 37), "i2"), np.ones((2 + n // 37, 3), "i2")
        np.testing.assert_array_equal(einc.einsum("ij,jk->ki", a, b), (a @ b).T)
    assert einc.count_compilations() - before <= _kernels.EAGER_SIZES + 2


def test_a_hot_shape_gets_its_own_kernel(monkeypatch):
    monkeypatch.setattr(_kernels, "EAGER_SIZES", 0)
    x = np.arange(35, dtype="i4").reshape(5, 7)
    einc.einsum("ij,ij->j", x, x)
    before = einc.count_compilations()
    einc.einsum("ij,ij->j", x, x)
    assert einc.count_compilations() == before
    monkeypatch.setattr(_kernels, "HOT_SECONDS", 0)
    for _ in range(3):
        np.testing.assert_array_equal(einc.einsum("ij,ij->j", x, x), (x * x).sum(0))
    assert einc.count_compilations() == before + 1


@pytest.mark.parametrize("specialize", [False, True])
def test_a_hot_function_is_specialized(monkeypatch, specialize):
    gram = einc.compile(GRAM + "// hot", specialize=specialize)
    monkeypatch.setattr(_function, "HOT_SECONDS", 0)
    before = einc.count_compilations()
    for _ in range(3):
        np.testing.assert_array_equal(gram(X), X.T @ X)
    assert einc.count_compilations() == before + specialize


def test_a_new_process_compiles_nothing(tools, tmp_path):
    counts = [tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path)) for _ in range(2)]
    assert counts == ["1", "0"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-200] + b"\xcc" * 200]
)
def test_a_damaged_entry_is_replaced(tools, tmp_path, damage):
    tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path))
    [entry] = (tmp_path / "einc").glob("llvmcache-*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path)) for _ in range(2)] == ["1", "0"]


def test_a_cache_that_cannot_be_written(tools, tmp_path):
    (tmp_path / "einc").write_text("a file, where the folder would go")
    assert tools.python(PRODUCT, XDG_CACHE_HOME=str(tmp_path)) == "1"
