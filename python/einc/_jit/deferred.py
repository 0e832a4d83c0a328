"""The object that stands in for an array, and how NumPy's calls on it reach the tables."""

import operator
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any, NoReturn

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .. import _arguments
from .._arguments import DType
from .._arrays import Shape
from . import frames
from .composites import apply_outer
from .creators import CREATORS
from .errors import JitError
from .indexing import get_item, set_item, store
from .inputs import FixedInteger, Handle, Literal, check_array, freeze_basic_index, generalize_index
from .memory import View
from .products import einsum
from .rules import COMPOSITES, RULES, Rule, name_function
from .trace import Trace
from .views import convert, reinterpret

_COPY, _COPY_TO, _RESHAPE = RULES[np.copy], RULES[np.copyto], RULES[np.reshape]
_TRANSPOSE = RULES[np.transpose]
UNKNOWN = "the array's values are not known until the function returns"
# Up to here, a new exponent is worth a new program, since a few products replace a logarithm.
_MAX_FIXED_EXPONENT = 8
_new = object.__new__


class _NoSequence(AttributeError, TypeError):
    """`hasattr` expects the first of these errors from a scalar, and `len` the second."""


def wrap(trace: Trace, view: View) -> "Deferred":
    result = _new(Deferred)
    result._trace, result._view = trace, view
    return result


def apply_binary(rule: Rule, array: "Deferred", other: Any, is_reflected: bool = False) -> Any:
    # These lines repeat what `Trace.apply` does for the commonest operands, in half the time.
    trace, kind = array._trace, type(other)
    if kind is Deferred:
        key = other._view if other._trace is trace else None
    else:
        key = float if kind is float else other if kind is int else None
    path = (rule, key, array._view) if is_reflected else (rule, array._view, key)
    if step := trace.step.following.get(path):
        if kind is float:
            trace.inputs.append(other)
        trace.step = step
        result = _new(Deferred)
        result._trace, result._view = trace, step.result
        return result
    if getattr(kind, "__array_ufunc__", True) is None:
        return NotImplemented
    return wrap(trace, trace.apply(rule, (other, array) if is_reflected else (array, other)))


def apply_parameters(rule: Rule, array: "Deferred", parameters: Any) -> Any:
    """A shortcut for parameters that are None, integers or tuples of integers."""
    trace, key = array._trace, [rule, array._view]
    for value in parameters:
        if type(value) is tuple:
            for item in value:
                if type(item) is not int:
                    return call_rule(trace, rule, (array, *parameters), {})
            value = tuple, *value
        elif type(value) is not int and value is not None:
            return call_rule(trace, rule, (array, *parameters), {})
        key.append(value)
    if step := trace.step.following.get(tuple(key)):
        trace.step = step
        result = _new(Deferred)
        result._trace, result._view = trace, step.result
        return result
    return call_rule(trace, rule, (array, *parameters), {})


def _write(trace: Trace, rule: Rule, arguments: Sequence[Any], options: Any = None) -> None:
    """Defers a write to the first argument. One to a real array cannot wait, and is made now."""
    target = arguments[0]
    if type(target) is Deferred:
        trace.write(rule, arguments, options)
        return
    try:
        if not isinstance(target, np.ndarray):
            raise TypeError(f"the destination must be an array, not a {type(target).__name__}")
        check_array(target)
        if not target.flags.writeable:
            raise ValueError("assignment destination is read-only")
    except (TypeError, ValueError) as error:
        raise trace.fail(error, rule.name) from None
    copy = wrap(trace, trace.apply(_COPY, (target,)))
    trace.write(rule, (copy, *arguments[1:]), options)
    target[...] = trace.evaluate(copy._view)


def store_result(trace: Trace, name: str, out: Any, result: Any, casting: Any, where: Any) -> Any:
    try:
        _write(trace, store, (out, result, casting, where))
    except Exception as error:
        raise trace.fail(error, name) from None
    return out


