"""Steps that attend, with the standard's operators or spelled out."""

import numpy as np

from .graph import need
from .steps import draw_divisor, draw_flag, narrow, step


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
