"""The list of steps, and what many of them draw.

A step adds one operator to a graph, or a few that models use together.
"""

from functools import partial

import numpy as np

from .graph import need

SOME_AXES, BYTES = range(1, 5), ["i1", "u1"]
STEPS = []


def step(operators="", weight=1):
    """Registers a step, once for each of the operators that it takes as its second argument."""

    def register(function):
        variants = [partial(function, operator=name) for name in operators.split()]
        STEPS.extend((variants or [function]) * weight)
        return function

    return register


def spell_axis(g, axis, rank):
    return axis - rank * (g.opset >= 11 and g.chance())


def draw_axis(g, rank):
    return spell_axis(g, g.between(0, rank - 1), rank)


def draw_axes(g, rank):
    axes = g.random.sample(range(rank), g.between(1, rank))
    return [spell_axis(g, axis, rank) for axis in axes]


def draw_flag(g):
    return g.choose([None, 0, 1, 1])


def narrow(g, shape):
    """A shape that broadcasts to the given one."""
    shape = shape[g.between(0, len(shape)) * g.chance(0.4) :]
    return [1 if g.chance(0.2) else extent for extent in shape]


def broadcasting(g, x, dtype=None):
    """An operand that broadcasts with `x`, in either direction."""
    shape = [g.between(1, 4) if extent == 1 else extent for extent in x.shape]
    return g.partner(narrow(g, [3] * g.chance(0.1) + shape), dtype or x.dtype)


def positive(g, shape, dtype):
    return g.operand(np.asarray(g.numbers.integers(1, 9, shape) / 4, dtype))


def indices(g, extents, shape, dtype="i8"):
    extents = np.asarray(extents)
    need(np.all(extents > 0))
    return g.numbers.integers(-extents * (g.opset >= 11), extents, shape).astype(dtype)


def draw_divisor(g, number):
    return g.choose([1, *(d for d in range(1, number + 1) if number % d == 0)])
