"""What a function can reach by other names than those of its array arguments.

The search follows globals, closures, defaults, attributes and containers, also those of the
functions that it meets. It may find too much. Where it might find too little, it says so.
"""

import collections
import contextvars
import dis
import functools
import gc
import itertools
import sys
import weakref
from collections.abc import Iterator, Sequence
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from . import sharing
from .inputs import Handle

# The search gives up after so many objects, which take a few milliseconds.
MAX_OBJECTS = 2000
# So many numbers or strings in a container take as long as one other object.
_LEAVES_PER_OBJECT = 32

# The globals and classes of these packages hold none of the user's arrays.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "einc"}
# Objects of these types lead nowhere.
LEAVES: set[type] = {int, float, complex, bool, str, bytes, range, type(None), type(np.sum)}
LEAVES |= set(np.sctypeDict.values()) - {np.void, np.object_}
LEAVES |= {type(np.dtype(code)) for code in np.typecodes["All"]}
# Objects of these types do not tell the garbage collector where they lead.
_OPAQUE = {np.flatiter, np.nditer, np.broadcast, np.void, np.record, contextvars.ContextVar}
_OPAQUE |= {weakref.ref, *weakref.ProxyTypes}
# With these names, code can look up a variable whose name it computes.
_REFLECTION = {"globals", "eval", "exec", "__import__", "import_module", "modules", "__globals__"}
_REFLECTION |= {"f_globals", "f_locals"}
_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "attrgetter", "methodcaller"}
# These hold only what the garbage collector knows of.
_CONTAINERS = {tuple, list, dict, CellType, MethodType, BuiltinFunctionType}


class _Uses(NamedTuple):
    """What some code mentions, with that of its inner functions."""

    names: frozenset[str]
    variables: tuple[str, ...]
    imports: tuple[str, ...]
    assigns_global: bool
    reflects: bool


def _list_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _list_instructions(constant)


@functools.lru_cache(4096)
def _find_uses(code: CodeType) -> _Uses:
    names: dict[str, set[str]] = collections.defaultdict(set)
    for instruction in _list_instructions(code):
        if instruction.opcode in dis.hasname:
            names[instruction.opname].add(instruction.argval)
    every = frozenset().union(*names.values())
    return _Uses(
        every,
        tuple(names["LOAD_GLOBAL"] | names["LOAD_NAME"] | names["STORE_GLOBAL"]),
        tuple(own for own in names["IMPORT_NAME"] if not _is_library(own)),
        bool(names["STORE_GLOBAL"]),
        not every.isdisjoint(_REFLECTION),
    )


@functools.lru_cache(1024)
def _is_library(module: str | None) -> bool:
    return module is not None and module.partition(".")[0] in _LIBRARIES


@functools.lru_cache(1024)
def _list_hooks(kind: type) -> frozenset[str]:
    """The members of a class that Python or a library may use, though no code names them."""
    known = set(dir(np.ndarray)) | {"write", "flush", "read"}
    known = known.union(*(vars(base) for base in kind.__mro__ if _is_library(base.__module__)))
    return frozenset(
        name
        for name, member in vars(kind).items()
        if (name in known or name.startswith("__"))
        if callable(member) or isinstance(member, property | classmethod)
    )


def is_closed(function: Any) -> bool:
    """A quick test for the commonest function, which names only NumPy and numbers."""
    if type(function) is not FunctionType or function.__closure__ or function.__defaults__:
        return False
    uses = _find_uses(function.__code__)
    for value in map(function.__globals__.get, uses.variables):
        if value is not np and type(value) not in LEAVES:
            return False
    return not (uses.reflects or uses.imports or function.__kwdefaults__)


