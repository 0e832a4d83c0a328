"""The Python calls of earlier releases, with each of their parameters, and their pickles."""

import importlib
import inspect
import pickle
from pathlib import Path

import einc
import numpy as np
import pytest
from test_function import GRAM
from test_manual import check_page

STORED = Path(__file__).parents[1] / "Compatibility/Inputs"
X = np.arange(6, dtype="f4").reshape(2, 3)


def test_einsum_and_its_relatives():
    out = np.empty((2, 2), order="F")
    options = {"dtype": "f8", "order": "F", "casting": "same_kind"}
    for optimize in True, False, "greedy", "optimal", ("greedy", 100), ["einsum_path", (0, 1)]:
        out[...] = 0
        assert einc.einsum("ij,kj", X, X, out=out, optimize=optimize, **options) is out
        np.testing.assert_array_equal(out, X @ X.T)
    np.testing.assert_array_equal(einc.einsum(X, [0, 1], [1]), X.sum(0))
    np.testing.assert_array_equal(einc.tensordot(a=X, b=X, axes=([1], [1])), X @ X.T)
    np.testing.assert_array_equal(einc.transpose(X, axes=(1, 0)), X.T)
    with pytest.raises(ValueError):
        einc.einsum("ij,jk", X, X)


def test_pickled_path_keeps_its_slices_and_its_limit():
    old = pickle.loads((STORED / "sliced-path.pickle").read_bytes())
    ring = ("ab,bc,cd,da", *np.random.default_rng(0).random((4, 8, 8)))
    for path in old, pickle.loads(pickle.dumps(old)):
        assert path.constraints == (path[1:], [(ord("a"), 2)], 16)
        assert not hasattr(path, "wishes")
        again, _ = einc.einsum_path(*ring, optimize=path)
        assert (again, again.slices, again.largest) == (path, {"a": 2}, 16)
        np.testing.assert_allclose(einc.einsum(*ring, optimize=path), np.einsum(*ring))


def test_pickled_functions_keep_their_programs_weights_and_shapes():
    functions = pickle.loads((STORED / "0.2/functions.pickle").read_bytes())
    for name in "reshape", "fixed":
        matrix, sums = functions[name](np.arange(6.0), [-1, 3])
        np.testing.assert_array_equal(matrix, X)
        np.testing.assert_array_equal(sums, X.sum(1))
    assert functions["reshape"](np.arange(9.0), [-1, 3])[0].shape == (3, 3)
    with pytest.raises(einc.Error, match="must be a tensor<6xf64>"):
        functions["fixed"](np.arange(9.0), [-1, 3])
    # This model had its weights in a file of their own, which is long gone.
    rows, weights = np.ones((3, 64), "f4"), np.arange(64 * 40).reshape(64, 40) % 7
    np.testing.assert_array_equal(functions["layer"](x=rows), rows @ weights)


@pytest.mark.parametrize("line", (STORED / "0.2/python.txt").read_text().splitlines())
def test_public_name_keeps_its_parameters(line):
    path, *parameters = line.split()
    module, name = path.rsplit(".", 1)
    value = getattr(importlib.import_module(module), name)
    if parameters:
        assert [x for x in inspect.signature(value).parameters if x in parameters] == parameters


def test_sessions_of_the_old_manual(root, monkeypatch):
    monkeypatch.chdir(root)
    check_page(root, "test/Compatibility/Inputs/0.2/sessions.txt")


def test_compile():
    function = einc.compile(
        GRAM, entry="", shapes=[(2, -1)], memory_limit=1 << 20, cpu="native", specialize=False
    )
    assert isinstance(function, einc.Function)
    expected = function(X)
    out = np.zeros_like(expected)
    pickle.loads(pickle.dumps(function))(X, out=out)
    np.testing.assert_array_equal(out, expected)
    assert len(function.argument_names) == len(function.result_names) == 1
    with pytest.raises(einc.Error):
        function(X.T)


def test_settings(tools):
    script = """
        import einc
        print(einc.get_num_threads(), einc.count_compilations(), type(einc.__version__).__name__)
        einc.set_num_threads(2)
        print(einc.get_num_threads())
    """
    assert tools.python(script, EINC_NUM_THREADS="3").split() == ["3", "0", "str", "2"]
