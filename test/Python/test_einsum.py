"""`einc.einsum` beside `numpy.einsum`."""

import functools
import itertools

import dask.array as da
import einc
import ml_dtypes
import numpy as np
import opt_einsum
import pytest
from guard_pages import guarded

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True, params=["never", "wait"])
def _each_tier(request, policy):
    policy(request.param)


def integers(*shape, dtype=np.float64):
    return rng.integers(0, 4, shape).astype(dtype)


def check(*arguments, **options):
    actual, expected = einc.einsum(*arguments, **options), np.einsum(*arguments, **options)
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)
    return actual


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(3, 4), (4, 5)]),
        ("ba,Ab", [(3, 4), (5, 3)]),
        ("ii", [(4, 4)]),
        ("iji->ji", [(3, 2, 3)]),
        ("...ij, ...jk -> ...ik", [(2, 1, 3, 4), (5, 4, 2)]),
        ("ij,ij->i", [(3, 1), (1, 5)]),
        (",i->i", [(), (3,)]),
        ("ij,jk->ik", [(3, 0), (0, 2)]),
        ("ij,jk->ik", [(0, 3), (3, 2)]),
        ("ab,bc,cd,da->", [(2, 3), (3, 4), (4, 5), (5, 2)]),
    ],
)
def test_equation(equation, shapes):
    check(equation, *(integers(*shape) for shape in shapes))


def test_sublists():
    check(integers(2, 3, 4), [..., 0, 1], integers(4, 5), [1, 30], [30, ..., 0])


@pytest.mark.parametrize(
    "dtypes", ["? ?", "u1 u1", "u1 i1", "u8 u8", "i8 u8", "i2 f4", "f2 f2", "f8 c8", ">f4 <f4"]
)
def test_dtypes(dtypes):
    left, right = dtypes.split()
    check("ij,jk->ik", integers(3, 40, dtype=left), integers(40, 5, dtype=right))


def test_halves_accumulate_in_single_precision():
    for dtype in (np.float16, ml_dtypes.bfloat16):
        ones = np.ones(4096, dtype)
        assert einc.einsum("i,i", ones, ones) == dtype(4096)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[::2, 1::3],
        lambda x: x[::-1, ::-2],
        lambda x: np.broadcast_to(x[-1], (7, 40)),
        lambda x: np.lib.stride_tricks.sliding_window_view(x.ravel(), 9),
    ],
)
def test_reads_views_in_place(view):
    array = view(guarded(integers(40, 40)))
    check("ij,ik->jk", array, array)


def test_misaligned_operand():
    records = np.zeros(9, [("flag", "u1"), ("value", "f8")])
    records["value"] = np.arange(9)
    check("i,j", records["value"], records["value"])


def test_sublists_take_any_number_of_labels():
    labels = [7, *range(10**12, 10**12 + 98), 60]
    shift = np.roll(np.eye(3), 1, 0)
    pairs = [part for pair in itertools.pairwise(labels) for part in (shift, pair)]
    expected = np.linalg.matrix_power(shift, 99) * [1, 2, 3]
    actual = einc.einsum(*pairs, np.arange(1, 4), [60], [7, 60], optimize=("greedy", 99))
    np.testing.assert_array_equal(actual, expected)
    assert einc.einsum(np.ones((2, 3, 4)), [900, 70, 3]).shape == (4, 3, 2)


@pytest.mark.parametrize("equation", ["ii->i", "αα->α"])
@pytest.mark.parametrize("dtype", ["f8", ">f8", "O"])
def test_writes_to_a_diagonal_arrive(equation, dtype):
    x = np.zeros((3, 3), dtype)
    einc.einsum(equation, x)[:] = 1
    np.testing.assert_array_equal(x, np.eye(3))


def test_a_view_is_copied_only_to_meet_an_order_or_to_be_scaled():
    x = integers(3, 4)
    for options in {"order": "C"}, {"order": "c"}, {"alpha": 2}:
        assert not np.shares_memory(einc.einsum("ij->ji", x, **options), x)
    assert np.shares_memory(einc.einsum("ij->ji", x, order="F"), x)
    assert einc.einsum("ij->ji", x[:0]).base is x


