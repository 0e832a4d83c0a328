"""Programs in MLIR or ONNX as Python functions."""

import operator
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Shape, as_array, dtype_of, element_of

_ANY_SIZE = -1


def _spell(element: str, shape: Sequence[int] | None) -> str:
    sizes = ["*"] if shape is None else ["?" if size == _ANY_SIZE else str(size) for size in shape]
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
        self._dtypes = tuple(dtype_of(element) for element, _ in program.results)
        if shapes is not None:
            self._check_count(len(shapes))
            for index, shape in enumerate(shapes):
                self._check(index, self._arguments[index][0], shape)
            self._arguments = [
                (element, list(shape))
                for (element, _), shape in zip(self._arguments, shapes, strict=True)
            ]

        self._code = _native.Function(program, shapes or (), *options[1:])
        self._code.compile(program.name)
        self._argument_dtypes = tuple(dtype_of(element) for element, _ in self._arguments)
        self._argument_shapes = tuple(shape for _, shape in self._arguments)

    def __call__(self, *values: Any, out: Array | tuple[Array, ...] | None = None) -> Any:
        """One array, or a tuple of them. `out` has row-major arrays to hold them."""
        self._check_count(len(values))
        arrays = values
        if not _native.are_ready(values, self._argument_dtypes, self._argument_shapes):
            arrays = tuple(self._convert(index, value) for index, value in enumerate(values))
        result_shapes = self._code.query(arrays)
        if out is None:
            results = _native.allocate_all(result_shapes, self._dtypes)
        else:
            results = tuple(out) if isinstance(out, tuple | list) else (out,)
            self._check_out(results, result_shapes, arrays)
        self._code.run(arrays, results)
        return results[0] if len(results) == 1 else results

    def __reduce__(self) -> tuple[Any, ...]:
        program = self._program
        return _restore, (program.source, os.fsdecode(program.name), program.entry, *self._options)

    def __repr__(self) -> str:
        arguments = ", ".join(_spell(*argument) for argument in self._arguments)
        return f"<einc.Function @{self._program.entry}({arguments})>"

    def _check_count(self, count: int) -> None:
        if count != (wanted := len(self._arguments)):
            noun = "argument" if wanted == 1 else "arguments"
            raise TypeError(f"@{self._program.entry} takes {wanted} {noun}, but got {count}")

    def _check(self, index: int, element: str, shape: Shape) -> None:
        wanted, sizes = self._arguments[index]
        fits = sizes is None or (
            len(sizes) == len(shape)
            and all(size in (_ANY_SIZE, given) for size, given in zip(sizes, shape, strict=True))
        )
        if element != wanted or not fits or any(size < _ANY_SIZE for size in shape):
            name = self.argument_names[index] and f" ({self.argument_names[index]!r})"
            raise (_native.Error if element == wanted else TypeError)(
                f"argument {index}{name} of @{self._program.entry} must be a "
                f"{_spell(wanted, sizes)}, but is a {_spell(element, shape)}"
            )

    def _check_out(
        self, results: tuple[Array, ...], shapes: list[list[int]], arguments: tuple[Array, ...]
    ) -> None:
        if len(results) != len(shapes):
            raise ValueError(f"out must have {len(shapes)} arrays, but has {len(results)}")
        for index, (result, shape, dtype) in enumerate(
            zip(results, shapes, self._dtypes, strict=True)
        ):
            if not isinstance(result, np.ndarray):
                raise TypeError(f"out[{index}] must be a NumPy array, not {type(result).__name__}")
            if (list(result.shape), result.dtype) != (shape, dtype) or not result.flags.carray:
                raise ValueError(
                    f"out[{index}] must be a writable row-major {dtype} array of shape {shape}"
                )
            if any(np.may_share_memory(result, other) for other in arguments + results[:index]):
                raise ValueError(f"out[{index}] overlaps an argument or another result")

    def _convert(self, index: int, value: Any) -> Array:
        array = as_array(value)
        wanted = self._argument_dtypes[index]
        # Python's own numbers have no width, so they take the argument's.
        if type(value) in (int, float, complex, list, tuple):
            kinds = array.dtype.kind + wanted.kind
            if array.size == 0 or kinds == "iu" or np.can_cast(array.dtype, wanted, "same_kind"):
                array = np.asarray(value, wanted)
        element = element_of(array.dtype) or array.dtype.name
        # Unlike MLIR's integers, a model's have a sign. An unsigned array may stand for a signed
        # argument only if all its values fit.
        is_unsigned = array.dtype.kind == "u" and self.argument_names[index]
        if is_unsigned and (wanted.kind == "u" or array.max(initial=0) >> 8 * array.itemsize - 1):
            element = "u" + element
        self._check(index, element, array.shape)
        if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C")


def _restore(source: bytes, name: str, entry: str, *options: Any) -> Function:
    return Function(_native.Program.parse(source, os.fsencode(name), entry), _Options(*options))


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    entry: str = "",
    shapes: Sequence[Sequence[int]] | None = None,
    memory_limit: int = 0,
    cpu: str = "native",
    specialize: bool | None = None,
    reassociate: bool = True,
    precision: str = "f32",
) -> Function:
    """Compiles MLIR text or bytecode, or the `.mlir` or `.onnx` file at a path.

    The entry is `main` or the only public function, unless `entry` names one. One compilation
    serves all sizes of dynamic extents; `shapes` fixes those of each argument, except where it
    has -1. `memory_limit` is the size in bytes that an einsum's intermediates should stay within.
    Shapes that have run for a while get code of their own, unless `specialize` is false; under the
    policy "wait", those of a large source only if it is true.
    Without `reassociate`, no einsum is merged into the einsum that uses it.
    With the `precision` "bf16", products and convolutions of f32 round their factors to bf16.
    """
    for name, text in [("entry", entry), ("cpu", cpu), ("precision", precision)]:
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    if not 0 <= memory_limit < 1 << 64:
        raise ValueError(f"memory_limit must be a number of bytes, not {memory_limit}")
    if isinstance(source, str) and "{" in source and not os.path.exists(source):
        source = source.encode()
    if isinstance(source, bytes):
        program = _native.Program.parse(source, b"<string>", entry)
    elif not isinstance(source, str | os.PathLike):
        raise TypeError(f"source must be MLIR or a path to a file, not {type(source).__name__}")
    else:
        os.stat(source)  # A missing file is an OSError, as elsewhere in Python.
        program = _native.Program.load(os.fsencode(source), entry)
    try:
        fixed = None if shapes is None else tuple(tuple(map(operator.index, s)) for s in shapes)
    except TypeError:
        raise TypeError(
            "shapes must hold a shape for each argument, with -1 for any size"
        ) from None
    specialize = None if specialize is None else bool(specialize)
    options = _Options(fixed, int(memory_limit), cpu, specialize, bool(reassociate), precision)
    return Function(program, options)
