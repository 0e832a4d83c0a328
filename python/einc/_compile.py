"""From a program's source to a function."""

import operator
import os
from collections.abc import Sequence

from ._function import Function, _Options
from ._model import Model, load_program
from ._model_function import ModelFunction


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
    """Compiles MLIR text, MLIR bytecode or an ONNX model, or the file at a path that holds one.

    The entry is `main` or the only public function, unless `entry` names one. One compilation
    serves all sizes of dynamic extents; `shapes` fixes those of each argument, except where it
    has -1. `memory_limit` is the size in bytes that an einsum's intermediates should stay within.
    Shapes that have run for a while get code of their own, unless `specialize` is false; under the
    policy "wait", those of a large source only if it is true.
    Without `reassociate`, einsums are not merged, no factor leaves its sum, and no convolution
    uses Winograd's transform.
    With the `precision` "bf16", products and convolutions of f32 round their factors to bf16.
    """
    for name, text in [("entry", entry), ("cpu", cpu), ("precision", precision)]:
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    if not 0 <= memory_limit < 1 << 64:
        raise ValueError(f"memory_limit must be a number of bytes, not {memory_limit}")
    if isinstance(source, str) and "{" in source and not os.path.exists(source):
        source = source.encode()
    if not isinstance(source, str | bytes | os.PathLike):
        raise TypeError(f"source must be MLIR or a path to a file, not {type(source).__name__}")
    if not isinstance(source, bytes):
        os.stat(source)  # A missing file is an OSError, as elsewhere in Python.
        source = os.fsdecode(source)
    try:
        fixed = None if shapes is None else tuple(tuple(map(operator.index, s)) for s in shapes)
    except TypeError:
        raise TypeError(
            "shapes must hold a shape for each argument, with -1 for any size"
        ) from None
    specialize = None if specialize is None else bool(specialize)
    options = _Options(fixed, int(memory_limit), cpu, specialize, bool(reassociate), precision)
    if model := Model.read(source):
        return ModelFunction(model, source, entry, options)
    return Function(load_program(source, entry), options)
