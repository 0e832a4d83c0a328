"""Errors that name an operation, the compiled function and the user's line."""

import os
import sys
from types import FrameType

import numpy as np

from .._native import Error

_LIBRARY_FOLDERS = tuple(
    folder + os.sep
    for folder in (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(np.__file__))
)


class JitError(Error, TypeError):
    """`einc.jit` cannot defer something that NumPy would do."""

    __module__ = "einc"


def find_location() -> tuple[str, int]:
    """The file and line of the innermost call from outside Einc and NumPy."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARY_FOLDERS):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno or 0


def locate(error: Exception, operation: str, function: str) -> Exception:
    """An error of the same type, or of its nearest base that takes a message, with a location.

    If the error has been located before, this operation's name replaces the inner one's.
    """
    reason = getattr(error, "_reason", str(error))
    file, line = find_location()
    message = f"{file}:{line}: error: {operation}, in {function} under einc.jit: {reason}"
    for kind in type(error).__mro__:
        try:
            located: Exception = kind(message)
            if str(located) == message:
                vars(located)["_reason"] = reason
                return located
        except Exception:
            continue
    return error
