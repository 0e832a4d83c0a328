"""Named patterns on tensors, with einops' gradients."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from . import _patterns, _torch_kernels
from ._arguments import spell_equation
from ._patterns import Kind, Moves, Recipe, Sizes, flatten
from ._torch_einsum import spread
from ._torch_kernels import TENSOR_TYPES, Key, Layout, describe, get_autocast
from .torch import einsum

# A function of the operand, for one layout of it.
_Plan = Callable[[Tensor], Tensor]


def _reduce(kind: Kind, tensor: Tensor, axes: tuple[int, ...]) -> Tensor:
    if callable(kind):
        return kind(tensor, axes)
    _patterns.check_reduced_type(kind, str(tensor.dtype))
    if kind in ("prod", "any", "all"):
        return getattr(tensor.flatten(axes[0]), kind)(-1)
    return getattr(tensor, {"max": "amax", "min": "amin"}.get(kind, kind))(axes)


def _move(kind: Kind, moves: Moves, tensor: Tensor) -> Tensor:
    """Applies a pattern with PyTorch's own ops."""
    split, order, reduced, expanded, joined = moves
    # PyTorch reads separate numbers faster than a tuple of them.
    if split is not None:
        tensor = tensor.reshape(*split or [()])
    if order is not None:
        tensor = tensor.permute(*order)
    if reduced is not None:
        tensor = _reduce(kind, tensor, reduced)
    if expanded is not None:
        tensor = tensor.expand(*expanded)
    return tensor if joined is None else tensor.reshape(*joined)


class _Pass(torch.autograd.Function):
    """A copy or a reduction, in a plain eager call."""

    @staticmethod
    def forward(context: Any, plan: tuple[str, Recipe, Recipe, Any], tensor: Tensor) -> Tensor:
        kind, _, _, compute = context.plan = plan
        result = compute((tensor,))
        if kind in ("max", "min", "prod"):
            context.save_for_backward(tensor, result)
        return result

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[None, Tensor]:
        kind, recipe, back, _ = context.plan
        if kind == "prod":
            return None, _differentiate_product(recipe, context.saved_tensors[0], outer)
        if kind in ("max", "min"):
            # Equal extremes share the gradient.
            tensor, result = context.saved_tensors
            is_extreme = tensor == _apply("repeat", back, result)
            share = outer / _apply("sum", recipe, is_extreme)
            return None, _apply("repeat", back, share) * is_extreme
        if kind == "mean":
            outer = outer / recipe.count_terms()
        return None, _apply("sum" if kind == "repeat" else "repeat", back, outer)


_apply_pass = _torch_kernels.get_apply(_Pass)


def _differentiate_product(recipe: Recipe, tensor: Tensor, outer: Tensor) -> Tensor:
    """PyTorch's own derivative, which is right to any order where factors are zero."""
    has_graph = torch.is_grad_enabled()
    with torch.enable_grad():
        # The gradient stops at this view, so that the tensor's own hooks do not see it twice.
        factors = tensor.view_as(tensor)
        product = _move("prod", recipe.get_moves(), factors.to(outer.dtype))
    return torch.autograd.grad(product, factors, outer, create_graph=has_graph)[0]


def _plan_pass(kind: str, recipe: Recipe, layout: Layout) -> _Plan | None:
    """Plans one kernel call. Returns None if kernels lack the type or the reduction."""
    dtype = layout.dtype
    if not recipe.get_reduced():
        kind = "repeat"
        source = target = _patterns.find_copied_element(dtype.itemsize)
    elif source := _torch_kernels.find_element(dtype):
        dtype = _reduce(kind, torch.zeros(2, dtype=dtype), (0,)).dtype
        target = _torch_kernels.find_element(dtype)
    if not source or not target:
        return None
    einsum = _patterns.describe_pass(kind, recipe, layout.get_byte_strides(), source, target)
    if einsum is None:
        return None
    compute = _torch_kernels.bind(
        einsum, [layout], Layout.of_dense(dtype, recipe.get_result_shape())
    )
    plan = kind, recipe, recipe.transpose(), compute

    def run(tensor: Tensor) -> Tensor:
        if tensor.requires_grad and torch.is_grad_enabled():
            return _apply_pass(plan, tensor)
        return compute((tensor,))

    return run


@functools.lru_cache(maxsize=4096)
def _plan(kind: str, recipe: Recipe, key: Key, autocast: Any) -> _Plan:
    """`autocast` is an argument because the type of PyTorch's reductions depends on it."""
    layout = Layout(*key)
    plan = None if recipe.is_view(layout.strides) else _plan_pass(kind, recipe, layout)
    return plan or functools.partial(_move, kind, recipe.get_moves())


