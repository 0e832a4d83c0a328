"""The rules of indexing, assignment and lookups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._arrays import Shape
from .._faults import FLOAT_TOO_LARGE
from . import values
from .errors import JitError
from .memory import View, allocate
from .rules import Call, Index, Number, Operand, named_rule, rule, strip_leading_ones
from .values import BOOL, INDEX, Value, broadcast_shapes, pointwise
from .views import as_array

_ALL = slice(None)


class KnownMask(NamedTuple):
    """A real array of booleans in an index, with the places of its true elements."""

    shape: Shape
    places: list[Operand]


class _Selection(NamedTuple):
    """An index, as a view and then a lookup along its axes from `axis` on."""

    view: View
    axis: int
    indices: list[Operand]
    is_element: bool


def _count_axes(item: Any) -> int:
    if isinstance(item, KnownMask) or (isinstance(item, Operand) and item.dtype == BOOL):
        return len(item.shape)
    return item is not None and item is not ...


def _check_index(a: Operand, index: Index) -> None:
    basic: list[Any] = []
    for item in index:
        if isinstance(item, Operand) and item.dtype.kind not in "biu":
            raise IndexError(f"an index must be of integers or booleans, not of {item.dtype}")
        is_array = isinstance(item, Operand | KnownMask)
        if is_array and not _count_axes(item):
            raise JitError("a single boolean is not supported as an index")
        basic += [_ALL] * _count_axes(item) if is_array else [item]
    a.make_blank()[tuple(basic)]


def _select(call: Call, a: Operand, index: Index) -> _Selection:
    _check_index(a, index)
    is_element = not any(x is None or x is ... or isinstance(x, slice) for x in index)
    # If any item is an array, integers count as arrays too.
    places = [n for n, x in enumerate(index) if isinstance(x, int | Operand | KnownMask)]
    are_adjacent = not places or places[-1] - places[0] < len(places)
    spare = [_ALL] * (a.ndim - sum(map(_count_axes, index)))
    basic: list[Any] = []
    arrays: dict[int, Operand] = {}
    for item in index if any(x is ... for x in index) else (*index, ...):
        if not isinstance(item, Operand | KnownMask):
            basic += spare if item is ... else [item]
            continue
        first, count = sum(x is not None for x in basic), _count_axes(item)
        is_mask = isinstance(item, KnownMask) or item.dtype == BOOL
        if is_mask and item.shape != (extents := a.shape[first : first + count]):
            raise IndexError(f"a mask of shape {item.shape} does not match the extents {extents}")
        axis = sum(not isinstance(x, int) for x in basic)
        arrays.update(enumerate(item.places if isinstance(item, KnownMask) else [item], axis))
        basic += [_ALL] * count
    view = as_array(a).index(basic)
    if all(x.view.is_scalar for x in arrays.values()):
        for axis, number in reversed(arrays.items()):
            # An integer that has become an input is known to be in range.
            if number.view.initial.name != "argument":
                blank = values.constant(0, BOOL).broadcast((view.shape[axis],))
                call.memory.check(blank.lookup(0, [number.read()]))
            view = view.pick(axis, number.read())
        return _Selection(view, 0, [], is_element and not view.ndim)
    indices = list(arrays.values())
    if any(x.dtype == BOOL for x in indices):
        return _Selection(view, min(arrays), indices, False)
    try:
        broadcast_shapes(*(x.shape for x in indices))
    except ValueError as error:
        raise IndexError(f"as indices, {error}") from None
    if are_adjacent:
        return _Selection(view, min(arrays), indices, is_element)
    rest = [axis for axis in range(view.ndim) if axis not in arrays]
    return _Selection(view.transpose([*arrays, *rest]), 0, indices, False)


def _read_indices(indices: Sequence[Operand]) -> list[Value]:
    if any(index.dtype == BOOL for index in indices):
        raise JitError("how many elements a mask selects depends on values; use numpy.where")
    return [index.read() for index in indices]


@named_rule("indexing")
def get_item(call: Call, a: Operand, index: Index) -> Value | View:
    view, axis, indices, is_element = _select(call, a, index)
    if not indices:
        return allocate(call.memory.read(view), is_scalar=True) if is_element else view
    found = call.memory.check(call.memory.read(view).lookup(axis, _read_indices(indices)))
    if not any(x.ndim for x in indices):
        is_scalar = is_element and not found.ndim
        return allocate(found, is_scalar=is_scalar, dtype=None if is_scalar else a.dtype)
    samples = (*[_ALL] * axis, *(x.make_sample() for x in indices))
    call.sample = Operand(view, call.memory).make_sample()[samples]
    return found


def _read_assigned(call: Call, value: Operand, view: View) -> Value:
    if isinstance(value, Number):
        # NumPy refuses an integer that does not fit, and a complex number for a real one.
        with np.errstate(all="ignore"):
            np.empty((), view.dtype)[...] = value.example
        if value.dtype.kind == "f" and view.dtype.kind in "iu":
            whole, limits = pointwise("trunc", value.read()), np.iinfo(view.dtype)
            is_low = pointwise("less", whole, float(limits.max + 1))
            fits = pointwise("bitwise_and", is_low, pointwise("greater_equal", whole, limits.min))
            is_number = pointwise("equal", whole, whole)
            call.memory.require(is_number, f"NaN does not fit in {view.dtype}")
            call.memory.require(fits, f"{FLOAT_TOO_LARGE} {view.dtype}")
    return value.read(view.dtype)


def _assign_under_mask(call: Call, selection: _Selection, new: Value) -> None:
    view, axis, (mask, *others), _ = selection
    trailing = view.shape[axis + mask.ndim :]
    new = strip_leading_ones(new, trailing)
    if others or new.ndim > len(trailing):
        raise JitError("under a mask, all places must get the same value; use numpy.where")
    condition = mask.read().reshape(mask.shape + (1,) * len(trailing))
    new = new.broadcast(trailing) if new.ndim else new
    call.memory.write(view, values.where(condition, new, call.memory.read(view)))


def _scatter(call: Call, selection: _Selection, new: Value, combine: str) -> None:
    view, axis, operands, _ = selection
    old, indices = call.memory.read(view), _read_indices(operands)
    shape = old.lookup(axis, indices).shape
    updates = strip_leading_ones(new, shape).broadcast(shape)
    call.memory.write(view, call.memory.check(old.scatter(axis, indices, updates, combine)))


@named_rule("an assignment")
def set_item(call: Call, a: Operand, index: Index, value: Operand) -> None:
    if a.view.is_scalar:
        raise TypeError("a NumPy scalar does not support item assignment")
    if len(index) == 1 and isinstance(mask := index[0], Operand) and mask.dtype == BOOL:
        is_single = not mask.ndim
        selection = _Selection(a.view, 0, [mask], False) if is_single else _select(call, a, index)
    else:
        selection = _select(call, a, index)
    new = _read_assigned(call, value, selection.view)
    if not selection.indices:
        call.memory.write(selection.view, strip_leading_ones(new, selection.view.shape))
    elif any(x.dtype == BOOL for x in selection.indices):
        _assign_under_mask(call, selection, new)
    else:
        _scatter(call, selection, new, "set")


@rule("add.at subtract.at multiply.at maximum.at minimum.at")
def _translate_at(call: Call, a: Operand, indices: Index, b: Operand, /) -> None:
    ufunc = call.function.__self__
    if ufunc in (np.maximum, np.minimum) and a.dtype.kind == "c":
        raise JitError("the order of complex numbers is not supported")
    # Each update is converted first, which must come to the same as converting each result.
    is_exact = np.can_cast(b.dtype, a.dtype, "same_kind" if a.dtype.kind in "fc" else "safe")
    wraps = ufunc not in (np.maximum, np.minimum) and {a.dtype.kind, b.dtype.kind} <= set("iu")
    if not is_exact and not wraps:
        raise JitError(f"updates of {b.dtype} to an array of {a.dtype} are not supported")
    selection, name, new = _select(call, a, indices), ufunc.__name__, b.read(a.dtype)
    if ufunc is np.subtract:
        # NumPy refuses booleans.
        np.subtract(np.zeros(0, a.dtype), np.zeros(0, b.dtype))
        name, new = "add", pointwise("negative", new)
    if selection.indices:
        _scatter(call, selection, new, name)
    else:
        call.memory.write(selection.view, pointwise(name, call.memory.read(selection.view), new))


@named_rule("a write to out")
def store(call: Call, out: Operand, result: Operand, casting: Any, where: Operand | None) -> None:
    if out.view.is_writable and not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"cannot cast {result.dtype} to {out.dtype} by the rule {casting!r}")
    _write_where(call, out, result.read(out.dtype), where)


def _write_where(call: Call, target: Operand, new: Value, mask: Operand | None) -> None:
    if mask:
        if mask.dtype != BOOL and not isinstance(mask, Number):
            raise TypeError(f"where must be of booleans, not of {mask.dtype}")
        new = values.where(mask.read(BOOL), new, target.read())
    call.memory.write(target.view, new)


@rule("copyto")
def _translate_copyto(
    call: Call, dst: Operand, src: Operand, casting: Any = "same_kind", where: Operand | None = None
) -> None:
    with np.errstate(all="ignore"):
        sample = src.example if isinstance(src, Number) else np.zeros((), src.dtype)
        np.copyto(np.empty((), dst.dtype), sample, casting)
    _write_where(call, dst, strip_leading_ones(src.read(dst.dtype), dst.shape), where)


@rule("take")
def _translate_take(
    call: Call,
    a: Operand,
    indices: Operand,
    axis: Any = None,
    out: None = None,
    mode: str = "raise",
) -> Value:
    if isinstance(indices, Number):
        # A sample is too short for the index.
        call.arguments = [a, type(indices.example)(0), axis]
        call.options = {"mode": mode}
    data = a.read(call.dtype).flatten() if axis is None or not a.ndim else a.read(call.dtype)
    axis, places = normalize_axis_index(axis or 0, data.ndim), indices.read(INDEX)
    if mode == "wrap":
        places = pointwise("remainder", places, data.shape[axis])
    elif mode == "clip":
        places = pointwise("minimum", pointwise("maximum", places, 0), data.shape[axis] - 1)
    elif mode != "raise":
        raise JitError(f"the mode {mode!r} is not supported")
    return call.memory.check(data.lookup(axis, [places]))


@rule("take_along_axis")
def _translate_take_along(call: Call, arr: Operand, indices: Operand, axis: Any = -1) -> Value:
    data = arr.read(call.dtype).flatten() if axis is None else arr.read(call.dtype)
    axis = normalize_axis_index(axis or 0, data.ndim)
    try:
        common = broadcast_shapes(
            *((*x[:axis], 1, *x[axis + 1 :]) for x in (data.shape, indices.shape))
        )
    except ValueError:
        raise IndexError(f"indices of shape {indices.shape} do not fit {data.shape}") from None
    inputs = [
        x.broadcast((*common[:axis], x.shape[axis], *common[axis + 1 :]))
        for x in (data, indices.read())
    ]
    return call.memory.check(Value("lookup_along", inputs, inputs[1].shape, data.dtype, axis=axis))


@named_rule("a write to an argument")
def mirror(call: Call, target: Operand, places: Operand, source: Operand, origins: Operand) -> None:
    """Shows a write to one argument in another that overlaps it. The indices are row-major."""
    shared = source.read().flatten().lookup(0, [origins.read()])
    updated = target.read().flatten().scatter(0, [places.read()], shared)
    call.memory.replace(target.view, updated.reshape(target.shape))
