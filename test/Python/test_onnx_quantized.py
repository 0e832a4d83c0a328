"""ONNX Runtime's own operators on bytes, and quantized layers at their extremes."""

import einc
import numpy as np
import onnx
import pytest
from conftest import CPUS
from onnx import helper
from onnx_models import of_node, run_in_onnx_runtime

rng = np.random.default_rng(0)


def draw(*shape, dtype="u1"):
    return rng.integers(0, 256, shape).astype(dtype)


def build(operator, inputs, attributes):
    """Arrays become inputs, and scalars and lists become constants."""
    model, feed = of_node(operator, inputs, attributes, 21)
    if not onnx.defs.has(operator):
        model.graph.node[0].domain = "com.microsoft"
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model, list(feed.values())


@pytest.fixture
def run(tmp_path):
    def run_model(model, arrays, **options):
        onnx.save(model, tmp_path / "model.onnx")
        return einc.compile(tmp_path / "model.onnx", specialize=False, **options)(*arrays)

    return run_model


def cases(dtype):
    def parameters(scale, zero):
        return np.float32(scale), np.array(zero).astype(dtype)[()]

    first, second, result = parameters(0.031, 120), parameters(0.017, 7), parameters(0.057, 100)
    share = parameters(1 / 256, 0 if dtype == "u1" else -128)
    x, other = draw(2, 5, 6, 7, dtype=dtype), draw(2, 5, 6, 7, dtype=dtype)
    row = draw(7, dtype=dtype)
    for operator in ("QLinearAdd", "QLinearMul"):
        yield operator, [x, *first, row, *second, *result], {}
    for flag in (0, 1):
        yield "QLinearGlobalAveragePool", [x, *first, *result], {"channels_last": flag}
        window = {"kernel_shape": [3, 3], "pads": [1, 0, 1, 0], "channels_last": flag}
        yield "QLinearAveragePool", [x, *first, *result], window
    yield "QLinearConcat", [*result, x, *first, other, *second], {"axis": 1}
    yield "QLinearLeakyRelu", [x, *first, *result], {"alpha": 0.3}
    yield "QLinearSigmoid", [x, *first, *share], {}
    yield "QLinearSoftmax", [x, *first, *share], {"axis": 1, "opset": 13}
    yield "QLinearSoftmax", [x, *first, *share], {"axis": 2, "opset": 11}
    yield "QLinearWhere", [x > other, x, *first, other, *second, *result], {}
    # ONNX Runtime's products of signed bytes saturate on some CPUs, unless they are small.
    weights = [list(row) for row in draw(12, 12, dtype=dtype) // 4]
    scales = list(rng.uniform(0.001, 0.002, 12).astype("f4")), list(np.zeros(12, dtype))
    gemm = [draw(12, 12, dtype=dtype), *first, weights, *scales, list(draw(12, dtype="i4") * 9)]
    yield "QGemm", [*gemm, *result], {"transB": 1, "alpha": 0.7}
    yield "QGemm", gemm, {"transA": 1}


@pytest.mark.sampled(14)
@pytest.mark.parametrize(
    ("operator", "inputs", "attributes"),
    [
        pytest.param(*case, id=f"{case[0]}-{dtype}")
        for dtype in ("u1", "i1")
        for case in cases(dtype)
    ],
)
def test_operator_of_onnx_runtime(run, operator, inputs, attributes):
    model, arrays = build(operator, inputs, attributes)
    actual, [expected] = run(model, arrays), run_in_onnx_runtime(model, arrays)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    # A number that lies almost between two bytes may be rounded to either.
    distances = abs(actual.astype("f8") - expected)
    assert distances.max() <= (1e-4 if actual.dtype == "f4" else 1)
    assert distances.mean() < 0.03


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(
    ("types", "channels"),
    [("u1 i1", 34), ("i1 u1", 34), ("u1 u1", 34), ("i1 i1", 34), ("u1 i1", 85), ("i1 u1", 3)],
)
def test_extreme_bytes_do_not_saturate(run, cpu, types, channels):
    def draw_extremes(dtype, *shape):
        limits = np.iinfo(dtype)
        return rng.choice([limits.min, limits.max], shape).astype(dtype)

    left, right = types.split()
    x, weights = draw_extremes(left, 1, channels, 9), draw_extremes(right, 32, channels, 3)
    zero, others = draw_extremes(left, 1)[0], draw_extremes(right, 32)
    filters = [[list(taps) for taps in channel] for channel in weights]
    model, arrays = build("ConvInteger", [x, filters, zero, list(others)], {"pads": [1, 1]})
    padded = np.pad(x.astype("i4") - zero, [(0, 0), (0, 0), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=2)
    expected = np.einsum("ncxt,oct->nox", windows, weights.astype("i4") - others[:, None, None])
    np.testing.assert_array_equal(run(model, arrays, cpu=cpu), expected, strict=True)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(("dtype", "zero"), [("u1", 0), ("u1", 201), ("i1", -3)])
def test_rounding_to_bytes_is_exact(run, cpu, dtype, zero):
    special = [np.nan, np.inf, -np.inf, 3e9, -3e9, -0.0, 0.49999997]
    x = np.concatenate([special, np.arange(-300, 300, 0.5)]).astype("f4")
    model, arrays = build("QuantizeLinear", [x, np.float32(1), np.array(zero, dtype)[()]], {})
    limits = np.iinfo(dtype)
    expected = np.fmin(np.fmax(np.rint(x) + zero, limits.min), limits.max).astype(dtype)
    np.testing.assert_array_equal(run(model, arrays, cpu=cpu), expected, strict=True)


def test_filters_are_packed_although_channels_come_first(tools):
    filters = [[list(taps) for taps in channel] for channel in draw(32, 16, 3, dtype="i1")]
    model = build("ConvInteger", [draw(1, 16, 200), filters], {"pads": [1, 1]})[0]
    onnx.save(model, tools.folder / "model.onnx")
    tools.call("einc", "import", "model.onnx", "-o", "model.mlir")
    assert "@packed" in tools.shell("my-opt model.mlir --ein-to-plans")


def test_long_list_of_zero_points_that_are_zero(tools):
    """The compiler must see them, although it takes other long lists as mere data."""
    weights = [list(row) for row in draw(4, 100, dtype="i1")]
    inputs = [draw(3, 4), weights, np.uint8(0), list(np.zeros(100, "i1"))]
    onnx.save(build("MatMulInteger", inputs, {})[0], tools.folder / "model.onnx")
    assert "reduction" not in tools.shell("einc explain model.onnx 3x4")


SCALE, ZERO = np.float32(0.1), np.uint8(3)
IMAGE = [draw(1, 2, 4), SCALE, ZERO]


@pytest.mark.parametrize(
    ("operator", "inputs", "message"),
    [
        (
            "ConvInteger",
            [draw(1, 2, 4, dtype="i4"), draw(3, 2, 1)],
            "input 0 must be int8 or uint8",
        ),
        ("ConvInteger", [draw(1, 2, 4), draw(3, 2, 1), np.int8(0)], "both int8 or both uint8"),
        ("ConvInteger", [draw(1, 2, 4), draw(3, 2, 1), ZERO, [ZERO] * 2], "cannot broadcast"),
        ("QLinearConv", [*IMAGE, *IMAGE, SCALE, ZERO, [SCALE]], "input 8 must be int32"),
        ("QLinearAdd", IMAGE, "input 3 must be int8 or uint8"),
        ("QLinearSigmoid", IMAGE, "input 3 is missing"),
        ("QLinearSigmoid", [*IMAGE, ZERO], "input 3 must have a floating-point type"),
    ],
)
def test_invalid_node(run, operator, inputs, message):
    with pytest.raises(einc.Error, match=message):
        run(*build(operator, inputs, {}))
