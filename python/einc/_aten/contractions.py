"""Keeps einsums whole while AOTAutograd traces, and makes their gradients einsums too.

PyTorch would turn each into `bmm` between copies, and would save those copies for the gradients.
So the calls in TorchDynamo's graph are replaced by the operator `einc::contract`. It takes the
labels of all operands in one list, the result's labels, and the order of the result's axes in
memory. Any axis of extent 1 has the label -1, and any other label occurs at least twice.
"""

import collections
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.fx import GraphModule

from .. import _arguments, _torch_einsum
from .._backend import spell_tensordot
from .metadata import find_order, get_hint

_Labels = Sequence[int]
# The gradient of each operand reads all others, so PyTorch's own steps are better for more.
_MAX_DIFFERENTIATED_OPERANDS = 3


def _allocate(operands: list[Tensor], labels: _Labels, output: _Labels, order: _Labels) -> Tensor:
    extents = dict(zip(labels, itertools.chain(*(x.shape for x in operands)), strict=True))
    shape = [extents[label] if label >= 0 else 1 for label in output]
    return torch.empty_permuted(shape, order, dtype=operands[0].dtype, device=operands[0].device)


def _compute(operands: list[Tensor], labels: _Labels, output: _Labels, order: _Labels) -> Tensor:
    """Runs the operator where its part stays in PyTorch."""
    remaining, arguments = iter(labels), []
    for x in operands:
        arguments += [x.squeeze(), [own for own in itertools.islice(remaining, x.ndim) if own >= 0]]
    values = _torch_einsum.torch_einsum(*arguments, [label for label in output if label >= 0])
    result = _allocate(operands, labels, output, order)
    return result.copy_(values.reshape(result.shape))


_library = torch.library.Library("einc", "FRAGMENT")
_library.define("contract(Tensor[] operands, int[] labels, int[] output, int[] order) -> Tensor")
_library.impl("contract", _compute, "CPU")
torch.library.register_fake("einc::contract", _allocate, lib=_library)


def _contract(operands: Sequence[Tensor], terms: Sequence[_Labels], *result: _Labels) -> Tensor:
    return torch.ops.einc.contract.default(list(operands), [*itertools.chain(*terms)], *result)


class _Contract(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, terms: list[_Labels], output: _Labels, order: _Labels, *operands: Tensor
    ) -> Tensor:
        context.terms, context.output = terms, output
        # A gradient that is laid out like its operand passes back through views uncopied.
        context.orders = [
            list(range(x.ndim)) if 0 in map(get_hint, x.stride()) else find_order(x.stride())
            for x in operands
        ]
        # The program may overwrite an operand wherever PyTorch's einsum would have copied it.
        # Only then does the graph use these clones.
        context.saved = [(x, x._version, x.clone()) for x in operands]
        return _contract(operands, terms, output, order)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        saved = [x if x._version == version else clone for x, version, clone in context.saved]

        def differentiate(index: int) -> Tensor:
            operands, terms = [*saved], [*context.terms]
            operands[index], terms[index] = outer, context.output
            return _contract(operands, terms, context.terms[index], context.orders[index])

        needed = enumerate(context.needs_input_grad[3:])
        return None, None, None, *(differentiate(n) if own else None for n, own in needed)


def _is_plain(x: Any) -> bool:
    return (
        type(x) in (FakeTensor, FunctionalTensor)
        and x.device.type == "cpu"
        and x.layout == torch.strided
        and x.is_floating_point()
        and all(map(get_hint, x.shape))
    )


def _trace(equation: str, operands: Sequence[Tensor], example: Tensor) -> Tensor | None:
    """An einsum with the type and the layout of `example`, if the operator can express it."""
    is_transformed = torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0
    if is_transformed or len(operands) < 2 or not all(map(_is_plain, operands)):
        return None
    if len(operands) > _MAX_DIFFERENTIATED_OPERANDS and _torch_einsum.needs_gradients(operands):
        return None
    shapes = [tuple(map(get_hint, x.shape)) for x in operands]
    inputs, kept, extents = _arguments.parse_numbered(equation, shapes)
    terms = [
        [label if extent != 1 else -1 for label, extent in zip(term, shape, strict=True)]
        for term, shape in zip(inputs, shapes, strict=True)
    ]
    output = [label if extents[label] != 1 else -1 for label in kept]
    counts = [collections.Counter(x for x in term if x >= 0) for term in [*terms, output]]
    has_diagonal = any(count > 1 for own in counts for count in own.values())
    if has_diagonal or 1 in sum(counts, collections.Counter()).values():
        return None
    # A later op may have changed the example's shape in place.
    if [extents[label] for label in kept] != list(map(get_hint, example.shape)):
        return None
    converted = [x.to(example.dtype) for x in operands]
    if not _torch_einsum.needs_gradients(operands):
        return _contract(converted, terms, output, find_order(example.stride()))
    return _Contract.apply(terms, output, find_order(example.stride()), *converted)


def _trace_einsum(example: Tensor, equation: Any, *operands: Any) -> Tensor | None:
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    return _trace(equation, operands, example) if isinstance(equation, str) else None


def _trace_matmul(example: Tensor, x: Any, y: Any) -> Tensor | None:
    is_batched = _is_plain(x) and _is_plain(y) and min(x.ndim, y.ndim) >= 2 and example.ndim > 2
    return _trace("...ik,...kj->...ij", [x, y], example) if is_batched else None


def _trace_linear(example: Tensor, x: Any, weight: Any, bias: Any = None) -> Tensor | None:
    # A product of halves must not be rounded before its bias is added.
    if x.ndim < 3 or weight.ndim != 2 or (bias is not None and example.itemsize < 4):
        return None
    product = _trace("...k,nk->...n", [x, weight], example)
    return product if product is None or bias is None else product + bias.to(example.dtype)


def _trace_tensordot(example: Tensor, x: Any, y: Any, dims: Any = 2) -> Tensor | None:
    if isinstance(dims, int):
        dims = range(-dims, 0), range(dims)
    if not isinstance(dims, list | tuple) or not all(isinstance(own, Sequence) for own in dims):
        return None
    axes = [tuple(axis % z.ndim for axis in own) for z, own in zip((x, y), dims, strict=True)]
    equation = spell_tensordot(x.ndim, y.ndim, *axes)
    return _trace(equation, [x, y], example) if equation.isascii() else None


_TRACERS: dict[Any, Callable[..., Tensor | None]] = {
    torch.einsum: _trace_einsum,
    torch.matmul: _trace_matmul,
    operator.matmul: _trace_matmul,
    torch.nn.functional.linear: _trace_linear,
    torch.tensordot: _trace_tensordot,
}


def _wrap(original: Callable[..., Tensor], example: Tensor) -> Callable[..., Tensor]:
    def contract(*arguments: Any, **options: Any) -> Tensor:
        result = _TRACERS[original](example, *arguments, **options)
        return original(*arguments, **options) if result is None else result

    return contract


def keep_contractions(module: GraphModule) -> None:
    for node in module.graph.nodes:
        example = node.meta.get("example_value")
        is_known = node.op == "call_function" and node.target in _TRACERS
        if is_known and node.kwargs.keys() <= {"dims", "bias"} and _is_plain(example):
            node.target = _wrap(node.target, example)
    module.recompile()
