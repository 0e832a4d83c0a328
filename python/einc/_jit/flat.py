"""`ndarray.flat` of a deferred array."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import is_deferred


def _define_comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: compare(self.copy(), other.copy() if type(other) is Flat else other)


class Flat:
    """The elements in row-major order. `base` is a real array once its function has returned."""

    def __init__(self, base: Any) -> None:
        self.base, self.index = base, 0

    def copy(self) -> Any:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if is_deferred(self.base):
            self.base._refuse("ndarray.flat", "it cannot be converted to an array; use ravel")
        return np.asarray(self.copy(), dtype)

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> "Flat":
        return self

    def __next__(self) -> Any:
        if self.index == len(self):
            raise StopIteration
        self.index += 1
        return self.base.reshape(-1)[self.index - 1]

    def _prepare(self, index: Any) -> Any:
        """The array as one row, which is a view if it can be. Indexing restarts the iteration."""
        items = index if type(index) is tuple else (index,)
        if is_deferred(self.base) and (len(items) != 1 or items[0] is None):
            self.base._refuse("ndarray.flat", "it takes one integer, slice or array as its index")
        self.index = 0
        return self.base.reshape(-1)

    def __getitem__(self, index: Any) -> Any:
        return self._prepare(index)[index].copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        array, row = self.base, self._prepare(index)
        if not is_deferred(array):
            array.flat[index] = value
            return
        value = value.copy() if type(value) is Flat else value
        if np.ndim(value) and (places := row[index]).ndim:
            if not is_deferred(value):
                value = np.asarray(value, array.dtype)
            elif value._view.root is array._view.root:
                array._refuse("ndarray.flat", "the values are a view of the array; copy them first")
            if not value.size:
                return
            # The values repeat until each place has one, and any that are left over are ignored.
            repeated = np.tile(value.ravel(), -(-places.size // value.size))
            value = repeated[: places.size].reshape(places.shape)
        row[index] = value
        if row._view.root is not array._view.root:
            array[...] = row.reshape(array.shape)

    __eq__, __ne__ = _define_comparison(operator.eq), _define_comparison(operator.ne)
    __lt__, __le__ = _define_comparison(operator.lt), _define_comparison(operator.le)
    __gt__, __ge__ = _define_comparison(operator.gt), _define_comparison(operator.ge)
