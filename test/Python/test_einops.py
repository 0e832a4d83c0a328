"""`einc.einops` on arrays, on both tiers, against reshapes and reductions in NumPy."""

import einc
import numpy as np
import pytest
from einc.einops import EinopsError, einsum, rearrange, reduce, repeat

X = np.random.default_rng(0).integers(-3, 4, (2, 12, 70))


@pytest.fixture(autouse=True, params=["never", "wait"])
def _tier(request, policy):
    policy(request.param)


@pytest.fixture(autouse=True)
def _without_einops(monkeypatch):
    """test_random_torch.py compares with einops. These tests need none, and get Einc's errors."""
    monkeypatch.setattr(einc._patterns, "einops_reduce", None)


def check(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_rearrange():
    expected = X.reshape(2, 3, 4, 70).transpose(2, 3, 0, 1).reshape(4, 140, 1, 3)
    check(rearrange(X, "b (h w) höhe -> w (höhe b) () h", h=3), expected)
    check(rearrange(list(X), "b ... -> (...) b"), X.reshape(2, -1).T)
    check(rearrange(tensor=X, pattern="a b c -> c b a"), X.T)


def test_write_arrives_through_a_view():
    x = np.zeros((4, 6))
    rearrange(x, "a (b c) -> c a b", c=2)[1, 0, 0] = 1
    rearrange(x[:, ::2], "a b -> (a b)")[3] = 2
    einsum(x[:, :4], "i i -> i")[3] = 3
    assert (x[0, 1], x[1, 0], x[3, 3]) == (1, 2, 3)
    assert not np.shares_memory(rearrange(x, "a b -> (b a)"), x)
    assert not np.shares_memory(repeat(x, "a b -> a b r", r=1), x)


@pytest.mark.parametrize(
    "dtype", ["?", "f2", ">f4", "c8", "c16", "U1", "U3", "M8[D]", "O", "i1,i1"]
)
def test_copies_take_any_type(dtype):
    x = X.astype(dtype)
    check(rearrange(x, "a b c -> (c a) b"), x.transpose(2, 0, 1).reshape(140, 12))
    check(repeat(x, "a b c -> a (b 2) c"), x.repeat(2, 1))
    assert einc.contiguous(x) is x
    assert einc.contiguous(x[::-1].T).flags.c_contiguous
    check(einc.contiguous(x[::-1].T), x[::-1].T)


def test_copies_keep_bits():
    bits = np.array([[0x7F800001, 0x80000000], [1, 0xFFC12345]], "u4")
    check(rearrange(bits.view("f4"), "a b -> (b a)").view("u4"), bits.T.ravel())


def test_misaligned_array():
    x = np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)
    check(reduce(x, "a b c -> c", "sum"), X.sum((0, 1)))


def test_mask_is_kept():
    x = np.ma.masked_equal([[1.0, 3.0, -9.0], [2.0, 4.0, 6.0]], -9.0)
    assert reduce(x, "a b -> a", "mean").tolist() == [2, 4]
    assert rearrange(x, "a b -> (b a)").tolist() == [1, 2, 3, 4, None, 6]
    assert einc.contiguous(x.T).tolist() == [[1, 2], [3, 4], [None, 6]]


def test_repeat():
    check(repeat(X, "a b c -> (r a) (b 2) c", r=3), np.tile(X.repeat(2, 1), (3, 1, 1)))


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("reduction", ["sum", "max", "min", "prod", "any", "all"])
def test_reduce(dtype, reduction):
    x = X.astype(dtype)
    expected = getattr(x.reshape(2, 6, 2, 35, 2), reduction)((2, 4)).transpose(2, 0, 1)
    check(reduce(x, "b (h 2) (w 2) -> w b h", reduction), expected)


@pytest.mark.parametrize("reduction", ["max", "min"])
def test_long_reduction_keeps_nan(reduction):
    x = np.random.default_rng(0).standard_normal((3, 3_000_001), "f4")
    x[1, 1_500_000] = np.nan
    check(reduce(x, "a b -> a", reduction), getattr(x, reduction)(1))
    check(reduce(x, "a b -> b", reduction), getattr(x, reduction)(0))


def test_other_reductions():
    np.testing.assert_allclose(
        reduce(X / 7, "a (b 4) c -> b", "mean"), (X / 7).reshape(2, 3, -1).mean((0, 2))
    )
    check(reduce(X, "a b c -> c a", np.median), np.median(X, 1).T)
    check(reduce(X + 1j, "a b c -> b c", "prod"), (X + 1j).prod(0))
    check(reduce(X[:, :0], "a b c -> a", "prod"), np.ones(2, int))


def test_einsum():
    q = X.reshape(2, 12, 7, 10)
    check(
        einsum(X, X, "b s (h d), b t (h d) -> (b h) s t", h=7),
        np.einsum("bshd,bthd->bhst", q, q).reshape(14, 12, 12),
    )
    check(einsum(X[0, 0], "i -> i i"), np.diag(X[0, 0]))
    check(einsum(X[0], "i j -> (r i) r", r=2), np.kron(np.eye(2, dtype=int), X[0].sum(1)).T)
    check(einsum(X[0], "i j -> (r i)", r=2), np.tile(X[0].sum(1), 2))
    check(einsum(X[0, :, :1], X[1], "i j, i j -> j"), (X[0, :, :1] * X[1]).sum(0))


@pytest.mark.parametrize(
    ("function", "pattern", "sizes", "message"),
    [
        (rearrange, "a b -> b a", {}, "operand 0 has rank 3"),
        (rearrange, "a (b c) d -> a b c d", {}, r"'b' \(column 4\) needs a size"),
        (rearrange, "a (b c) d -> a b c d", {"c": 5}, "extent 12, which does not divide by 5"),
        (rearrange, "a b c -> a b c", {"a": 3}, "has extent 2, not 3"),
        (rearrange, "a b c -> a b c", {"z": 3}, "size for 'z'"),
        (rearrange, "... -> ...", {".1": 3}, "size for '.1', which the pattern does not"),
        (rearrange, "a b c -> a b c" + " ()" * 62, {}, "a term is over the limit of rank 64"),
        (rearrange, "a b c -> a b", {}, "'c' is only on the left"),
        (rearrange, "a b c -> a b c 2", {}, "'2' is only on the right"),
        (rearrange, "a b c -> a a b c", {}, "'a' occurs twice"),
        (rearrange, "a b (c -> a", {}, r"or '\)' at column 8"),
        (rearrange, "(...) -> ...", {}, "group cannot hold"),
        (rearrange, "a " * 40_000 + "->", {}, "over the limit of 65536 bytes"),
        (repeat, "a b c -> a b c r", {"r": -1}, "size of 'r' .* is -1"),
        (repeat, "a b c -> a b c r", {"r": 2**62}, "over the limit of int64"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_error(function, pattern, sizes, message):
    with pytest.raises(EinopsError, match=message):
        function(X, pattern, **sizes)
