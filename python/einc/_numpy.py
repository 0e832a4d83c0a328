"""What `numpy.einsum` does under `install`.

Unlike `einc.einsum`, it takes exactly the calls that NumPy takes. NumPy's own code runs those that
Einc would refuse, and raises every error.
"""

import functools
from typing import Any

import numpy as np

from . import _arguments, _einsum, _native
from ._arrays import PLAIN_ARRAYS, Array

_run, _count_elements, _original = _native.einsum, _native.count_elements, _einsum.original

# Converting these to arrays runs no code of the program's, and gives no subclass.
_PLAIN_VALUES = (list, tuple, range, int, float, complex, np.generic)
# NumPy is done with this many elements in the 10 µs that Einc takes to convert unusual arguments.
_FEW_ELEMENTS = 2048
# The kind of element types that NumPy's einsum lacks, such as bfloat16.
_FOREIGN_KIND = "V"
_REFUSALS = (TypeError, ValueError, LookupError, RuntimeError, MemoryError)


@functools.lru_cache(4096)
def _check_syntax(subscripts: str, path: Any, *ranks: int) -> None:
    """Lets NumPy refuse the equations that only Einc reads. `path` is None without `optimize`."""
    samples = [np.ones((1,) * rank) for rank in ranks]
    if path is None:
        _original(subscripts, *samples)
    else:
        np.einsum_path(subscripts, *samples, optimize=path)


@functools.lru_cache(4096)
def _reads_at_any_rank(subscripts: str) -> bool:
    """Whether NumPy reads an equation even if each ellipsis stands for an axis."""
    terms = subscripts.partition("->")[0].replace("...", ".").replace(" ", "").split(",")
    try:
        _check_syntax(subscripts, None, *map(len, terms))
    except ValueError:
        return False
    return True


def _has_one_meaning(arrays: list[Array], out: Array | None, dtype: Any) -> bool:
    """Whether NumPy's result is the same, up to rounding, in any order of steps.

    With `optimize`, each step chooses its own type, in which integers wrap.
    """
    dtypes = {array.dtype for array in arrays}
    if out is None and dtype is None and all(own.kind in "fc" for own in dtypes):
        return True
    dtypes.update([] if out is None else [out.dtype], [] if dtype is None else [np.dtype(dtype)])
    return len(dtypes) == 1


@functools.cache
def _find_type_of_dot() -> type:
    return type(_original("i,i", np.ones(2), np.ones(2), optimize=True))


def _ends_in_dot(subscripts: str, arrays: list[Array]) -> bool:
    """Whether operands share a sum, which NumPy's `optimize` computes as a matrix product."""
    shapes = [array.shape for array in arrays]
    equation = _arguments.drop_broadcast_axes(_arguments.parse(subscripts, shapes), shapes)
    labels = [x for term in equation.inputs for x in set(term) if equation.extents[x] != 1]
    return len(set(labels)) < len(labels)


def _serve(arguments: tuple[Any, ...], out: Any, optimize: Any, options: dict[str, Any]) -> Any:
    """The result, or `NotImplemented` or a refusal if the call is for NumPy."""
    if not options.keys() <= {"dtype", "order", "casting"} or not all(
        type(value) in PLAIN_ARRAYS or isinstance(value, (str, *_PLAIN_VALUES))
        for value in (arguments if out is None else (*arguments, out))
    ):
        return NotImplemented
    subscripts, operands = _arguments.split(arguments)
    arrays = [np.asanyarray(operand) for operand in operands]
    ranks = [array.ndim for array in arrays]
    if any(array.dtype.kind == _FOREIGN_KIND for array in arrays):
        return NotImplemented
    if optimize is False:
        _check_syntax(subscripts, None, *ranks)
        return _einsum.einsum(subscripts, *arrays, out=out, **options)

    match optimize:
        case True | None | "greedy" | "optimal":
            _check_syntax(subscripts, False, *ranks)
        case ["einsum_path", *_]:
            _check_syntax(subscripts, tuple(optimize), *ranks)
        case _:
            return NotImplemented
    if not isinstance(out, np.ndarray | None) or not _has_one_meaning(
        arrays, out, options.get("dtype")
    ):
        return NotImplemented
    result = _einsum.einsum(subscripts, *arrays, out=out, optimize=optimize, **options)
    is_scalar = isinstance(result, np.generic)
    if is_scalar and _find_type_of_dot() is np.ndarray and _ends_in_dot(subscripts, arrays):
        return np.asarray(result)
    return result


def einsum(*arguments: Any, out: Any = None, optimize: Any = False, **options: Any) -> Any:
    try:
        text = arguments[0]
        if optimize is False and not options and type(text) is str and _reads_at_any_rank(text):
            result = _run(text, arguments[1:], out, None, "K", 1, 0, None, None)
            if result is not NotImplemented and result.dtype.kind != _FOREIGN_KIND:
                return result
        if optimize is not False or _count_elements(arguments) > _FEW_ELEMENTS:
            result = _serve(arguments, out, optimize, options)
            if result is not NotImplemented:
                return result
    except _REFUSALS:
        pass
    if "order" in options:
        return _einsum.call_numpy(_original, *arguments, out=out, optimize=optimize, **options)
    return _original(*arguments, out=out, optimize=optimize, **options)


REPLACEMENTS = {_einsum.implementation: einsum}
