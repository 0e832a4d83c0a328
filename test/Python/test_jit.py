"""`einc.jit`: what it compiles anew, what a caller sees of its arrays, and its errors."""

import collections
import functools
import inspect
import itertools
import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import einc
import numpy as np
import pytest
from einc._jit import trace
from numpy.testing import assert_allclose, assert_array_equal

Pair = collections.namedtuple("Pair", "first second")


def ramp(*shape, dtype=np.float64):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape).copy()


def count_programs(function):
    return function._history.program_count


def check(function, make_arguments):
    """Compares the results, and the arguments afterwards, in a first call and in a repeated one."""
    compiled = einc.jit(function)
    for _ in range(2):
        ours, theirs = make_arguments(), make_arguments()
        np.testing.assert_equal(compiled(*ours), function(*theirs))
        np.testing.assert_equal(ours, theirs)
    return compiled


def test_gives_its_program():
    x = ramp(3, 4)
    text = einc.jit(lambda x: np.einsum("ij,kj->ik", x, x.__iadd__(1))).mlir(x)
    assert "ein.einsum" in text and "tensor<3x3xf64>" in text
    assert_array_equal(x, ramp(3, 4))


def test_new_floats_and_contents_compile_nothing():
    table = np.ones(3)

    @einc.jit
    def function(x, rate, power):
        return np.where(x > rate, x**power, table * rate) + np.arange(3) * rate

    x = ramp(3) + 1
    function(x, 0.5, 2.0)
    before = einc.count_compilations()
    for rate, power in (1.5, 0.5), (2.5, -1.5), (-np.inf, 0.3):
        table += 1
        with np.errstate(invalid="ignore"):
            assert_allclose(function(x, rate, power), function.__wrapped__(x, rate, power))
    assert (einc.count_compilations(), count_programs(function)) == (before, 1)


def test_a_literal_exponent_is_part_of_the_program():
    def count_arguments(function):
        return einc.jit(function).mlir(ramp(3)).partition("->")[0].count("%arg")

    exponent = float("-1.5")
    assert count_arguments(lambda x: x**-1.5 + np.power(x, 0.3)) == 1
    assert count_arguments(lambda x: x**exponent) == 2


def test_integers_that_keep_changing_become_inputs():
    function, x = einc.jit(lambda x, n: x[n] * n), ramp(50, 2, dtype=np.int8)
    for n in range(50):
        assert_array_equal(function(x, n), x[n] * n, strict=True)
    assert count_programs(function) < 10
    with pytest.raises(IndexError):
        function(x, 50)
    function = einc.jit(lambda x, n: (x < n, x + n))
    for n in range(6):
        function(x, n)
    with pytest.raises(OverflowError):
        function(x, 128)


