"""Einsums and tensor programs, compiled to native CPU code."""

from ._einsum import einsum, tensordot, transpose
from ._function import Function, compile
from ._native import Error, count_compilations
from ._native import version as __version__
from ._settings import get_compile_policy, get_num_threads, set_compile_policy, set_num_threads

__all__ = [
    "Error",
    "Function",
    "__version__",
    "compile",
    "count_compilations",
    "einsum",
    "get_compile_policy",
    "get_num_threads",
    "set_compile_policy",
    "set_num_threads",
    "tensordot",
    "transpose",
]
