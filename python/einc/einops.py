"""einops' functions, which copy and reduce in one pass on Einc's kernels.

They mean what einops' do, and give a view wherever those do. Only plain NumPy arrays and plain
eager calls on tensors run on the kernels, and every other call goes to einops. Without einops,
the functions of NumPy and PyTorch stand in for it. `pack`, `unpack`, `parse_shape`, `asnumpy` and
`layers` are einops' own.
"""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _array_patterns, _hosts, _native, _numpy, _patterns
from ._arrays import as_array, is_deferred, is_plain
from ._patterns import REDUCTIONS, Kind, is_tensor

__all__ = ["EinopsError", "einsum", "rearrange", "reduce", "repeat"]

if importlib.util.find_spec("einops"):
    import einops
    from einops import EinopsError
    from einops import asnumpy as asnumpy
    from einops import pack as pack
    from einops import parse_shape as parse_shape
    from einops import unpack as unpack

    _patterns.einops_reduce = _hosts.get_original(einops.reduce)
    # A program may assign Einc's functions to these names.
    _public_reduce, _einops_einsum = einops.reduce, einops.einsum
    __all__ += ["asnumpy", "pack", "parse_shape", "unpack"]
    # `import einc.einops.layers.torch` finds the module by these names.
    layers = sys.modules[__name__ + ".layers"] = importlib.import_module("einops.layers")
    __path__: list[str] = []
else:

    class EinopsError(RuntimeError):  # type: ignore[no-redef]
        """A pattern is invalid, or does not fit its arguments."""


class _MismatchError(EinopsError, ValueError):  # type: ignore[misc, unused-ignore]
    """An einsum does not fit its operands. NumPy raises the second base class for that."""


def _is_dynamo_compiling() -> bool:
    """Whether TorchDynamo is tracing this call. PyTorch must already be imported."""
    return bool(sys.modules["torch"].compiler.is_dynamo_compiling())


def _apply_alone(kind: Kind, pattern: str, values: Sequence[Any], sizes: dict[str, Any]) -> Any:
    """Serves the patterns that einops lacks, and all calls if it is not installed."""
    try:
        if any(is_tensor(value) for value in values):
            from . import _torch_patterns

            return _torch_patterns.apply_alone(kind, pattern, values, sizes)
        arrays = [x if isinstance(x, np.ndarray) or is_deferred(x) else as_array(x) for x in values]
        return _array_patterns.apply_alone(kind, pattern, arrays, tuple(sizes.items()))
    except _native.Error as error:
        raise EinopsError(f'in the pattern "{pattern[:200]}": {error}') from None


def _apply(kind: Kind, pattern: str, tensor: Any, sizes: dict[str, Any]) -> Any:
    if isinstance(tensor, list):
        # A list stands for a tensor with one more axis in front.
        if not tensor:
            raise TypeError("cannot apply a pattern to an empty list")
        if is_tensor(tensor[0]):
            tensor = sys.modules["torch"].stack(tensor)
        elif isinstance(tensor[0], np.ndarray) or not _patterns.einops_reduce:
            tensor = np.stack(tensor)
    plan = None
    if isinstance(kind, str):
        try:
            if type(tensor) is np.ndarray:
                plan = _array_patterns.find_plan(kind, pattern, tensor, tuple(sizes.items()))
            elif is_tensor(tensor):
                from . import _torch_patterns

                plan = _torch_patterns.find_plan(kind, pattern, tensor, sizes)
        except TypeError:
            # An argument that cannot be hashed has no plan.
            pass
    if plan is not None:
        return plan(tensor)
    original = _patterns.einops_reduce
    if original is None:
        return _apply_alone(kind, pattern, [tensor], sizes)
    if not (is_tensor(tensor) and _is_dynamo_compiling()):
        return original(tensor, pattern, kind, **sizes)
    # TorchDynamo records `einops.reduce` whole, but cannot follow its code. So it can take einops'
    # part only if neither the program nor `einc.install` has replaced that function.
    if einops.reduce is _public_reduce and _public_reduce.__code__ is original.__code__:
        return einops.reduce(tensor, pattern, kind, **sizes)
    return _apply_alone(kind, pattern, [tensor], sizes)


