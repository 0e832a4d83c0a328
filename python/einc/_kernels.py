"""Decides when an einsum is worth compiling for its exact sizes.

The first few sizes of a form are specialized at once. Later ones share a kernel with dynamic
extents, each until it has run for about as long as compiling takes.
"""

import functools
import time

from . import _native
from ._arrays import Array, Shape
from ._contraction import SMALL_WORK, Contraction, Form

EAGER_SIZES = 8
HOT_SECONDS = 0.1
# So much work outlasts a compilation in its first call.
_HUGE_WORK = 1 << 35
_MAX_FORMS = 512
_MAX_SPECIALIZED = 512
_VECTOR_LANES = 16


class _Family:
    """The kernels of one form."""

    def __init__(self, form: Form, threads: int) -> None:
        self.program = _native.Program.parse(form.write_program().encode(), "<einsum>", "")
        self.threads = threads
        self.eager: set[tuple[Shape, ...]] = set()
        self._dynamic: dict[bool, _native.Executable] = {}

    def get_dynamic(self, contraction: Contraction) -> _native.Executable:
        is_small = contraction.work <= SMALL_WORK
        if is_small not in self._dynamic:
            hints = [(max(shape[0], _VECTOR_LANES), *shape[1:]) for shape in contraction.shapes]
            self._dynamic[is_small] = self.program.compile([], hints, self.threads, 0, "native")
        return self._dynamic[is_small]


_get_family = functools.lru_cache(_MAX_FORMS)(_Family)


@functools.lru_cache(_MAX_SPECIALIZED)
def _specialize(family: _Family, shapes: tuple[Shape, ...]) -> _native.Executable:
    return family.program.compile(shapes, [], family.threads, 0, "native")


class Kernel:
    """`run(arrays, result)` computes a contraction, for arrays of its shapes and strides."""

    def __init__(self, contraction: Contraction, threads: int) -> None:
        self._contraction = contraction
        self._family = family = _get_family(contraction.form, threads)
        if len(family.eager) < EAGER_SIZES:
            family.eager.add(contraction.shapes)
        is_huge = contraction.work >= _HUGE_WORK and len(contraction.form.operands) <= 2
        if is_huge or contraction.shapes in family.eager:
            self.run = self._bind(_specialize(family, contraction.shapes)).run
        else:
            self._seconds = 0.0
            self._dynamic = self._bind(family.get_dynamic(contraction))
            self.run = self._run_until_hot

    def _bind(self, executable: _native.Executable) -> _native.Call:
        _, shapes, offsets, _ = self._contraction
        call = _native.Call(executable, shapes, offsets, self._family.threads)
        call.query(())
        return call

    def _run_until_hot(self, arrays: tuple[Array, ...], /, *results: Array) -> None:
        if self._seconds > HOT_SECONDS:
            self.run = self._bind(_specialize(self._family, self._contraction.shapes)).run
            self.run(arrays, *results)
            return
        start = time.perf_counter()
        self._dynamic.run(arrays, *results)
        self._seconds += time.perf_counter() - start
