"""Steps that quantize, or multiply what is quantized."""

import numpy as np
from onnx import TensorProto, helper
from onnx_models import pack_bits

from .graph import INTEGERS, Value, need
from .products import draw_right_shape
from .steps import BYTES, draw_axis, step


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