def test_forgets_old_steps(monkeypatch):
    monkeypatch.setattr(trace, "MAX_STEPS", 10)
    function = einc.jit(lambda x: x[::2].T)
    for size in range(1, 30):
        assert function(ramp(size)).shape == ((size + 1) // 2,)
        assert len(function._history.root.following) <= 4


@pytest.mark.parametrize("size", [3, 5000])
def test_reads_a_real_array_at_each_use(size):
    def function(x):
        buffer, total = np.zeros(size), 0
        for step in 1, 0, 2:
            buffer += step
            total = total + x * buffer
        return total

    check(function, lambda: [ramp(size)])


def test_a_sum_into_a_local_array_is_deferred():
    def function(x):
        total = np.zeros(3)
        for row in x:
            total += row
        return total

    assert count_programs(check(function, lambda: [ramp(4, 3)])) == 1


def test_real_arrays_take_values():
    def function(x):
        total, table = np.zeros(3), ramp(4)
        view = total[1:]
        total += x
        table[1:] = x * 2
        table[0] = x.sum()
        np.add.at(table, x.astype(int), 1.0)
        return view, total, table, table[x.argmax()]

    check(function, lambda: [ramp(3)])


def test_a_loop_that_fills_a_real_array_repeats_its_programs():
    def function(x):
        energy = np.empty(20)
        for step in range(20):
            x = np.roll(x, 1) + x
            energy[step] = x.sum()
        return energy

    before = einc.count_compilations()
    check(function, lambda: [ramp(5)])
    assert einc.count_compilations() - before <= 3


def test_results_are_views_where_numpy_gives_views():
    def function(x):
        y = x + 1
        return x, x[x[:, 0].argmax()], y, y.T[1], x.T.reshape(-1)

    x = ramp(2, 3)
    same, row, y, column, copy = einc.jit(function)(x)
    row[0] = column[0] = copy[1] = -1
    assert same is x and x.tolist() == [[0, 1, 2], [-1, 4, 5]] and y[0, 1] == -1


def test_a_reshape_copies_where_numpy_s_layout_demands_it():
    def function(x):
        rows, columns = x + 1, x.T + 1
        rows.reshape(-1)[0] = columns.reshape(-1)[0] = columns.T.reshape(-1)[1] = -1
        return rows, columns

    assert check(function, lambda: [ramp(2, 3)])(ramp(2, 3))[1].flags.f_contiguous


def test_arguments_that_overlap():
    def function(a, b, c):
        a += 1
        b *= 2
        return a + b + c

    def make_arguments():
        x = ramp(7)
        return x[:4], x[:2:-1], np.broadcast_to(x[3], 4)

    compiled = check(function, make_arguments)
    assert compiled(ramp(4), ramp(4)[::-1], np.broadcast_to(0.0, 4)).tolist() == [7, 6, 5, 4]


def test_a_read_only_argument_is_not_written():
    function, x = einc.jit(lambda x: x.fill(1)), ramp(3)
    function(x)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        function(x)


def test_nests():
    @einc.jit
    def function(state, log, *, pair):
        state["w"][0] -= pair.first
        state["sum"] = pair.second.sum()
        log.append(pair.first * 2)
        return {"pair": Pair(pair.second, [pair.first + 1, "text"]), "state": state}

    w, log, pair = ramp(2), [], Pair(np.ones(2), ramp(3))
    state = {"w": [w]}
    result = function(state, log, pair=pair)
    assert result["state"] is state and state["w"][0] is w and result["pair"].first is pair.second
    np.testing.assert_equal([state, log], [{"w": [[-1, 0]], "sum": 3}, [[2, 2]]])
    np.testing.assert_equal(result["pair"].second, [[2, 2], "text"])
    assert type(state["sum"]) is np.float64 and type(log[0]) is np.ndarray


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


def test_arrays_look_like_numpy_s():
    def function(x):
        facts = isinstance(x, np.ndarray), np.isscalar(x[0, 0]), isinstance(x[0, 0], float)
        facts += hasattr(x, "__len__"), hasattr(x[0, 0], "__len__")
        facts += np.iterable(x[0, 0]), str(x + 1), f"{x.sum():.1f} {x[0, 1]}"
        return facts, len(x), np.shape(x), x.T.strides, x.nbytes, np.result_type(x, 1j)

    check(function, lambda: [ramp(2, 3)])


def test_arrays_made_like_a_deferred_one():
    def function(x):
        table = np.zeros((2, 2), like=x)
        table[0] = np.array([x[1], 2 * x[2]], like=x)
        return table, np.arange(5, 9, like=x)[x.astype(int)]

    assert count_programs(check(function, lambda: [ramp(3)])) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.meshgrid(x[0], np.arange(2.0), x[1]),
        lambda x: (np.average(x), np.average(x, 0, [1, 2]), np.linalg.multi_dot([x, x.T, x])),
        lambda x: (np.sinc(x / 4), np.logaddexp.reduce(x * 300, 1), np.logaddexp.reduce(x[0])),
        lambda x: np.broadcast_arrays(x, np.ones((2, 1, 1))),
        lambda x: (np.polyval([1, 2], x), np.angle(x - 2), np.append(x, 1), np.atleast_3d(x[0])),
        lambda x: (np.fliplr(x), np.flipud(x), np.diff(x, prepend=1), np.nanmin(x), np.nanprod(x)),
        lambda x: (x.view(np.int64), np.round(x * 1.25, 1), np.full_like(x, 2.5, np.float32)),
        lambda x: (np.linalg.norm(x, np.inf), np.linalg.norm(x, -1), np.add.accumulate(x, 1)),
        lambda x: (x.astype(np.uint64) > x.astype(np.int64) - 2, x.astype(np.int8) < 1000),
        lambda x: (einc.einsum("ij,kj", x, x), einc.tensordot(x, x), np.einsum(x, [0, 1], [1])),
    ],
)
def test_functions_that_random_ones_lack(function):
    for ours, theirs in zip(einc.jit(function)(ramp(2, 3)), function(ramp(2, 3)), strict=True):
        assert type(ours) is type(theirs)
        assert_allclose(ours, theirs, 1e-14, 1e-15, strict=True)


