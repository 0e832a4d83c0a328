"""Winograd's transform and the choice of layouts, for each front end."""

import random

import einc
import numpy as np
import onnx
import pytest
from conftest import CPUS
from onnx_models import parse

# With wider vectors, the cost model would leave some of these layers as they are.
CPU = CPUS[-1]


def convolve(x, w, pad=1):
    """The exact result, with channels first. No product but a result's own enters it."""
    x = np.pad(x.astype("f8"), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))
    return np.einsum("nchwij,kcij->nkhw", windows, w.astype("f8"))


def assert_close(actual, expected):
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * largest)


def draw(*shapes, seed=0):
    numbers = np.random.default_rng(seed)
    return [numbers.standard_normal(shape, "f4") for shape in shapes]


def spell(shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def spell_constant(array):
    return f'dense<"0x{array.tobytes().hex()}">'


def save_layer(tools, w, shape=None, pad=1):
    shape = shape or f"n, {w.shape[1]}, h, w"
    graph = f"(float[{shape}] x) => (float[?, ?, ?, ?] y) {{ y = Conv<pads = {[pad] * 4}>(x, f) }}"
    onnx.save(parse(graph, f=w), tools.folder / "layer.onnx")
    return tools.folder / "layer.onnx"


def is_transformed(tools, path, *flags):
    done = tools.call("einc", "explain", path, f"--cpu={CPU}", *flags)
    assert done.returncode == 0, done.stderr
    return "prepared weight" in done.stdout


@pytest.mark.parametrize(("channels", "side"), [(32, 70), (128, 14), (512, 16), (384, 12)])
def test_error_is_bounded(tools, channels, side):
    x, w = draw((1, channels, side, side), (64, channels, 3, 3))
    path = save_layer(tools, w, f"1, {channels}, {side}, {side}")
    assert is_transformed(tools, path)
    assert_close(einc.compile(path, cpu=CPU)(x), convolve(x, w))


def test_nothing_is_transformed_without_reassociation(tools):
    assert not is_transformed(tools, save_layer(tools, *draw((64, 64, 3, 3))), "--no-reassociate")


def test_dynamic_extents_and_special_values(tools):
    (w,) = draw((40, 48, 3, 3))
    path = save_layer(tools, w)
    assert is_transformed(tools, path)
    layer = einc.compile(path, cpu=CPU, specialize=False)
    for batch, rows, columns in [(1, 1, 1), (2, 8, 12), (1, 5, 31), (3, 18, 3), (0, 4, 4)]:
        (x,) = draw((batch, 48, rows, columns))
        assert_close(layer(x), convolve(x, w))
    # The large number overflows in the transforms, but not in any result.
    for special in [np.inf, -np.inf, np.nan, 5e37]:
        for row, column in [(0, 0), (3, 4), (6, 2), (9, 10)]:
            (x,) = draw((2, 48, 10, 11))
            x[1, 7, row, column] = special
            actual, expected = layer(x), convolve(x, w)
            assert_close(actual, expected)
            far = np.abs(expected) < 1e3
            assert_close(actual[far], expected[far])


def test_cancelling_terms_are_summed_directly(tools):
    # These integers and the plain sums of their products are exact. The filter finds only changes
    # along a row, so a bright row adds nothing to any result.
    x, w = map(np.round, draw((1, 64, 22, 22), (64, 64, 3, 3)))
    w[..., 1] -= w.sum(3)
    path = save_layer(tools, w, "1, 64, 22, 22", pad=0)
    assert is_transformed(tools, path)
    layer = einc.compile(path, cpu=CPU)
    for rows in [slice(None), 2, 3, 4, 5]:
        for scale in [1, 2.0**57, 2.0**-86]:
            bright = x.copy()
            bright[:, :, rows] += 1000
            assert_close(layer(bright * scale), convolve(bright * scale, w, pad=0))


def test_cancelling_terms_of_one_strong_filter_are_summed_directly(tools):
    # The other filters are zero, and so must not make the terms of this one seem small.
    x, w = map(np.round, draw((1, 128, 30, 30), (512, 128, 3, 3)))
    w[..., 1] -= w.sum(3)
    w[1:] = 0
    path = save_layer(tools, w, "1, 128, 30, 30", pad=0)
    assert is_transformed(tools, path)
    layer, expected = einc.compile(path, cpu=CPU), convolve(x, w[:1], pad=0)
    for offset in range(0, 300, 20):
        assert_close(layer(x + offset)[:, :1], expected)


def test_an_infinite_weight_stays_in_its_channel(tools):
    x, w = draw((1, 64, 18, 18), (64, 64, 3, 3))
    w[5, 3, 1, 1] = np.inf
    path = save_layer(tools, w, "1, 64, 18, 18")
    assert is_transformed(tools, path)
    assert_close(einc.compile(path, cpu=CPU)(x), convolve(x, w))


def test_tosa(tools):
    x, w, bias = draw((1, 18, 21, 64), (48, 3, 3, 64), 48)
    (tools.folder / "layer.mlir").write_text(f"""
func.func @main(%x: {spell(x.shape)}, %bias: tensor<48xf32>) -> tensor<1x18x21x48xf32> {{
  %w = "tosa.const"() {{values = {spell_constant(w)} : {spell(w.shape)}}} : () -> {spell(w.shape)}
  %zero = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero {{acc_type = f32, pad = array<i64: 1, 1, 1, 1>,
      stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
      : ({spell(x.shape)}, {spell(w.shape)}, tensor<48xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x18x21x48xf32>
  return %y : tensor<1x18x21x48xf32>
}}""")
    assert is_transformed(tools, "layer.mlir")
    expected = convolve(x.transpose(0, 3, 1, 2), w.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)
    assert_close(einc.compile(tools.folder / "layer.mlir", cpu=CPU)(x, bias), expected + bias)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(8))
