"""Einc's search for an order, as an optimizer for opt_einsum and cotengra."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from opt_einsum.paths import PathOptimizer

from . import _native, _paths
from ._arguments import Equation

__all__ = ["Optimizer"]

Term = Collection[Hashable]


def _plan(
    inputs: Sequence[Term], output: Term, sizes: Mapping[Any, int], limit: float
) -> _native.Plan:
    numbers = {name: number for number, name in enumerate(sizes)}
    *terms, result = (tuple(numbers[name] for name in term) for term in [*inputs, output])
    equation = Equation(terms, result, dict(enumerate(map(int, sizes.values()))))
    return _paths.find_plan(equation, _paths.OrderConstraints(max_elements=limit))


class Optimizer(PathOptimizer):  # type: ignore[misc]
    """Give an instance as `optimize`. cotengra also gets the slices for `max_elements`."""

    def __init__(self, max_elements: float = math.inf) -> None:
        self.max_elements = max_elements

    def __call__(
        self,
        inputs: Sequence[Term],
        output: Term,
        size_dict: Mapping[Any, int],
        memory_limit: int | None = None,
    ) -> list[tuple[int, ...]]:
        """A path alone. opt_einsum cannot slice, so it may exceed the limit."""
        plan = _plan(inputs, output, size_dict, min(memory_limit or math.inf, self.max_elements))
        return list(map(tuple, plan.path or [[0]]))

    def search(self, inputs: Sequence[Term], output: Term, size_dict: Mapping[Any, int]) -> Any:
        """A tree of cotengra, which takes a sliced label one index at a time."""
        from cotengra import ContractionTree

        plan, names = _plan(inputs, output, size_dict, self.max_elements), list(size_dict)
        tree = ContractionTree.from_path(inputs, output, size_dict, path=plan.path)
        for label, _ in plan.slices:
            tree.remove_ind_(names[label])
        return tree
