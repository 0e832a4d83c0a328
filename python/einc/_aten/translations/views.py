"""Ops that move elements: views, copies, and updates of slices."""

import functools
import itertools
import math
from typing import Any

import sympy

from ..metadata import Size, require
from ..terms import Term
from .table import Call, translates

translates("alias detach clone lift_fresh_copy _to_copy prims::convert_element_type")(
    lambda call, x, *_: x
)
translates("view _unsafe_view unsqueeze squeeze squeeze.dim squeeze.dims")(
    lambda call, x, *_: x.reshape(call.shape)
)
translates("expand")(lambda call, x, *_: x.broadcast(call.shape))
translates("copy")(lambda call, old, new, *_: call.fill(new))
translates("permute")(lambda call, x, axes: x.transpose([x.resolve(axis) for axis in axes]))
translates("t")(lambda call, x: x.transpose(range(x.rank)[::-1]))


@translates("transpose.int")
def _swap(call: Call, x: Term, first: int, second: int) -> Term:
    partners = {x.resolve(first): x.resolve(second), x.resolve(second): x.resolve(first)}
    return x.transpose([partners.get(axis, axis) for axis in range(x.rank)])


@translates("flip")
def _flip(call: Call, x: Term, axes: list[int]) -> Term:
    return x.apply("flip", axes=[x.resolve(axis) for axis in axes]) if x.rank else x


def replace(items: list[Any], axis: int, *new: Any) -> list[Any]:
    return [*items[:axis], *new, *items[axis + 1 :]]


def _find_start(index: Size | None, extent: Size, count: Size = 1) -> Size:
    """Where a slice of `count` elements starts, whose index may count from the end."""
    if index is None or count == 0:
        return 0
    if isinstance(index, int) and isinstance(extent, int):
        return index if index >= 0 else max(index + extent, 0)
    if sympy.sympify(index).is_nonnegative:
        return index
    is_negative = sympy.Min(sympy.Max(-index, 0), 1)
    return sympy.Max(index + is_negative * extent, 0)


def _describe_slice(shape: list[Size], axis: int, start: Size, step: Size = 1) -> dict[str, Any]:
    """The attributes of a slice that has `shape`, and is whole but for one axis."""
    require(isinstance(step, int), "a step is not constant")
    starts, steps = replace([0] * len(shape), axis, start), replace([1] * len(shape), axis, step)
    return {"starts": starts, "shape": shape, "steps": steps}


def take(x: Term, axis: int, start: Size, count: Size, step: Size = 1) -> Term:
    shape = replace(x.shape, axis, count)
    if shape == x.shape:
        return x
    return x.apply("slice", **_describe_slice(shape, axis, start, step)).with_shape(shape)


@translates("slice.Tensor")
def _slice(call: Call, x: Term, axis: int, start: Size, end: Size, step: Size) -> Term:
    count = call.shape[axis]
    return take(x, x.resolve(axis), _find_start(start, x.shape[axis], count), count, step)


@translates("select.int")
def _select(call: Call, x: Term, axis: int, index: Size) -> Term:
    return take(x, x.resolve(axis), _find_start(index, x.shape[axis]), 1).reshape(call.shape)


@translates("split.Tensor split_with_sizes unsafe_split.Tensor")
def _split(call: Call, x: Term, sizes: Any, axis: int) -> list[Term]:
    counts = [shape[axis] for shape in call.shapes]
    starts = itertools.accumulate(counts, initial=0)
    return [take(x, x.resolve(axis), start, n) for n, start in zip(counts, starts, strict=False)]


@translates("unbind.int")
def _unbind(call: Call, x: Term, axis: int) -> list[Term]:
    return [_select(call, x, axis, index) for index in range(len(call.shapes))]


@translates("slice_scatter")
def _update(call: Call, x: Term, part: Term, axis: int, start: Size, end: Size, step: Size) -> Term:
    if part.shape == x.shape:
        return part
    start = _find_start(start, x.shape[axis], part.shape[axis])
    return x.apply("update", part, **_describe_slice(part.shape, x.resolve(axis), start, step))


