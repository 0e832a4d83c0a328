"""Which objects show all the memory that their use may read or write. Any other is *opaque*."""

import builtins
import functools
import sys
import types
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

# The functions and classes of these packages are *pure*: they touch only what they are given.
_PURE_PACKAGES = {
    *("numpy", "einc", "builtins", "math", "cmath", "numbers", "time"),
    *("abc", "_abc", "dataclasses", "enum", "reprlib", "types", "typing", "contextlib", "copy"),
    *("collections", "_collections", "functools", "_functools", "itertools"),
    *("operator", "_operator"),
}
# These names are the exceptions. They lead to any variable, to a file or to a bare address.
ESCAPES = frozenset(
    {
        *("globals", "eval", "exec", "breakpoint", "__import__", "__globals__", "__subclasses__"),
        *("f_globals", "f_locals", "open", "load", "tofile", "memmap", "open_memmap"),
        *("ctypes", "ctypeslib", "as_strided", "__array_interface__", "__array_struct__"),
    }
)

# Objects of these types lead nowhere.
LEAVES: set[type] = {int, float, complex, bool, str, bytes, range, type(None), type(np.sum)}
LEAVES |= set(np.sctypeDict.values()) - {np.void, np.object_}
LEAVES |= {type(np.dtype(code)) for code in np.typecodes["All"]}

# An extension's class may claim to be built in too, so these are listed.
_TRANSPARENT_BUILTINS = {
    *(object, type, tuple, list, dict, set, frozenset, slice, property, classmethod, staticmethod),
    *(types.CellType, types.MappingProxyType, types.MethodType),
    *(types.EllipsisType, types.NotImplementedType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType),
    *(MethodDescriptorType, WrapperDescriptorType),
}
# These do not tell the garbage collector where they lead.
_OPAQUE_IN_NUMPY = {np.flatiter, np.nditer, np.broadcast, np.void}
# `Py_TPFLAGS_IMMUTABLETYPE`, which no class statement sets.
_IS_IMMUTABLE = 1 << 8


# These two take any `__module__`, which need not be a string.
@functools.lru_cache(1024)
def is_pure(module: object) -> bool:
    return str(module).partition(".")[0] in _PURE_PACKAGES


@functools.lru_cache(1024)
def is_library(module: object) -> bool:
    """Whether a module's code is not worth following, since it is pure or Python's own."""
    return is_pure(module) or str(module).partition(".")[0] in sys.stdlib_module_names


def is_compiled_function(kind: type) -> bool:
    return kind is BuiltinFunctionType or kind.__name__ == "cython_function_or_method"


def is_inert(value: Any) -> bool:
    """Whether it holds no array, and calling it touches only what it is given."""
    kind = type(value)
    if kind in LEAVES:
        return True
    if kind is np.ufunc:
        # One that `frompyfunc` has made runs Python code.
        return not value.__name__.endswith("(vectorized)")
    if kind is FunctionType:
        module = None if value.__closure__ else value.__globals__.get("__name__")
    elif issubclass(kind, type):
        module = value.__module__
        if module == "builtins":
            return value in _TRANSPARENT_BUILTINS or vars(builtins).get(value.__name__) is value
    elif is_compiled_function(kind):
        module = value.__module__
    else:
        # A generator of random numbers holds a lock and a pointer, but only to its own state.
        return str(kind.__module__).startswith("numpy.random.")
    return is_pure(module) and value.__name__ not in ESCAPES


def _is_compiled_class(kind: type) -> bool:
    members = vars(kind)
    return (
        bool(kind.__flags__ & _IS_IMMUTABLE)
        or type(members.get("__new__")) is BuiltinFunctionType
        or any(
            type(member) in (MethodDescriptorType, WrapperDescriptorType)
            and member.__objclass__ is kind
            for member in members.values()
        )
    )


@functools.lru_cache(1024)
def is_transparent(kind: type) -> bool:
    """Whether a class's Python code, and what the garbage collector sees, tell all about it."""
    for base in kind.__mro__:
        if base.__module__ == "builtins":
            is_known = base in _TRANSPARENT_BUILTINS or base in LEAVES
        elif is_library(base.__module__):
            is_known = is_pure(base.__module__) and base not in _OPAQUE_IN_NUMPY
        else:
            is_known = not _is_compiled_class(base) and not has_address(vars(base))
        if not is_known:
            return False
    return True


def has_address(members: Any) -> bool:
    """Whether NumPy would make an array from a bare address among an object's members."""
    return "__array_interface__" in members or "__array_struct__" in members
