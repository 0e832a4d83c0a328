"""`jit`, and the course of one call."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from .deferred import Deferred
from .errors import JitError
from .nests import Nests, enter_array
from .programs import Ending
from .trace import History, Trace, check_error_modes

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_PLAIN_TYPES = {int, float, complex, bool, str, type(None)}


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
        trace, nests, given = Trace(self._history), None, []
        was_tracing, _thread.is_tracing = _thread.is_tracing, True
        try:
            try:
                check_error_modes()
                for value in (*arguments, *options.values()) if options else arguments:
                    if type(value) is np.ndarray:
                        value = enter_array(trace, value)
                    elif type(value) not in _PLAIN_TYPES:
                        nests = nests or Nests(trace)
                        value = nests.enter(value)
                    given.append(value)
            except JitError as error:
                raise trace.fail(error, "the call") from None
            if options:
                options = dict(zip(options, given[len(arguments) :], strict=True))
                del given[len(arguments) :]
            try:
                result = self._function(*given, **options)
            except Exception as error:
                # NumPy would have made the writes so far. A refused call can be repeated without
                # `jit`, so it leaves its arguments alone.
                if not only_plans and not isinstance(error, JitError):
                    _finish(trace, nests or Nests(trace), None)
                raise
            if only_plans:
                return trace.end((nests or Nests(trace)).list_results(result))
            if not nests and type(result) is Deferred and result._trace is trace:
                return trace.end((result._view,)).run(trace.inputs)[0]
            return _finish(trace, nests or Nests(trace), result)
        finally:
            _thread.is_tracing = was_tracing
            trace.close()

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


def _finish(trace: Trace, nests: Nests, result: Any) -> Any:
    views = nests.list_results(result)
    arrays = trace.end(views).run(trace.inputs)
    return nests.leave(result, dict(zip(views, arrays, strict=True)))


def jit(function: Callable[_Parameters, _Result]) -> JitFunction[_Parameters, _Result]:
    """Compiles a function of NumPy arrays as a whole.

    The function's code runs at every call, but its work on the arrays among its arguments is
    deferred until it returns. A new sequence of operations, types or shapes is compiled first.
    What cannot be deferred, such as a branch on an array's value, raises a `JitError`.
    """
    return JitFunction(function)
