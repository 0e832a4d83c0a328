"""The steps of random ONNX graphs. Each adds one operator, or a few that models use together."""

import random
from functools import partial

import numpy as np
from onnx import TensorProto, helper
from onnx_models import pack_bits
from random_onnx_graph import (
    ELEMENTS,
    EXTENTS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    Graph,
    Value,
    declare,
    list_opsets,
    need,
    prime_factors,
)

OPSETS = [7, 9, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 23, 23, 24, 24, 25, 26]
SOME_AXES, BYTES = range(1, 5), ["i1", "u1"]
STEPS = []
# A prime above the number of steps, so that its multiples visit them all.
STRIDE = 1009


def step(operators="", weight=1):
    """Registers a step, once for each of the operators that it takes as its second argument."""

    def register(function):
        variants = [partial(function, operator=name) for name in operators.split()]
        STEPS.extend((variants or [function]) * weight)
        return function

    return register


def spell_axis(g, axis, rank):
    return axis - rank * (g.opset >= 11 and g.chance())


def draw_axis(g, rank):
    return spell_axis(g, g.between(0, rank - 1), rank)


def draw_axes(g, rank):
    axes = g.random.sample(range(rank), g.between(1, rank))
    return [spell_axis(g, axis, rank) for axis in axes]


def draw_flag(g):
    return g.choose([None, 0, 1, 1])


def narrow(g, shape):
    """A shape that broadcasts to the given one."""
    shape = shape[g.between(0, len(shape)) * g.chance(0.4) :]
    return [1 if g.chance(0.2) else extent for extent in shape]


def broadcasting(g, x, dtype=None):
    """An operand that broadcasts with `x`, in either direction."""
    shape = [g.between(1, 4) if extent == 1 else extent for extent in x.shape]
    return g.partner(narrow(g, [3] * g.chance(0.1) + shape), dtype or x.dtype)


def positive(g, shape, dtype):
    return g.operand(np.asarray(g.numbers.integers(1, 9, shape) / 4, dtype))


def indices(g, extents, shape, dtype="i8"):
    extents = np.asarray(extents)
    need(np.all(extents > 0))
    return g.numbers.integers(-extents * (g.opset >= 11), extents, shape).astype(dtype)


# Elements


@step("Ceil Cos Erf Exp Floor HardSwish IsNaN Reciprocal Round Sigmoid Sin Softplus Tanh")
def function_of_floats(g, operator):
    g.add(operator, g.pick(FLOATS))


@step("Abs Identity Neg Relu Sign")
def function_of_numbers(g, operator):
    g.add(operator, g.pick(NUMBERS))


@step("Log Sqrt")
def function_of_positives(g, operator):
    x = g.add("Abs", g.pick(FLOATS))
    g.add(operator, g.add("Add", x, positive(g, [], x.dtype)))


@step("Elu Gelu HardSigmoid LeakyRelu")
def activation(g, operator):
    alpha, beta = (g.maybe(g.random.uniform(0.1, 2)) for _ in range(2))
    g.add(operator, g.pick(FLOATS), alpha=alpha, beta=beta, approximate=g.maybe("tanh"))


@step("Add Add Equal Greater GreaterOrEqual Less LessOrEqual Mul Mul Sub")
def binary(g, operator):
    x = g.pick(NUMBERS)
    g.add(operator, *g.random.sample([x, broadcasting(g, x)], 2))


@step("Div Mod")
def division(g, operator):
    x = g.pick(NUMBERS)
    divisor = g.draw(narrow(g, x.shape), x.dtype)
    # The least integer over -1 overflows.
    divisor[(divisor == 0) | (divisor == -1)] = 3
    g.add(operator, x, g.operand(divisor), fmod=1 if x.dtype.kind == "f" else draw_flag(g))


@step()
def power(g):
    x = g.pick([*FLOATS, "i4", "i8"])
    need(np.all(np.abs(x.data) < 100))
    dtype = g.choose([x.dtype, "f4", "i8"]) if g.opset >= 12 else x.dtype
    exponents = [0, 1, 2, 2, 3]
    if x.dtype.kind == np.dtype(dtype).kind == "f" and np.all(x.data > 0):
        exponents += [-1, -0.5, 0.5, 1.5]
    shape = g.choose([[], narrow(g, x.shape)])
    g.add("Pow", x, g.setting(g.numbers.choice(exponents, shape), dtype))


@step("Max Min Sum")
def variadic(g, operator):
    x = g.pick(NUMBERS)
    shapes = [narrow(g, x.shape) if g.opset > 7 else x.shape for _ in range(g.between(0, 2))]
    g.add(operator, *(g.partner(shape, x.dtype) for shape in shapes), x)


@step("And Not Or Xor")
def logic(g, operator):
    x = g.pick(["?"])
    g.add(operator, x, None if operator == "Not" else broadcasting(g, x))


