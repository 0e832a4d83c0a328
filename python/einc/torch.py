"""`torch.einsum` on Einc's kernels, and a backend for opt_einsum.

PyTorch decides what a call means. Its einsum runs once on tiny tensors, which tells whether the
call is valid, the result's type, and whether that is a view. Einc computes the values.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.backends import opt_einsum
from torch.compiler import is_dynamo_compiling

from . import _arguments, _torch_einsum, _torch_kernels
from ._backend import _spell_tensordot
from ._torch_einsum import Contraction, contract, find_order, torch_einsum
from ._torch_kernels import ELEMENT_NAMES, Computation, Key, Layout

__all__ = ["einsum", "tensordot", "transpose"]

# This is `torch.einsum` once its arguments are in order.
_aten_einsum = torch._C._VariableFunctions.einsum


def _shrink(layout: Layout, largest: int) -> Tensor:
    """Zeros with the same order and broadcasting of axes, and no extent above `largest`."""
    shape = [min(extent, largest) for extent in layout.shape]
    stored = [n if stride else min(n, 1) for n, stride in zip(shape, layout.strides, strict=True)]
    tiny = torch.empty_permuted(stored, find_order(layout.strides), dtype=layout.dtype)
    return tiny.zero_().expand(shape)


def _ask_torch(equation: str, layouts: Sequence[Layout], is_exact: bool) -> tuple[Tensor, bool]:
    """PyTorch's result on tiny tensors, and whether it is a view of the first.

    If `is_exact`, PyTorch takes the steps that it would on the real tensors. Those depend on which
    extents are 1, and on the path that opt_einsum finds.
    """
    tensors = [_shrink(layout, 2 if is_exact else 1) for layout in layouts]
    if is_exact and len(tensors) > 2 and opt_einsum.enabled and opt_einsum.is_available():
        path, _ = opt_einsum.get_opt_einsum().contract_path(
            equation, *(own.shape for own in layouts), shapes=True, optimize=opt_einsum.strategy
        )
        result = _aten_einsum(equation, tensors, path=list(itertools.chain(*path)))
    else:
        result = torch_einsum(equation, *tensors)
    return result, torch._C._is_alias_of(result, tensors[0])


@functools.lru_cache(maxsize=4096)
def _plan(
    equation: str, keys: tuple[Key, ...], has_torch_strides: bool, autocast: Any, strategy: Any
) -> Computation | None:
    """None if the call is PyTorch's to compute or to refuse.

    `autocast` and opt_einsum's `strategy` are arguments because PyTorch's answer depends on them.
    """
    layouts = [Layout(*key) for key in keys]
    dtypes = {layout.dtype for layout in layouts}
    has_integers = any(not (dtype.is_floating_point or dtype.is_complex) for dtype in dtypes)
    is_exact = len(keys) > 1 and (has_torch_strides or autocast or has_integers or len(dtypes) > 1)
    try:
        _torch_einsum.parse(equation, [layout.shape for layout in layouts])
        tiny, is_view = _ask_torch(equation, layouts, is_exact)
    except Exception:
        # PyTorch raises the error again, with the real shapes in its message.
        return None
    if is_view:
        return functools.partial(_aten_einsum, equation)
    dtype, order = tiny.dtype, find_order(tiny.stride()) if is_exact and has_torch_strides else None
    if not dtypes | {dtype} <= ELEMENT_NAMES.keys():
        return None
    if len(keys) == 1 or dtypes == {dtype}:
        return Contraction(equation, keys, dtype, order)
    if len(keys) > 2 and has_integers:
        # Where integers wrap before they are promoted depends on PyTorch's own steps.
        return None
    return lambda tensors: contract(equation, [tensor.to(dtype) for tensor in tensors], order)


def _einsum(arguments: Sequence[Any], has_torch_strides: bool) -> Tensor:
    if is_dynamo_compiling() or len(arguments) < 2:
        return torch_einsum(*arguments)
    equation, tensors = arguments[0], arguments[1:]
    if isinstance(equation, Tensor):
        try:
            equation, tensors = _arguments.split(arguments)
        except (TypeError, ValueError):
            return torch_einsum(*arguments)
    elif len(tensors) == 1 and isinstance(tensors[0], list | tuple):
        tensors = tensors[0]
    if type(equation) is str and (keys := _torch_kernels.describe(tensors)):
        strategy = len(keys) > 2 and opt_einsum.enabled and opt_einsum.strategy
        plan = _plan(equation, keys, has_torch_strides, _torch_kernels.get_autocast(), strategy)
        if plan is not None:
            return plan(tensors)
    return torch_einsum(*arguments)


def einsum(*arguments: Any) -> Tensor:
    """`torch.einsum`: an equation and tensors or a list of them, or tensors and sublists in turn.

    The result is a view wherever PyTorch's is. Any other that Einc computes is row-major.
    """
    return _einsum(arguments, has_torch_strides=False)


def _installed_einsum(*arguments: Any) -> Tensor:
    """What `torch.einsum` runs under `einc.install`.

    A new result's axes lie in memory in PyTorch's order, on which a caller's `view` may rely.
    """
    return _einsum(arguments, has_torch_strides=True)


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """`torch.tensordot`, with NumPy's name for the axes, as opt_einsum calls it."""
    if _torch_kernels.describe([a, b]) and a.dtype == b.dtype:
        match axes:
            case int() if 0 < axes <= min(a.ndim, b.ndim):
                return tensordot(a, b, ([*range(a.ndim - axes, a.ndim)], [*range(axes)]))
            case [[*of_a], [*of_b]] if _are_paired(a, b, of_a, of_b):
                equation = _spell_tensordot(a.ndim, b.ndim, tuple(of_a), tuple(of_b))
                if equation.isascii():
                    return einsum(equation, a, b)
    return torch.tensordot(a, b, axes)


def _are_paired(a: Tensor, b: Tensor, of_a: list[int], of_b: list[int]) -> bool:
    """Whether both lists name distinct axes of their tensors, with equal extents."""
    extents = [
        [tensor.shape[axis] for axis in dict.fromkeys(axes) if 0 <= axis < tensor.ndim]
        for tensor, axes in ((a, of_a), (b, of_b))
    ]
    return extents[0] == extents[1] and len(extents[0]) == len(of_a) == len(of_b)


def transpose(a: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """`numpy.transpose`, which opt_einsum takes after a `tensordot`."""
    return a.permute(tuple(reversed(range(a.ndim)) if axes is None else axes))


def _run_operator(equation: str, tensors: list[Tensor]) -> Tensor:
    """The operator's schema promises a new tensor, so a view is copied."""
    result = einsum(equation, tensors)
    return result.clone().contiguous() if len(tensors) == 1 else result.contiguous()


_torch_kernels.define_operator("einsum(str equation, Tensor[] tensors) -> Tensor", _run_operator)

# TorchScript could not compile the function, so it is told that this means PyTorch's.
torch.jit._builtins._register_builtin(einsum, "aten::einsum")

# What `einc.install` redirects.
REPLACEMENTS = {_torch_einsum.public_einsum: _installed_einsum}
