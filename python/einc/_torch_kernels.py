"""Einc's kernels on the memory and the threads of PyTorch."""

import ctypes
from collections.abc import Sequence

import torch
from torch import Tensor

from . import _native, _reduce
from ._arrays import Array, dtype_of
from ._einsum import einsum as _einsum


def _find_pool() -> int:
    """The address of the OpenMP entry that PyTorch's own kernels use, or 0 if it has none.

    Its idle threads spin for a while, so threads of our own would have to share their cores.
    """
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", 0)
    return ctypes.cast(entry, ctypes.c_void_p).value or 0


_POOL = _find_pool()


def _view_as_array(tensor: Tensor) -> Array:
    if tensor.dtype == torch.bfloat16:
        return _view_as_array(tensor.view(torch.int16)).view(dtype_of("bf16"))
    array: Array = tensor.numpy(force=True)
    return array


def einsum(equation: str, tensors: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
    """Takes tensors of one type, and the shape of the result."""
    result = torch.empty(shape, dtype=tensors[0].dtype, device="cpu")
    _native.borrow_threads(_POOL, torch.get_num_threads())
    try:
        _einsum(equation, *map(_view_as_array, tensors), out=_view_as_array(result))
    finally:
        _native.borrow_threads(0, 0)
    return result


def reduce(equation: str, tensor: Tensor, reduction: str, result: Tensor) -> Tensor:
    _native.borrow_threads(_POOL, torch.get_num_threads())
    try:
        _reduce.reduce_into(_view_as_array(result), equation, _view_as_array(tensor), reduction)
    finally:
        _native.borrow_threads(0, 0)
    return result
