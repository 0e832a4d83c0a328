"""The inputs of one call, and the keys that stand for its operations' arguments.

A key holds all that a translation may depend on. What may change without a new translation, such
as an array's contents or a float, is appended to the inputs instead.
"""

import bisect
import copy
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._arrays import Array, Shape, StandIn, element_of
from . import sharing
from .errors import JitError
from .indexing import KnownMask
from .memory import Memory, View, receive
from .rules import Number, Operand

# Integers between two of these fit the same types, so NumPy treats them alike.
_INTEGER_LIMITS = sorted(
    [0, *(limit for n in (7, 15, 31, 63) for limit in (-(1 << n), 1 << n, 2 << n))]
)
# Uses of an array of more bytes share one copy while it stays the same. Finding that costs 3 µs.
_SHARED_COPY_BYTES = 1 << 14

ESCAPED = "this array belongs to a call that has ended, or to another thread's; return it instead"


class Handle(StandIn):
    """An array of one call, as the modules below `deferred` know it."""

    __slots__ = ("_trace", "_view")
    _trace: Any
    _view: View


class Literal(float):
    """A float that becomes part of the program."""


class FixedInteger(int):
    """An integer that never becomes an input."""


class _Variable(int):
    """An index that becomes an input."""


def generalize_index(index: Any, shape: Shape) -> Any:
    """Makes inputs of the leading integers. One that is out of range stays, and fails at once."""
    items = list(index) if isinstance(index, tuple) else [index]
    for axis, (item, extent) in enumerate(zip(items, shape, strict=False)):
        if type(item) is int or issubclass(type(item), np.integer):
            items[axis] = _Variable(item) if -extent <= item < extent else item
        elif type(item) is not slice:
            break
    return tuple(items)


def freeze_basic_index(index: Any) -> tuple[Any, ...] | None:
    """The key of an index that holds only Python's own integers, slices, None and an ellipsis."""
    keys: tuple[Any, ...] = ()
    for item in index if type(index) is tuple else (index,):
        if type(item) is slice:
            start, stop, step = item.start, item.stop, item.step
            if (
                (start is not None and type(start) is not int)
                or (stop is not None and type(stop) is not int)
                or (step is not None and type(step) is not int)
            ):
                return None
            item = slice, start, stop, step
        elif type(item) is not int and item is not None and item is not ...:
            return None
        keys += (item,)
    return keys


def check_array(array: Array | np.generic) -> None:
    kind = type(array)
    if kind is not np.ndarray and kind is not np.memmap and not issubclass(kind, np.generic):
        raise JitError(f"a {kind.__name__} has rules of its own; pass a plain numpy.ndarray")
    if element_of(array.dtype) is None:
        raise JitError(f"Einc has no arithmetic for {array.dtype}")


