"""`einsum`, with the arguments of NumPy's."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arguments, _native, _paths
from ._arrays import Array, as_array, make_usable

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_run = _native.einsum


def _show_progress(done: float) -> None:
    print(f"\reinsum: {done:4.0%}", end="\n" * (done == 1), file=sys.stderr, flush=True)


def einsum(
    subscripts: Any = None,
    *operands: Any,
    out: Array | None = None,
    dtype: "DTypeLike | None" = None,
    order: str | None = "K",
    casting: Any = "safe",
    optimize: Any = True,
    alpha: complex = 1,
    beta: complex = 0,
    progress: bool | Callable[[float], object] = False,
) -> Any:
    """`numpy.einsum`, on Einc's kernels. The result is never a view of an operand.

    It stores `alpha * einsum + beta * out`. With a `beta` of 0, what `out` holds does not matter.
    Operands may also be DLPack tensors on the CPU. The order of contractions is always optimized,
    unless `optimize` is an explicit path, a tree of cotengra or an optimizer. With `progress`, the
    share of the steps that is done is printed now and then, or passed to that function.
    """
    if dtype is None and casting == "safe" and type(optimize) is bool and not progress:
        result = _run(subscripts, operands, out, None, order, alpha, beta, None, None)
        if result is not NotImplemented:
            return result

    text, values = _arguments.split((subscripts, *operands))
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    arrays = [as_array(value) for value in values]
    computed = _arguments.choose_dtype(arrays, dtype, casting, out)
    usable = tuple(make_usable(array, computed) for array in arrays)
    wishes = _paths.read_optimize(optimize, text, arrays)
    report = progress if callable(progress) else _show_progress if progress else None

    def run(target: Array | None) -> Any:
        letter = _arguments.read_order(order)
        result = _run(text, usable, target, computed, letter, alpha, beta, wishes, report)
        if report:
            report(1.0)
        return result

    if out is None:
        return run(None)

    # With a named strategy or a path, NumPy assigns to `out` whatever its type.
    if isinstance(optimize, bool) and not np.can_cast(computed, out.dtype, casting):
        raise TypeError(
            f"cannot cast the result from {computed} to {out.dtype} by the rule {casting!r}"
        )
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if _native.is_usable(out):
        return run(out)
    stand_in = out.astype(computed) if beta else np.empty(out.shape, computed)
    np.copyto(out, run(stand_in), casting="unsafe")
    return out
