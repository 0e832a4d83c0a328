"""Ops that reduce axes, or run along one."""

import functools
import math
from typing import Any

import sympy
import torch

from ..metadata import require
from ..terms import Term
from .table import Call, translates


def _list_axes(x: Term, axes: Any) -> list[int]:
    """No axes at all mean every axis."""
    axes = [axes] if isinstance(axes, int) else axes
    return sorted(map(x.resolve, axes)) if axes and x.rank else list(range(x.rank))


def _reduce(name: str, call: Call, x: Term, axes: Any = None, keeps: bool = False, *_: Any) -> Term:
    x = call.promote(call.convert(x))
    return x.apply(name, axes=_list_axes(x, axes), keepdims=keeps) if x.rank else x


def _reduce_truths(name: str, call: Call, x: Term, axes: Any = None, keeps: bool = False) -> Term:
    x = x.to(torch.bool)
    return x.apply(name, axes=_list_axes(x, axes), keepdims=keeps) if x.rank and axes != [] else x


translates("sum.dim_IntList")(functools.partial(_reduce, "sum"))
translates("sum")(lambda call, x, dtype: _reduce("sum", call, x))
translates("prod.dim_int")(functools.partial(_reduce, "prod"))
translates("prod")(lambda call, x, dtype: _reduce("prod", call, x))
translates("amax max", takes_complex=False)(functools.partial(_reduce, "max"))
translates("amin min", takes_complex=False)(functools.partial(_reduce, "min"))
translates("any any.dim any.dims")(functools.partial(_reduce_truths, "sum"))
translates("all all.dim all.dims")(functools.partial(_reduce_truths, "prod"))


@translates("mean.dim")
def _mean(call: Call, x: Term, axes: Any, keeps: bool, *_: Any) -> Term:
    count = math.prod(x.shape[axis] for axis in _list_axes(x, axes))
    return _reduce("sum", call, x, axes, keeps).apply("divide", count)


translates("mean")(lambda call, x, dtype: _mean(call, x, None, False))


@translates("var_mean.correction", takes_complex=False)
def _find_moments(call: Call, x: Term, axes: Any, correction: Any, keeps: bool) -> list[Term]:
    require(not isinstance(correction, sympy.Basic), "the correction is not constant")
    x, axes = x.widen(), _list_axes(x, axes)
    count = math.prod(x.shape[axis] for axis in axes)
    mean = x.apply("sum", axes=axes, keepdims=True) / count
    squares = (x - mean).apply("square").apply("sum", axes=axes, keepdims=keeps)
    freedom = (x.lift(count) - (1 if correction is None else correction)).apply("maximum", 0)
    return [squares / freedom, mean.reshape(call.shape)]


translates("var.correction", takes_complex=False)(lambda *given: _find_moments(*given)[0])


def _find_extreme(name: str, call: Call, x: Term, axis: int | None, keeps: bool) -> Term:
    if axis is None or not x.rank:
        x, axis = x.reshape([math.prod(x.shape)]), 0
    return call.writer.add(f"arg{name}", torch.int64, x, axis=x.resolve(axis)).reshape(call.shape)


def _take_extreme(name: str, *given: Any) -> list[Term]:
    return [_reduce(name, *given), _find_extreme(name, *given)]


for _name in "max", "min":
    translates(f"arg{_name}", takes_complex=False)(functools.partial(_find_extreme, _name))
    translates(f"{_name}.dim", takes_complex=False)(functools.partial(_take_extreme, _name))


def _accumulate(name: str, call: Call, x: Term, axis: int, dtype: Any) -> Term:
    # PyTorch's running sums and products of single precision have double precision.
    wider = {torch.float32: torch.float64, torch.complex64: torch.complex128}
    x = call.convert(x).to(wider.get(call.dtype, call.dtype)).widen()
    return x.apply(name, axis=x.resolve(axis)) if x.rank else x


for _name in "cumsum", "cumprod":
    translates(_name)(functools.partial(_accumulate, _name))
