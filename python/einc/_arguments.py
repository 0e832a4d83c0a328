"""The arguments of `numpy.einsum`, with its rules and its exceptions."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, element_of

Labels = tuple[int, ...]

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_FIRST_IDEOGRAPH = 0x4E00


class Equation(NamedTuple):
    """A label for each axis: a code point, or a negative number under an ellipsis."""

    inputs: list[Labels]
    output: Labels
    extents: dict[int, int]


def spell(labels: Sequence[int]) -> str:
    """A character for each number, in the same order."""
    return "".join(_LETTERS[n] if n < len(_LETTERS) else chr(_FIRST_IDEOGRAPH + n) for n in labels)


def _spell_sublist(sublist: Any) -> str:
    letters = []
    for entry in sublist:
        if entry is Ellipsis:
            letters.append("...")
        elif 0 <= operator.index(entry) < len(_LETTERS):
            letters.append(_LETTERS[entry])
        else:
            raise ValueError(f"subscript {entry} is not within the range [0, {len(_LETTERS)})")
    return "".join(letters)


def split(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, from either form of the call."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], str | bytes):
        text = arguments[0]
        # Encoding refuses a lone surrogate, which is no character.
        return (text.encode() if isinstance(text, str) else text).decode(), arguments[1:]
    text = ",".join(map(_spell_sublist, arguments[1::2]))
    if len(arguments) % 2:
        text += "->" + _spell_sublist(arguments[-1])
    return text, arguments[:-1:2]


def _name(label: int) -> str:
    return "'...'" if label < 0 else repr(chr(label))


def parse(subscripts: str, shapes: Sequence[Sequence[int]]) -> Equation:
    *inputs, output = map(tuple, _native.parse_equation(subscripts, list(map(len, shapes))))
    extents: dict[int, int] = {}
    for index, (labels, shape) in enumerate(zip(inputs, shapes, strict=True)):
        own: dict[int, int] = {}
        for label, extent in zip(labels, shape, strict=True):
            if own.setdefault(label, extent) != extent:
                raise _native.Error(
                    f"label {_name(label)} has extents {own[label]} and {extent} "
                    f"in the diagonal of operand {index}"
                )
            if extents.get(label, 1) == 1:
                extents[label] = extent
            elif extent not in (1, extents[label]):
                raise _native.Error(
                    f"label {_name(label)} has extent {extent} in operand {index}, "
                    f"but {extents[label]} in an earlier one"
                )
    return Equation(inputs, output, extents)


def choose_dtype(
    arrays: Sequence[Array], dtype: Any, casting: Any, out: Array | None
) -> np.dtype[Any]:
    """The type of the arithmetic, in the machine's byte order."""
    if dtype is None:
        dtype = np.result_type(*(array.dtype for array in [*arrays, out] if array is not None))
    chosen: np.dtype[Any] = np.dtype(dtype)
    if element_of(chosen) is None:
        raise TypeError(f"einc has no arithmetic for {chosen}")
    for index, array in enumerate(arrays):
        if not np.can_cast(array.dtype, chosen, casting):
            raise TypeError(
                f"cannot cast operand {index} from {array.dtype} to {chosen} "
                f"by the rule {casting!r}"
            )
    return chosen if chosen.isnative else chosen.newbyteorder("=")


def read_order(order: Any) -> str:
    if not isinstance(order, str | None):
        raise TypeError(f"order must be a str, not {type(order).__name__}")
    if (letter := (order or "K").upper()) not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")
    return letter
