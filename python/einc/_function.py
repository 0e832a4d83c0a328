"""Programs in MLIR or ONNX as Python functions."""

import itertools
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Shape, as_array, dtype_of, element_of

ANY_SIZE = -1


def _spell(element: str, shape: Sequence[int] | None) -> str:
    sizes = ["*"] if shape is None else ["?" if size == ANY_SIZE else str(size) for size in shape]
    return f"tensor<{'x'.join([*sizes, element])}>"


class _Options(NamedTuple):
    shapes: tuple[Shape, ...] | None
    memory_limit: int
    cpu: str
    specialize: bool | None
    reassociate: bool = True
    precision: str = "f32"


class Function:
    """A compiled program. Threads may share it, and it can be pickled."""

    def __init__(self, program: _native.Program, options: _Options) -> None:
        self._program, self._options = program, options
        shapes = options.shapes
        # Each is empty unless the program comes from an ONNX model.
        self.argument_names, self.result_names = (
            tuple(name.decode(errors="replace") for name in names) for names in program.names
        )
        self._arguments = program.arguments
        # A model that draws random numbers has one more argument, which each call supplies.
        self._draws = self.argument_names[-1:] == (_native.random_state_name,)
        self._calls = itertools.count()
        hidden: tuple[Any, ...] = ()
        if self._draws:
            self.argument_names, hidden = self.argument_names[:-1], (self._arguments.pop()[1],)
        self._dtypes = tuple(dtype_of(element) for element, _ in program.results)
        if shapes is not None:
            self._check_count(program.entry, len(shapes))
            for index, shape in enumerate(shapes):
                self._check(index, self._arguments[index][0], shape)
            self._arguments = [
                (element, list(shape))
                for (element, _), shape in zip(self._arguments, shapes, strict=True)
            ]

        self._code = _native.Function(program, shapes + hidden if shapes else (), *options[1:])
        self._code.compile(program.name)
        self._argument_dtypes = tuple(dtype_of(element) for element, _ in self._arguments)
        self._argument_shapes = tuple(shape for _, shape in self._arguments)

    def __call__(
        self, /, *values: Any, out: Array | tuple[Array | None, ...] | None = None, **named: Any
    ) -> Any:
        """One array, or a tuple of them. `out` has row-major arrays to hold them, or None for new.

        A model's arguments may also be given by name.
        """
        state = None
        if named or len(values) != len(self._arguments):
            state = named.pop(_native.random_state_name, None)
            values = self._bind(self._program.entry, values, named)
        return self._run(values, out, state)

    def _bind(self, entry: str, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """Puts all arguments in their order."""
        if not named:
            self._check_count(entry, len(values))
            return values
        rest = self.argument_names[len(values) :]
        for name in named.keys() - rest:
            if name in self.argument_names:
                raise TypeError(f"@{entry} got argument {name!r} twice")
            known = ", ".join(map(repr, filter(None, self.argument_names))) or "none with a name"
            raise TypeError(f"@{entry} has no argument {name!r}; it has {known}")
        if missing := [name for name in rest if name not in named]:
            raise TypeError(f"@{entry} got no value for {', '.join(map(repr, missing))}")
        return (*values, *(named[name] for name in rest))

    def _make_random_state(self, given: Any) -> Array:
        if given is None:
            given = next(self._calls), int.from_bytes(os.urandom(8), "little", signed=True)
        state = np.array(given, np.int64)
        if state.shape != (2,):
            raise TypeError(f"{_native.random_state_name} must be two integers")
        return state

    def _run(self, values: tuple[Any, ...], out: Any, state: Any) -> Any:
        arrays = values
        if not _native.are_ready(values, self._argument_dtypes, self._argument_shapes):
            arrays = tuple(self._convert(index, value) for index, value in enumerate(values))
        if self._draws:
            arrays += (self._make_random_state(state),)
        if out is None:
            results = self._code.call(arrays, self._dtypes, None)
        else:
            given = tuple(out) if isinstance(out, tuple | list) else (out,)

            def provide(shapes: list[list[int]]) -> tuple[Array, ...]:
                return self._complete_out(given, shapes)

            results = self._code.call(arrays, self._dtypes, provide)
        return results[0] if len(results) == 1 else results

    def __reduce__(self) -> tuple[Any, ...]:
        program = self._program
        return _restore, (program.source, os.fsdecode(program.name), program.entry, *self._options)

    def __repr__(self) -> str:
        arguments = ", ".join(_spell(*argument) for argument in self._arguments)
        return f"<einc.Function @{self._program.entry}({arguments})>"

    def _check_count(self, entry: str, count: int) -> None:
        if count != (wanted := len(self.argument_names)):
            noun = "argument" if wanted == 1 else "arguments"
            raise TypeError(f"@{entry} takes {wanted} {noun}, but got {count}")

    def _check(self, index: int, element: str, shape: Shape) -> None:
        wanted, sizes = self._arguments[index]
        fits = sizes is None or (
            len(sizes) == len(shape)
            and all(size in (ANY_SIZE, given) for size, given in zip(sizes, shape, strict=True))
        )
        if element != wanted or not fits or any(size < ANY_SIZE for size in shape):
            name = self.argument_names[index] and f" ({self.argument_names[index]!r})"
            raise (_native.Error if element == wanted else TypeError)(
                f"argument {index}{name} of @{self._program.entry} must be a "
                f"{_spell(wanted, sizes)}, but is a {_spell(element, shape)}"
            )

    def _complete_out(self, results: tuple[Any, ...], shapes: list[list[int]]) -> tuple[Array, ...]:
        if len(results) != len(shapes):
            raise ValueError(f"out must have {len(shapes)} arrays, but has {len(results)}")
        results = tuple(
            np.empty(shape, dtype) if result is None else result
            for result, shape, dtype in zip(results, shapes, self._dtypes, strict=True)
        )
        for index, (result, shape, dtype) in enumerate(
            zip(results, shapes, self._dtypes, strict=True)
        ):
            if not isinstance(result, np.ndarray):
                raise TypeError(f"out[{index}] must be a NumPy array, not {type(result).__name__}")
            if (list(result.shape), result.dtype) != (shape, dtype) or not result.flags.carray:
                raise ValueError(
                    f"out[{index}] must be a writable row-major {dtype} array of shape {shape}"
                )
        return results

    def _convert(self, index: int, value: Any) -> Array:
        array = as_array(value)
        wanted = self._argument_dtypes[index]
        # Python's own numbers have no width, so they take the argument's.
        if type(value) in (int, float, complex, list, tuple):
            kinds = array.dtype.kind + wanted.kind
            if array.size == 0 or kinds == "iu" or np.can_cast(array.dtype, wanted, "same_kind"):
                array = np.asarray(value, wanted)
        element = element_of(array.dtype) or array.dtype.name
        # An unsigned array may stand for a signless argument. For a model's signed one, all its
        # values must fit.
        if array.dtype.kind == "u" and (
            wanted.kind == "u"
            or (self.argument_names[index] and array.max(initial=0) >> 8 * array.itemsize - 1)
        ):
            element = "u" + element
        self._check(index, element, array.shape)
        if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C")


def _restore(source: bytes, name: str, entry: str, *options: Any) -> Function:
    program = _native.Program.parse(source, os.fsencode(name), entry, _native.ModelInputs())
    return Function(program, _Options(*options))