@step(weight=2)
def where(g):
    x = g.pick(NUMBERS)
    other = broadcasting(g, x)
    mask = g.add("Less", x, other) if g.chance(0.3) else g.partner(narrow(g, x.shape), "?")
    g.add("Where", mask, *g.random.sample([x, other], 2))


@step(weight=2)
def cast(g):
    g.cast(g.pick(), g.choose(ELEMENTS))


@step()
def clip(g):
    x = g.pick(NUMBERS)
    bounds = [float(bound) if g.opset < 11 else g.operand(bound) for bound in g.draw([2], x.dtype)]
    g.add("Clip", x, min=g.maybe(bounds[0], 0.7), max=g.maybe(bounds[1], 0.7))


@step()
def prelu(g):
    x = g.pick(NUMBERS)
    g.add("PRelu", x, g.partner(narrow(g, x.shape), x.dtype))


# Views


@step(weight=2)
def reshape(g):
    x = g.pick(ranks=SOME_AXES)
    kept = g.between(0, x.rank - 1)
    shape = [1] * g.between(1, 3)
    need(x.data.size > 0)
    for factor in prime_factors(int(np.prod(x.shape[kept:]))):
        shape[g.between(0, len(shape) - 1)] *= factor
    if g.chance():
        shape[g.between(0, len(shape) - 1)] = -1
    if g.opset < 10 or g.chance():
        g.add("Reshape", x, shape=[0] * kept + shape)
        return
    # Exporters compute the new shape from the old one.
    front = g.add("Slice", g.add("Shape", x), *(g.operand(np.int64([n]), 0) for n in (0, kept)))
    entries = g.add("Concat", front, g.operand(np.int64(shape), 0), axis=0)
    del g.values[-3:]
    g.add("Reshape", x, entries, allowzero=draw_flag(g))


