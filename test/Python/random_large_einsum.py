"""Seeded einsums with enough work for many threads: large products, and sliced networks."""

import math

import einc
import numpy as np
from random_einsum import make_array
from test_kernels import draw_product


def draw_network(rng):
    """A ring of matrices, of which any may have a label that the result keeps."""
    ring = "abcdef"[: rng.integers(3, 7)]
    extents = {label: int(rng.integers(20, 70)) for label in ring}
    terms = [label + following for label, following in zip(ring, ring[1:] + "a", strict=True)]
    kept = "xy"[: rng.integers(3)]
    for label in kept:
        extents[label] = int(rng.integers(2, 12))
        terms[rng.integers(len(terms))] += label
    return [*terms, kept], extents


def check_large_einsum(seed):
    rng = np.random.default_rng([seed, 128])
    terms, extents = (draw_network if seed % 2 else draw_product)(rng)
    equation = ",".join(terms[:-1]) + "->" + terms[-1]
    # These types hold each sum exactly, or wrap as the reference does.
    dtype = np.dtype(rng.choice(list("dDih" if seed % 2 else "ffdFeih")))
    *operands, out = (make_array(rng, [extents[x] for x in term], dtype) for term in terms)
    wide = complex if dtype.kind == "c" else float
    expected = np.einsum(equation, *(x.astype(wide) for x in operands), optimize=True)
    alpha, beta = int(rng.choice([1, 2])), int(rng.choice([0, 3]))
    expected = np.asarray(alpha * expected + beta * out.astype(wide))
    limit = rng.choice([300, 1500, 2**40])
    limit = max(int(limit), math.prod(out.shape))
    einc.einsum(equation, *operands, out=out, alpha=alpha, beta=beta, optimize=("greedy", limit))
    expected = (expected.astype(np.int64) if dtype.kind == "i" else expected).astype(dtype)
    np.testing.assert_array_equal(out, expected, f"seed {seed}: {equation} with {extents}")
