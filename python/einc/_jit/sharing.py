"""Real arrays that share memory, or that may change while a function runs."""

import mmap

import numpy as np

from .._arrays import Array
from .errors import JitError


def may_overlap(a: Array, b: Array) -> bool:
    return (a is b or a.base is not None or b.base is not None) and np.may_share_memory(a, b)


def overlap(a: Array, b: Array) -> bool:
    return may_overlap(a, b) and np.shares_memory(a, b)


def is_borrowed(array: Array) -> bool:
    """Whether its memory belongs to something that is no array, such as a tensor or a file."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return not array.flags.owndata


def may_overlap_itself(array: Array) -> bool:
    if array.flags.forc:
        return False
    span = array.itemsize
    for stride, extent in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if extent > 1 and stride < span:
            return True
        span += stride * (extent - 1)
    return False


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
