"""Seeded calls of `einc.einsum` beside guard pages, which must give exactly NumPy's result."""

import math

import einc
import ml_dtypes
import numpy as np
from guard_pages import guarded

DTYPES = list(map(np.dtype, [*"?bBhHiIqQeffddFFDD", ml_dtypes.bfloat16]))
EXTENTS = [1, 2, 2, 3, 4, 5, 7, 8, 16, 17, 33, 64, 100, 257, 700]
MAX_TERMS = 1_000_000


def make_array(rng, shape, dtype):
    """Small integers, with the axes in any order, with gaps, reversed or broadcast."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 1, 1, 1, 2, -1], len(shape))
    stored = [(shape[axis] - 1) * abs(steps[axis]) + 1 for axis in order]
    values = rng.integers(0 if dtype.kind in "bu" else -2, 3, stored)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-2, 3, stored)
    values = np.asarray(values > 1 if dtype.kind == "b" else values).astype(dtype)
    array = guarded(values, at_end=rng.random() < 0.7).transpose(np.argsort(order))
    return array[(..., *(slice(None, None, step) for step in steps))]


def make_terms(rng):
    labels = list("abcdefgh"[: rng.integers(1, 8)])
    while True:
        extents = {label: int(rng.choice(EXTENTS)) for label in labels}
        terms = [
            "".join(rng.choice(labels, rng.integers(min(len(labels), 5) + 1), rng.random() < 0.1))
            for _ in range(rng.choice([1, 2, 2, 2, 2, 3, 4]))
        ]
        if all(math.prod(extents[x] for x in term) <= MAX_TERMS for term in [*terms, labels]):
            return terms, extents


def check_random_einsum(seed, einsum=einc.einsum):
    rng = np.random.default_rng(seed)
    terms, extents = make_terms(rng)
    output = "".join(
        rng.permutation([x for x in sorted(set("".join(terms))) if rng.random() < 0.6])
    )
    equation, dtype = ",".join(terms) + "->" + output, DTYPES[rng.integers(len(DTYPES))]
    others = [other for other in DTYPES if np.can_cast(other, dtype)]
    operands = []
    for term in terms:
        own = dtype if rng.random() < 0.8 else others[rng.integers(len(others))]
        array = make_array(rng, [extents[label] for label in term], own)
        if term and rng.random() < 0.1:
            array = np.broadcast_to(array[:1], array.shape)
        operands.append(array)
    wide = {"b": bool, "i": np.int64, "u": np.int64, "c": complex}.get(dtype.kind, float)
    expected = np.einsum(equation, *(array.astype(wide) for array in operands))
    options = {"dtype": dtype}
    # Without `out`, one operand that is not summed would give a view, and run no kernel.
    if rng.random() < 0.4 or (len(terms) == 1 and set(terms[0]) == set(output)):
        options["out"] = make_array(rng, np.shape(expected), dtype)
        if dtype.kind != "b":
            options |= {"alpha": int(rng.choice([1, 2, -1])), "beta": int(rng.choice([0, 1, 3]))}
            expected = options["alpha"] * expected + options["beta"] * options["out"].astype(wide)
    actual = np.asarray(einsum(equation, *operands, **options))
    with np.errstate(over="ignore"):
        expected = np.asarray(expected).astype(dtype)
    assert actual.dtype == dtype
    # Sums beyond 2²⁴ are rounded in single precision.
    assert np.array_equal(actual, expected) or (
        wide in (float, complex) and np.allclose(actual.astype(wide), expected.astype(wide), 1e-5)
    ), f"seed {seed}: {equation} with {extents}"
