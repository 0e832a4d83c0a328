"""The extents in a list of operations: numbers, or expressions that each call decides."""

import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ._arrays import Shape

Extent: TypeAlias = "int | Symbolic"

_EXTENT_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
}


def _define_operators(name: str) -> tuple[Callable[["Symbolic", Extent], "Symbolic"], ...]:
    """An operator's method, and the method for reversed operands."""
    return (lambda x, y: Symbolic(name, x, y)), (lambda x, y: Symbolic(name, y, x))


class Symbolic:
    """An extent that each call decides. `Symbolic("min", a, b)` and "max" join the operators."""

    def __init__(self, name: str, *operands: Extent) -> None:
        self.name, self.operands = name, operands

    __add__, __radd__ = _define_operators("+")
    __sub__, __rsub__ = _define_operators("-")
    __mul__, __rmul__ = _define_operators("*")
    __floordiv__, __rfloordiv__ = _define_operators("//")
    __mod__, __rmod__ = _define_operators("%")

    def __neg__(self) -> "Symbolic":
        return Symbolic("-", 0, self)


def _evaluate(extent: Extent, sizes: Sequence[int]) -> int:
    if not isinstance(extent, Symbolic):
        return operator.index(extent)
    operands = [_evaluate(operand, sizes) for operand in extent.operands]
    if extent.name == "symbol":
        return sizes[operands[0]]
    return _EXTENT_OPERATORS[extent.name](*operands)


def evaluate_all(extents: Sequence[Extent], sizes: Sequence[int]) -> Shape:
    return tuple(_evaluate(extent, sizes) for extent in extents)


def has_symbols(extents: Sequence[Extent]) -> bool:
    return any(isinstance(extent, Symbolic) for extent in extents)
