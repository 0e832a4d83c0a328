"""Arrays within tuples, lists and dictionaries, on their way into a function and out of it."""

import copy
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .deferred import Deferred, wrap
from .errors import JitError
from .inputs import ESCAPED, check_array
from .memory import View
from .places import Place, find_places
from .reach import Reach
from .trace import Trace
from .transparency import LEAVES


def enter_array(trace: Trace, array: Any) -> Any:
    if (handle := trace.arguments.get(id(array))) is None:
        handle = trace.arguments[id(array)] = wrap(trace, trace.enter(array))
    return handle


def _list_items(container: Any) -> list[Any]:
    """A dictionary's values, and then its keys."""
    return [*container.values(), *container] if isinstance(container, dict) else list(container)


def _differ(old: list[Any], new: list[Any]) -> bool:
    return len(old) != len(new) or not all(map(operator.is_, old, new))


def _refill(container: Any, items: list[Any]) -> None:
    if isinstance(container, dict):
        count = len(items) // 2
        container.clear()
        container.update(dict(zip(items[count:], items[:count], strict=True)))
    else:
        container[:] = items


def _map_tuple(function: Callable[[Any], Any], old: Any) -> Any:
    items = [function(item) for item in old]
    if not _differ(list(old), items):
        return old
    return old._make(items) if hasattr(old, "_make") else type(old)(items)


class Nests:
    """The function gets copies of the containers that hold arrays. Its changes are copied back."""

    def __init__(self, trace: Trace, function: Any) -> None:
        self._trace = trace
        # What the function got for each list and dictionary, by the identity of the caller's.
        self._given: dict[int, Any] = {}
        # The caller's container, what the function got, and its items then, by the latter's.
        self._originals: dict[int, tuple[Any, Any, list[Any]]] = {}
        # The caller's items at the start, by the identity of each copy.
        self._entered: dict[int, list[Any]] = {}
        # The lists and dictionaries in which deferred arrays must be replaced.
        self._changed: dict[int, Any] = {}
        # The function, and the objects among its arguments and results that are no containers.
        self.objects: list[Any] = [function]
        # What those objects led to when the call began.
        self.reach: Reach | None = None
        # The attributes, variables and other places in which the function has left arrays.
        self._places: list[Place] = []

    def enter(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, np.ndarray):
            if kind is not np.ndarray:
                check_array(value)
            return enter_array(self._trace, value)
        if issubclass(kind, tuple):
            return _map_tuple(self.enter, value)
        if not issubclass(kind, list | dict):
            self._note(value)
            return value
        if id(value) not in self._given:
            given = self._given[id(value)] = value
            old = _list_items(value)
            if _differ(old, items := [self.enter(item) for item in old]):
                given = self._given[id(value)] = copy.copy(value)
                _refill(given, items)
                self._entered[id(given)] = old
            self._originals[id(given)] = value, given, items
        return self._given[id(value)]

    def _note(self, value: Any) -> None:
        if type(value) not in LEAVES:
            self.objects.append(value)

    def list_results(self, result: Any) -> list[View]:
        """The arrays in the result, and in the arguments' containers that have changed."""
        for original, given, items in self._originals.values():
            if _differ(items, _list_items(given)):
                self._changed[id(given)] = given
            if self.reach and original is not given and self.reach.may_lead_to(original):
                self._check_shared(original, given)
        views: dict[View, None] = {}
        for items in [[result], *map(_list_items, self._changed.values())]:
            self._collect(items, views)
        holders = [x for x in Reach(self.objects).holders if not self._knows(x)]
        self._places = list(find_places(holders, self._is_replaced))
        self._collect([place.item for place in self._places], views)
        return list(views)

    def _check_shared(self, original: Any, given: Any) -> None:
        """The function may hold both a container and its copy, so a change to either misses one."""
        if id(given) in self._changed or _differ(self._entered[id(given)], _list_items(original)):
            reason = (
                f"it changes a {type(original).__name__} of arrays that is an argument and may "
                "have another name, such as a global; return a new one instead"
            )
            raise self._trace.fail(JitError(reason), "the call")

    def _is_replaced(self, value: Any) -> bool:
        if type(value) is Deferred:
            return value._trace is self._trace
        if issubclass(type(value), tuple):
            return any(map(self._is_replaced, value))
        return id(value) in self._entered

    def _collect(self, values: Iterable[Any], views: dict[View, None]) -> None:
        for value in values:
            kind = type(value)
            if kind is Deferred:
                if value._trace is not self._trace:
                    raise value._trace.fail(JitError(ESCAPED), "returning an array")
                views[value._view] = None
            elif issubclass(kind, tuple):
                self._collect(value, views)
            elif not issubclass(kind, list | dict):
                self._note(value)
            elif not self._knows(value):
                self._changed[id(value)] = value
                self._collect(_list_items(value), views)

    def _knows(self, container: Any) -> bool:
        return id(container) in self._originals or id(container) in self._changed

    def leave(self, result: Any, arrays: dict[View, Any]) -> Any:
        def replace(value: Any) -> Any:
            if type(value) is Deferred:
                return arrays[value._view]
            if isinstance(value, tuple):
                return _map_tuple(replace, value)
            return self._originals[id(value)][0] if id(value) in self._originals else value

        for container in self._changed.values():
            target, items = replace(container), list(map(replace, _list_items(container)))
            if _differ(_list_items(target), items):
                _refill(target, items)
        for place in self._places:
            place.assign(replace(place.item))
        return replace(result)
