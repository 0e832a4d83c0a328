"""Redirects a function of another library, which stays the same object.

Programs import such a function by name, keep it in tables, compare it by identity and pickle it.
Assigning to the library's attribute would miss the first two and break the others, so the
function's code is exchanged instead.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any


def _forward(*arguments: Any, _einc_replacement: Any, **options: Any) -> Any:
    return _einc_replacement(*arguments, **options)


@functools.cache
def get_original(function: Any) -> Any:
    """A copy of a library's Python function, which no redirection affects."""
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    copy.__annotations__ = function.__annotations__
    return copy


def redirect(function: Any, replacement: Callable[..., Any]) -> None:
    original = get_original(function)
    # `inspect` follows this for the signature and the source.
    function.__wrapped__ = original
    # In this order, a call on another thread finds the defaults of whichever code it gets.
    function.__kwdefaults__ = (original.__kwdefaults__ or {}) | {"_einc_replacement": replacement}
    function.__code__ = _forward.__code__


def restore(function: Any) -> None:
    original = get_original(function)
    function.__code__ = original.__code__
    function.__kwdefaults__ = original.__kwdefaults__
    del function.__wrapped__
