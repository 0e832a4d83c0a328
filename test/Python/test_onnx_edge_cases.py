"""Where ONNX's reference evaluator is no guide: infinities, rounded scales and odd ranks."""

import einc
import numpy as np
import onnx
import pytest
from onnx_models import of_node, run_in_onnx_runtime

rng = np.random.default_rng(0)
NONE = memoryview(np.float32([]))


@pytest.fixture(params=["static", "dynamic"])
def run(request, tmp_path):
    """Runs one node in Einc. With `compare`, it also checks the result against ONNX Runtime."""

    def run_node(operator, *inputs, opset=21, compare=False, **attributes):
        model, feed = of_node(operator, inputs, attributes, opset)
        for index, given in enumerate(inputs):
            if given is NONE:
                model.graph.node[0].input[index] = ""
        for declared, array in zip(model.graph.input, feed.values(), strict=True):
            for dim, extent in zip(declared.type.tensor_type.shape.dim, array.shape, strict=True):
                if request.param == "static" or array.ndim == 1:
                    dim.dim_value = extent
        onnx.save(model, tmp_path / "model.onnx")
        result = einc.compile(tmp_path / "model.onnx", specialize=False)(*feed.values())
        if compare:
            [expected] = run_in_onnx_runtime(model, feed.values())
            np.testing.assert_allclose(result, expected, 1e-5, 1e-5, strict=True)
        return result

    return run_node


def ramp(*shape):
    return np.arange(np.prod(shape), dtype="f4").reshape(shape)


