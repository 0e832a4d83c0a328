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
from ._arguments import Equation, Labels, spell_equation
from ._arrays import Shape
from ._aten.report import Report
from ._backend import spell_tensordot
from ._strides import find_order
from ._torch_einsum import Contraction, contract, needs_gradients, torch_einsum
from ._torch_kernels import ELEMENT_NAMES, Computation, Key, Layout

__all__ = ["Report", "einsum", "tensordot", "transpose"]

# This is `torch.einsum` once its arguments are in order.
_aten_einsum = torch._C._VariableFunctions.einsum


def _shrink(layout: Layout, largest: int) -> Tensor:
    """Makes zeros with no extent above `largest`, whose strides compare as the layout's do.

    Axes can be merged without a copy in both or in neither.
    """
    shape = [min(extent, largest) for extent in layout.shape]
    # These give the tiny counterpart of each stride, and of the distance that each axis covers.
    strides, ends = {0: 0}, {1: 1}
    for axis in reversed(find_order(layout.strides)):
        stride, extent = layout.strides[axis], layout.shape[axis]
        if stride not in strides:
            passed = [tiny for end, tiny in ends.items() if end < stride]
            strides[stride] = ends.get(stride) or 1 + max(*strides.values(), *passed, 0)
        if stride and extent > 1:
            ends[stride * extent] = strides[stride] * shape[axis]
    own = [strides[stride] for stride in layout.strides]
    return torch.zeros(1 + largest * sum(own), dtype=layout.dtype).as_strided(shape, own)


def _take_steps(equation: str, layouts: Sequence[Layout], tensors: list[Tensor]) -> Tensor:
    """PyTorch's einsum of tiny tensors, on the path that it would take for these layouts."""
    if len(tensors) > 2 and opt_einsum.enabled and opt_einsum.is_available():
        path, _ = opt_einsum.get_opt_einsum().contract_path(
            equation, *(own.shape for own in layouts), shapes=True, optimize=opt_einsum.strategy
        )
        return _aten_einsum(equation, tensors, path=list(itertools.chain(*path)))
    return torch_einsum(equation, *tensors)


def _ask_torch(equation: str, layouts: Sequence[Layout], is_exact: bool) -> tuple[Tensor, bool]:
    """PyTorch's result on tiny tensors, and whether it is a view of the first.

    If `is_exact`, PyTorch takes the steps that it would on the real tensors. Those depend on which
    extents are 1, and on the path that opt_einsum finds.
    """
    tensors = [_shrink(layout, 2 if is_exact else 1) for layout in layouts]
    if is_exact:
        result = _take_steps(equation, layouts, tensors)
    else:
        result = torch_einsum(equation, *tensors)
    return result, torch._C._is_alias_of(result, tensors[0])


def _ask_autograd(
    equation: str, layouts: Sequence[Layout], needed: tuple[bool, ...]
) -> tuple[list[bool], list[Shape]]:
    """Whether PyTorch saves a view of each operand, and the strides of each tiny gradient.

    `needed` says which operands need gradients. The result's gradient lies as the result does.
    """
    tensors = [_shrink(layout, 2).requires_grad_(needed[n]) for n, layout in enumerate(layouts)]
    saved: list[Tensor] = []

    def pack(tensor: Tensor) -> Tensor:
        saved.append(tensor.detach())
        return saved[-1]

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        result = _take_steps(equation, layouts, tensors)
    varied = [tensor for tensor in tensors if tensor.requires_grad]
    gradients = iter(torch.autograd.grad(result, varied, torch.zeros_like(result)))
    return (
        [any(torch._C._is_alias_of(tensor, own) for own in saved) for tensor in tensors],
        [(next(gradients) if tensor.requires_grad else tensor).stride() for tensor in tensors],
    )


def _split_off_sums(equation: Equation, layouts: Sequence[Layout]) -> Equation:
    """The einsum that remains once each operand has summed the labels that it alone has.

    PyTorch takes those sums before it rounds or saves anything.
    """
    varying = [
        {label for label, extent in zip(term, layout.shape, strict=True) if extent != 1}
        for term, layout in zip(equation.inputs, layouts, strict=True)
    ]
    terms = []
    for index, term in enumerate(equation.inputs):
        own = varying[index].difference(equation.output, *varying[:index], *varying[index + 1 :])
        terms.append(tuple(x for x in dict.fromkeys(term) if x not in own) if own else term)
    return equation._replace(inputs=terms)


