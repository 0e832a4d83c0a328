"""Where a compiled program expects the elements of an argument."""

from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, Shape
from ._strides import may_overlap_itself


class Placement(NamedTuple):
    position: int
    # NumPy's or PyTorch's.
    dtype: Any
    shape: Shape
    # These count elements.
    strides: Shape

    def get_span(self) -> tuple[int, int]:
        """The offset of the lowest element from the first one, and the length of the buffer."""
        if 0 in self.shape:
            return 0, 0
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        return sum(min(reach, 0) for reach in reaches), 1 + sum(map(abs, reaches))

    def check(self, dtype: Any, shape: Shape, strides: Shape, unit: int = 1) -> None:
        """Raises unless an array can be copied to this place. Its strides are in `unit`s."""
        if dtype != self.dtype or shape != self.shape:
            raise (ValueError if dtype == self.dtype else TypeError)(
                f"argument {self.position} must be of {self.dtype} and shape {self.shape}, "
                f"but is of {dtype} and shape {shape}"
            )
        steps = zip(shape, strides, self.strides, strict=True)
        differs = any(n > 1 and given != own * unit for n, given, own in steps)
        # Not every array can be stored with strides that repeat elements.
        if differs and may_overlap_itself(self.shape, self.strides):
            raise ValueError(f"argument {self.position} must have the strides {self.strides}")


def conform_array(place: Placement, value: Any) -> Array:
    """An aligned copy of an array, in the machine's byte order and with the expected strides."""
    is_number = type(value) in (bool, int, float)
    array = np.asarray(value, place.dtype if is_number else None)
    unit = array.itemsize
    place.check(array.dtype.newbyteorder("="), array.shape, array.strides, unit)
    lowest, length = place.get_span()
    strides = [step * unit for step in place.strides]
    buffer = np.empty(length * unit, np.uint8)
    copy: Array = np.ndarray(place.shape, place.dtype, buffer, -lowest * unit, strides)
    copy[...] = array
    return copy
