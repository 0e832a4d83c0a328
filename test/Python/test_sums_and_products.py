"""What the rewrites of sums and products store, and how they treat special values."""

import einc
import numpy as np
import pytest

RNG = np.random.default_rng(0)


def draw(*shapes):
    return [RNG.integers(1, 4, shape).astype(np.float32) for shape in shapes]


def count_workspace_bytes(tools, function, arrays):
    (tools.folder / "case.mlir").write_text(einc.jit(function).mlir(*arrays))
    return tools.explain_workspace("case.mlir --threads=1")


def add_four(a, b):
    return 2 * (a[0] @ b[0]) - (a[1] @ b[1]).T + a[2] @ b[2] - 0.5 * (b[3].T @ a[3].T)


def add_reshaped(a, b):
    turned = (a[0] @ b[0]).reshape(-1, 40, 30).transpose(0, 2, 1)
    return turned + (a[1] @ b[1]).reshape(-1, 30, 40) - (a[2] @ b[2]).reshape(-1, 30, 40)


@pytest.mark.parametrize("function", [add_four, add_reshaped])
def test_a_sum_of_products_accumulates_in_its_result(tools, function):
    arrays = draw((4, 1200, 64), (4, 64, 1200))
    expected = function(*arrays)
    assert count_workspace_bytes(tools, function, arrays) < expected.nbytes / 4
    np.testing.assert_array_equal(einc.jit(function)(*arrays), expected)


@pytest.mark.parametrize("scale, size", [(10**10, 1e30), (1e10, 1e30), (1e-25, 1e-25)])
def test_a_scale_cannot_take_a_factor_out_of_range(scale, size):
    x, a, b = draw((64, 64), (64, 64), (64, 64))
    x, a, b = x / np.float32(size), a * np.float32(size), b * np.float32(size)

    def function(x, a, b):
        return scale * (x @ a) + scale * (x @ b)

    np.testing.assert_allclose(einc.jit(function)(x, a, b), function(x, a, b), 1e-5)


@pytest.mark.parametrize("dtype", "fdF")
@pytest.mark.parametrize("function", [lambda p, q: 3 * p - q, lambda p, q: p + q])
def test_a_sum_of_factors_cannot_overflow(dtype, function):
    def combine(x, a, b):
        return function(x @ a, x @ b)

    x, a, b = (array.astype(dtype) for array in draw(*[(80, 80)] * 3))
    x /= 2**20
    compiled = einc.jit(combine)
    np.testing.assert_array_equal(compiled(x, a, b), combine(x, a, b))
    a[3, 5] = b[3, 5] = 0.75 * np.finfo(dtype).max
    np.testing.assert_allclose(compiled(x, a, b), combine(x, a, b), 1e-6)


@pytest.mark.parametrize("scale", [lambda p: 2 * p, lambda p: p / 32])
def test_subnormal_factors_keep_their_digits(scale):
    def combine(x, a, b):
        return scale(x @ a) + scale(x @ b)

    x, a, b = draw(*[(80, 80)] * 3)
    least = np.finfo(np.float32).smallest_subnormal
    arrays = x * 2**100, a * least, b * least
    np.testing.assert_array_equal(einc.jit(combine)(*arrays), combine(*arrays))


@pytest.mark.parametrize("fault", [np.nan, 3e38])
def test_a_fault_in_one_column_leaves_the_others_exact(fault):
    def combine(x, a, b):
        return 2 * (x @ a) - x @ b

    x, a, b = draw(*[(80, 80)] * 3)
    least = np.finfo(np.float32).smallest_subnormal
    x, a, b = x * 2**60, a * least, b * least
    a[0, 0] = b[0, 0] = fault
    with np.errstate(all="ignore"):
        expected = combine(x, a, b)
    np.testing.assert_array_equal(einc.jit(combine)(x, a, b)[:, 1:], expected[:, 1:])


def test_products_in_a_semiring_keep_their_shared_factor():
    source = """!M = tensor<64x64xf32>
    func.func @main(%x: !M, %a: !M, %b: !M) -> !M {
      %p = ein.einsum max_plus "ik,kj->ij" %x, %a : (!M, !M) -> !M
      %q = ein.einsum max_plus "ik,kj->ij" %x, %b : (!M, !M) -> !M
      %y = arith.addf %p, %q : !M
      return %y : !M
    }"""
    x, a, b = draw(*[(64, 64)] * 3)
    expected = (x[:, :, None] + a).max(1) + (x[:, :, None] + b).max(1)
    np.testing.assert_array_equal(einc.compile(source)(x, a, b), expected)


def test_a_scaled_factor_is_not_stored(tools):
    arrays = draw((4000, 100), (50, 100))
    assert count_workspace_bytes(tools, lambda x, y: 2 * x @ y.T, arrays) < arrays[0].nbytes / 4


def test_special_values_reach_only_their_own_results():
    def compute(a, b, c):
        return (
            (a[:, None] * b * c[0]).sum(-1),
            (a[:, :, None] + b).min(1),
            2 * (a @ b) + a @ c.T,
            np.pad(a[:, :30], [(0, 0), (0, 18)]) - np.pad(b[:, :30], [(0, 0), (18, 0)]),
        )

    a, b, c = draw(*[(48, 48)] * 3)
    a[3, 20], a[47, 0], b[5, 2] = np.inf, np.nan, np.inf
    with np.errstate(invalid="ignore"):
        for result, expected in zip(einc.jit(compute)(a, b, c), compute(a, b, c), strict=True):
            np.testing.assert_array_equal(result, expected)


def test_distances_of_near_points_keep_their_digits():
    def measure(x, y):
        return ((x[:, None] - y) ** 2).sum(-1)

    x, y = (array + 1e6 for array in draw((200, 16), (100, 16)))
    np.testing.assert_array_equal(einc.jit(measure)(x, y), measure(x, y))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, b, u, v: x @ a + x @ b + (u - v),
        lambda x, a, b, u, v: (u - v) - (x @ a - (2 * (x @ b) - (v - u))),
        lambda x, a, b, u, v: np.pad(u[1:], [(0, 1), (0, 0)]) - v + np.pad(a[1:], [(1, 0), (0, 0)]),
        lambda x, a, b, u, v: (
            np.pad(a[9:], [(0, 9), (0, 0)]) - (np.pad(u[9:], [(9, 0), (0, 0)]) - v)
        ),
    ],
)
def test_large_terms_cancel_where_they_are_written(function):
    arrays = draw(*[(64, 64)] * 3) + [np.full((64, 64), 2.0**40, np.float32)] * 2
    np.testing.assert_array_equal(einc.jit(function)(*arrays), function(*arrays))
