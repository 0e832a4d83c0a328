"""NumPy's functions that make arrays. They come here if given `like=`, which each takes first."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import is_deferred
from .composites import keep_or_convert, with_rank


def _make_full(like: Any, shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    dtype = keep_or_convert(fill_value).dtype if dtype is None else dtype
    return np.full_like(like, fill_value, dtype, order, shape=shape)


def _define_filled(number: int) -> Callable[..., Any]:
    def make(like: Any, shape: Any, dtype: Any = None, order: str = "C") -> Any:
        return _make_full(like, shape, number, np.dtype(dtype), order)

    return make


def _adopt(like: Any, array: Any) -> Any:
    return _make_full(like, array.shape, array)


def _gather(like: Any, value: Any) -> Any:
    """Stacks nested lists, if deferred arrays are among them."""
    if type(value) in (list, tuple):
        parts = [_gather(like, item) for item in value]
        return np.stack(parts) if any(map(is_deferred, parts)) else value
    return value


def _define_conversion(copies: bool, default: str) -> Callable[..., Any]:
    def convert(like: Any, a: Any, dtype: Any = None, *, order: Any = None) -> Any:
        array, letter = _gather(like, a), order or default
        if not is_deferred(array):
            real = np.asanyarray(array, dtype)
            array = _adopt(like, real)
            if real is a and not copies:
                # A write could not reach the real array.
                return np.broadcast_to(array, array.shape)
        array = with_rank(array[...] if array._view.is_scalar else array, int(default != "K"))
        return array.astype(array.dtype if dtype is None else dtype, letter, copy=copies)

    return convert


def _define_adopted(function: Any) -> Callable[..., Any]:
    return lambda like, *arguments, **options: _adopt(like, function(*arguments, **options))


CREATORS: dict[Any, Callable[..., Any]] = {
    np.full: _make_full,
    np.empty: _define_filled(0),
    np.zeros: _define_filled(0),
    np.ones: _define_filled(1),
    np.array: _define_conversion(True, "K"),
    np.asarray: _define_conversion(False, "K"),
    np.asanyarray: _define_conversion(False, "K"),
    np.ascontiguousarray: _define_conversion(False, "C"),
    np.asfortranarray: _define_conversion(False, "F"),
}
CREATORS |= {own: _define_adopted(own) for own in (np.arange, np.eye, np.identity, np.tri)}