def assert_agrees(function, *arguments):
    """Compares values, types, and what is shared with the first argument."""
    compiled = einc.jit(function)
    for _ in range(2):
        ours, theirs = [x.copy("K") for x in arguments], [x.copy("K") for x in arguments]
        with warnings.catch_warnings(action="ignore"):
            pairs = list(zip(compiled(*ours), function(*theirs), strict=True))
        for place, (a, b) in enumerate([*pairs, (ours[0], theirs[0])]):
            assert type(a) is type(b), place
            assert np.shares_memory(a, ours[0]) == np.shares_memory(b, theirs[0]), place
            tolerance = 8 * np.finfo(b.dtype).eps if b.dtype.kind in "fc" else 0
            assert_allclose(a, b, tolerance, tolerance, err_msg=str(place), strict=True)


@pytest.mark.parametrize("dtype", "fhD")
def test_statistics_and_differences(dtype):
    def function(x, t):
        return [
            *np.gradient(x),
            *np.gradient(x, 0.5, t, edge_order=2),
            np.gradient(x, np.arange(4), axis=1),
            np.trapezoid(x, t),
            np.trapezoid(x, dx=0.5, axis=0),
            np.cov(x),
            np.cov(x[0], t, bias=True),
            np.cov(x, rowvar=False, ddof=2),
            np.cov(x[0]),
            np.select([x.real > 7, x.real > 2], [x, 2], -1),
        ]

    assert_agrees(function, (ramp(3, 4) ** 2 % 11).astype(dtype), np.array([0, 1, 3, 7], "B"))


def test_statistics_skip_nan():
    def function(x):
        spreads = np.nanvar(x), np.nanvar(x, 0, ddof=1), np.nanstd(x * 1j, 1, keepdims=True)
        return *spreads, np.nanargmax(x, 1), np.nanargmin(x)

    assert_agrees(
        function, np.array([[1, np.nan, np.nan], [np.nan, np.nan, 2], [5, np.nan, 3]], "f")
    )


@pytest.mark.parametrize("dtype", "efd")
def test_parts_of_floats_are_exact(dtype):
    limits = np.finfo(dtype)
    x = np.array([0, -0.0, -2, 1.3, -2.7, limits.max, limits.smallest_subnormal, -np.inf], dtype)
    powers = np.array([-(1 << 31), -2098, -1074, -1023, -149, -24, 0, 3, 1024, 2097, 1 << 30])

    def function(x, powers):
        return *np.modf(x), np.ldexp(x[:, None], powers), np.ldexp(x, -3)

    with np.errstate(all="ignore"):
        for ours, theirs in zip(einc.jit(function)(x, powers), function(x, powers), strict=True):
            assert_array_equal(ours.view(f"u{x.itemsize}"), theirs.view(f"u{x.itemsize}"))


@pytest.mark.parametrize("dtype", "fbl?")
def test_pads_that_compute(dtype):
    def function(x):
        widths = (3, 7), (6, 0)
        return [
            *(np.pad(x, widths, mode) for mode in ("mean", "maximum", "linear_ramp")),
            np.pad(x, 1, "minimum", stat_length=(2, 9)),
            np.pad(x + 1, widths, "linear_ramp", end_values=(-1, 30)),
            np.pad(x[:0], ((0, 0), (1, 1)), "mean"),
        ]

    assert_agrees(function, (ramp(3, 40) ** 2 % 23).astype(dtype))


