"""Einsums of tensors of one type, with gradients that are einsums too."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C._functorch import is_legacy_batchedtensor
from torch.compiler import is_dynamo_compiling

from . import _arguments, _hosts, _native, _paths, _torch_kernels
from ._arguments import Equation, Labels, spell_equation
from ._arrays import Shape
from ._strides import find_order, lay_out
from ._torch_kernels import ELEMENT_NAMES, Computation, Key, Layout

# `einc.install` redirects the first to Einc, but never the second.
public_einsum = torch.functional.einsum
_original_einsum = _hosts.get_original(public_einsum)


def torch_einsum(*arguments: Any) -> Tensor:
    """PyTorch's own einsum."""
    # TorchDynamo records the public function whole, and would have to follow the code of a copy.
    return (public_einsum if is_dynamo_compiling() else _original_einsum)(*arguments)


def needs_gradients(tensors: Sequence[Tensor]) -> bool:
    """Whether autograd records a call. In inference mode, it records none."""
    return (
        torch.is_grad_enabled()
        and torch._C._any_requires_grad(*tensors)
        and not torch.is_inference_mode_enabled()
    )


def spread(tensor: Tensor, labels: Labels, wanted: Labels, shape: Sequence[int]) -> Tensor:
    """Gives a tensor more labels, among which its own distinct ones come in their order.

    It is broadcast along each new one, and lies on the diagonal of those that repeat.
    """
    if wanted == labels and tensor.shape == shape:
        return tensor
    for axis, label in enumerate(wanted):
        if label not in labels or wanted.index(label) < axis:
            tensor = tensor.unsqueeze(axis)
    for axis, label in enumerate(wanted):
        if (first := wanted.index(label)) < axis:
            square = [shape[axis] if own in (first, axis) else 1 for own in range(len(wanted))]
            on = torch.eye(shape[axis], dtype=torch.bool, device=tensor.device).reshape(square)
            tensor = torch.where(on, tensor, torch.zeros((), dtype=tensor.dtype))
    return tensor.expand(shape)


def _bind(
    inputs: Sequence[Labels], output: Labels, operands: Sequence[Layout], result: Layout
) -> Computation:
    described = [
        (ELEMENT_NAMES[layout.dtype], layout.shape, layout.get_byte_strides())
        for layout in [*operands, result]
    ]
    einsum = _native.StridedEinsum(inputs, output, described, "sum", 1)
    return _torch_kernels.bind(einsum, operands, result)


def _narrow(equation: Equation, layouts: Sequence[Layout]) -> list[Layout]:
    """Gives the extent 1 to axes that `expand` made, so that no product is computed twice.

    A summed label keeps its extent if no operand varies along it, since that counts the terms.
    """
    free = set(equation.output)
    for term, (_, _, shape, strides) in zip(equation.inputs, layouts, strict=True):
        free.update(
            x for x, n, stride in zip(term, shape, strides, strict=True) if stride and n > 1
        )
    narrowed = []
    for term, layout in zip(equation.inputs, layouts, strict=True):
        shape = tuple(
            min(extent, 1) if not stride and label in free and term.count(label) == 1 else extent
            for label, extent, stride in zip(term, layout.shape, layout.strides, strict=True)
        )
        narrowed.append(layout if layout.is_lazy else layout._replace(shape=shape))
    return narrowed


def _plan_computation(
    equation: Equation, layouts: Sequence[Layout], dtype: torch.dtype, order: Labels | None
) -> Computation:
    inputs, output, extents = equation
    shape = tuple(extents[label] for label in output)
    result = Layout.of_dense(dtype, shape, order)
    if len(layouts) == 1 or not any(0 in layout.strides for layout in layouts):
        return _bind(inputs, output, layouts, result)
    layouts = _narrow(equation, layouts)
    narrowed = _native.find_extents(inputs, [layout.shape for layout in layouts])
    distinct_shape = tuple(narrowed[label] for label in output)
    if distinct_shape == shape:
        return _bind(inputs, output, layouts, result)
    distinct = Layout.of_dense(dtype, distinct_shape, order)
    compute = _bind(inputs, output, layouts, distinct)
    # The kernels repeat a result along the axes where it has the extent 1.
    repeat = _bind([output], output, [distinct], result)
    return lambda tensors: repeat([compute(tensors)])


