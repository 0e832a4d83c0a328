"""Einc's kernels on the memory and the threads of PyTorch, and which calls may use them.

A plain eager call has dense tensors on the CPU, and nothing that traces, transforms or intercepts
it. Only such a call runs on the kernels. Any other is made of PyTorch's own ops, so that whatever
watches it sees those, and applies its own rules to them.
"""

import ctypes
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import (
    DispatchKey,
    DispatchKeySet,
    _are_functorch_transforms_active,
    _dispatch_keys,
    _get_deterministic_algorithms,
    _is_any_autocast_enabled,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._autograd import _top_saved_tensors_default_hooks
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from . import _native
from ._arrays import Shape
from ._patterns import Element
from ._placement import Placement
from ._strides import lay_out, may_overlap_itself


def _get_bits(*names: str) -> int:
    keys = (DispatchKeySet(getattr(DispatchKey, name)).raw_repr() for name in names)
    return functools.reduce(operator.or_, keys, 0)


# Each device, layout and wrapper of PyTorch marks a tensor with a key of the dispatcher. These are
# the only keys that a plain tensor may have, so any that PyTorch adds will keep off the kernels.
_LAZY_KEYS = _get_bits("Conjugate", "Negative")
_TENSOR_KEYS = _get_bits("CPU", "ADInplaceOrView", "AutogradCPU", "AutocastCPU") | _LAZY_KEYS
TENSOR_TYPES = (Tensor, torch.nn.Parameter)


_CPU = torch.device("cpu")
ELEMENT_NAMES = {
    torch.bool: "i1",
    torch.uint8: "ui8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.complex64: "complex<f32>",
    torch.complex128: "complex<f64>",
}
DTYPES = {name: dtype for dtype, name in ELEMENT_NAMES.items()}


def _find_pool() -> int:
    """The address of the OpenMP entry that PyTorch's own kernels use, or 0 if it has none.

    Its idle threads spin for a while, so threads of our own would have to share their cores.
    """
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", 0)
    return ctypes.cast(entry, ctypes.c_void_p).value or 0


_POOL = _find_pool()

# The fields of a `Layout`, as a plain tuple, which is quicker to make.
Key = tuple[bool, torch.dtype, Shape, Shape]
# A function of the operands, for one layout of each.
Computation = Callable[[Sequence[Tensor]], Tensor]


class Layout(NamedTuple):
    """All that a plan may depend on in a tensor."""

    # Whether the tensor is conjugated or negated only as it is read.
    is_lazy: bool
    dtype: torch.dtype
    shape: Shape
    strides: Shape

    @classmethod
    def of_dense(cls, dtype: torch.dtype, shape: Shape, order: Shape | None = None) -> "Layout":
        return cls(False, dtype, shape, lay_out(shape, 1, order))

    def get_byte_strides(self) -> Shape:
        """The strides that kernels see. They read a row-major copy of a lazy tensor."""
        strides = lay_out(self.shape) if self.is_lazy else self.strides
        return tuple(stride * self.dtype.itemsize for stride in strides)


def _is_checkpoint(pack: Callable[[Tensor], Any]) -> bool:
    """Whether a hook on saved tensors is that of `torch.utils.checkpoint`.

    That runs a call twice, perhaps only once under a mode, and both runs must save the same.
    """
    return getattr(pack, "__module__", None) == "torch.utils.checkpoint"


def is_eager() -> bool:
    """Whether this thread's calls run plainly, with no tracer or transform recording them."""
    return not (
        is_dynamo_compiling()
        or _is_torch_function_mode_enabled()
        or forward_ad._current_level >= 0
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or ((hooks := _top_saved_tensors_default_hooks(False)) and _is_checkpoint(hooks[0]))
    )


def describe(tensors: Sequence[Any]) -> tuple[Key, ...] | None:
    """The layouts of the operands of a plain eager call, or None for any other call."""
    if not is_eager():
        return None
    layouts = []
    for tensor in tensors:
        if type(tensor) not in TENSOR_TYPES:
            return None
        keys = _dispatch_keys(tensor).raw_repr()
        if keys & ~_TENSOR_KEYS:
            return None
        layouts.append((keys & _LAZY_KEYS != 0, tensor.dtype, tensor.shape, tensor.stride()))
    return tuple(layouts)


def get_autocast() -> torch.dtype | None:
    """The type that autocast lowers to on the CPU, if it is on."""
    is_on = _is_any_autocast_enabled() and torch.is_autocast_enabled("cpu")
    return torch.get_autocast_dtype("cpu") if is_on else None


def find_element(dtype: torch.dtype) -> Element | None:
    name = ELEMENT_NAMES.get(dtype)
    return Element(name, dtype.itemsize) if name else None


def _align(tensor: Tensor) -> Tensor:
    """A copy of the memory that a tensor spans."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    span = 1 + sum((extent - 1) * stride for extent, stride in steps)
    return tensor.as_strided((span if tensor.numel() else 0,), (1,)).clone()


def bind(einsum: _native.StridedEinsum, operands: Sequence[Layout], result: Layout) -> Computation:
    """The function that runs an einsum on tensors of these layouts. It records no gradients."""
    lazy = [operand.is_lazy for operand in operands]
    has_lazy, run = any(lazy), einsum.run_on_tensors
    _, dtype, shape, strides = result

    def compute(tensors: Sequence[Tensor]) -> Tensor:
        if has_lazy:
            tensors = [
                tensor.clone(memory_format=torch.contiguous_format) if is_lazy else tensor
                for tensor, is_lazy in zip(tensors, lazy, strict=True)
            ]
        result = torch.empty_strided(shape, strides, dtype=dtype, device=_CPU)
        threads, is_deterministic = torch.get_num_threads(), _get_deterministic_algorithms()
        if not run(tensors, result, _POOL, threads, is_deterministic):
            run([_align(tensor) for tensor in tensors], result, _POOL, threads, is_deterministic)
        return result

    return compute


def _allocate(shape: Shape, strides: Shape, dtype: torch.dtype) -> Tensor:
    return torch.empty_strided(shape, strides, dtype=dtype, device=_CPU)


# PyTorch's own compiled code allocates by this function, which passes by the dispatcher.
allocate = getattr(torch._C._dynamo.guards, "_empty_strided_cpu", _allocate)


def conform(place: Placement, value: Any) -> Tensor:
    """An aligned copy of a tensor or number, which is not lazy and has the expected strides."""
    if not isinstance(value, Tensor):
        value = torch.tensor(value, dtype=place.dtype, device=_CPU)
    if not value.is_cpu:
        raise TypeError(f"argument {place.position} must be on the CPU, not on {value.device}")
    place.check(value.dtype, tuple(value.shape), value.stride())
    value = value.detach()
    if value._is_zerotensor():
        zeros = torch.zeros(place.get_span()[1], dtype=place.dtype, device=_CPU)
        return zeros.as_strided(place.shape, place.strides)
    if value.numel() and not value.data_ptr():
        raise RuntimeError("the data of a tensor is not allocated")
    if may_overlap_itself(place.shape, place.strides):
        return _align(value).as_strided(place.shape, place.strides)
    return _allocate(place.shape, place.strides, place.dtype).copy_(value)


def on_own_threads(bound: _native.BoundFunction) -> Callable[[Sequence[Any]], tuple[Tensor, ...]]:
    """The function that runs a compiled program on tensors, and on PyTorch's threads."""
    run = bound.run_on_tensors
    return lambda values: run(
        values, _POOL, torch.get_num_threads(), _get_deterministic_algorithms()
    )


def get_apply(function: type[Any]) -> Callable[..., Tensor]:
    """The `apply` of an `autograd.Function`, less its search for transforms, which takes long."""
    apply: Callable[..., Tensor] = super(torch.autograd.Function, function).apply
    return apply


_library = torch.library.Library("einc", "FRAGMENT")


def define_operator(schema: str, function: Callable[..., Tensor]) -> None:
    """Defines an operator that every transform replaces by the ops that `function` calls."""
    name = _library.define(schema)
    # `vmap` takes an operator for a primitive unless it has a kernel for that transform's key.
    for key in ("CompositeImplicitAutograd", "FuncTorchBatched"):
        _library.impl(name, function, key)
