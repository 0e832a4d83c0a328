"""Steps that convolve, pool or resize an image."""

import numpy as np

from .graph import EXTENTS, FLOATS, need
from .products import draw_right_shape
from .quantization import quantize
from .steps import BYTES, draw_axis, draw_divisor, draw_flag, step


def pick_image(g, dtypes=FLOATS):
    space = [g.between(1, 30 if g.is_large else 9) for _ in range(g.choose([1, 2, 2, 2, 3]))]
    channels = g.choose(EXTENTS if len(space) < 3 else [1, 2, 3])
    x = g.pick(dtypes, [3, 4, 4, 5], [g.between(1, 2), channels, *space])
    need(x.data.size > 0)
    return x


def draw_window(g, x):
    """The sizes of a window, and the attributes that place it."""
    sizes = [g.choose([1, 2, 3, 3, 4]) for _ in x.shape[2:]]
    options = {"strides": g.maybe([g.choose([1, 2, 2, 3, 4]) for _ in sizes], 0.7)}
    if g.chance(0.25):
        # ONNX Runtime pads automatically as if there were no dilation.
        options["auto_pad"] = g.choose(["VALID", "SAME_UPPER", "SAME_LOWER"])
    else:
        options["dilations"] = g.maybe([g.choose([1, 2, 2, 3]) for _ in sizes], 0.4)
        options["pads"] = g.maybe([g.between(0, size - 1) for size in sizes * 2], 0.7)
    return sizes, options


def need_window_fits(x, sizes, options):
    pads = np.reshape(options.get("pads") or [0] * 2 * len(sizes), (2, -1)).sum(0)
    spans = (np.array(sizes) - 1) * (options.get("dilations") or 1) + 1
    if options.get("auto_pad", "").startswith("SAME"):
        # If the last window ends before the image does, ONNX Runtime may pad by a negative amount.
        need(np.all(spans >= (np.array(x.shape[2:]) - 1) % (options.get("strides") or 1)))
    else:
        need(np.all(spans <= x.shape[2:] + pads))


def need_no_gaps(sizes, options):
    """Where automatic padding would be negative, ONNX Runtime departs from ONNX's rule."""
    is_automatic = options.get("auto_pad", "").startswith("SAME")
    need(not is_automatic or np.all(np.array(sizes) >= (options["strides"] or 1)))


