"""An ONNX model as a Python function, which takes all that ONNX Runtime does."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._arrays import Array, Shape, as_array
from ._function import ANY_SIZE, Function, _Options
from ._model import Declaration, Model, load_program


class _Variant(NamedTuple):
    """How a call departs from what the model declares."""

    overridden: frozenset[str] = frozenset()
    # The rank of each argument that has no declared one.
    ranks: tuple[int, ...] = ()
    # The names of axes that stand for more than one size.
    loose_names: frozenset[str] = frozenset()


def _find_loose_names(inputs: Sequence[Declaration], shapes: Sequence[Shape]) -> frozenset[str]:
    sizes: dict[str, int] = {}
    return frozenset(
        axis
        for declared, shape in zip(inputs, shapes, strict=True)
        for axis, size in zip(declared.shape or (), shape, strict=False)
        if isinstance(axis, str)
        and axis not in ("?", "None", "-1")
        and sizes.setdefault(axis, size) != size
    )


class ModelFunction(Function):
    """Its own code trusts the model: initializers are constants, and axes of one name are equal.

    That makes it faster. For a call that departs from this, the model is imported once more.
    """

    def __init__(self, model: Model, source: str | bytes, entry: str, options: _Options) -> None:
        self._model, self._entry = model, entry
        self._variants: dict[_Variant, Function] = {}
        self._is_compiled = options.shapes is not None or all(
            x.shape is not None or not x.element_code for x in model.inputs
        )
        if self._is_compiled:
            super().__init__(load_program(source, entry, options.shapes or ()), options)
        else:
            self._options, self._calls = options, itertools.count()
            self.argument_names = tuple(x.name for x in model.inputs)
            self.result_names = tuple(x.name for x in model.outputs)

    def __call__(
        self, /, *values: Any, out: Array | tuple[Array | None, ...] | None = None, **named: Any
    ) -> Any:
        if out is not None and "out" in self.argument_names[len(values) :]:
            named["out"], out = out, None
        return self._call(values, named, out)

    def __reduce__(self) -> tuple[Any, ...]:
        model = self._model
        if self._is_compiled and isinstance(model.source, str):
            return super().__reduce__()
        from ._compile import compile

        model.check_unchanged()
        options = self._options._asdict()
        return functools.partial(compile, entry=self._entry, **options), (model.source,)

    def __repr__(self) -> str:
        if self._is_compiled:
            return super().__repr__()
        return f"<einc.Function @main({', '.join(self.argument_names)})>"

    def _call(self, values: tuple[Any, ...], named: dict[str, Any], out: Any) -> Any:
        """Like a call, but it takes `named` apart."""
        model = self._model
        overrides = {name: named.pop(name) for name in named.keys() & model.overridable.keys()}
        state = named.pop(_native.random_state_name, None)
        values = self._bind("main", values, named)
        refusal = None
        if self._is_compiled and not overrides:
            try:
                return self._run(values, out, state)
            except _native.Error as error:
                refusal = error

        given = dict(zip(self.argument_names, values, strict=True)) | overrides
        inputs = [x for x in model.all_inputs if x.name in given]
        values = tuple(given[x.name] for x in inputs)
        shapes = [as_array(value).shape for value in values]
        ranks = (len(shape) for x, shape in zip(inputs, shapes, strict=True) if x.shape is None)
        variant = _Variant(frozenset(overrides), tuple(ranks), _find_loose_names(inputs, shapes))
        if refusal is None:
            return self._get_function(variant, shapes)._run(values, out, state)
        # A call that fails for another reason is not worth a compilation.
        if not variant.loose_names or not self._admits(shapes):
            raise refusal
        try:
            return self._get_function(variant, shapes)._run(values, out, state)
        except _native.Error as error:
            raise _native.Error(f"{refusal}\n{error}") from None

    def _get_function(self, variant: _Variant, shapes: list[Shape]) -> Function:
        if function := self._variants.get(variant):
            return function
        try:
            program = load_program(self._model.source, self._entry, shapes, variant.overridden)
        finally:
            # This comes last, so that it also sees a write during the import.
            self._model.check_unchanged()
        options = self._options
        if options.shapes is not None:
            fixed = dict(zip(self.argument_names, options.shapes, strict=True))
            names = [name.decode(errors="replace") for name in program.names[0]]
            declared = zip(names[: len(shapes)], program.arguments, strict=False)
            options = options._replace(
                shapes=tuple(fixed.get(name, tuple(sizes or ())) for name, (_, sizes) in declared)
            )
        function = Function(program, options)
        function._calls = self._calls
        return self._variants.setdefault(variant, function)

    def _admits(self, shapes: list[Shape]) -> bool:
        return all(
            sizes is not None
            and len(sizes) == len(shape)
            and all(size in (ANY_SIZE, given) for size, given in zip(sizes, shape, strict=True))
            for (_, sizes), shape in zip(self._arguments, shapes, strict=True)
        )
