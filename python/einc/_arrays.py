"""Between NumPy's arrays and the compiler's tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

_DTYPE_NAMES = {
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
_ELEMENTS = {name: element for element, name in _DTYPE_NAMES.items()}
_CACHE_LINE = 64
# Below this, aligning a result takes longer than it saves.
ALIGNED_BYTES = 1 << 15


def element_of(dtype: np.dtype[Any]) -> str | None:
    """The MLIR type. Integers are signless, since they wrap alike."""
    return _ELEMENTS.get(dtype.name.removeprefix("u"))


def dtype_of(element: str) -> np.dtype[Any]:
    if element == "bf16":
        import ml_dtypes  # noqa: F401, which teaches NumPy the name
    return np.dtype(_DTYPE_NAMES[element])


def as_array(value: Any) -> Array:
    """Shares the elements of an array or of a DLPack tensor."""
    # DLPack would lose bfloat16, and the sign that PyTorch keeps apart from a view's elements.
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def allocate(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """An array whose vectors, if it is large, do not straddle cache lines."""
    size = math.prod(shape) * dtype.itemsize
    if size < ALIGNED_BYTES:
        return np.empty(shape, dtype)
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)
