"""Ops that read or write at indices which are tensors.

Only `index` and `index_put` count a negative index from the end.
"""

from typing import Any

import torch

from ..metadata import require
from ..terms import Term
from .pointwise import scale
from .table import Call, translates

_COMBINATIONS = {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}


def _raise_rank(x: Term) -> Term:
    """These ops take a tensor of rank 0 for a vector."""
    return x.reshape(x.shape or [1])


def _look_up(name: str, call: Call, x: Term, axis: int, indices: Term) -> Term:
    inputs = _raise_rank(x), _raise_rank(indices)
    found = call.writer.add(name, x.dtype, *inputs, axis=x.resolve(axis), from_end=False)
    return found if x.rank and indices.rank else found.reshape(call.shape)


translates("embedding")(lambda call, table, ids, *_: _look_up("lookup", call, table, 0, ids))
translates("index_select")(lambda *given: _look_up("lookup", *given))
translates("gather")(lambda *given: _look_up("lookup_along", *given[:4]))


def _write(
    name: str, x: Term, axis: int, indices: Term, updates: Term, combine: str = "set"
) -> Term:
    if 0 in indices.shape:
        return x
    inputs = _raise_rank(x), x.lift(updates), _raise_rank(indices)
    attributes = {"axis": x.resolve(axis), "combine": combine, "from_end": False}
    return x.writer.add(name, x.dtype, *inputs, **attributes).reshape(x.shape)


@translates("index_add")
def _add_slices(call: Call, x: Term, axis: int, indices: Term, updates: Term, alpha: Any) -> Term:
    return _write("scatter", x, axis, indices, scale(updates, alpha), "add")


translates("index_copy")(lambda call, *given: _write("scatter", *given))


@translates("scatter.src scatter.value")
def _scatter(
    call: Call, x: Term, axis: int, indices: Term, updates: Any, combine: str = "set"
) -> Term:
    updates = call.convert(updates)
    if updates.rank and updates.shape != indices.shape and 0 not in indices.shape:
        shape, rank = indices.shape or [1], updates.rank
        updates = updates.apply("slice", starts=[0] * rank, shape=shape, steps=[1] * rank)
    return _write("scatter_along", x, axis, indices, updates, combine)


@translates("scatter_add")
def _scatter_sum(call: Call, x: Term, axis: int, indices: Term, updates: Term) -> Term:
    return _scatter(call, x.widen(), axis, indices, updates, "add")


@translates("scatter_reduce.two", takes_complex=False)
def _scatter_reduce(
    call: Call, x: Term, axis: int, indices: Term, updates: Term, name: str, has_self: bool
) -> Term:
    require(name in _COMBINATIONS and has_self, "it takes a mean, or leaves out the old elements")
    return _scatter(call, x.widen(), axis, indices, updates, _COMBINATIONS[name])


def _is_mask(indices: Term | None) -> bool:
    return indices is not None and indices.dtype in (torch.bool, torch.uint8)


def _gather_axes(x: Term, indices: list[Term | None]) -> tuple[list[int], int, list[Term]]:
    """An order of the axes in which the indexed ones are adjacent, their first, and the indices."""
    require(not any(map(_is_mask, indices)), "an index is a mask")
    given = {axis: own for axis, own in enumerate(indices) if own is not None}
    if max(given) - min(given) < len(given):
        return list(range(x.rank)), min(given), list(given.values())
    return [*given, *(axis for axis in range(x.rank) if axis not in given)], 0, list(given.values())


@translates("index.Tensor _unsafe_index.Tensor")
def _index(call: Call, x: Term, indices: list[Term | None]) -> Term:
    order, axis, given = _gather_axes(x, indices)
    return call.writer.add("lookup", x.dtype, x.transpose(order), *given, axis=axis)


@translates("index_put _unsafe_index_put")
def _put(call: Call, x: Term, indices: list[Any], updates: Term, accumulates: bool) -> Term:
    if len(indices) == 1 and _is_mask(indices[0]) and not updates.rank:
        mask: Term = indices[0].to(torch.bool)
        mask = mask.reshape(mask.shape + [1] * (x.rank - mask.rank))
        return mask.choose(x + updates if accumulates else x.lift(updates), x)
    order, axis, given = _gather_axes(x, indices)
    # PyTorch drops leading axes of extent 1 that the selected elements lack.
    rank = x.rank - len(given) + max(own.rank for own in given)
    updates = x.lift(updates).reshape(updates.shape[max(updates.rank - rank, 0) :])
    moved, combine = x.transpose(order), "add" if accumulates else "set"
    changed = call.writer.add(
        "scatter", x.dtype, moved, updates, *given, axis=axis, combine=combine
    )
    return changed.with_shape(moved.shape).transpose([order.index(own) for own in range(x.rank)])
