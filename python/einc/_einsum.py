"""`einsum`, and the functions that make the package a backend for opt_einsum."""

import contextlib
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _arguments, _contraction, _threads
from ._arrays import ALIGNED_BYTES, Array, allocate, as_array
from ._kernels import Kernel

_MAX_PLANS = 2048


class _Plan:
    """All that a call decides from its subscripts, options and the layout of its operands."""

    def __init__(self, subscripts: str, arrays: Sequence[Array], order: Any, optimize: Any) -> None:
        equation = _arguments.parse(subscripts, [array.shape for array in arrays])
        self.axes = _arguments.order_axes(order, equation, arrays)
        stored = equation._replace(output=tuple(equation.output[axis] for axis in self.axes))
        self.shape = tuple(equation.extents[label] for label in equation.output)
        self.stored_shape = tuple(self.shape[axis] for axis in self.axes)
        self.dtype = arrays[0].dtype
        self.is_small = math.prod(self.shape) * self.dtype.itemsize < ALIGNED_BYTES
        self.inverse = None if self.axes == sorted(self.axes) else tuple(np.argsort(self.axes))
        path, max_elements = _arguments.read_optimize(optimize, len(arrays))
        self.kernel = Kernel(
            _contraction.describe(stored, arrays, path, max_elements), _threads.count
        )

    def __call__(self, arrays: tuple[Array, ...]) -> Any:
        result = (np.empty if self.is_small else allocate)(self.stored_shape, self.dtype)
        self.kernel.run(arrays, result)
        if self.inverse:
            return result.transpose(self.inverse)
        return result if self.shape else result[()]


_plans: dict[tuple[Any, ...], _Plan] = {}


def _get_plan(subscripts: str, arrays: Sequence[Array], order: Any, optimize: Any) -> _Plan:
    key = _get_key(subscripts, arrays, order, True if optimize is True else repr(optimize))
    plan = _plans.get(key)
    if plan is None:
        plan = _plans[key] = _Plan(subscripts, arrays, order, optimize)
        if len(_plans) > _MAX_PLANS:
            # Another thread may be at it too.
            with contextlib.suppress(KeyError, RuntimeError):
                del _plans[next(iter(_plans))]
    return plan


def _get_key(subscripts: str, arrays: Sequence[Any], order: Any, optimize: Any) -> tuple[Any, ...]:
    key: tuple[Any, ...] = (subscripts, order, optimize, _threads.count)
    for array in arrays:
        if type(array) is not np.ndarray:
            return ()
        key += (array.dtype, array.shape, array.strides)
    return key


def einsum(
    subscripts: Any = None,
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: Any = "safe",
    optimize: Any = True,
) -> Any:
    """`numpy.einsum`, on compiled kernels. The result is never a view of an operand.

    Operands may also be DLPack tensors on the CPU. The order of contractions is always optimized,
    unless `optimize` is an explicit path.
    """
    is_plain = out is None and dtype is None and casting == "safe" and optimize is True
    if is_plain and type(subscripts) is str:
        plan = _plans.get(_get_key(subscripts, operands, order, True))
        if plan is not None:
            return plan(operands)

    text, values = _arguments.split((subscripts, *operands))
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    arrays = tuple(_arguments.as_arrays(values, dtype, casting, out))
    if out is None:
        return _get_plan(text, arrays, order, optimize)(arrays)

    # With a named strategy or a path, NumPy assigns to `out` whatever its type.
    if isinstance(optimize, bool) and not np.can_cast(arrays[0].dtype, out.dtype, casting):
        raise TypeError(
            f"cannot cast the result from {arrays[0].dtype} to {out.dtype} by the rule {casting!r}"
        )
    is_transposed = out.flags.f_contiguous and not out.flags.c_contiguous
    plan = _get_plan(text, arrays, "F" if is_transposed else "C", optimize)
    if out.ndim != len(plan.shape) or np.broadcast_shapes(out.shape, plan.shape) != out.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {plan.shape}")
    stored = out.T if is_transposed else out
    fits = stored.flags.carray and (out.shape, out.dtype) == (plan.shape, plan.dtype)
    if fits and not any(np.may_share_memory(out, array) for array in arrays):
        plan.kernel.run(arrays, stored)
    else:
        np.copyto(out, plan(arrays), casting="unsafe")
    return out


def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    """`numpy.tensordot`, on compiled kernels."""
    a, b = as_array(a), as_array(b)
    if not np.iterable(axes):
        axes = (range(-operator.index(axes), 0), range(axes))
    of_a, of_b = axes
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    if [a.shape[axis] for axis in of_a] != [b.shape[axis] for axis in of_b]:
        raise ValueError(f"cannot sum axes {of_a} of shape {a.shape} with axes {of_b} of {b.shape}")
    left, right = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for axis_of_a, axis_of_b in zip(of_a, of_b, strict=True):
        right[axis_of_b] = axis_of_a
    # The implicit output has the labels that occur once, in their order.
    subscripts = f"{_contraction.spell(left)},{_contraction.spell(right)}"
    return np.asarray(einsum(subscripts, a, b, order="C"))


def transpose(a: Any, axes: Sequence[int] | None = None) -> Array:
    """A view, as opt_einsum takes after a `tensordot`."""
    return as_array(a).transpose(axes)
