"""einops' functions on Einc's kernels. Each pattern is one pass over memory.

They give NumPy arrays for arrays, and PyTorch tensors with gradients for tensors.
"""

import importlib.util
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native, _reduce
from ._arguments import choose_dtype
from ._arrays import Array, as_array, make_usable
from ._einsum import einsum as _einsum
from ._patterns import REDUCTIONS, Recipe, get_recipe, spell_equation

__all__ = ["EinopsError", "einsum", "rearrange", "reduce", "repeat"]

if importlib.util.find_spec("einops"):
    from einops import EinopsError
else:

    class EinopsError(RuntimeError):  # type: ignore[no-redef]
        """A pattern is invalid, or does not fit its arguments."""


def _view_diagonals(result: Array, recipe: Recipe) -> Array:
    """The elements of a result that get values, with an axis for each distinct label."""
    split, distinct = result.reshape(recipe.get_shape(recipe.output)), recipe.get_distinct_output()
    if len(distinct) == len(recipe.output):
        return split
    result[...] = 0
    strides = dict.fromkeys(distinct, 0)
    for label, stride in zip(recipe.output, split.strides, strict=True):
        strides[label] += stride
    return np.lib.stride_tricks.as_strided(split, recipe.get_shape(distinct), (*strides.values(),))


def _apply_to_arrays(kind: str, recipe: Recipe, arrays: list[Array]) -> Any:
    first = arrays[0]
    if (
        kind in ("rearrange", "repeat")
        and recipe.inputs[0] == recipe.output
        and first.flags.c_contiguous
    ):
        return first.reshape(recipe.result_shape)
    dtype = choose_dtype(arrays, None, "safe", None)
    if kind == "mean" and dtype.kind in "biu":
        raise NotImplementedError("a mean needs floating-point numbers")
    if kind in REDUCTIONS:
        dtype = _reduce.choose_dtype(kind, dtype)
    (result,) = _native.allocate_all([recipe.result_shape], (dtype,))
    out, output = _view_diagonals(result, recipe), recipe.get_distinct_output()

    # The first operand gets a unit axis for each new label, which the einsum then broadcasts.
    added = tuple(label for label in output if all(label not in term for term in recipe.inputs))
    equation = spell_equation((recipe.inputs[0] + added, *recipe.inputs[1:]), output)
    shapes = (recipe.shapes[0] + (1,) * len(added), *recipe.shapes[1:])
    views = [array.reshape(shape) for array, shape in zip(arrays, shapes, strict=True)]
    if kind in REDUCTIONS and kind not in ("sum", "mean"):
        _reduce.reduce_into(out, equation, make_usable(views[0], dtype), kind)
    elif kind == "mean":
        _einsum(equation, *views, out=out, alpha=1 / (recipe.count_terms() or float("nan")))
    else:
        _einsum(equation, *views, out=out)
    return result if result.ndim or kind in ("rearrange", "repeat") else result[()]


def _are_tensors(values: Sequence[Any]) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and any(isinstance(value, torch.Tensor) for value in values)


def _apply(kind: str, pattern: str, values: Sequence[Any], sizes: dict[str, int]) -> Any:
    if not isinstance(pattern, str):
        raise TypeError(f"the pattern must be a str, not {type(pattern).__name__}")
    try:
        if _are_tensors(values):
            from ._torch_patterns import apply_to_tensors

            return apply_to_tensors(kind, pattern, list(values), list(sizes), list(sizes.values()))
        arrays = [as_array(value) for value in values]
        given = tuple((name, operator.index(size)) for name, size in sizes.items())
        recipe = get_recipe(kind, pattern, tuple(array.shape for array in arrays), given)
        return _apply_to_arrays(kind, recipe, arrays)
    except _native.Error as error:
        raise EinopsError(f'in the pattern "{pattern[:200]}": {error}') from None


def _stack(tensor: Any) -> Any:
    """A list stands for a tensor with one more axis in front."""
    if not isinstance(tensor, list):
        return tensor
    if not tensor:
        raise TypeError("cannot apply a pattern to an empty list")
    return (sys.modules["torch"] if _are_tensors(tensor) else np).stack(tensor)


def rearrange(tensor: Any, pattern: str, /, **sizes: int) -> Any:
    """Splits, reorders and joins axes. The result is row-major, and a view if no element moves."""
    return _apply("rearrange", pattern, [_stack(tensor)], sizes)


def repeat(tensor: Any, pattern: str, /, **sizes: int) -> Any:
    """The same, and repeats the tensor along each axis that only the right side has."""
    return _apply("repeat", pattern, [_stack(tensor)], sizes)


def reduce(
    tensor: Any, pattern: str, reduction: str | Callable[[Any, tuple[int, ...]], Any], **sizes: int
) -> Any:
    """The same, and reduces each axis that only the left side has.

    The reduction is "sum", "mean", "max", "min", "prod", "any" or "all", or a function of a tensor
    and its axes to reduce.
    """
    tensor = _stack(tensor)
    if not callable(reduction):
        if reduction not in (*REDUCTIONS, "rearrange", "repeat"):
            raise EinopsError(f"the reduction {reduction!r} is not one of {', '.join(REDUCTIONS)}")
        return _apply(reduction, pattern, [tensor], sizes)
    try:
        recipe = get_recipe("sum", pattern, (tuple(tensor.shape),), tuple(sizes.items()))
    except _native.Error as error:
        raise EinopsError(f'in the pattern "{pattern[:200]}": {error}') from None
    (labels,) = recipe.inputs
    order = recipe.output + tuple(label for label in labels if label not in recipe.output)
    moved = einsum(
        tensor.reshape(recipe.shapes[0]),
        " -> ".join(" ".join(f"a{label}" for label in term) for term in (labels, order)),
    )
    axes = tuple(range(len(recipe.output), len(order)))
    return (reduction(moved, axes) if axes else moved).reshape(recipe.result_shape)


def einsum(*tensors_and_pattern: Any, **sizes: int) -> Any:
    """einops' einsum, whose pattern comes last. It may have all that `ein.named_einsum` allows."""
    if len(tensors_and_pattern) < 2 or not isinstance(tensors_and_pattern[-1], str):
        raise ValueError("einsum needs at least one tensor, and then a pattern")
    return _apply("einsum", tensors_and_pattern[-1], tensors_and_pattern[:-1], sizes)
