"""What a named pattern asks for, on operands of known shapes."""

import functools
import math
from typing import NamedTuple

from . import _native
from ._arguments import Labels, spell
from ._arrays import Shape

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all")


class Recipe(NamedTuple):
    """An einsum between tensors whose groups are split, and so have an axis for each label."""

    shapes: tuple[Shape, ...]
    inputs: tuple[Labels, ...]
    # The labels of the result. Some may repeat, and no operand need have them.
    output: Labels
    sizes: Shape
    result_shape: Shape

    def get_shape(self, labels: Labels) -> Shape:
        return tuple(self.sizes[label] for label in labels)

    def get_distinct_output(self) -> Labels:
        return tuple(dict.fromkeys(self.output))

    def count_terms(self) -> int:
        """How many elements of the one operand make up each of the result."""
        return math.prod(self.sizes[label] for label in self.inputs[0] if label not in self.output)


def spell_equation(inputs: tuple[Labels, ...], output: Labels) -> str:
    return ",".join(map(spell, inputs)) + "->" + spell(output)


def _check_kind(kind: str, inputs: list[int], output: list[int], words: list[str]) -> None:
    """Refuses what einops does, in each function but `einsum`."""
    dropped, added = set(inputs) - set(output), set(output) - set(inputs)
    repeated = {label for term in (inputs, output) for label in term if term.count(label) > 1}
    for labels, fault in [
        (repeated, "occurs twice on one side"),
        (dropped if kind in ("rearrange", "repeat") else set(), "is only on the left"),
        (added if kind != "repeat" else set(), "is only on the right"),
        ({n for n, word in enumerate(words) if word != word.strip("_")}, "is no valid name"),
    ]:
        if labels:
            raise _native.Error(f"'{words[min(labels)]}' {fault}")


@functools.lru_cache(maxsize=4096)
def get_recipe(
    kind: str, pattern: str, shapes: tuple[Shape, ...], sizes: tuple[tuple[str, int], ...]
) -> Recipe:
    """`kind` is "rearrange", "repeat", "einsum" or a reduction."""
    names, given = [name for name, _ in sizes], [size for _, size in sizes]
    if any(abs(size) >> 63 for size in given):
        raise _native.Error("a size is over the limit of int64")
    terms, groups, solved, words = _native.solve_pattern(pattern, shapes, names, given)
    inputs = [[label for group in term for label in group] for term in terms]
    output = [label for group in groups for label in group]
    if kind != "einsum":
        _check_kind(kind, inputs[0], output, words)
    # An axis of one label keeps its own extent, which may be a 1 that broadcasts.
    split = tuple(
        tuple(
            extent if len(group) == 1 else solved[label]
            for group, extent in zip(term, shape, strict=True)
            for label in group
        )
        for term, shape in zip(terms, shapes, strict=True)
    )
    result_shape = tuple(math.prod(solved[label] for label in group) for group in groups)
    recipe = Recipe(split, tuple(map(tuple, inputs)), tuple(output), tuple(solved), result_shape)
    if kind in ("max", "min") and recipe.count_terms() == 0:
        raise _native.Error(f"an empty axis has no {kind}")
    return recipe
