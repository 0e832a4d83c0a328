"""Small arrays that stand in for a call's own, so that NumPy can show what it does with them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arguments import DType, Equation, Labels
from ._arrays import Array, Shape
from ._strides import find_order

# NumPy takes another route for axes of extent 1, so a sample keeps the result's other axes long,
# and up to this many summed ones. That bounds the work of a large network's sample.
_MAX_SUMMED_AXES = 6


class Layout(NamedTuple):
    """All that steers NumPy's treatment of an array. The strides are in bytes."""

    kind: type
    dtype: DType
    # It tells apart types that compare equal, such as `long` and `long long`.
    scalar_type: type
    shape: Shape
    strides: Shape


def get_layout(array: Array) -> tuple[Any, ...]:
    """The fields of a `Layout` as a plain tuple, which is quicker to make."""
    dtype = array.dtype
    return type(array), dtype, dtype.type, array.shape, array.strides


def make_sample(layout: Layout, shape: Sequence[int]) -> Any:
    """Makes zeros of that shape, whose strides have the layout's order, gaps, signs and zeros."""
    strides, span, end = [0] * len(shape), 1, layout.dtype.itemsize
    # Of two axes with one stride, NumPy takes the later as the inner.
    for axis in sorted(range(len(shape)), key=lambda axis: (abs(layout.strides[axis]), -axis)):
        stride = abs(layout.strides[axis])
        if stride and layout.shape[axis] != 1:
            strides[axis] = span + (stride != end)
            span, end = strides[axis] * shape[axis], stride * layout.shape[axis]
    in_bytes = [stride * layout.dtype.itemsize for stride in strides]
    sample = np.ndarray(shape, layout.dtype, np.zeros(span, layout.dtype), 0, in_bytes)
    backward = tuple(axis for axis, stride in enumerate(layout.strides) if stride < 0)
    return (np.flip(sample, backward) if backward else sample).view(layout.kind)


def find_array_order(sample: Any) -> Labels:
    """The order of an array's axes. One that passes for row-major may have any stride at a 1."""
    return tuple(range(sample.ndim)) if sample.flags.c_contiguous else find_order(sample.strides)


def _list_summed_labels(equation: Equation, steps: Sequence[Labels]) -> list[int]:
    """Lists the summed labels, those of the last steps first, as they set the result's layout."""
    terms, summed = [set(term) for term in equation.inputs], list[int]()
    for step in steps:
        labels = set[int]().union(*(terms.pop(place) for place in sorted(step, reverse=True)))
        terms.append(labels & set(equation.output).union(*terms))
        summed[:0] = sorted(labels - terms[-1])
    return [label for label in summed if equation.extents[label] != 1]


def run_einsum(
    einsum: Callable[..., Any],
    subscripts: str,
    equation: Equation,
    operands: Sequence[Layout],
    out: Layout | None,
    options: dict[str, Any],
) -> Any:
    """What NumPy's `einsum` returns or raises for samples, on the path of the whole operands."""
    steps = [tuple(range(len(operands)))]
    if options.get("optimize", False) is not False and len(operands) > 2:
        whole = (np.broadcast_to(0.0, operand.shape) for operand in operands)
        path, _ = np.einsum_path(subscripts, *whole, optimize=options["optimize"])
        steps, options = path[1:], options | {"optimize": path}
    summed = _list_summed_labels(equation, steps)[:_MAX_SUMMED_AXES]
    long = {x: equation.extents[x] for x in (*equation.output, *summed) if equation.extents[x] != 1}
    # NumPy sorts an intermediate's axes by their extents, so those keep their ranking.
    ranking = sorted(set(long.values()))
    extents = {x: 2 + (ranking.index(own) if len(steps) > 1 else 0) for x, own in long.items()}

    def shrink(layout: Layout, labels: Labels) -> Any:
        axes = zip(labels, layout.shape, strict=True)
        return make_sample(layout, [1 if own == 1 else extents.get(x, 1) for x, own in axes])

    target = out and shrink(out, equation.output)
    return einsum(subscripts, *map(shrink, operands, equation.inputs), out=target, **options)
