"""Recurrent layers, Loop and Scan, and how a long loop is stopped."""

import os
import signal
import subprocess
import time

import einc
import numpy as np
import onnx
import pytest
from conftest import BIN, tool_environment
from onnx import helper
from onnx_models import of_node, parse, run_in_onnx_runtime

rng = np.random.default_rng(0)
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def floats(*shape):
    return np.asarray(rng.standard_normal(shape), "f4")


@pytest.fixture
def load(tmp_path):
    def compile_model(model):
        onnx.save(model, tmp_path / "model.onnx")
        return einc.compile(tmp_path / "model.onnx", specialize=False)

    return compile_model


def assert_close(results, expected):
    results = results if isinstance(results, tuple) else [results]
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-4, atol=1e-5, strict=True)


def make_layer(operator, arrays, **attributes):
    outputs = 3 if operator == "LSTM" else 2
    attributes |= {"direction": "bidirectional", "hidden_size": 6}
    return of_node(operator, arrays, attributes, 18, outputs)[0]


def draw_layer(operator):
    """All the inputs, for 5 steps, a batch of 3, and 6 units."""
    gates = 6 * GATES[operator]
    weights = [floats(2, gates, 4) / 2, floats(2, gates, 6) / 3, floats(2, 2 * gates) / 2]
    arrays = [floats(5, 3, 4), *weights, np.int32([5, 0, 2]), floats(2, 3, 6)]
    return arrays + [floats(2, 3, 6), floats(2, 18)] * (operator == "LSTM")


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [
        ("RNN", {"activations": ["Relu", "Softplus"]}),
        ("GRU", {"clip": 0.5}),
        (
            "GRU",
            {
                "linear_before_reset": 1,
                "activations": ["Sigmoid", "Elu", "Affine", "ThresholdedRelu"],
                "activation_alpha": [0.5, 0.1, 0.2],
                "activation_beta": [0.4],
            },
        ),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "ScaledTanh", "LeakyRelu"] * 2,
                "activation_alpha": [0.3, 0.9, 0.1] * 2,
                "activation_beta": [0.4, 0.7] * 2,
            },
        ),
    ],
)
def test_layer_with_all_inputs(load, operator, attributes):
    arrays = draw_layer(operator)
    model = make_layer(operator, arrays, **attributes)
    assert_close(load(model)(*arrays), run_in_onnx_runtime(model, arrays))


def test_batch_first_layer_and_its_errors(load):
    arrays = draw_layer("LSTM")
    y, *states = run_in_onnx_runtime(make_layer("LSTM", arrays), arrays)
    for index in (0, 5, 6):
        arrays[index] = arrays[index].swapaxes(0, 1)
    layer = load(make_layer("LSTM", arrays, layout=1))
    assert_close(layer(*arrays), [y.transpose(2, 0, 1, 3), *(s.swapaxes(0, 1) for s in states)])
    assert layer(arrays[0][:, :0], *arrays[1:4], arrays[4] * 0, *arrays[5:])[0].shape == (
        3,
        0,
        2,
        6,
    )
    with pytest.raises(einc.Error, match="the lengths are from 0 to 5, but there are 4 steps"):
        layer(arrays[0][:, :4], *arrays[1:])
    with pytest.raises(einc.Error, match=r"input 1 must have shape \[2, 24, 3\]"):
        layer(arrays[0][..., :3], *arrays[1:])


@pytest.mark.parametrize(
    ("names", "message"),
    [(["Tanh"], "must have 4 names, but has 1"), (["Cos"] * 4, "there is no activation 'Cos'")],
)
def test_invalid_activations(load, names, message):
    with pytest.raises(einc.Error, match=message):
        load(make_layer("GRU", draw_layer("GRU"), activations=names))


def test_layer_without_steps_keeps_its_state(load):
    graph = """(float[0, 3, 4] x, float[2, 3, 6] h) => (float[0, 2, 3, 6] y, float[2, 3, 6] last) {
        y, last = RNN<direction = "bidirectional">(x, w, r, "", "", h) }"""
    layer, h = load(parse(graph, w=floats(2, 6, 4), r=floats(2, 6, 6))), floats(2, 3, 6)
    assert_close(layer(floats(0, 3, 4), h), [floats(0, 2, 3, 6), h])


def test_steps_allocate_nothing_and_read_packed_weights(tools):
    graph = """(float[T, N, 16] x) => (float[T, 2, N, 32] y) {
        y = LSTM<hidden_size = 32, direction = "bidirectional">(x, w, r) }"""
    onnx.save(parse(graph, w=floats(2, 128, 16), r=floats(2, 128, 32)), tools.folder / "model.onnx")
    code = tools.shell("einc import model.onnx -o - | my-opt --ein-to-kernels=entry=main")
    loop = code[code.index("scf.for", code.index("func.func @main")) :]
    assert "memref.alloc(" not in code
    assert "einrt.launch" in loop and code.count("memref.get_global @packed") == 2


# The count, the carried extent and the stacked extent all depend on data.
GROWING = """(int64 most, bool starts, float[N] x, float bound)
    => (float[?] all, float total, float[?, ?] rows) <float zero = {0}> {
  all, total, rows = Loop(most, starts, x, zero) <body = body
      (int64 i, bool go, float[?] seen, float sum)
      => (bool more, float[?] grown, float next, float[?] row)
      <int64[1] axes = {0}, int64[1] two = {2}> {
    first = Unsqueeze(i, axes)
    end = Add(first, two)
    row = Slice(seen, first, end)
    part = ReduceSum(row)
    grown = Concat<axis = 0>(seen, part)
    next = ReduceMax<keepdims = 0>(grown)
    more = Less(next, bound)
  }>
}"""


