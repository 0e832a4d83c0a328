"""NumPy's mutable arrays and their views, in terms of immutable values.

A view is a link to its parent, which can read the view's value from the parent's, and make the
parent's new value from the view's. Only the root of such a chain has contents.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arguments import DType
from .._arrays import Array, Shape
from .._strides import lay_out
from .errors import find_location
from .values import BOOL, Value, argument, get_real_dtype, iota, pointwise, where


class Link(NamedTuple):
    parent: "View"
    read: Callable[[Value], Value]
    # This takes the parent's old value and the view's new one. A read-only view has none.
    write: Callable[[Value, Value], Value] | None
    # This takes the same view of a real array, given the numbers that `indices` came to.
    replay: Callable[..., Array]
    indices: tuple[Value, ...] = ()


class View:
    """An array, with the strides in bytes that NumPy would give it. It never changes.

    A root has an `initial` value. If it is one of the function's arguments, `position` is its
    place among the call's inputs.
    """

    initial: Value
    position: int | None = None
    is_scalar = False

    def __init__(self, shape: Shape, dtype: DType, strides: Shape, link: Link | None) -> None:
        self.shape, self.dtype, self.strides, self.link = shape, dtype, strides, link
        self.ndim, self.size = len(shape), math.prod(shape)
        self.root: View = link.parent.root if link else self
        self.is_writable: bool = not link or (link.parent.is_writable and link.write is not None)

    def list_links(self) -> list[Link]:
        """The links that lead from the root to this view."""
        links, view = [], self
        while view.link:
            links.append(view.link)
            view = view.link.parent
        return links[::-1]

    def is_contiguous(self, order: str = "C") -> bool:
        axes = tuple(range(self.ndim))[:: 1 if order == "C" else -1]
        dense = lay_out(self.shape, self.dtype.itemsize, axes)
        return not self.size or all(self.shape[x] == 1 or self.strides[x] == dense[x] for x in axes)

    def transpose(self, axes: Sequence[int]) -> "View":
        inverse = np.argsort(axes).tolist()
        link = Link(
            self,
            lambda whole: whole.transpose(axes),
            lambda _, new: new.transpose(inverse),
            lambda array: array.transpose(axes),
        )
        shape, strides = (tuple(own[axis] for axis in axes) for own in (self.shape, self.strides))
        return View(shape, self.dtype, strides, link)

    def reshape(self, shape: Shape) -> "View | None":
        """None if no strides can express it."""
        if (strides := self._find_strides(shape)) is None:
            return None
        link = Link(
            self,
            lambda whole: whole.reshape(shape),
            lambda old, new: new.reshape(old.shape),
            lambda array: array.reshape(shape),
        )
        return View(shape, self.dtype, strides, link)

    def _find_strides(self, shape: Shape) -> Shape | None:
        if self.is_contiguous():
            return lay_out(shape, self.dtype.itemsize)
        # Axes that continue each other in memory form a run. No new axis may span two runs.
        runs: list[tuple[int, int]] = []
        for extent, stride in zip(self.shape, self.strides, strict=True):
            if extent != 1:
                outer = runs.pop()[0] if runs and runs[-1][1] == extent * stride else 1
                runs.append((outer * extent, stride))
        strides, left, stride = [], 1, self.dtype.itemsize
        for extent in reversed(shape):
            if left == 1 and runs:
                left, stride = runs.pop()
            if left % extent:
                return None
            strides.append(stride)
            left, stride = left // extent, stride * extent
        return tuple(strides[::-1])

    def index(self, items: Sequence[int | slice | None]) -> "View":
        """Takes a valid basic index that has an integer or a slice for each axis."""
        ranges: list[range] = []
        axes: list[tuple[int, int]] = []
        for item in items:
            if item is None:
                axes.append((1, 0))
                continue
            chosen = range(self.shape[len(ranges)])[item]
            if isinstance(chosen, range):
                axes.append((len(chosen), chosen.step * self.strides[len(ranges)]))
            ranges.append(chosen if isinstance(chosen, range) else range(chosen, chosen + 1))
        shape, index = tuple(extent for extent, _ in axes), (*items, ...)
        link = Link(
            self,
            lambda whole: whole.slice(ranges).reshape(shape),
            lambda old, new: old.update(ranges, new.reshape(map(len, ranges))),
            operator.itemgetter(index),
        )
        return View(shape, self.dtype, tuple(stride for _, stride in axes), link)

    def pick(self, axis: int, index: Value) -> "View":
        """Drops an axis at an index that only the running program knows."""
        location = find_location()

        def place(value: Value) -> Value:
            value.location = location
            return value

        link = Link(
            self,
            lambda whole: place(whole.lookup(axis, [index])),
            lambda old, new: place(old.scatter(axis, [index], new)),
            lambda array, number: array[(*[slice(None)] * axis, int(number), ...)],
            (index,),
        )
        shape, strides = (own[:axis] + own[axis + 1 :] for own in (self.shape, self.strides))
        return View(shape, self.dtype, strides, link)

    def broadcast(self, shape: Shape) -> "View":
        link = Link(self, lambda x: x.broadcast(shape), None, lambda x: np.broadcast_to(x, shape))
        kept = [0 if n == 1 else step for n, step in zip(self.shape, self.strides, strict=True)]
        return View(shape, self.dtype, (*[0] * (len(shape) - self.ndim), *kept), link)

    def diagonal(self, is_writable: bool) -> "View":
        """Joins the last two axes, which have one extent."""
        shape, last = self.shape[:-1], self.ndim - 1

        def read(whole: Value) -> Value:
            return Value("diagonal", [whole], shape, self.dtype, first=last - 1, second=last)

        def write(old: Value, new: Value) -> Value:
            places = iota(shape[-1])
            is_on_it = pointwise("equal", places.reshape([shape[-1], 1]), places)
            return where(is_on_it, new.reshape([*shape, 1]), old)

        def replay(array: Array) -> Any:
            return np.einsum("...ii->...i", array) if is_writable else array.diagonal(0, -2, -1)

        link = Link(self, read, write if is_writable else None, replay)
        return View(shape, self.dtype, (*self.strides[:-2], sum(self.strides[-2:])), link)

    def take_part(self, name: str) -> "View":
        """The "real" or "imag" part of complex numbers."""

        def write(old: Value, new: Value) -> Value:
            parts = [new if own == name else pointwise(own, old) for own in ("real", "imag")]
            return pointwise("complex", *parts)

        link = Link(self, lambda x: pointwise(name, x), write, lambda x: getattr(x, name))
        return View(self.shape, get_real_dtype(self.dtype), self.strides, link)


def allocate(
    value: Value,
    order: Sequence[int] | None = None,
    is_scalar: bool = False,
    dtype: DType | None = None,
) -> View:
    """A new array whose axes lie in an order, by default row-major."""
    strides = lay_out(value.shape, value.dtype.itemsize, order)
    view = View(value.shape, dtype or value.dtype, strides, None)
    view.initial, view.is_scalar = value, is_scalar
    return view


def receive(position: int, array: Array | np.generic) -> View:
    """The call's input at a position, which is like this array."""
    view = View(array.shape, array.dtype, array.strides, None)
    view.initial = argument(position, array.dtype, array.shape, array.strides)
    view.is_scalar = isinstance(array, np.generic)
    return view