class _StagedContraction:
    """An einsum whose operands are first summed, converted or copied, as PyTorch's would be."""

    def __init__(
        self,
        equation: str,
        parsed: Equation,
        layouts: Sequence[Layout],
        dtype: torch.dtype,
        order: Labels | None,
        is_installed: bool,
    ) -> None:
        self.dtype, self.order, self.is_installed = dtype, order, is_installed
        # Autocast lowers only some of several steps, so all of ours keep the widest type.
        widest = functools.reduce(torch.promote_types, [own.dtype for own in layouts], dtype)
        self.common = widest if len(layouts) > 2 else dtype
        remaining = _split_off_sums(parsed, layouts)
        self.remaining = spell_equation(remaining.inputs, remaining.output)
        terms = list(zip(parsed.inputs, remaining.inputs, strict=True))
        self.sums = [None if kept == term else spell_equation([term], kept) for term, kept in terms]

        @functools.cache
        def plan_gradients(*needed: bool) -> tuple[list[bool], tuple[Shape, ...]]:
            is_viewed, strides = _ask_autograd(equation, layouts, needed)
            return is_viewed, tuple(
                tuple(own[term.index(label)] for label in kept)
                for own, (term, kept) in zip(strides, terms, strict=True)
            )

        self.plan_gradients = plan_gradients

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        operands = list(tensors)
        for index, own_sum in enumerate(self.sums):
            if own_sum:
                operands[index] = einsum(own_sum, operands[index])
            if operands[index].dtype is not self.common:
                operands[index] = operands[index].to(self.common)
        strides: tuple[Shape, ...] = ()
        if self.is_installed and needs_gradients(tensors):
            needed = [tensor.requires_grad for tensor in tensors]
            is_viewed, strides = self.plan_gradients(*needed)
            for index, tensor in enumerate(tensors):
                # An operand is saved only for the gradients of the others. A program may overwrite
                # one that PyTorch copies, and may replace the `data` of one that it views.
                if operands[index] is tensor and sum(needed) > needed[index]:
                    operands[index] = tensor[...] if is_viewed[index] else tensor.clone()
        result = contract(self.remaining, operands, self.order, strides)
        return result if self.common is self.dtype else result.to(self.dtype)


@functools.lru_cache(maxsize=4096)
def _plan(
    equation: str, keys: tuple[Key, ...], is_installed: bool, autocast: Any, strategy: Any
) -> Computation | None:
    """Returns a function of the tensors, or None if PyTorch must compute or refuse the call.

    `autocast` and opt_einsum's `strategy` are arguments because PyTorch's answer depends on them.
    """
    layouts = [Layout(*key) for key in keys]
    dtypes = {layout.dtype for layout in layouts}
    has_integers = any(not (dtype.is_floating_point or dtype.is_complex) for dtype in dtypes)
    is_exact = len(keys) > 1 and (is_installed or autocast or has_integers or len(dtypes) > 1)
    try:
        parsed = _arguments.parse_numbered(equation, [layout.shape for layout in layouts])
        tiny, is_view = _ask_torch(equation, layouts, is_exact)
    except Exception:
        # PyTorch raises the error again, with the real shapes in its message.
        return None
    if is_view:
        return functools.partial(_aten_einsum, equation)
    dtype, order = tiny.dtype, find_order(tiny.stride()) if is_exact and is_installed else None
    if not dtypes | {dtype} <= ELEMENT_NAMES.keys():
        return None
    is_uniform = len(keys) == 1 or dtypes == {dtype}
    if has_integers and not is_uniform and len(keys) > 2:
        # Where integers wrap before they are promoted depends on PyTorch's own steps.
        return None
    if not is_uniform:
        return _StagedContraction(equation, parsed, layouts, dtype, order, is_installed)
    contraction = Contraction(equation, keys, dtype, order)
    if not is_installed or len(keys) == 1:
        return contraction
    record = _StagedContraction(equation, parsed, layouts, dtype, order, is_installed)
    compute = contraction.compute
    return lambda tensors: record(tensors) if needs_gradients(tensors) else compute(tensors)


def _einsum(arguments: Sequence[Any], is_installed: bool) -> Tensor:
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
        plan = _plan(equation, keys, is_installed, _torch_kernels.get_autocast(), strategy)
        if plan is not None:
            return plan(tensors)
    return torch_einsum(*arguments)


def einsum(*arguments: Any) -> Tensor:
    """`torch.einsum`: an equation and tensors or a list of them, or tensors and sublists in turn.

    The result is a view wherever PyTorch's is. Any other that Einc computes is row-major.
    """
    return _einsum(arguments, is_installed=False)


def _installed_einsum(*arguments: Any) -> Tensor:
    """What `torch.einsum` runs under `einc.install`.

    A new result's axes lie in memory in PyTorch's order, on which a caller's `view` may rely.
    So do those of gradients, which use a copy of each operand that PyTorch would copy.
    """
    return _einsum(arguments, is_installed=True)


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """`torch.tensordot`, with NumPy's name for the axes, as opt_einsum calls it."""
    if _torch_kernels.describe([a, b]) and a.dtype == b.dtype:
        match axes:
            case int() if 0 < axes <= min(a.ndim, b.ndim):
                return tensordot(a, b, ([*range(a.ndim - axes, a.ndim)], [*range(axes)]))
            case [[*of_a], [*of_b]] if _are_paired(a, b, of_a, of_b):
                equation = spell_tensordot(a.ndim, b.ndim, tuple(of_a), tuple(of_b))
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
