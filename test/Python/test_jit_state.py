"""`einc.jit` on functions with state: other names for their arguments, and kept arrays."""

import collections
import dataclasses
import functools
import types

import einc
import numpy as np
import pytest
from einc._jit import reach
from numpy.testing import assert_array_equal

FIELD = np.zeros(0)
LATEST = None


def compare(scenario):
    """Runs a scenario with and without `jit`. It takes the decorator, and returns what it saw."""
    ours, theirs = scenario(einc.jit), scenario(lambda function: function)
    assert repr(ours) == repr(theirs)
    np.testing.assert_equal(ours, theirs)


def read_field():
    return FIELD


class Holder:
    def __init__(self, array):
        self._array = array

    @property
    def array(self):
        return self._array

    def __call__(self):
        return self.array


def name_by_global(array):
    global FIELD
    FIELD = array
    return lambda: read_field()


def name_by_reflection(array):
    name_by_global(array)
    return lambda: globals()["FIELD"]


def name_by_module(array):
    module = types.ModuleType("settings")
    module.table = array
    return lambda: module.table


def name_by_class(array):
    kind = type("Settings", (), {"table": array})
    return lambda: kind.table


def name_beyond_the_search(array):
    chain = functools.reduce(lambda rest, _: [rest], range(reach.MAX_OBJECTS), array)
    return lambda: functools.reduce(lambda rest, _: rest[0], range(reach.MAX_OBJECTS), chain)


@pytest.mark.parametrize(
    "name",
    [
        name_by_global,
        name_by_reflection,
        name_by_module,
        name_by_class,
        name_beyond_the_search,
        Holder,
        lambda array: lambda own=array[::-1]: own[::-1],
        lambda array: functools.partial(np.asarray, memoryview(array)),
        lambda array: functools.partial({"a": array}.get, "a"),
    ],
)
def test_an_argument_with_another_name(name):
    def scenario(jit):
        array = np.arange(5000.0)
        get = name(array)

        @jit
        def function(x):
            other, before = get(), x * 2
            other[77] += 1
            during = x * 2
            other[77] -= 1
            x[1:] += before[:-1]
            seen = other.sum()
            other[5] = -1
            return before, during, seen, x.sum(), x[5:]

        results = function(array)
        return results, array, np.shares_memory(results[-1], array)

    compare(scenario)


def test_a_method_that_gets_its_own_attribute():
    def scenario(jit):
        class Rod:
            def __init__(self):
                self.u, self.energy = np.arange(8.0) ** 2, []

            @jit
            def step(self, u, inner):
                u[1:-1] += 0.25 * (u[2:] - 2 * inner + u[:-2])
                self.u[0] = self.u[1]
                np.negative(u[-2:-1], out=self.u[-1:])
                self.energy.append((inner * inner).sum())

        rod = Rod()
        for _ in range(3):
            rod.step(rod.u, rod.u[1:-1])
        return vars(rod)

    compare(scenario)


def test_an_argument_without_another_name_is_not_copied():
    table, x = np.ones(3), np.ones(3)
    function = einc.jit(lambda x: x.__iadd__(table).__imul__(table))
    function(x)
    assert function._history.program_count == 1


def test_refuses_to_change_a_container_with_two_names():
    state = {"x": np.ones(2)}
    assert einc.jit(lambda own: own["x"] + state["x"])(state).tolist() == [2, 2]
    for function in lambda own: [own.clear(), len(state)], lambda own: state.update(y=len(own)):
        with pytest.raises(einc.JitError, match="also has another name"):
            einc.jit(function)(state)


@dataclasses.dataclass(frozen=True, slots=True)
class Fit:
    mean: object
    parts: object


def test_arrays_that_a_function_keeps():
    def scenario(jit):
        state, recent, total = types.SimpleNamespace(h=np.ones(2)), collections.deque(maxlen=2), 0

        @jit
        def step(x):
            global LATEST
            nonlocal total
            state.x, state.h = x, state.h * x
            recent.append((x.sum(), "sum"))
            LATEST, total = -x, total + x
            return state.h

        x = np.arange(2.0, 4.0)
        same = [step(x) is state.h and state.x is x for _ in range(3)]
        fit = jit(lambda x: Fit(x.mean(), [Holder(x + 1)]))(x)
        return same, vars(state), list(recent), total, LATEST, fit.mean, fit.parts[0].array

    compare(scenario)


def test_a_log_that_is_too_long_to_search():
    log = [0.0] * 100_000
    einc.jit(lambda x: log.append(x.sum()))(np.ones(2))
    assert type(log[-1]) is np.float64 and log[-1] == 2


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (lambda x, i: x[i], IndexError),
        (lambda x, i: x[i[1]], IndexError),
        (lambda x, i: x[None][:, i[1]], IndexError),
        (lambda x, i: np.take(x, i), IndexError),
        (lambda x, i: np.take_along_axis(x, i, 0), IndexError),
        (lambda x, i: x.copy().__setitem__(i, 1), IndexError),
        (lambda x, i: np.add.at(x * 2, i, 1), IndexError),
        (lambda x, i: i**-i, ValueError),
        (lambda x, i: np.power(2, -i), ValueError),
        (lambda x, i: np.average(x[:2], weights=3 - 2 * i), einc.Error),
    ],
)
def test_reports_a_fault_that_no_result_depends_on(fault, kind):
    x, function = np.ones(3), einc.jit(lambda x, i: fault(x, i) is None)
    function(x, np.array([0, 0]))
    with pytest.raises(kind, match=f":{fault.__code__.co_firstlineno}:"):
        function(x, np.array([0, 3]))


@pytest.mark.parametrize("use", [lambda y: y[0], lambda y: y[:0], np.zeros_like])
def test_reports_an_index_whose_element_is_dropped(use):
    x = np.ones(3)
    with pytest.raises(IndexError):
        einc.jit(lambda x, i: use(x.__iadd__(1)[i]))(x, np.array([0, 3]))
    assert_array_equal(x, 1)


def test_a_sum_into_an_array_that_something_else_holds():
    def add_to(total, x):
        total += x

    def add_rows(total, x):
        rest = total
        for row in x:
            rest += row
            yield

    def function(x):
        a, b, c, d, e = np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(2)
        alias, buffer = a, memoryview(b)
        a += x
        b += x
        add_to(c, x)
        list(add_rows(d, x))
        both = e, (e := e.__iadd__(x))
        return alias, buffer.tolist(), c, d, both

    compare(lambda jit: jit(function)(np.arange(2.0)))
