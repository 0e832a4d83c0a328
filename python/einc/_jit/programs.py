"""From values to compiled programs, and from their outputs to the arrays that NumPy would give."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .._arrays import Array, Shape
from .._operations import Recorder
from .._program import Program
from .memory import Memory, View
from .values import Value, name_element

# So many programs stay loaded after the steps that led to them have been forgotten.
_MAX_SHARED_PROGRAMS = 256
# An argument is written back in at most so many parts, and otherwise as a whole.
_MAX_WRITTEN_PARTS = 8

# Makes a real array or scalar from a call's inputs and its program's outputs.
_Maker = Callable[[list[Any], Sequence[Array]], Any]


def _list_needed(outputs: Sequence[Value]) -> list[Value]:
    """All that the outputs depend on, with each value after its inputs."""
    needed, pending = set(outputs), list(outputs)
    while pending:
        value = pending.pop()
        new = set(value.inputs) - needed
        needed |= new
        pending += new
    return sorted(needed, key=lambda value: value.serial)


def _count_in_elements(strides: Shape, itemsize: int) -> Shape | None:
    if any(stride % itemsize for stride in strides):
        return None
    return tuple(stride // itemsize for stride in strides) or None


@functools.lru_cache(_MAX_SHARED_PROGRAMS)
def _find_equals(source: bytes) -> list[Program]:
    """Holds the first program with this source, so that equal ones share its code."""
    return []


class Computation:
    """A program that computes values, each in the order of some strides, or else row-major."""

    def __init__(
        self, name: str, outputs: Sequence[tuple[Value, Shape | None]], checks: Sequence[Value]
    ) -> None:
        recorder = Recorder(name)
        numbers: dict[Value, int] = {}
        arguments: dict[tuple[int, str], int] = {}
        for value in _list_needed([*checks, *(value for value, _ in outputs)]):
            recorder.location = value.location
            element, attributes = name_element(value.dtype), value.attributes
            if value.name == "argument":
                if (key := (attributes["position"], element)) not in arguments:
                    strides = _count_in_elements(attributes["strides"], value.dtype.itemsize)
                    arguments[key] = recorder.argument(element, value.shape, strides)
                numbers[value] = arguments[key]
            elif value.name == "constant":
                numbers[value] = recorder.constant(element, attributes["data"])
            else:
                inputs = (numbers[own] for own in value.inputs)
                numbers[value] = recorder.add(value.name, *inputs, **attributes)
        for value, strides in outputs:
            recorder.location = value.location
            strides = strides and _count_in_elements(strides, value.dtype.itemsize)
            recorder.result(numbers[value], strides or None)
        program = recorder.finish()
        equals = _find_equals(program.source)
        if not equals:
            equals.append(program)
        self.program, self._is_empty = equals[0], not outputs and not checks
        self._positions = [position for position, _ in arguments]

    def run(self, inputs: list[Any]) -> Sequence[Array]:
        if self._is_empty:
            return ()
        return self.program.run_on_arrays([inputs[position] for position in self._positions])


class Ending:
    """Computes a function's results, and makes its writes to its arguments."""

    def __init__(self, name: str, memory: Memory, results: Sequence[View]) -> None:
        self._memory = memory
        self._outputs: list[tuple[Value, Shape | None]] = []
        # The outputs that must become read-only, or take the other byte order.
        self._unusual: dict[int, View] = {}
        self._writes = [
            (self._view_argument(view), self._compute(view)) for view in self._list_written()
        ]
        roots = [view.root for view in results]
        computed: dict[View, _Maker] = {}
        self._results: list[_Maker] = []
        for view in results:
            root = view.root
            if root.position is not None:
                maker = self._view_argument(view)
            elif view.size < root.size and roots.count(root) == 1:
                # Nobody could see the rest of the root.
                maker = self._compute(view)
            else:
                if root not in computed:
                    computed[root] = self._compute(root)
                maker = self._replay(computed[root], view)
            self._results.append(maker)
        self.computation = Computation(name, self._outputs, memory.checks)

    def _list_written(self) -> list[View]:
        parts: dict[View, list[View]] = {}
        for view in self._memory.written:
            parts.setdefault(view.root, []).append(view)
        written = []
        for root, own in parts.items():
            is_sparse = len(own) <= _MAX_WRITTEN_PARTS and sum(x.size for x in own) < root.size
            written += own if is_sparse else [root]
        return written

    def _add_output(self, value: Value, strides: Shape | None = None) -> int:
        self._outputs.append((value, strides))
        return len(self._outputs) - 1

    def _compute(self, view: View) -> _Maker:
        strides = None if view.is_contiguous() else view.strides
        place = self._add_output(self._memory.read(view), strides)
        if view.is_scalar:
            return lambda _, outputs: outputs[place][()]
        if not view.is_writable or not view.dtype.isnative:
            self._unusual[place] = view
        return lambda _, outputs: outputs[place]

    def _view_argument(self, view: View) -> _Maker:
        position = view.root.position
        assert position is not None
        return self._replay(lambda inputs, _: inputs[position], view)

    def _replay(self, make_root: _Maker, view: View) -> _Maker:
        links = [(x.replay, list(map(self._add_output, x.indices))) for x in view.list_links()]

        def make(inputs: list[Any], outputs: Sequence[Array]) -> Any:
            array = make_root(inputs, outputs)
            for replay, places in links:
                array = replay(array, *[outputs[x] for x in places]) if places else replay(array)
            return array

        return make if links else make_root

    def run(self, inputs: list[Any]) -> list[Any]:
        outputs = self.computation.run(inputs)
        for place, view in self._unusual.items():
            array = outputs[place].astype(view.dtype, copy=False)
            array.flags.writeable = view.is_writable
            outputs = (*outputs[:place], array, *outputs[place + 1 :])
        for make_target, make_contents in self._writes:
            make_target(inputs, outputs)[...] = make_contents(inputs, outputs)
        return [make(inputs, outputs) for make in self._results]
