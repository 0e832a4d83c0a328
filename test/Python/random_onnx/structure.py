"""Steps that test how a graph is put together: weights, branches, calls and stray NaNs."""

from functools import partial

import numpy as np
from onnx import helper

from .graph import NUMBERS, Value, declare, list_opsets, need
from .products import gemm, matmul
from .reductions import cumulative
from .steps import STEPS, narrow, step
from .windows import convolution, pick_image, pool, resize, transposed_convolution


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
