"""Steps that reduce or normalize."""

from .graph import FLOATS, NUMBERS, need
from .steps import SOME_AXES, draw_axes, draw_axis, draw_divisor, draw_flag, positive, step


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
