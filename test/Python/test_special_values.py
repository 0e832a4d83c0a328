"""Zeros, infinities and rounding, which a kernel must treat as NumPy does."""

import einc
import numpy as np
import pytest
from guard_pages import guarded


def test_any_nonzero_byte_is_true():
    function = einc.compile("""
        func.func @main(%x: i1, %t: tensor<i1>) -> (f32, f32) {
          %e = tensor.extract %t[] : tensor<i1>
          %y = arith.uitofp %x : i1 to f32
          %z = arith.uitofp %e : i1 to f32
          return %y, %z : f32, f32
        }""")
    two = np.array(2, np.uint8).view(bool)
    assert function(two, two) == (1, 1)


@pytest.mark.parametrize("size", ["?", "0"])
@pytest.mark.parametrize(("element", "dtype"), [("f64", "f8"), ("complex<f32>", "c8")])
def test_an_empty_sum_is_zero_beside_infinity(size, element, dtype):
    x, y = f"tensor<2x{element}>", f"tensor<{size}x{element}>"
    function = einc.compile(f"""
        func.func @main(%x: {x}, %y: {y}) -> {x} {{
          %z = ein.einsum "i,j->i" %x, %y : ({x}, {y}) -> {x}
          return %z : {x}
        }}""")
    operands = np.array([np.inf, np.nan], dtype), np.zeros(0, dtype)
    assert function(*operands).tolist() == einc.einsum("i,j->i", *operands).tolist() == [0, 0]
    if size == "?":
        assert function(np.array([1, 2], dtype), np.ones(3, dtype)).tolist() == [3, 6]


def unary(name):
    return f"""
        func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {{
          %y = math.{name} %x : tensor<?xf32>
          return %y : tensor<?xf32>
        }}"""


@pytest.mark.parametrize("name", ["erf", "tanh"])
def test_odd_functions_keep_the_sign_of_zero(name):
    assert np.signbit(einc.compile(unary(name))(np.float32([-0.0, 0]))).tolist() == [True, False]


@pytest.mark.parametrize(("dtype", "element"), [("f4", "f32"), ("f8", "f64")])
def test_the_ends_of_the_exponential(dtype, element):
    limits = np.finfo(dtype)
    least, most = np.log(limits.smallest_subnormal), np.log(limits.max)
    ends = [np.linspace(end - 1, end + 1, 32) for end in (least, most)]
    x = np.concatenate([*ends, [least + 5, -1e4, limits.min, -np.inf, np.inf, np.nan]]).astype(
        dtype
    )
    with np.errstate(over="ignore"):
        expected = np.exp(x.astype(np.longdouble)).astype(dtype)
    actual = einc.compile(unary("exp").replace("f32", element))(x)
    np.testing.assert_allclose(actual, expected, 2 * limits.eps)


@pytest.mark.links
def test_polynomials_need_no_fused_multiply_add(tools, tmp_path):
    (tmp_path / "exp.mlir").write_text(unary("exp"))
    assert "fma" not in tools.shell("einc compile exp.mlir --cpu x86-64-v2 -o exp.o; nm -u exp.o")
    x = np.linspace(-80, 80, 999, dtype="f4")
    np.testing.assert_allclose(einc.compile(unary("exp"), cpu="x86-64-v2")(x), np.exp(x), 1e-6)


@pytest.mark.parametrize("name", ["never", "wait"])
def test_a_long_sum_keeps_its_digits(policy, threads, name):
    policy(name), threads(1)
    x = np.full(60_000_000, 0.1, np.float32)[::2]
    assert einc.einsum("i->", x) == pytest.approx(x.size * float(x[0]), rel=1e-5)


@pytest.mark.parametrize("shape", [(100_003,), (3, 20_001), (2, 700, 130), (2, 5, 9000)])
def test_long_rows_keep_their_digits(policy, threads, shape):
    policy("never"), threads(1)
    # The last column is cut off, so that the axes cannot merge.
    x = guarded(np.full(shape, 0.1, np.float32))[..., :-1]
    axes = (0,) if x.ndim == 1 else tuple(range(1, x.ndim))
    sums, squares = einc.jit(lambda x: (x.sum(axes), (x * x).sum(axes)))(x)
    np.testing.assert_allclose(sums, x.sum(axes, float), 3e-6)
    np.testing.assert_allclose(squares, (x * x).sum(axes, float), 3e-6)
    np.testing.assert_allclose(einc.einsum("...i->...", x), x.sum(-1, float), 3e-6)


@pytest.mark.parametrize("dtype", ["f4", "c16", "i2"])
@pytest.mark.parametrize(
    ("equation", "shape"),
    [
        ("ki,kj->ij", (130, 601)),
        ("bik,bjk->jbi", (2, 400, 128)),
        ("iak,jbk->ibja", (61, 7, 129)),
        ("ik,kj->ij", (400, 400)),
    ],
)
def test_the_product_of_an_array_with_itself(policy, equation, shape, dtype):
    policy("never")
    x = guarded(np.random.default_rng(0).integers(-2, 3, shape).astype(dtype))[::-1]
    expected = einc.einsum(equation, x, x.copy(), alpha=2)
    np.testing.assert_array_equal(einc.einsum(equation, x, x, alpha=2), expected)
