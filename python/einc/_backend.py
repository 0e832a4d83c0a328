"""What opt_einsum and cotengra ask of a backend, beside `einsum`.

The last few serve cotengra's bookkeeping of slices and exponents. They are NumPy's own, since
Einc's results are NumPy arrays.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import abs, astype, log10, max, reshape, stack
from numpy import tensordot as _numpy_tensordot
from numpy.lib.array_utils import normalize_axis_tuple

from . import _arguments
from ._arrays import as_array, belong_to_numpy
from ._einsum import einsum

__all__ = ["abs", "astype", "log10", "max", "reshape", "stack", "tensordot", "transpose"]


@functools.lru_cache(1024)
def spell_tensordot(rank_a: int, rank_b: int, of_a: tuple[int, ...], of_b: tuple[int, ...]) -> str:
    left, right = list(range(rank_a)), list(range(rank_a, rank_a + rank_b))
    for axis_of_a, axis_of_b in zip(of_a, of_b, strict=True):
        right[axis_of_b] = axis_of_a
    # The implicit output has the labels that occur once, in their order.
    return f"{_arguments.spell(left)},{_arguments.spell(right)}"


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    """`numpy.tensordot`, on Einc's kernels."""
    if type(a) is not np.ndarray or type(b) is not np.ndarray:
        if belong_to_numpy((a, b)):
            return _numpy_tensordot(a, b, axes)
        a, b = as_array(a), as_array(b)
    if not np.iterable(axes):
        axes = (range(-operator.index(axes), 0), range(axes))
    of_a, of_b = axes
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    if [a.shape[axis] for axis in of_a] != [b.shape[axis] for axis in of_b]:
        raise ValueError(f"cannot sum axes {of_a} of shape {a.shape} with axes {of_b} of {b.shape}")
    return np.asarray(einsum(spell_tensordot(a.ndim, b.ndim, of_a, of_b), a, b, order="C"))


def transpose(a: Any, axes: Sequence[int] | None = None) -> Any:
    """A view, as opt_einsum takes after a `tensordot`."""
    return np.transpose(a if hasattr(a, "__array_function__") else as_array(a), axes)
