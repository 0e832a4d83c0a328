"""`einc.jit` on the functions of NumPy and of Einc that random programs do not reach."""

import warnings

import einc
import numpy as np
import pytest
from jit_checks import check, ramp
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.meshgrid(x[0], np.arange(2.0), x[1]),
        lambda x: (np.average(x), np.average(x, 0, [1, 2]), np.linalg.multi_dot([x, x.T, x])),
        lambda x: (np.sinc(x / 4), np.logaddexp.reduce(x * 300, 1), np.logaddexp.reduce(x[0])),
        lambda x: np.broadcast_arrays(x, np.ones((2, 1, 1))),
        lambda x: (np.polyval([1, 2], x), np.angle(x - 2), np.append(x, 1), np.atleast_3d(x[0])),
        lambda x: (np.fliplr(x), np.flipud(x), np.diff(x, prepend=1), np.nanmin(x), np.nanprod(x)),
        lambda x: (x.view(np.int64), np.round(x * 1.25, 1), np.full_like(x, 2.5, np.float32)),
        lambda x: (np.linalg.norm(x, np.inf), np.linalg.norm(x, -1), np.add.accumulate(x, 1)),
        lambda x: (x.astype(np.uint64) > x.astype(np.int64) - 2, x.astype(np.int8) < 1000),
        lambda x: (einc.einsum("ij,kj", x, x), einc.tensordot(x, x), np.einsum(x, [0, 1], [1])),
    ],
)
def test_functions_that_random_ones_lack(function):
    for ours, theirs in zip(einc.jit(function)(ramp(2, 3)), function(ramp(2, 3)), strict=True):
        assert type(ours) is type(theirs)
        assert_allclose(ours, theirs, 1e-14, 1e-15, strict=True)


def assert_agrees(function, *arguments):
    """Compares values, types, and what is shared with the first argument."""
    compiled = einc.jit(function)
    for _ in range(2):
        ours, theirs = [x.copy("K") for x in arguments], [x.copy("K") for x in arguments]
        with warnings.catch_warnings(action="ignore"):
            pairs = list(zip(compiled(*ours), function(*theirs), strict=True))
        for place, (a, b) in enumerate([*pairs, (ours[0], theirs[0])]):
            assert type(a) is type(b), place
            assert np.shares_memory(a, ours[0]) == np.shares_memory(b, theirs[0]), place
            tolerance = 8 * np.finfo(b.dtype).eps if b.dtype.kind in "fc" else 0
            assert_allclose(a, b, tolerance, tolerance, err_msg=str(place), strict=True)


@pytest.mark.parametrize("dtype", "fhD")
def test_statistics_and_differences(dtype):
    def function(x, t):
        return [
            *np.gradient(x),
            *np.gradient(x, 0.5, t, edge_order=2),
            np.gradient(x, np.arange(4), axis=1),
            np.trapezoid(x, t),
            np.trapezoid(x, dx=0.5, axis=0),
            np.cov(x),
            np.cov(x[0], t, bias=True),
            np.cov(x, rowvar=False, ddof=2),
            np.cov(x[0]),
            np.select([x.real > 7, x.real > 2], [x, 2], -1),
        ]

    assert_agrees(function, (ramp(3, 4) ** 2 % 11).astype(dtype), np.array([0, 1, 3, 7], "B"))


def test_statistics_skip_nan():
    def function(x):
        spreads = np.nanvar(x), np.nanvar(x, 0, ddof=1), np.nanstd(x * 1j, 1, keepdims=True)
        return *spreads, np.nanargmax(x, 1), np.nanargmin(x)

    assert_agrees(
        function, np.array([[1, np.nan, np.nan], [np.nan, np.nan, 2], [5, np.nan, 3]], "f")
    )


@pytest.mark.parametrize("dtype", "efd")
def test_parts_of_floats_are_exact(dtype):
    limits = np.finfo(dtype)
    x = np.array([0, -0.0, -2, 1.3, -2.7, limits.max, limits.smallest_subnormal, -np.inf], dtype)
    powers = np.array([-(1 << 31), -2098, -1074, -1023, -149, -24, 0, 3, 1024, 2097, 1 << 30])

    def function(x, powers):
        return *np.modf(x), np.ldexp(x[:, None], powers), np.ldexp(x, -3)

    with np.errstate(all="ignore"):
        for ours, theirs in zip(einc.jit(function)(x, powers), function(x, powers), strict=True):
            assert_array_equal(ours.view(f"u{x.itemsize}"), theirs.view(f"u{x.itemsize}"))


