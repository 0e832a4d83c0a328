"""Ops that compute each element by itself, and those that make tensors from numbers."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from ..terms import Term, get_number_type
from .table import Call, translates

# Each of these rows gives an operation, and the ops that are nothing else.
_ARITHMETIC = {
    **{name: name for name in "reciprocal sqrt exp exp2 expm1 log log2 log10 log1p".split()},
    **{name: name for name in "sin cos tan sinh cosh tanh".split()},
    **{f"arc{name}": f"a{name}" for name in "sin cos tan sinh cosh tanh".split()},
    "negative": "neg",
    "conjugate": "_conj_physical",
    "multiply": "mul.Tensor mul.Scalar",
    "divide": "div.Tensor div.Scalar",
    "power": "pow.Tensor_Tensor pow.Scalar",
}
_REAL_ARITHMETIC = {
    **{name: name for name in "floor ceil trunc rsqrt erf erfc sigmoid relu".split()},
    **{name: name for name in "maximum minimum fmax fmin hypot logaddexp logaddexp2".split()},
    **{f"bitwise_{x}": f"bitwise_{x}.Tensor bitwise_{x}.Scalar" for x in ("and", "or", "xor")},
    "rint": "round",
    "arctan2": "atan2",
    "copysign": "copysign.Tensor copysign.Scalar",
    "invert": "bitwise_not",
    "left_shift": "bitwise_left_shift.Tensor __lshift__.Tensor __lshift__.Scalar",
    "right_shift": "bitwise_right_shift.Tensor __rshift__.Tensor __rshift__.Scalar",
}
_LOGIC = {
    "invert": "logical_not",
    **{f"bitwise_{name}": f"logical_{name}" for name in ("and", "or", "xor")},
}
_COMPARISONS = {
    "equal": "eq.Tensor eq.Scalar",
    "not_equal": "ne.Tensor ne.Scalar",
    "less": "lt.Tensor lt.Scalar",
    "less_equal": "le.Tensor le.Scalar",
    "greater": "gt.Tensor gt.Scalar",
    "greater_equal": "ge.Tensor ge.Scalar",
}
# PyTorch computes these powers without its general function.
_POWERS: dict[float, Callable[[Term], Term]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
    0.5: lambda x: x.apply("sqrt"),
    -0.5: lambda x: 1 / x.apply("sqrt"),
}


def _compute(name: str, call: Call, x: Any, *others: Any) -> Term:
    return call.promote(x).apply(name, *others)


def _combine_truths(name: str, call: Call, x: Term, *others: Term) -> Term:
    return x.to(torch.bool).apply(name, *others)


def _make_stand_in(operand: Any) -> Any:
    """Something that PyTorch promotes as it does the operand."""
    if isinstance(operand, Term):
        return torch.empty([1] * operand.rank, dtype=operand.dtype, device="meta")
    return {torch.bool: True, torch.float64: 1.0, torch.complex128: 1j}.get(
        get_number_type(operand), 1
    )


def _compare(name: str, call: Call, x: Term, y: Any) -> Term:
    return x.to(torch.result_type(_make_stand_in(x), _make_stand_in(y))).test(name, y)


for _rows, _function, _takes_complex in (
    (_ARITHMETIC, _compute, True),
    (_REAL_ARITHMETIC, _compute, False),
    (_LOGIC, _combine_truths, True),
    (_COMPARISONS, _compare, True),
):
    for _name, _ops in _rows.items():
        translates(_ops, _takes_complex)(functools.partial(_function, _name))

translates("isnan")(lambda call, x: x.test("isnan"))
translates("isinf")(lambda call, x: x.test("isinf"))
translates("abs")(lambda call, x: call.writer.add("absolute", call.dtype, x))
translates("complex")(lambda call, x, y: call.writer.add("complex", call.dtype, x, y))
translates("gelu")(lambda call, x, form: x.widen().apply("gelu", tanh=form == "tanh"))
translates("where.self")(lambda call, mask, x, y: mask.to(torch.bool).choose(call.convert(x), y))
translates("masked_fill.Scalar masked_fill.Tensor")(
    lambda call, x, mask, filler: mask.choose(call.convert(filler), x)
)


def scale(x: Term, factor: Any) -> Term:
    return x if factor == 1 else x * factor


translates("add.Tensor add.Scalar")(
    lambda call, x, y, alpha: call.promote(x) + scale(call.promote(y), alpha)
)
translates("sub.Tensor sub.Scalar")(
    lambda call, x, y, alpha: call.promote(x) - scale(call.promote(y), alpha)
)
translates("rsub.Tensor rsub.Scalar")(
    lambda call, x, y, alpha: call.promote(y) - scale(call.promote(x), alpha)
)


@translates("sign sgn")
def _sign(call: Call, x: Term) -> Term:
    if x.dtype.is_complex:
        return x.apply("sign")
    # NaN gives 0.
    return x if x.dtype == torch.bool else x.lift(x.test("greater", 0)) - x.test("less", 0)


@translates("pow.Tensor_Scalar")
def _power(call: Call, x: Term, exponent: Any) -> Term:
    base = call.promote(x)
    return _POWERS[exponent](base) if exponent in _POWERS else base.apply("power", exponent)


def _divide(name: str, call: Call, x: Any, y: Any) -> Term:
    dividend, divisor = call.promote(call.convert(x)), call.promote(y)
    if not call.dtype.is_floating_point and not (isinstance(y, int) and y):
        divisor.test("not_equal", 0).apply("check", message="ZeroDivisionError")
    return dividend.apply(name, divisor)


for _name, _ops in {
    "floor_divide": "floor_divide",
    "remainder": "remainder.Tensor remainder.Scalar remainder.Scalar_Tensor",
    "fmod": "fmod.Tensor fmod.Scalar",
}.items():
    translates(_ops, takes_complex=False)(functools.partial(_divide, _name))


@translates("div.Tensor_mode div.Scalar_mode")
def _divide_and_round(call: Call, x: Any, y: Any, mode: str | None) -> Term:
    return _divide(f"{mode}_divide", call, x, y) if mode else call.promote(x) / y


@translates("clamp clamp.Tensor", takes_complex=False)
def _clamp(call: Call, x: Term, least: Any, most: Any) -> Term:
    x = call.promote(x)
    x = x if least is None else x.apply("maximum", least)
    return x if most is None else x.apply("minimum", most)


translates("clamp_min clamp_min.Tensor")(lambda call, x, least: _clamp(call, x, least, None))
translates("clamp_max clamp_max.Tensor")(lambda call, x, most: _clamp(call, x, None, most))
translates("hardtanh")(_clamp)

# The further arguments of these give the result's type and layout.
translates("zeros zeros_like new_zeros")(lambda call, *_: call.fill(0))
translates("empty.memory_format empty_strided empty_permuted")(lambda call, *_: call.fill(0))
translates("ones ones_like new_ones")(lambda call, *_: call.fill(1))
translates("scalar_tensor")(lambda call, number, *_: call.fill(number))
translates("full full_like fill.Scalar fill.Tensor")(lambda call, _, x, *rest: call.fill(x))
translates("new_full")(lambda call, like, shape, number, *_: call.fill(number))


@translates("arange.start_step", takes_complex=False)
def _count(call: Call, start: Any, end: Any, step: Any, *_: Any) -> Term:
    steps = call.writer.add("iota", torch.int64, count=call.shape[0])
    steps = scale(steps.to(torch.float64) if call.dtype.is_floating_point else steps, step)
    return steps if start == 0 else steps + start


translates("arange")(lambda call, end, *_: _count(call, 0, end, 1))
translates("arange.start")(lambda call, start, end, *_: _count(call, start, end, 1))
translates("prims::iota")(lambda call, count, start, step, *_: _count(call, start, None, step))