def test_random_linalg_layers(tools, seed):
    """A padded convolution, an activation and a pool, whose channels come first."""
    rng = random.Random(seed)
    batch, rows, columns = rng.randint(1, 2), rng.randint(2, 11), rng.randint(2, 11)
    inputs, outputs, filler = rng.choice([2, 5, 16]), rng.choice([3, 8, 19]), rng.choice([0, 0, 2])
    result = (batch, outputs, rows, columns)
    x, w, start, least = draw(
        (batch, inputs, rows, columns),
        (outputs, inputs, 3, 3),
        result,
        (batch, outputs, rows - 1, columns - 1),
        seed=seed,
    )
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=filler)
    image, wide, middle, small = (
        spell(["?", array.shape[1], "?", "?"] if seed % 2 else array.shape)
        for array in (x, padded, start, least)
    )
    source = f"""
func.func @main(%x: {image}, %start: {middle}, %least: {small}) -> {small} {{
  %w = arith.constant {spell_constant(w)} : {spell(w.shape)}
  %filler = arith.constant {filler}.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {{
  ^bb0(%n: index, %c: index, %h: index, %i: index):
    tensor.yield %filler : f32
  }} : {image} to {wide}
  %a = linalg.conv_2d_nchw_fchw ins(%padded, %w : {wide}, {spell(w.shape)})
      outs(%start : {middle}) -> {middle}
  %b = math.absf %a : {middle}
  %window = tensor.empty() : tensor<2x2xf32>
  %y = linalg.pooling_nchw_max ins(%b, %window : {middle}, tensor<2x2xf32>)
      outs(%least : {small}) -> {small}
  return %y : {small}
}}"""
    active = np.abs(convolve(padded, w, pad=0) + start)
    windows = np.lib.stride_tricks.sliding_window_view(active, (2, 2), (2, 3))
    if tile := [0, 2, 4, 4][seed // 2 % 4]:
        done = tools.call("my-opt", "--ein-optimize", f"--ein-winograd=tile={tile}", input=source)
        source = done.stdout
        assert seed % 2 or "ein.prepare" in source, done.stderr
    (actual,) = tools.run(source, x, start, least, flags=["--no-specialize"])
    assert_close(actual, np.maximum(windows.max((4, 5)), least))


def test_new_pins_hold_for_the_new_kernels(tools):
    path = save_layer(tools, *draw((64, 64, 3, 3)), "1, 64, 18, 18")
    done = tools.call(
        "einc", "compile", path, f"--cpu={CPU}", "--tune", "--candidates=1", "-o", "layer.o"
    )
    assert done.returncode == 0, done.stderr
    done = tools.call("einc", "explain", "layer.tuned.mlir", f"--cpu={CPU}")
    assert "prepared weight" in done.stdout and "warning" not in done.stderr
