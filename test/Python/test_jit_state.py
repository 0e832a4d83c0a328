"""`einc.jit` on functions with state: other names for their arguments, and kept arrays."""

import builtins
import collections
import ctypes
import dataclasses
import enum
import functools
import logging
import math
import operator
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


def name_by_library(array):
    logging.spare_table = array
    return lambda: logging.spare_table


def name_by_library_call(array):
    logging.getLogger("tables").table = array
    return lambda get=logging.getLogger: get("tables").table


def name_by_numpy(array):
    np.spare_table = array
    return lambda: np.spare_table


def name_by_builtins(array):
    builtins.spare_table = array
    return lambda: spare_table  # noqa: F821


def name_by_pointer(array):
    pointer = ctypes.cast(array.ctypes.data, ctypes.POINTER(ctypes.c_double))
    return functools.partial(np.ctypeslib.as_array, pointer, array.shape)


def name_by_address(array):
    described = types.SimpleNamespace(__array_interface__=array.__array_interface__)
    return lambda: np.asarray(described)


def name_by_getter(get, array):
    holder = type("Tables", (), {"table": array, "fetch": lambda self: array})()
    return lambda: get(holder)


def match_table(holder):
    match holder:
        case object(table=found):
            return found


def name_by_base(array):
    nothing = array[:0]
    return lambda: nothing.base


@pytest.fixture
def _remove_spare_tables():
    yield
    for module in logging, np, builtins:
        vars(module).pop("spare_table", None)


@pytest.mark.usefixtures("_remove_spare_tables")
@pytest.mark.parametrize(
    "name",
    [
        name_by_global,
        name_by_reflection,
        name_by_module,
        name_by_class,
        name_beyond_the_search,
        name_by_library,
        name_by_library_call,
        name_by_numpy,
        name_by_builtins,
        name_by_pointer,
        name_by_address,
        name_by_base,
        functools.partial(name_by_getter, operator.attrgetter("table")),
        functools.partial(name_by_getter, operator.methodcaller("fetch")),
        functools.partial(name_by_getter, lambda holder, get=getattr: get(holder, "table")),
        functools.partial(name_by_getter, lambda holder: holder.__getattribute__("table")),
        functools.partial(name_by_getter, match_table),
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


@pytest.mark.usefixtures("_remove_spare_tables")
@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x.fill(2), np.spare_table.sum())[1],
        lambda x: (x.fill(2), spare_table.sum())[1],  # noqa: F821
    ],
)
def test_a_function_without_a_closure_sees_its_write(function):
    x = np.spare_table = builtins.spare_table = np.ones(3)
    assert einc.jit(function)(x) == 6


def test_asking_for_the_program_leaves_such_an_argument_alone():
    x = np.ones(3)
    assert "func.func" in einc.jit(lambda own: own.__iadd__(x).sum()).mlir(x)
    assert_array_equal(x, 1)


def test_a_file_that_is_mapped_twice(tmp_path):
    first = np.memmap(tmp_path / "file", float, "w+", shape=3)
    second = np.asarray(np.memmap(tmp_path / "file", float, "r"))
    assert einc.jit(lambda x: (x.fill(2), second.sum())[1])(first) == 6
    with pytest.raises(einc.JitError, match="the same part of its file"):
        einc.jit(lambda x, y: (x.fill(3), y.sum()))(first, second)


def test_a_read_only_argument_with_a_writable_view():
    x = np.ones(3)
    view, x.flags.writeable = x[:], False
    assert einc.jit(lambda x: (x.sum(), view.fill(2))[0])(x) == 3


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


@dataclasses.dataclass
class Settings:
    table: np.ndarray
    rate: float = 2.0

    def __call__(self):
        return self.table * self.rate


class Mode(enum.Enum):
    FAST = 1


@pytest.mark.parametrize(
    "get",
    [
        Holder(np.ones(3)),
        Settings(np.ones(3)),
        functools.partial(lambda xp: xp.linalg.norm(xp.ones(3)), np),
        lambda pair=collections.namedtuple("Pair", "a b")(1, 2): math.sqrt(len(pair) + pair.a),  # noqa: B008
        lambda rng=np.random.default_rng(0): rng.random(3) + np.random.rand(),  # noqa: B008
        np.errstate(all="ignore")(lambda: np.add.reduce([float(n) for n in range(3)])),
        lambda: Mode.FAST.value,
    ],
)
def test_an_argument_without_another_name_keeps_one_program(get):
    function = einc.jit(lambda x: x.__iadd__(get()).__imul__(2))
    function(np.ones(3))
    assert function._history.program_count == 1


def test_refuses_to_change_a_container_with_two_names():
    state = {"x": np.ones(2)}
    assert einc.jit(lambda own: own["x"] + state["x"])(state).tolist() == [2, 2]
    for function in lambda own: [own.clear(), len(state)], lambda own: state.update(y=len(own)):
        with pytest.raises(einc.JitError, match="may have another name"):
            einc.jit(function)(state)
    with pytest.raises(einc.JitError, match="may have another name"):
        einc.jit(lambda own: [own.clear(), logging.debug("cleared")])(state)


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
        (lambda x, i: np.average(x[:2], weights=3 - 2 * i), ZeroDivisionError),
    ],
)
def test_reports_a_fault_that_no_result_depends_on(fault, kind):
    x, function = np.ones(3), einc.jit(lambda x, i: fault(x, i) is None)
    function(x, np.array([0, 0]))
    with pytest.raises(kind, match=f":{fault.__code__.co_firstlineno}:") as caught:
        function(x, np.array([0, 3]))
    assert isinstance(caught.value, einc.Error)
    assert isinstance(caught.value, IndexError) == (kind is IndexError)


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
