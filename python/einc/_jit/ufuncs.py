"""The rules of pointwise functions."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arguments import DType
from .errors import JitError
from .memory import View
from .rules import Call, Number, Operand, named_rule, rule
from .values import BOOL, INDEX, Value, broadcast_shapes, constant, pointwise, where

# The compiler has an operation of the same name and meaning for each of these.
_DIRECT = """
    absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_count
    bitwise_or bitwise_xor cbrt ceil conjugate copysign cos cosh divide exp exp2 expm1 floor
    floor_divide fmax fmin fmod heaviside hypot invert isfinite isinf isnan left_shift log log10
    log1p log2 logaddexp logaddexp2 maximum minimum multiply negative nextafter remainder
    right_shift signbit sin sinh sqrt square subtract tan tanh trunc
"""
_COMPARISONS = "equal not_equal less less_equal greater greater_equal"


def _apply_to_parts(function: Callable[[Value], Value], x: Value) -> Value:
    if x.dtype.kind != "c":
        return function(x)
    return pointwise("complex", *(function(pointwise(part, x)) for part in ("real", "imag")))


def _widen(x: Value) -> Value:
    return x.cast(np.promote_types(x.dtype, np.float32))


def _invert_number(x: Value) -> Value:
    if x.dtype.kind in "iu":
        return pointwise("trunc_divide", 1, x)
    inverse = pointwise("reciprocal", x)
    if x.dtype.kind == "c":
        # Unlike its division, NumPy's reciprocal of a complex 0 has no infinite part.
        return where(pointwise("equal", x, 0), complex(math.nan, math.nan), inverse)
    return inverse


def _find_sign(x: Value) -> Value:
    """NumPy's sign of -0 is 0."""
    sign = pointwise("sign", x)
    return where(pointwise("equal", x, 0), 0, sign) if x.dtype.kind == "f" else sign


def _raise_to_power(base: Value, exponent: Value) -> Value:
    known = None
    if exponent.name == "constant" and not exponent.shape:
        known = exponent.attributes["data"].item()
    # NumPy computes these powers by other functions, whose results differ at -0 and -inf.
    match known:
        case 1:
            return base
        case 2:
            return pointwise("square", base)
        case 0.5 if base.dtype.kind in "fc":
            return pointwise("sqrt", base)
        case -1 if base.dtype.kind in "fc":
            return _invert_number(base)
    power = pointwise("power", base, exponent)
    if known is None and not exponent.shape and base.dtype.kind == "f":
        return where(pointwise("equal", exponent, 0.5), pointwise("sqrt", base), power)
    return power


def _scale_by_power_of_two(x: Value, exponent: Value) -> Value:
    """Three factors span all exponents that matter. Only the last, which is the largest, rounds."""
    double, left, factors = np.finfo(np.float64), exponent.cast(INDEX), []
    bias = double.maxexp - 1
    for _ in range(3):
        part = pointwise("minimum", pointwise("maximum", left, double.minexp), bias)
        factors.append(pointwise("left_shift", part + bias, double.nmant).bitcast(double.dtype))
        left = left - part
    return x.cast(double.dtype) * factors[2] * factors[1] * factors[0]


def _check_exponent(call: Call, exponent: Value) -> None:
    """NumPy has seen a Python integer's sign in the sample."""
    is_needed = math.prod(broadcast_shapes(*(x.shape for x in call.arguments)))
    if is_needed and exponent.dtype.kind == "i" and not isinstance(call.arguments[1], Number):
        message = "Integers to negative integer powers are not allowed."
        call.memory.require(pointwise("greater_equal", exponent, 0), message)


# Each of these takes values of the types that NumPy's loop takes.
_FORMULAS: dict[str, Callable[..., Value]] = {
    "positive": lambda x: x,
    "fabs": lambda x: pointwise("absolute", x),
    "rint": lambda x: _apply_to_parts(lambda part: pointwise("rint", part), x),
    "reciprocal": _invert_number,
    "sign": _find_sign,
    "deg2rad": lambda x: _widen(x) * (math.pi / 180),
    "radians": lambda x: _widen(x) * (math.pi / 180),
    "rad2deg": lambda x: _widen(x) * (180 / math.pi),
    "degrees": lambda x: _widen(x) * (180 / math.pi),
    "logical_not": lambda x: pointwise("invert", x.cast(BOOL)),
    "logical_and": lambda x, y: pointwise("bitwise_and", x.cast(BOOL), y.cast(BOOL)),
    "logical_or": lambda x, y: pointwise("bitwise_or", x.cast(BOOL), y.cast(BOOL)),
    "logical_xor": lambda x, y: pointwise("bitwise_xor", x.cast(BOOL), y.cast(BOOL)),
    "ldexp": _scale_by_power_of_two,
    "power": _raise_to_power,
    "float_power": lambda x, y: pointwise("power", x, y),
}


