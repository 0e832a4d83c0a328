"""How many threads calls may use."""

import operator

from . import _native

count: int = _native.default_threads()


def set_num_threads(n: int) -> None:
    """Lets each later call use at most `n` threads."""
    global count
    if not 1 <= operator.index(n) <= _native.max_threads:
        raise ValueError(f"the number of threads must be from 1 to {_native.max_threads}, not {n}")
    count = operator.index(n)


def get_num_threads() -> int:
    """By default `EINC_NUM_THREADS`, or else the cores that the process may use."""
    return count
