"""The rules of functions that fill, join or repeat arrays."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .rules import Call, Operand, rule, strip_leading_ones
from .values import INDEX, Value, concatenate, constant


def _fill(
    call: Call, a: Operand, filler: Operand | int, dtype: Any, order: Any, shape: Any
) -> Value:
    extents = a.shape if shape is None else np.broadcast_to(0, shape).shape
    small = [min(extent, 2) for extent in extents]
    call.sample = np.empty_like(a.make_sample(), dtype, order, shape=small)
    if isinstance(filler, int):
        return constant(filler, call.dtype).broadcast(extents)
    with np.errstate(all="ignore"):
        np.full_like(call.sample, filler.make_sample() if not filler.ndim else 0)
    return strip_leading_ones(filler.read(call.dtype), extents).broadcast(extents)


@rule("zeros_like ones_like empty_like")
def _translate_zeros(
    call: Call,
    a: Operand,
    dtype: Any = None,
    order: Any = "K",
    subok: Any = True,
    shape: Any = None,
) -> Value:
    return _fill(call, a, int(call.function is np.ones_like), dtype, order, shape)


@rule("full_like")
def _translate_full(
    call: Call,
    a: Operand,
    fill_value: Operand,
    dtype: Any = None,
    order: Any = "K",
    subok: Any = True,
    shape: Any = None,
) -> Value:
    return _fill(call, a, fill_value, dtype, order, shape)


@rule("concatenate")
def _translate_concatenate(
    call: Call,
    arrays: list[Operand],
    /,
    axis: Any = 0,
    out: None = None,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Value:
    parts = [array.read(call.dtype) for array in arrays]
    if axis is None:
        return concatenate([part.flatten() for part in parts], 0)
    return concatenate(parts, normalize_axis_index(axis, parts[0].ndim))


@rule("roll")
def _translate_roll(call: Call, a: Operand, shift: Any, axis: Any = None) -> Value:
    value = a.read(call.dtype).flatten() if axis is None else a.read(call.dtype)
    axes = normalize_axis_tuple(0 if axis is None else axis, value.ndim, allow_duplicate=True)
    for distance, own in np.broadcast(shift, axes):
        own, extent = int(own), value.shape[own]
        if cut := -int(distance) % max(extent, 1):
            parts = [value.slice_axis(own, cut, extent), value.slice_axis(own, 0, cut)]
            value = concatenate(parts, own)
    return value.reshape(a.shape)


@rule("tile")
def _translate_tile(call: Call, A: Operand, reps: Any) -> Value:
    counts = np.ravel(reps).tolist()
    call.arguments, call.options = [A, [min(count, 2) for count in counts]], {}
    rank = call.sample.ndim
    counts, shape = [1] * (rank - len(counts)) + counts, (1,) * (rank - A.ndim) + A.shape
    pairs = list(zip(counts, shape, strict=True))
    spread = A.read().reshape(n for extent in shape for n in (1, extent))
    return spread.broadcast(sum(pairs, ())).reshape(count * extent for count, extent in pairs)


@rule("repeat")
def _translate_repeat(call: Call, a: Operand, repeats: Any, axis: Any = None) -> Value:
    call.arguments, call.options = [a, min(np.min(repeats, initial=1), 1), axis], {}
    value = a.read(call.dtype).flatten() if axis is None or not a.ndim else a.read(call.dtype)
    axis = normalize_axis_index(axis or 0, value.ndim)
    before, extent, after = value.shape[:axis], value.shape[axis], value.shape[axis + 1 :]
    if np.size(repeats) != 1:
        return value.lookup(axis, [constant(np.repeat(np.arange(extent), repeats), INDEX)])
    count = int(np.ravel(repeats)[0])
    spread = value.reshape([*before, extent, 1, *after]).broadcast((*before, extent, count, *after))
    return spread.reshape([*before, extent * count, *after])
