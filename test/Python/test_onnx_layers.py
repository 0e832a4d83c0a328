"""The operators of vision, audio and quantized models, against ONNX's reference evaluator."""

import einc
import numpy as np
import onnx
import pytest
from conftest import CPUS
from onnx.reference import ReferenceEvaluator
from onnx_models import of_node, parse

rng = np.random.default_rng(0)


def floats(*shape):
    return np.asarray(rng.standard_normal(shape), "f4")


def bytes_of(dtype, *shape):
    return rng.integers(0, 256, shape).astype(dtype)


def constant(array):
    """`of_node` makes a constant of all that is no array."""
    return memoryview(array)


X, IMAGE = floats(2, 3, 20), floats(2, 6, 9, 11)
NONE, HEADS = constant(floats(0)), floats(2, 4, 5, 8)
PADS = {"pads": [1, 0, 2, 1], "strides": [2, 3]}
POOL = {"kernel_shape": [3, 2], **PADS}
CASES = [
    ("Conv", [IMAGE, constant(floats(70, 6, 3, 2)), floats(70)], PADS),
    ("Conv", [IMAGE, constant(floats(4, 3, 3, 3))], {"group": 2, "dilations": [2, 1]}),
    ("Conv", [floats(1, 40, 7, 7), constant(floats(40, 1, 3, 3))], {"group": 40, **PADS}),
    ("Conv", [IMAGE, floats(32, 6, 1, 1)], {"strides": [2, 2]}),
    ("Conv", [X, floats(5, 3, 4)], {"auto_pad": "SAME_LOWER", "strides": [3]}),
    ("ConvTranspose", [IMAGE, floats(6, 2, 3, 4), floats(2)], {"output_padding": [1, 2], **PADS}),
    ("ConvTranspose", [X, constant(floats(3, 2, 3))], {"dilations": [2], "strides": [3]}),
    ("MaxPool", [IMAGE], POOL),
    ("MaxPool", [IMAGE], {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
    *(("AveragePool", [IMAGE], {"count_include_pad": n, **POOL}) for n in (0, 1)),
    ("GlobalAveragePool", [IMAGE], {}),
    ("BatchNormalization", [X, floats(3), floats(3), floats(3), abs(floats(3))], {}),
    ("InstanceNormalization", [X, floats(3), floats(3)], {}),
    ("RMSNormalization", [X, floats(20)], {}),
    *(("Pad", [X, [0, 2, 15, 1, 0, 3]], {"mode": m}) for m in ("edge", "reflect", "wrap")),
    ("Pad", [X, [1, 2], floats(), [-1]], {}),
    *(
        ("Resize", [IMAGE, NONE, constant(np.float32([1, 1, 2, 0.6]))], {"mode": m})
        for m in ("nearest", "linear", "cubic")
    ),
    ("Resize", [IMAGE, NONE, NONE, [2, 6, 4, 5]], {"mode": "linear", "antialias": 1}),
    *(
        (name, [np.round(X)], {"axis": -1, "select_last_index": n})
        for name in ("ArgMax", "ArgMin")
        for n in (0, 1)
    ),
    *(("CumSum", [X, np.array(1)], {"exclusive": n, "reverse": n}) for n in (0, 1)),
    ("GatherElements", [X, rng.integers(-20, 20, (2, 3, 4))], {"axis": 2}),
    ("GatherND", [X, [[[-1], [2]], [[0], [1]]]], {"batch_dims": 1}),
    (
        "ScatterElements",
        [X, rng.integers(-3, 3, (2, 5, 20)), floats(2, 5, 20)],
        {"axis": 1, "reduction": "add"},
    ),
    ("ScatterND", [X, [[1, 0], [0, -1]], floats(2, 20)], {}),
    ("PRelu", [X, floats(3, 1)], {}),
    ("Det", [floats(3, 6, 6)], {}),
    ("Det", [np.float32([[[0, 1], [0, 2]], [[0, 1], [1, 0]]])], {}),
    ("ReduceLogSumExp", [X * 1000, [1]], {}),
    *(("IsInf", [np.float32([np.inf, -np.inf, np.nan])], {"detect_positive": n}) for n in (0, 1)),
    ("Round", [np.float32([0.5, 1.5, -2.5, 2.6])], {}),
    ("Sign", [np.round(X)], {}),
    *(
        (name, [bytes_of("u1", 40), bytes_of("u1", 40) | 1], {})
        for name in ("Add", "Div", "Less", "Max")
    ),
    ("Cast", [bytes_of("u1", 40)], {"to": 1}),
    ("QuantizeLinear", [X * 99, abs(floats(3)), bytes_of("u1", 3)], {}),
    ("QuantizeLinear", [X * 99, np.array(0.5, "f4"), bytes_of("i1")], {}),
    (
        "DequantizeLinear",
        [bytes_of("u1", 4, 6), floats(4, 2), bytes_of("u1", 4, 2)],
        {"block_size": 3},
    ),
    ("DynamicQuantizeLinear", [X], {"outputs": 3}),
    ("Attention", [HEADS, floats(2, 2, 7, 8), floats(2, 2, 7, 3), floats(5, 7)], {}),
    ("Attention", [HEADS, HEADS, HEADS], {"is_causal": 1, "scale": 0.25}),
    *(
        (
            "RotaryEmbedding",
            [HEADS, floats(9, 4), floats(9, 4), rng.integers(0, 9, (2, 5))],
            {"interleaved": n},
        )
        for n in (0, 1)
    ),
]


def compile_model(folder, model, **options):
    onnx.save(model, folder / "model.onnx")
    return einc.compile(folder / "model.onnx", **options)


def check(folder, model, feed, **options):
    results = compile_model(folder, model, **options)(*feed.values())
    expected = ReferenceEvaluator(model).run(None, feed)
    for actual, wanted in zip(results if len(expected) > 1 else [results], expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.sampled(16)
@pytest.mark.parametrize(("operator", "inputs", "attributes"), CASES, ids=[c[0] for c in CASES])
def test_layer(tmp_path, operator, inputs, attributes):
    attributes = dict(attributes)
    outputs = attributes.pop("outputs", 1)
    model, feed = of_node(operator, inputs, attributes, 23, outputs)
    if operator == "Resize" and len(inputs) == 4:
        model.graph.node[0].input[2] = ""
    check(tmp_path, model, feed)


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
def test_dynamic_quantization_of_nothing_has_the_scale_1(tools, flags):
    empty = floats(3, 0)
    model, _ = of_node("DynamicQuantizeLinear", [empty], {}, 23, 3)
    onnx.save(model, path := tools.folder / "model.onnx")
    quantized, scale, zero = tools.run(path, empty, flags=flags, results=3)
    assert (quantized.shape, scale, zero) == ((3, 0), 1, 0)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(
    ("left", "right"), [("u1", "i1"), ("i1", "i1"), ("u1", "u1"), ("i1", "u1")]
)
@pytest.mark.parametrize("is_constant", [False, True])
def test_product_of_bytes(tmp_path, cpu, left, right, is_constant):
    names = {"u1": "uint8", "i1": "int8"}
    weights = {"b": bytes_of(right, 52, 150)}
    model = parse(
        f"({names[left]}[n, 52] a, {names[left]} p, {names[right]}[52, 150] b) => (int32[n, 150] y)"
        "{ y = MatMulInteger(a, b, p, q) }",
        q=bytes_of(right, 150),
        **(weights if is_constant else {}),
    )
    feed = {"a": bytes_of(left, 19, 52), "p": bytes_of(left)} | ({} if is_constant else weights)
    check(tmp_path, model, feed, cpu=cpu)


def test_overlapping_windows_of_booleans(tmp_path):
    """Two true pixels that meet stay true."""
    columns = np.array([[[1, 1, 0, 0], [1, 0, 1, 0]]], bool)
    model, _ = of_node("Col2Im", [columns, [5], [2]], {}, 23)
    assert compile_model(tmp_path, model)(columns).tolist() == [[[True, True, False, True, False]]]


def test_network_keeps_channels_last(tools):
    model = parse(
        """(float[n, 16, h, w] x) => (float[n, 32, a, b] y) {
          first = Conv<pads = [1, 1, 1, 1]>(x, u)
          active = Relu(first)
          both = Concat<axis = 1>(active, first)
          second = Conv<strides = [2, 2]>(both, v)
          y = Sigmoid(second) }""",
        u=floats(16, 16, 3, 3),
        v=floats(32, 32, 3, 3) / 50,
    )
    check(tools.folder, model, {"x": floats(2, 16, 9, 12)})
    assert tools.shell("einc explain model.onnx 1x16x32x32").count(": transpose") <= 2


def test_resize_at_the_centres_of_tensorflow(tmp_path):
    modes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    inputs = [np.float32([0, 1, 2, 3]), NONE, constant(np.float32([0.5]))]
    model, feed = of_node("Resize", inputs, modes, 11)
    assert compile_model(tmp_path, model)(*feed.values()).tolist() == [1, 3]


def test_descending_slice_of_an_empty_axis(tmp_path):
    model, feed = of_node("Slice", [floats(0), [-(2**63)], [-(2**63)], [0], [-1]], {}, 21)
    assert compile_model(tmp_path, model)(*feed.values()).shape == (0,)


@pytest.mark.parametrize(("opset", "sharing"), [(18, 3), (21, 1)])
def test_group_normalization(tmp_path, opset, sharing):
    given = floats(2, 6 // sharing)
    model, feed = of_node("GroupNormalization", [IMAGE, *given], {"num_groups": 2}, opset)
    scale, bias = given.repeat(sharing, 1)
    groups = IMAGE.reshape(2, 2, -1)
    groups = (groups - groups.mean(2, keepdims=True)) / groups.std(2, keepdims=True)
    expected = groups.reshape(IMAGE.shape) * scale[:, None, None] + bias[:, None, None]
    np.testing.assert_allclose(compile_model(tmp_path, model)(*feed.values()), expected, 1e-3, 1e-4)


BRANCH = """(float[n, {extent}] x) => (float[] y) <int64[1] one = {{1}}> {{
  shape = Shape(x)
  extent = Gather(shape, one)
  unit = Equal(extent, one)
  y = If (unit) <then_branch = yes () => (float[] a) {{ a = {then} }},
                 else_branch = no () => (float[] b) {{ b = Concat<axis = 0>(x, x) }}> }}"""


def test_branches(tmp_path):
    folded = compile_model(tmp_path, parse(BRANCH.format(extent=1, then="Squeeze(x, one)")))
    assert folded([[1], [2]]).tolist() == [1, 2]
    chosen = compile_model(tmp_path, parse(BRANCH.format(extent="m", then="Neg(x)")))
    assert (chosen([[1]]).tolist(), chosen([[1, 2]]).tolist()) == ([[-1]], [[1, 2], [1, 2]])
    with pytest.raises(einc.Error, match="4:1: error: If 'y': .* different ranks"):
        compile_model(tmp_path, parse(BRANCH.format(extent="m", then="Squeeze(x, one)")))


def with_functions(graph, functions):
    header = '<domain: "my", opset_import: ["": 21, "my": 1]>'
    text = graph + "".join(f"\n{header} {function}" for function in functions)
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "my": 1]> g {text}')


def test_local_functions(tmp_path):
    model = with_functions(
        "(float[2] x) => (float[2] y) { h = my.Leak<slope = 0.5>(x) y = my.Leak(h) }",
        ["Leak <slope: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"],
    )
    assert compile_model(tmp_path, model)([-8, 3]).tolist() == [-1, 3]
    graph = "(float[2] x) => (float[2] y) { y = my.F(x) }"
    with pytest.raises(einc.Error, match="limit of 64 nested graphs"):
        compile_model(tmp_path, with_functions(graph, ["F (a) => (b) { b = my.F(a) }"]))
    with pytest.raises(einc.Error, match="not supported:\n  Foo: 'b'"):
        compile_model(tmp_path, with_functions(graph, ["F (a) => (b) { b = Foo(a) }"]))
    model.functions[0].opset_import[0].version = 99
    with pytest.raises(einc.Error, match="opset 99 is not supported"):
        compile_model(tmp_path, model)


def test_bytes_have_a_sign(tmp_path):
    signed, unsigned = (
        compile_model(tmp_path, parse(f"({name}[n] x) => (float[n] y) {{ y = Cast<to = 1>(x) }}"))
        for name in ("int8", "uint8")
    )
    assert unsigned([200]) == unsigned(np.uint8([200])) == 200 and signed(np.uint8([7])) == 7
    for function, array in [(signed, np.uint8([200])), (unsigned, np.int8([-1]))]:
        with pytest.raises(TypeError, match="must be a tensor"):
            function(array)


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "message"),
    [
        ("Conv", [IMAGE, floats(4, 5, 3, 3)], {}, "take 5 channels, but the input has 6"),
        ("Conv", [IMAGE, floats(4, 6, 10, 3)], {}, "window of 10 does not fit the padded extent 9"),
        ("Conv", [IMAGE, floats(4, 6, 3, 3)], {"strides": [0, 1]}, "'strides' must list 2 numbers"),
        ("MaxPool", [IMAGE], {}, "'kernel_shape' is missing"),
        ("Resize", [IMAGE], {"mode": "area"}, "'mode' is 'area'"),
        ("GatherND", [X, [[2, 0]]], {}, "index 2 is out of range for extent 2"),
        ("ScatterND", [X, [[1]], floats(1, 3, 19)], {}, "updates must have shape"),
        ("Pad", [X, [0, -4, 0, 0, 0, 0]], {}, "cannot pad extent 3 by -4"),
        ("ArgMax", [X[:0]], {}, "empty axis"),
        ("BitCast", [X], {"to": 7}, "elements of one width"),
        ("Col2Im", [X, [5, 5], [3, 1]], {}, "there must be 15 blocks of 3 pixels"),
        ("Det", [X], {}, "must be square, but have 3 rows and 20 columns"),
        ("Dropout", [X, np.array(0.5, "f4"), np.array(True)], {}, "only with a ratio of 0"),
        ("LpPool", [X], {"kernel_shape": [2], "p": 0}, "'p' must be positive"),
        ("MaxUnpool", [X, np.full(X.shape, 999)], {"kernel_shape": [2]}, "999 is out of range"),
        ("SoftmaxCrossEntropyLoss", [X[0], [0, 1, 20]], {}, "20 is out of range for extent 20"),
        ("ReverseSequence", [X, [1, 3, 2]], {}, "length 3 exceeds 2"),
        ("TensorScatter", [X, X[:, :2], [0, 2]], {}, "start 2 exceeds 1"),
        ("Attention", [HEADS, HEADS[:, :3], HEADS[:, :3]], {}, "cannot multiply the heads"),
    ],
)
def test_fault(tmp_path, operator, inputs, attributes, message):
    model, feed = of_node(operator, inputs, attributes, 23)
    with pytest.raises(einc.Error, match=f"1:1: error: {operator} 'y0': .*{message}"):
        compile_model(tmp_path, model)(*feed.values())
