"""`einsum`, with the arguments of NumPy's."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy._core.einsumfunc import einsum as _dispatcher

from . import _arguments, _hosts, _native, _paths, _samples
from ._arguments import DType, spell_equation
from ._arrays import Array, Shape, as_array, belong_to_numpy, is_deferred, make_usable
from ._samples import Layout, get_layout

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_run = _native.einsum

# The function that `numpy.einsum` calls unless an argument overrides it, and NumPy's code for it.
implementation = inspect.unwrap(_dispatcher)
original = _hosts.get_original(implementation)


class _Default:
    """A keyword that the caller left out. To NumPy, that is not the same as any value of it."""

    def __init__(self, meaning: object) -> None:
        self.meaning = meaning

    def __repr__(self) -> str:
        return repr(self.meaning)


_SAFE, _OPTIMIZED = _Default("safe"), _Default(True)


def _show_progress(done: float) -> None:
    print(f"\reinsum: {done:4.0%}", end="\n" * (done == 1), file=sys.stderr, flush=True)


def call_numpy(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The result of NumPy's einsum, in the order "C" or "F" even where NumPy would ignore that."""
    result = function(*arguments, **options)
    if isinstance(result, np.ndarray) and "order" in options and options.get("out") is None:
        order: Any = _arguments.read_order(options["order"])
        if order in "CF":
            return result.astype(result.dtype, order, copy=False)
    return result


@functools.lru_cache(1024)
def _spell_view(subscripts: str, shape: Shape) -> str | None:
    """Spells an equation of one operand in NumPy's letters. Returns None if it sums a label."""
    inputs, output, extents = _arguments.parse_numbered(subscripts, [shape])
    return spell_equation(inputs, output) if len(output) == len(extents) else None


@functools.lru_cache(1024)
def _ask_class(subscripts: str, keywords: Any, out: Any, *layouts: Any) -> type | None:
    options, operands = dict(keywords), [Layout(*layout) for layout in layouts]
    # The cache needs a path as a tuple, and NumPy as a list.
    if isinstance(options["optimize"], tuple):
        options["optimize"] = list(options["optimize"])
    equation = _arguments.parse_numbered(subscripts, [operand.shape for operand in operands])
    try:
        text, target = spell_equation(equation.inputs, equation.output), out and Layout(*out)
        return type(_samples.run_einsum(original, text, equation, operands, target, options))
    except (TypeError, ValueError):
        return None


def _find_numpy_class(subscripts: str, arrays: Sequence[Array], given: dict[str, Any]) -> Any:
    """Runs NumPy on tiny samples, and returns its result's class, or None if it refuses them."""
    options = {name: given[name] for name in ("dtype", "casting") if name in given}
    match given.get("optimize", False):
        case bool() | "greedy" | "optimal" as strategy:
            options["optimize"] = strategy
        case ["einsum_path", *steps]:
            options["optimize"] = ("einsum_path", *map(tuple, steps))
        case _:
            options["optimize"] = True
    out = get_layout(given["out"]) if "out" in given else None
    return _ask_class(subscripts, tuple(options.items()), out, *map(get_layout, arrays))


def _choose_dtype(subscripts: str, arrays: Sequence[Array], given: dict[str, Any]) -> DType:
    dtype, out = given.get("dtype"), given.get("out")
    try:
        return _arguments.choose_dtype(arrays, dtype, given.get("casting", "safe"), out)
    except TypeError:
        # Where NumPy copies, or calls ufuncs for `optimize`, it allows more than its iterator does.
        if not _find_numpy_class(subscripts, arrays, given):
            raise
    return _arguments.choose_dtype(arrays, dtype, "unsafe", out)


