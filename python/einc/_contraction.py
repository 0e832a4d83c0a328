"""An einsum on strided arrays, as a program that holds none of their sizes.

Each operand is a flat argument that the program views in place. Extents and irregular strides come
as the shapes of further, empty arguments. So one program serves all calls of one form, and fixing
the shapes of its arguments specializes it.
"""

import math
import string
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from ._arguments import Equation, Labels, Path
from ._arrays import Array, Shape, element_of

# Up to this many multiply-adds, neither the order nor the tuning matters.
SMALL_WORK = 1 << 15
_FIRST_IDEOGRAPH = 0x4E00


class Operand(NamedTuple):
    labels: Labels
    # None if row-major. Else each stride, with 2 for any above 1 and -2 for any below 0.
    strides: tuple[int, ...] | None


class Form(NamedTuple):
    """Labels are numbered from 0. None has extent 1, and none repeats in an operand."""

    element: str
    operands: tuple[Operand, ...]
    output: Labels
    num_labels: int
    path: Path | None

    def write_program(self) -> str:
        flat = f"tensor<?x{self.element}>"
        arguments = [f"%flat{index}: {flat}" for index in range(len(self.operands))]
        body = [f"%c{value} = arith.constant {value} : index" for value in (0, 1)]
        numbers = [f"n{label}" for label in range(self.num_labels)]
        views: list[str] = []
        for index, (labels, strides) in enumerate(self.operands):
            sizes = ", ".join(f"%n{label}" for label in labels)
            layout = (
                "" if strides is None else _write_layout(index, labels, strides, numbers, views)
            )
            views.append(
                f"%x{index} = einrt.view %flat{index} sizes [{sizes}] {layout} "
                f": {flat} to {self._type(labels)}"
            )
        for name in numbers:
            arguments.append(f"%holds_{name}: tensor<?x0xi8>")
            body.append(f"%{name} = tensor.dim %holds_{name}, %c0 : tensor<?x0xi8>")

        equation = ",".join(spell(labels) for labels, _ in self.operands)
        steps = [f"array<i64: {', '.join(map(str, step))}>" for step in self.path or ()]
        result = self._type(self.output)
        return "\n".join([
            f"func.func @main({', '.join(arguments)}) -> {result} {{",
            *body,
            *views,
            f'%y = ein.einsum "{equation}->{spell(self.output)}"',
            ", ".join(f"%x{index}" for index in range(len(self.operands))),
            f"{{path = [{', '.join(steps)}]}}" if steps else "",
            f": ({', '.join(self._type(labels) for labels, _ in self.operands)}) -> {result}",
            f"return %y : {result} }}",
        ])  # fmt: skip

    def _type(self, labels: Labels) -> str:
        return f"tensor<{'?x' * len(labels)}{self.element}>"


def spell(labels: Sequence[int]) -> str:
    letters = string.ascii_lowercase
    return "".join(letters[n] if n < len(letters) else chr(_FIRST_IDEOGRAPH + n) for n in labels)


def _write_layout(
    index: int, labels: Labels, strides: Sequence[int], numbers: list[str], body: list[str]
) -> str:
    """Adds the numbers and ops that an irregular operand's offset and strides need."""
    offset, names = "%c0", []
    for label, stride in zip(labels, strides, strict=True):
        name = f"c{stride}" if stride in (0, 1) else f"stride{index}_{label}"
        if stride not in (0, 1):
            numbers.append(name)
        if stride < 0:
            body += [
                f"%{name}_last = arith.subi %n{label}, %c1 : index",
                f"%{name}_span = arith.muli %{name}_last, %{name} : index",
                f"%{name}_offset = arith.addi {offset}, %{name}_span : index",
                f"%{name}_back = arith.subi %c0, %{name} : index",
            ]
            offset, name = f"%{name}_offset", f"{name}_back"
        names.append(f"%{name}")
    return f"offset {offset} strides [{', '.join(names)}]"


class Contraction(NamedTuple):
    form: Form
    # Of the program's arguments.
    shapes: tuple[Shape, ...]
    # In bytes, from each array's first element to its lowest.
    offsets: tuple[int, ...]
    # The number of points in the loops over all labels.
    work: int


def describe(
    equation: Equation, arrays: Sequence[Array], path: Path | None, max_elements: float
) -> Contraction:
    """The form and the sizes of an einsum whose result is row-major."""
    numbers: dict[int, int] = {}
    operands, flats, offsets, irregular = [], [], [], []
    for labels, array in zip(equation.inputs, arrays, strict=True):
        # A diagonal steps along all its axes at once.
        steps: dict[int, int] = {}
        for label, extent, stride in zip(labels, array.shape, array.strides, strict=True):
            if extent != 1:
                steps[label] = steps.get(label, 0) + stride // array.itemsize
        order = sorted(steps, key=lambda label: -abs(steps[label]))
        shape = [equation.extents[label] for label in order]
        strides = [steps[label] for label in order]
        own = tuple(numbers.setdefault(label, len(numbers)) for label in order)
        if array.size == 0 or strides == [math.prod(shape[n + 1 :]) for n in range(len(shape))]:
            operands.append(Operand(own, None))
            flats.append((math.prod(shape),))
            offsets.append(0)
            continue
        spans = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
        operands.append(Operand(own, tuple(-2 if s < 0 else min(s, 2) for s in strides)))
        flats.append((sum(map(abs, spans)) + 1,))
        offsets.append(sum(min(span, 0) for span in spans) * array.itemsize)
        irregular += [abs(stride) for stride in strides if stride not in (0, 1)]

    output = tuple(numbers[label] for label in equation.output if label in numbers)
    extents = [equation.extents[label] for label in numbers]
    work = math.prod(extents)
    if len(arrays) < 3:
        path = None
    elif path is None and work > SMALL_WORK:
        path = find_path([labels for labels, _ in operands], output, extents, max_elements)
    form = Form(element_of(arrays[0].dtype) or "", tuple(operands), output, len(numbers), path)
    holders = [(number, 0) for number in extents + irregular]
    return Contraction(form, (*flats, *holders), tuple(offsets), work)


def find_path(
    inputs: list[Labels], output: Labels, extents: list[int], max_elements: float
) -> Path:
    """The order is part of the form, because the best one depends on the sizes."""
    uses = Counter(label for labels in [*inputs, output] for label in labels)
    terms = [[label for label in labels if uses[label] > 1] for labels in [*inputs, output]]
    remaining, path = list(range(len(inputs))), list[tuple[int, ...]]()
    for pair in _native.find_path(terms, extents, max_elements):
        path.append(tuple(map(remaining.index, pair)))
        remaining = [n for n in remaining if n not in pair] + [len(inputs) + len(path) - 1]
    return tuple(path)
