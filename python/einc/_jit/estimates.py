"""The composites of statistics and of numerical calculus."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._arrays import is_deferred
from .._faults import NO_WEIGHT
from .composites import keep_or_convert, replace_nan, with_rank
from .errors import JitError
from .rules import Call, Operand, composite, named_rule


@composite("nanmean")
def _nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if a.dtype.kind not in "fc":
        return a.mean(axis, keepdims=keepdims)
    count = np.count_nonzero(~np.isnan(a), axis, keepdims=keepdims)
    return (replace_nan(a, 0).sum(axis, keepdims=keepdims) / count).astype(a.dtype.type)


def _define_nan_extreme(reduce: Any, neutral: float) -> Callable[..., Any]:
    def find(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        found = reduce(replace_nan(a, neutral), axis, keepdims=keepdims)
        if a.dtype.kind not in "fc":
            return found
        return np.where(np.isnan(a).all(axis, keepdims=keepdims), math.nan, found)[()]

    return find


composite("nanmax")(_define_nan_extreme(np.max, -math.inf))
composite("nanmin")(_define_nan_extreme(np.min, math.inf))


@named_rule("a check")
def _require(call: Call, condition: Operand, message: str) -> None:
    call.memory.require(condition.read(), message)


@composite("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    a = keep_or_convert(a)
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights = keep_or_convert(weights)
    if weights.shape != a.shape:
        if not isinstance(axis, int) or weights.shape != (a.shape[axis],):
            raise JitError(f"weights of shape {weights.shape} fit neither {a.shape} nor one axis")
        weights = np.moveaxis(with_rank(weights, a.ndim), -1, axis)
    dtype = np.result_type(a.dtype, weights.dtype, *["f8"] * (a.dtype.kind in "biu"))
    total = np.multiply(a, weights, dtype=dtype).sum(axis, keepdims=keepdims)
    scale = weights.sum(axis, dtype, keepdims=keepdims)
    if is_deferred(scale):
        scale._trace.apply(_require, (scale != 0, NO_WEIGHT))
    elif np.any(scale == 0):
        raise ZeroDivisionError(NO_WEIGHT)
    return total / scale


def _define_nan_search(search: Any, neutral: float) -> Callable[..., Any]:
    def find(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        found = search(replace_nan(a, neutral), axis, keepdims=keepdims)
        if a.dtype.kind in "fc":
            a._trace.apply(_require, (~np.isnan(a).all(axis), "a slice holds only NaN"))
        return found

    return find


composite("nanargmax")(_define_nan_search(np.argmax, -math.inf))
composite("nanargmin")(_define_nan_search(np.argmin, math.inf))


@composite("nanvar")
def _nanvar(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    if a.dtype.kind not in "fc":
        return a.var(axis, ddof=ddof, keepdims=keepdims)
    wide, is_known = a.astype(np.promote_types(a.dtype, np.float32), copy=False), ~np.isnan(a)
    deviations = np.where(is_known, wide - np.nanmean(wide, axis, keepdims=True), 0)
    squares = deviations.real**2 + deviations.imag**2 if a.dtype.kind == "c" else deviations**2
    freedom = np.count_nonzero(is_known, axis, keepdims=keepdims) - ddof
    variance = np.where(freedom > 0, squares.sum(axis, keepdims=keepdims) / freedom, math.nan)
    return variance.astype(a.real.dtype.type)[()]


@composite("nanstd")
def _nanstd(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_nanvar(a, axis, ddof=ddof, keepdims=keepdims))


@composite("cov")
def _cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    parts = [keep_or_convert(x) for x in (m, y) if x is not None]
    if any(x.ndim > 2 for x in parts) or (ddof is not None and ddof != int(ddof)):
        raise ValueError("it takes arrays of at most two axes, and a whole ddof")
    if not rowvar and any(x.ndim == 2 and len(x) == 1 for x in parts):
        raise JitError("NumPy's releases differ on what a single row means without rowvar")
    dtype = np.result_type(*parts, np.float64) if dtype is None else dtype
    if np.dtype(dtype).kind not in "fc" or not parts[0].size:
        raise JitError("it takes at least one observation, and a dtype of inexact numbers")
    rows = np.concatenate([with_rank(x if rowvar else x.T, 2).astype(dtype) for x in parts])
    rows = rows - rows.mean(1, keepdims=True)
    freedom = rows.shape[1] - (int(not bias) if ddof is None else int(ddof))
    return (rows @ rows.T.conj() * (1 / freedom if freedom > 0 else math.inf)).squeeze()


@composite("trapezoid")
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = keep_or_convert(y)
    before = [slice(None)] * normalize_axis_index(axis, y.ndim)
    if x is not None and np.ndim(x) == 1:
        dx = np.moveaxis(with_rank(np.diff(x), y.ndim), -1, axis)
    elif x is not None:
        dx = np.diff(x, axis=axis)
    return (dx * (y[(*before, slice(1, None))] + y[(*before, slice(-1))]) / 2.0).sum(axis)


def _differentiate(f: Any, spacing: Any, edge_order: int, out: Any) -> None:
    """Works along the last axis. The spacing is a distance, or the points' coordinates."""
    if f.shape[-1] <= edge_order:
        raise ValueError(f"each axis needs at least {edge_order + 1} elements")
    if np.ndim(spacing) == 0:
        out[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * spacing)
        steps: Any = [spacing] * 2
    elif np.shape(spacing) == f.shape[-1:]:
        points = keep_or_convert(spacing)
        is_whole = points.dtype.kind in "iu"
        steps = np.diff(points.astype(np.int64)).astype(float) if is_whole else np.diff(points)
        left, right = steps[:-1], steps[1:]
        uneven = (
            left / (right * (left + right)) * f[..., 2:]
            + (right - left) / (left * right) * f[..., 1:-1]
            - right / (left * (left + right)) * f[..., :-2]
        )
        # Between even steps, a point's own value has no say, even if it is not finite.
        even = (f[..., 2:] - f[..., :-2]) / (2.0 * steps[0])
        out[..., 1:-1] = np.where((steps == steps[0]).all(), even, uneven)
    else:
        raise ValueError(
            f"coordinates of shape {np.shape(spacing)} do not fit {f.shape[-1]} points"
        )
    for end, inward in (0, 1), (-1, -1):
        near, far = end + inward, end + 2 * inward
        slope = inward * (f[..., near] - f[..., end]) / steps[end]
        if edge_order == 2:
            following = inward * (f[..., far] - f[..., near]) / steps[near]
            slope = slope + (slope - following) * (steps[end] / (1.0 * steps[end] + steps[near]))
        out[..., end] = slope


@composite("gradient")
def _gradient(f: Any, *spacings: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = keep_or_convert(f)
    f = f.astype(float) if f.dtype.kind in "iu" else f
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim)
    if not spacings or (len(spacings) == 1 and np.ndim(spacings[0]) == 0):
        spacings = (spacings or (1.0,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"it takes one spacing, or one for each of {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    results = tuple(np.empty_like(f) for _ in axes)
    for own, spacing, out in zip(axes, spacings, results, strict=True):
        _differentiate(f.swapaxes(own, -1), spacing, edge_order, out.swapaxes(own, -1))
    return results[0] if len(results) == 1 else results
