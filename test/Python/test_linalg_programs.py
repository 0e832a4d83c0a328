"""Hand-written `linalg` ops that look fusible, and are not."""

import einc
import numpy as np
import pytest


def cross_sums(matrix):
    return matrix.sum(0) + matrix.sum(1)


CASES = {
    "two-accumulations": ([(4, 4), (4, 4)], lambda a, b: a @ b + b @ a),
    "producer-reads-outs": ([(4, 4), (4, 4)], lambda a, b: (a - b) @ a),
    "partial-fill": ([(4, 8)], lambda a: np.pad(a.sum(1, keepdims=True), ((0, 0), (0, 2)))),
    "epilogue-overwrites-table": ([(200000,), (200000, 8)], lambda x, a: -x[::-1] * a.sum(1) - x),
    "epilogue-gathers-sums": ([(1000, 8)], lambda a: a.sum(1) - a.sum(1)[::-1]),
    "epilogue-in-place": ([(1000, 8), (1000,)], lambda a, x: x - np.abs(a.sum(1))),
    "two-results-between-sums": (
        [(512, 512)],
        lambda a: cross_sums((a - a.sum(1)[:, None]) * -a.T),
    ),
    "squeezed-slice": ([(4, 2, 6)], lambda a: a[1:, 1, 1:5].T.reshape(2, 2, 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_program(root, name):
    shapes, reference = CASES[name]
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-2, 3, shape).astype("f4") for shape in shapes]
    expected = reference(*arrays)
    out = np.full_like(expected, 77, order="C")
    einc.compile(root / f"test/Python/Inputs/{name}.mlir")(*arrays, out=out)
    np.testing.assert_array_equal(out, expected)
