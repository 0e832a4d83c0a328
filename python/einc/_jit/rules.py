"""The table of NumPy's functions, and what a function's translation is given.

A rule translates one call, the first time that it occurs. A composite is NumPy code that runs at
every call, and defers its work through other functions.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._arguments import DType
from .._arrays import Shape
from .._samples import Layout, find_array_order, make_sample
from .errors import JitError
from .memory import Memory, View, allocate
from .values import Value, argument, constant

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Translation = Callable[..., Value | View | None]


class Operand:
    """An array or a NumPy scalar, whose value the program takes at each call."""

    def __init__(self, view: View, memory: Memory) -> None:
        self.view, self._memory = view, memory
        self.shape, self.dtype, self.ndim = view.shape, view.dtype, view.ndim

    def read(self, dtype: DType | None = None) -> Value:
        return self._memory.read(self.view).cast(dtype or self.dtype)

    def get_layout(self) -> Layout:
        return Layout(np.ndarray, self.dtype, self.dtype.type, self.shape, self.view.strides)

    def make_sample(self) -> Any:
        """Zeros with the operand's type and order of axes, and at most two along each axis."""
        sample = make_sample(self.get_layout(), [min(extent, 2) for extent in self.shape])
        return sample[()] if self.view.is_scalar else sample

    def make_blank(self) -> Any:
        """Zeros with the operand's type and shape, which take no memory."""
        blank = np.broadcast_to(np.zeros((), self.dtype), self.shape)
        return blank[()] if self.view.is_scalar else blank


class Number(Operand):
    """One of Python's numbers, which take the type of the arrays beside them.

    Without a `position` among the inputs it is a constant. With one, later calls bring other
    numbers, which fit the same integer types as `example`.
    """

    def __init__(self, example: Any, position: int | None) -> None:
        self.example, self.position = example, position
        self.shape, self.dtype, self.ndim = (), np.dtype(type(example)), 0

    def read(self, dtype: DType | None = None) -> Value:
        dtype = dtype or self.dtype
        if self.position is None:
            return constant(self.example, dtype)
        if dtype.kind == "c" or (dtype.kind == "f" and self.dtype.kind != "c"):
            return argument(self.position, dtype)
        return argument(self.position, self.dtype).cast(dtype)

    def get_layout(self) -> Layout:
        return Layout(np.ndarray, self.dtype, self.dtype.type, (), ())

    def make_sample(self) -> Any:
        return self.example

    make_blank = make_sample


# The items of an index: integers, slices, None, an ellipsis, operands and known masks.
Index: TypeAlias = tuple[Any, ...]


def _replace_operands(value: Any, make: Callable[[Operand], Any]) -> Any:
    if isinstance(value, list):
        return [_replace_operands(item, make) for item in value]
    return make(value) if isinstance(value, Operand) else value


class Call:
    """One call of a function, with operands in place of its arrays."""

    def __init__(
        self, function: Any, arguments: Sequence[Any], options: dict[str, Any], memory: Memory
    ) -> None:
        self.function, self.arguments, self.options = function, arguments, options
        self.memory = memory

    def run(self, make: Callable[[Operand], Any]) -> Any:
        arguments = _replace_operands(list(self.arguments), make)
        options = {name: _replace_operands(value, make) for name, value in self.options.items()}
        with np.errstate(all="ignore"):
            return self.function(*arguments, **options)

    @functools.cached_property
    def sample(self) -> Any:
        """NumPy's result for samples, which decides the type and the order of the axes.

        A rule may assign its own.
        """
        try:
            return self.run(lambda operand: operand.make_sample())
        except (ValueError, IndexError):
            # NumPy's message should have the true shapes.
            return self.run(lambda operand: operand.make_blank())

    @property
    def dtype(self) -> DType:
        dtype: DType = self.sample.dtype
        return dtype

    def allocate(self, value: Value) -> View:
        """A new array or scalar, like the sample."""
        order, is_scalar = find_array_order(self.sample), isinstance(self.sample, np.generic)
        return allocate(value.cast(self.dtype), order, is_scalar, self.dtype)


class Rule:
    """A translation, whose parameters are a `Call` and then the function's, by NumPy's names.

    Their annotations say which are operands, lists of them, or an index. All others become part of
    the program. The result is the `Value` of a new array, a `View`, or None.
    """

    def __init__(self, name: str, function: Any, translation: _Translation) -> None:
        self.name, self.function, self.translation = name, function, translation
        self.signature = inspect.signature(translation)
        parameters = list(self.signature.parameters.values())[1:]
        self.kinds = {own.name: _KINDS.get(own.annotation, "parameter") for own in parameters}
        self.positional = [own.name for own in parameters if own.kind != own.KEYWORD_ONLY]
        self.positional_kinds = [self.kinds[name] for name in self.positional]
        self.out_position = [*self.positional, "out"].index("out")

    def translate(self, call: Call) -> View | None:
        try:
            self.signature.bind(call, *call.arguments, **call.options)
        except TypeError as error:
            raise JitError(f"this form of the call is not supported ({error})") from None
        result = self.translation(call, *call.arguments, **call.options)
        return call.allocate(result) if isinstance(result, Value) else result


_KINDS: dict[Any, str] = {
    Operand: "operand",
    Operand | None: "optional",
    list[Operand]: "operands",
    Index: "index",
}
RULES: dict[Any, Rule] = {}
COMPOSITES: dict[Any, Callable[..., Any]] = {}


def find_functions(names: str) -> list[Any]:
    """Those of the functions, such as "sum linalg.norm", that this release of NumPy has."""
    found = []
    for path in names.split():
        function: Any = np
        for name in path.split("."):
            function = getattr(function, name, None)
        found += [function] if function else []
    return found


def rule(*functions: Any) -> Callable[[_Function], _Function]:
    """Makes a translation the rule of some functions. A string names NumPy's."""

    def register(translation: _Function) -> _Function:
        for given in functions:
            for function in find_functions(given) if isinstance(given, str) else [given]:
                RULES[function] = Rule(name_function(function), function, translation)
        return translation

    return register


def named_rule(name: str, function: Any = None) -> Callable[[_Translation], Rule]:
    """Makes the rule of an operation that NumPy does not dispatch, such as indexing."""
    return lambda translation: Rule(name, function, translation)


def composite(names: str) -> Callable[[_Function], _Function]:
    def register(code: _Function) -> _Function:
        COMPOSITES.update(dict.fromkeys(find_functions(names), code))
        return code

    return register


def name_function(function: Any) -> str:
    """How an error calls a function."""
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return f"{name_function(owner)}.{function.__name__}"
    name, module = function.__name__, getattr(function, "__module__", None) or ""
    if getattr(np, name, None) is function:
        return f"numpy.{name}"
    return f"{module}.{name}" if module else getattr(function, "__qualname__", name)


def strip_leading_ones(value: Value, shape: Shape) -> Value:
    """What is assigned may have more axes than its destination, if they are of extent 1."""
    extra = value.ndim - len(shape)
    is_removable = extra > 0 and set(value.shape[:extra]) == {1}
    return value.reshape(value.shape[extra:]) if is_removable else value
