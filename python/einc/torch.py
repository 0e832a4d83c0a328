"""`torch.einsum` on Einc's kernels, as the operator `torch.ops.einc.einsum`."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _arguments, _native, _paths, _torch_kernels
from ._arguments import Equation, Labels
from ._patterns import spell_equation

__all__ = ["einsum"]

_library = torch.library.Library("einc", "FRAGMENT")
_library.define("einsum(str equation, Tensor[] tensors) -> Tensor")


def _parse(equation: str, shapes: Sequence[Sequence[int]]) -> Equation:
    """The labels count from 0, so that they can be spelled again."""
    try:
        inputs, output, extents = _arguments.parse(equation, shapes)
    except _native.Error as error:
        raise RuntimeError(f"einsum(): {error}") from None
    numbers = {label: number for number, label in enumerate(extents)}
    return Equation(
        [tuple(numbers[label] for label in term) for term in inputs],
        tuple(numbers[label] for label in output),
        dict(enumerate(extents.values())),
    )


@functools.lru_cache(maxsize=4096)
def _find_known_shape(equation: str, shapes: tuple[torch.Size, ...]) -> list[int]:
    return _find_shape(equation, shapes)


def _find_shape(equation: str, shapes: Sequence[Sequence[int]]) -> list[int]:
    _, output, extents = _parse(equation, shapes)
    return [extents[label] for label in output]


def _compute(equation: str, tensors: list[Tensor]) -> Tensor:
    shape = _find_known_shape(equation, tuple(tensor.shape for tensor in tensors))
    return _torch_kernels.einsum(equation, tensors, shape)


def _describe(equation: str, tensors: list[Tensor]) -> Tensor:
    return tensors[0].new_empty(_find_shape(equation, [tensor.shape for tensor in tensors]))


def spread(tensor: Tensor, labels: Labels, wanted: Labels, shape: Sequence[int]) -> Tensor:
    """Gives a tensor more labels, among which its own distinct ones come in their order.

    It is broadcast along each new one, and lies on the diagonal of those that repeat.
    """
    for axis, label in enumerate(wanted):
        if label not in labels or wanted.index(label) < axis:
            tensor = tensor.unsqueeze(axis)
    for axis, label in enumerate(wanted):
        if (first := wanted.index(label)) < axis:
            square = [shape[axis] if own in (first, axis) else 1 for own in range(len(wanted))]
            on = torch.eye(shape[axis], dtype=torch.bool, device=tensor.device).reshape(square)
            tensor = torch.where(on, tensor, tensor.new_zeros(()))
    return tensor.expand(shape) if wanted != labels or tensor.shape != shape else tensor


def _differentiate(
    equation: str, tensors: Sequence[Tensor], needed: Sequence[bool], outer: Tensor
) -> list[Tensor | None]:
    """An operand's gradient is the einsum of the others with the result's gradient."""
    inputs, output, extents = _parse(equation, [tensor.shape for tensor in tensors])

    def differentiate(index: int) -> Tensor:
        own, shape = inputs[index], tensors[index].shape
        terms = (output, *inputs[:index], *inputs[index + 1 :])
        others = [other.conj() for other in (*tensors[:index], *tensors[index + 1 :])]
        # Along an axis that was broadcast, the gradients are summed.
        kept = tuple(
            label
            for label, extent in dict(zip(own, shape, strict=True)).items()
            if extent == extents[label] and any(label in term for term in terms)
        )
        return spread(_apply(spell_equation(terms, kept), [outer, *others]), kept, own, shape)

    return [differentiate(index) if is_needed else None for index, is_needed in enumerate(needed)]


def _batch(equation: str, tensors: Sequence[Tensor], axes: Sequence[int | None]) -> Tensor:
    """Adds a label for the axis of each tensor that `vmap` runs over."""
    shapes = [
        [size for own, size in enumerate(tensor.shape) if own != axis]
        for tensor, axis in zip(tensors, axes, strict=True)
    ]
    inputs, output, extents = _parse(equation, shapes)
    terms = tuple(
        term if axis is None else (*term[:axis], len(extents), *term[axis:])
        for term, axis in zip(inputs, axes, strict=True)
    )
    return _apply(spell_equation(terms, (len(extents), *output)), list(tensors))


class _Einsum(torch.autograd.Function):
    """The gradients of `torch.library` serve neither forward mode nor `torch.func`."""

    @staticmethod
    def forward(equation: str, *tensors: Tensor) -> Tensor:
        # Below autograd, the call does not pay for the operator's own gradients.
        with torch._C._AutoDispatchBelowAutograd():
            return _operator(equation, list(tensors))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        context.equation, *tensors = inputs
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, outer: Tensor | None) -> tuple[Tensor | None, ...]:
        needed = context.needs_input_grad[1:]
        if outer is None:
            return (None,) * (1 + len(needed))
        return None, *_differentiate(context.equation, context.saved_tensors, needed, outer)

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Tensor | None) -> Tensor:
        tensors = context.saved_tensors
        terms = [
            _apply(context.equation, [*tensors[:index], tangent, *tensors[index + 1 :]])
            for index, tangent in enumerate(tangents)
            if tangent is not None
        ]
        return functools.reduce(torch.add, terms)

    @staticmethod
    def vmap(_: Any, axes: tuple[int | None, ...], equation: str, *tensors: Tensor) -> Any:
        return _batch(equation, tensors, axes[1:]), 0


def _save(ctx: Any, inputs: tuple[str, list[Tensor]], output: Tensor) -> None:
    ctx.equation = inputs[0]
    ctx.save_for_backward(*inputs[1])


def _backward(ctx: Any, outer: Tensor) -> tuple[None, list[Tensor | None]]:
    return None, _differentiate(ctx.equation, ctx.saved_tensors, ctx.needs_input_grad[1], outer)


_library.impl("einsum", _compute, "CPU")
_operator = torch.ops.einc.einsum.default
torch.library.register_fake(_operator, _describe, lib=_library)
torch.library.register_autograd(_operator, _backward, setup_context=_save, lib=_library)
torch.library.register_vmap(
    _operator,
    lambda _, axes, equation, tensors: (_batch(equation, tensors, axes[1]), 0),
    lib=_library,
)


def _apply(equation: str, tensors: list[Tensor]) -> Tensor:
    if torch.compiler.is_compiling():
        return _operator(equation, tensors)
    return _Einsum.apply(equation, *tensors)


@functools.lru_cache(maxsize=4096)
def _find_steps(equation: str, shapes: tuple[torch.Size, ...]) -> list[tuple[str, list[int]]]:
    """Each step's equation and operands. Results are numbered after the einsum's own operands."""
    parsed = _parse(equation, shapes)
    terms, steps = list(parsed.inputs), []
    for numbers, labels, *_ in _paths.find_plan(parsed, _paths.Wishes()).steps:
        terms.append(tuple(labels))
        steps.append((spell_equation(tuple(terms[n] for n in numbers), terms[-1]), numbers))
    return steps


def _apply_in_steps(equation: str, tensors: list[Tensor]) -> Tensor:
    """Lets autograd save the intermediates, which each gradient would otherwise compute again."""
    values = dict(enumerate(tensors))
    steps = _find_steps(equation, tuple(tensor.shape for tensor in tensors))
    for number, (step, operands) in enumerate(steps, len(tensors)):
        values[number] = _apply(step, [values.pop(operand) for operand in operands])
    return values.popitem()[1]


def _needs_intermediates(tensors: list[Tensor]) -> bool:
    """An einsum stays whole if its steps would round to half precision, or its sizes are traced."""
    return (
        len(tensors) > 2
        and tensors[0].dtype not in (torch.float16, torch.bfloat16)
        and not torch.compiler.is_compiling()
        and torch.is_grad_enabled()
        and any(tensor.requires_grad for tensor in tensors)
    )


def check_tensors(tensors: Sequence[Any]) -> None:
    for index, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"operand {index} must be a tensor, not {type(tensor).__name__}")
        if not (tensor.is_cpu or tensor.is_meta) or tensor.layout != torch.strided:
            raise RuntimeError(
                f"einc computes with dense tensors on the CPU, but operand {index} is "
                f"{tensor.layout} on {tensor.device}"
            )


def contract(equation: str, tensors: list[Tensor]) -> Tensor:
    """The einsum of checked tensors, in the type that PyTorch's rules give."""
    if len(tensors) > 1 and torch.is_autocast_enabled("cpu"):
        low = torch.get_autocast_dtype("cpu")
        tensors = [t.to(low) if t.is_floating_point() and t.itemsize < 8 else t for t in tensors]
    dtype = tensors[0].dtype
    if any(tensor.dtype != dtype for tensor in tensors):
        for tensor in tensors:
            dtype = torch.promote_types(dtype, tensor.dtype)
        tensors = [tensor.to(dtype) for tensor in tensors]
    return (_apply_in_steps if _needs_intermediates(tensors) else _apply)(equation, tensors)


def einsum(*arguments: Any) -> Tensor:
    """`torch.einsum`: an equation and tensors or a list of them, or tensors and sublists in turn.

    The result is contiguous, and never a view of an operand.
    """
    equation, tensors = _arguments.split(arguments)
    if len(tensors) == 1 and isinstance(tensors[0], list | tuple):
        tensors = tensors[0]
    if not tensors:
        raise RuntimeError("einsum(): there must be at least one operand")
    check_tensors(tensors)
    return contract(equation, list(tensors))
