"""The rules of einsum and of the products that are einsums."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _arguments, _samples
from .._einsum import original as numpy_einsum
from .memory import View, allocate
from .rules import Call, Operand, named_rule, rule
from .values import Value, broadcast_shapes, conjugate


def _contract(
    inputs: Sequence[Value], labels: Sequence[Sequence[int]], output: Sequence[int]
) -> Value:
    extents: dict[int, int] = {}
    for value, term in zip(inputs, labels, strict=True):
        for label, extent in zip(term, value.shape, strict=True):
            extents[label] = extents.get(label, 1) if extent == 1 else extent
    shape = tuple(extents[label] for label in output)
    return Value("einsum", inputs, shape, inputs[0].dtype, labels=labels, output=output)


def _check_extents(a: Value, b: Value, first: Sequence[int], second: Sequence[int]) -> None:
    if [a.shape[axis] for axis in first] != [b.shape[axis] for axis in second]:
        raise ValueError(
            f"the shapes {a.shape} and {b.shape} differ along the axes that are summed, "
            f"{list(first)} and {list(second)}"
        )


def _sum_over(a: Value, b: Value, first: Sequence[int], second: Sequence[int]) -> Value:
    _check_extents(a, b, first, second)
    shared = dict(zip(second, first, strict=True))
    left, right = list(range(a.ndim)), [shared.get(x, a.ndim + x) for x in range(b.ndim)]
    return _contract([a, b], [left, right], [x for x in left + right if x not in first])


def _view_by_labels(view: View, term: Sequence[int], output: Sequence[int]) -> View:
    labels = list(term)
    while repeated := [label for label in labels if labels.count(label) > 1]:
        pair = [axis for axis, label in enumerate(labels) if label == repeated[0]][:2]
        rest = [axis for axis in range(len(labels)) if axis not in pair]
        view = view.transpose(rest + pair).diagonal(is_writable=True)
        labels = [labels[axis] for axis in rest] + repeated[:1]
    return view.transpose([labels.index(label) for label in output])


@named_rule("numpy.einsum")
def einsum(
    call: Call,
    subscripts: str,
    operands: list[Operand],
    *,
    out: None = None,
    dtype: Any = None,
    order: Any = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> Value | View:
    equation = _arguments.parse_numbered(subscripts, [operand.shape for operand in operands])
    layouts = [operand.get_layout() for operand in operands]
    options = {name: value for name, value in call.options.items() if name != "out"}
    call.sample = _samples.run_einsum(numpy_einsum, subscripts, equation, layouts, None, options)
    labels, output, extents = equation
    if len(operands) == 1 and len(output) == len(extents) and output:
        return _view_by_labels(operands[0].view, labels[0], output)
    return _contract([operand.read(call.dtype) for operand in operands], labels, output)


@rule("matmul linalg.matmul")
def _translate_matmul(
    call: Call, x: Operand, y: Operand, *, dtype: Any = None, casting: Any = None, order: Any = None
) -> Value:
    a, b = x.read(call.dtype), y.read(call.dtype)
    _check_extents(a, b, [a.ndim - 1], [max(b.ndim - 2, 0)])
    columns = b.shape[-1:] if b.ndim > 1 else ()
    shape = (*broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)
    return Value("matmul", [a, b], shape, a.dtype)


@rule("dot inner")
def _translate_dot(call: Call, a: Operand, b: Operand, out: None = None) -> Value:
    x, y = a.read(call.dtype), b.read(call.dtype)
    if not x.ndim or not y.ndim:
        return x * y
    summed = max(y.ndim - 2, 0) if call.function is np.dot else y.ndim - 1
    return _sum_over(x, y, [x.ndim - 1], [summed])


@rule("tensordot linalg.tensordot")
def _translate_tensordot(call: Call, a: Operand, b: Operand, axes: Any = 2) -> Value:
    x, y = a.read(call.dtype), b.read(call.dtype)
    first, second = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    first, second = normalize_axis_tuple(first, x.ndim), normalize_axis_tuple(second, y.ndim)
    return _sum_over(x, y, first, second)


@rule("outer linalg.outer")
def _translate_outer(call: Call, a: Operand, b: Operand, out: None = None) -> Value:
    column = a.read(call.dtype).flatten()
    return column.reshape([*column.shape, 1]) * b.read(call.dtype).flatten()


@rule("vdot")
def _translate_vdot(call: Call, a: Operand, b: Operand, /) -> View:
    # Samples of equal sizes need not have equal sizes.
    dtype = np.vdot(np.zeros(1, a.dtype), np.zeros(1, b.dtype)).dtype
    x, y = conjugate(a.read(dtype)).flatten(), b.read(dtype).flatten()
    return allocate(_sum_over(x, y, [0], [0]), is_scalar=True)


@rule("vecdot linalg.vecdot")
def _translate_vecdot(
    call: Call, x: Operand, y: Operand, *, axis: int = -1, dtype: Any = None
) -> Value:
    a, b = conjugate(x.read(call.dtype)), y.read(call.dtype)
    axes = [normalize_axis_index(axis, value.ndim) for value in (a, b)]
    _check_extents(a, b, axes[:1], axes[1:])
    rests = (own.shape[:n] + own.shape[n + 1 :] for own, n in zip((a, b), axes, strict=True))
    rank = len(broadcast_shapes(*rests))
    labels = [list(range(rank + 1 - value.ndim, rank)) for value in (a, b)]
    for term, place in zip(labels, axes, strict=True):
        term.insert(place, rank)
    return _contract([a, b], labels, range(rank))
