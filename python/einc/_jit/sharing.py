"""Real arrays that share memory, or that may change while a function runs."""

import mmap
from typing import Any

import numpy as np

from .._arrays import Array
from .errors import JitError


def _find_mapping(array: Any) -> Any:
    """The `numpy.memmap` that an array is a view of, or None."""
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    return array if isinstance(array, np.memmap) else None


def _map_one_file_twice(a: Array, b: Array) -> bool:
    """Such arrays have the same elements at different addresses."""
    first, second = _find_mapping(a), _find_mapping(b)
    if first is None or second is None or first is second or first.filename != second.filename:
        return False
    return bool(-second.nbytes < second.offset - first.offset < first.nbytes)


def may_overlap(a: Array, b: Array) -> bool:
    if a is not b and a.flags.owndata and b.flags.owndata:
        return False
    return np.may_share_memory(a, b) or _map_one_file_twice(a, b)


def overlap(a: Array, b: Array) -> bool:
    if not may_overlap(a, b):
        return False
    if _map_one_file_twice(a, b):
        raise JitError("another argument maps the same part of its file; pass views of one mapping")
    return np.shares_memory(a, b)


def _list_addresses(array: Array) -> Array:
    addresses = np.array(array.ctypes.data)
    for extent, stride in zip(array.shape, array.strides, strict=True):
        addresses = addresses[..., None] + np.arange(extent) * stride
    return addresses.ravel()


def find_shared_elements(written: Array, other: Array) -> tuple[Array, Array]:
    """The row-major indices of each element that both have, in the first and in the second."""
    ours, theirs = _list_addresses(written), _list_addresses(other)
    if written.dtype != other.dtype or ((np.append(ours, theirs) - ours[0]) % other.itemsize).any():
        raise JitError("the array shares memory with another argument, but not whole elements")
    order = np.argsort(ours)
    nearest = order[np.searchsorted(ours, theirs, sorter=order).clip(max=len(ours) - 1)]
    (places,) = np.nonzero(ours[nearest] == theirs)
    return nearest[places], places


def is_frozen(array: Array) -> bool:
    """Whether the array and the one that owns its memory are read-only."""
    while not array.flags.writeable:
        if not isinstance(array.base, np.ndarray):
            return array.base is None or isinstance(array.base, bytes | mmap.mmap)
        array = array.base
    return False


def copy_distinct(array: Array) -> Array:
    """A copy with the same order of axes, in which what was broadcast still is."""
    if 0 not in array.strides:
        return array.copy("K")
    distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return np.broadcast_to(distinct.copy("K"), array.shape)


def have_same_bits(a: Array, b: Array) -> bool:
    if a.dtype.kind == "c":
        return have_same_bits(a.real, b.real) and have_same_bits(a.imag, b.imag)
    bits = f"u{a.itemsize}"
    return np.array_equal(a.view(bits), b.view(bits))
