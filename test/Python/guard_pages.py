"""Arrays beside a page that cannot be touched."""

import ctypes
import mmap

import numpy as np

_libc = ctypes.CDLL(None)


def guarded(array, at_end=True):
    """A copy that ends, or starts, where such a page is."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + size):
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert _libc.mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    start = mmap.PAGESIZE + (size - array.nbytes if at_end else 0)
    copy = np.ndarray(array.shape, array.dtype, memory, start)
    copy[...] = array
    return copy
