"""The table of translations.

A translation takes a `Call`, and then all arguments of the op's schema in order, with terms for
tensors and expressions for symbolic numbers. It returns a term of the right shape for each result,
which is then rounded to that result's type.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ..metadata import get_shape
from ..terms import Term, Writer, widen


class Call:
    """What PyTorch has inferred about an op's results. `dtype` and `shape` describe the first."""

    def __init__(self, writer: Writer, examples: list[Any]) -> None:
        self.writer = writer
        self.shapes = [get_shape(example) for example in examples]
        self.dtype, self.shape = examples[0].dtype, self.shapes[0]

    def convert(self, operand: Any) -> Term:
        """Gives a term or a number the result's type."""
        return self.writer.convert(operand, self.dtype)

    def promote(self, operand: Any) -> Term:
        """Gives a term or a number the type in which the result is computed."""
        return self.writer.convert(operand, widen(self.dtype))

    def fill(self, number: Any) -> Term:
        return self.convert(number).broadcast(self.shape)


class Translation(NamedTuple):
    function: Callable[..., Any]
    takes_complex: bool


TRANSLATIONS: dict[str, Translation] = {}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def translates(names: str, takes_complex: bool = True) -> Callable[[_Function], _Function]:
    """Enters a function for some overloads. The namespace `aten` and `.default` are implied."""

    def enter(function: _Function) -> _Function:
        for name in names.split():
            qualified = name.replace("::", ".") if "::" in name else f"aten.{name}"
            overload = qualified if "." in name else f"{qualified}.default"
            TRANSLATIONS[overload] = Translation(function, takes_complex)
        return function

    return enter
