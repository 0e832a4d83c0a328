"""What `einc.jit` refuses, and how it reports errors."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import einc
import numpy as np
import pytest
from jit_checks import check, ramp


def test_an_exception_leaves_the_writes_before_it():
    @einc.jit
    def function(x, finish):
        x += 1
        finish(x)

    x = ramp(2)
    with pytest.raises(ZeroDivisionError):
        function(x, lambda x: 1 / 0)
    with pytest.raises(einc.JitError):
        function(x, np.sort)
    assert x.tolist() == [1, 2]


def test_a_function_may_catch_an_error():
    def function(x):
        with pytest.raises(ValueError):
            np.clip(x, 0.25, np.ones(5))
        return x * 0.5

    check(function, lambda: [ramp(3)])


def test_an_array_serves_only_its_own_call():
    # Nothing can replace an array that only an iterator holds.
    kept = next(einc.jit(lambda x: itertools.repeat(x))(ramp(2)))
    function = einc.jit(lambda x: x + kept)
    for use in lambda: function(ramp(2)), lambda: kept + kept, lambda: kept.fill(0):
        with pytest.raises(einc.JitError, match="a call that has ended"):
            use()
    with ThreadPoolExecutor(1) as pool, pytest.raises(einc.JitError, match="another thread"):
        einc.jit(lambda x: pool.submit(np.exp, x).result())(ramp(2))


@pytest.mark.parametrize(
    ("function", "kind", "text"),
    [
        (lambda x: x if x.sum() > 0 else -x, einc.JitError, "a branch on a value"),
        (lambda x: x[x > 0], einc.JitError, "indexing.*use numpy.where"),
        (lambda x: float(x[0, 0]), einc.JitError, r"float\(\)"),
        (lambda x: np.asarray(x), einc.JitError, "numpy.asarray"),
        (lambda x: np.array([x[0, 0], 1]), einc.JitError, "numpy.stack"),
        (lambda x: x[: x.argmax()], einc.JitError, "bounds of a slice"),
        (lambda x: x[np.True_], einc.JitError, "a single boolean"),
        (lambda x: x.sum(x.argmin()), einc.JitError, "numpy.sum.*an axis"),
        (lambda x: np.linalg.svd(x), einc.JitError, "numpy.linalg.svd.*not supported"),
        (lambda x: np.spacing(x), einc.JitError, "numpy.spacing"),
        (lambda x: np.subtract.reduce(x), einc.JitError, "numpy.subtract.reduce"),
        (lambda x: x.tolist(), einc.JitError, "ndarray.tolist"),
        (lambda x: x.flags, einc.JitError, "ndarray.flags"),
        (lambda x: np.array(x.flat), einc.JitError, "ndarray.flat.*ravel"),
        (lambda x: x.flat[0, 1], einc.JitError, "ndarray.flat.*one integer"),
        (lambda x: setattr(x, "flat", x[1]), einc.JitError, "ndarray.flat.*copy them"),
        (lambda x: np.lib.stride_tricks.as_strided(x), einc.JitError, "as_strided.*sliding"),
        (lambda x: np.ascontiguousarray(x), einc.JitError, "ascontiguousarray.*like="),
        (lambda x: einc.einsum("ij", x, semiring="log"), einc.JitError, "einc.einsum.*'semiring'"),
        (lambda x: x.view(bool), einc.JitError, "ndarray.view.*as bool"),
        (lambda x: x.T.view(np.float32), ValueError, "ndarray.view.*contiguous"),
        (lambda x: x.view(complex), ValueError, "ndarray.view.*whole number"),
        (lambda x: np.nanargmax(x * np.nan), ValueError, "only NaN"),
        (lambda x: np.gradient(x, edge_order=2), ValueError, "numpy.gradient.*3 elements"),
        (lambda x: setattr(x, "shape", 6), einc.JitError, "assignment to ndarray.shape"),
        (lambda x: np.array_equal([x], [x]), einc.JitError, "numpy.asarray"),
        (lambda x: x.mean(where=x > 0), einc.JitError, "numpy.mean.*'where'"),
        (lambda x: np.nan_to_num(x, copy=False), einc.JitError, "nan_to_num.*'copy'"),
        (lambda x: np.pad(x, 1, "median"), einc.JitError, "numpy.pad.*modes"),
        (lambda x: x + np.ma.ones(3), einc.JitError, "numpy.add.*MaskedArray"),
        (lambda x: x.astype(np.longdouble), einc.JitError, "astype.*no arithmetic"),
        (lambda x: x + np.ones(4), ValueError, r"numpy.add.*\(2, 3\), \(4,\)"),
        (lambda x: x @ np.ones((4, 2)), ValueError, r"numpy.matmul.*\(2, 3\) and \(4, 2\)"),
        (lambda x: np.einsum("ij,ij", x, x.T), ValueError, "numpy.einsum"),
        (lambda x: x.reshape(4), ValueError, "numpy.reshape.*size 6"),
        (lambda x: np.stack([x, x.T]), ValueError, "numpy.stack"),
        (lambda x: x.sum(2), np.exceptions.AxisError, "numpy.sum.*axis 2"),
        (lambda x: x[2], IndexError, "index 2"),
        (lambda x: x[x.astype(int)], IndexError, "index . is out of range"),
        (lambda x: x[x.argmax()] + 1, IndexError, "index 5 is out of range"),
        (lambda x: 2 ** -x.astype(int), ValueError, "negative integer powers"),
        (lambda x: x << 1, TypeError, "numpy.left_shift"),
        (lambda x: np.add(x, 1j, out=x), TypeError, "numpy.add.*cannot cast"),
        (lambda x: x.astype(np.int8) + 300, OverflowError, "numpy.add.*300"),
    ],
)
def test_errors_name_the_function_and_the_line(function, kind, text):
    with pytest.raises(kind, match=text) as caught:
        einc.jit(function)(ramp(2, 3))
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}:")


@pytest.mark.parametrize("array", [np.ma.ones(2), np.ones(2).view(np.recarray), np.ones(2, object)])
def test_refuses_other_kinds_of_arrays(array):
    with pytest.raises(einc.JitError, match="rules of its own|no arithmetic for object"):
        einc.jit(np.negative)([array])


def test_refuses_to_hide_floating_point_errors():
    einc.jit(np.negative)(ramp(2))
    with np.errstate(over="raise"), pytest.raises(einc.JitError, match="errstate"):
        einc.jit(np.negative)(ramp(2))
    with pytest.raises(einc.JitError, match="numpy.log.*errstate"):
        einc.jit(np.errstate(divide="raise")(lambda x: np.log(x)))(ramp(2))


def test_a_refusal_cannot_be_caught():
    @einc.jit
    def function(x):
        x += 1
        try:
            return float(x[0])
        except TypeError:
            return 0.0

    x = ramp(2)
    with pytest.raises(einc.JitError, match=r"float\(\)"):
        function(x)
    assert x.tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:you are shuffling")
def test_a_shuffle_loses_no_rows():
    def shuffle(x):
        np.random.default_rng(1).shuffle(x)

    check(shuffle, lambda: [ramp(4)])
    with pytest.raises(einc.JitError, match="a shuffle of rows"):
        einc.jit(shuffle)(ramp(6, 2))


def test_a_float_must_fit_the_integer_that_it_is_assigned_to():
    function, x = einc.jit(lambda x, number: x.__setitem__(0, number)), ramp(2, dtype=np.int8)
    function(x, -128.5)
    for number, kind in (np.nan, einc.Error), (128.0, OverflowError), (np.inf, OverflowError):
        with pytest.raises(kind, match="does not fit in int8") as caught:
            function(x, number)
        assert isinstance(caught.value, OverflowError) == (kind is OverflowError)
    assert x[0] == -128
