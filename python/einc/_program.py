"""Calls of a finished list of operations, on arrays or on tensors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _native
from ._arrays import Array, Shape, dtype_of
from ._extents import Extent, Symbolic, evaluate_all, has_symbols
from ._faults import classify_for_numpy, classify_for_torch
from ._function import ANY_SIZE
from ._placement import Placement, conform_array
from ._strides import lay_out

# How many sets of sizes a program remembers the layouts for.
_MAX_BINDINGS = 256


class Argument(NamedTuple):
    element: str
    shape: Sequence[Extent]
    strides: Sequence[Extent] | None

    def place(self, position: int, sizes: Shape, get_type: Callable[[str], Any]) -> Placement:
        shape = evaluate_all(self.shape, sizes)
        strides = lay_out(shape) if self.strides is None else evaluate_all(self.strides, sizes)
        return Placement(position, get_type(self.element), shape, strides)

    def get_declared_shape(self) -> Shape:
        """The shape in the function's type. With strides, that is a list of all that they span."""
        if self.strides is None:
            return tuple(ANY_SIZE if isinstance(size, Symbolic) else size for size in self.shape)
        if has_symbols([*self.shape, *self.strides]):
            return (ANY_SIZE,)
        return self.place(0, (), str).get_span()[1:]


class Result(NamedTuple):
    # The axes in the order in which they are stored. Both fields are empty for row-major.
    order: Sequence[int]
    strides: Sequence[Extent]


class Program:
    """A finished list of operations. Threads may share it.

    A fault, at compile time or in a call, is an `einc.Error` that starts with its file and line.
    """

    def __init__(
        self,
        source: bytes,
        name: str,
        symbols: int,
        arguments: list[Argument],
        results: list[Result],
    ) -> None:
        self.source = source
        self._name, self._symbols = name, symbols
        self._arguments, self._results = arguments, results
        shapes = [(ANY_SIZE, 0)] * symbols + [each.get_declared_shape() for each in arguments]
        self._parsed = _native.describe_operations(source, name, shapes)
        self._code = _native.Function(self._parsed, (), 0, "native", None, True, "f32")
        self._elements: list[str] | None = None
        self._on_arrays: dict[Shape, _native.BoundFunction] = {}
        self._on_tensors: dict[Shape, Callable[[Sequence[Any]], tuple[Any, ...]]] = {}

    def mlir(self) -> str:
        """The program in the `ein` dialect."""
        return self._parsed.text

    def compile(self) -> None:
        """Waits for the code. Otherwise the first call does."""
        self._get_result_elements()

    def _get_result_elements(self) -> list[str]:
        if self._elements is None:
            self._elements = [element for element, _ in self._code.compile(self._name.encode())]
        return self._elements

    def run_on_arrays(self, values: Sequence[Any], sizes: Shape = ()) -> tuple[Array, ...]:
        """Takes NumPy's arrays and numbers. An array of other strides than declared is copied."""
        bound = self._on_arrays.get(sizes)
        if bound is None:
            bound = self._bind(sizes, dtype_of, conform_array, None)
            _remember(self._on_arrays, sizes, bound)
        try:
            return bound.run_on_arrays(values)
        except _native.Error as error:
            raise classify_for_numpy(error) from None

    def run_on_tensors(self, values: Sequence[Any], sizes: Shape = ()) -> tuple[Any, ...]:
        """The same for PyTorch's tensors on the CPU, on its threads. It records no gradients."""
        run = self._on_tensors.get(sizes)
        if run is None:
            from . import _torch_kernels as host

            bound = self._bind(sizes, host.DTYPES.__getitem__, host.conform, host.allocate)
            run = host.on_own_threads(bound)
            _remember(self._on_tensors, sizes, run)
        try:
            return run(values)
        except _native.Error as error:
            raise classify_for_torch(error) from None

    def _bind(
        self,
        sizes: Shape,
        get_type: Callable[[str], Any],
        conform: Callable[[Placement, Any], Any],
        allocate: Callable[..., Any] | None,
    ) -> _native.BoundFunction:
        if len(sizes) != self._symbols:
            raise TypeError(f"the program takes {self._symbols} sizes, but got {len(sizes)}")
        if min(sizes, default=0) < 0:
            raise ValueError(f"sizes cannot be negative, but are {sizes}")
        elements = self._get_result_elements()
        shapes: list[Shape] = [(size, 0) for size in sizes]
        placements, arguments = [], []
        for position, argument in enumerate(self._arguments):
            element, placement = argument.element, argument.place(position, sizes, get_type)
            _, dtype, shape, strides = placement
            lowest, length = placement.get_span()
            number = None if element == "bf16" else dtype_of(element)
            placements.append(placement)
            shapes.append(shape if argument.strides is None else (length,))
            arguments.append((element, number, dtype, shape, strides, lowest))
        results = [
            (get_type(element), order, evaluate_all(strides, sizes))
            for element, (order, strides) in zip(elements, self._results, strict=True)
        ]

        def repair(position: int, value: Any) -> Any:
            return conform(placements[position], value)

        return _native.BoundFunction(self._code, shapes, arguments, results, repair, allocate)


def _remember(bindings: dict[Shape, Any], sizes: Shape, bound: Any) -> None:
    if len(bindings) >= _MAX_BINDINGS:
        bindings.clear()
    bindings[sizes] = bound