class Contraction:
    """An einsum for plain eager calls on tensors of given layouts.

    `order` lists the result's axes from the outermost in memory. By default, it is row-major.
    `gradient_strides` may give strides for each operand, whose order its gradient then has.
    """

    def __init__(
        self,
        equation: str,
        keys: Sequence[Key],
        dtype: torch.dtype,
        order: Labels | None,
        gradient_strides: Sequence[Shape | None] = (),
    ) -> None:
        self.layouts, self.order = [Layout(*key) for key in keys], order
        self.gradient_strides = dict(enumerate(gradient_strides))
        self.equation = _arguments.parse_numbered(
            equation, [layout.shape for layout in self.layouts]
        )
        self.compute = _plan_computation(self.equation, self.layouts, dtype, order)
        # An einsum stays whole if its steps would round to half precision.
        self.has_steps = len(keys) > 2 and dtype.itemsize > 2

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        if not needs_gradients(tensors):
            return self.compute(tensors)
        if not self.has_steps or len(self.steps) == 1:
            return _apply(self, *tensors)
        # Autograd then saves the intermediates, which each gradient would otherwise compute again.
        values = dict(enumerate(tensors))
        for number, (equation, operands) in enumerate(self.steps, len(tensors)):
            taken = [values.pop(operand) for operand in operands]
            strides = tuple(map(self.gradient_strides.get, operands))
            values[number] = contract(equation, taken, None if values else self.order, strides)
        return values.popitem()[1]

    @functools.cached_property
    def steps(self) -> list[tuple[str, list[int]]]:
        """Each step's equation and operands. Results are numbered after the einsum's operands."""
        terms, steps = list(self.equation.inputs), []
        planned = _arguments.drop_broadcast_axes(self.equation, [own.shape for own in self.layouts])
        for numbers, labels, *_ in _paths.find_plan(planned, _paths.OrderConstraints()).steps:
            terms.append(tuple(labels))
            steps.append((spell_equation([terms[n] for n in numbers], terms[-1]), numbers))
        return steps

    @functools.cached_property
    def gradients(self) -> list[tuple[str, Labels, Labels]]:
        """For each operand, the equation of its gradient, and that einsum's labels and order."""
        inputs, output, extents = self.equation
        gradients = []
        for index, (own, layout) in enumerate(zip(inputs, self.layouts, strict=True)):
            terms = (output, *inputs[:index], *inputs[index + 1 :])
            # Along an axis that was broadcast, the gradients are summed.
            kept = tuple(
                label
                for label, extent in dict(zip(own, layout.shape, strict=True)).items()
                if extent == extents[label] and any(label in term for term in terms)
            )
            # A gradient that is laid out like its operand passes back through views uncopied.
            natural = lay_out(layout.shape) if 0 in layout.strides else layout.strides
            strides = self.gradient_strides.get(index) or natural
            order = find_order([strides[own.index(label)] for label in kept])
            gradients.append((spell_equation(terms, kept), kept, order))
        return gradients

    def differentiate(self, index: int, tensors: Sequence[Tensor], outer: Tensor) -> Tensor:
        """An operand's gradient is the einsum of the others with the result's gradient."""
        equation, kept, order = self.gradients[index]
        others = [*tensors[:index], *tensors[index + 1 :]]
        if outer.dtype.is_complex:
            others = [other.conj() for other in others]
        if others:
            gradient = contract(equation, [outer, *others], order)
        else:
            gradient = outer.permute([self.equation.output.index(label) for label in kept])
        return spread(gradient, kept, self.equation.inputs[index], self.layouts[index].shape)


class _Einsum(torch.autograd.Function):
    """Only plain eager calls come here, so it needs no rules for forward mode or `vmap`."""

    @staticmethod
    def forward(context: Any, contraction: Contraction, *tensors: Tensor) -> Tensor:
        context.contraction = contraction
        context.set_materialize_grads(False)
        # An operand is saved only for the gradients of the others.
        needed = context.needs_input_grad[1:]
        if sum(needed) == 1:
            index = needed.index(True)
            context.save_for_backward(*tensors[:index], None, *tensors[index + 1 :])
        else:
            context.save_for_backward(*tensors)
        return contraction.compute(tensors)

    @staticmethod
    def backward(context: Any, outer: Tensor | None) -> tuple[Tensor | None, ...]:
        tensors, differentiate = context.saved_tensors, context.contraction.differentiate
        return None, *[
            differentiate(index, tensors, outer) if is_needed and outer is not None else None
            for index, is_needed in enumerate(context.needs_input_grad[1:])
        ]


_apply = _torch_kernels.get_apply(_Einsum)
_get_contraction = functools.lru_cache(maxsize=4096)(Contraction)


def contract(
    equation: str,
    tensors: Sequence[Tensor],
    order: Labels | None,
    gradient_strides: tuple[Shape | None, ...] = (),
) -> Tensor:
    """Computes a valid einsum, on the kernels unless a transform is active.

    A backward pass may be transformed even if its forward pass was not.
    """
    keys = _torch_kernels.describe(tensors)
    if keys is not None:
        return _get_contraction(equation, keys, tensors[0].dtype, order, gradient_strides)(tensors)
    if not is_dynamo_compiling() and any(map(is_legacy_batchedtensor, tensors)):
        # The `vmap` behind `is_grads_batched` has rules for the ops of an einsum, but none for it.
        return torch.ops.aten.einsum.default.decompose(equation, list(tensors))
    return torch_einsum(equation, *tensors)
