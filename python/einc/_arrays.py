"""Between NumPy's arrays and the compiler's tensors."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from . import _native

Array = np.ndarray[Any, np.dtype[Any]]
Shape = tuple[int, ...]

# A subclass may define these anew without changing what NumPy computes.
_HARMLESS_NAMES = {"__doc__", "__module__", "__new__", "__init__", "__repr__", "__str__"}

_DTYPE_NAMES = {
    "i1": "bool",
    "i8": "int8",
    "ui8": "uint8",
    "i16": "int16",
    "ui16": "uint16",
    "i32": "int32",
    "ui32": "uint32",
    "i64": "int64",
    "ui64": "uint64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
_ELEMENTS = {name: element for element, name in _DTYPE_NAMES.items()}


class StandIn:
    """What a function under `jit` holds in place of an array. It passes for one in `isinstance`."""

    __slots__ = ()

    def _refuse(self, operation: str, reason: str) -> NoReturn:
        raise NotImplementedError


def is_deferred(value: Any) -> bool:
    return issubclass(type(value), StandIn)


def element_of(dtype: np.dtype[Any]) -> str | None:
    """Returns the MLIR type of a dtype, if any. Integers are signless, since they wrap alike."""
    return _ELEMENTS.get(dtype.name.removeprefix("u"))


def dtype_of(element: str) -> np.dtype[Any]:
    if element == "bf16":
        import ml_dtypes  # noqa: F401, which teaches NumPy the name
    return np.dtype(_DTYPE_NAMES[element])


def is_plain(kind: type) -> bool:
    """Whether it is a class of arrays that overrides nothing. A mapped file counts as one."""
    if kind is np.ndarray:
        return True
    if not issubclass(kind, np.ndarray):
        return False
    added = set(kind.__mro__) - set(np.memmap.__mro__)
    return not any(
        (vars(base).keys() - _HARMLESS_NAMES) & vars(np.ndarray).keys() for base in added
    )


def belong_to_numpy(values: Iterable[Any]) -> bool:
    """Whether any value's class has rules of its own, or overrides NumPy's functions."""
    for kind in {*map(type, values)}:
        if kind is not np.ndarray and hasattr(kind, "__array_function__") and not is_plain(kind):
            return True
    return False


def must_report_float_errors(errors: Iterable[str]) -> bool:
    """Whether `numpy.errstate` asks for any of these floating-point errors to be reported.

    NumPy then repeats the call and reports its own, since kernels also compute on padding.
    """
    modes: Any = np.geterr()
    return any(modes[error] != "ignore" for error in errors)


def as_array(value: Any) -> Array:
    """Shares the elements of an array or of a DLPack tensor."""
    # DLPack would lose bfloat16, and the sign that PyTorch keeps apart from a view's elements.
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def make_usable(array: Array, dtype: np.dtype[Any]) -> Array:
    """The array, or a copy in `dtype` if kernels cannot read its type, byte order or alignment."""
    if _native.is_usable(array):
        return array
    distinct = array[(..., *(slice(None if stride else 1) for stride in array.strides))]
    return np.broadcast_to(distinct.astype(dtype), array.shape)
