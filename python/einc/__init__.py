"""Einsums and tensor programs, compiled to native CPU code."""

from typing import TYPE_CHECKING, Any

from ._backend import abs as abs
from ._backend import astype as astype
from ._backend import log10 as log10
from ._backend import max as max
from ._backend import reshape as reshape
from ._backend import stack as stack
from ._backend import tensordot, transpose
from ._binding import IOBinding as IOBinding
from ._binding import OrtValue as OrtValue
from ._compile import compile
from ._contiguous import contiguous
from ._einsum import einsum
from ._function import Function
from ._install import install
from ._model import ModelMetadata as ModelMetadata
from ._native import Error, count_compilations
from ._native import version as __version__
from ._paths import einsum_path
from ._session import ExecutionMode as ExecutionMode
from ._session import GraphOptimizationLevel as GraphOptimizationLevel
from ._session import InferenceSession, SessionOptions
from ._session import NodeArg as NodeArg
from ._session import RunOptions as RunOptions
from ._session import get_available_providers as get_available_providers
from ._session import get_device as get_device
from ._session import set_default_logger_severity as set_default_logger_severity
from ._settings import get_compile_policy, get_num_threads, set_compile_policy, set_num_threads

if TYPE_CHECKING:
    from ._jit import JitError, JitFunction, jit
else:

    def __getattr__(name: str) -> Any:
        """Only programs that use `jit` pay for building its tables."""
        if name not in ("JitError", "JitFunction", "jit"):
            raise AttributeError(f"module 'einc' has no attribute {name!r}")
        from . import _jit

        return getattr(_jit, name)


__all__ = [
    "Error",
    "Function",
    "InferenceSession",
    "JitError",
    "JitFunction",
    "SessionOptions",
    "__version__",
    "compile",
    "contiguous",
    "count_compilations",
    "einsum",
    "einsum_path",
    "get_compile_policy",
    "get_num_threads",
    "install",
    "jit",
    "set_compile_policy",
    "set_num_threads",
    "tensordot",
    "transpose",
]