@step(weight=2)
def transpose(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Transpose", x, perm=g.maybe(g.random.sample(range(x.rank), x.rank), 0.8))


@step()
def flatten(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Flatten", x, axis=g.choose([None, x.rank, draw_axis(g, x.rank)]))


@step()
def squeeze(g):
    x = g.pick(ranks=SOME_AXES)
    units = [spell_axis(g, axis, x.rank) for axis in range(x.rank) if x.shape[axis] == 1]
    g.add("Squeeze", x, axes=g.random.sample(units, g.between(1, len(units))))


@step()
def unsqueeze(g):
    x, count = g.pick(), g.between(1, 2)
    axes = g.random.sample(range(x.rank + count), count)
    g.add("Unsqueeze", x, axes=[spell_axis(g, axis, x.rank + count) for axis in axes])


@step()
def expand(g):
    x = g.pick()
    shape = [g.between(1, 5) if extent == 1 else extent for extent in [1, *x.shape]]
    g.add("Expand", x, shape=narrow(g, shape))


@step()
def tile(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Tile", x, repeats=[g.choose([1, 1, 2, 3]) for _ in x.shape])


@step("DepthToSpace SpaceToDepth")
def blocks(g, operator):
    block = g.between(1, 3)
    factors = [1, block**2, 1, 1] if operator == "DepthToSpace" else [1, 1, block, block]
    x = g.pick(ranks=[4], shape=[g.between(1, 3) * factor for factor in factors])
    g.add(operator, x, blocksize=block, mode=g.choose([None, "DCR", "CRD"]))


# Indexing


@step(weight=3)
def slicing(g):
    x = g.pick(ranks=SOME_AXES)
    axes, starts, ends, steps = draw_axes(g, x.rank), [], [], []
    for axis in axes:
        extent, stride = x.shape[axis], g.choose([1, 1, 1, 2, 3, -1, -2] if g.opset > 9 else [1])
        start, end = sorted(g.between(0, extent + 1) for _ in range(2))[:: np.sign(stride)]
        starts.append(start - extent * (start < extent and g.chance(0.3)))
        ends.append(g.choose([end, end - extent, 2**63 - 1 if stride > 0 else -(2**63)]))
        steps.append(stride)
    y = g.add("Slice", x, starts=starts, ends=ends, axes=axes, steps=g.maybe(steps, 0.8))
    need(y.data.size > 0 or g.chance(0.1))


@step()
def split(g):
    x, count = g.pick(ranks=SOME_AXES), g.between(1, 3)
    axis = draw_axis(g, x.rank)
    cuts = sorted(g.between(0, x.shape[axis]) for _ in range(count - 1))
    sizes = g.maybe(np.diff([0, *cuts, x.shape[axis]]).tolist())
    g.add("Split", x, axis=axis, split=sizes, num_outputs=None if sizes else count, outputs=count)


@step(weight=2)
def concat(g):
    parts = [g.pick(ranks=SOME_AXES)]
    shape, axis = parts[0].shape, draw_axis(g, parts[0].rank)
    for _ in range(g.between(0, 2)):
        shape[axis] = g.choose([shape[axis], g.between(0, 5)])
        parts.insert(g.between(0, 1), g.partner(shape, parts[0].dtype))
    g.add("Concat", *parts, axis=axis)


@step(weight=2)
def pad(g):
    x = g.pick(ranks=SOME_AXES)
    need(x.data.size > 0)
    mode = g.choose([None, "constant", "edge", "reflect"] + ["wrap"] * (g.opset >= 19))
    axes = g.maybe(draw_axes(g, x.rank)) if g.opset >= 18 else None
    extents = [x.shape[axis] for axis in axes or range(x.rank)]
    pads = [g.choose([0, 0, 1, 2, 3, -1 if extent > 2 else 0]) for extent in extents * 2]
    filler = g.maybe(g.fresh([], x.dtype)) if g.opset >= 11 else None
    g.add("Pad", x, pads=pads, mode=mode, axes=axes, constant_value=filler, value=g.maybe(1.5))


@step()
def trilu(g):
    g.add("Trilu", g.pick(ranks=[2, 3, 4]), k=g.maybe(g.between(-4, 4)), upper=draw_flag(g))


@step(weight=2)
def gather(g):
    x = g.pick(ranks=SOME_AXES)
    axis, shape = draw_axis(g, x.rank), g.draw_shape(g.between(0, 2), 12)
    g.add(
        "Gather", x, g.operand(indices(g, x.shape[axis], shape, g.choose(["i4", "i8"]))), axis=axis
    )


def draw_reduction(g):
    return g.choose([None] + ["add", "mul"] * (g.opset >= 16) + ["max", "min"] * (g.opset >= 18))


@step("GatherElements ScatterElements")
def elements(g, operator):
    x, reduction = g.pick(ranks=SOME_AXES), draw_reduction(g)
    axis, shape = draw_axis(g, x.rank), [g.between(1, extent) for extent in x.shape]
    # ONNX does not define the order of updates to one element, which only a reduction forgives.
    if operator == "ScatterElements" and not reduction:
        shape[axis] = 1
    places = g.operand(indices(g, x.shape[axis], shape, g.choose(["i4", "i8"])))
    updates = g.partner(shape, x.dtype) if operator == "ScatterElements" else None
    g.add(operator, x, places, updates, axis=axis, reduction=reduction)


@step()
def gather_nd(g):
    x = g.pick(ranks=SOME_AXES)
    batch = g.between(0, x.rank - 1) * (g.opset >= 12)
    listed = x.shape[batch : g.between(batch + 1, x.rank)]
    shape = [*x.shape[:batch], *g.draw_shape(g.between(0, 2), 12), len(listed)]
    g.add("GatherND", x, g.setting(indices(g, listed, shape)), batch_dims=batch)


@step()
def scatter_nd(g):
    x, reduction = g.pick(ranks=SOME_AXES), draw_reduction(g)
    listed, outer = x.shape[: g.between(1, x.rank)], g.draw_shape(g.between(0, 2), 6)
    places = indices(g, listed, [*outer, len(listed)])
    rows = (places % listed).reshape(-1, len(listed))
    need(reduction or len(np.unique(rows, axis=0)) == len(rows))
    updates = g.partner(outer + x.shape[len(listed) :], x.dtype)
    g.add("ScatterND", x, g.setting(places), updates, reduction=reduction)


# Generators


@step("Shape Size")
def measure(g, operator):
    x = g.pick()
    g.add(operator, x, start=g.maybe(g.between(-3, 1)), end=g.maybe(g.between(-1, 4), 0.3))


@step()
def constant_of_shape(g):
    x, filler = g.pick(ranks=SOME_AXES), g.draw([1], g.choose(ELEMENTS))
    tensor = helper.make_tensor("", helper.np_dtype_to_tensor_dtype(filler.dtype), [1], filler)
    g.add("ConstantOfShape", g.add("Shape", x), value=g.maybe(tensor, 0.8))


@step()
def counting(g):
    dtype = g.choose(["f4", "f8", "i2", "i4", "i8"])
    start, delta = g.draw([], dtype), g.choose([1, 1, 2, 3, -1, -3])
    delta = delta / 4 if dtype[0] == "f" else delta
    limit = start + delta * g.choose([-1, 0, 2.5, 7, 20.5, 40])
    # Releases of ONNX Runtime disagree on a limit that is within rounding of a step.
    need(dtype[0] == "i" or start * 4 % 1 == 0)
    g.add("Range", *(g.setting(number, dtype) for number in (start, limit, delta)))


# Reductions and norms


@step("ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum")
def reduction(g, operator):
    x = g.pick(NUMBERS, SOME_AXES)
    need(x.data.size > 0)
    axes = g.maybe(draw_axes(g, x.rank), 0.8)
    g.add(operator, x, axes=axes, keepdims=draw_flag(g), noop_with_empty_axes=g.maybe(1, 0.2))


@step("ArgMax ArgMin")
def extreme(g, operator):
    x = g.pick(NUMBERS, SOME_AXES)
    need(x.data.size > 0)
    axis = g.maybe(draw_axis(g, x.rank), 0.8)
    g.add(operator, x, axis=axis, keepdims=draw_flag(g), select_last_index=draw_flag(g))


@step("CumProd CumSum")
def cumulative(g, operator):
    x = g.pick(NUMBERS, SOME_AXES)
    g.add(operator, x, axis=draw_axis(g, x.rank), exclusive=draw_flag(g), reverse=draw_flag(g))


@step("LogSoftmax Softmax")
def softmax(g, operator):
    x = g.pick(FLOATS, SOME_AXES)
    g.add(operator, x, axis=g.maybe(draw_axis(g, x.rank), 0.7))


@step("LayerNormalization RMSNormalization")
def layer_norm(g, operator):
    x = g.pick(FLOATS, SOME_AXES)
    axis, is_layer = draw_axis(g, x.rank), operator == "LayerNormalization"
    scale, bias = (g.partner(x.shape[axis:], x.dtype) for _ in range(2))
    outputs = g.choose([1, 1, 3]) if is_layer else 1
    bias = g.maybe(bias) if is_layer else None
    g.add(operator, x, scale, bias, axis=axis, epsilon=g.maybe(0.1), outputs=outputs)


@step("BatchNormalization GroupNormalization InstanceNormalization")
def channel_norm(g, operator):
    x = g.pick(FLOATS, [3, 4])
    need(x.data.size > 0)
    # ONNX Runtime scales before it subtracts the mean, which cancels badly in a flat channel.
    variances = x.data.astype("f8").var(tuple(range(2, x.rank)))
    need(operator == "BatchNormalization" or variances.min() > 1e-3)
    channels = x.shape[1]
    numbers = [g.partner([channels], x.dtype) for _ in range(2)]
    if operator == "BatchNormalization":
        numbers += [g.partner([channels], x.dtype), positive(g, [channels], x.dtype)]
    g.add(operator, x, *numbers, epsilon=g.maybe(0.1), num_groups=draw_divisor(g, channels))


# Products


def draw_right_shape(g, x):
    """The shape of a right factor for `x`, which may be a vector, a matrix or a batch."""
    batch = narrow(g, [g.between(1, 3) if n == 1 else n for n in [1, *x.shape[:-2]]])
    matrix = [x.shape[-1], g.draw_extent()]
    return g.choose([matrix[:1], matrix, matrix, matrix, matrix, batch + matrix])


@step(weight=4)
def matmul(g):
    x = g.pick([*FLOATS, "i4", "i8"], SOME_AXES)
    need(x.data.size > 0)
    if x.rank > 1 and g.chance(0.2):
        g.add("MatMul", g.partner([g.draw_extent(), x.shape[-2]], x.dtype), x)
    else:
        g.add("MatMul", x, g.partner(draw_right_shape(g, x), x.dtype, 0.3))


@step(weight=2)
def gemm(g):
    x, turns_left, turns_right = g.pick(FLOATS, [2]), draw_flag(g), draw_flag(g)
    (rows, depth), columns = x.shape[:: -1 if turns_left else 1], g.draw_extent()
    weights = g.partner([depth, columns][:: -1 if turns_right else 1], x.dtype, 0.3)
    bias = g.maybe(g.partner(narrow(g, [rows, columns]), x.dtype), 0.8)
    alpha, beta = (g.choose([None, None, 0.0, 0.5, -2.0]) for _ in range(2))
    g.add("Gemm", x, weights, bias, transA=turns_left, transB=turns_right, alpha=alpha, beta=beta)


@step(weight=2)
def einsum(g):
    x = g.pick([*FLOATS, "i4", "i8"], SOME_AXES)
    need(x.data.size > 0)
    extents = dict(zip("abcd", x.shape, strict=False))
    terms, operands = ["".join(extents)], [x]
    extents |= {"y": g.between(1, 9), "z": g.between(1, 5)}
    for _ in range(g.between(0, 2)):
        terms.append("".join(g.random.sample(list(extents), g.between(1, 3))))
        operands.append(g.partner([extents[label] for label in terms[-1]], x.dtype))
    labels = sorted(set("".join(terms)))
    result = "->" + "".join(g.random.sample(labels, g.between(0, len(labels))))
    g.add("Einsum", *operands, equation=",".join(terms) + result * g.chance(0.8))


# Quantization


def draw_quantization(g, x, dtype, scale_type):
    """A scale and a zero point: for the whole tensor, along an axis, or for blocks of one."""
    shape, options = [], {}
    if g.opset >= 13 and x.rank > 0 and g.chance(0.4):
        options["axis"] = axis = draw_axis(g, x.rank)
        shape = [x.shape[axis]]
        if g.opset >= 21 and g.chance():
            options["block_size"], shape = g.between(2, 4), x.shape
            shape[axis] = -(-shape[axis] // options["block_size"])
    scale = g.numbers.choice([1 / 64, 1 / 8, 0.5, 2], shape)
    # For halves, ONNX Runtime divides in another type than ONNX prescribes.
    scale = scale * g.choose([1, 1 if scale_type == "f2" else 0.73])
    zero = g.draw(shape, dtype) if g.chance(0.7) else np.zeros(shape, dtype)
    return g.operand(np.asarray(scale, scale_type), 0.3), g.operand(zero, 0.3), options


def quantize(g, x, dtypes=BYTES):
    scale, zero, options = draw_quantization(g, x, g.choose(dtypes), x.dtype)
    return g.add("QuantizeLinear", x, scale, g.maybe(zero, 0.8), **options)


@step(weight=2)
def quantization(g):
    quantize(g, g.pick(["f4", "f4", "f2"]), [*BYTES, "i2"])


@step()
def dynamic_quantization(g):
    x = g.pick(["f4"])
    g.add("DynamicQuantizeLinear", x, outputs=3)


@step(weight=2)
def dequantization(g):
    x = g.pick(INTEGERS)
    scale, zero, options = draw_quantization(g, x, x.dtype, g.choose(["f4", "f4", "f2"]))
    g.add("DequantizeLinear", x, scale, g.maybe(zero) if x.dtype != "i4" else None, **options)


def multiply_bytes(_, left, right, left_zero=None, right_zero=None):
    """ONNX Runtime's own product saturates on some CPUs, and lacks most forms of zero points."""

    def center(factor, zero):
        return factor.astype("i4") - (0 if zero is None else zero.astype("i4"))

    if left_zero is not None and left_zero.ndim == 1 and left.ndim > 1:
        left_zero = left_zero[:, None]
    return [center(left, left_zero) @ center(right, right_zero)]


@step(weight=6)
def product_of_bytes(g, x=None, weights=None):
    """Its left factor is given, or quantized in either way."""
    x, zero = x or g.pick(["f4", "f4", *BYTES], [1, 2, 2, 2, 3, 3, 4]), None
    need(x.data.size > 0)
    if x.dtype == "f4" and g.chance():
        x = quantize(g, x)
    elif x.dtype == "f4":
        x, _, zero = g.add("DynamicQuantizeLinear", x, outputs=3)
    weights = weights or g.partner(draw_right_shape(g, x), g.choose(BYTES))
    shape = weights.shape
    rows = x.shape[:1] if x.rank == 2 else [*x.shape[:-1], 1]
    columns = [*shape[:-2], 1, shape[-1]] if len(shape) > 2 else shape[1:]
    zero = zero or g.maybe(g.fresh(g.choose([[], [], [1], rows]), x.dtype))
    other = g.maybe(g.fresh(g.choose([[], [1], columns, columns]), weights.dtype, 0.25))
    y = g.add("MatMulInteger", x, weights, zero, other, oracle=multiply_bytes)
    if g.chance():
        g.add("Mul", g.cast(y, "f4"), g.operand(np.float32(2**-14)))


def quantized_layer(g):
    """As in an exported model, any number of rows meet constant weights."""
    features = [g.choose([16, 24, 30, 32, 35, 64, 128]) for _ in range(2)]
    shape = [*g.draw_shape(g.between(1, 2), 300), features[0]]
    data = g.draw(shape, g.choose(["f4", "f4", "f4", *BYTES]))
    product_of_bytes(g, g.operand(data, 1, is_batch=True), g.fresh(features, g.choose(BYTES), 0))


def pick_rows(g, depths):
    """The left factor of a layer with quantized weights."""
    shape = [*g.draw_shape(g.between(0, 2), 100), g.choose(depths)]
    if g.chance():
        return g.operand(g.draw(shape, g.choose(["f4", "f4", "f4", "f2"])), 1, is_batch=True)
    x = g.pick(["f4"], [1, 2, 3], shape)
    need(x.data.size > 0)
    return x


def draw_block_scales(g, shape, dtype):
    scales = g.numbers.choice([1 / 64, -1 / 32, 1 / 8], shape) * g.choose([1, 0.73])
    return g.operand(scales.astype(dtype), 0.1)


@step(weight=5)
def product_of_n_bits(g):
    x = pick_rows(g, [16, 32, 40, 64, 96, 100, 256])
    bits, block, columns = g.choose([2, 4, 4, 4, 8]), g.choose([16, 32, 128]), g.draw_extent()
    shape = [columns, -(-x.shape[-1] // block)]
    weights = g.operand(pack_bits(g.numbers.integers(0, 2**bits, [*shape, block]), bits), 0.1)
    scales = draw_block_scales(g, g.choose([shape, [np.prod(shape)]]), x.dtype)
    zeros = g.numbers.integers(0, 2**bits, shape)
    # ONNX Runtime takes floats as zero points only for 4 bits.
    zeros = (zeros / 2).astype(x.dtype) if bits == 4 and g.chance(0.3) else pack_bits(zeros, bits)
    zeros = g.operand(zeros, 0.1) if g.chance(0.6) else None
    bias = g.fresh([columns], x.dtype) if g.chance() else None
    sizes = {"K": x.shape[-1], "N": columns, "bits": bits, "block_size": block}
    if g.chance(0.4):
        # These rows are bytes times a scale already, so it does not matter who rounds them.
        rows = g.numbers.integers(-127, 128, x.shape)
        rows[..., ::16] = 127
        x, sizes["accuracy_level"] = g.operand((rows / 64).astype(x.dtype), 1), 4
    inputs = [x, weights, scales, zeros, None, bias]
    g.add_node("MatMulNBits", inputs, {"domain": "com.microsoft", **sizes})


@step(weight=5)
def product_of_dequantized_blocks(g):
    need(g.opset >= 21)
    x, is_transposed = pick_rows(g, [16, 32, 35, 64, 96]), g.chance()
    shape = [x.shape[-1], g.draw_extent()][:: -1 if is_transposed else 1]
    axis, block = g.choose([int(is_transposed)] * 3 + [0, 1]), g.choose([2, 5, 8, 16, 32])
    blocks = [-(-extent // block) if own == axis else extent for own, extent in enumerate(shape)]
    dtype, is_narrow = g.choose(BYTES), g.chance(0.7)

    def draw_integers(shape):
        """The oracle gets integers of 4 bits as bytes."""
        if not is_narrow:
            return g.fresh(shape, dtype, 0.1)
        x = Value(g.new_name(), g.draw(shape, dtype) >> 4)
        element = TensorProto.INT4 if dtype == "i1" else TensorProto.UINT4
        data = pack_bits(x.data.ravel(), 4).tobytes()
        g.initializers.append(helper.make_tensor(x.name, element, shape, data, raw=True))
        return x

    inputs = [draw_integers(shape), draw_block_scales(g, blocks, x.dtype)]
    inputs += [draw_integers(blocks)] if g.chance() else []
    weights = g.add("DequantizeLinear", *inputs, axis=axis, block_size=block)
    # Weights that no later node reads need not be stored as floats.
    g.values.pop()
    if is_transposed:
        weights = g.add("Transpose", weights)
        g.values.pop()
    g.add("MatMul", x, weights)


# Windows


def draw_divisor(g, number):
    return g.choose([1, *(d for d in range(1, number + 1) if number % d == 0)])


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


# Attention


def draw_mask(g, shape, dtype):
    """Booleans, or floats that may be minus infinity. The first key stays visible."""
    visible = g.numbers.random(shape) < 0.7
    visible[..., 0] = True
    if g.chance():
        return g.operand(visible, 0.7)
    hidden = g.choose([-np.inf, -1e4])
    mask = g.operand(np.where(visible, g.draw(shape, dtype), hidden).astype(dtype), 0.7)
    mask.is_setting = True
    return mask


def pick_heads(g):
    shape = [g.between(1, 2), g.choose([1, 2, 4]), g.draw_extent(), g.choose([2, 4, 6, 8, 16])]
    x = g.pick(["f4", "f4", "f4", "f2"], [4], shape)
    need(x.data.size > 0)
    return x


def join_heads(g, x):
    return g.add("Reshape", g.add("Transpose", x, perm=[0, 2, 1, 3]), shape=[0, 0, -1])


@step(weight=5)
def attention(g):
    need(g.opset >= 23)
    query = pick_heads(g)
    (batch, heads, length, depth), dtype = query.shape, query.dtype
    groups, keys, past = (
        draw_divisor(g, heads),
        g.choose([length, g.draw_extent()]),
        g.maybe(3, 0.3),
    )
    depths, total = (depth, g.choose([depth, 3, 8])), keys + (past or 0)
    options = {"is_causal": draw_flag(g), "scale": g.maybe(0.3), "softcap": g.maybe(2.0, 0.2)}
    # ONNX Runtime lets one query that has a past see all keys, even if several are new.
    need(not (past and options["is_causal"] and length == 1 < keys))
    shapes = [[batch, groups, keys, size] for size in depths]
    if g.chance(0.3):
        query, shapes = join_heads(g, query), [[batch, keys, groups * size] for size in depths]
        options |= {"q_num_heads": heads, "kv_num_heads": groups}
    inputs = [query, *(g.partner(shape, dtype, 0.8) for shape in shapes)]
    scores = [batch, heads, length, total]
    shape = narrow(g, scores[:-1]) + [g.choose([total, total, total, 1])]
    if g.opset >= 24 and g.chance(0.2):
        shape[-1] = g.between(1, total)
    inputs.append(g.maybe(draw_mask(g, shape, dtype), 0.7))
    if past:
        inputs += [g.partner([batch, groups, past, size], dtype, 0.8) for size in depths]
    elif g.chance(0.3):
        options["nonpad_kv_seqlen"] = [g.between(min(length, total), total) for _ in range(batch)]

    def spell_out_mask(run, query, key, value, mask=None, *others):
        """ONNX Runtime neither broadcasts nor pads the last two axes of a mask."""
        if mask is not None and g.opset >= 24:
            hidden = np.full([*mask.shape[:-1], total - mask.shape[-1]], -np.inf)
            mask = np.concatenate([mask, hidden > 0 if mask.dtype == bool else hidden], -1)
            mask = mask.astype(inputs[3].dtype)
        mask = None if mask is None else np.broadcast_to(mask, scores).copy()
        return run(query, key, value, mask, *others)

    g.add("Attention", *inputs, outputs=3 if past else 1, oracle=spell_out_mask, **options)


@step(weight=3)
def spelled_attention(g):
    query = pick_heads(g)
    (*front, length, depth), dtype, keys = query.shape, query.dtype, g.draw_extent()
    key = g.add("Transpose", g.partner([*front, keys, depth], dtype, 0.8), perm=[0, 1, 3, 2])
    scores = g.add("Mul", g.add("MatMul", query, key), g.operand(np.asarray(0.25, dtype), 0.2))
    if g.chance(0.7):
        mask = g.partner(narrow(g, scores.shape), "?", 0.8)
        if g.opset >= 14 and g.chance():
            mask = g.add("Trilu", g.operand(np.ones([length, keys], bool)), upper=0)
        scores = g.add("Where", mask, scores, g.setting(-30, dtype))
    shares = g.add("Softmax", scores, axis=3)
    g.add("MatMul", shares, g.partner([*front, keys, g.choose([depth, 5])], dtype, 0.8))


@step(weight=2)
def rotary_embedding(g):
    need(g.opset >= 23)
    x = pick_heads(g)
    batch, heads, length, depth = x.shape
    rotated = g.maybe(2 * g.between(1, depth // 2))
    need(depth % 2 == 0)
    options = {"rotary_embedding_dim": rotated, "interleaved": draw_flag(g), "num_heads": heads}
    rows, positions = [batch, length], None
    if g.chance():
        rows, positions = [length + 3], g.operand(g.numbers.integers(0, length + 3, rows))
    tables = [g.partner([*rows, (rotated or depth) // 2], x.dtype) for _ in range(2)]
    g.add("RotaryEmbedding", join_heads(g, x) if g.chance() else x, *tables, positions, **options)


# Structure


@step(weight=4)
def stray_nan(g):
    """One NaN must reach just the results that depend on it, whatever is padded with zeros."""
    x = pick_image(g)
    place = np.arange(x.data.size).reshape(x.shape) == g.between(0, x.data.size - 1)
    cumulative_sum = partial(cumulative, operator="CumSum")
    sums = [convolution, transposed_convolution, matmul, gemm, cumulative_sum]
    g.allows_nan = True
    try:
        g.add("Where", g.operand(place), g.setting(np.nan, x.dtype), x)
        g.choose([*sums, partial(pool, operator="AveragePool")])(g)
    finally:
        g.allows_nan = False


@step(weight=2)
def stray_nan_weight(g):
    g.allows_nan = True
    try:
        transposed_convolution(g, has_nan_weight=True)
    finally:
        g.allows_nan = False


@step(weight=3)
def wide_convolution(g):
    """So many channels repay Winograd's transform. A NaN must not spread over its tile."""
    inputs, outputs = (g.choose([32, 40, 64, 67]) for _ in range(2))
    x = g.fresh([g.between(1, 2), inputs, g.between(3, 22), g.between(3, 22)], "f4", 1)
    g.allows_nan = g.chance(0.3)
    try:
        if g.allows_nan:
            place = np.arange(x.data.size).reshape(x.shape) == g.between(0, x.data.size - 1)
            x = g.add("Where", g.operand(place), g.setting(np.nan, "f4"), x)
        weights, bias = g.fresh([outputs, inputs, 3, 3], "f4", 0), g.fresh([outputs], "f4")
        g.add("Conv", x, weights, g.maybe(bias), pads=[g.choose([0, 1, 1, 2]) for _ in range(4)])
    finally:
        g.allows_nan = False


@step(weight=4)
def padded_layer(g):
    """A layer writes straight into the padded, and perhaps joined, input of a convolution."""
    g.choose([convolution, convolution, transposed_convolution, resize])(g)
    x = g.values[-1]
    need(x.dtype.kind == "f" and x.data.size > 0)
    if g.chance():
        x = g.add("Relu", x)
    if g.chance():
        # A pool gives its result the layout that convolutions have.
        window = [1] * (x.rank - 2)
        other = g.add("MaxPool", g.partner(x.shape, x.dtype), kernel_shape=window)
        x = g.add("Concat", *g.random.sample([x, other], 2), axis=g.choose([1, 1, 0, x.rank - 1]))
    weights = g.fresh([g.between(1, 9), x.shape[1], *[3] * (x.rank - 2)], x.dtype, 0.3)
    g.add("Conv", x, weights, pads=[g.choose([1, 1, 1, 2]) for _ in x.shape[2:] * 2])


@step(weight=8)
def work_on_weights(g):
    """Any steps on weights alone, which are large enough to be prepared, and then a user."""
    earlier, allowed, g.allows_inputs = g.values, g.allows_inputs, False
    shape = g.choose([[64, 64], [100, 48], [4, 35, 32], [2, 16, 12, 12]])
    try:
        g.values = [g.fresh(shape, g.choose(["f4", "f4", *NUMBERS]))]
        for _ in range(g.between(1, 3)):
            g.attempt(g.choose(STEPS))
        computed = g.values[1:]
    finally:
        g.values, g.allows_inputs = earlier, allowed
    need(computed and not any(np.isnan(value.data).any() for value in computed))
    g.values += computed
    w = g.pick(["f4", "i4"], [2, 3])
    if g.chance():
        g.add("MatMul", g.fresh([g.draw_extent(), w.shape[-2]], w.dtype, 1), w)
    else:
        g.add("Add", g.fresh(narrow(g, w.shape), w.dtype, 1), w)


@step(weight=2)
def branch(g):
    flag = g.operand(np.array(g.chance()), 0.8)
    if g.chance(0.3):
        flag = g.add("Greater", g.add("Size", g.pick()), g.setting(g.draw_extent()))
    sides = [g.detach(g.choose(STEPS))]
    for _ in range(20):
        if len(sides) < 2 and g.attempt(lambda g: sides.append(g.detach(g.choose(STEPS)))):
            kinds = {(result.rank, result.dtype) for _, result in sides}
            del sides[1 if len(kinds) > 1 else 2 :]
    need(len(sides) == 2)
    graphs = {
        name: helper.make_graph(nodes, name, [], [declare(y.name, y.data, [None] * y.rank)])
        for name, (nodes, y) in zip(["else_branch", "then_branch"], sides, strict=True)
    }
    taken = sides[int(flag.data)][1]
    g.values.append(Value(g.new_name(), taken.data, taken.error))
    g.nodes.append(helper.make_node("If", [flag.name], [g.values[-1].name], **graphs))


@step()
def call(g):
    nodes, y = g.detach(g.choose(STEPS))
    need(all(node.op_type != "If" for node in nodes))
    own = {name for node in nodes for name in node.output}
    inputs = sorted({name for node in nodes for name in node.input} - own - {""})
    name, opsets = g.new_name(), list_opsets(g.opset)
    g.functions.append(helper.make_function("local", name, inputs, [y.name], nodes, opsets))
    g.values.append(Value(g.new_name(), y.data, y.error))
    g.nodes.append(helper.make_node(name, inputs, [g.values[-1].name], domain="local"))


MAX_TRIES, MAX_QUANTIZED_TRIES = 5000, 50


def draw_graph(seed):
    """The model, its arguments, and its results. Successive seeds end with different steps, so that
    a short run meets most of them."""
    rng = random.Random(seed)
    # The order in which tests import the steps' modules must not change what a seed means.
    known = sorted(STEPS, key=lambda step: getattr(step, "func", step).__module__)
    for tries in range(MAX_TRIES):
        g = Graph(rng.getrandbits(32), rng.choice(OPSETS))
        steps = rng.choices(known, k=rng.randint(2, 4))
        # Products of bytes have kernels of their own, so every fourth graph is a quantized model.
        # A last step that needs an old opset never fits one.
        if seed % 4 == 0 and tries < MAX_QUANTIZED_TRIES:
            steps = [quantized_layer] * len(steps)
        steps.append(known[seed * STRIDE % len(known)])
        # A step gets several tries, or those that are hard to fit would be rare.
        added = [any(g.attempt(step) for _ in range(8)) for step in steps]
        if added[-1] and sum(added) > 1:
            model, results = g.finish()
            return model, g.arguments, results
    raise AssertionError(f"no graph ends with {steps[-1]}")