def _find_loop(call: Call, dtype: Any, casting: Any) -> tuple[DType, ...]:
    """The types to which NumPy converts a ufunc's inputs."""
    broadcast_shapes(*(x.shape for x in call.arguments))
    # The sample raises NumPy's errors, and also those about the values of Python's integers.
    _ = call.sample
    kinds = [
        type(x.example) if isinstance(x, Number) and x.dtype != BOOL else x.dtype
        for x in call.arguments
    ]
    signature = (*[None] * len(kinds), None if dtype is None else np.dtype(dtype))
    loop = call.function.resolve_dtypes((*kinds, None), signature=signature, casting=casting)
    return tuple(loop[:-1])


@rule(_DIRECT, *_FORMULAS)
def _translate_ufunc(
    call: Call,
    x: Operand,
    y: Operand = NotImplemented,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
    order: Any = "K",
    subok: Any = True,
) -> Value:
    loop = _find_loop(call, dtype, casting)
    inputs = [operand.read(own) for operand, own in zip(call.arguments, loop, strict=True)]
    name = call.function.__name__
    if name == "power":
        _check_exponent(call, inputs[1])
    return _FORMULAS[name](*inputs) if name in _FORMULAS else pointwise(name, *inputs)


@named_rule("the operator **", operator.pow)
def exponentiate(call: Call, x: Operand, y: Operand) -> Value:
    """The operator's type differs from that of `numpy.power` for some exponents."""
    broadcast_shapes(x.shape, y.shape)
    exponent = y.read(call.dtype)
    _check_exponent(call, exponent)
    return _raise_to_power(x.read(call.dtype), exponent)


def _is_beyond(number: Operand, dtype: DType) -> bool:
    """Whether it is one of Python's integers, and outside the range of an integer type."""
    if not isinstance(number, Number) or number.dtype.kind != "i" or dtype.kind not in "iu":
        return False
    return not np.iinfo(dtype).min <= number.example <= np.iinfo(dtype).max


@rule(_COMPARISONS)
def _translate_comparison(
    call: Call,
    x: Operand,
    y: Operand,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
    order: Any = "K",
    subok: Any = True,
) -> Value:
    """Integers are compared by their values, whatever their types."""
    first, second = _find_loop(call, dtype, casting)
    if _is_beyond(x, first) or _is_beyond(y, second):
        outcome = call.function(*(z.example if isinstance(z, Number) else 0 for z in (x, y)))
        return constant(outcome, BOOL).broadcast(x.shape or y.shape)
    name, left, right = call.function.__name__, x.read(first), y.read(second)
    if first == second:
        return pointwise(name, left, right)
    signed, example = (left, (-1, 0)) if first.kind == "i" else (right, (0, -1))
    unsigned = pointwise(name, *(z.cast(np.dtype(np.uint64)) for z in (left, right)))
    return where(pointwise("less", signed, 0), call.function(*example), unsigned)


@rule("where")
def _translate_where(
    call: Call, condition: Operand, x: Operand | None = None, y: Operand | None = None, /
) -> Value:
    if x is None or y is None:
        raise JitError("the shape of its result depends on values; give it three arguments")
    return where(condition.read(BOOL), x.read(call.dtype), y.read(call.dtype))


@rule("clip")
def _translate_clip(
    call: Call,
    a: Operand,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    out: None = None,
    *,
    min: Operand | None = None,
    max: Operand | None = None,
) -> Value:
    value = a.read(call.dtype)
    for name, bound in ("maximum", a_min or min), ("minimum", a_max or max):
        if bound and not _is_beyond(bound, call.dtype):
            value = pointwise(name, value, bound.read(call.dtype))
    return value


@rule("round around")
def _translate_round(call: Call, a: Operand, decimals: int = 0, out: None = None) -> Value | View:
    if a.dtype.kind in "iu" and decimals >= 0:
        # Older releases of NumPy return the array itself.
        sample = a.make_sample()
        return a.view if np.round(sample, decimals) is sample else a.read()
    scale = 10.0 ** abs(decimals)

    def round_part(x: Value) -> Value:
        if decimals == 0:
            return pointwise("rint", x)
        if decimals > 0:
            return pointwise("rint", x * scale) / scale
        return pointwise("rint", x / scale) * scale

    return _apply_to_parts(round_part, a.read(np.dtype(float) if a.dtype.kind in "iu" else None))
