"""What the user's code is doing when NumPy calls back, as its bytecode shows."""

import dis
import functools
import sys
from types import CodeType, FrameType
from typing import Any

import numpy as np

_SUBSCRIPTS = {"BINARY_SUBSCR", "BINARY_SLICE", "STORE_SUBSCR", "STORE_SLICE"}


@functools.lru_cache(1024)
def _find_instructions(code: CodeType, offset: int) -> list[dis.Instruction]:
    """The instruction that is running, and the next."""
    instructions = list(dis.get_instructions(code))
    first = sum(own.offset <= offset for own in instructions) - 1
    return instructions[first : first + 2]


def is_indexing(frame: FrameType) -> bool:
    """Whether it is at `a[i]` or at `a[i] = b`."""
    running = _find_instructions(frame.f_code, frame.f_lasti)[0]
    return running.opname in _SUBSCRIPTS or (running.opname, running.argrepr) == ("BINARY_OP", "[]")


def is_updating_local(frame: FrameType) -> bool:
    """Whether it is at an operator such as `+=`, on a local variable that is no parameter."""
    code = frame.f_code
    running, *rest = _find_instructions(code, frame.f_lasti)
    if running.opname != "BINARY_OP" or not running.argrepr.endswith("="):
        return False
    name = rest[0].argval[0] if isinstance(rest[0].argval, tuple) else rest[0].argval
    # Python may count no reference for a parameter.
    variables = code.co_varnames[code.co_argcount + code.co_kwonlyargcount :]
    return rest[0].opname.startswith("STORE_FAST") and name in variables


def is_literal(number: float, frame: FrameType) -> bool:
    return any(number is constant for constant in frame.f_code.co_consts)


def _count_sole_references() -> Any:
    class Probe:
        def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> int:
            return sys.getrefcount(options["out"][0])

    total: Any = np.zeros(1)
    total += Probe()
    return total


# What `__array_ufunc__` counts for the left side of `+=`, if only a local variable refers to it.
SOLE_REFERENCES: int = _count_sole_references()
