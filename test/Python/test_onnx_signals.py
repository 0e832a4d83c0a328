"""Fourier transforms against NumPy, and the distributions of random operators."""

import pickle

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

rng = np.random.default_rng(0)


def compile_graph(graph, **initializers):
    return einc.compile(parse(graph, **initializers).SerializeToString(), specialize=False)


def to_complex(x):
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


# These take one product, two, three, and a convolution.
@pytest.mark.parametrize(("length", "parts"), [(1, 1), (400, 1), (8192, 2), (67, 2)])
def test_transform_of_a_static_length(length, parts):
    function = compile_graph(f"(float[N, {length}, {parts}] x) => (float[] y) {{ y = DFT(x) }}")
    x = rng.standard_normal((3, length, parts), "f4")
    expected = np.fft.fft(to_complex(x.astype("f8")))
    np.testing.assert_allclose(to_complex(function(x)), expected, atol=3e-6 * length**0.5)


def test_transform_of_any_length_and_axis():
    function = compile_graph(
        "(double[A, B, 2] x, int64 axis) => (double[] y) { y = DFT<inverse = 1>(x, , axis) }"
    )
    # A quadratic method would take minutes for the last.
    for shape, axis in [((1, 1), 0), ((5, 12), 0), ((5, 12), -2), ((1, 100_003), 1)]:
        x = rng.standard_normal((*shape, 2))
        expected = np.fft.ifft(to_complex(x), axis=axis % 3)
        np.testing.assert_allclose(to_complex(function(x, axis)), expected, atol=1e-12)
    with pytest.raises(einc.Error, match="axis -1 is no axis of a signal of rank 3"):
        function(x, -1)


@pytest.mark.parametrize("length", [5, 8, 13])
def test_real_inverse(length):
    function = compile_graph(
        "(float[2, 5, 2] x) => (float[] y) { y = DFT<inverse = 1, onesided = 1>(x, length) }",
        length=np.int64(length),
    )
    x = rng.standard_normal((2, 5, 2), "f4")
    np.testing.assert_allclose(function(x)[..., 0], np.fft.irfft(to_complex(x), length), atol=1e-5)


def test_spectrogram():
    function = compile_graph(
        """(float[B, T] x) => (float[] y) <int64 step = {160}, int64 size = {400}>
        { window = HannWindow(size)  y = STFT(x, step, window, size) }"""
    )
    x = rng.standard_normal((2, 2000), "f4")
    frames = np.lib.stride_tricks.sliding_window_view(x, 400, 1)[:, ::160]
    expected = np.fft.rfft(frames * np.hanning(401)[:-1])
    np.testing.assert_allclose(to_complex(function(x)), expected, atol=1e-4)
    with pytest.raises(einc.Error, match="a frame of 400 does not fit a signal of 399"):
        function(x[:, :399])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("DFT(x)", "the last axis must have extent 1 or 2, but has 3"),
        ("DFT(x, zero)", "the length must be positive, but is 0"),
        ("DFT(x, pair)", "input 1 must be one integer"),
        ("STFT(x, zero)", "the step must be positive, but is 0"),
        ("STFT(x, two, window, two)", "the window has 1 elements, but a frame has 2"),
        ("RandomNormal()", "attribute 'shape' is missing"),
        ("RandomUniformLike(two)", "the result must have a floating-point type"),
        ("Multinomial<dtype = 1>(x)", "the result must be int32 or int64"),
        ("Multinomial<sample_size = 0>(x)", "'sample_size' must be positive"),
    ],
)
def test_invalid_node(node, message):
    constants = "int64 zero = {0}, int64 two = {2}, int64[2] pair = {1, 2}, float[1] window = {1}"
    with pytest.raises(einc.Error, match=message):
        compile_graph(f"(float[1, 4, 3] x) => (float[] y) <{constants}> {{ y = {node} }}")


