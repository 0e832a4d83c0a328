"""`jit`, and the course of one call."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from .._arrays import Array
from .deferred import Deferred, wrap
from .errors import JitError
from .memory import View
from .nests import Nests, enter_array
from .programs import Ending
from .reach import Reach, is_closed
from .trace import History, Trace, check_error_modes
from .transparency import LEAVES

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# A function's steps lead to none of the user's objects.
LEAVES.add(History)


class _ThreadState(threading.local):
    is_tracing = False


_thread = _ThreadState()


def _name(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__qualname__", type(function).__qualname__)


class JitFunction(Generic[_Parameters, _Result]):
    """What `jit` returns. Threads may share it, and in a class it is a method."""

    __qualname__: str

    def __init__(self, function: Callable[_Parameters, _Result]) -> None:
        if not callable(function):
            raise TypeError(f"jit takes a function, not a {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function: Callable[..., Any] = function
        self._history = History(_name(function))

    def __call__(self, /, *arguments: _Parameters.args, **options: _Parameters.kwargs) -> _Result:
        if _thread.is_tracing:
            # The work joins that of the function that calls this one.
            return self._function(*arguments, **options)  # type: ignore[no-any-return]
        return self._run(arguments, options, False)  # type: ignore[no-any-return]

    def mlir(self, /, *arguments: _Parameters.args, **options: _Parameters.kwargs) -> str:
        """The program for these arguments, in the `ein` dialect. It is not run."""
        ending: Ending = self._run(arguments, options, True)
        return ending.computation.program.mlir()

    def _run(self, arguments: Any, options: dict[str, Any], only_plans: bool) -> Any:
        trace, function, nests = Trace(self._history), self._function, None
        references = sys.getrefcount(trace)
        was_tracing, _thread.is_tracing = _thread.is_tracing, True
        saved: list[tuple[Array, Array]] = []
        try:
            given, nests = _enter(trace, function, arguments, options)
            if only_plans:
                # A write to an exposed argument is made at once, and so must be taken back.
                saved = [(x, x.copy()) for x in trace.list_exposed() if x.flags.writeable]
            if options:
                options = dict(zip(options, given[len(arguments) :], strict=True))
                del given[len(arguments) :]
            try:
                result = function(*given, **options)
            except Exception as error:
                # NumPy would have made the writes so far. A refused call can be repeated without
                # `jit`, so it leaves its arguments alone.
                if not (only_plans or trace.refusal or isinstance(error, JitError)):
                    _finish(trace, nests or Nests(trace, function), None)
                raise
            if trace.refusal:
                # The function, or a library, has caught it and taken a path that NumPy would not.
                raise JitError(trace.refusal)
            if only_plans:
                return trace.end((nests or Nests(trace, function)).list_results(result))
            if not nests and (views := _list_plain_results(trace, result)) is not None:
                # Each deferred array refers to the trace. If none is left once these are gone, the
                # function has kept none, and that spares a search.
                is_tuple = type(result) is tuple
                del result, given, options
                trace.arguments.clear()
                is_kept = sys.getrefcount(trace) > references
                results = [wrap(trace, x) for x in views] if is_kept else trace.finish(views)
                result = tuple(results) if is_tuple else results[0] if views else None
                if not is_kept:
                    return result
            return _finish(trace, nests or Nests(trace, function), result)
        finally:
            _thread.is_tracing = was_tracing
            trace.close()
            for array, contents in saved:
                array[...] = contents

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if not hasattr(self._function, "__get__") or instance is None:
            return self
        bound = object.__new__(JitFunction)
        vars(bound).update(vars(self))
        bound._function = vars(bound)["__wrapped__"] = self._function.__get__(instance, owner)
        return bound

    def __reduce__(self) -> Any:
        """As a decorator leaves it, it is pickled by its name, like a function."""
        path = getattr(self, "__qualname__", "").split(".")
        found: Any = sys.modules.get(self.__module__)
        for name in path:
            found = getattr(found, name, None)
        if found is self:
            return self.__qualname__
        if isinstance(found, JitFunction) and hasattr(self._function, "__self__"):
            return getattr, (self._function.__self__, path[-1])
        return JitFunction, (self._function,)

    def __repr__(self) -> str:
        return f"<einc.jit of {self._history.name}>"


def _enter(
    trace: Trace, function: Any, arguments: Any, options: dict[str, Any]
) -> tuple[list[Any], Nests | None]:
    """What the function gets for its arguments, and then for its options."""
    given, nests = [], None
    try:
        check_error_modes()
        for value in (*arguments, *options.values()) if options else arguments:
            if type(value) is np.ndarray:
                value = enter_array(trace, value)
            elif type(value) not in LEAVES:
                nests = nests or Nests(trace, function)
                value = nests.enter(value)
            given.append(value)
    except JitError as error:
        raise trace.fail(error, "the call") from None
    if not nests and is_closed(function):
        return given, None
    reach = Reach(nests.objects if nests else [function])
    if any(map(reach.may_touch, trace.inputs)):
        trace.expose(reach.may_touch)
    if nests:
        nests.reach = reach
    return given, nests


def _list_plain_results(trace: Trace, result: Any) -> list[View] | None:
    """The arrays of a result that is None, a deferred array or a tuple of them."""
    views = []
    for item in result if type(result) is tuple else () if result is None else (result,):
        if type(item) is not Deferred or item._trace is not trace:
            return None
        views.append(item._view)
    return views


def _finish(trace: Trace, nests: Nests, result: Any) -> Any:
    views = nests.list_results(result)
    return nests.leave(result, dict(zip(views, trace.finish(views), strict=True)))


def jit(function: Callable[_Parameters, _Result]) -> JitFunction[_Parameters, _Result]:
    """Compiles a function of NumPy arrays as a whole.

    The function's code runs at every call, but its work on the arrays among its arguments is
    deferred until it returns. A new sequence of operations, types or shapes is compiled first.
    What cannot be deferred, such as a branch on an array's value, raises a `JitError`.
    """
    return JitFunction(function)