def rearrange(tensor: Any, pattern: str, **axes_lengths: Any) -> Any:
    """Splits, reorders and joins axes. The result is a view if strides can express it."""
    return _apply("rearrange", pattern, tensor, axes_lengths)


def repeat(tensor: Any, pattern: str, **axes_lengths: Any) -> Any:
    """The same, and repeats the tensor along each axis that only the right side has."""
    return _apply("repeat", pattern, tensor, axes_lengths)


def reduce(tensor: Any, pattern: str, reduction: Kind, **axes_lengths: Any) -> Any:
    """The same, and reduces each axis that only the left side has.

    The reduction is "sum", "mean", "max", "min", "prod", "any" or "all", or a function of a tensor
    and its axes to reduce.
    """
    if not callable(reduction) and reduction not in (*REDUCTIONS, "rearrange", "repeat"):
        raise EinopsError(f"the reduction {reduction!r} is not one of {', '.join(REDUCTIONS)}")
    return _apply(reduction, pattern, tensor, axes_lengths)


def _is_extended(pattern: str) -> bool:
    """Whether an einsum has a group or a number, or repeats a name in its output."""
    words = pattern.replace("->", " ").replace(",", " ").split()
    output = pattern.partition("->")[2].split()
    return "(" in pattern or any(w.isdecimal() for w in words) or len(set(output)) < len(output)


def _exceeds_numpy(pattern: str, values: Sequence[Any]) -> bool:
    """Whether an einsum of arrays has bfloat16, or sums the axes under an ellipsis."""
    for value in values:
        if not isinstance(value, np.ndarray):
            return False
        if value.dtype.kind == "V":
            return True
    if "..." not in pattern:
        return False
    inputs, _, output = pattern.partition("->")
    names = inputs.replace("...", " ").replace(",", " ").split()
    return "..." not in output and sum(np.ndim(value) for value in values) > len(names)


def _call_host(function: Callable[..., Any], pattern: str, values: Sequence[Any]) -> Any:
    """Calls an einsum in letters. If the shapes do not fit, the error shows the names."""
    equation = einops.einops._compactify_pattern_for_einsum(pattern)
    try:
        return function(equation, *values)
    except (ValueError, RuntimeError):
        try:
            _patterns.get_recipe("einsum", pattern, tuple(tuple(np.shape(x)) for x in values), ())
        except _native.Error as error:
            raise _MismatchError(f'in the pattern "{pattern[:200]}": {error}') from None
        raise


def einsum(*tensors_and_pattern: Any, **sizes: Any) -> Any:
    """einops' einsum, whose pattern comes last. It may have all that `ein.named_einsum` allows."""
    if len(tensors_and_pattern) < 2 or not isinstance(tensors_and_pattern[-1], str):
        raise ValueError("einsum needs at least one tensor, and then a pattern")
    *values, pattern = tensors_and_pattern
    if not _patterns.einops_reduce or sizes or _is_extended(pattern):
        return _apply_alone("einsum", pattern, values, sizes)
    if is_tensor(values[0]):
        from . import _torch_kernels, torch

        if _torch_kernels.is_eager():
            return _call_host(torch.einsum, pattern, values)
        if _is_dynamo_compiling() and einops.einsum is not _einops_einsum:
            return _apply_alone("einsum", pattern, values, sizes)
    elif any(map(is_deferred, values)):
        if _exceeds_numpy(pattern, values):
            return _apply_alone("einsum", pattern, values, sizes)
        return _call_host(np.einsum, pattern, values)
    elif isinstance(values[0], np.ndarray) and is_plain(type(values[0])):
        if _exceeds_numpy(pattern, values):
            return _apply_alone("einsum", pattern, values, sizes)
        return _call_host(_numpy.einsum, pattern, values)
    return _einops_einsum(*values, pattern)


# What `einc.install` redirects. einops' einsum calls NumPy's or PyTorch's, and so needs no entry.
REPLACEMENTS = (
    {einops.rearrange: rearrange, einops.repeat: repeat, einops.reduce: reduce}
    if _patterns.einops_reduce
    else {}
)
