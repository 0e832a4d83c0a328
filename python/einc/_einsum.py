"""`einsum`, with the arguments of NumPy's."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy._core.einsumfunc import einsum as _dispatcher

from . import _arguments, _hosts, _native, _paths
from ._arguments import DType, Equation, Labels
from ._arrays import Array, Shape, as_array, belong_to_numpy, make_usable

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_run = _native.einsum

# NumPy takes another route for axes of extent 1, so a sample keeps up to this many others, of
# extent 2. That bounds its work at 256 terms.
_MAX_LONG_AXES = 8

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
            return np.asanyarray(result, order=order)
    return result


def _spell_for_numpy(equation: Equation) -> str:
    numbers = {label: number for number, label in enumerate(equation.extents)}
    *inputs, output = (
        _arguments.spell([numbers[label] for label in term])
        for term in (*equation.inputs, equation.output)
    )
    return f"{','.join(inputs)}->{output}"


@functools.lru_cache(1024)
def _spell_view(subscripts: str, shape: Shape) -> str | None:
    """The equation of one operand in NumPy's letters, if it sums nothing."""
    equation = _arguments.parse(subscripts, [shape])
    return _spell_for_numpy(equation) if len(equation.output) == len(equation.extents) else None


def _numpy_casts(subscripts: str, arrays: Sequence[Array], given: dict[str, Any]) -> bool:
    """Whether NumPy allows a call's casts, as it shows on small samples."""
    equation = _arguments.parse(subscripts, [array.shape for array in arrays])
    long = [label for label, extent in equation.extents.items() if extent != 1][:_MAX_LONG_AXES]

    def shrink(array: Array, labels: Labels) -> Array:
        axes = zip(labels, array.shape, strict=False)
        return np.zeros(
            [1 + (label in long and extent != 1) for label, extent in axes], array.dtype
        )

    options = {name: given[name] for name in ("dtype", "casting") if name in given}
    options["optimize"] = given.get("optimize", False) is not False
    options["out"] = shrink(given["out"], equation.output) if "out" in given else None
    try:
        original(_spell_for_numpy(equation), *map(shrink, arrays, equation.inputs), **options)
    except (TypeError, ValueError):
        return False
    return True


def _choose_dtype(subscripts: str, arrays: Sequence[Array], given: dict[str, Any]) -> DType:
    dtype, out = given.get("dtype"), given.get("out")
    try:
        return _arguments.choose_dtype(arrays, dtype, given.get("casting", "safe"), out)
    except TypeError:
        # Where NumPy copies, or calls ufuncs for `optimize`, it allows more than its iterator does.
        if not _numpy_casts(subscripts, arrays, given):
            raise
    return _arguments.choose_dtype(arrays, dtype, "unsafe", out)


def _convert_and_run(arguments: tuple[Any, ...], given: dict[str, Any]) -> Any:
    """Any call that is Einc's own. `given` has the keywords that are not at their defaults."""
    text, values = _arguments.split(arguments)
    out, alpha, beta = given.get("out"), given.get("alpha", 1), given.get("beta", 0)
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    order = _arguments.read_order(given["order"]) if "order" in given else "K"
    arrays = [as_array(value) for value in values]
    wishes = _paths.read_optimize(given.get("optimize"), text, arrays)
    progress = given.get("progress")
    report = progress if callable(progress) else _show_progress if progress else None

    is_alone = len(arrays) == 1 and not given.keys() & {"out", "alpha", "beta"}
    if is_alone and (view := _spell_view(text, arrays[0].shape)):
        rules = {name: given[name] for name in ("dtype", "casting", "order") if name in given}
        operand = values[0] if isinstance(values[0], np.memmap) else arrays[0]
        result = call_numpy(original, view, operand, **rules)
    else:
        if out is not None and not out.flags.writeable:
            raise ValueError("out is read-only")
        computed = _choose_dtype(text, arrays, given)
        usable = tuple(make_usable(array, computed) for array in arrays)
        target = out if out is None else np.asarray(out)
        needs_copy = target is not None and not _native.is_usable(target)
        if out is not None and needs_copy:
            target = np.array(out, computed) if beta else np.empty(out.shape, computed)
        try:
            result = _run(text, usable, target, computed, order, alpha, beta, wishes, report)
        except _native.Error as error:
            _arguments.describe_call(error, text, (array.shape for array in arrays))
            raise
        if out is not None and needs_copy:
            np.copyto(out, result, casting="unsafe")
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
    progress: bool | Callable[[float], object] = False,
) -> Any:
    """`numpy.einsum`, on Einc's kernels. As there, one operand that is not summed gives a view.

    It stores `alpha * einsum + beta * out`. With a `beta` of 0, what `out` holds does not matter.
    Operands may also be DLPack tensors on the CPU. Subclasses, and arrays that override
    `__array_function__`, go to NumPy. The order of contractions is always optimized, unless
    `optimize` is an explicit path, a tree of cotengra or an optimizer. With `progress`, the share
    of the steps that is done is printed now and then, or passed to that function.
    """
    if (
        dtype is None
        and (casting is _SAFE or casting == "safe")
        and (optimize is _OPTIMIZED or type(optimize) is bool)
        and not progress
    ):
        try:
            result = _run(subscripts, operands, out, None, order, alpha, beta, None, None)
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
        ("progress", progress, progress),
    )
    given = {name: value for name, value, is_given in keywords if is_given}
    arguments = (subscripts, *operands)
    if belong_to_numpy((*arguments, out)):
        return call_numpy(_dispatcher, *arguments, **given)
    return _convert_and_run(arguments, given)
