"""More steps of random ONNX graphs: unsigned elements, and operators that few models use."""

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_models import of_node

from .graph import ELEMENTS, FLOATS, INTEGERS, NUMBERS, need
from .steps import (
    BYTES,
    SOME_AXES,
    broadcasting,
    draw_axes,
    draw_axis,
    draw_flag,
    indices,
    narrow,
    positive,
    step,
)
from .windows import draw_window, need_no_gaps, need_window_fits, pick_image

UNSIGNED = ["u1", "u2", "u4", "u8"]


def pick_integers(g, dtypes, ranks=(0, 1, 2, 3, 4)):
    """Negative integers wrap, so unsigned ones often have their highest bit set."""
    return g.cast(g.pick(INTEGERS, ranks), g.choose(dtypes))


def ask_reference(operator, **attributes):
    """An oracle that runs ONNX's reference code in place of ONNX Runtime."""

    def evaluate(_, *arrays):
        model, feed = of_node(operator, list(arrays), attributes, 29)
        with np.errstate(all="ignore"):
            return ReferenceEvaluator(model).run(None, feed)

    return evaluate


# Elements


@step("Asinh Atan Cosh Mish Sinh Softsign Tan")
def smooth_function(g, operator):
    g.add(operator, g.pick(FLOATS))


@step("Acos Acosh Asin Atanh")
def function_of_an_interval(g, operator):
    x = g.add("Softsign", g.pick(FLOATS))
    g.add(operator, g.add("Add", x, g.setting(2, x.dtype)) if operator == "Acosh" else x)


@step("Celu Selu Shrink Swish ThresholdedRelu")
def function_body(g, operator):
    names = "alpha", "gamma", "lambd", "bias"
    g.add(operator, g.pick(FLOATS), **{name: g.maybe(g.random.uniform(0.1, 2)) for name in names})


@step("Expm1 GeGLU Log1p SwiGLU")
def function_of_the_last_opset(g, operator):
    """ONNX Runtime lacks that opset, so ONNX's reference is the oracle."""
    x = g.pick(FLOATS, SOME_AXES)
    gates = [g.partner(x.shape, x.dtype)] if operator.endswith("GLU") else []
    g.add_node(operator, [x, *gates], {}, oracle=ask_reference(operator))


@step()
def is_infinite(g):
    x = g.pick(FLOATS)
    g.add("IsInf", x, detect_negative=draw_flag(g), detect_positive=draw_flag(g))


@step()
def mean(g):
    need(g.opset > 7)
    x = g.pick(FLOATS)
    g.add("Mean", x, *(g.partner(narrow(g, x.shape), x.dtype) for _ in range(g.between(0, 2))))


@step()
def dropout(g):
    outputs = g.between(1, 2) if g.opset >= 12 else 1
    g.add("Dropout", g.pick(FLOATS), outputs=outputs, exact=True)


@step("BitwiseAnd BitwiseNot BitwiseOr BitwiseXor")
def bitwise(g, operator):
    x = pick_integers(g, INTEGERS + UNSIGNED)
    g.add(operator, x, None if operator == "BitwiseNot" else broadcasting(g, x))


@step()
def bit_shift(g):
    x = pick_integers(g, UNSIGNED)
    distances = g.numbers.integers(0, 8 * x.dtype.itemsize, narrow(g, x.shape)).astype(x.dtype)
    g.add("BitShift", x, g.operand(distances), direction=g.choose(["LEFT", "RIGHT"]))


