"""The faults that only a running program finds, as the types that NumPy and PyTorch raise.

Compiled code reports nothing but a message. Each type is an `einc.Error`, and so a `ValueError`.
"""

import re

from ._native import Error

# The messages of checks that need another type than `ValueError`.
NO_WEIGHT = "the weights sum to zero"
FLOAT_TOO_LARGE = "the float does not fit in"
_INDEX_OUT_OF_RANGE = re.compile(r"error: .*index \S+ is out of range for extent")


class IndexFault(Error, IndexError):
    pass


class OverflowFault(Error, OverflowError):
    pass


class ZeroDivisionFault(Error, ZeroDivisionError):
    pass


class TensorFault(Error, RuntimeError):
    pass


class TensorIndexFault(TensorFault, IndexError):
    """Some of PyTorch's lookups raise the one type, and some the other."""


def classify_for_numpy(error: Error) -> Error:
    if _INDEX_OUT_OF_RANGE.search(message := str(error)):
        return IndexFault(message)
    if f"check: {NO_WEIGHT}" in message:
        return ZeroDivisionFault(message)
    return OverflowFault(message) if f"check: {FLOAT_TOO_LARGE}" in message else error


def classify_for_torch(error: Error) -> Error:
    message = str(error)
    return (
        TensorIndexFault(message) if _INDEX_OUT_OF_RANGE.search(message) else TensorFault(message)
    )