class Memory:
    """What all arrays hold at one point of a function. A copy costs nothing until it is written."""

    def __init__(self) -> None:
        self._contents: dict[View, Value] = {}
        # The views of arguments that have been written.
        self.written: tuple[View, ...] = ()
        # The values that may fail, which the next program computes even if nothing needs them.
        self.checks: tuple[Value, ...] = ()

    def check(self, value: Value) -> Value:
        self.checks += (value,)
        return value

    def require(self, condition: Value, message: str) -> None:
        self.check(Value("check", [condition], (), BOOL, message=message))

    def _read_chain(self, view: View) -> list[Value]:
        values = [self._contents.get(view.root, view.root.initial)]
        for link in view.list_links():
            values.append(link.read(values[-1]))
        return values

    def read(self, view: View) -> Value:
        return self._read_chain(view)[-1]

    def replace(self, root: View, value: Value) -> None:
        """Changes a root's contents, but does not count as a write by the function."""
        self._contents = self._contents | {root: value}

    def write(self, view: View, value: Value) -> None:
        if view.is_scalar:
            raise TypeError("a NumPy scalar cannot be written")
        if not view.is_writable:
            raise ValueError("assignment destination is read-only")
        value = value.cast(view.dtype).broadcast(view.shape)
        if not view.size:
            return
        for link, old in zip(view.list_links()[::-1], self._read_chain(view)[-2::-1], strict=True):
            assert link.write
            value = link.write(old, value)
        self.replace(view.root, value)
        if view.root.position is not None and view not in self.written:
            self.written += (view,)
