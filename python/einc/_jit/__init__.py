"""`jit`, which defers NumPy's work on a function's arrays, and compiles it as a whole.

The function gets a `Deferred` for each array. Each operation on one is a step of a `Trace`, and is
looked up among the steps of earlier calls. A new step goes to its function's rule, which reads and
writes views of `Memory`, and so builds a graph of values. When the function returns, the values of
its results become a list of operations for the compiler. Where `reach` cannot prove that an
argument's memory has no other name, the trace keeps that memory current at each step.
"""

# Importing these fills the table of rules.
from . import (  # noqa: F401
    copies,
    estimates,
    indexing,
    padding,
    products,
    reductions,
    ufuncs,
    views,
)

# isort: split
from . import members  # noqa: F401
from .errors import JitError
from .function import JitFunction, jit

__all__ = ["JitError", "JitFunction", "jit"]
