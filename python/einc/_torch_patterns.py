"""Named patterns on tensors, with einops' gradients."""

import operator
from typing import Any

import torch
from torch import Tensor

from . import _arguments, _torch_kernels
from ._patterns import Recipe, get_recipe, spell_equation
from .torch import check_tensors, contract, spread

_library = torch.library.Library("einc", "FRAGMENT")
# This reduces all but the first `kept` axes.
_library.define("reduce(Tensor tensor, int kept, str reduction) -> Tensor")
_library.define(
    "pattern(str kind, str pattern, Tensor[] tensors, str[] names, SymInt[] sizes) -> Tensor"
)


def _spell_reduction(tensor: Tensor, kept: int) -> str:
    return f"{_arguments.spell(range(tensor.ndim))}->{_arguments.spell(range(kept))}"


def _describe(tensor: Tensor, kept: int, reduction: str) -> Tensor:
    if tensor.is_complex() and reduction not in ("any", "all"):
        raise TypeError(f"einc has no {reduction} of complex numbers")
    is_count = reduction == "prod" and not tensor.is_floating_point()
    dtype = torch.bool if reduction in ("any", "all") else torch.int64 if is_count else None
    return tensor.new_empty(tensor.shape[:kept], dtype=dtype)


def _compute(tensor: Tensor, kept: int, reduction: str) -> Tensor:
    result = _describe(tensor, kept, reduction)
    return _torch_kernels.reduce(_spell_reduction(tensor, kept), tensor, reduction, result)


def _find_slopes(tensor: Tensor, result: Tensor, reduction: str) -> Tensor:
    """The derivative of each result by each of its terms."""
    kept = result.ndim
    units = (..., *(None,) * (tensor.ndim - kept))

    def count(marks: Tensor) -> Tensor:
        return contract(_spell_reduction(tensor, kept), [marks.to(torch.int64)])[units]

    if reduction != "prod":
        # Equal extremes share the gradient.
        is_extreme = tensor == result[units]
        return is_extreme.to(tensor.dtype) / count(is_extreme)
    is_zero = tensor == 0
    others = torch.where(is_zero, 1, tensor)
    return torch.where(count(is_zero) == is_zero, _reduce(others, kept, "prod")[units] / others, 0)


class _Reduce(torch.autograd.Function):
    @staticmethod
    def forward(tensor: Tensor, kept: int, reduction: str) -> Tensor:
        return torch.ops.einc.reduce(tensor, kept, reduction)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor, int, str], output: Tensor) -> None:
        context.reduction = inputs[2]
        context.save_for_backward(inputs[0], output)
        context.save_for_forward(inputs[0], output)

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, None, None]:
        tensor, result = context.saved_tensors
        units = (..., *(None,) * (tensor.ndim - result.ndim))
        return outer[units] * _find_slopes(tensor, result, context.reduction), None, None

    @staticmethod
    def jvp(context: Any, tangent: Tensor, *_: None) -> Tensor:
        tensor, result = context.saved_tensors
        terms = tangent * _find_slopes(tensor, result, context.reduction)
        return contract(_spell_reduction(tensor, result.ndim), [terms])

    @staticmethod
    def vmap(_: Any, axes: tuple[int, ...], tensor: Tensor, kept: int, reduction: str) -> Any:
        return _reduce(tensor.movedim(axes[0], 0), kept + 1, reduction), 0


_reduce = _Reduce.apply


def _apply_recipe(kind: str, recipe: Recipe, tensors: list[Tensor]) -> Tensor:
    views = [tensor.reshape(shape) for tensor, shape in zip(tensors, recipe.shapes, strict=True)]
    first, labels = views[0], recipe.inputs[0]
    if kind in ("rearrange", "repeat") and labels == recipe.output and first.is_contiguous():
        return first
    if kind in ("max", "min", "prod", "any", "all"):
        order = recipe.output + tuple(label for label in labels if label not in recipe.output)
        moved = first.permute([labels.index(label) for label in order])
        return _reduce(moved, len(recipe.output), kind)
    if kind in ("sum", "mean") and not (first.is_floating_point() or first.is_complex()):
        if kind == "mean":
            raise NotImplementedError("a mean needs floating-point numbers")
        views = [first.to(torch.int64)]

    # The first operand is broadcast along the new labels, so that the einsum repeats it.
    output = recipe.get_distinct_output()
    added = tuple(label for label in output if all(label not in term for term in recipe.inputs))
    if added:
        views[0] = first[(..., *(None,) * len(added))].expand(first.shape + recipe.get_shape(added))
    inputs = (labels + added, *recipe.inputs[1:])
    if kind == "mean":
        # The sum is widened, so that halves are rounded once, after the division.
        wide = torch.promote_types(first.dtype, torch.float32)
        sums = contract(spell_equation(inputs, output), [first.to(wide)])
        return (sums / recipe.count_terms()).to(first.dtype)
    result = contract(spell_equation(inputs, output), views)
    return spread(result, output, recipe.output, recipe.get_shape(recipe.output))


def _apply(
    kind: str, pattern: str, tensors: list[Tensor], names: list[str], sizes: list[int]
) -> Tensor:
    shapes = tuple(tuple(map(int, tensor.shape)) for tensor in tensors)
    given = tuple(zip(names, map(operator.index, sizes), strict=True))
    recipe = get_recipe(kind, pattern, shapes, given)
    return _apply_recipe(kind, recipe, tensors).reshape(recipe.result_shape)


_library.impl("reduce", _compute, "CPU")
torch.library.register_fake("einc::reduce", _describe, lib=_library)
# TorchDynamo cannot follow the parser, so it records this operator, which then decomposes.
_library.impl("pattern", _apply, "CompositeImplicitAutograd")


def apply_to_tensors(
    kind: str, pattern: str, tensors: list[Tensor], names: list[str], sizes: list[int]
) -> Tensor:
    check_tensors(tensors)
    apply = torch.ops.einc.pattern if torch.compiler.is_compiling() else _apply
    return apply(kind, pattern, tensors, names, sizes)
