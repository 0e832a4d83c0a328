"""Reductions of one array on Einc's kernels, with NumPy's types."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import Array


def choose_dtype(reduction: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    if reduction in ("any", "all"):
        return np.dtype(bool)
    if dtype.kind == "c" and reduction in ("max", "min", "prod"):
        raise TypeError(f"einc has no {reduction} of complex numbers")
    if reduction in ("sum", "prod") and dtype.kind in "biu":
        return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
    return dtype.newbyteorder("=")


def reduce_into(out: Array, equation: str, array: Array, reduction: str) -> None:
    """`reduction` is none of "sum" and "mean", which are einsums."""
    if array.size == 0:
        out[...] = reduction != "any"
    else:
        _native.reduce(equation, array, out, {"any": "max", "all": "min"}.get(reduction, reduction))
