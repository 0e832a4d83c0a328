"""Immutable values, which form a graph of the compiler's operations."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._arguments import DType
from .._arrays import Shape, element_of
from .errors import JitError, find_location

BOOL, INDEX = np.dtype(bool), np.dtype(np.int64)

_PREDICATES = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
_PREDICATES |= {"isnan", "isinf", "isfinite", "signbit"}
_serials = itertools.count()


def name_element(dtype: DType) -> str:
    if (element := element_of(dtype)) is None:
        raise JitError(f"Einc has no arithmetic for {dtype}")
    return "u" * (dtype.kind == "u") + element


def get_real_dtype(dtype: DType) -> DType:
    return np.empty(0, dtype).real.dtype


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    extents = [set(column) - {1} or {1} for column in zip(*padded, strict=True)]
    if any(len(choices) > 1 for choices in extents):
        raise ValueError(f"the shapes {', '.join(map(str, shapes))} do not broadcast together")
    return tuple(choices.pop() for choices in extents)


class Value:
    """The result of one operation of `einc._operations`. Python's numbers take its element type."""

    __slots__ = ("attributes", "dtype", "inputs", "location", "name", "serial", "shape")

    def __init__(
        self, name: str, inputs: Sequence["Value"], shape: Shape, dtype: DType, /, **attributes: Any
    ) -> None:
        name_element(dtype)
        self.name, self.inputs, self.attributes = name, tuple(inputs), attributes
        self.shape, self.dtype = shape, dtype if dtype.isnative else dtype.newbyteorder("=")
        self.location = find_location()
        # A value's number is larger than those of its inputs.
        self.serial = next(_serials)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def cast(self, dtype: DType) -> "Value":
        if (element := name_element(dtype)) == name_element(self.dtype):
            return self
        return Value("cast", [self], self.shape, dtype, to=element)

    def bitcast(self, dtype: DType) -> "Value":
        if (element := name_element(dtype)) == name_element(self.dtype):
            return self
        return Value("bitcast", [self], self.shape, dtype, to=element)

    def reshape(self, shape: Iterable[int]) -> "Value":
        if (shape := tuple(shape)) == self.shape:
            return self
        source = self.inputs[0] if self.name == "reshape" else self
        return Value("reshape", [source], shape, self.dtype, shape=shape)

    def flatten(self) -> "Value":
        return self.reshape([math.prod(self.shape)])

    def broadcast(self, shape: Shape) -> "Value":
        if shape == self.shape:
            return self
        pairs = zip(self.shape[::-1], shape[::-1], strict=False)
        if self.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
            raise ValueError(f"the shape {self.shape} does not broadcast to {shape}")
        return Value("broadcast", [self], shape, self.dtype, shape=shape)

    def transpose(self, axes: Sequence[int]) -> "Value":
        if list(axes) == sorted(axes):
            return self
        shape = tuple(self.shape[axis] for axis in axes)
        return Value("transpose", [self], shape, self.dtype, axes=axes)

    def slice(self, ranges: Sequence[range]) -> "Value":
        if list(ranges) == list(map(range, self.shape)):
            return self
        return Value("slice", [self], tuple(map(len, ranges)), self.dtype, **_describe(ranges))

    def slice_axis(self, axis: int, start: int, stop: int) -> "Value":
        ranges = list(map(range, self.shape))
        ranges[axis] = range(start, stop)
        return self.slice(ranges)

    def update(self, ranges: Sequence[range], part: "Value") -> "Value":
        if list(ranges) == list(map(range, self.shape)):
            return part
        return Value("update", [self, part], self.shape, self.dtype, **_describe(ranges))

    def reduce(self, name: str, axes: Sequence[int], keepdims: bool = False) -> "Value":
        if not axes:
            return self
        kept = [1 if axis in axes else extent for axis, extent in enumerate(self.shape)]
        shape = tuple(n for axis, n in enumerate(kept) if keepdims or axis not in axes)
        return Value(name, [self], shape, self.dtype, axes=sorted(axes), keepdims=bool(keepdims))

    def lookup(self, axis: int, indices: Sequence["Value"]) -> "Value":
        common = broadcast_shapes(*(index.shape for index in indices))
        shape = (*self.shape[:axis], *common, *self.shape[axis + len(indices) :])
        return Value("lookup", [self, *indices], shape, self.dtype, axis=axis)

    def scatter(
        self, axis: int, indices: Sequence["Value"], updates: "Value", combine: str = "set"
    ) -> "Value":
        inputs = [self, updates, *indices]
        return Value("scatter", inputs, self.shape, self.dtype, axis=axis, combine=combine)

    def __add__(self, other: "Value | complex") -> "Value":
        return pointwise("add", self, other)

    def __sub__(self, other: "Value | complex") -> "Value":
        return pointwise("subtract", self, other)

    def __mul__(self, other: "Value | complex") -> "Value":
        return pointwise("multiply", self, other)

    def __truediv__(self, other: "Value | complex") -> "Value":
        return pointwise("divide", self, other)


def _describe(ranges: Sequence[range]) -> dict[str, list[int]]:
    return {
        "starts": [own.start if own else 0 for own in ranges],
        "shape": [len(own) for own in ranges],
        "steps": [own.step if len(own) > 1 else 1 for own in ranges],
    }


def argument(position: int, dtype: DType, shape: Shape = (), strides: Shape = ()) -> Value:
    """The call's input at a position. The strides are in bytes."""
    return Value("argument", [], shape, dtype, position=position, strides=strides)


def constant(number: Any, dtype: DType) -> Value:
    with np.errstate(all="ignore"):
        data = np.asarray(number).astype(dtype)
    return Value("constant", [], data.shape, dtype, data=data)


def iota(count: int) -> Value:
    return Value("iota", [], (count,), INDEX, count=count)


def _make_values(operands: Sequence[Value | complex]) -> list[Value]:
    dtype = next(x.dtype for x in operands if isinstance(x, Value))
    return [x if isinstance(x, Value) else constant(x, dtype) for x in operands]


def pointwise(name: str, *operands: Value | complex) -> Value:
    inputs = _make_values(operands)
    dtype = inputs[0].dtype
    if name in _PREDICATES:
        dtype = BOOL
    elif name in ("absolute", "real", "imag"):
        dtype = get_real_dtype(dtype)
    elif name == "complex":
        dtype = np.promote_types(dtype, np.complex64)
    elif name == "bitwise_count":
        dtype = np.dtype(np.uint8)
    return Value(name, inputs, broadcast_shapes(*(x.shape for x in inputs)), dtype)


def where(condition: Value, chosen: Value | complex, other: Value | complex) -> Value:
    inputs = [condition, *_make_values([chosen, other])]
    return Value("where", inputs, broadcast_shapes(*(x.shape for x in inputs)), inputs[1].dtype)


def conjugate(value: Value) -> Value:
    return pointwise("conjugate", value) if value.dtype.kind == "c" else value


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    if any((part.shape[:axis], part.shape[axis + 1 :]) != (before, after) for part in parts):
        shapes = ", ".join(str(part.shape) for part in parts)
        raise ValueError(f"the shapes {shapes} differ along another axis than {axis}")
    shape = (*before, sum(part.shape[axis] for part in parts), *after)
    return Value("concatenate", parts, shape, parts[0].dtype, axis=axis)
