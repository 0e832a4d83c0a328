"""The proof that a function touches an argument's memory only through that argument.

Without it, the argument is exposed, which is always right but costs copies. The proof follows
globals, closures, defaults, attributes and containers, also those of the functions that it meets.
It fails at anything opaque, such as a library's state, compiled code or a pointer.
"""

import collections
import dis
import functools
import gc
import operator
import sys
from collections.abc import Iterator, Sequence
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from . import sharing
from .inputs import Handle
from .transparency import (
    ESCAPES,
    LEAVES,
    has_address,
    is_compiled_function,
    is_inert,
    is_library,
    is_pure,
    is_transparent,
)

# The proof fails after so many objects, which take a few milliseconds.
MAX_OBJECTS = 2000
# So many numbers or strings in a container take as long as one other object.
_LEAVES_PER_OBJECT = 32

# With these names, code can look up an attribute whose name it computes.
_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "__getattribute__", "attrgetter", "methodcaller"}
# These hold only what the garbage collector knows of.
_CONTAINERS = {tuple, list, dict, CellType, MethodType}


class _Uses(NamedTuple):
    """What some code mentions, with that of its inner functions."""

    names: frozenset[str]
    variables: tuple[str, ...]
    imports: tuple[str, ...]
    assigns_global: bool
    escapes: bool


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
        elif instruction.opname == "MATCH_CLASS":
            # A pattern holds the names of attributes as constants, or takes them from its class.
            names[instruction.opname].add("getattr")
    every = frozenset().union(*names.values())
    return _Uses(
        every,
        tuple(names["LOAD_GLOBAL"] | names["LOAD_NAME"] | names["STORE_GLOBAL"]),
        tuple(names["IMPORT_NAME"]),
        bool(names["STORE_GLOBAL"]),
        not every.isdisjoint(ESCAPES),
    )


@functools.lru_cache(1024)
def _list_hooks(kind: type) -> frozenset[str]:
    """The members of a class that Python or a library may use, though no code names them."""
    known = set(dir(np.ndarray)) | {"write", "flush", "read"}
    known = known.union(*(vars(base) for base in kind.__mro__ if is_library(base.__module__)))
    return frozenset(
        name
        for name, member in vars(kind).items()
        if (name in known or name.startswith("__"))
        if callable(member) or isinstance(member, property | classmethod)
    )


def _gets_attributes(value: Any) -> bool:
    """Whether calling it looks up an attribute that no code need name."""
    return (
        value is getattr
        or value is vars
        or type(value) in (operator.attrgetter, operator.methodcaller)
    )


def _look_up(function: Any, names: Sequence[str]) -> list[Any]:
    variables, others = function.__globals__, function.__builtins__
    return [variables[name] if name in variables else others.get(name) for name in names]


def is_closed(function: Any) -> bool:
    """A quick proof for the commonest function, which names only pure functions and numbers."""
    if type(function) is not FunctionType or function.__closure__ or function.__defaults__:
        return False
    uses = _find_uses(function.__code__)
    values, modules = _look_up(function, uses.variables), set()
    for value in values:
        if type(value) is ModuleType and is_pure(value.__name__):
            if value not in modules:
                modules.add(value)
                values += map(vars(value).get, uses.names)
        elif type(value) not in LEAVES and not is_inert(value):
            return False
    return not (uses.escapes or uses.imports or function.__kwdefaults__)


