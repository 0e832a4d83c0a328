"""Einsums on a Dask cluster: of chunked arrays, or of a network's slices."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from . import _arguments, _einsum, _paths, _settings
from ._arguments import Labels
from ._arrays import Array, as_array

__all__ = ["contract", "einsum"]


def _widen(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Returns the type of partial sums, which is `float32` for 16-bit floats."""
    return np.dtype(np.float32) if dtype.itemsize == 2 and dtype.kind not in "iu" else dtype


def _compute(subscripts: str, arrays: Sequence[Any], dtype: np.dtype[Any], **options: Any) -> Array:
    """Computes a new array of that type, never a view, as tasks may share their arguments."""
    plain = [as_array(array) for array in arrays]
    result = _einsum.einsum(subscripts, *plain, dtype=dtype, casting="unsafe", **options)
    return np.array(result, dtype, copy=True if len(plain) == 1 else None)


def _contract_chunks(
    *chunks: Array, subscripts: str, num_summed: int, dtype_: np.dtype[Any]
) -> Array:
    result = _compute(subscripts, chunks, dtype_)
    return result.reshape(result.shape + (1,) * num_summed)


def _contract(terms: list[tuple[Any, Labels]], output: Labels, dtype: np.dtype[Any]) -> Any:
    """Contracts each combination of chunks, and adds up those of the summed labels."""
    summed = sorted({label for _, labels in terms for label in labels} - set(output))
    inputs = ",".join(_arguments.spell(labels) for _, labels in terms)
    partial = da.blockwise(
        _contract_chunks,
        (*output, *summed),
        *(part for term in terms for part in term),
        adjust_chunks=dict.fromkeys(summed, 1),
        meta=np.empty((0,) * (len(output) + len(summed)), dtype),
        subscripts=f"{inputs}->{_arguments.spell(output)}",
        num_summed=len(summed),
        dtype_=dtype,
    )
    return partial.sum(axis=tuple(range(len(output), partial.ndim)), dtype=dtype)


def _align(array: Any, labels: Labels, kept: Labels) -> Any:
    """Drops the axes that are broadcast, and gives all axes of a diagonal the same chunks."""
    array = array[tuple(slice(None) if label in kept else 0 for label in labels)]
    return array.rechunk(tuple(array.chunks[kept.index(label)] for label in kept))


def einsum(*arguments: Any, dtype: DTypeLike | None = None, casting: Any = "safe") -> Any:
    """`einc.einsum` as a lazy Dask array. More than two operands are contracted pair by pair."""
    subscripts, operands = _arguments.split(arguments)
    arrays = [da.asarray(operand) for operand in operands]
    if any(np.isnan(array.size) for array in arrays):
        raise ValueError("an operand's shape is unknown; call its compute_chunk_sizes() first")
    samples = [np.empty(0, array.dtype) for array in arrays]
    wanted = _arguments.choose_dtype(samples, dtype, casting, None)
    shapes = [array.shape for array in arrays]
    written = _arguments.parse_numbered(subscripts, shapes)
    equation = _arguments.drop_broadcast_axes(written, shapes)
    arrays = list(map(_align, arrays, written.inputs, equation.inputs))
    inputs, output, _ = equation
    terms = list(zip(arrays, inputs, strict=True))
    wide = _widen(wanted)
    for step in _paths.find_plan(equation, _paths.OrderConstraints()).path[:-1]:
        pair = [terms.pop(position) for position in sorted(step, reverse=True)]
        needed = {*output, *(label for _, labels in terms for label in labels)}
        kept = tuple(sorted({label for _, labels in pair for label in labels} & needed))
        terms.append((_contract(pair, kept, wide), kept))
    return _contract(terms, output, wide).astype(wanted)


class _Part(NamedTuple):
    """What all tasks of `contract` share."""

    subscripts: str
    inputs: list[Labels]
    arrays: list[Array]
    path: _paths.Path
    dtype: np.dtype[Any]


def _contract_part(part: _Part, windows: dict[int, slice]) -> Array:
    """Contracts a window of some labels, in which the other slices are still a loop."""
    views = []
    for labels, array in zip(part.inputs, part.arrays, strict=True):
        pairs = zip(labels, array.shape, strict=True)
        cuts = (windows.get(x, slice(None)) if extent > 1 else slice(None) for x, extent in pairs)
        index: tuple[Any, ...] = (..., *cuts)
        views.append(array[index])
    with _settings.same_bits_anywhere():
        return _compute(part.subscripts, views, part.dtype, optimize=part.path)


def _cut_into_tasks(
    equation: _arguments.Equation, slices: Sequence[tuple[int, int]], tasks: int
) -> dict[int, list[slice]]:
    """Cuts the outermost sliced labels into ranges, which have about `tasks` combinations."""
    windows = {}
    for label, size in slices:
        extent = equation.extents[label]
        if tasks > 1:
            step = size * math.ceil(extent / size / tasks)
            windows[label] = [slice(start, start + step) for start in range(0, extent, step)]
            tasks //= len(windows[label])
    return windows


def contract(
    *arguments: Any, optimize: Any, dtype: DTypeLike | None = None, tasks: int = 64
) -> Any:
    """A sliced einsum of arrays in memory, as a lazy Dask array.

    `optimize` gives a memory limit, a path from `einsum_path` or a tree of cotengra. At most so
    many tasks share the slices. Neither workers, threads nor the compile policy change its bits.
    """
    subscripts, operands = _arguments.split(arguments)
    arrays = [as_array(operand) for operand in operands]
    # Strides steer the order of a sum, and only these arrive unchanged in another process.
    arrays = [array if array.flags.forc else array.copy() for array in arrays]
    wanted = _arguments.choose_dtype(arrays, dtype, "safe", None)
    equation = _arguments.parse(subscripts, [array.shape for array in arrays])
    path, _ = _paths.einsum_path(subscripts, *arrays, optimize=optimize)
    part = _Part(subscripts, equation.inputs, arrays, path, _widen(wanted))
    # A task hides the arrays from Dask, which would search them for other tasks.
    shared = dask.delayed(functools.partial(_contract_part, part), traverse=False, pure=False)
    windows = _cut_into_tasks(equation, path.constraints.slices, tasks)

    def build(fixed: dict[int, slice]) -> Any:
        label = next((label for label in windows if label not in fixed), None)
        if label is None:
            shape = [
                len(range(equation.extents[x])[fixed.get(x, slice(None))]) for x in equation.output
            ]
            return da.from_delayed(shared(fixed), shape, part.dtype)
        pieces = [build(fixed | {label: window}) for window in windows[label]]
        if label in equation.output:
            return da.concatenate(pieces, equation.output.index(label))
        return functools.reduce(operator.add, pieces)

    return build({}).astype(wanted)