@step(weight=4)
def convolution(g):
    x = pick_image(g)
    (sizes, options), groups = draw_window(g, x), draw_divisor(g, x.shape[1])
    need_window_fits(x, sizes, options)
    results = groups * g.choose(EXTENTS if groups == 1 else [1, 1, 2, 3])
    weights = g.fresh([results, x.shape[1] // groups, *sizes], x.dtype, 0.3)
    bias = g.maybe(g.partner([results], x.dtype))
    g.add("Conv", x, weights, bias, group=groups, kernel_shape=g.maybe(sizes), **options)


def draw_bytes(g, dtype, shape=(), scale=None):
    """A scale and a zero point. Scales are powers of two, so that nothing is rounded twice."""
    scale = scale or 2.0 ** g.numbers.integers(-7, -4, shape)
    zero = g.draw(shape, dtype) if g.chance(0.7) else np.zeros(shape, dtype)
    return g.operand(np.asarray(scale, "f4"), 0.1), g.operand(zero, 0.1)


def pick_bytes(g, x):
    return quantize(g, x) if x.dtype == "f4" else x


def run_on_unsigned(run_node, *arrays):
    """ONNX Runtime's products are exact, and exist, on every CPU only for unsigned bytes."""
    is_signed = len(arrays) > 7 and arrays[7] is not None and arrays[7].dtype == "i1"
    flip = np.uint8(128)
    [y] = run_node(
        *(
            np.asarray(x.view("u1") ^ flip) if x is not None and x.dtype == "i1" else x
            for x in arrays
        )
    )
    return [(y ^ flip).view("i1") if is_signed else y]


def convolve_bytes(run_node, x, weights, zero, other):
    """ONNX Runtime lacks a zero point for each channel, so each result is computed apart."""
    results = [run_on_unsigned(run_node, x, weights, zero, own)[0] for own in other.reshape(-1, 1)]
    if len(results) > 1:
        results = [y[:, [channel]] for channel, y in enumerate(results)]
    return [np.concatenate(results, 1)]


def dequantize(g, x, scale, zero, axis=None):
    return g.add("DequantizeLinear", x, scale, zero, axis=axis)


@step("ConvInteger QLinearConv Conv", weight=2)
def convolution_of_bytes(g, operator):
    """A plain Conv is spelled between DequantizeLinear and QuantizeLinear."""
    need(g.opset >= 13)
    x = pick_bytes(g, pick_image(g, ["f4", *BYTES]))
    (sizes, options), groups = draw_window(g, x), draw_divisor(g, x.shape[1])
    need_window_fits(x, sizes, options)
    results = groups * g.choose(EXTENTS if groups == 1 else [1, 1, 2, 3])
    weights = g.fresh([results, x.shape[1] // groups, *sizes], g.choose(BYTES), 0.2)
    left, right = draw_bytes(g, x.dtype), draw_bytes(g, weights.dtype, g.choose([[], [results]]))
    options["group"] = groups
    if operator == "ConvInteger":
        g.add(operator, x, weights, left[1], right[1], oracle=convolve_bytes, **options)
    elif operator == "Conv":
        factors = dequantize(g, x, *left), dequantize(g, weights, *right, axis=0)
        g.add(operator, *factors, **options)
    else:
        # ONNX Runtime wants all channels to have the same zero point.
        right = right[0], g.fresh([], weights.dtype, 0.1)
        bias = g.maybe(g.operand(g.numbers.integers(-9999, 9999, results, "i4"), 0.2))
        result = draw_bytes(g, g.choose(BYTES), scale=0.25)
        inputs = x, *left, weights, *right, *result, bias
        g.add(operator, *inputs, oracle=run_on_unsigned, **options)


@step("QLinearMatMul MatMul", weight=2)
def scaled_product_of_bytes(g, operator):
    need(g.opset >= 13)
    x = pick_bytes(g, g.pick(["f4", *BYTES], [1, 2, 2, 2, 3, 3, 4]))
    need(x.data.size > 0)
    weights = g.partner(draw_right_shape(g, x), g.choose(BYTES), 0.2)
    columns = g.choose([[], weights.shape[1:]]) if weights.rank == 2 else []
    left, right = draw_bytes(g, x.dtype), draw_bytes(g, weights.dtype, columns)
    if operator == "MatMul":
        g.add(operator, dequantize(g, x, *left), dequantize(g, weights, *right, axis=-1))
    else:
        result = draw_bytes(g, g.choose(BYTES), scale=0.25)
        g.add(operator, x, *left, weights, *right, *result, oracle=run_on_unsigned)


@step("Add Concat MaxPool Pad Conv", weight=2)
def requantized_layer(g, operator):
    """An operator between DequantizeLinear and QuantizeLinear, with constant parameters."""
    need(g.opset >= 13)
    x = pick_image(g, BYTES)

    def draw_parameters():
        scale = np.float32(2.0 ** g.between(-6, -4))
        zero = g.draw([], x.dtype) if g.chance(0.7) else np.zeros([], x.dtype)
        return g.operand(scale, 0), g.operand(zero, 0)

    own = draw_parameters()
    floats = dequantize(g, x, *own)
    sizes, options = draw_window(g, x)
    if operator == "MaxPool":
        options.pop("dilations", None)
        need_window_fits(x, sizes, options)
        need_no_gaps(sizes, options)
        y = g.add(operator, floats, kernel_shape=sizes, **options)
    elif operator == "Pad":
        pads = [g.between(0, 2) for _ in range(2 * x.rank)]
        y = g.add(operator, floats, pads=pads, constant_value=g.operand(g.draw([], "f4"), 0))
    elif operator == "Conv":
        need_window_fits(x, sizes, options)
        results = g.choose(EXTENTS)
        weights = g.operand(g.draw([results, x.shape[1], *sizes], "i1") >> 4, 0)
        weights = dequantize(g, weights, g.operand(np.float32(1 / 64), 0), None)
        y = g.add(operator, floats, weights, g.operand(g.draw([results], "f4"), 0), **options)
        y = g.add("Relu", y) if g.chance() else y
    else:
        other = dequantize(g, g.fresh(x.shape, x.dtype), *draw_parameters())
        y = g.add(operator, floats, other, axis=draw_axis(g, x.rank))
    result = own if g.chance(0.6) else draw_parameters()
    y = g.add("QuantizeLinear", y, *result)
    if g.chance(0.3):
        dequantize(g, y, *result)


@step(weight=3)
def transposed_convolution(g, has_nan_weight=False):
    x = pick_image(g)
    (sizes, options), groups = draw_window(g, x), draw_divisor(g, x.shape[1])
    need_no_gaps(sizes, options)
    strides, results = options["strides"] or [1] * len(sizes), g.between(1, 5)
    options["output_padding"] = g.maybe([g.between(0, stride - 1) for stride in strides])
    if not options.get("pads") and not options.get("dilations") and g.chance(0.3):
        whole = (np.array(x.shape[2:]) - 1) * strides + sizes
        options["output_shape"] = [max(int(extent) - g.between(0, 2), 1) for extent in whole]
        need(options.get("auto_pad") != "VALID")
    weights = g.draw([x.shape[1], results, *sizes], x.dtype)
    if has_nan_weight:
        weights.flat[g.between(0, weights.size - 1)] = np.nan
    weights = g.operand(weights, 0 if has_nan_weight else 0.3)
    bias = g.maybe(g.partner([results * groups], x.dtype))
    g.add("ConvTranspose", x, weights, bias, group=groups, **options)


@step("AveragePool MaxPool", weight=2)
def pool(g, operator):
    x = pick_image(g, FLOATS + BYTES)
    sizes, options = draw_window(g, x)
    need_window_fits(x, sizes, options)
    need_no_gaps(sizes, options)
    # A dilated window could hold nothing but padding.
    need(np.all(np.array(options.get("dilations") or 1) <= x.shape[2:]))
    flags = {"ceil_mode": draw_flag(g), "count_include_pad": draw_flag(g)}
    g.add(operator, x, kernel_shape=sizes, **options, **flags)


@step()
def global_pool(g):
    g.add("GlobalAveragePool", pick_image(g))


@step(weight=5)
def resize(g):
    need(g.opset >= 11)
    mode = g.choose(["nearest", "nearest", "linear", "linear", "cubic"])
    x = pick_image(g, ["f4", "u1", "i4"] if mode == "nearest" else ["f4"])
    transformation = g.choose(
        ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
        + ["half_pixel_symmetric"] * (g.opset >= 19)
    )
    options = {"mode": mode, "coordinate_transformation_mode": transformation}
    axes = list(range(2 * (g.opset >= 18 and g.chance()), x.rank))
    options["axes"] = axes if axes[0] else None
    factors = [0.3, 0.5, 0.6, 0.7, 1, 1.05, 1.2, 1.5, 2, 2, 2.6, 3]
    scales = np.array([g.choose(factors) if axis > 1 else 1 for axis in axes], "f4")
    extents = np.array(x.shape)[axes]
    sizes = np.floor(scales * extents.astype("f4")).astype(int)
    need(np.all(sizes > 0))
    has_sizes = g.chance(0.4)
    if mode == "nearest":
        options["nearest_mode"] = g.choose([None, "round_prefer_ceil", "floor", "floor", "ceil"])
        # Einc keeps these ratios exact. ONNX Runtime rounds them, and may then miss a tie.
        if has_sizes or transformation == "half_pixel_symmetric":
            ratios = sizes / extents if has_sizes else scales
            need(transformation == "align_corners" or np.all(ratios * 64 % 1 == 0))
            need(has_sizes or np.all(scales * extents == sizes))
    else:
        options["antialias"] = g.maybe(1, 0.3)
        options["exclude_outside"] = draw_flag(g) if mode == "cubic" else None
        options["cubic_coeff_a"] = g.maybe(-0.5)
        if has_sizes and options["axes"] and transformation != "tf_crop_and_resize":
            options["keep_aspect_ratio_policy"] = g.choose([None, "not_larger", "not_smaller"])
    # Before opset 13, an input that is not used is an empty list.
    region, unused = (g.setting([], "f4") if g.opset < 13 else None for _ in range(2))
    if transformation == "tf_crop_and_resize":
        # ONNX Runtime ignores the region on an axis that keeps its extent.
        need(np.all((sizes != extents)[np.array(axes) > 1]))
        starts = [g.choose([0, 0.25, -0.25]) if axis > 1 else 0 for axis in axes]
        ends = [g.choose([1, 0.75, 1.25]) if axis > 1 else 1 for axis in axes]
        region, options["extrapolation_value"] = g.setting(starts + ends, "f4"), g.maybe(7.0)
    lists = [unused, g.setting(sizes)] if has_sizes else [g.setting(scales, "f4")]
    g.add("Resize", x, region, *lists, exact=mode == "nearest", **options)