@functools.lru_cache(maxsize=4096)
def _read_call(
    kind: str, pattern: str, sizes: Sizes, shape: torch.Size
) -> tuple[Recipe | None, _Plan | None]:
    """Returns the recipe, and also a plan if the result is a view whatever the strides."""
    recipe = _patterns.find_recipe(kind, pattern, tuple(shape), sizes)
    if recipe is None or recipe.get_reduced() or any(len(group) > 1 for group in recipe.output):
        return recipe, None
    return recipe, functools.partial(_move, kind, recipe.get_moves())


def find_plan(kind: str, pattern: str, tensor: Tensor, sizes: dict[str, Any]) -> _Plan | None:
    """Returns a function of the tensor, or None if einops must compute or refuse the call."""
    # A view is made of PyTorch's ops, which is right in any call whose extents are plain numbers.
    if is_dynamo_compiling() or type(tensor) not in TENSOR_TYPES or torch._C._is_tracing():
        return None
    recipe, plan = _read_call(kind, pattern, (*sizes.items(),), tensor.shape)
    if plan is None and recipe is not None and (keys := describe((tensor,))):
        return _plan(kind, recipe, keys[0], get_autocast())
    return plan


def _apply(kind: Kind, recipe: Recipe, tensor: Tensor) -> Tensor:
    """Applies a pattern on the kernels if the call is plain eager."""
    keys = describe((tensor,))
    if keys is None or callable(kind):
        return _move(kind, recipe.get_moves(), tensor)
    return _plan(kind, recipe, keys[0], get_autocast())(tensor)


@functools.lru_cache(maxsize=1024)
def _plan_copy(key: Key) -> _Plan | None:
    layout = Layout(*key)
    return _plan_pass("repeat", _patterns.describe_copy(layout.shape), layout)


def make_contiguous(tensor: Tensor) -> Tensor:
    keys = describe((tensor,))
    plan = _plan_copy(keys[0]) if keys and not tensor.is_contiguous() else None
    return plan(tensor) if plan else tensor.contiguous()


def _contract(recipe: Recipe, tensors: Sequence[Tensor]) -> Tensor:
    views = [t.reshape(recipe.get_split_shape(index, t.shape)) for index, t in enumerate(tensors)]
    kept, output = recipe.get_kept(), flatten(recipe.output)
    result = einsum(spell_equation(list(map(flatten, recipe.inputs)), kept), views)
    # A traced recipe lacks the sizes of labels that broadcast.
    extents = dict(zip(kept, result.shape, strict=True))
    sizes = tuple(extents.get(label, size) for label, size in enumerate(recipe.sizes))
    recipe = Recipe((tuple(zip(kept)),), recipe.output, sizes)
    if len(set(output)) == len(output):
        return _apply("repeat", recipe, result)
    return spread(result, kept, output, recipe.get_shape(output)).reshape(recipe.get_result_shape())


def _trace_recipe(kind: str, pattern: str, tensors: Sequence[Tensor], sizes: Sizes) -> Recipe:
    recipe = _patterns.trace_recipe(kind, pattern, [tensor.shape for tensor in tensors], sizes)
    for groups, tensor in zip(recipe.inputs, tensors, strict=True):
        for group, extent in zip(groups, tensor.shape, strict=True):
            # Under `torch.jit.trace`, extents are tensors. In an einsum, a lone label broadcasts.
            if not isinstance(extent, Tensor) and (kind != "einsum" or len(group) != 1):
                torch._check(extent == math.prod(recipe.get_shape(group)))
    return recipe


def _apply_pattern(
    kind: Kind, pattern: str, tensors: Sequence[Tensor], names: list[str], values: list[Any]
) -> Tensor:
    name, sizes = "sum" if callable(kind) else kind, tuple(zip(names, values, strict=True))
    shapes = tuple(tuple(tensor.shape) for tensor in tensors)
    if torch.jit.is_tracing() or any(isinstance(n, torch.SymInt) for n in sum(shapes, (*values,))):
        recipe = _trace_recipe(name, pattern, tensors, sizes)
    else:
        recipe = _patterns.get_recipe(name, pattern, shapes, sizes)
    return _contract(recipe, tensors) if kind == "einsum" else _apply(kind, recipe, tensors[0])


# TorchDynamo cannot follow the parser, so it records this operator, which then decomposes.
_torch_kernels.define_operator(
    "pattern(str kind, str pattern, Tensor[] tensors, str[] names, SymInt[] sizes) -> Tensor",
    _apply_pattern,
)


def apply_alone(kind: Kind, pattern: str, tensors: Sequence[Any], sizes: dict[str, Any]) -> Tensor:
    """Applies any pattern without the help of einops."""
    for index, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"operand {index} must be a tensor, not {type(tensor).__name__}")
    is_recorded = is_dynamo_compiling() and not callable(kind)
    apply = torch.ops.einc.pattern if is_recorded else _apply_pattern
    return apply(kind, pattern, list(tensors), list(sizes), list(sizes.values()))