def test_other_kinds_of_array_go_to_numpy():
    lazy, masked = da.ones((4, 4), chunks=2), np.ma.masked_equal(np.eye(2), 0)
    assert isinstance(einc.einsum("ij,jk", lazy, np.eye(4)), da.Array)
    assert isinstance(einc.tensordot(lazy, lazy), da.Array)
    assert einc.einsum("ij,ij->ij", masked, masked, optimize=True).count() == 2
    assert einc.transpose(masked).count() == 2

    class Overriding:
        def __array_function__(self, function, types, arguments, options):
            return function

    assert einc.einsum_path("i", Overriding()) is np.einsum_path


def test_a_mapped_file_is_a_plain_array(tmp_path):
    halves = np.memmap(tmp_path / "halves", np.float16, "w+", shape=(4096, 2))
    halves[:] = 1
    assert einc.einsum("ij->j", halves)[0] == 4096


@pytest.mark.parametrize(
    "call", [einc.einsum, einc.einsum_path, functools.partial(einc.einsum, dtype="c16")]
)
def test_an_error_shows_the_equation_and_the_shapes(call):
    with pytest.raises(einc.Error, match=r"one, in einsum 'ij,j' of shapes \(2, 3\), \(4,\)$"):
        call("ij,j", np.ones((2, 3)), np.ones(4))


@pytest.mark.parametrize("order", "CFAK")
def test_order(order):
    x = np.asfortranarray(integers(3, 4))
    actual = check("ij,ij->ij", x, x, order=order)
    assert actual.flags.f_contiguous == (order != "C")
    actual = check("ij,ij->ij", x, x.copy("C"), order=order)
    assert actual.flags.f_contiguous == (order == "F")


def test_out_overlaps_the_far_end_of_a_reversed_operand():
    x = np.arange(300.0)
    expected = x[:99:-1] * 2
    einc.einsum("i,i->i", x[:99:-1], np.full(200, 2.0), out=x[:200][::-1])
    np.testing.assert_array_equal(x[:200][::-1], expected)


def test_halves_are_scaled_before_they_are_rounded_into_an_operand():
    x = np.full((64, 64), 40, np.float16)
    einc.einsum("ij,jk->ik", x, x, out=x, alpha=1 / 64)
    np.testing.assert_array_equal(x, 1600)
    y = np.array([[2048, 1], [0, 0]], np.float16)
    einc.einsum("ij,jk->ik", y, np.ones_like(y), out=y, beta=-1)
    np.testing.assert_array_equal(y[0], [1, 2048])


def test_views_of_one_array_with_other_strides_are_no_gram_matrix():
    x = integers(800, 130)
    check("ik,jk->ij", x[:400], x[::2])


def test_a_gram_matrix_is_added_to_an_unsymmetric_out():
    x, out = integers(400, 130), integers(400, 400)
    expected = x @ x.T + 2 * out
    np.testing.assert_array_equal(einc.einsum("ik,jk->ij", x, x, out=out, beta=2), expected)


def test_a_read_only_out_is_spared():
    out = np.zeros(3)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        einc.einsum("i,i->i", np.ones(3), np.ones(3), out=out)
    assert not out.any()


def test_a_stride_that_is_no_whole_number_of_elements():
    records = np.zeros(5, [("value", "c16"), ("weight", "f8")])
    records["value"], records["weight"] = np.arange(5) + 1j, 7
    check("i,i->i", records["value"], records["value"])


@pytest.mark.parametrize("equation", ["ijk->ijk", "ijk,ijk->kji", "ijk,ljk->lij", "ijk->ki"])
def test_order_k_follows_the_operands(equation):
    operands = [integers(4, 5, 3).transpose(2, 0, 1)] * (equation.count(",") + 1)
    assert check(equation, *operands).strides == np.einsum(equation, *operands).copy("K").strides


def test_a_large_result_owns_its_elements():
    result = einc.einsum("i,j", integers(300), integers(300))
    assert result.flags.owndata and result.ctypes.data % 64 == 0
    result.resize(7)


def test_out_of_high_rank():
    x = integers(*[1] * 38, 2, 3)
    out = np.empty_like(x)
    np.testing.assert_array_equal(einc.einsum("...,...", x, x, out=out), x * x)


