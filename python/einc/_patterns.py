"""What a named pattern asks for, whichever library holds the operands."""

import functools
import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import Labels
from ._arrays import Shape
from ._strides import lay_out

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all")

# "rearrange", "repeat", "einsum", the name of a reduction, or a function that reduces.
Kind = str | Callable[[Any, tuple[int, ...]], Any]
# For each axis of a tensor, the labels that it is the product of.
Groups = tuple[Labels, ...]
Sizes = tuple[tuple[str, Any], ...]

# `einc.einops` sets this to einops' `reduce`, which also rearranges and repeats, if there is one.
einops_reduce: Callable[..., Any] | None = None


def is_tensor(value: Any) -> bool:
    """Whether a value is a tensor of PyTorch. This does not import PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def check_reduced_type(kind: str, type_name: str) -> None:
    """Raises an error where einops would. `type_name` is NumPy's or PyTorch's name of a dtype."""
    if kind == "mean" and "float" not in type_name:
        raise NotImplementedError("a mean needs real floating-point numbers")


def flatten(groups: Groups) -> Labels:
    return tuple(label for group in groups for label in group)


class Moves(NamedTuple):
    """The arguments of the ops that apply a pattern to one operand. None leaves an op out."""

    # The shape with an axis for each label, and then a unit axis for each label that is added.
    split: Shape | None
    # The permutation that puts the result's labels first, and those to reduce last.
    order: Labels | None
    reduced: Labels | None
    expanded: Shape | None
    joined: Shape | None


class Recipe(NamedTuple):
    """A pattern with a size for each label. Under a tracer, the sizes may be symbols."""

    inputs: tuple[Groups, ...]
    # Its labels may repeat, and no operand need have them.
    output: Groups
    sizes: Shape

    def get_shape(self, labels: Labels) -> Shape:
        return tuple(self.sizes[label] for label in labels)

    def get_result_shape(self) -> Shape:
        return tuple(math.prod(self.get_shape(group)) for group in self.output)

    def get_split_shape(self, index: int, shape: Sequence[int]) -> Shape:
        """An axis of one label keeps its own extent, which may be a 1 that broadcasts."""
        return tuple(
            extent if len(group) == 1 else self.sizes[label]
            for group, extent in zip(self.inputs[index], shape, strict=True)
            for label in group
        )

    def get_kept(self) -> Labels:
        """The distinct labels of the result that an operand has."""
        known = {label for groups in self.inputs for label in flatten(groups)}
        return tuple(label for label in dict.fromkeys(flatten(self.output)) if label in known)

    # The remaining methods are for patterns of one operand, in which no label repeats.

    def get_added(self) -> Labels:
        return self.transpose().get_reduced()

    def get_reduced(self) -> Labels:
        output = flatten(self.output)
        return tuple(label for label in flatten(self.inputs[0]) if label not in output)

    def count_terms(self) -> int:
        """How many elements of the operand make up each of the result."""
        return math.prod(self.get_shape(self.get_reduced()))

    def transpose(self) -> "Recipe":
        """The pattern from the result back to the operand."""
        return Recipe((self.output,), self.inputs[0], self.sizes)

    def get_moves(self) -> Moves:
        labels, output = flatten(self.inputs[0]), flatten(self.output)
        added, reduced = self.get_added(), self.get_reduced()
        order = tuple(map((labels + added).index, output + reduced))
        is_split = added or any(len(group) != 1 for group in self.inputs[0])
        return Moves(
            self.get_shape(labels) + (1,) * len(added) if is_split else None,
            None if order == tuple(sorted(order)) else order,
            tuple(range(len(output), len(order))) or None,
            self.get_shape(output) if added else None,
            self.get_result_shape() if any(len(group) != 1 for group in self.output) else None,
        )

    def split_strides(self, strides: Sequence[int]) -> dict[int, int]:
        """The stride of each label, in an operand with these strides."""
        split = dict.fromkeys(self.get_added(), 0)
        for group, stride in zip(self.inputs[0], strides, strict=True):
            split.update(zip(group, lay_out(self.get_shape(group), stride), strict=True))
        return split

    def is_view(self, strides: Sequence[int]) -> bool:
        """Whether one stride steps through each axis of the result."""
        split = self.split_strides(strides)
        for group in self.output:
            labels = tuple(label for label in group if self.sizes[label] != 1)
            own = tuple(split[label] for label in labels)
            if own and own != lay_out(self.get_shape(labels), own[-1]):
                return False
        return not self.get_reduced()


class Element(NamedTuple):
    """An element type that kernels know, by its name in MLIR."""

    name: str
    bytes: int


def find_copied_element(size: int) -> Element | None:
    """A copy moves bits, so one type serves all whose elements have this many bytes."""
    name = {1: "i8", 2: "i16", 4: "i32", 8: "i64", 16: "complex<f64>"}.get(size)
    return Element(name, size) if name else None


def describe_pass(
    kind: str, recipe: Recipe, strides: Sequence[int], source: Element, result: Element
) -> _native.StridedEinsum | None:
    """Describes one pass from an operand with these strides in bytes to a row-major result.

    It is None if there is nothing to compute, or if kernels lack the reduction.
    """
    if kind in ("any", "all"):
        result = Element("i1", 1)
    if 0 in recipe.sizes or (kind in ("max", "min", "prod") and "complex" in result.name):
        return None
    split, output = recipe.split_strides(strides), flatten(recipe.output)
    shape = recipe.get_shape(output)
    layouts = [
        (source.name, recipe.get_shape(tuple(split)), tuple(split.values())),
        (result.name, shape, lay_out(shape, result.bytes)),
    ]
    return _native.StridedEinsum(
        [tuple(split)],
        output,
        layouts,
        {"any": "max", "all": "min", "max": "max", "min": "min", "prod": "prod"}.get(kind, "sum"),
        1 / recipe.count_terms() if kind == "mean" else 1,
    )


def describe_copy(shape: Shape) -> Recipe:
    """The pattern that leaves each axis where it is."""
    groups = tuple((axis,) for axis in range(len(shape)))
    return Recipe((groups,), groups, tuple(shape))


class _Parsed(NamedTuple):
    # It has the sizes that the pattern spells out, and 1 for the others.
    recipe: Recipe
    words: list[str]
    # The operand and the axis that determine each label, in an order in which they can be solved.
    unknowns: list[tuple[int, int, int]]


def _check_kind(kind: str, parsed: _Parsed) -> None:
    """Refuses the patterns that einops would refuse, for when it is not installed."""
    recipe, words = parsed.recipe, parsed.words
    terms = flatten(recipe.inputs[0]), flatten(recipe.output)
    for labels, fault in [
        ([n for term in terms for n in term if term.count(n) > 1], "occurs twice on one side"),
        (recipe.get_reduced() if kind not in REDUCTIONS else (), "is only on the left"),
        (recipe.get_added() if kind != "repeat" else (), "is only on the right"),
        ([n for n, word in enumerate(words) if word != word.strip("_")], "is no valid name"),
    ]:
        if labels:
            raise _native.Error(f"'{words[min(labels)]}' {fault}")


@functools.lru_cache(maxsize=1024)
def _parse(kind: str, pattern: str, ranks: Shape, names: tuple[str, ...]) -> _Parsed:
    if not isinstance(pattern, str):
        raise TypeError(f"the pattern must be a str, not {type(pattern).__name__}")
    inputs, output, sizes, words, unknowns = _native.parse_pattern(pattern, ranks, names)
    terms = tuple(tuple(map(tuple, groups)) for groups in inputs)
    parsed = _Parsed(Recipe(terms, tuple(map(tuple, output)), tuple(sizes)), words, unknowns)
    if kind != "einsum" and einops_reduce:
        # einops judges the pattern, on the smallest array that fits it.
        smallest = np.zeros(parsed.recipe.transpose().get_result_shape(), np.float32)
        einops_reduce(smallest, pattern, kind, **dict.fromkeys(names, 1))
    elif kind != "einsum":
        _check_kind(kind, parsed)
    return parsed


@functools.lru_cache(maxsize=4096)
def get_recipe(kind: str, pattern: str, shapes: tuple[Shape, ...], sizes: Sizes) -> Recipe:
    """Raises an error if the pattern is invalid, or does not fit the shapes."""
    names, given = tuple(name for name, _ in sizes), [operator.index(size) for _, size in sizes]
    if any(abs(size) >> 63 for size in given):
        raise _native.Error("a size is over the limit of int64")
    recipe = _parse(kind, pattern, tuple(map(len, shapes)), names).recipe
    return recipe._replace(sizes=tuple(_native.solve_pattern(pattern, shapes, names, given)))


def find_recipe(kind: str, pattern: str, shape: Shape, sizes: Sizes) -> Recipe | None:
    """Returns the recipe, or None if the call is invalid or a size is no plain integer."""
    if not all(isinstance(size, int | np.integer) for _, size in sizes):
        return None
    try:
        return get_recipe(kind, pattern, (shape,), sizes)
    except Exception:
        # The caller's fallback raises the error, in its own words.
        return None


def trace_recipe(kind: str, pattern: str, shapes: Sequence[Sequence[Any]], sizes: Sizes) -> Recipe:
    """Solves for the sizes with the operators of a tracer's symbols, and checks none of them."""
    given = dict(sizes)
    recipe, words, unknowns = _parse(kind, pattern, tuple(map(len, shapes)), tuple(given))
    solved = [given.get(word, size) for word, size in zip(words, recipe.sizes, strict=True)]
    for label, operand, axis in unknowns:
        others = [solved[other] for other in recipe.inputs[operand][axis] if other != label]
        extent = shapes[operand][axis]
        solved[label] = extent // math.prod(others) if others else extent
    return recipe._replace(sizes=tuple(solved))
