"""The attributes, variables and items in which a function may have left a deferred array."""

import collections
import contextlib
import functools
import gc
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from types import CellType, MemberDescriptorType
from typing import Any, NamedTuple

from .transparency import LEAVES


class Place(NamedTuple):
    item: Any
    assign: Callable[[Any], None]


def _list_entries(holder: Any) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Each item, with a function that assigns to it and that function's first two arguments."""
    kind = type(holder)
    if kind is CellType:
        yield from ((item, setattr, holder, "cell_contents") for item in gc.get_referents(holder))
    elif issubclass(kind, type):
        yield from ((item, setattr, holder, name) for name, item in list(vars(holder).items()))
        return
    elif issubclass(kind, dict):
        yield from ((item, operator.setitem, holder, key) for key, item in list(holder.items()))
    elif issubclass(kind, list | collections.deque):
        # A log of numbers may be long.
        items = list(holder)
        are_numbers = map(LEAVES.__contains__, map(type, items))
        places = itertools.compress(itertools.count(), map(operator.not_, are_numbers))
        yield from ((items[n], operator.setitem, holder, n) for n in places)
    if kind.__dictoffset__ and type(members := getattr(holder, "__dict__", None)) is dict:
        yield from _list_entries(members)
    for base in kind.__mro__:
        for name, member in vars(base).items() if "__slots__" in vars(base) else ():
            if type(member) is MemberDescriptorType:
                with contextlib.suppress(AttributeError):
                    yield member.__get__(holder), object.__setattr__, holder, name


def find_places(holders: Iterable[Any], is_wanted: Callable[[Any], bool]) -> Iterator[Place]:
    for holder in holders:
        for item, assign, owner, key in _list_entries(holder):
            if is_wanted(item):
                yield Place(item, functools.partial(assign, owner, key))