def test_alpha_and_beta():
    a, out = integers(5, 5) + 1j, np.full((5, 5), np.nan + 0j)
    einc.einsum("ij,jk", a, a, out=out.T, alpha=2j)
    einc.einsum("ij,jk", a, a, out=out.T, alpha=-1, beta=0.5)
    np.testing.assert_array_equal(out.T, (1j - 1) * (a @ a))
    with pytest.raises(ValueError, match="beta needs"):
        einc.einsum("ij", a, beta=1)
    with pytest.raises(TypeError, match="alpha must be an integer"):
        einc.einsum("i", np.arange(3), alpha=0.5)


def test_out_may_be_an_operand_or_a_view():
    x = integers(30, 30)
    expected = x @ x
    assert einc.einsum("ij,jk->ik", x, x, out=x) is x
    np.testing.assert_array_equal(x, expected)
    wide = np.zeros((30, 60))
    einc.einsum("ij->ji", x, out=wide[:, ::2])
    np.testing.assert_array_equal(wide[:, ::2], expected.T)
    assert not wide[:, 1::2].any()


@pytest.mark.parametrize(
    "optimize", [False, "greedy", ("optimal", 10), ["einsum_path", (1, 2), (0, 1)]]
)
def test_optimize(optimize):
    check("ab,bc,cd", integers(4, 5), integers(5, 6), integers(6, 7), optimize=optimize)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (("ij,jk", np.ones((2, 3)), np.ones((4, 2))), {}),
        (("ii", np.ones((2, 3))), {}),
        (("i->ii", np.ones(2)), {}),
        (("i->j", np.ones(2)), {}),
        (("ij", np.ones(2)), {}),
        (("i,j", np.ones(2)), {}),
        (("i", np.ones(2), np.ones(2)), {}),
        (("\ud800", np.ones(2)), {}),
        (("i$", np.ones((2, 2))), {}),
        ((np.ones(2), [-1]), {}),
        (("i", np.ones(2)), {"out": [0, 0]}),
        (("i", np.ones(2)), {"out": np.ones(3)}),
        (("i,i->i", np.ones(2), np.ones(2)), {"dtype": "f4"}),
        (("i", np.ones(2)), {"order": "X"}),
    ],
)
def test_raises_what_numpy_raises(arguments, options):
    with pytest.raises((TypeError, ValueError)) as expected:
        np.einsum(*arguments, **options)
    with pytest.raises(expected.type):
        einc.einsum(*arguments, **options)


@pytest.mark.parametrize("dtype", [object, np.longdouble])
def test_arithmetic_that_has_no_kernel(dtype):
    with pytest.raises(TypeError, match="no arithmetic"):
        einc.einsum("i,i", np.ones(2, dtype), np.ones(2, dtype))


def test_result_that_cannot_be_allocated():
    ones = np.broadcast_to(1.0, 1 << 24)
    with pytest.raises(MemoryError):
        einc.einsum("i,j", ones, ones)


def test_dlpack():
    class Tensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    x = integers(4, 6)[:, ::2]
    np.testing.assert_array_equal(einc.einsum("ij,ik", Tensor(x), x), x.T @ x)

    class LazilyNegated(Tensor):
        def __array__(self, dtype=None, copy=None):
            return -x

    assert einc.einsum("ij->", LazilyNegated(x)) == -x.sum()


@pytest.mark.parametrize("axes", [0, 1, (1, 0), ([1, -1], [0, 1])])
def test_tensordot(axes):
    a, b = integers(2, 3, 3), integers(3, 3, 4)
    np.testing.assert_array_equal(einc.tensordot(a, b, axes), np.tensordot(a, b, axes), strict=True)


def test_opt_einsum_backend():
    equation, arrays = (
        "ab,bc,cde,ae->da",
        [integers(*s) for s in [(2, 3), (3, 4), (4, 5, 6), (2, 6)]],
    )
    before = einc.count_compilations()
    actual = opt_einsum.contract(equation, *arrays, backend="einc")
    np.testing.assert_array_equal(actual, np.einsum(equation, *arrays))
    assert (einc.count_compilations() > before) == (einc.get_compile_policy() == "wait")


def test_order_a_looks_at_operands_before_their_bytes_are_swapped():
    vector, matrix = np.ones(6, ">f8")[::2], np.ones((3, 4), ">f8")[:, :2].T
    assert np.einsum("i,ji->ij", vector, matrix, order="A").flags.c_contiguous
    assert einc.einsum("i,ji->ij", vector, matrix, order="A").flags.c_contiguous
