"""The rules of reductions and running sums."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._arguments import DType
from . import values
from .errors import JitError
from .rules import Call, Operand, rule
from .values import BOOL, INDEX, Value, constant, get_real_dtype, pointwise

# The compiler's reduction for each of NumPy's functions and ufuncs. On booleans, a sum is "any".
_REDUCTIONS = {
    **dict.fromkeys(["sum", "any", "add", "logical_or"], "sum"),
    **dict.fromkeys(["prod", "all", "multiply", "logical_and"], "prod"),
    **dict.fromkeys(["max", "amax", "maximum"], "max"),
    **dict.fromkeys(["min", "amin", "minimum"], "min"),
}
# The pointwise operation that each reduction repeats.
_STEPS = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_UFUNCS = ["add", "multiply", "maximum", "minimum", "logical_or", "logical_and"]


def _list_axes(axis: Any, rank: int) -> tuple[int, ...]:
    # NumPy lets a scalar be reduced along the axis 0 or -1.
    if axis is None or (rank == 0 and axis in (0, -1)):
        return tuple(range(rank))
    return normalize_axis_tuple(axis, rank)


def _reduce(
    call: Call, a: Operand, axis: Any, keepdims: bool, start: Operand | None, mask: Operand | None
) -> Value:
    name = _REDUCTIONS[getattr(call.function, "__self__", call.function).__name__]
    dtype = call.dtype
    value, axes = a.read(dtype), _list_axes(axis, a.ndim)
    initial = start.read(dtype) if start else None
    if mask:
        neutral = initial if initial and name in ("max", "min") else int(name == "prod")
        value = values.where(mask.read(BOOL).broadcast(a.shape), value, neutral)
    reduced = value.reduce(name, axes, keepdims)
    if initial is None:
        return reduced
    if any(a.shape[axis] == 0 for axis in axes):
        return initial.broadcast(reduced.shape)
    return pointwise(_STEPS[name], reduced, initial)


@rule("sum prod")
def _translate_sum(
    call: Call,
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand | None = None,
) -> Value:
    return _reduce(call, a, axis, keepdims, initial, where)


@rule("max amax min amin any all")
def _translate_extreme(
    call: Call,
    a: Operand,
    axis: Any = None,
    out: None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand | None = None,
) -> Value:
    return _reduce(call, a, axis, keepdims, initial, where)


@rule(*(f"{name}.reduce" for name in _UFUNCS))
def _translate_reduce(
    call: Call,
    array: Operand,
    axis: Any = 0,
    dtype: Any = None,
    out: None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand | None = None,
) -> Value:
    return _reduce(call, array, axis, keepdims, initial, where)


def _average(value: Value, axes: tuple[int, ...], keepdims: bool, excess: float = 0) -> Value:
    count = max(math.prod(value.shape[axis] for axis in axes) - excess, 0)
    return value.reduce("sum", axes, keepdims) / count


def _widen(dtype: DType) -> DType:
    """The type in which a mean of this type is summed."""
    if dtype.kind in "biu":
        raise JitError(f"a dtype of {dtype} is not supported")
    return np.promote_types(dtype, np.float32)


def _square_magnitude(value: Value) -> Value:
    if value.dtype.kind != "c":
        return pointwise("square", value)
    real, imaginary = (pointwise("square", pointwise(part, value)) for part in ("real", "imag"))
    return real + imaginary


@rule("mean")
def _translate_mean(
    call: Call,
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    keepdims: bool = False,
) -> Value:
    return _average(a.read(call.dtype).cast(_widen(call.dtype)), _list_axes(axis, a.ndim), keepdims)


@rule("var std")
def _translate_variance(
    call: Call,
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Value:
    if ddof and correction:
        raise ValueError("ddof and correction cannot both be given")
    # A sample may have too few elements for the degrees of freedom.
    call.arguments, call.options = [a, axis, dtype], {"keepdims": keepdims}
    wide = _widen(call.dtype)
    value = a.read(np.promote_types(wide, a.dtype) if a.dtype.kind in "fc" else wide)
    axes = _list_axes(axis, a.ndim)
    squares = _square_magnitude(value - _average(value, axes, True))
    variance = _average(squares, axes, keepdims, ddof or correction)
    return pointwise("sqrt", variance) if call.function is np.std else variance


@rule("argmax argmin")
def _translate_argmax(
    call: Call, a: Operand, axis: Any = None, out: None = None, *, keepdims: bool = False
) -> Value:
    rank = call.sample.ndim
    value = a.read().flatten() if axis is None or not a.ndim else a.read()
    axis = normalize_axis_index(axis or 0, value.ndim)
    before, after = value.shape[:axis], value.shape[axis + 1 :]
    name = call.function.__name__
    if a.dtype.kind == "c":
        is_extreme = pointwise("equal", value, value.reduce(name.removeprefix("arg"), [axis], True))
        name, value = "argmax", values.where(pointwise("isnan", value), True, is_extreme)
    found = Value(name, [value], before + after, INDEX, axis=axis)
    return found.reshape((*before, *[1] * (rank - found.ndim), *after))


def _accumulate(call: Call, name: str, a: Operand, axis: Any) -> Value:
    value = a.read(call.dtype).flatten() if axis is None or not a.ndim else a.read(call.dtype)
    axis = normalize_axis_index(axis or 0, value.ndim)
    return Value(name, [value], value.shape, value.dtype, axis=axis)


@rule("cumsum cumprod")
def _translate_cumsum(
    call: Call, a: Operand, axis: Any = None, dtype: Any = None, out: None = None
) -> Value:
    return _accumulate(call, call.function.__name__, a, axis)


@rule("add.accumulate multiply.accumulate logical_or.accumulate logical_and.accumulate")
def _translate_accumulate(
    call: Call, array: Operand, axis: Any = 0, dtype: Any = None, out: None = None
) -> Value:
    return _accumulate(call, "cum" + _REDUCTIONS[call.function.__self__.__name__], array, axis)


def _find_norm(value: Value, order: Any, axes: tuple[int, ...], keepdims: bool) -> Value:
    if order in (None, 2):
        return pointwise("sqrt", _square_magnitude(value).reduce("sum", axes, keepdims))
    sizes = pointwise("absolute", value)
    if order == 0:
        return pointwise("not_equal", sizes, 0).cast(sizes.dtype).reduce("sum", axes, keepdims)
    if order in (math.inf, -math.inf, 1):
        name = "sum" if order == 1 else "max" if order > 0 else "min"
        reduced = sizes.reduce(name, axes, keepdims)
        is_empty = any(value.shape[axis] == 0 for axis in axes)
        return constant(0, sizes.dtype).broadcast(reduced.shape) if is_empty else reduced
    total = pointwise("power", sizes, order).reduce("sum", axes, keepdims)
    return pointwise("power", total, 1 / order)


def _read_inexact(call: Call, x: Operand) -> Value:
    return x.read(x.dtype if get_real_dtype(x.dtype) == call.dtype else call.dtype)


@rule("linalg.vector_norm")
def _translate_vector_norm(
    call: Call, x: Operand, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2
) -> Value:
    return _find_norm(_read_inexact(call, x), ord, _list_axes(axis, x.ndim), keepdims)


@rule("linalg.norm")
def _translate_norm(
    call: Call, x: Operand, ord: Any = None, axis: Any = None, keepdims: bool = False
) -> Value:
    value, axes = _read_inexact(call, x), _list_axes(axis, x.ndim)
    if len(axes) != 2 or ord in (None, "fro", "f"):
        return _find_norm(value, None if isinstance(ord, str) else ord, axes, keepdims)
    if ord not in (1, -1, math.inf, -math.inf):
        raise JitError(f"the norm {ord!r} of a matrix needs its singular values")
    summed, compared = axes if abs(ord) == 1 else axes[::-1]
    sums = _find_norm(value, 1, (summed,), True)
    extreme = _find_norm(sums, math.copysign(math.inf, ord), (compared,), True)
    return extreme.reshape(value.reduce("sum", axes, keepdims).shape)
