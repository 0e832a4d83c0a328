"""The rules of functions that give views, or copies where NumPy's cannot."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from .. import _arguments
from .._arguments import DType
from .._arrays import Shape
from .._strides import find_order
from .errors import JitError
from .memory import Link, View, allocate
from .rules import Call, Operand, named_rule, rule
from .values import Value, concatenate, constant, get_real_dtype, name_element, pointwise


def as_array(a: Operand) -> View:
    """A scalar cannot be written, so its views are those of a copy."""
    return allocate(a.read()) if a.view.is_scalar else a.view


def _run_on_blank(call: Call) -> Any:
    return call.run(lambda operand: operand.make_blank())


@rule("transpose")
def _translate_transpose(call: Call, a: Operand, axes: Any = None) -> View:
    # The strides of this probe show where each axis goes.
    probe = as_strided(np.zeros(1, np.int8), [1] * a.ndim, range(a.ndim))
    axes = call.run(lambda _: probe).strides
    return a.view if a.view.is_scalar else a.view.transpose(axes)


@rule("swapaxes")
def _translate_swapaxes(call: Call, a: Operand, axis1: int, axis2: int) -> View:
    return _translate_transpose(call, a)


@rule("matrix_transpose linalg.matrix_transpose")
def _translate_matrix_transpose(call: Call, x: Operand, /) -> View:
    return _translate_transpose(call, x)


def _reverse_axes(view: View) -> View:
    return view.transpose(range(view.ndim)[::-1])


def _reshape(call: Call, view: View, shape: Shape, copy: bool | None) -> View:
    """Reshapes in row-major order. `copy` means what it means to NumPy."""
    if reshaped := not copy and view.reshape(shape):
        return reshaped
    if copy is False:
        raise ValueError("this reshape cannot avoid a copy")
    return allocate(call.memory.read(view).reshape(shape), dtype=view.dtype)


def _resolve_order(view: View, order: Any) -> str:
    letter = "C" if order is None else _arguments.read_order(order)
    if letter == "A":
        return "F" if view.is_contiguous("F") and not view.is_contiguous() else "C"
    return letter


@rule("reshape")
def _translate_reshape(
    call: Call,
    a: Operand,
    shape: Any = None,
    order: Any = "C",
    *,
    newshape: Any = None,
    copy: bool | None = None,
) -> View:
    blank = a.make_blank().reshape(newshape if shape is None else shape, order=order)
    if isinstance(blank, np.generic):
        return a.view
    view = as_array(a)
    if _resolve_order(view, order) == "C":
        return _reshape(call, view, blank.shape, copy)
    return _reverse_axes(_reshape(call, _reverse_axes(view), blank.shape[::-1], copy))


@rule("squeeze expand_dims")
def _translate_squeeze(call: Call, a: Operand, axis: Any = None) -> View:
    blank = _run_on_blank(call)
    if call.function is np.squeeze and blank.shape == a.shape:
        return a.view
    return _reshape(call, as_array(a), blank.shape, False)


@rule("ravel", np.ndarray.flatten)
def _translate_ravel(call: Call, a: Operand, order: Any = "C") -> View:
    view = as_array(a)
    match _resolve_order(view, order):
        case "F":
            view = _reverse_axes(view)
        case "K":
            if any(n > 1 and not step for n, step in zip(view.shape, view.strides, strict=True)):
                raise JitError("the order 'K' is not supported for an array that is broadcast")
            view = view.transpose(find_order(view.strides))
    must_copy = call.function is not np.ravel or not view.is_contiguous()
    return _reshape(call, view, (view.size,), must_copy)


@rule("broadcast_to")
def _translate_broadcast(call: Call, array: Operand, shape: Any, subok: bool = False) -> View:
    return as_array(array).broadcast(_run_on_blank(call).shape)


@rule("diagonal")
def _translate_diagonal(
    call: Call, a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1
) -> View:
    count = _run_on_blank(call).shape[-1]
    pair = normalize_axis_tuple((axis1, axis2), a.ndim)
    rest = [axis for axis in range(a.ndim) if axis not in pair]
    square = [slice(start, start + count) for start in (max(-offset, 0), max(offset, 0))]
    view = a.view.transpose([*rest, *pair]).index([slice(None)] * len(rest) + square)
    return view.diagonal(is_writable=False)


@rule("real imag")
def _translate_part(call: Call, val: Operand) -> Value | View:
    name = call.function.__name__
    if val.dtype.kind == "c":
        part = val.view.take_part(name)
        return call.memory.read(part) if val.view.is_scalar else part
    if name == "real":
        return val.view
    zeros = call.allocate(constant(0, val.dtype).broadcast(val.shape))
    zeros.is_writable = False
    return zeros


@rule(sliding_window_view)
def _translate_windows(call: Call, x: Operand, window_shape: Any, axis: Any = None) -> View:
    shape = _run_on_blank(call).shape
    slid = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    axes = [*range(x.ndim), *slid]
    steps = [math.prod(x.shape[axis + 1 :]) for axis in axes]
    link = Link(
        as_array(x),
        lambda whole: Value(
            "strided", [whole], shape, x.dtype, shape=shape, strides=steps, offset=0
        ),
        None,
        lambda array: sliding_window_view(array, window_shape, axis),
    )
    return View(shape, x.dtype, tuple(x.view.strides[axis] for axis in axes), link)


@named_rule("ndarray.astype", lambda a, *rest: a.astype(*rest))
def convert(
    call: Call, a: Operand, dtype: Any, order: Any, casting: Any, subok: Any, copy: Any
) -> Value | View:
    letter = _arguments.read_order(order)
    orders = {"K": "", "A": "CF"}.get(letter, letter)
    is_laid_out = not orders or any(map(a.view.is_contiguous, orders))
    return a.view if call.dtype == a.dtype and is_laid_out and not copy else a.read(call.dtype)


@rule("copy")
def _translate_copy(call: Call, a: Operand, order: Any = "K", subok: bool = False) -> Value:
    return a.read()


def _read_bits_as(value: Value, dtype: DType) -> Value:
    """The same bytes as other elements, along the last axis. The low byte comes first."""
    old = value.dtype
    if name_element(old) == name_element(dtype) or (
        old.itemsize == dtype.itemsize and "c" not in old.kind + dtype.kind
    ):
        return value.bitcast(dtype)
    *outer, last = value.shape or (1,)
    shape = (*outer, last * old.itemsize // dtype.itemsize) if value.ndim else ()
    if old.kind == "c":
        parts = [pointwise(name, value).reshape([*outer, last, 1]) for name in ("real", "imag")]
        reals = concatenate(parts, len(outer) + 1).reshape([*outer, 2 * last])
        return _read_bits_as(reals, dtype).reshape(shape)
    if dtype.kind == "c":
        reals = _read_bits_as(value.reshape([*outer, last]), get_real_dtype(dtype))
        pairs = reals.reshape([*outer, reals.shape[-1] // 2, 2])
        parts = [pairs.slice_axis(reals.ndim, n, n + 1) for n in (0, 1)]
        return pointwise("complex", *parts).reshape(shape)
    source, target = (np.dtype(f"u{own.itemsize}") for own in (old, dtype))
    narrow, wide = sorted([source, target], key=lambda own: own.itemsize)
    shifts = constant(range(0, 8 * wide.itemsize, 8 * narrow.itemsize), wide)
    words = value.bitcast(source).cast(wide)
    if source is wide:
        words = pointwise("right_shift", words.reshape([*value.shape, 1]), shifts)
    else:
        words = pointwise("left_shift", words.reshape([*shape, *shifts.shape]), shifts)
        words = words.reduce("sum", [value.ndim])
    return words.cast(target).reshape(shape).bitcast(dtype)


@named_rule("ndarray.view")
def reinterpret(call: Call, a: Operand, dtype: Any) -> View:
    if isinstance(dtype, type) and issubclass(dtype, np.ndarray):
        raise JitError("a view as another class is not supported")
    old, new = a.dtype, a.dtype if dtype is None else np.dtype(dtype)
    if old != new and not ({old.kind, new.kind} <= set("iufc") and old.isnative and new.isnative):
        raise JitError(f"a view of {old} as {new} is not supported")
    name_element(new)
    shape, strides = a.shape, a.view.strides
    if old.itemsize != new.itemsize:
        if not a.ndim or (shape[-1] != 1 and a.view.size and strides[-1] != old.itemsize):
            raise ValueError("to change the item size, there must be a contiguous last axis")
        extent, rest = divmod(shape[-1] * old.itemsize, new.itemsize)
        if rest:
            raise ValueError(f"the last axis, {shape[-1]} of {old}, holds no whole number of {new}")
        shape, strides = (*shape[:-1], extent), (*strides[:-1], new.itemsize)
    link = Link(
        a.view,
        lambda whole: _read_bits_as(whole, new),
        lambda _, part: _read_bits_as(part, old),
        lambda array: array.view(new),
    )
    view = View(shape, new, strides, link)
    return allocate(call.memory.read(view), is_scalar=True) if a.view.is_scalar else view