class Reach:
    """All that some objects lead to. Of a module or a class, that is what any code names."""

    __slots__ = ("_names", "_scopes", "arrays", "holders", "is_complete", "seen")

    def __init__(self, roots: list[Any]) -> None:
        self.arrays: list[Array] = []
        # The objects in which the function could leave an array.
        self.holders: list[Any] = []
        self.seen: dict[int, Any] = {}
        # Whether nothing opaque has been met, and nothing has been left out.
        self.is_complete = True
        self._names: frozenset[str] = frozenset()
        # The members of each module and class, and those that count unnamed. A pure one has None.
        self._scopes: list[tuple[Any, frozenset[str] | None]] = []
        pending, seen, budget = list(roots), self.seen, MAX_OBJECTS * _LEAVES_PER_OBJECT
        while pending:
            for value in pending:
                kind = type(value)
                if kind in LEAVES:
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
            self.is_complete &= len(seen) < MAX_OBJECTS
            pending = self._list_named() if len(seen) < MAX_OBJECTS else []
        if "base" in self._names or not self._names.isdisjoint(_ANY_ATTRIBUTE):
            self.arrays += [x.base for x in self.arrays if isinstance(x.base, np.ndarray)]

    def may_lead_to(self, value: Any) -> bool:
        return not self.is_complete or id(value) in self.seen

    def may_touch(self, array: Array) -> bool:
        """Whether the function might see a change to the array, or make one, by another name."""
        if not self.is_complete and not sharing.is_frozen(array):
            return True
        return any(
            sharing.may_overlap(other, array) and (other.flags.writeable or array.flags.writeable)
            for other in self.arrays
        )

    def _list_named(self) -> list[Any]:
        """The members of modules and classes that are named, and have not been seen."""
        found, is_any = [], not self._names.isdisjoint(_ANY_ATTRIBUTE)
        for members, hooks in self._scopes:
            names = self._names if hooks is None else {*members} if is_any else self._names | hooks
            for name in names:
                member = members.get(name)
                if type(member) in LEAVES or id(member) in self.seen or name == "__builtins__":
                    continue
                if type(member) is np.ndarray and not member.dtype.hasobject:
                    self.arrays.append(member)
                else:
                    found.append(member)
        return found

    def _visit(self, value: Any, kind: type) -> Sequence[Any]:
        if kind in _CONTAINERS:
            self.holders.append(value)
            return gc.get_referents(value)
        if _gets_attributes(value):
            self._names |= {"getattr"}
        if issubclass(kind, ModuleType):
            self._visit_module(value)
        elif is_inert(value) or issubclass(kind, Handle):
            pass
        elif kind is FunctionType:
            return self._visit_function(value)
        elif issubclass(kind, type):
            return self._visit_class(value)
        elif kind is np.ufunc or is_compiled_function(kind):
            # A method is judged by its object.
            owner = getattr(value, "__self__", None)
            self.is_complete &= owner is not None and type(owner) is not ModuleType
            return (owner,)
        else:
            return self._visit_instance(value, kind)
        return ()

    def _visit_module(self, module: ModuleType) -> None:
        members = vars(module)
        if is_pure(members.get("__name__")):
            self._scopes.append((members, None))
        elif is_library(members.get("__name__")):
            self.is_complete = False
        else:
            self._scopes.append((members, frozenset(["__getattr__"])))
            self.holders.append(module)

    def _visit_class(self, kind: type) -> Sequence[Any]:
        self.is_complete &= is_transparent(kind)
        if is_library(kind.__module__):
            return ()
        self._scopes.append((vars(kind), _list_hooks(kind)))
        self.holders.append(kind)
        return type(kind), *kind.__mro__[1:-1]

    def _visit_instance(self, value: Any, kind: type) -> Sequence[Any]:
        self.is_complete &= is_transparent(kind)
        if issubclass(kind, np.ndarray):
            self.arrays.append(value)
            self.is_complete &= not value.dtype.hasobject
        elif self.is_complete and kind.__dictoffset__:
            self.is_complete = not has_address(getattr(value, "__dict__", ()))
        self.holders.append(value)
        return gc.get_referents(value)

    def _visit_function(self, function: FunctionType) -> Sequence[Any]:
        found: list[Any] = [*(function.__closure__ or ()), *(function.__defaults__ or ())]
        if function.__kwdefaults__ or function.__dict__:
            found += function.__kwdefaults__, function.__dict__
        if is_library(module := function.__globals__.get("__name__")):
            self.is_complete &= is_pure(module) and function.__name__ not in ESCAPES
            return found
        names, variables, imports, assigns_global, escapes = _find_uses(function.__code__)
        self._names = self._names | names if self._names else names
        self.is_complete &= not escapes
        found += _look_up(function, variables)
        for name in imports:
            # A relative import has no full name.
            self.is_complete &= name in sys.modules
            found += sys.modules.get(name), sys.modules.get(name.partition(".")[0])
        if assigns_global:
            self.holders.append(function.__globals__)
        return found
