"""NumPy's functions that are written in terms of others. Any of their arrays may be a real one."""

import functools
import inspect
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._arrays import is_deferred
from .errors import JitError
from .rules import COMPOSITES, composite, find_functions

# NumPy's own code for these converts nothing, and calls only what can be deferred.
_AS_IN_NUMPY = """
    array_split dsplit flip hsplit iscomplexobj isrealobj moveaxis ndim rollaxis shape size split
    unstack vsplit
"""
COMPOSITES.update({function: inspect.unwrap(function) for function in find_functions(_AS_IN_NUMPY)})


def keep_or_convert(value: Any) -> Any:
    return value if is_deferred(value) else np.asanyarray(value)


def _keep_number(value: Any) -> Any:
    """Python's numbers stay as they are, to take the type of the arrays beside them."""
    return value if type(value) in (int, float, complex) else keep_or_convert(value)


def with_rank(value: Any, rank: int) -> Any:
    array = keep_or_convert(value)
    return array[(None,) * (rank - array.ndim)] if array.ndim < rank else array


def _with_depth(value: Any) -> Any:
    array = with_rank(value, 2)
    return array[..., None] if array.ndim == 2 else array


def _define_at_least(widen: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *arrays: widen(arrays[0]) if len(arrays) == 1 else tuple(map(widen, arrays))


def _flip_axis(m: Any, axis: int) -> Any:
    if m.ndim <= axis:
        raise ValueError(f"an array of shape {m.shape} has no axis {axis}")
    return m[(*[slice(None)] * axis, slice(None, None, -1))]


def _get_dtype(value: Any) -> Any:
    return value.dtype if is_deferred(value) else value


def _map_parts(function: Callable[[Any], Any], x: Any) -> Any:
    if x.dtype.kind != "c":
        return function(x)
    result = np.empty_like(x)
    result.real, result.imag = function(x.real), function(x.imag)
    return result


def replace_nan(a: Any, filler: float) -> Any:
    return np.where(np.isnan(a), filler, a) if a.dtype.kind in "fc" else a


_ROWS: dict[str, Callable[..., Any]] = {
    "divmod": lambda x, y: (np.floor_divide(x, y), np.remainder(x, y)),
    "result_type": lambda *values: np.result_type(*map(_get_dtype, values)),
    "can_cast": lambda from_, to, casting="safe": np.can_cast(_get_dtype(from_), to, casting),
    "astype": lambda x, dtype, /, *, copy=True: x.astype(dtype, copy=copy),
    "fix": lambda x: np.trunc(x),
    "isposinf": lambda x: np.isinf(x) & ~np.signbit(x),
    "isneginf": lambda x: np.isinf(x) & np.signbit(x),
    "fliplr": lambda m: _flip_axis(m, 1),
    "flipud": lambda m: _flip_axis(m, 0),
    "atleast_1d": _define_at_least(lambda x: with_rank(x, 1)),
    "atleast_2d": _define_at_least(lambda x: with_rank(x, 2)),
    "atleast_3d": _define_at_least(_with_depth),
    "vstack": lambda tup, **own: np.concatenate([with_rank(x, 2) for x in tup], 0, **own),
    "dstack": lambda tup: np.concatenate([_with_depth(x) for x in tup], 2),
    "column_stack": lambda tup: np.hstack(
        [x if np.ndim(x) > 1 else with_rank(x, 2).T for x in tup]
    ),
    "append": lambda arr, values, axis=None: np.concatenate([arr, keep_or_convert(values)], axis),
    "matvec": lambda a, x: np.matmul(a, keep_or_convert(x)[..., None])[..., 0],
    "vecmat": lambda x, a: np.matmul(keep_or_convert(x).conj()[..., None, :], a)[..., 0, :],
    "linalg.diagonal": lambda x, /, *, offset=0: np.diagonal(x, offset, -2, -1),
    "linalg.trace": lambda x, /, *, offset=0, dtype=None: np.trace(x, offset, -2, -1, dtype),
    "nansum": lambda a, *rest, **own: np.sum(replace_nan(a, 0), *rest, **own),
    "nanprod": lambda a, *rest, **own: np.prod(replace_nan(a, 1), *rest, **own),
}
for _names, _code in _ROWS.items():
    composite(_names)(_code)


def apply_outer(ufunc: Any, a: Any, b: Any, **options: Any) -> Any:
    a, b = keep_or_convert(a), keep_or_convert(b)
    return ufunc(a[(..., *[None] * b.ndim)], b, **options)


@composite("stack")
def _stack(arrays: Sequence[Any], axis: int = 0, out: Any = None, **options: Any) -> Any:
    parts = [keep_or_convert(array) for array in arrays]
    if len(shapes := dict.fromkeys(part.shape for part in parts)) > 1:
        raise ValueError(f"the shapes {', '.join(map(str, shapes))} differ")
    index = (*[slice(None)] * normalize_axis_index(axis, parts[0].ndim + 1), None)
    return np.concatenate([part[index] for part in parts], axis, out, **options)


@composite("hstack")
def _hstack(tup: Sequence[Any], **options: Any) -> Any:
    parts = [with_rank(array, 1) for array in tup]
    return np.concatenate(parts, int(parts[0].ndim > 1), **options)


@composite("broadcast_arrays")
def _broadcast_arrays(*values: Any) -> tuple[Any, ...]:
    arrays = [keep_or_convert(value) for value in values]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    return tuple(x[...] if x.shape == shape else np.broadcast_to(x, shape) for x in arrays)


@composite("rot90")
def _rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    if len(axes) != 2 or not all(-m.ndim <= axis < m.ndim for axis in axes):
        raise ValueError(f"axes must be two of the array's {m.ndim}, not {axes}")
    first, second = normalize_axis_tuple(axes, m.ndim)
    turns = operator.index(k) % 4
    flipped = np.flip(m, [(), (second,), (first, second), (first,)][turns])
    return flipped.swapaxes(first, second) if turns % 2 else flipped


@composite("select")
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if not len(condlist) or len(condlist) != len(choicelist):
        raise ValueError("it takes at least one condition, and as many choices")
    conditions, choices = list(map(keep_or_convert, condlist)), [*choicelist, default]
    if any(condition.dtype != bool for condition in conditions):
        raise TypeError("the conditions must be of booleans")
    dtype = np.result_type(*map(_keep_number, choices))
    result = keep_or_convert(choices.pop()).astype(dtype)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        chosen = keep_or_convert(choice).astype(dtype, casting="same_kind")
        result = np.where(condition, chosen, result)
    return result.copy()


@composite("modf")
def _modf(x: Any) -> Any:
    x = x.astype(np.modf.resolve_dtypes((x.dtype, None, None))[0], copy=False)
    whole = np.trunc(x)
    return np.copysign(np.where(np.isinf(x), 0, x - whole), x), whole


def _define_cumulative(ufunc: Any) -> Callable[..., Any]:
    def accumulate(
        x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False
    ) -> Any:
        if axis is None and x.ndim > 1:
            raise ValueError(f"an array of {x.ndim} axes needs the keyword 'axis'")
        totals = ufunc.accumulate(with_rank(x, 1), axis or 0, dtype)
        if not include_initial:
            return totals
        shape = list(totals.shape)
        shape[axis or 0] = 1
        return np.concatenate(
            [np.full_like(totals, ufunc.identity, shape=shape), totals], axis or 0
        )

    return accumulate


composite("cumulative_sum")(_define_cumulative(np.add))
composite("cumulative_prod")(_define_cumulative(np.multiply))


@composite("meshgrid")
def _meshgrid(*axes: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError("indexing must be 'xy' or 'ij'")
    places = list(range(len(axes)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    grids: Sequence[Any] = [
        keep_or_convert(x).reshape([-1 if axis == place else 1 for axis in range(len(axes))])
        for x, place in zip(axes, places, strict=True)
    ]
    grids = grids if sparse else np.broadcast_arrays(*grids)
    return tuple(grid.copy() if copy else grid for grid in grids)


@composite("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n < 0:
        raise ValueError(f"the order must not be negative, but is {n}")
    if n == 0:
        return a
    a = keep_or_convert(a)
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [keep_or_convert(x) for x in (prepend, a, append) if x is not None]
        a = np.concatenate([x if x.ndim else np.broadcast_to(x, edge) for x in parts], axis)
    subtract, before = np.not_equal if a.dtype == bool else np.subtract, [slice(None)] * axis
    for _ in range(n):
        a = subtract(a[(*before, slice(1, None))], a[(*before, slice(-1))])
    return a


@composite("trace")
def _trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)


def _mark_triangle(m: Any, k: int) -> Any:
    return np.tri(m.shape[-2:][0], m.shape[-1], k, bool)


@composite("tril")
def _tril(m: Any, k: int = 0) -> Any:
    return np.where(_mark_triangle(m, k), m, np.zeros(1, m.dtype))


@composite("triu")
def _triu(m: Any, k: int = 0) -> Any:
    return np.where(_mark_triangle(m, k - 1), np.zeros(1, m.dtype), m)


@composite("diag")
def _diag(v: Any, k: int = 0) -> Any:
    if v.ndim not in (1, 2):
        raise ValueError(f"the array must have one or two axes, not {v.ndim}")
    if v.ndim == 2:
        return np.diagonal(v, k)
    result = np.zeros_like(v, shape=(len(v) + abs(k),) * 2)
    np.einsum("ii->i", result[max(-k, 0) :, max(k, 0) :][: len(v), : len(v)])[...] = v
    return result


@composite("kron")
def _kron(a: Any, b: Any) -> Any:
    rank = max(np.ndim(a), np.ndim(b))
    a, b = with_rank(a, rank), with_rank(b, rank)
    product = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return product.reshape([m * n for m, n in zip(a.shape, b.shape, strict=True)])


@composite("cross linalg.cross")
def _cross(a: Any, b: Any, *, axis: int = -1) -> Any:
    a, b = (np.moveaxis(keep_or_convert(x), axis, -1) for x in (a, b))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise JitError(f"the vectors must have 3 elements, not {a.shape[-1]} and {b.shape[-1]}")
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in [(1, 2), (2, 0), (0, 1)]]
    return np.moveaxis(np.stack(parts, -1).copy(), -1, axis)


@composite("ptp")
def _ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


@composite("count_nonzero")
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.astype(bool).sum(axis, np.intp, keepdims=keepdims)


@composite("nan_to_num")
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    def replace(part: Any) -> Any:
        limits, result = np.finfo(part.dtype), np.copy(part)
        result[np.isnan(part)] = nan
        result[part == math.inf] = limits.max if posinf is None else posinf
        result[part == -math.inf] = limits.min if neginf is None else neginf
        return result

    result = _map_parts(replace, x) if x.dtype.kind in "fc" else np.copy(x)
    return result if result.ndim else result[()]


@composite("isclose")
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = _keep_number(a), _keep_number(b)
    b = b * 1.0 if type(b) is int or np.result_type(b).kind in "biu" else b
    is_close = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return is_close | (np.isnan(a) & np.isnan(b)) if equal_nan else is_close


@composite("angle")
def _angle(z: Any, deg: bool = False) -> Any:
    angle = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return angle * (180 / math.pi) if deg else angle


@composite("polyval")
def _polyval(p: Any, x: Any) -> Any:
    x = keep_or_convert(x)
    total = np.zeros_like(x)
    for coefficient in keep_or_convert(p):
        total = total * x + coefficient
    return total


@composite("logaddexp.reduce")
def _sum_exponentials(a: Any, axis: Any = 0, *, keepdims: bool = False) -> Any:
    a = a.astype(np.logaddexp.resolve_dtypes((a.dtype, a.dtype, None))[-1], copy=False)
    top = a.max(axis, keepdims=True, initial=-math.inf)
    top = np.where(np.isfinite(top), top, 0)
    logs = np.log(np.exp(a - top).sum(axis, keepdims=True)) + top
    return logs if keepdims else logs.squeeze(axis)[()]


@composite("sinc")
def _sinc(x: Any) -> Any:
    angle = math.pi * x
    return np.where(angle == 0, 1, np.sin(angle) / angle)[()]


@composite("linalg.multi_dot")
def _multi_dot(arrays: Sequence[Any]) -> Any:
    """The compiler chooses the order of the products."""
    if len(arrays) < 2 or any(np.ndim(x) != 2 for x in arrays[1:-1]):
        raise ValueError("it takes at least two arrays, of which the inner ones are matrices")
    return functools.reduce(np.dot, arrays)
