"""Row-major copies of arrays and tensors."""

from typing import Any

import numpy as np

from . import _array_patterns
from ._arrays import as_array, is_deferred
from ._patterns import is_tensor


def contiguous(x: Any) -> Any:
    """`x` itself if it is row-major, or else a row-major copy, which for a tensor has gradients."""
    if is_tensor(x):
        from . import _torch_patterns

        return _torch_patterns.make_contiguous(x)
    if is_deferred(x):
        return (x if isinstance(x, np.ndarray) else x[...]).astype(x.dtype, "C", copy=False)
    return _array_patterns.make_contiguous(x if isinstance(x, np.ndarray) else as_array(x))
