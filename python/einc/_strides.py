"""How axes lie in memory, whichever library holds the elements."""

from collections.abc import Sequence


def lay_out(
    shape: Sequence[int], unit: int = 1, order: Sequence[int] | None = None
) -> tuple[int, ...]:
    """Strides without gaps, the least of which is `unit`.

    `order` lists the axes from the outermost in memory, and is row-major by default.
    """
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = unit
        unit *= max(shape[axis], 1)
    return tuple(strides)


def find_order(strides: Sequence[int]) -> tuple[int, ...]:
    """The axes from the outermost in memory to the innermost."""
    return tuple(sorted(range(len(strides)), key=lambda axis: -abs(strides[axis])))


def may_overlap_itself(shape: Sequence[int], strides: Sequence[int], unit: int = 1) -> bool:
    """Whether two elements, each `unit` long, may share an address."""
    span = unit
    for stride, extent in sorted(zip(map(abs, strides), shape, strict=True)):
        if extent > 1 and stride < span:
            return 0 not in shape
        span += stride * (extent - 1)
    return False