@step()
def bit_cast(g):
    x = g.pick(NUMBERS)
    # Engines may disagree on the sign of a zero.
    need(not x.error and (x.dtype.kind != "f" or np.all(x.data != 0)))
    g.add("BitCast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(f"u{x.dtype.itemsize}")))


@step("Abs Clip Div Greater Max Mod Mul Sign")
def unsigned_arithmetic(g, operator):
    x = pick_integers(g, UNSIGNED)
    other = g.draw([] if operator == "Clip" else narrow(g, x.shape), x.dtype)
    other[other == 0] = 3
    g.add(operator, x, None if operator in ("Abs", "Sign") else g.operand(other))


# Reductions and norms


@step("ReduceL1 ReduceLogSum ReduceLogSumExp ReduceSumSquare")
def derived_reduction(g, operator):
    x = g.pick(FLOATS if "Log" in operator else NUMBERS, SOME_AXES)
    need(x.data.size > 0)
    if operator == "ReduceLogSum":
        x = g.add("Sigmoid", x)
    g.add(operator, x, axes=g.maybe(draw_axes(g, x.rank), 0.8), keepdims=draw_flag(g))


@step("Hardmax LpNormalization")
def along_an_axis(g, operator):
    x = g.pick(FLOATS, SOME_AXES)
    need(x.data.size > 0)
    g.add(operator, x, axis=g.maybe(draw_axis(g, x.rank), 0.7), p=g.maybe(1))


@step()
def mean_variance_normalization(g):
    x = g.pick(["f4"], [4])
    axes = g.maybe([2, 3])
    # ONNX's body subtracts two means of squares, which cancels unless the variance is large.
    variances = x.data.astype("f8").var(tuple(axes or [0, 2, 3])) if x.data.size else 0
    need(np.min(variances) > 0.05 * np.max(x.data**2, initial=1))
    g.add("MeanVarianceNormalization", x, axes=axes)


@step()
def local_response_normalization(g):
    x = g.pick(["f4"], [4])
    need(x.data.size > 0)
    options = {name: g.maybe(g.random.uniform(0.5, 2)) for name in ("alpha", "beta", "bias")}
    g.add("LRN", x, size=g.choose([1, 3, 5]), **options)


@step()
def batch_statistics(g):
    need(g.opset >= 14)
    x = pick_image(g, ["f4"])
    need(x.data.var((0, *range(2, x.rank))).min() > 1e-2)
    numbers = [positive(g, x.shape[1:2], x.dtype) for _ in range(4)]
    g.add("BatchNormalization", x, *numbers, training_mode=1, momentum=g.maybe(0.7), outputs=3)


@step("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g, operator):
    x = g.pick(["f4"], [2, 3, 4])
    need(x.data.size > 0)
    targets = g.numbers.integers(0, x.shape[1], x.shape[:1] + x.shape[2:])
    weights = g.maybe(positive(g, x.shape[1:2], x.dtype))
    options = {"reduction": g.choose([None, "sum", "none"]), "ignore_index": g.maybe(1)}
    g.add(operator, x, g.operand(targets), weights, **options)


@step()
def determinant(g):
    size = g.between(1, 5)
    g.add("Det", g.fresh([*g.draw_shape(g.between(0, 2), 12), size, size], "f4"))


# Windows


@step("GlobalLpPool GlobalMaxPool")
def other_global_pool(g, operator):
    g.add(operator, pick_image(g), p=g.maybe(g.between(1, 3)))


def draw_pool(g, x):
    sizes, options = draw_window(g, x)
    need_window_fits(x, sizes, options)
    need_no_gaps(sizes, options)
    need(np.all(np.array(options.get("dilations") or 1) <= x.shape[2:]))
    return {"kernel_shape": sizes, **options}


@step()
def norm_pool(g):
    x = pick_image(g)
    g.add("LpPool", x, **draw_pool(g, x), p=g.maybe(g.between(1, 3)))


@step(weight=2)
def places_of_maxima(g):
    need(g.opset >= 8)
    x = pick_image(g, FLOATS + BYTES)
    # ONNX Runtime finds no place in a window that holds only the least integer.
    need(x.dtype.kind == "f" or np.all(x.data > np.iinfo(x.dtype).min))
    flags = {"ceil_mode": draw_flag(g), "storage_order": draw_flag(g)}
    g.add("MaxPool", x, **draw_pool(g, x), **flags, outputs=2)


@step()
def unpool(g):
    x = pick_image(g, ["f4"])
    sizes = [g.between(1, 2) for _ in x.shape[2:]]
    need(np.all(np.array(x.shape[2:]) % sizes == 0))
    window = {"kernel_shape": sizes, "strides": sizes}
    g.add("MaxUnpool", *g.add("MaxPool", x, **window, outputs=2), **window, exact=True)


@step()
def columns_to_image(g):
    space = np.array([g.between(2, 9) for _ in range(g.between(1, 3))])
    sizes, strides, dilations = g.numbers.integers(1, 4, (3, len(space)))
    pads = g.numbers.integers(0, 3, (2, len(space)))
    counts = (space + pads.sum(0) - (sizes - 1) * dilations - 1) // strides + 1
    need(np.all(counts > 0))
    x = g.fresh([g.between(1, 2), g.between(1, 3) * int(sizes.prod()), int(counts.prod())], "f4")
    options = {"strides": strides, "dilations": dilations, "pads": pads.ravel()}
    options = {name: numbers.tolist() for name, numbers in options.items()}
    # ONNX Runtime misplaces some padded windows of one axis. It is trusted with two.
    oracle = None if len(space) == 2 else ask_reference("Col2Im", **options)
    g.add("Col2Im", x, g.setting(space), g.setting(sizes), oracle=oracle, **options)


@step("Resize Upsample")
def old_resize(g, operator):
    need(g.opset == 10 if operator == "Resize" else g.opset < 10)
    x = g.pick(["f4"], [4])
    factors = [1, 1.5, 2, 3] + [0.5, 0.75] * (operator == "Resize")
    scales = [1.0, 1.0, float(g.choose(factors)), float(g.choose(factors))]
    need(np.all(np.multiply(scales, x.shape) >= 1))
    scales = g.setting(scales, "f4") if g.opset >= 9 else scales
    g.add(operator, x, scales=scales, mode=g.choose([None, "linear"]))


# Placement


@step()
def one_hot(g):
    depth, shape = g.between(1, 9), g.draw_shape(g.between(1, 3), 60)
    places = g.operand(indices(g, depth, shape))
    values, axis = g.fresh([2], g.choose(["f4", "i4", "i8"])), draw_axis(g, len(shape) + 1)
    g.add("OneHot", places, g.setting(depth), values, axis=g.maybe(axis), exact=True)


@step()
def eye_like(g):
    dtype = helper.np_dtype_to_tensor_dtype(np.dtype(g.choose(["f4", "i8", "u8"])))
    x = g.pick(NUMBERS, [2])
    g.add("EyeLike", x, k=g.maybe(g.between(-3, 3)), dtype=g.maybe(dtype), exact=True)


@step()
def center_crop_pad(g):
    x = g.pick(NUMBERS, SOME_AXES)
    need(x.data.size > 0)
    axes = g.maybe(draw_axes(g, x.rank))
    shape = [g.between(1, 9) for _ in axes or x.shape]
    g.add("CenterCropPad", x, shape=shape, axes=axes, exact=True)


@step()
def reverse_sequence(g):
    x, time = g.pick(ELEMENTS, [2, 3, 4]), g.between(0, 1)
    need(x.data.size > 0)
    lengths = g.operand(g.numbers.integers(1, x.shape[time] + 1, x.shape[1 - time]))
    g.add("ReverseSequence", x, lengths, time_axis=time, batch_axis=1 - time, exact=True)


@step()
def old_scatter(g):
    need(g.opset < 11)
    x = g.pick(NUMBERS, SOME_AXES)
    axis, shape = draw_axis(g, x.rank), x.shape
    shape[axis] = 1
    places = g.operand(indices(g, x.shape[axis], shape))
    g.add("Scatter", x, places, g.partner(shape, x.dtype), axis=axis, exact=True)


@step()
def tensor_scatter(g):
    x, wraps = g.pick(NUMBERS, [3, 4]), g.chance()
    need(x.data.size > 0)
    axis, shape = g.between(1, x.rank - 1), x.shape
    shape[axis] = g.between(1, shape[axis])
    end = 3 * x.shape[axis] if wraps else x.shape[axis] - shape[axis] + 1
    starts = g.maybe(g.operand(g.numbers.integers(0, end, shape[0])), 0.8)
    options = {"axis": axis, "mode": "circular" if wraps else None}
    g.add("TensorScatter", x, g.partner(shape, x.dtype), starts, **options, exact=True)
