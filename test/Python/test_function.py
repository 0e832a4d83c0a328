"""`einc.compile` and its functions."""

import pickle

import einc
import numpy as np
import pytest

GRAM = """func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = ein.einsum "ij,ik->jk" %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def reshape(root):
    return einc.compile(root / "examples/dynamic_reshape.mlir")


def test_one_compilation_serves_all_sizes():
    gram = einc.compile(GRAM)
    before = einc.count_compilations()
    for x in (X, X.T, X[:, ::2], X[:0], X.astype(">f4")):
        np.testing.assert_array_equal(gram(x), x.T @ x)
    assert einc.count_compilations() == before


def test_several_results(reshape):
    matrix, sums = reshape(np.arange(6.0), [-1, 2])
    assert (matrix.shape, sums.tolist()) == ((3, 2), [1, 5, 9])


def test_a_failed_call_is_located_and_harmless(reshape):
    with pytest.raises(einc.Error, match=r"dynamic_reshape.mlir:8:13: error: .*6 elements"):
        reshape(np.arange(6.0), [4, -1])
    assert reshape(np.arange(6.0), [1, 6])[1] == 15


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((), TypeError, "takes 1 argument, but got 0"),
        ((X.astype("f8"),), TypeError, r"must be a tensor<\?x\?xf32>, but is a tensor<2x3xf64>"),
        ((X[0],), ValueError, "but is a tensor<3xf32>"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        einc.compile(GRAM)(*arguments)


def test_wrong_sources(tmp_path):
    with pytest.raises(einc.Error, match="<string>:2:8: error: "):
        einc.compile(GRAM.replace("->jk", "->jj"))
    with pytest.raises(FileNotFoundError):
        einc.compile(tmp_path / "missing.mlir")
    with pytest.raises(einc.Error, match="unknown CPU"):
        einc.compile(GRAM, cpu="abacus")


def test_wrong_options():
    with pytest.raises(TypeError, match="MLIR or a path to a file, not list"):
        einc.compile([GRAM])
    with pytest.raises(TypeError, match="a shape for each argument"):
        einc.compile(GRAM, shapes=(2, 3))
    with pytest.raises(TypeError, match="entry must be a str, not NoneType"):
        einc.compile(GRAM, entry=None)
    with pytest.raises(ValueError, match="memory_limit must be a number of bytes, not -1"):
        einc.compile(GRAM, memory_limit=-1)
    np.testing.assert_array_equal(einc.compile(GRAM, memory_limit=1e9)(X), X.T @ X)


def test_fixed_shapes():
    gram = einc.compile(GRAM, entry="@main", shapes=[(-1, 3)])
    np.testing.assert_array_equal(gram(X), X.T @ X)
    with pytest.raises(einc.Error, match=r"tensor<\?x3xf32>"):
        gram(X.T)


def test_out():
    gram, out = einc.compile(GRAM), np.empty((3, 3), np.float32)
    assert gram(X, out=out) is out
    np.testing.assert_array_equal(out, X.T @ X)
    with pytest.raises(ValueError, match="overlaps"):
        gram(out, out=out)
    with pytest.raises(ValueError, match="row-major"):
        gram(X, out=out.T)
    assert gram(X, out=[out]) is out
    with pytest.raises(TypeError, match="must be a NumPy array, not float"):
        gram(X, out=1.0)


def test_pickle_holds_the_program(tmp_path):
    path = tmp_path / "gram.mlir"
    path.write_text(GRAM)
    stored = pickle.dumps(einc.compile(path))
    path.unlink()
    np.testing.assert_array_equal(pickle.loads(stored)(X), X.T @ X)
