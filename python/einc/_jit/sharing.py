"""Real arrays that share memory, or that may change while a function runs."""

import mmap

import numpy as np

from .._arrays import Array
from .errors import JitError

# A fingerprint holds a whole array of up to so many bytes, and so many elements of a larger one.
# Either takes a microsecond or two.
_FINGERPRINT_BYTES = 1 << 14
_FINGERPRINT_ELEMENTS = 32


def take_fingerprint(array: Array) -> bytes:
    if array.nbytes <= _FINGERPRINT_BYTES:
        return array.tobytes()
    return array.flat[:: (array.size - 1) // (_FINGERPRINT_ELEMENTS - 1)].tobytes()


def overlap(a: Array, b: Array) -> bool:
    is_possible = a is b or a.base is not None or b.base is not None
    return is_possible and np.may_share_memory(a, b) and np.shares_memory(a, b)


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