@translates("select_scatter")
def _update_one(call: Call, x: Term, part: Term, axis: int, index: Size) -> Term:
    return _update(call, x, part.reshape(replace(x.shape, x.resolve(axis), 1)), axis, index, 0, 1)


@translates("slice_backward")
def _surround(
    call: Call, part: Term, shape: Any, axis: int, start: Size, end: Size, step: Size
) -> Term:
    if step != 1 or part.shape == call.shape:
        return _update(call, call.fill(0), part, axis, start, end, step)
    axis, zeros = part.resolve(axis), [0] * part.rank
    before = _find_start(start, call.shape[axis], part.shape[axis])
    after = call.shape[axis] - part.shape[axis] - before
    return part.apply(
        "pad", 0, before=replace(zeros, axis, before), after=replace(zeros, axis, after)
    )


@translates("select_backward")
def _surround_one(call: Call, part: Term, shape: Any, axis: int, index: Size) -> Term:
    part = part.reshape(replace(call.shape, axis % len(call.shape), 1))
    return _surround(call, part, shape, axis, index, None, 1)


@translates("diagonal")
def _diagonal(call: Call, x: Term, offset: int, first: int, second: int) -> Term:
    require(isinstance(offset, int), "an offset is not constant")
    first, second, count = x.resolve(first), x.resolve(second), call.shape[-1]
    x = take(take(x, first, max(-offset, 0), count), second, max(offset, 0), count)
    return x.apply("diagonal", first=first, second=second)


@translates("unfold")
def _unfold(call: Call, x: Term, axis: int, size: Size, step: Size) -> Term:
    strides = [math.prod(x.shape[own + 1 :]) for own in range(x.rank)]
    along = strides[axis] if x.rank else 1
    strides = replace(strides, x.resolve(axis), along * step) if x.rank else []
    return x.apply("strided", shape=call.shape, strides=[*strides, along], offset=0)


@translates("cat")
def _concatenate(call: Call, parts: list[Term], axis: int) -> Term:
    # PyTorch skips an empty vector, whatever the rank of the others.
    parts = [call.convert(part) for part in parts if 0 not in part.shape]
    if len(parts) == 1:
        return parts[0]
    return parts[0].apply("concatenate", *parts[1:], axis=axis % len(call.shape))


@translates("repeat")
def _repeat(call: Call, x: Term, counts: list[Size]) -> Term:
    shape = [1] * (len(counts) - x.rank) + x.shape
    spaced = x.reshape([own for extent in shape for own in (1, extent)])
    tiled = spaced.broadcast([own for pair in zip(counts, shape, strict=True) for own in pair])
    return tiled.reshape(call.shape)


def _pad(call: Call, x: Term, widths: list[Size], *filler: Any, **mode: str) -> Term:
    """PyTorch lists a pair of widths for each of the last axes, from the very last."""
    is_widened = all(sympy.sympify(width).is_nonnegative for width in widths)
    require(filler or is_widened, "it crops the elements that it repeats")
    widths = [*widths, *[0] * (2 * x.rank - len(widths))]
    return x.apply("pad", *filler, before=widths[-2::-2], after=widths[::-2], **mode)


translates("constant_pad_nd")(_pad)
for _kind, _mode in ("reflection", "reflect"), ("replication", "edge"):
    for _rank in 1, 2, 3:
        translates(f"{_kind}_pad{_rank}d")(functools.partial(_pad, mode=_mode))


@translates("view_as_complex")
def _join_parts(call: Call, x: Term) -> Term:
    parts = [_select(call, x, -1, index) for index in (0, 1)]
    return call.writer.add("complex", call.dtype, *parts)


@translates("view_as_real")
def _separate_parts(call: Call, x: Term) -> Term:
    column = x.reshape([*x.shape, 1])
    real, imaginary = (call.writer.add(name, call.dtype, column) for name in ("real", "imag"))
    return real.apply("concatenate", imaginary, axis=x.rank)
