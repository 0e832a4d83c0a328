"""`einc.jit`: what it compiles anew, and what a caller sees of its arrays."""

import collections
import functools
import inspect
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import einc
import numpy as np
import pytest
from einc._jit import trace
from jit_checks import check, count_programs, ramp
from numpy.testing import assert_allclose, assert_array_equal

Pair = collections.namedtuple("Pair", "first second")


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
