"""What translations compute with: values of a program that know their element types."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import sympy
import torch

from .._extents import Extent, Symbolic
from .._operations import Recorder, Value
from .._torch_kernels import ELEMENT_NAMES
from .metadata import Size, require
from .symbols import Symbols

# The recorder's operator for each of the functions that SymPy and PyTorch use in sizes.
_SIZE_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Min": functools.partial(Symbolic, "min"),
    "Max": functools.partial(Symbolic, "max"),
}


def widen(dtype: torch.dtype) -> torch.dtype:
    """The type in which PyTorch computes a result of some type."""
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def get_number_type(number: Any) -> torch.dtype:
    """A type that holds a Python number, or the values of an expression."""
    if isinstance(number, sympy.Expr):
        return torch.int64 if number.is_integer else torch.float64
    types = {int: torch.int64, float: torch.float64, complex: torch.complex128}
    return types.get(type(number), torch.bool)


_Operator = Callable[["Term", Any], "Term"]


def _define(name: str) -> tuple[_Operator, _Operator]:
    return (lambda x, y: x.apply(name, y)), (lambda x, y: x.lift(y).apply(name, x))


class Term:
    """A value of a program. Only the operands of an op have a shape, which is PyTorch's."""

    shape: list[Size]

    def __init__(self, writer: "Writer", value: Value, dtype: torch.dtype) -> None:
        self.writer, self.value, self.dtype = writer, value, dtype

    __add__, __radd__ = _define("add")
    __sub__, __rsub__ = _define("subtract")
    __mul__, __rmul__ = _define("multiply")
    __truediv__, __rtruediv__ = _define("divide")

    @property
    def rank(self) -> int:
        return len(self.shape)

    def resolve(self, axis: int) -> int:
        """Counts an axis from the front. PyTorch lets a tensor of rank 0 have the axis 0."""
        return axis % max(self.rank, 1)

    def with_shape(self, shape: Sequence[Size]) -> "Term":
        term = Term(self.writer, self.value, self.dtype)
        term.shape = list(shape)
        return term

    def lift(self, other: Any) -> "Term":
        """Gives this term's type to a number or another term."""
        return self.writer.convert(other, self.dtype)

    def apply(self, name: str, *others: Any, **attributes: Any) -> "Term":
        """An operation whose further inputs are converted to this term's type."""
        return self.writer.add(name, self.dtype, self, *map(self.lift, others), **attributes)

    def test(self, name: str, *others: Any) -> "Term":
        """The same for an operation that gives booleans."""
        return self.writer.add(name, torch.bool, self, *map(self.lift, others))

    def choose(self, chosen: "Term", other: Any) -> "Term":
        return self.writer.add("where", chosen.dtype, self, chosen, chosen.lift(other))

    def to(self, dtype: torch.dtype) -> "Term":
        if dtype == self.dtype:
            return self
        term = self.writer.add("cast", dtype, self, to=ELEMENT_NAMES[dtype])
        return term.with_shape(self.shape) if hasattr(self, "shape") else term

    def widen(self) -> "Term":
        return self.to(widen(self.dtype))

    def reshape(self, shape: Sequence[Size]) -> "Term":
        is_same = getattr(self, "shape", None) == list(shape)
        return self if is_same else self.apply("reshape", shape=shape).with_shape(shape)

    def broadcast(self, shape: Sequence[Size]) -> "Term":
        is_same = getattr(self, "shape", None) == list(shape)
        return self if is_same else self.apply("broadcast", shape=shape).with_shape(shape)

    def transpose(self, axes: Sequence[int]) -> "Term":
        if list(axes) == sorted(axes):
            return self
        return self.apply("transpose", axes=axes).with_shape([self.shape[axis] for axis in axes])


class Writer:
    """Adds terms to a recorder, and notes what each call must pass for them."""

    def __init__(self, symbols: Symbols) -> None:
        self.recorder, self._symbols = Recorder("<graph>"), symbols
        # Each argument is a node of the graph, or an expression for a number.
        self.arguments: list[Any] = []
        self.sizes: dict[sympy.Symbol, Symbolic] = {}

    def express(self, size: Any) -> Any:
        """Turns the expressions in an attribute into the recorder's extents."""
        if isinstance(size, list | tuple):
            return [self.express(own) for own in size]
        return self._express(size) if isinstance(size, sympy.Basic) else size

    def _express(self, size: sympy.Basic) -> Extent:
        if size.is_Integer:
            return int(size)
        if size.is_Symbol:
            if size not in self.sizes:
                self.sizes[size] = self.recorder.symbol(*self._symbols.describe(size))
            return self.sizes[size]
        name, operands = type(size).__name__, size.args
        if name == "Pow" and size.exp.is_Integer and size.exp > 0:
            name, operands = "Mul", [size.base] * int(size.exp)
        require(name in _SIZE_OPERATORS, f"a size is computed by {name}")
        return functools.reduce(_SIZE_OPERATORS[name], map(self._express, operands))

    def add(self, name: str, dtype: torch.dtype, *inputs: Term, **attributes: Any) -> Term:
        expressed = {key: self.express(value) for key, value in attributes.items()}
        value = self.recorder.add(name, *(term.value for term in inputs), **expressed)
        return Term(self, value, dtype)

    def add_argument(
        self,
        source: Any,
        dtype: torch.dtype,
        shape: Sequence[Size] = (),
        strides: Sequence[Size] | None = None,
    ) -> Term:
        self.arguments.append(source)
        layout = self.express(shape), self.express(strides)
        return Term(self, self.recorder.argument(ELEMENT_NAMES[dtype], *layout), dtype)

    def convert(self, operand: Any, dtype: torch.dtype) -> Term:
        """A term of some type, for a term, a number or an expression."""
        if isinstance(operand, Term):
            return operand.to(dtype)
        own = get_number_type(operand)
        if isinstance(operand, sympy.Basic):
            require(self._symbols.are_known(operand), "a number is not among the graph's inputs")
            return self.add_argument(operand, own).with_shape(()).to(dtype)
        # Any other conversion may wrap or drop a part, which is left to a cast.
        if dtype.is_complex or (dtype.is_floating_point and not own.is_complex):
            own = dtype
        elif own == torch.int64 and operand > torch.iinfo(own).max:
            own = torch.uint64
        constant = self.recorder.constant(ELEMENT_NAMES[own], operand)
        return Term(self, constant, own).with_shape(()).to(dtype)