def with_infinity(*shape):
    x = ramp(*shape)
    x[(0, 0, *(extent // 2 for extent in shape[2:]))] = np.inf
    return x


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("size", "stride", "dilation"),
    [(3, 2, 1), (1, 2, 1), (2, 3, 1), (3, 1, 2), (3, 2, 2), (4, 3, 2), (3, 4, 2), (5, 4, 6)],
)
def test_transposed_convolution_keeps_an_infinity_in_its_window(run, size, stride, dilation):
    x, weights = with_infinity(1, 2, 5, 4), ramp(2, 3, size, 3) + 1
    window = {"strides": [stride, 2], "dilations": [dilation, 1], "pads": [0, 1, 1, 0]}
    y = run("ConvTranspose", x, weights, compare=True, **window)
    assert np.isinf(y).sum() == 3 * size * 3


@pytest.mark.parametrize(("size", "stride", "dilation"), [(3, 1, 2), (4, 2, 1), (3, 2, 3)])
def test_infinite_weight_meets_no_zeros_in_a_transposed_convolution(run, size, stride, dilation):
    x, weights = ramp(1, 4, 5, 4) + 1, with_infinity(4, 3, size, 3)
    window = {"strides": [stride, 2], "dilations": [dilation, 1], "pads": [0, 1, 1, 0]}
    y = run("ConvTranspose", x, memoryview(weights), compare=True, group=2, **window)
    assert np.isinf(y).sum() == 5 * 4 and not np.isnan(y).any()


@pytest.mark.parametrize("operator", ["AveragePool", "Conv", "MaxPool"])
def test_dilated_window_skips_an_infinity(run, operator):
    weights = [ramp(2, 2, 2, 2) + 1] * (operator == "Conv")
    window = {"kernel_shape": [2, 2], "dilations": [2, 3], "pads": [1, 1, 1, 1]}
    run(operator, with_infinity(1, 2, 7, 7), *weights, compare=True, **window)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_keeps_an_infinity_in_its_filter(run, mode):
    x = with_infinity(1, 2, 1, 24)
    run("Resize", x, NONE, NONE, [1, 2, 1, 10], mode=mode, antialias=1, compare=True)
    # These scales are no constants, so the channels are interpolated too.
    y = run("Resize", x, NONE, np.float32([1, 1, 1, 2]), mode=mode)
    assert np.isfinite(y[0, 1]).all() and not np.isnan(y).any()


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("transformation", ["align_corners", "pytorch_half_pixel"])
def test_resize_to_a_fractional_length(run, mode, transformation):
    modes = {"mode": mode, "coordinate_transformation_mode": transformation}
    run("Resize", ramp(1, 1, 5, 7), NONE, np.float32([1, 1, 0.3, 0.5]), compare=True, **modes)


@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("transformation", ["asymmetric", "half_pixel"])
def test_nearest_pixel_of_a_rounded_scale(run, rounding, transformation):
    modes = {"nearest_mode": rounding, "coordinate_transformation_mode": transformation}
    scales = np.float32([1.2, 0.3, 2.6, 0.4])
    run("Resize", ramp(10, 20, 10, 10), NONE, scales, compare=True, **modes)


def test_nearest_pixel_of_a_size_is_exact(run):
    modes = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    y = run("Resize", ramp(1, 14), NONE, NONE, [1, 46], **modes)
    np.testing.assert_array_equal(y[0], np.arange(46) * 14 // 46)


@pytest.mark.parametrize(("scale", "antialias"), [(1.1, 0), (2, 0), (2, 1)])
def test_scale_that_keeps_an_extent(run, scale, antialias):
    x, scales = ramp(1, 1, 4, 6), np.float32([1, 1, 1.05, scale])
    run("Resize", x, NONE, scales, mode="linear", antialias=antialias, compare=True)


@pytest.mark.parametrize(
    ("bounds", "count"), [((0.3, 5.3, 1), 5), ((5.3, 0.3, -1), 5), ((0.3, 5.31, 1), 6)]
)
def test_range_stops_before_its_limit(run, bounds, count):
    assert len(run("Range", *(np.array(bound, "f4") for bound in bounds))) == count


@pytest.mark.parametrize("sign", [1, -1])
def test_range_whose_span_overflows(run, sign):
    def count(start, limit):
        return run("Range", *(np.array(sign * bound) for bound in (start, limit, 2**61)))

    assert list(sign * count(-(2**61), 2**62)) == [-(2**61), 0, 2**61]
    with pytest.raises(ValueError, match="does not fit in 64 bits"):
        count(-(2**62) - 1, 2**62 + 1)


@pytest.mark.parametrize("shape", [(), (1,), (3, 1), (1, 2, 1, 1)])
@pytest.mark.parametrize("dtype", ["?", "f4"])
def test_mask_broadcasts_over_the_keys(run, shape, dtype):
    queries, keys = np.zeros((1, 2, 3, 4), "f4"), ramp(1, 2, 5, 4)
    y = run("Attention", queries, keys, keys, np.ones(shape, dtype), opset=23)
    np.testing.assert_allclose(y, keys.mean(2, keepdims=True).repeat(3, 2), 1e-6)


@pytest.mark.parametrize(
    "shapes",
    [
        [(4,), (2, 4, 3), (), (2, 1, 3)],
        [(4,), (4, 3), (1,), (3,)],
        [(2, 3, 4), (4,), (2, 3, 1), (1,)],
        [(4,), (4,), (1,), (1,)],
    ],
)
def test_product_of_bytes_with_a_vector(run, shapes):
    a, b, p, q = (np.array(rng.integers(0, 256, shape), "u1") for shape in shapes)
    expected = (a.astype("i4") - p) @ (b.astype("i4") - q)
    np.testing.assert_array_equal(run("MatMulInteger", a, b, p, q), expected, strict=True)


def test_mean_of_integers_whose_sum_overflows(run):
    assert run("ReduceMean", np.full((1, 4), 2**30, "i4")).item() == 2**30


@pytest.mark.parametrize("pads", [[0, -4, 0, 3], [0, 3, 0, -4]])
def test_cut_reaches_into_the_padding(run, pads):
    assert run("Pad", ramp(1, 3), pads, np.array(7, "f4")).tolist() == [[7, 7]]


def test_size_of_a_buffer_is_not_stated_by_what_a_later_branch_learns(tools, root):
    """This random graph ends with a Conv whose branch proves a size equal to an earlier one."""
    path = root / "test/Python/Inputs/branch-after-buffers.onnx"
    inputs = rng.random((2, 2, 3), "f4"), rng.random((5, 4, 2, 1), "f4"), np.ones(2, bool)
    _, y = tools.run(path, *inputs, flags=["--no-specialize", "--threads=1"], results=2)
    model = onnx.load(path)
    # ONNX Runtime has no Bernoulli of this opset.
    del model.graph.output[0], model.graph.node[3:6]
    np.testing.assert_allclose(y, run_in_onnx_runtime(model, inputs)[0], 1e-4)