def _convert_and_run(arguments: tuple[Any, ...], given: dict[str, Any]) -> Any:
    """Converts the arguments for the kernels, and runs them. `given` omits default keywords."""
    text, values = _arguments.split(arguments)
    out, alpha, beta = given.get("out"), given.get("alpha", 1), given.get("beta", 0)
    semiring = given.get("semiring")
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    order = _arguments.read_order(given["order"]) if "order" in given else "K"
    operands = arrays = values
    if needs_conversion := {*map(type, values)} != {np.ndarray}:
        operands = [value if isinstance(value, np.ndarray) else as_array(value) for value in values]
        arrays = [np.asarray(operand) for operand in operands]
    constraints = _paths.read_optimize(given.get("optimize"), text, arrays)
    progress = given.get("progress")
    report = progress if callable(progress) else _show_progress if progress else None

    is_alone = len(arrays) == 1 and not given.keys() & {"out", "alpha", "beta", "semiring"}
    if is_alone and (view := _spell_view(text, arrays[0].shape)):
        rules = {name: given[name] for name in ("dtype", "casting", "order") if name in given}
        result = call_numpy(original, view, operands[0], **rules)
    else:
        if out is not None and not out.flags.writeable:
            raise ValueError("out is read-only")
        computed = _choose_dtype(text, arrays, given)
        usable = tuple(make_usable(array, computed) for array in arrays)
        # A converted copy may be column-major where its operand is not.
        pairs = zip(arrays, usable, strict=True)
        if order == "A" and any(copy is not x and not x.flags.f_contiguous for x, copy in pairs):
            order = "C"
        target = out if out is None else np.asarray(out)
        needs_copy = target is not None and not _native.is_usable(target)
        if out is not None and needs_copy:
            target = np.array(out, computed) if beta else np.empty(out.shape, computed)
        try:
            result = _run(
                text, usable, target, computed, order, alpha, beta, semiring, constraints, report
            )
        except _native.Error as error:
            _arguments.describe_call(error, text, (array.shape for array in arrays))
            raise
        if out is not None and needs_copy:
            np.copyto(out, result, casting="unsafe")
        elif (
            needs_conversion
            and out is None
            and result.ndim
            and any(type(x) is not np.ndarray for x in operands)
        ):
            result = result.view(_find_numpy_class(text, operands, given) or np.ndarray)
    if report:
        report(1.0)
    return result if out is None else out


def einsum(
    subscripts: Any = None,
    *operands: Any,
    out: Array | None = None,
    dtype: "DTypeLike | None" = None,
    order: str | None = "K",
    casting: Any = _SAFE,
    optimize: Any = _OPTIMIZED,
    alpha: complex = 1,
    beta: complex = 0,
    semiring: str | None = None,
    progress: bool | Callable[[float], object] = False,
) -> Any:
    """`numpy.einsum`, on Einc's kernels. As there, one operand that is not summed gives a view.

    It stores `alpha * einsum + beta * out`. With a `beta` of 0, what `out` holds does not matter.
    With the `semiring` "max_plus", "min_plus" or "log", a term is the sum of its factors, and the
    result is the maximum, the minimum or the log-sum-exp of the terms. `alpha` and `beta` must
    then keep their defaults.

    Operands may also be DLPack tensors on the CPU. Subclasses that override anything, and other
    libraries' arrays with `__array_function__`, go to NumPy. The order of contractions is always
    optimized, unless `optimize` is an explicit path, a tree of cotengra or an optimizer. With
    `progress`, the share of the steps that is done is printed now and then, or passed to that
    function.
    """
    if (
        dtype is None
        and (casting is _SAFE or casting == "safe")
        and (optimize is _OPTIMIZED or type(optimize) is bool)
        and not progress
    ):
        try:
            result = _run(subscripts, operands, out, None, order, alpha, beta, semiring, None, None)
        except _native.Error as error:
            _arguments.describe_call(error, subscripts, (array.shape for array in operands))
            raise
        if result is not NotImplemented:
            return result

    keywords = (
        ("out", out, out is not None),
        ("dtype", dtype, dtype is not None),
        ("order", order, order != "K"),
        ("casting", casting, casting is not _SAFE),
        ("optimize", optimize, optimize is not _OPTIMIZED),
        ("alpha", alpha, alpha != 1),
        ("beta", beta, beta != 0),
        ("semiring", semiring, semiring is not None),
        ("progress", progress, progress),
    )
    given = {name: value for name, value, is_given in keywords if is_given}
    arguments = (subscripts, *operands)
    if belong_to_numpy((*arguments, out)):
        for array in filter(is_deferred, arguments):
            for name in sorted(given.keys() & {"alpha", "beta", "progress", "semiring"}):
                array._refuse("einc.einsum", f"the keyword {name!r} is not supported")
        if semiring is not None:
            raise TypeError("a semiring needs plain arrays, since other kinds go to numpy.einsum")
        return call_numpy(_dispatcher, *arguments, **given)
    return _convert_and_run(arguments, given)
