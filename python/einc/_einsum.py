"""`einsum`, and the functions that make the package a backend for opt_einsum."""

import functools
import operator
from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _arguments, _native
from ._arrays import Array, as_array, make_usable

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_run = _native.einsum


def einsum(
    subscripts: Any = None,
    *operands: Any,
    out: Array | None = None,
    dtype: "DTypeLike | None" = None,
    order: str | None = "K",
    casting: Any = "safe",
    optimize: Any = True,
    alpha: complex = 1,
    beta: complex = 0,
) -> Any:
    """`numpy.einsum`, on Einc's kernels. The result is never a view of an operand.

    It stores `alpha * einsum + beta * out`. With a `beta` of 0, what `out` holds does not matter.
    Operands may also be DLPack tensors on the CPU. The order of contractions is always optimized,
    unless `optimize` is an explicit path.
    """
    if dtype is None and casting == "safe" and (optimize is True or optimize is False):
        result = _run(subscripts, operands, out, None, order, alpha, beta, None, inf)
        if result is not NotImplemented:
            return result

    text, values = _arguments.split((subscripts, *operands))
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    arrays = [as_array(value) for value in values]
    computed = _arguments.choose_dtype(arrays, dtype, casting, out)
    usable = tuple(make_usable(array, computed) for array in arrays)
    options = (
        _arguments.read_order(order),
        alpha,
        beta,
        *_arguments.read_optimize(optimize, len(arrays)),
    )
    if out is None:
        return _run(text, usable, None, computed, *options)

    # With a named strategy or a path, NumPy assigns to `out` whatever its type.
    if isinstance(optimize, bool) and not np.can_cast(computed, out.dtype, casting):
        raise TypeError(
            f"cannot cast the result from {computed} to {out.dtype} by the rule {casting!r}"
        )
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if _native.is_usable(out):
        return _run(text, usable, out, computed, *options)
    stand_in = out.astype(computed) if beta else np.empty(out.shape, computed)
    np.copyto(out, _run(text, usable, stand_in, computed, *options), casting="unsafe")
    return out


@functools.lru_cache(1024)
def _spell_tensordot(rank_a: int, rank_b: int, of_a: tuple[int, ...], of_b: tuple[int, ...]) -> str:
    left, right = list(range(rank_a)), list(range(rank_a, rank_a + rank_b))
    for axis_of_a, axis_of_b in zip(of_a, of_b, strict=True):
        right[axis_of_b] = axis_of_a
    # The implicit output has the labels that occur once, in their order.
    return f"{_arguments.spell(left)},{_arguments.spell(right)}"


def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    """`numpy.tensordot`, on Einc's kernels."""
    a, b = as_array(a), as_array(b)
    if not np.iterable(axes):
        axes = (range(-operator.index(axes), 0), range(axes))
    of_a, of_b = axes
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    if [a.shape[axis] for axis in of_a] != [b.shape[axis] for axis in of_b]:
        raise ValueError(f"cannot sum axes {of_a} of shape {a.shape} with axes {of_b} of {b.shape}")
    return np.asarray(einsum(_spell_tensordot(a.ndim, b.ndim, of_a, of_b), a, b, order="C"))


def transpose(a: Any, axes: Sequence[int] | None = None) -> Array:
    """A view, as opt_einsum takes after a `tensordot`."""
    return as_array(a).transpose(axes)
