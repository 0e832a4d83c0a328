"""The rule of `numpy.pad`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .errors import JitError
from .memory import View, allocate
from .rules import Call, Operand, rule
from .values import INDEX, Value, concatenate, constant, iota, pointwise, where

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "sum"}
_MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", *_STATISTICS)


def _get_side(pairs: Value, rank: int, axis: int, side: int) -> Value:
    place = [range(axis, axis + 1), range(side, side + 1)]
    return pairs.broadcast((rank, 2)).slice(place).reshape([])


def _take_end(value: Value, axis: int, side: int, length: int) -> Value:
    start = side * (value.shape[axis] - length)
    return value.slice_axis(axis, start, start + length)


def _summarize(value: Value, axis: int, mode: str) -> Value:
    if mode != "mean":
        return value.reduce(_STATISTICS[mode], [axis], True)
    wide = np.promote_types(value.dtype, np.float32 if value.dtype.kind in "fc" else np.float64)
    mean = value.cast(wide).reduce("sum", [axis], True) / value.shape[axis]
    return pointwise("rint", mean) if value.dtype.kind in "iu" else mean


def _make_ramp(edge: Value, end: Value, axis: int, side: int, width: int) -> Value:
    """It rounds where `numpy.linspace` does, since integers take the floor of the result."""
    wide = np.promote_types(edge.dtype, np.float64)
    counts = constant(width - 1, INDEX) - iota(width) if side else iota(width)
    counts = counts.cast(wide).reshape([width, *[1] * (edge.ndim - axis - 1)])
    rise = edge.cast(wide) - end.cast(wide)
    is_any_level = pointwise("equal", rise, 0).reduce("sum", range(edge.ndim))
    ramp = where(is_any_level, counts / width * rise, counts * (rise / width)) + end.cast(wide)
    return pointwise("floor", ramp) if edge.dtype.kind in "iu" else ramp


def _pad_by_axes(value: Value, widths: Any, fill: Callable[[Value, int, int], Value]) -> Value:
    """`fill` takes the array so far, an axis and a side. Later axes fill the corners."""
    for axis, pair in enumerate(widths.tolist()):
        parts = [value]
        for side, width in enumerate(pair):
            if width:
                shape = (*value.shape[:axis], width, *value.shape[axis + 1 :])
                filler = fill(value, axis, side) if math.prod(shape) else constant(0, value.dtype)
                parts.insert(side * len(parts), filler.cast(value.dtype).broadcast(shape))
        value = concatenate(parts, axis) if any(pair) else value
    return value


@rule("pad")
def _translate_pad(
    call: Call,
    array: Operand,
    pad_width: Any,
    mode: Any = "constant",
    *,
    constant_values: Operand | None = None,
    end_values: Operand | None = None,
    stat_length: Any = None,
) -> Value | View:
    if mode not in _MODES or isinstance(pad_width, dict):
        raise JitError(f"it takes only sequences of widths, and the modes {', '.join(_MODES)}")
    if not array.ndim:
        return allocate(array.read(), dtype=call.dtype)
    widths = np.broadcast_to(pad_width, (array.ndim, 2))
    # The sample has NumPy check that the keywords suit the mode.
    options = {name: 0 for name in ("constant_values", "end_values") if name in call.options}
    options |= {} if stat_length is None else {"stat_length": stat_length}
    call.arguments, call.options = [array, np.minimum(widths, 1), mode], options
    value, given = array.read(call.dtype), constant_values or end_values
    given_type = np.promote_types(call.dtype, np.float64) if end_values else call.dtype
    ends = given.read(given_type) if given else constant(0, call.dtype)

    def fill(value: Value, axis: int, side: int) -> Value:
        if mode in _STATISTICS:
            length = value.shape[axis]
            if stat_length is not None:
                length = min(length, round(np.broadcast_to(stat_length, widths.shape)[axis, side]))
            return _summarize(_take_end(value, axis, side, length), axis, mode)
        end = _get_side(ends, value.ndim, axis, side)
        if mode == "constant":
            return end
        return _make_ramp(_take_end(value, axis, side, 1), end, axis, side, int(widths[axis, side]))

    if mode in _STATISTICS or mode == "linear_ramp" or ends.ndim:
        return _pad_by_axes(value, widths, fill)
    before, after = widths.T.tolist()
    shape = tuple(map(sum, zip(before, value.shape, after, strict=True)))
    inputs, attributes = ([value, ends], {}) if mode == "constant" else ([value], {"mode": mode})
    return Value("pad", inputs, shape, value.dtype, before=before, after=after, **attributes)
