"""The symbols of a graph with dynamic shapes, and where a call finds their values."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import sympy
import torch
from torch.fx import Graph, Node

from .metadata import SYMBOLIC_TYPES, get_example, get_expression, get_hint, require

# Python's function for each of SymPy's and PyTorch's. A number that needs another stays in PyTorch.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    **dict.fromkeys(["IntTrueDiv", "FloatTrueDiv"], operator.truediv),
    **dict.fromkeys(["FloorDiv", "CleanDiv"], operator.floordiv),
    **dict.fromkeys(["Mod", "PythonMod"], operator.mod),
    **dict.fromkeys(["Pow", "FloatPow", "PowByNatural"], operator.pow),
    "Min": torch.sym_min,
    "Max": torch.sym_max,
    "Abs": operator.abs,
    "ToFloat": torch.sym_float,
    "TruncToInt": math.trunc,
    "FloorToInt": math.floor,
    "CeilToInt": math.ceil,
    "OpaqueUnaryFn_sqrt": math.sqrt,
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "And": operator.and_,
    "Or": operator.or_,
}


class _Source(NamedTuple):
    number: Any
    node: Node
    # If the node is a tensor, these are the op that reads the number from it, and the axis.
    query: tuple[Any, int] | None = None


class Symbols:
    def __init__(self, graph: Graph) -> None:
        self._sources: dict[sympy.Symbol, _Source] = {}
        for node in graph.nodes:
            example = get_example(node)
            if isinstance(example, SYMBOLIC_TYPES):
                self._offer(_Source(example, node))
            elif node.op == "placeholder" and getattr(example, "layout", None) == torch.strided:
                for axis, (extent, stride) in enumerate(
                    zip(example.shape, example.stride(), strict=True)
                ):
                    self._offer(_Source(extent, node, (torch.ops.aten.sym_size.int, axis)))
                    self._offer(_Source(stride, node, (torch.ops.aten.sym_stride.int, axis)))

    def _offer(self, source: _Source) -> None:
        if isinstance(symbol := get_expression(source.number), sympy.Symbol):
            self._sources.setdefault(symbol, source)

    def are_known(self, expression: Any) -> bool:
        """Whether `evaluate` can compute an expression."""
        if not isinstance(expression, sympy.Basic):
            return True
        if not expression.args:
            return not expression.is_Symbol or expression in self._sources
        return type(expression).__name__ in _FUNCTIONS and all(map(self.are_known, expression.args))

    def is_derived(self, node: Node) -> bool:
        """Whether a node is a number that follows from other nodes' symbols."""
        if node.op != "call_function" or not isinstance(get_example(node), SYMBOLIC_TYPES):
            return False
        expression = get_expression(get_example(node))
        source = self._sources.get(expression)
        return self.are_known(expression) and not (source and source.node is node)

    def describe(self, symbol: sympy.Symbol) -> tuple[int, int]:
        """The present value of a symbol that serves as a size, and the least that guards admit."""
        require(symbol in self._sources, "a size is not among the graph's inputs")
        number = self._sources[symbol].number
        require(get_hint(number) is not None, "a size depends on data")
        least = number.node.shape_env.bound_sympy(symbol).lower
        require(least >= 0, "a size or an offset may be negative")
        return int(get_hint(number)), int(least)

    def evaluate(self, expression: Any, graph: Graph, find_copy: Callable[[Node], Node]) -> Any:
        """Computes an expression at the end of another graph, which has copies of the sources."""
        if not isinstance(expression, sympy.Basic):
            return expression
        if expression.is_Symbol:
            _, node, query = self._sources[expression]
            copy = find_copy(node)
            return graph.call_function(query[0], (copy, query[1])) if query else copy
        if not expression.args:
            kind = int if expression.is_Integer else float if expression.is_Number else bool
            return kind(expression)
        function = _FUNCTIONS[type(expression).__name__]
        operands = [self.evaluate(own, graph, find_copy) for own in expression.args]
        result = graph.call_function(function, tuple(operands[:2]))
        for operand in operands[2:]:
            result = graph.call_function(function, (result, operand))
        return result
