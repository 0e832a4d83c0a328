"""One call of a function, as a path through the tree of all that its calls have done.

A step that was taken before costs one lookup. Only a new one is checked and translated.
"""

import copy
import gc
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._arrays import Array
from .._strides import may_overlap_itself
from . import sharing
from .errors import JitError, locate
from .indexing import mirror
from .inputs import ESCAPED, FREEZERS, Handle, Inputs, Thawing, check_array
from .memory import Memory, View, receive
from .programs import Computation, Ending
from .rules import Call, Rule
from .values import argument

# A function forgets its steps once it has this many, each of about 2 KiB, or this many programs.
MAX_STEPS = 50_000
MAX_PROGRAMS = 256
# Once so many different operations have followed a step, their integers are taken to be variables.
MAX_BRANCHES = 3

_QUIET_MODES = {"ignore", "warn"}


class Step:
    """The state after an operation, whose `result` is usually a `View`."""

    __slots__ = ("following", "input_count", "memory", "result")

    def __init__(self, result: Any, memory: Memory, input_count: int) -> None:
        self.result, self.memory, self.input_count = result, memory, input_count
        self.following: dict[Any, Step] = {}


class History:
    """The steps of one function. Threads share it, and a call that is running keeps its own."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.forget()

    def forget(self) -> None:
        self.root = Step(None, Memory(), 0)
        self.step_count = self.program_count = 0

    def add(self, parent: Step, key: Any, step: Step, has_program: bool = False) -> Step:
        self.step_count += 1
        self.program_count += has_program
        if self.step_count > MAX_STEPS or self.program_count > MAX_PROGRAMS:
            self.forget()
        return parent.following.setdefault(key, step)


# Nothing ever follows this step, so each use of an array after its call takes the slow path.
_ENDED = Step(None, Memory(), 0)


def check_error_modes() -> None:
    if not _QUIET_MODES.issuperset(np.geterr().values()):
        raise JitError("compiled code reports no floating-point errors, as numpy.errstate demands")


class Trace(Inputs):
    """An argument is exposed unless `reach` proves that its memory has no other name.

    Then each use of it reads a copy of what it holds at that time, and each write is made at once.
    """

    __slots__ = ("exposed", "history", "refusal", "step", "thread")

    def __init__(self, history: History) -> None:
        self.history, self.step, self.thread = history, history.root, threading.get_ident()
        self.inputs, self.arguments, self.written, self.copies = [], {}, {}, {}
        # What the deferred work takes each exposed argument to hold, once it has been used.
        self.exposed: dict[View, Array | None] = {}
        # The message of the last `JitError`.
        self.refusal = ""

    def close(self) -> None:
        self.step, self.exposed = _ENDED, {}
        self.inputs, self.arguments, self.written, self.copies = [], {}, {}, {}

    def is_crowded(self) -> bool:
        return len(self.step.following) >= MAX_BRANCHES

    def fail(self, error: Exception, operation: str) -> Exception:
        located = locate(error, operation, self.history.name)
        if isinstance(located, JitError):
            self.refusal = str(located)
        return located

    def is_running(self) -> bool:
        return self.step is not _ENDED and self.thread == threading.get_ident()

    def _check_use(self) -> None:
        if not self.is_running():
            raise JitError(ESCAPED)

    def expose(self, may_touch: Callable[[Array], bool]) -> None:
        """Exposes the arguments that pass a test, and those that overlap them."""
        hidden = {x._view: self.inputs[x._view.position] for x in self.arguments.values()}
        roots = [root for root, x in hidden.items() if may_touch(x)]
        arrays = [hidden.pop(root) for root in roots]
        for array in arrays:
            near = [root for root, other in hidden.items() if sharing.may_overlap(array, other)]
            roots += near
            arrays += map(hidden.pop, near)
        if roots:
            self.exposed = dict.fromkeys(roots)
            step = Step(None, self.step.memory, len(self.inputs))
            key = frozenset(roots)
            self.step = self.step.following.get(key) or self.history.add(self.step, key, step)

    def list_exposed(self) -> list[Array]:
        return [self.inputs[root.position or 0] for root in self.exposed]

    def _refresh(self, values: Iterable[Any]) -> None:
        for value in values:
            if issubclass(type(value), list | tuple):
                self._refresh(value)
            elif issubclass(type(value), Handle) and value._view.root in self.exposed:
                self._refresh_root(value._view.root)

    def _refresh_root(self, root: View) -> None:
        """Takes a new copy of an exposed argument, if it has changed."""
        array, known = self.inputs[root.position or 0], self.exposed[root]
        if known is not None and sharing.have_same_bits(
            array, known.astype(array.dtype, copy=False)
        ):
            return
        self._check_use()
        known = self.exposed[root] = sharing.copy_distinct(array)
        self.inputs.append(known)
        if (step := self.step.following.get(root)) is None:
            memory = copy.copy(self.step.memory)
            memory.replace(root, receive(len(self.inputs) - 1, known).initial)
            step = self.history.add(self.step, root, Step(None, memory, len(self.inputs)))
        self.step = step

    def enter(self, array: Array) -> View:
        """Takes one of the function's arguments."""
        key = array.shape, array.dtype, array.strides
        step = self.step.following.get(key)
        if step is None:
            check_array(array)
            view = receive(len(self.inputs), array)
            view.position = len(self.inputs)
            step = self.history.add(self.step, key, Step(view, self.step.memory, view.position + 1))
        self.inputs.append(array)
        self.step = step
        return step.result  # type: ignore[no-any-return]

    def apply(self, rule: Rule, arguments: Sequence[Any], options: Any = None) -> Any:
        """Defers a call, and returns the `View` of its result, if it has one."""
        if self.exposed:
            self._refresh([*arguments, *(options or {}).values()])
        try:
            kinds = rule.positional_kinds
            if len(arguments) > len(kinds):
                raise JitError(f"at most {len(kinds)} positional arguments are supported")
            # The shortcuts of `Deferred` refresh nothing, so they must not find such a step.
            keys: list[Any] = [(rule,) if self.exposed else rule]
            for value in arguments:
                keys.append(FREEZERS[kinds[len(keys) - 1]](self, value))
            if options:
                for name, value in options.items():
                    if name not in rule.kinds:
                        raise JitError(f"the keyword {name!r} is not supported")
                    keys.append((name, FREEZERS[rule.kinds[name]](self, value)))
            step = self.step.following.get(key := tuple(keys))
            if step is None:
                step = self._translate(rule, key, arguments, options or {})
        except Exception as error:
            if self.thread == threading.get_ident():
                # The function may catch the error, and go on.
                del self.inputs[self.step.input_count :]
            raise self.fail(error, rule.name) from None
        self.step = step
        return step.result

    def _translate(
        self, rule: Rule, key: tuple[Any, ...], arguments: Sequence[Any], options: dict[str, Any]
    ) -> Step:
        self._check_use()
        check_error_modes()
        memory = copy.copy(self.step.memory)
        thaw = Thawing(self.inputs, self.step.input_count, memory).thaw
        parts = zip(rule.positional_kinds, key[1:], arguments, strict=False)
        positional = [thaw(*part) for part in parts]
        named = {
            name: thaw(rule.kinds[name], own, options[name])
            for name, own in key[1 + len(arguments) :]
        }
        result = rule.translate(Call(rule.function, positional, named, memory))
        return self.history.add(self.step, key, Step(result, memory, len(self.inputs)))

    def is_written_freely(self, view: View) -> bool:
        """Whether a repeated write is one lookup, since no other argument overlaps the target."""
        return view.root.position is None or self.written.get(view.root.position) == []

    def write(self, rule: Rule, arguments: Sequence[Any], options: Any = None) -> None:
        """Defers a call that writes to its first argument, which is a handle."""
        root = arguments[0]._view.root
        if root.position is None:
            self.apply(rule, arguments, options)
            return
        overlaps = self.written.get(root.position)
        if overlaps is None:
            try:
                overlaps = self._find_overlaps(arguments[0])
            except ValueError as error:
                raise self.fail(error, rule.name) from None
        self.apply(rule, arguments, options)
        if root in self.exposed:
            contents = self.exposed[root] = self.evaluate(root)
            self.inputs[root.position][...] = contents
            return
        self.written[root.position] = overlaps
        for operands in overlaps:
            self.apply(mirror, operands)

    def _find_overlaps(self, target: Handle) -> list[tuple[Any, ...]]:
        """The arguments of `mirror` for each argument that overlaps the target's."""
        if target._trace is not self:
            raise JitError(ESCAPED)
        self._check_use()
        array = self.inputs[target._view.root.position or 0]
        if not array.flags.writeable:
            raise ValueError("assignment destination is read-only")
        if not array.flags.forc and may_overlap_itself(array.shape, array.strides, array.itemsize):
            raise JitError("an argument whose elements overlap each other cannot be written")
        overlaps = []
        for handle in () if target._view.root in self.exposed else self.arguments.values():
            other = self.inputs[handle._view.position]
            if other is not array and sharing.overlap(array, other):
                origins, places = sharing.find_shared_elements(array, other)
                overlaps.append((handle, places, self.arguments[id(array)], origins))
        return overlaps

    def evaluate(self, view: View) -> Array:
        """Runs what has been deferred, and returns an array's contents, which nobody may change."""
        self._check_use()
        if view.root in self.exposed:
            self._refresh_root(view.root)
        step = self.step.following.get(key := (Computation, view))
        if step is None:
            step = self.history.add(self.step, key, self._plan_evaluation(view), has_program=True)
        computation, place = step.result
        self.inputs += computation.run(self.inputs)
        self.step = step
        return self.inputs[place]  # type: ignore[no-any-return]

    def _plan_evaluation(self, view: View) -> Step:
        """Also keeps the arrays that the function still holds, so that a loop repeats no work."""
        memory, count = copy.copy(self.step.memory), len(self.inputs)
        held = [x._view.root for x in gc.get_referrers(self) if issubclass(type(x), Handle)]
        contents = {root: memory.read(root) for root in held}
        roots = [root for root, value in contents.items() if value.name != "argument"]
        roots.sort(key=lambda root: contents[root].serial)
        values = [contents[root] for root in roots]
        if view not in roots:
            values.append(memory.read(view))
        for position, root in enumerate(roots, count):
            memory.replace(root, argument(position, root.dtype, root.shape))
        outputs = [(value, None) for value in values]
        computation, memory.checks = Computation(self.history.name, outputs, memory.checks), ()
        place = count + [*roots, view].index(view)
        return Step((computation, place), memory, count + len(values))

    def end(self, results: Sequence[View]) -> Ending:
        step = self.step.following.get(key := (Ending, *results))
        if step is None:
            memory = copy.copy(self.step.memory)
            memory.written = tuple(x for x in memory.written if x.root not in self.exposed)
            step = Step(Ending(self.history.name, memory, results), memory, len(self.inputs))
            step = self.history.add(self.step, key, step, has_program=True)
        return step.result  # type: ignore[no-any-return]

    def finish(self, results: Sequence[View]) -> list[Any]:
        return self.end(results).run(self.inputs)