@pytest.mark.parametrize("dtype", "fbl?")
def test_pads_that_compute(dtype):
    def function(x):
        widths = (3, 7), (6, 0)
        return [
            *(np.pad(x, widths, mode) for mode in ("mean", "maximum", "linear_ramp")),
            np.pad(x, 1, "minimum", stat_length=(2, 9)),
            np.pad(x + 1, widths, "linear_ramp", end_values=(-1, 30)),
            np.pad(x[:0], ((0, 0), (1, 1)), "mean"),
        ]

    assert_agrees(function, (ramp(3, 40) ** 2 % 23).astype(dtype))


@pytest.mark.parametrize(("old", "new"), ["Dd", "fF", "DF", "dF", "Fl", "lB", "Bi", "he", "De"])
def test_views_of_another_item_size(old, new):
    def function(x):
        view = x[::-1].view(new)
        view[0, 1:] = view[1, :-1]
        return view, view.copy().view(old), (x[:, ::-1].copy()).view(new)[1:]

    assert_agrees(function, (ramp(3, 4) * (1 - 2j) if old in "FD" else ramp(3, 4)).astype(old))


@pytest.mark.parametrize("order", "CF")
def test_flat(order):
    def function(x, places):
        before = x.flat[1:7:2], x.flat[-1], x.flat[places], x.flat == 3, *x[0].flat
        x.flat[::5] += 2
        x.flat[places] = [7, 8, 9]
        x.T.flat[1] = 0.5
        x[2].flat = places[0]
        x.flat[x.flat > 8] = -1
        return before

    assert_agrees(function, ramp(3, 4).copy(order), np.array([[1, 2], [-1, 6]]))


def test_eincs_own_functions():
    from einc import einops

    def function(x):
        return [
            einc.contiguous(x),
            einc.contiguous(x.T),
            einc.contiguous(x.sum()),
            einc.einsum("ij,kj", x, x, order="F"),
            einc.einsum("ij->ji", x),
            einops.rearrange(x, "a (b c) -> c a b", b=2),
            einops.rearrange([x, x], "n a b -> (a n) b"),
            einops.repeat(x, "a b -> (a n) b", n=2),
            einops.reduce(x, "a (b c) -> b a", "max", b=2),
            einops.einsum(np.ones(4), x, "b, a b -> a"),
            einops.einsum(x, x[0, :2], "a (b c), c -> (b a)"),
            einops.einsum(x, "a b -> a a"),
        ]

    assert_agrees(function, ramp(3, 4))


def test_square_roots_of_negative_infinity():
    def function(x, power):
        with np.errstate(invalid="ignore"):
            return x**power, np.float_power(x, 0.5)

    check(function, lambda: [np.array([-np.inf, 4]), 0.5])


def test_no_integers_may_have_a_negative_power():
    check(lambda x: (x**-1, np.power(x, -1)), lambda: [ramp(0, 2, dtype=np.int32)])


def test_only_selected_exponents_must_not_be_negative():
    def function(x, exponents, least):
        return np.power(x, exponents, where=exponents >= least, out=np.zeros_like(x))

    x, exponents = np.int8([[2, 3, 4], [5, 6, 7]]), np.int8([2, -1, 1])
    for given in (exponents, np.int64(-1), np.array(-1), 3):
        check(function, lambda given=given: [x, given, 0])
    check(lambda x: np.power(x, [2, -1, 1], where=[True, False, True], out=x), lambda: [x.copy()])
    with pytest.raises(ValueError, match="negative integer powers"):
        einc.jit(function)(x, exponents, -1)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize(
    ("dtype", "value"),
    [("i4", 2.5 + 1j), ("i1", 300), ("u1", -1), ("c8", 2 + 1j), ("f4", [1, 2]), ("f8", 2**70)],
)
def test_a_part_takes_any_number_by_a_cast(dtype, value):
    def assign(x):
        x.real = value

    check(assign, lambda: [ramp(3, 2, dtype=dtype)])


@pytest.mark.parametrize("dtype", "FD")
def test_reciprocal_of_complex_zero(dtype):
    """It has no infinite part, though a quotient by zero has."""

    def function(z):
        return [abs(np.reciprocal(z)), abs(z**-1), abs(1 / z)]

    assert_agrees(function, np.array([0, complex(-0.0, 0), 2j, 1e-30], dtype))


def test_a_part_takes_a_computed_scalar():
    def assign(x):
        x.real = x.mean()

    check(assign, lambda: [ramp(3, 2)])