class Inputs:
    """The part of a trace that turns arguments into keys, and keys into operands."""

    __slots__ = ("arguments", "copies", "inputs", "written")

    inputs: list[Any]
    # The function's arguments, by the identity of the real arrays.
    arguments: dict[int, Any]
    # The real arguments that the function has written, by their positions among the inputs.
    written: dict[int, Any]
    copies: dict[Any, Array]

    def is_crowded(self) -> bool:
        """Whether so many operations have been seen here that integers should become inputs."""
        raise NotImplementedError

    def freeze_operand(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, Handle):
            if value._trace is not self:
                raise JitError(ESCAPED)
            return value._view
        if kind is float or kind is complex:
            self.inputs.append(value)
            return kind
        if kind is int:
            if not self.is_crowded() or not -(1 << 63) <= value < 1 << 63:
                return value
            self.inputs.append(value)
            return int, bisect.bisect(_INTEGER_LIMITS, value)
        if kind is FixedInteger:
            return int(value)
        if kind is bool:
            return Literal, bool, value
        if kind is Literal:
            return Literal, float, float(value)
        if issubclass(kind, np.generic):
            self.inputs.append(value)
            return kind
        if kind is not np.ndarray:
            if issubclass(kind, np.ndarray):
                check_array(value)
            elif not issubclass(kind, list | tuple | range | int | float | complex):
                raise JitError(f"a {kind.__name__} is not supported as an operand")
        array = self._capture(np.asarray(value))
        self.inputs.append(array)
        return np.ndarray, array.shape, array.dtype, array.strides

    def _capture(self, array: Array) -> Array:
        """What the array holds now, since the function may go on to change it."""
        if array.nbytes <= _SHARED_COPY_BYTES:
            return sharing.copy_distinct(array)
        check_array(array)
        if sharing.is_frozen(array):
            return array
        key = array.ctypes.data, array.shape, array.dtype, array.strides
        if key not in self.copies or not sharing.have_same_bits(array, self.copies[key]):
            self.copies[key] = sharing.copy_distinct(array)
        return self.copies[key]

    def freeze_optional(self, value: Any) -> Any:
        return None if value is None else self.freeze_operand(value)

    def freeze_operands(self, values: Any) -> Any:
        return tuple([self.freeze_operand(value) for value in list(values)])

    def freeze_parameter(self, value: Any) -> Any:
        kind = type(value)
        if kind is int or value is None or kind is str or kind is type:
            return value
        if kind is tuple or kind is list or kind is range:
            for item in value:
                if type(item) is not int:
                    return kind, *map(self.freeze_parameter, value)
            return kind, *value
        if kind is bool or kind is float or issubclass(kind, np.generic | np.dtype | str | int):
            return kind, value
        if kind is np.ndarray:
            return kind, value.dtype, value.shape, value.tobytes()
        if issubclass(kind, Handle):
            raise JitError("a parameter such as an axis or a shape cannot depend on an array")
        if issubclass(kind, tuple):
            return self.freeze_parameter(tuple(value))
        raise JitError(f"a {kind.__name__} is not supported as a parameter")

    def freeze_index(self, index: Any) -> Any:
        if (key := freeze_basic_index(index)) is not None:
            return key
        keys: list[Any] = []
        for item in index if isinstance(index, tuple) else (index,):
            if type(item) is slice:
                keys.append((slice, *map(_read_bound, (item.start, item.stop, item.step))))
            elif item is None or item is ... or type(item) is int:
                keys.append(item)
            else:
                keys.append(self._freeze_place(item))
        return tuple(keys)

    def _freeze_place(self, item: Any) -> Any:
        kind = type(item)
        if kind is _Variable:
            return self.freeze_operand(np.int64(item))
        if kind is not bool and issubclass(kind, int | np.integer):
            return int(item)
        if issubclass(kind, Handle):
            return self.freeze_operand(item)
        array = np.asanyarray(item)
        if array.dtype == bool and array.ndim:
            check_array(array)
            return KnownMask, array.shape, self.freeze_operands(self._capture(array).nonzero())
        if array.dtype.kind not in "biu":
            if array.size or isinstance(item, np.ndarray):
                raise IndexError(f"an index must be of integers or booleans, not {item!r}")
            array = array.astype(np.intp)
        return self.freeze_operand(array)


def _read_bound(bound: Any) -> int | None:
    if issubclass(type(bound), Handle):
        raise JitError("the bounds of a slice cannot depend on an array")
    return None if bound is None else operator.index(bound)


FREEZERS: dict[str, Callable[[Any, Any], Any]] = {
    "operand": Inputs.freeze_operand,
    "optional": Inputs.freeze_optional,
    "operands": Inputs.freeze_operands,
    "parameter": Inputs.freeze_parameter,
    "index": Inputs.freeze_index,
}


class Thawing:
    """Makes a translation's arguments from their keys, in the order in which they were frozen."""

    def __init__(self, inputs: list[Any], first: int, memory: Memory) -> None:
        self._inputs: Iterator[tuple[int, Any]] = enumerate(inputs[first:], first)
        self._memory = memory

    def thaw(self, kind: str, key: Any, original: Any) -> Any:
        if kind == "parameter":
            return copy.deepcopy(original)
        if kind == "operands":
            return list(map(self._thaw_operand, key))
        if kind == "index":
            return tuple(map(self._thaw_item, key))
        return None if key is None else self._thaw_operand(key)

    def _thaw_operand(self, key: Any) -> Operand:
        match key:
            case View():
                return Operand(key, self._memory)
            case int():
                return Number(key, None)
            case (tag, _, number) if tag is Literal:
                return Number(number, None)
        position, value = next(self._inputs)
        if type(value) in (int, float, complex):
            return Number(value, position)
        check_array(value)
        return Operand(receive(position, value), self._memory)

    def _thaw_item(self, key: Any) -> Any:
        match key:
            case (tag, *bounds) if tag is slice:
                return slice(*bounds)
            case (tag, shape, places) if tag is KnownMask:
                return KnownMask(shape, list(map(self._thaw_operand, places)))
        return key if key is None or key is ... or type(key) is int else self._thaw_operand(key)
