"""What `numpy.einsum` does under `install`.

Unlike `einc.einsum`, it takes exactly the calls that NumPy takes. NumPy's own code runs those that
Einc would refuse, and raises their errors. Who runs a call is decided before any of it has run.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _arguments, _einsum, _native, _paths, _samples
from ._arguments import DType
from ._arrays import Array, Shape, element_of, is_plain, must_report_float_errors
from ._samples import Layout, get_layout
from ._strides import lay_out

_run, _run_if_valid, _original = _native.einsum, _native.einsum_if_valid, _einsum.original
_call_original = functools.partial(_einsum.call_numpy, _original)

# Converting these to arrays runs no code of the program's, and gives no subclass.
_PLAIN_VALUES = (str, list, tuple, range, int, float, complex, np.generic)
# The kind of element types that NumPy's einsum lacks, such as bfloat16.
_FOREIGN_KIND = "V"
_REFUSALS = (TypeError, ValueError, LookupError, RuntimeError)


class _Plan(NamedTuple):
    """How the kernels give NumPy's result."""

    computed: DType
    constraints: _paths.OrderConstraints | None
    # These describe a new result. Its class is that of an array or of a scalar.
    kind: type
    dtype: DType
    shape: Shape
    strides: Shape


def _unless_refused(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a function without side effects, or None if it refuses its arguments."""
    try:
        return function(*arguments)
    except _REFUSALS:
        # A refusal comes again. Any other exception came from a signal handler.
        try:
            function(*arguments)
        except _REFUSALS:
            return None
        raise


@functools.lru_cache(4096)
def _reads_at_any_rank(subscripts: str) -> bool:
    """Whether NumPy reads an equation even if each ellipsis stands for an axis."""
    terms = subscripts.partition("->")[0].replace("...", ".").replace(" ", "").split(",")
    answer = _unless_refused(lambda: _original(subscripts, *(np.ones([1] * len(t)) for t in terms)))
    return answer is not None


def _has_one_meaning(operands: list[Layout], out: Layout | None, dtype: Any) -> bool:
    """Whether NumPy's result is the same, up to rounding, in any order of steps.

    With `optimize`, each step chooses its own type, in which integers wrap.
    """
    dtypes = {operand.dtype for operand in operands}
    if out is None and dtype is None and all(own.kind in "fc" for own in dtypes):
        return True
    dtypes.update([] if out is None else [out.dtype], [] if dtype is None else [np.dtype(dtype)])
    return len(dtypes) == 1


def _repeats_elements(layout: Layout) -> bool:
    return any(n > 1 and not step for n, step in zip(layout.shape, layout.strides, strict=True))


@functools.lru_cache(4096, typed=True)
def _plan(subscripts: str, keywords: Any, optimize: Any, out: Any, *layouts: Any) -> _Plan | None:
    """Plans a call on arrays that `get_layout` describes. Returns None or raises to decline."""
    options, operands = dict(keywords), [Layout(*layout) for layout in layouts]
    out = out and Layout(*out)
    dtypes = [layout.dtype for layout in ([*operands, out] if out else operands)]
    if not options.keys() <= {"dtype", "order", "casting"} or any(
        dtype.kind == _FOREIGN_KIND or not element_of(dtype) for dtype in dtypes
    ):
        return None
    constraints = None
    match optimize:
        case False | True | None | "greedy" | "optimal":
            pass
        case ["einsum_path", *_]:
            optimize = list(optimize)
            constraints = _paths.read_optimize(optimize, subscripts, operands)
        case _:
            return None
    if optimize is not False and not _has_one_meaning(operands, out, options.get("dtype")):
        return None
    equation = _arguments.parse(subscripts, [operand.shape for operand in operands])
    shape = tuple(equation.extents[label] for label in equation.output)
    if out and (out.shape != shape or _repeats_elements(out)):
        return None
    if not out and len(operands) == 1 and len(shape) == len(equation.extents):
        # The result is a view, so there is nothing to compute.
        return None
    options["optimize"] = optimize
    result = _samples.run_einsum(_call_original, subscripts, equation, operands, out, options)
    computed = _arguments.choose_dtype(operands, options.get("dtype"), "unsafe", out)
    strides = lay_out(shape, result.itemsize, _samples.find_array_order(result))
    return _Plan(computed, constraints, type(result), result.dtype, shape, strides)


def _prepare(
    arguments: tuple[Any, ...], out: Any, optimize: Any, options: dict[str, Any]
) -> tuple[_Plan, str, tuple[Array, ...]] | None:
    """Returns the plan, the subscripts and the operands. Returns None or raises to decline."""
    for kind in map(type, arguments):
        if kind is not np.ndarray and not issubclass(kind, _PLAIN_VALUES) and not is_plain(kind):
            return None
    if out is not None and not (is_plain(type(out)) and out.flags.writeable):
        return None
    subscripts, operands = _arguments.split(arguments)
    arrays = tuple(map(np.asanyarray, operands))
    plan = _plan(
        subscripts,
        tuple(options.items()),
        tuple(optimize) if isinstance(optimize, list) else optimize,
        None if out is None else get_layout(out),
        *map(get_layout, arrays),
    )
    return plan and (plan, subscripts, arrays)


def _compute(plan: _Plan, subscripts: str, arrays: tuple[Array, ...], out: Array | None) -> Any:
    computed, constraints, kind, dtype, shape, strides = plan
    result = _native.allocate(dtype, shape, strides) if out is None else out
    if (
        _run(subscripts, arrays, result, computed, "K", 1, 0, None, constraints, None)
        is NotImplemented
    ):
        path = constraints.steps if constraints else True
        plain = map(np.asarray, arrays)
        _einsum.einsum(
            subscripts, *plain, out=result, dtype=computed, casting="unsafe", optimize=path
        )
    if out is not None or kind is np.ndarray:
        return result
    return result.view(kind) if issubclass(kind, np.ndarray) else result[()]


def einsum(*arguments: Any, out: Any = None, optimize: Any = False, **options: Any) -> Any:
    if optimize is False and not options and arguments:
        text = arguments[0]
        if type(text) is str and _reads_at_any_rank(text):
            result = _run_if_valid(text, arguments[1:], out)
            if result is not NotImplemented:
                return result
    if call := _unless_refused(_prepare, arguments, out, optimize, options):
        plan, subscripts, arrays = call
        # Only with `optimize` does NumPy call ufuncs, which report overflow. They can repeat a
        # call unless it has written to `out`, which may be an operand.
        if optimize is False or out is not None:
            return _compute(plan, subscripts, arrays, out)
        _native.take_float_errors()
        result = _compute(plan, subscripts, arrays, None)
        if not ((errors := _native.take_float_errors()) and must_report_float_errors(errors)):
            return result
    if "order" in options:
        return _call_original(*arguments, out=out, optimize=optimize, **options)
    return _original(*arguments, out=out, optimize=optimize, **options)


REPLACEMENTS = {_einsum.implementation: einsum}