@pytest.mark.parametrize(("old", "new"), ["Dd", "fF", "DF", "dF", "Fl", "lB", "Bi", "he", "De"])
def test_views_of_another_item_size(old, new):
    def function(x):
        view = x[::-1].view(new)
        view[0, 1:] = view[1, :-1]
        return view, view.copy().view(old), (x[:, ::-1].copy()).view(new)[1:]

    assert_agrees(function, (ramp(3, 4) * (1 - 2j) if old in "FD" else ramp(3, 4)).astype(old))


@pytest.mark.parametrize("order", "CF")
def test_flat(order):
    def function(x, places):
        before = x.flat[1:7:2], x.flat[-1], x.flat[places], x.flat == 3, *x[0].flat
        x.flat[::5] += 2
        x.flat[places] = [7, 8, 9]
        x.T.flat[1] = 0.5
        x[2].flat = places[0]
        x.flat[x.flat > 8] = -1
        return before

    assert_agrees(function, ramp(3, 4).copy(order), np.array([[1, 2], [-1, 6]]))


def test_eincs_own_functions():
    from einc import einops

    def function(x):
        return [
            einc.contiguous(x),
            einc.contiguous(x.T),
            einc.contiguous(x.sum()),
            einc.einsum("ij,kj", x, x, order="F"),
            einc.einsum("ij->ji", x),
            einops.rearrange(x, "a (b c) -> c a b", b=2),
            einops.rearrange([x, x], "n a b -> (a n) b"),
            einops.repeat(x, "a b -> (a n) b", n=2),
            einops.reduce(x, "a (b c) -> b a", "max", b=2),
            einops.einsum(np.ones(4), x, "b, a b -> a"),
            einops.einsum(x, x[0, :2], "a (b c), c -> (b a)"),
            einops.einsum(x, "a b -> a a"),
        ]

    assert_agrees(function, ramp(3, 4))


@einc.jit
def double(x):
    """Doubles."""
    return x * 2


class Layer:
    def __init__(self, weights):
        self.weights = weights

    @einc.jit
    def apply(self, x):
        return double(x) + einc.jit(lambda: x * self.weights)()


def test_methods_and_nested_functions():
    for weights in 1.0, 3.0:
        assert Layer(weights).apply(ramp(2)).tolist() == [0, 2 + weights]
    assert count_programs(Layer.apply) == 1 and "func.func" in Layer(1.0).apply.mlir(ramp(2))
    assert (double.__doc__, str(inspect.signature(Layer(1).apply))) == ("Doubles.", "(x)")


def test_pickles():
    assert pickle.loads(pickle.dumps(double)) is double
    for function in Layer(1.0).apply, einc.jit(functools.partial(np.multiply, 3.0)):
        assert pickle.loads(pickle.dumps(function))(ramp(2)).tolist() == [0, 3]


def test_threads_share_a_function():
    barrier = threading.Barrier(4, timeout=60)

    @einc.jit
    def function(x, factor):
        y = x * factor
        barrier.wait()
        return y + factor

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: function(ramp(2), float(n)).tolist(), range(12)))
    assert results == [[n, 2 * n] for n in range(12)]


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
        double([array])


def test_refuses_to_hide_floating_point_errors():
    double(ramp(2))
    with np.errstate(over="raise"), pytest.raises(einc.JitError, match="errstate"):
        double(ramp(2))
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
    for number in np.nan, 128.0:
        with pytest.raises(einc.Error, match="does not fit in int8"):
            function(x, number)
    assert x[0] == -128


def test_square_roots_of_negative_infinity():
    def function(x, power):
        with np.errstate(invalid="ignore"):
            return x**power, np.float_power(x, 0.5)

    check(function, lambda: [np.array([-np.inf, 4]), 0.5])