def test_distributions():
    function = compile_graph(
        """(float[N] p, float[1, 4] logits) => (float[] a, double[] b, bool[] c, int32[] d) {
          a = RandomNormalLike<mean = 3.0, scale = 2.0, seed = 1.0>(p)
          b = RandomUniform<shape = [200, 200], low = -1.0, high = 3.0, dtype = 11, seed = 2.0>()
          c = Bernoulli<dtype = 9, seed = 3.0>(p)
          d = Multinomial<sample_size = 40000, seed = 4.0>(logits)
        }"""
    )
    logits = np.float32([[0, -np.inf, np.log(3), np.log(4)]]) + 50
    normal, uniform, coins, classes = function(np.full(40000, 0.2, "f4"), logits)
    quantiles = np.quantile(normal, [0.0228, 0.1587, 0.5, 0.8413, 0.9772])
    np.testing.assert_allclose(quantiles, [-1, 1, 3, 5, 7], atol=0.1)
    assert abs(np.corrcoef(normal[1:], normal[:-1])[0, 1]) < 0.02
    assert -1 <= uniform.min() < -0.99 and 2.99 < uniform.max() < 3
    assert len(np.unique(uniform)) == uniform.size
    assert abs(uniform.mean() - 1) < 0.03 and abs(coins.mean() - 0.2) < 0.01
    np.testing.assert_allclose(np.bincount(classes[0]), [5000, 0, 15000, 20000], rtol=0.05)


NOISE = """() => (float[] seeded, float[] same, float[] first, float[] second) {
  seeded = RandomNormal<shape = [8192], seed = 7.0>()
  same = RandomNormal<shape = [8192], seed = 7.0>()
  first = RandomNormal<shape = [8192]>()
  second = RandomNormal<shape = [8192]>()
}"""


def differ(a, b):
    return abs(np.corrcoef(a, b)[0, 1]) < 0.1


def test_successive_calls(tools, threads):
    function = compile_graph(NOISE)
    assert function.argument_names == ()
    calls = [function(), function()]
    threads(3)
    anew = pickle.loads(pickle.dumps(function))
    for (seeded, same, first, second), again in zip(calls, [anew(), anew()], strict=True):
        np.testing.assert_allclose([same, again[0]], [seeded, seeded], atol=1e-5)
        assert differ(first, second) and differ(first, again[2])
    assert all(map(differ, *calls))
    np.testing.assert_array_equal(*(function(einc_random_state=(5, 6)) for _ in range(2)))

    onnx.save(parse(NOISE), tools.folder / "model.onnx")
    np.testing.assert_allclose(
        tools.run(tools.folder / "model.onnx", results=4)[0], calls[0][0], atol=1e-5
    )


def test_a_window_longer_than_the_signal_is_named_as_the_cause():
    """The number of frames would be negative, which later checks notice too."""
    function = compile_graph(
        "(float[B, N] x, int64 step, float[W] w) => (float[] y) { y = STFT(x, step, w) }"
    )
    with pytest.raises(einc.Error, match="a frame of 7 does not fit a signal of 5"):
        function(np.ones((2, 5), "f4"), 1, np.ones(7, "f4"))


def test_no_draw_rounds_to_the_upper_bound():
    draws = compile_graph(
        "() => (float16[] u) { u = RandomUniform<dtype = 10, shape = [200000], seed = 1.0>() }"
    )()
    assert draws.min() >= 0 and 0.99 < draws.max() < 1


def test_each_iteration_draws_anew():
    function = compile_graph(
        """(int64 count) => (float[] y) {
          y = Loop<body = body (int64 index, bool goes) => (bool still, float[3] noise) {
            still = Identity(goes)
            noise = RandomUniform<shape = [3], seed = 1.0>()
          }>(count, "")
        }"""
    )
    assert len(np.unique(function(4))) == 12


def test_extent_that_depends_on_a_draw():
    function = compile_graph(
        """(float[N] p) => (bool[] coins, int64[] heads)
        { coins = Bernoulli<dtype = 9>(p)  heads = NonZero(coins) }"""
    )
    for _ in range(3):
        coins, heads = function(np.full(100, 0.5, "f4"))
        np.testing.assert_array_equal(heads, np.nonzero(coins))
