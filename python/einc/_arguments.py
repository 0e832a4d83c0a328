"""The arguments of `numpy.einsum`, with its rules and its exceptions."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import element_of

DType = np.dtype[Any]
Labels = tuple[int, ...]

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_FIRST_IDEOGRAPH = 0x4E00
# A message shows at most this many characters of an equation, and of its shapes.
_MAX_SHOWN = 200


class Equation(NamedTuple):
    """A label for each axis: a code point, or a negative number under an ellipsis."""

    inputs: list[Labels]
    output: Labels
    extents: dict[int, int]


def spell(labels: Sequence[int]) -> str:
    """Spells numbered labels as letters, for a function that takes an equation as text."""
    return "".join(_LETTERS[n] if n < len(_LETTERS) else chr(_FIRST_IDEOGRAPH + n) for n in labels)


def spell_equation(inputs: Sequence[Labels], output: Labels) -> str:
    return ",".join(map(spell, inputs)) + "->" + spell(output)


def _read_sublist(sublist: Iterable[Any]) -> tuple[Any, ...]:
    return tuple([x if x is Ellipsis else operator.index(x) for x in sublist])


@functools.lru_cache(1024)
def _spell_sublists(has_output: bool, *terms: tuple[Any, ...]) -> str:
    labels = sorted({x for term in terms for x in term if x is not Ellipsis})
    if labels and labels[0] < 0:
        raise ValueError(f"subscript {labels[0]} is negative")
    # Labels beyond the alphabet take the next characters in turn, however large they are.
    numbers = [min(label, len(_LETTERS) + place) for place, label in enumerate(labels)]
    letters: dict[Any, str] = {Ellipsis: "...", **dict(zip(labels, spell(numbers), strict=True))}
    words = ["".join([letters[label] for label in term]) for term in terms]
    return f"{','.join(words[:-1])}->{words[-1]}" if has_output else ",".join(words)


def split(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, from either form of the call."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], (str, bytes)):
        text = arguments[0]
        # Encoding refuses a lone surrogate, which is no character.
        return (text.encode() if isinstance(text, str) else text).decode(), arguments[1:]
    has_output = len(arguments) % 2 == 1
    sublists = (*arguments[1::2], arguments[-1]) if has_output else arguments[1::2]
    return _spell_sublists(has_output, *map(_read_sublist, sublists)), arguments[:-1:2]


def describe_call(error: Exception, subscripts: str, shapes: Iterable[Sequence[int]]) -> None:
    """Adds the equation and the operands' shapes to an error's message."""
    equation, sizes = (
        text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + " [...]"
        for text in (repr(subscripts), ", ".join(str(tuple(shape)) for shape in shapes))
    )
    error.args = (f"{error}, in einsum {equation} of shapes {sizes}",)


def parse(subscripts: str, shapes: Sequence[Sequence[int]]) -> Equation:
    try:
        *inputs, output = map(tuple, _native.parse_equation(subscripts, list(map(len, shapes))))
        return Equation(inputs, output, _native.find_extents(inputs, shapes))
    except _native.Error as error:
        describe_call(error, subscripts, shapes)
        raise


def parse_numbered(subscripts: str, shapes: Sequence[Sequence[int]]) -> Equation:
    """Numbers the labels from 0, and keeps their order, so that `spell` takes them."""
    equation = parse(subscripts, shapes)
    numbers = {label: number for number, label in enumerate(sorted(equation.extents))}
    *inputs, output = (
        tuple(numbers[label] for label in term) for term in (*equation.inputs, equation.output)
    )
    return Equation(inputs, output, {n: equation.extents[x] for x, n in numbers.items()})


def drop_broadcast_axes(equation: Equation, shapes: Sequence[Sequence[int]]) -> Equation:
    """The equation to plan with: an operand does not vary along an axis that is broadcast."""
    inputs = [
        tuple(x for x, extent in zip(labels, shape, strict=True) if extent == equation.extents[x])
        for labels, shape in zip(equation.inputs, shapes, strict=True)
    ]
    return equation._replace(inputs=inputs)


@functools.lru_cache(1024)
def _ask_iterator(
    dtypes: tuple[DType, ...], out: DType | None, dtype: DType | None, casting: Any
) -> DType:
    """Sets NumPy's iterator up as its einsum does, which chooses the type and checks the casts."""
    arrays: list[Any] = [None if own is None else np.empty(0, own) for own in (*dtypes, out)]
    flags: list[Any] = ["buffered", "refs_ok", "zerosize_ok", *["common_dtype"] * (dtype is None)]
    uses: list[Any] = [*[["readonly", "nbo"]] * len(dtypes), ["readwrite", "allocate", "nbo"]]
    wanted: Any = None if dtype is None else [dtype] * len(arrays)
    chosen: DType = np.nditer(
        arrays, [*flags, "delay_bufalloc"], uses, wanted, casting=casting
    ).dtypes[-1]
    if element_of(chosen) is None:
        raise TypeError(f"einc has no arithmetic for {chosen}")
    return chosen if chosen.isnative else chosen.newbyteorder("=")


def choose_dtype(arrays: Sequence[Any], dtype: Any, casting: Any, out: Any) -> DType:
    """The type of the arithmetic, in the machine's byte order. It reads only each `dtype`."""
    return _ask_iterator(
        tuple({array.dtype: None for array in arrays}),
        None if out is None else out.dtype,
        None if dtype is None else np.dtype(dtype),
        casting,
    )


def read_order(order: Any) -> str:
    """The order as a capital letter, once NumPy has accepted it."""
    np.empty(0).copy(order)
    return (order.decode() if isinstance(order, bytes) else order or "K").upper()
