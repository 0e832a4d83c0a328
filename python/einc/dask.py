"""Einsums on Dask arrays, whose chunks Einc's kernels contract."""

from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from . import _arguments, _einsum, _native
from ._arguments import Labels
from ._arrays import Array

__all__ = ["einsum"]


def _contract_chunks(
    *chunks: Array, subscripts: str, num_summed: int, dtype_: np.dtype[Any]
) -> Array:
    result = np.asarray(_einsum.einsum(subscripts, *chunks, dtype=dtype_, casting="unsafe"))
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


def einsum(*arguments: Any, dtype: DTypeLike | None = None, casting: Any = "safe") -> Any:
    """`einc.einsum` as a lazy Dask array. More than two operands are contracted pair by pair."""
    subscripts, operands = _arguments.split(arguments)
    arrays = [da.asarray(operand) for operand in operands]
    if any(np.isnan(array.size) for array in arrays):
        raise ValueError("an operand's shape is unknown; call its compute_chunk_sizes() first")
    samples = [np.empty(0, array.dtype) for array in arrays]
    wanted = _arguments.choose_dtype(samples, dtype, casting, None)
    equation = _arguments.parse(subscripts, [array.shape for array in arrays])
    numbers = {label: number for number, label in enumerate(equation.extents)}
    *inputs, output = (
        tuple(numbers[label] for label in labels) for labels in [*equation.inputs, equation.output]
    )
    terms = list(zip(arrays, inputs, strict=True))
    # Halves keep their partial sums in single precision.
    wide = np.dtype(np.float32) if wanted.itemsize == 2 and wanted.kind not in "iu" else wanted

    path = _native.find_path([*inputs, output], list(equation.extents.values()))
    for step in path[:-1]:
        pair = [terms.pop(position) for position in sorted(step, reverse=True)]
        needed = {*output, *(label for _, labels in terms for label in labels)}
        kept = tuple(sorted({label for _, labels in pair for label in labels} & needed))
        terms.append((_contract(pair, kept, wide), kept))
    return _contract(terms, output, wide).astype(wanted)
