"""What the tests of `einc.jit` share."""

import einc
import numpy as np


def ramp(*shape, dtype=np.float64):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape).copy()


def count_programs(function):
    return function._history.program_count


def check(function, make_arguments):
    """Compares the results, and the arguments afterwards, in a first call and in a repeated one."""
    compiled = einc.jit(function)
    for _ in range(2):
        ours, theirs = make_arguments(), make_arguments()
        np.testing.assert_equal(compiled(*ours), function(*theirs))
        np.testing.assert_equal(ours, theirs)
    return compiled
