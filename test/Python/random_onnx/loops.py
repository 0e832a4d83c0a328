"""The steps of random ONNX graphs that repeat something: recurrent layers, Loop and Scan."""

import numpy as np
import onnx.parser
from onnx import helper

from .graph import need
from .steps import spell_axis, step

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
FUNCTIONS = {"RNN": 1, "GRU": 2, "LSTM": 3}


@step("GRU LSTM RNN", weight=2)
def recurrent_layer(g, operator):
    x = g.pick(["f4"], [3])
    steps, batch, width = x.shape
    need(x.data.size > 0 and steps <= 35)
    direction = g.choose(["forward", "reverse", "bidirectional"])
    count, units = 1 + (direction == "bidirectional"), g.choose([1, 3, 8, 17, 32])
    gates = GATES[operator] * units

    def weights(*shape):
        return g.operand(g.draw([count, *shape], "f4") / max(shape[-1], 4), 0.2)

    def state():
        return g.partner([count, batch, units], "f4") if g.chance() else None

    names = g.random.choices(["Sigmoid", "Tanh", "Softsign"], k=FUNCTIONS[operator])
    second = g.choose([names, names[::-1]]) * (count - 1)
    lengths = g.numbers.integers(1, steps + 1, batch).astype("i4")
    g.add(
        operator,
        x,
        weights(gates, width),
        weights(gates, units),
        outputs=3 if operator == "LSTM" else 2,
        B=weights(2 * gates) if g.chance() else None,
        sequence_lens=g.operand(lengths) if g.chance(0.3) else None,
        initial_h=state(),
        **({"initial_c": state()} if operator == "LSTM" else {}),
        P=weights(3 * units) if operator == "LSTM" and g.chance(0.3) else None,
        hidden_size=units,
        direction=direction,
        activations=g.maybe(names + second, 0.3),
        clip=g.maybe(0.75, 0.3),
        linear_before_reset=g.maybe(1),
        input_forget=g.maybe(1, 0.2),
    )


def spell_type(value, rank=None):
    element = onnx.TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(value.dtype)).lower()
    rank = value.rank if rank is None else rank
    return element + f"[{','.join('?' * rank)}]" * (rank > 0)


def parse_body(g, text):
    """Each `$` starts a name that no other graph has."""
    return onnx.parser.parse_graph("body " + text.replace("$", g.new_name() + "_"))


@step(weight=4)
def loop(g):
    need(g.opset >= 13)
    x = g.pick(["f4", "i4", "i8"], [1, 2, 3])
    other, axis = g.partner(x.shape, x.dtype), g.between(0, x.rank - 1)
    tensor = spell_type(x)
    # Each gives the next tensor, and one of a fixed shape.
    update = g.choose(
        [
            "$next = Add($x, $y) $part = Neg($x)",
            "$next = Identity($y) $part = Identity($x)",
            "$next = Identity($x) $part = Max($x, $y)",
            f"$next = Concat<axis = {axis}>($x, $y) $part = ReduceMax<keepdims = 1>($x)",
        ]
    )
    passed = g.choose(["Identity($y)", "Neg($y)"] + ["Identity($x)"] * ("Concat" not in update))
    count, last = g.between(1, 9), g.between(0, 9)
    test = g.choose(["Identity($go)", "Less($i, $last)"])
    body = parse_body(
        g,
        f"""(int64 $i, bool $go, {tensor} $x, {tensor} $y)
        => (bool $more, {tensor} $next, {tensor} $other, {tensor} $part, int64 $index) {{
          $last = Constant<value = int64 {{{last}}}>()
          $more = {test}
          {update}
          $other = {passed}
          $index = Identity($i)
        }}""",
    )
    need(x.data.size > 0)
    limit = g.setting(count) if "Less" not in test or g.chance() else None
    g.add_node("Loop", [limit, g.setting(True, "?"), x, other], {"body": body}, outputs=4)


@step(weight=3)
def scan(g):
    need(g.opset >= 11)
    x = g.pick(["f4", "i4", "i8"], [1, 2, 3])
    need(x.data.size > 0)
    axis = g.between(0, x.rank - 1)
    start = g.partner(np.delete(x.shape, axis).tolist(), x.dtype)
    part = spell_type(x, x.rank - 1)
    body = parse_body(
        g,
        f"""({part} $sum, {part} $x) => ({part} $next, {part} $y) {{
          $next = Add($sum, $x)
          $y = {g.choose(["Identity($next)", "Identity($sum)", "Sub($x, $sum)"])}
        }}""",
    )
    attributes = {
        "body": body,
        "num_scan_inputs": 1,
        "scan_input_axes": [spell_axis(g, axis, x.rank)],
        "scan_input_directions": [g.between(0, 1)],
        "scan_output_axes": [spell_axis(g, g.between(0, x.rank - 1), x.rank)],
        "scan_output_directions": [g.between(0, 1)],
    }
    g.add_node("Scan", [start, x], attributes, outputs=2)