def call_rule(trace: Trace, rule: Rule, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    out, place = options.pop("out", None) if "out" in rule.kinds else None, rule.out_position
    if len(arguments) > place and "out" in rule.positional:
        out, arguments = arguments[place], (*arguments[:place], None, *arguments[place + 1 :])
    result = wrap(trace, trace.apply(rule, arguments, options))
    if out is None:
        return result
    error: Exception | None = None
    if np.shape(out) != result.shape:
        error = ValueError(f"out has the shape {np.shape(out)}, and not {result.shape}")
    elif getattr(out, "dtype", result.dtype) != result.dtype and rule.function is not np.clip:
        error = JitError(f"out must be of {result.dtype}, not of {out.dtype}")
    if error:
        raise trace.fail(error, rule.name)
    return store_result(trace, rule.name, out, result, "same_kind", None)


def _call_code(trace: Trace, function: Any, code: Any, arguments: Any, options: Any) -> Any:
    try:
        return code(*arguments, **options)
    except Exception as error:
        if isinstance(error, TypeError) and error.__traceback__ and not error.__traceback__.tb_next:
            error = JitError(f"this form of the call is not supported ({error})")
        raise trace.fail(error, name_function(function)) from None


def _call_einsum(trace: Trace, *arguments: Any, **options: Any) -> Any:
    return call_rule(trace, einsum, _arguments.split(arguments), options)


def _call_function(trace: Trace, function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    if function is np.copyto:
        return _write(trace, _COPY_TO, arguments or (options.pop("dst"),), options)
    if rule := RULES.get(function):
        return call_rule(trace, rule, arguments, options)
    if function is np.einsum:
        return _call_code(trace, function, _call_einsum, (trace, *arguments), options)
    if code := COMPOSITES.get(function):
        return _call_code(trace, function, code, arguments, options)
    raise trace.fail(JitError("it is not supported"), name_function(function))


def _call_ufunc(trace: Trace, ufunc: Any, inputs: Any, options: dict[str, Any]) -> Any:
    if ufunc not in RULES:
        return _call_function(trace, ufunc, inputs, options)
    (out,), where = options.pop("out", (None,)), options.pop("where", True)
    # A negative exponent of integers is an error only where it is selected. One of Python's numbers
    # stays as it is, since an array in its place would change the result's type.
    if ufunc is np.power and where is not True and not isinstance(inputs[1], int | float | complex):
        inputs = inputs[0], np.where(where, inputs[1], False)
    result = wrap(trace, trace.apply(RULES[ufunc], inputs, options))
    if out is not None:
        casting = options.get("casting", "same_kind")
        return store_result(
            trace, RULES[ufunc].name, out, result, casting, None if where is True else where
        )
    if where is not True:
        raise trace.fail(JitError("the keyword 'where' needs an 'out'"), name_function(ufunc))
    return result


def mark_literal(exponent: Any, frame: FrameType) -> Any:
    """An exponent gets fast code if it is small and whole, or written in the source."""
    if type(exponent) is int and abs(exponent) <= _MAX_FIXED_EXPONENT:
        return FixedInteger(exponent)
    is_literal = type(exponent) is float and frames.is_literal(exponent, frame)
    return Literal(exponent) if is_literal else exponent


class Deferred(Handle):
    """An array or NumPy scalar whose values will be computed when its function returns.

    The module `members` adds the operators, and the methods that only call a function.
    """

    __slots__ = ()
    _trace: Trace

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        trace = self._trace
        if method != "__call__":
            return self._call_ufunc_method(ufunc, method, inputs, options)
        if len(inputs) == 1 and not options:
            if step := trace.step.following.get((RULES.get(ufunc), self._view)):
                trace.step = step
                result = _new(Deferred)
                result._trace, result._view = trace, step.result
                return result
        elif "out" in options and sys.getrefcount(options["out"][0]) == frames.SOLE_REFERENCES:
            (out,) = options["out"]
            is_owner = type(out) is np.ndarray and out.flags.owndata and out.flags.writeable
            if (
                is_owner
                and not weakref.getweakrefcount(out)
                and frames.is_updating_local(sys._getframe(1))
            ):
                # The variable is about to take the result, and then nobody can see the real array.
                copy = wrap(trace, trace.apply(_COPY, (out,)))
                inputs, options["out"] = (copy, *inputs[1:]), (copy,)
        if ufunc is np.power or ufunc is np.float_power:
            inputs = inputs[0], mark_literal(inputs[1], sys._getframe(1))
        if not options and len(inputs) == 2 and (rule := RULES.get(ufunc)):
            is_second = inputs[0] is not self
            return apply_binary(rule, self, inputs[not is_second], is_second)
        return _call_ufunc(trace, ufunc, inputs, options)

    def _call_ufunc_method(self, ufunc: Any, method: str, inputs: Any, options: Any) -> Any:
        trace, function = self._trace, getattr(ufunc, method)
        if method == "outer":
            return _call_code(trace, function, apply_outer, (ufunc, *inputs), options)
        if method == "at" and function in RULES:
            return _write(trace, RULES[function], inputs, options)
        if "out" in options:
            (options["out"],) = options["out"]
        return _call_function(trace, function, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        rule = RULES.get(function)
        if rule and not options and arguments[0] is self and rule is not _COPY_TO:
            return apply_parameters(rule, self, arguments[1:])
        if code := CREATORS.get(function):
            return _call_code(self._trace, function, code, (self, *arguments), options)
        return _call_function(self._trace, function, arguments, options and dict(options))

    def _refuse(self, operation: str, reason: str = UNKNOWN) -> NoReturn:
        raise self._trace.fail(JitError(reason), operation)

    def _demand(self, operation: str, remedy: str = "") -> Any:
        """The contents, if a real array that is being indexed or assigned to asks for them."""
        if not frames.is_indexing(sys._getframe(2)):
            self._refuse(operation, UNKNOWN + remedy)
        try:
            contents = self._trace.evaluate(self._view)
        except JitError as error:
            raise self._trace.fail(error, operation) from None
        return contents[()] if self._view.is_scalar else contents

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if sys._getframe(1).f_code is as_strided.__code__:
            reason = "NumPy gives it only real arrays; use sliding_window_view or slices"
            self._refuse("numpy.lib.stride_tricks.as_strided", reason)
        remedy = "; leave it out, give like= to it or to a real array, or use numpy.stack"
        return np.array(
            self._demand("a conversion, as by numpy.asarray or ascontiguousarray", remedy), dtype
        )

    def __bool__(self) -> bool:
        return bool(self._demand("a branch on a value, or bool()", "; use numpy.where"))

    def __int__(self) -> int:
        return int(self._demand("int()"))

    def __float__(self) -> float:
        return float(self._demand("float()"))

    def __complex__(self) -> complex:
        return complex(self._demand("complex()"))

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise self._trace.fail(
                TypeError("the array is no single integer"), "a use as an integer"
            )
        return operator.index(self._demand("a use as an integer"))

    def __format__(self, specification: str) -> str:
        if not self._trace.is_running():
            return repr(self)
        contents = self._trace.evaluate(self._view)
        return format(contents[()] if self._view.is_scalar else contents, specification)

    def __str__(self) -> str:
        if not self._trace.is_running():
            return repr(self)
        return str(self._trace.evaluate(self._view))

    def __repr__(self) -> str:
        return f"<deferred array of {self.dtype} and shape {self.shape}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` takes the branch that it would take for the real thing."""
        return self.dtype.type if self._view.is_scalar else np.ndarray

    @property
    def __len__(self) -> Callable[[], int]:
        """A scalar lacks it, as `hasattr` must see."""
        if self._view.is_scalar:
            raise _NoSequence(f"a scalar of {self.dtype} has no length")
        return self._count_rows

    def _count_rows(self) -> int:
        if not self._view.shape:
            raise self._trace.fail(TypeError("an array of rank 0 has no length"), "len()")
        return self._view.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        trace = self._trace
        if step := trace.step.following.get((get_item, self._view, freeze_basic_index(index))):
            trace.step = step
            result = _new(Deferred)
            result._trace, result._view = trace, step.result
            return result
        if trace.is_crowded():
            index = generalize_index(index, self.shape)
        return wrap(trace, trace.apply(get_item, (self, index)))

    def __setitem__(self, index: Any, value: Any) -> None:
        trace, view = self._trace, self._view
        if type(value) is float and trace.is_written_freely(view):
            key = set_item, view, freeze_basic_index(index), float
            if step := trace.step.following.get(key):
                trace.inputs.append(value)
                trace.step = step
                return
        # NumPy's `shuffle` would take this for a list, and lose rows by swapping views of them.
        is_row = type(value) is Deferred and value._view.root is view.root and value.ndim
        if is_row and type(index) is int and not frames.is_indexing(sys._getframe(1)):
            self._refuse("a shuffle of rows", "index by a permutation instead")
        # As an operand, a mask needs no new program for each number of places.
        if type(index) is np.ndarray and index.dtype == bool and not np.ndim(value):
            index = wrap(trace, trace.apply(_COPY, (index,)))
        elif trace.is_crowded():
            index = generalize_index(index, self.shape)
        trace.write(set_item, (self, index, value))

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def dtype(self) -> DType:
        return self._view.dtype

    @property
    def ndim(self) -> int:
        return self._view.ndim

    def _apply(self, rule: Rule, *arguments: Any) -> Any:
        return wrap(self._trace, self._trace.apply(rule, (self, *arguments)))

    def reshape(self, *shape: Any, **options: Any) -> Any:
        extents = shape[0] if len(shape) == 1 else shape
        if options:
            return wrap(self._trace, self._trace.apply(_RESHAPE, (self, extents), options))
        return apply_parameters(_RESHAPE, self, (extents,))

    def transpose(self, *axes: Any) -> Any:
        return apply_parameters(_TRANSPOSE, self, axes if len(axes) < 2 else (axes,))

    def astype(
        self,
        dtype: Any,
        order: Any = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Any:
        return self._apply(convert, dtype, order, casting, subok, copy)

    def copy(self, order: Any = "C") -> Any:
        return self if self._view.is_scalar else self._apply(RULES[np.copy], order)

    def view(self, dtype: Any = None, type: Any = None) -> Any:
        return apply_parameters(reinterpret, self, (type or dtype,))

    def clip(self, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
        return call_rule(self._trace, RULES[np.clip], (self, min, max, out), options)

    def conjugate(self) -> Any:
        return self._apply(RULES[np.conjugate]) if self.dtype.kind == "c" else self

    def fill(self, value: Any) -> None:
        if np.ndim(value):
            raise self._trace.fail(ValueError("the value must be a scalar"), "ndarray.fill")
        self[...] = value
