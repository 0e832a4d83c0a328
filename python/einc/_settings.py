"""What all calls of a process share."""

import contextlib
import operator
from collections.abc import Iterator

from . import _native


def set_num_threads(n: int) -> None:
    """Lets each later call use at most `n` threads."""
    if not 1 <= operator.index(n) <= _native.max_threads:
        raise ValueError(f"the number of threads must be from 1 to {_native.max_threads}, not {n}")
    _native.set_num_threads(operator.index(n))


def get_num_threads() -> int:
    """By default `EINC_NUM_THREADS`, `OMP_NUM_THREADS`, or the cores that the process may use."""
    return _native.get_num_threads()


def set_compile_policy(name: str) -> None:
    """Chooses when einsums are compiled: in the "background", while they "wait", or "never"."""
    if not isinstance(name, str):
        raise TypeError(f"the compile policy must be a str, not {type(name).__name__}")
    _native.set_compile_policy(name)


def get_compile_policy() -> str:
    """By default `EINC_COMPILE`, or else "background"."""
    return _native.get_compile_policy()


@contextlib.contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """This thread's calls use at most `count` threads. With 0, the process's limit holds."""
    _native.borrow_threads(0, count)
    try:
        yield
    finally:
        _native.borrow_threads(0, 0)


@contextlib.contextmanager
def same_bits_anywhere() -> Iterator[None]:
    """This thread's einsums run on it alone and on the prebuilt kernels, whatever the settings."""
    before = _native.set_reproducible(True)
    try:
        with limit_threads(1):
            yield
    finally:
        _native.set_reproducible(before)