class Reach:
    """All that some objects lead to. Of a module or a class, that is what any code names."""

    __slots__ = ("_has_instances", "_names", "_scopes", "arrays", "holders", "is_complete", "seen")

    def __init__(self, roots: list[Any]) -> None:
        self.arrays: list[Array] = []
        # The objects in which the function could leave an array.
        self.holders: list[Any] = []
        self.seen: dict[int, Any] = {}
        self.is_complete, self._has_instances = True, False
        self._names: frozenset[str] = frozenset()
        self._scopes: list[Any] = []
        pending, seen, budget = list(roots), self.seen, MAX_OBJECTS * _LEAVES_PER_OBJECT
        while pending:
            for value in pending:
                kind = type(value)
                if kind in LEAVES or value is np:
                    continue
                if kind is np.ndarray and not value.dtype.hasobject:
                    self.arrays.append(value)
                elif id(value) not in seen:
                    seen[id(value)] = value
                    found = self._visit(value, kind)
                    if len(pending) + len(found) + len(seen) * _LEAVES_PER_OBJECT > budget:
                        self.is_complete = False
                    else:
                        pending += found
            pending = self._list_named() if self._scopes and len(seen) < MAX_OBJECTS else []

    def may_touch(self, array: Array) -> bool:
        """Whether the function might read or write some of the array's memory."""
        if not self.is_complete or (self._has_instances and sharing.is_borrowed(array)):
            return True
        return any(map(sharing.may_overlap, self.arrays, itertools.repeat(array)))

    def _list_named(self) -> list[Any]:
        """The members of modules and classes that are named, and have not been seen."""
        found, is_any = [], not self._names.isdisjoint(_ANY_ATTRIBUTE)
        for scope, hooks in self._scopes:
            for name, member in list(vars(scope).items()):
                is_named = is_any or name in self._names or name in hooks
                if is_named and name != "__builtins__" and id(member) not in self.seen:
                    if type(member) is np.ndarray and not member.dtype.hasobject:
                        self.arrays.append(member)
                    elif type(member) not in LEAVES and member is not np:
                        found.append(member)
        return found

    def _visit(self, value: Any, kind: type) -> Sequence[Any]:
        if kind is FunctionType:
            return self._visit_function(value)
        if kind in _CONTAINERS:
            self.holders.append(value)
            return gc.get_referents(value)
        if issubclass(kind, type):
            if _is_library(value.__module__):
                return ()
            self._add_scope(value, _list_hooks(value))
            return value.__mro__[1:-1]  # type: ignore[no-any-return]
        if issubclass(kind, ModuleType):
            if not _is_library(vars(value).get("__name__")):
                self._add_scope(value, frozenset(["__getattr__"]))
        elif kind in _OPAQUE:
            self.is_complete = False
        elif kind is np.ufunc:
            # One that `frompyfunc` has made runs Python code.
            self.is_complete &= not value.__name__.endswith("(vectorized)")
        elif not issubclass(kind, Handle):
            if issubclass(kind, np.ndarray):
                self.arrays.append(value)
                self.is_complete &= not value.dtype.hasobject
            self._has_instances = True
            self.holders.append(value)
            return gc.get_referents(value)
        return ()

    def _add_scope(self, scope: Any, hooks: frozenset[str]) -> None:
        self._scopes.append((scope, hooks))
        self.holders.append(scope)

    def _visit_function(self, function: FunctionType) -> Sequence[Any]:
        found: list[Any] = [*(function.__closure__ or ()), *(function.__defaults__ or ())]
        if function.__kwdefaults__ or function.__dict__:
            found += function.__kwdefaults__, function.__dict__
        variables = function.__globals__
        if _is_library(variables.get("__name__")):
            return found
        names, used, imports, assigns_global, reflects = _find_uses(function.__code__)
        self._names = self._names | names if self._names else names
        found += map(variables.get, used)
        if reflects:
            self.is_complete = False
        for name in imports:
            # A relative import has no full name.
            self.is_complete &= name in sys.modules
            found += sys.modules.get(name), sys.modules.get(name.partition(".")[0])
        if assigns_global:
            self.holders.append(variables)
        return found
