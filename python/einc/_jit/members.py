"""The operators, methods and attributes of `Deferred` that follow one of a few patterns."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .deferred import (
    UNKNOWN,
    Deferred,
    apply_binary,
    apply_parameters,
    call_rule,
    mark_literal,
    store_result,
    wrap,
)
from .flat import Flat
from .indexing import store
from .rules import RULES, Rule
from .ufuncs import exponentiate


def _define_operator(rule: Rule, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    if is_reflected:
        return lambda self, other: apply_binary(rule, self, other, True)
    return lambda self, other: apply_binary(rule, self, other)


def _update(target: Deferred, rule: Rule, result: Any) -> Any:
    if target._view.is_scalar or result is NotImplemented:
        return result
    trace, view = target._trace, target._view
    if trace.is_written_freely(view) and (
        step := trace.step.following.get((store, view, result._view, "same_kind", None))
    ):
        trace.step = step
        return target
    return store_result(trace, rule.name, target, result, "same_kind", None)


def _define_update(rule: Rule) -> Callable[[Any, Any], Any]:
    return lambda self, other: _update(self, rule, apply_binary(rule, self, other))


def _raise_to_power(self: Deferred, exponent: Any) -> Any:
    if type(exponent) is float or self._trace.is_crowded():
        exponent = mark_literal(exponent, sys._getframe(1))
    return apply_binary(exponentiate, self, exponent)


def _raise_in_place(self: Deferred, exponent: Any) -> Any:
    exponent = mark_literal(exponent, sys._getframe(1))
    return _update(self, exponentiate, apply_binary(exponentiate, self, exponent))


def _define_unary(function: Any) -> Callable[[Any], Any]:
    rule = RULES[function]

    def apply(self: Any) -> Any:
        trace = self._trace
        if step := trace.step.following.get((rule, self._view)):
            trace.step = step
            result = object.__new__(Deferred)
            result._trace, result._view = trace, step.result
            return result
        return wrap(trace, trace.apply(rule, (self,)))

    return apply


def _define_method(function: Any) -> Callable[..., Any]:
    if (rule := RULES.get(function)) is None:
        return function  # type: ignore[no-any-return]

    def call(self: Deferred, /, *arguments: Any, **options: Any) -> Any:
        if options:
            return call_rule(self._trace, rule, (self, *arguments), options)
        return apply_parameters(rule, self, arguments)

    return call


def _define_part(function: Any) -> property:
    get = _define_unary(function)

    def assign(self: Deferred, value: Any) -> None:
        # NumPy casts a number as it would an array here, where an item's assignment may refuse it.
        part, is_number = get(self), type(value) in (int, float, complex)
        part[...] = np.asarray(value).astype(part.dtype) if is_number else value

    return property(get, assign)


def _define_refusal(operation: str, reason: str) -> Callable[..., Any]:
    return lambda self, *_, **__: self._refuse(operation, reason)


def _list_members() -> dict[str, Any]:
    members: dict[str, Any] = {}
    arithmetic: dict[str, Any] = {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "matmul": np.matmul,
    }
    arithmetic |= {"truediv": np.divide, "floordiv": np.floor_divide, "mod": np.remainder}
    arithmetic |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    arithmetic |= {"lshift": np.left_shift, "rshift": np.right_shift}
    for name, function in arithmetic.items():
        members[f"__{name}__"] = _define_operator(RULES[function])
        members[f"__r{name}__"] = _define_operator(RULES[function], is_reflected=True)
        members[f"__i{name}__"] = _define_update(RULES[function])
    comparisons = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
    for name, function in (comparisons | {"gt": np.greater, "ge": np.greater_equal}).items():
        members[f"__{name}__"] = _define_operator(RULES[function])
    unary = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}
    members |= {f"__{name}__": _define_unary(function) for name, function in unary.items()}
    methods = """all any argmax argmin cumprod cumsum diagonal dot max mean min prod ravel repeat
        round squeeze std sum swapaxes take trace var"""
    members |= {name: _define_method(getattr(np, name)) for name in methods.split()}
    members |= {
        "__pow__": _raise_to_power,
        "__ipow__": _raise_in_place,
        "__rpow__": _define_operator(exponentiate, is_reflected=True),
        "__divmod__": lambda self, other: np.divmod(self, other),
        "__rdivmod__": lambda self, other: np.divmod(other, self),
        "__copy__": lambda self: self.copy("K"),
        "__deepcopy__": lambda self, _: self.copy("K"),
        "flatten": _define_method(np.ndarray.flatten),
        "flat": property(Flat, lambda self, value: Flat(self).__setitem__(slice(None), value)),
        "conj": Deferred.conjugate,
        "T": property(_define_unary(np.transpose)),
        "mT": property(_define_unary(np.matrix_transpose)),
        "real": _define_part(np.real),
        "imag": _define_part(np.imag),
        "size": property(lambda self: self._view.size),
        "strides": property(lambda self: self._view.strides),
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.itemsize),
        "device": "cpu",
    }
    for name in "hash", "contains", "round", "trunc", "reduce_ex", "dlpack":
        members[f"__{name}__"] = _define_refusal(f"ndarray.__{name}__", UNKNOWN)
    for name, own in vars(np.ndarray).items():
        if not name.startswith("_") and name not in members and name not in vars(Deferred):
            reason = UNKNOWN if name in ("item", "tolist") else "it is not supported"
            refusal = _define_refusal(f"ndarray.{name}", reason)
            members[name] = refusal if callable(own) else property(refusal, refusal)
    for name in "shape", "dtype", "strides":
        refusal = _define_refusal(f"an assignment to ndarray.{name}", "it is not supported")
        members[name] = (members.get(name) or vars(Deferred)[name]).setter(refusal)
    return members


for _name, _member in _list_members().items():
    setattr(Deferred, _name, _member)
