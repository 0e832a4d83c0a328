"""Steps of random ONNX graphs for the operators that ONNX Runtime's own tools write."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx_models import pack_bits, start_session

from .graph import Value, make_model, need
from .steps import BYTES, draw_flag, positive, step

FUSED_STEPS = {}


def fused_step(operators):
    """Registers a step as `step` does, and under the name of each of its operators."""

    def register(function):
        FUSED_STEPS.update(dict.fromkeys(operators.split(), function))
        return step(operators)(function)

    return register


def add_fused(g, operator, *inputs, outputs=1, oracle=None, **options):
    inputs = list(inputs)
    while inputs[-1] is None:
        inputs.pop()
    attributes = {name: value for name, value in options.items() if value is not None}
    return g.add_node(operator, inputs, {"domain": "com.microsoft", **attributes}, outputs, oracle)


def optional(g, shape, probability=0.5, dtype="f4"):
    return g.fresh(shape, dtype) if g.chance(probability) else None


def pick_tokens(g, width):
    """Sequences of tokens with so many features, which an earlier result may be projected to."""
    x = g.pick(["f4"], [3])
    need(x.data.size > 0 and x.shape[0] * x.shape[1] <= 300)
    if x.shape[2] == width:
        return x
    weights = g.operand(g.draw([x.shape[2], width], "f4") / np.float32(8), 0)
    return g.add("Tanh", g.add("MatMul", x, weights))


def draw_padding(g, batch, queries, keys, forms):
    """A mask that leaves each query the first key, since engines round hidden scores apart."""
    form = g.choose(forms)
    ends = g.numbers.integers(1, keys + 1, batch)
    if form == "ends":
        return g.setting(ends, "i4")
    if form == "ends and starts":
        return g.setting([*ends, *g.numbers.integers(0, ends)], "i4")
    mask = g.numbers.integers(0, 2, [batch, keys] if form == "keys" else [batch, queries, keys])
    mask[..., 0] = 1
    return form and g.operand(mask.astype("i4"))


def draw_score_bias(g, batch, heads, queries, keys):
    return optional(g, [g.choose([1, batch]), g.choose([1, heads]), queries, keys], 0.3)


@fused_step("Attention QAttention")
def projecting_attention(g, operator):
    heads, depth, is_causal = g.between(1, 3), g.choose([2, 4, 8]), draw_flag(g)
    x, past = pick_tokens(g, heads * depth), g.choose([0, 0, 1, 5])
    batch, tokens, width = x.shape
    is_plain = operator == "Attention"
    widths = [width, width, heads * g.between(1, 5)] if is_plain and not past else None
    columns = sum(widths or [width] * 3)
    forms = [None, "ends", "keys"] + ["pairs"] * is_plain + ["ends and starts"] * (not is_causal)
    mask = draw_padding(g, batch, tokens, past + tokens, forms)
    cache = g.fresh([2, batch, heads, past, depth], "f4") if past else None
    bias = g.fresh([columns], "f4")
    options = {"num_heads": heads, "unidirectional": is_causal, "outputs": 1 + bool(past)}
    if is_plain:
        weights = g.operand(g.draw([width, columns], "f4") / np.float32(4))
        scores = draw_score_bias(g, batch, heads, tokens, past + tokens)
        options |= {"qkv_hidden_sizes": widths, "scale": g.maybe(0.25)}
        add_fused(g, operator, x, weights, bias, mask, cache, scores, **options)
        return
    # Without VNNI, ONNX Runtime saturates products with signed weights.
    factors = [g.fresh(shape, "u1") for shape in (x.shape, [width, columns])]
    scales = [g.setting(scale, "f4") for scale in (1 / 128, 1 / 256)]
    zeros = [g.setting(g.between(100, 150), "u1") for _ in factors]
    add_fused(g, operator, *factors, bias, *scales, mask, *zeros, cache, **options)


@fused_step("MultiHeadAttention")
def multi_head_attention(g, operator):
    heads, depth, is_causal = g.between(1, 3), g.choose([2, 4, 8]), g.chance(0.3)
    q, past = pick_tokens(g, heads * depth), g.choose([0, 0, 1, 5])
    batch, tokens, width = q.shape
    keys = tokens if is_causal or past else g.between(1, 20)
    is_split = not past and not is_causal and g.chance(0.2)
    shape = [batch, heads, keys, depth] if is_split else [batch, keys, width]
    inputs = [q, g.partner(shape, "f4"), g.partner(shape, "f4")]
    inputs.append(optional(g, [3 * width], 0 if is_split else 0.5))
    inputs.append(draw_padding(g, batch, tokens, past + keys, [None, "ends", "keys", "pairs"]))
    inputs.append(draw_score_bias(g, batch, heads, tokens, past + keys))
    inputs += [g.fresh([batch, heads, past, depth], "f4") for _ in range(2 * bool(past))]
    options = {"unidirectional": int(is_causal), "scale": g.maybe(0.25), "num_heads": heads}
    options["mask_filter_value"] = g.maybe(-2.0, 0.3 * (not is_causal))
    add_fused(g, operator, *inputs, outputs=3 if past else 1, **options)


def draw_angles(g, positions, pairs):
    angles = g.numbers.uniform(0, 6, [positions, pairs])
    return [g.operand(f(angles).astype("f4"), 0.2) for f in (np.cos, np.sin)]


@fused_step("GroupQueryAttention")
def group_query_attention(g, operator):
    groups, size, depth = g.between(1, 2), g.between(1, 3), g.choose([16, 32])
    heads, is_packed, rotates = groups * size, g.chance(0.3), g.chance()
    q = pick_tokens(g, (heads + 2 * groups * is_packed) * depth)
    batch, tokens, _ = q.shape
    # ONNX Runtime continues several sequences only by one token each.
    longest = g.choose([0, 1, 7, 20]) * (batch == 1 or tokens == 1)
    starts = g.numbers.integers(0, longest + 1, batch)
    starts[0] = longest
    total = longest + tokens
    inputs = [q] + [optional(g, [batch, tokens, groups * depth], not is_packed) for _ in range(2)]
    room = g.choose([longest, total, total + 3])
    # What lies beyond a sequence's end is not specified, and ONNX Runtime makes it 0.
    is_used = (np.arange(room) < starts[:, None])[:, None, :, None]
    inputs += [g.operand(g.draw([batch, groups, room, depth], "f4") * is_used) for _ in range(2)]
    inputs += [g.operand((starts + tokens - 1).astype("i4")), g.setting(total, "i4")]
    inputs += draw_angles(g, total + 3, g.choose([8, depth // 2])) if rotates else [None] * 2
    scores = draw_score_bias(g, batch, heads, tokens, total) if room <= total else None
    inputs += [None, scores, optional(g, [heads], 0.2)]
    options = {"num_heads": heads, "kv_num_heads": groups, "scale": g.maybe(0.125)}
    options |= {"do_rotary": int(rotates), "rotary_interleaved": draw_flag(g)}
    options |= {"softcap": g.maybe(2.0, 0.3), "smooth_softmax": g.maybe(1, 0.2)}
    window = g.maybe(g.between(1, 6), 0.4)
    causal = g.maybe(0, 0.2 * (not window))
    add_fused(g, operator, *inputs, outputs=3, local_window_size=window, causal=causal, **options)


@fused_step("RotaryEmbedding")
def rotary_embedding(g, operator):
    heads, pairs, rest = g.between(1, 3), g.choose([1, 2, 8]), g.choose([0, 0, 4])
    depth = 2 * pairs + rest
    x = pick_tokens(g, heads * depth)
    batch, tokens, _ = x.shape
    if g.chance(0.3):
        x = g.fresh([batch, heads, tokens, depth], "f4")
    positions = g.numbers.integers(0, 5, [1] if g.chance() else [batch, tokens])
    options = {"num_heads": heads, "rotary_embedding_dim": 2 * pairs} if rest else {}
    tables = draw_angles(g, tokens + 5, pairs)
    add_fused(g, operator, x, g.operand(positions), *tables, interleaved=draw_flag(g), **options)


@fused_step("SimplifiedLayerNormalization")
def simplified_norm(g, operator):
    x = g.pick(["f4", "f8"], [1, 2, 3, 4])
    need(x.data.size > 0)
    axis = g.between(-x.rank, x.rank - 1)
    gain = g.fresh(x.shape[axis:], x.dtype)
    g.add_node(operator, [x, gain], {"axis": axis, "epsilon": g.choose([1e-5, 0.25])})


@fused_step("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_norm(g, operator):
    x = g.pick(["f4"], [3])
    need(x.data.size > 0)
    skip = g.partner(g.choose([x.shape, x.shape, [1, *x.shape[1:]], x.shape[1:]]), "f4")
    lists = [optional(g, x.shape[2:]) for _ in range(1 if "Simplified" in operator else 2)]
    gain, gives_sum = g.fresh(x.shape[2:], "f4"), g.chance()

    def hide_statistics(run, *arrays):
        y, _, _, total = run(*arrays)
        return y, np.float32(0), np.float32(0), total

    options = {"outputs": 4, "oracle": hide_statistics} if gives_sum else {}
    add_fused(g, operator, x, skip, gain, *lists, epsilon=g.choose([1e-5, 0.25]), **options)
    if gives_sum:
        g.nodes[-1].output[1:3] = ["", ""]
        del g.values[-3:-1]


@fused_step("EmbedLayerNormalization")
def embed_norm(g, operator):
    shape, width = [g.between(1, 3), g.between(1, 9)], g.choose([4, 16, 35])
    words, segments, positions = (g.operand(g.numbers.integers(0, 9, shape, "i4")) for _ in "wsp")
    tables = [g.fresh([9, width], "f4", 0.2) for _ in range(2)] + [optional(g, [9, width])]
    ends = g.numbers.integers(0, shape[1] + 1, [shape[0], 1])
    mask = g.operand((np.arange(shape[1]) < ends).astype("i4"))
    inputs = [words, tables[2] and segments, *tables, *(g.fresh([width], "f4") for _ in range(2))]
    inputs += [g.maybe(mask), g.maybe(positions)]
    add_fused(g, operator, *inputs, outputs=g.between(2, 3), epsilon=g.maybe(0.25))


@fused_step("BiasGelu FastGelu Gelu QuickGelu")
def fused_gelu(g, operator):
    x = g.pick(["f4"], [1, 2, 3, 4])
    need(x.data.size > 0)
    bias = optional(g, x.shape[-1:], {"BiasGelu": 1, "FastGelu": 0.5}.get(operator, 0))
    add_fused(g, operator, x, bias, alpha=g.maybe(1.0) if operator == "QuickGelu" else None)


@fused_step("FusedMatMul")
def fused_matmul(g, operator):
    x = g.pick(["f4"], [2, 3, 4])
    need(x.data.size > 0)
    flags = {f"trans{side}": draw_flag(g) for side in "AB"}
    flags |= {f"transBatch{side}": g.maybe(1, 0.3 * (x.rank > 2)) for side in "AB"}
    *batch, rows, depth = x.shape
    if flags["transBatchA"]:
        rows, *batch, depth = x.shape
    matrix = [rows if flags["transA"] else depth, g.between(1, 20)][:: -1 if flags["transB"] else 1]
    shape = [matrix[0], *batch, matrix[1]] if flags["transBatchB"] else [*batch, *matrix]
    add_fused(g, operator, x, g.partner(shape, "f4"), alpha=g.maybe(0.5), **flags)


ACTIVATIONS = {
    "Relu": [],
    "Sigmoid": [],
    "Tanh": [],
    "LeakyRelu": [0.25],
    "HardSigmoid": [0.3, 0.4],
}


@fused_step("FusedGemm")
def fused_gemm(g, operator):
    x, columns, name = g.pick(["f4"], [2]), g.between(1, 20), g.choose(ACTIVATIONS)
    options = dict(zip(["activation_alpha", "activation_beta"], ACTIVATIONS[name], strict=False))
    weights, bias = g.fresh([columns, x.shape[1]], "f4"), optional(g, [columns])
    need(x.data.size > 0)
    add_fused(g, operator, x, weights, bias, activation=name, transB=1, alpha=0.5, **options)


@fused_step("FusedConv")
def fused_conv(g, operator):
    x, filters = g.pick(["f4"], [4]), g.between(1, 6)
    need(x.data.size > 0)
    name, parameters = g.choose([*ACTIVATIONS.items(), ("Clip", [-1.0, 2.0])])
    inputs = [x, g.fresh([filters, x.shape[1], 3, 3], "f4", 0.2), optional(g, [filters])]
    inputs.append(optional(g, [x.shape[0], filters, *x.shape[2:]]))
    options = {"activation": name, "activation_params": parameters or None, "pads": [1] * 4}
    add_fused(g, operator, *inputs, **options)


@fused_step("DynamicQuantizeMatMul MatMulIntegerToFloat")
def scaled_product_of_bytes(g, operator):
    shape, columns = [g.between(1, 3), g.between(1, 9), g.choose([5, 16, 64])], g.between(1, 20)
    # Without VNNI, ONNX Runtime saturates the products of large signed weights.
    dtype, each = g.choose(BYTES), g.choose([[], [columns]])
    weights = g.operand(g.draw([shape[2], columns], dtype) >> (dtype == "i1"), 0.2)
    scale = g.operand(positive(g, each, "f4").data / np.float32(64))
    zero, bias = optional(g, each, dtype=dtype), optional(g, [columns])
    if operator == "DynamicQuantizeMatMul":
        # No element is near the middle between two bytes.
        rows = g.numbers.integers(-100, 156, shape)
        rows.flat[:2] = -100, 155
        add_fused(g, operator, g.setting(rows / 64, "f4"), weights, scale, zero, bias)
    else:
        scales, zeros = [g.setting(1 / 64, "f4"), scale], [optional(g, [], dtype="u1"), zero]
        add_fused(g, operator, g.fresh(shape, "u1"), weights, *scales, *zeros, bias)


@fused_step("GatherBlockQuantized")
def gather_blocks(g, operator):
    need(g.opset >= 21)
    element, bits = g.choose([("INT4", 4), ("UINT4", 4), ("UINT8", 4), ("UINT8", 8), ("UINT8", 2)])
    is_bytes, block = element == "UINT8", g.choose([16, 32])
    shape = [g.between(1, 9), g.between(1, 20), g.choose([16, 48, 64] + [35] * (not is_bytes))]
    axis, block_axis = (0, 2) if is_bytes else (g.between(0, 2), g.between(0, 2))
    blocks = [-(-n // block) if own == block_axis else n for own, n in enumerate(shape)]

    def draw_integers(shape):
        integers = g.numbers.integers(0, 1 << bits, shape)
        if is_bytes:
            return numpy_helper.from_array(pack_bits(integers, bits), g.new_name())
        data = pack_bits(integers.ravel(), bits).tobytes()
        return helper.make_tensor(g.new_name(), getattr(TensorProto, element), shape, data, True)

    # NumPy has no integers of 4 bits, so the oracle gets all inputs as initializers.
    indices = g.numbers.integers(-shape[axis], shape[axis], g.draw_shape(g.between(0, 2), 12))
    given = [g.operand(indices), positive(g, blocks, "f4")]
    stored = [draw_integers(shape)] + [draw_integers(blocks) for _ in range(g.between(0, 1))]
    names = [x.name for x in [stored[0], *given, *stored[1:]]]
    options = {"gather_axis": axis, "quantize_axis": block_axis, "block_size": block, "bits": bits}
    node = helper.make_node(operator, names, [g.new_name()], domain="com.microsoft", **options)
    constants = stored + [numpy_helper.from_array(x.data, x.name) for x in given]
    outputs = [helper.make_empty_tensor_value_info(node.output[0])]
    model = make_model(helper.make_graph([node], "node", [], outputs, constants), g.opset)
    (y,) = start_session(model).run(None, {})
    g.initializers += stored
    g.nodes.append(node)
    g.values.append(Value(node.output[0], y))