def test_loop_whose_extents_depend_on_data(load):
    model = parse(GROWING)
    function, x = load(model), np.float32([1, 1])
    for most, bound in [(2**63 - 1, 1e6), (3, 1e6), (8, 0)]:
        arrays = [np.array(most), np.array(True), x, np.array(bound, "f4")]
        assert_close(function(*arrays), run_in_onnx_runtime(model, arrays))
    for most, starts in [(0, True), (-1, True), (5, False)]:
        results = function(np.array(most), np.array(starts), x, np.array(9, "f4"))
        assert_close(results, [x, np.float32(0), np.zeros((0, 0), "f4")])


def make_loop(body, outputs="y", results="float[?] next"):
    return parse(f"""(int64 n, float[N] x) => (float[?] y) {{
      {outputs} = Loop(n, , x) <body = body (int64 i, bool go, float[?] v) => (bool more, {results})
        {{ more = Identity(go) {body} }}> }}""")


def test_stacked_shape_must_not_change(load):
    body = "next = Concat<axis = 0>(v, v) part = Identity(v)"
    function = load(make_loop(body, "last, y", "float[?] next, float[?] part"))
    assert function(np.array(1), floats(3)).shape == (1, 3)
    with pytest.raises(einc.Error, match=r"gives shape \[6\], but the first gave \[3\]"):
        function(np.array(2), floats(3))


def test_carried_rank_must_not_change(load):
    with pytest.raises(einc.Error, match="changes the rank or the type of carried value 0"):
        load(make_loop("next = Flatten(v)"))


def nest(operator, depth):
    """Is built in place, since protobuf would not copy so deep a message."""
    model = parse("(int64 n, bool go, float[N] x0) => (float[?] y0) { y0 = Identity(x0) }")
    graph = model.graph
    for level in range(depth):
        node, name = graph.node[0], f"y{level + 1}"
        if operator == "Loop":
            text = f"""body (int64 i{level}, bool go{level}, float[?] x{level + 1})
                => (bool go{level}, float[?] {name})
                {{ {name} = Concat<axis = 0>(x{level + 1}, x0) }}"""
            inputs, keys = ["n", "go", f"x{level}"], ["body"]
        else:
            text = f"branch () => (float[?] {name}) {{ {name} = Neg(x0) }}"
            inputs, keys = ["go"], ["else_branch", "then_branch"]
        graphs = dict.fromkeys(keys, onnx.parser.parse_graph(text))
        node.CopyFrom(helper.make_node(operator, inputs, list(node.output), **graphs))
        graph = node.attribute[-1].g
    return model


@pytest.mark.parametrize(("operator", "limit"), [("Loop", 8), ("If", 30)])
def test_nesting(load, operator, limit):
    result = load(nest(operator, limit))(np.array(2), np.array(True), np.float32([1]))
    assert result.tolist() == ([1] * (2**limit + 1) if operator == "Loop" else [-1])
    with pytest.raises(einc.Error, match=f"over the limit of {limit} nested"):
        load(nest(operator, limit + 1))
    with pytest.raises(einc.Error, match="over the limit of 30 nested subgraphs"):
        load(nest(operator, 200))


SCALAR_LOOP = """func.func @main(%n: tensor<i64>, %x: tensor<1xf32>) -> tensor<1xf32> {
  %c0 = arith.constant 0 : index
  %first = arith.constant 0 : i64
  %step = arith.constant 1 : i64
  %end = tensor.extract %n[] : tensor<i64>
  %start = tensor.extract %x[%c0] : tensor<1xf32>
  %last = scf.for %i = %first to %end step %step iter_args(%v = %start) -> f32 : i64 {
    %next = math.cos %v : f32
    scf.yield %next : f32
  }
  %y = tensor.from_elements %last : tensor<1xf32>
  return %y : tensor<1xf32>
}"""


def get_resident_bytes():
    with open("/proc/self/statm") as counts:
        return int(counts.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("size", [1, pytest.param(10_000_000, marks=pytest.mark.unsanitized)])
def test_a_signal_stops_a_loop(load, size):
    """One loop has only scalar ops. The other runs kernels, on tensors that it allocates."""
    function = einc.compile(SCALAR_LOOP) if size == 1 else load(make_loop("next = Cos(v)"))
    x, resident = floats(size), []
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(4):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            with pytest.raises(KeyboardInterrupt):
                function(np.array(2**62), x)
            resident.append(get_resident_bytes())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert resident[-1] - resident[0] < 60e6
    assert_close(function(np.array(2), x), [np.cos(np.cos(x))])


def test_ctrl_c_stops_the_tool(tmp_path):
    (tmp_path / "loop.mlir").write_text(SCALAR_LOOP)
    np.save(tmp_path / "n.npy", np.array(2**62))
    np.save(tmp_path / "x.npy", floats(1))
    with subprocess.Popen(
        [BIN / "einc", "run", "loop.mlir", "n.npy", "x.npy"],
        cwd=tmp_path,
        env=tool_environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == -signal.SIGINT
        finally:
            process.kill()
