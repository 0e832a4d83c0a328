"""Whole models, and the files that hold them."""

import einc
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_models import ATTENTION, parse

rng = np.random.default_rng(0)


def floats(*shape):
    return rng.standard_normal(shape).astype("f4")


@pytest.fixture
def attention(tmp_path):
    model = parse(ATTENTION, w=floats(32, 96) / 4, wo=floats(32, 32) / 4, gain=floats(32))
    onnx.save(model, tmp_path / "model.onnx")
    return model


def check(model, function, batch=2, length=5):
    feed = {"x": floats(batch, length, 32), "mask": floats(batch, length)}
    [expected] = ReferenceEvaluator(model).run(None, feed)
    np.testing.assert_allclose(function(*feed.values()), expected, atol=1e-4)


def test_one_compilation_serves_all_sizes(tmp_path, attention):
    function = einc.compile(tmp_path / "model.onnx", specialize=False)
    for batch, length in [(1, 1), (3, 17), (2, 300)]:
        check(attention, function, batch, length)
    with pytest.raises(einc.Error, match="'length' is 4 in input 'x', but 5 in input 'mask'"):
        function(floats(1, 4, 32), floats(1, 5))


def test_names_of_inputs_and_outputs(tools, attention):
    function = einc.compile(tools.folder / "model.onnx")
    assert (function.argument_names, function.result_names) == (("x", "mask"), ("y",))
    with pytest.raises(TypeError, match=r"argument 1 \('mask'\)"):
        function(floats(1, 4, 32), np.ones((1, 4)))
    assert "argument 0 ('x')" in tools.fail(tools.folder / "model.onnx", floats(1), floats(1))


def test_no_shape_tensor_and_no_copy_stays(tools, attention):
    text = tools.shell("einc import model.onnx | my-opt --ein-optimize --ein-report-copies=error")
    assert "ein.einsum" in text and "dense_resource<w_wo" in text
    assert "xi64>" not in text and "ein.contiguous" not in text


@pytest.mark.parametrize("name", ["model.mlir", "model.mlirbc"])
def test_imported_file_stands_alone(tools, attention, name):
    tools.shell(f"einc import model.onnx -o {name} && rm model.onnx")
    check(attention, einc.compile(tools.folder / name))


def test_file_imported_by_the_first_version(root):
    function = einc.compile(root / "test/Python/Inputs/imported-1.mlir")
    table = np.arange(80, dtype="f4").reshape(10, 8)
    np.testing.assert_array_equal(function([[3, -1]]), table[[3, -1]].reshape(1, 16))
    with pytest.raises(einc.Error, match="index 10 "):
        function([[10]])


def test_other_commands_take_a_model(tools, attention):
    check(attention, lambda *arrays: tools.run(tools.folder / "model.onnx", *arrays)[0])
    assert "copies       0" in tools.shell("einc explain model.onnx 2x9x32 2x9")


def save_apart(model, folder):
    folder.mkdir()
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    onnx.save(copy, folder / "model.onnx", save_as_external_data=True, location="weights")
    return folder / "model.onnx"


def test_external_data(tmp_path, attention):
    path = save_apart(attention, tmp_path / "mes modèles")
    check(attention, einc.compile(path))
    weights = path.with_name("weights")
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(einc.Error, match="initializer 'wo': it needs 4096 bytes"):
        einc.compile(path)


@pytest.mark.parametrize("location", ["../weights", "{}/weights", "link"])
def test_external_data_stays_in_the_folder(tmp_path, attention, location):
    path = save_apart(attention, tmp_path / "inner")
    path.with_name("weights").rename(tmp_path / "weights")
    path.with_name("link").symlink_to(tmp_path / "weights")
    model = onnx.load(path, load_external_data=False)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = location.format(tmp_path)
    path.write_bytes(model.SerializeToString())
    with pytest.raises(einc.Error, match="outside the model's folder"):
        einc.compile(path)


def refuse(tools, contents):
    (tools.folder / "bad.onnx").write_bytes(contents)
    done = tools.call("einc", "import", "bad.onnx", "-o", "out.mlir")
    assert done.returncode == 1 and not (tools.folder / "out.mlir").exists()
    assert done.stderr.startswith("bad.onnx")
    return done.stderr


def test_one_error_lists_every_unsupported_operator(tools):
    model = parse("(float[2] x) => (float[2] y) { a = Foo(x) b = Foo(a) c = Abs(b) y = my.Op(c) }")
    model.graph.node[0].name = "/layer/first"
    message = refuse(tools, model.SerializeToString())
    assert message.count("error:") == 1
    assert "Foo: '/layer/first', 'b'" in message and "my.Op: 'y'" in message


@pytest.mark.parametrize(
    ("graph", "opset", "message"),
    [
        ("(float[2] x) => (float[2] y) { y = Abs(x) }", 99, "opset 99 is not supported"),
        ("(int32[2] x) => (int32[2] y) { y = Clip(x) }", 9, "must have a floating-point type"),
        ("(float[2] x) => (float[2] y) { y = Abs(z) }", 21, "or node gives 'z'"),
        ("(float[] x) => (float[] y) { y = Abs(x) }", 21, "'x' has no declared rank"),
        ("(float[2] x) => (float[2] y) { y, z = Abs(x) }", 21, "at most 1 outputs"),
        (
            "(int32[2] x) => (int32[4] y) { y = Pad<pads = [1, 1], value = 1e30>(x) }",
            9,
            "1.000000e+30 is out of range for integers",
        ),
        (
            """(float[2, 2] x, float[1] s, int64[1] a) => (float[?, ?] y)
            { y = Resize(x, "", s, "", a) }""",
            19,
            "input 4 is not supported",
        ),
        (
            '(float[2] x, float mode) => (float[2] y) { y = Dropout(x, "", mode) }',
            21,
            "'training_mode' must be a boolean",
        ),
        (
            "(float[1, 1, 3] x, uint8[1, 1, 2] w) => (float[1, 1, 4] y) {y = ConvTranspose(x, w)}",
            21,
            "ConvTranspose 'y'",
        ),
    ],
)
def test_invalid_graph(tools, graph, opset, message):
    assert message in refuse(tools, parse(graph, opset).SerializeToString())


def test_damaged_file(tools, attention):
    whole = attention.SerializeToString()
    for contents in (b"", whole[: len(whole) // 2], b"version https://git-lfs"):
        assert "no ONNX model, or it is damaged" in refuse(tools, contents)


@pytest.mark.links
def test_names_stay_text(tools):
    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = 'a "b" */ \n{é}'
    onnx.save(model, tools.folder / "model.onnx")
    tools.shell("einc import model.onnx -o model.mlir")
    tools.shell("einc compile model.onnx -o model.o && cc -fsyntax-only -Werror model.h")
    assert einc.compile(tools.folder / "model.mlir")([1, 2]).tolist() == [-1, -2]


def test_pads_as_pytorch_reorders_them(tools):
    graph = """(float[2, N] x) => (float[] y)
    <int64[2] pairs = {-1, 2}, int64[1] flat = {-1}, int64[1] least = {-99}, int64[1] first = {0},
     int64[3] others = {1, 0, 2}>
    {
      length = Shape<start = 1>(x)
      given = Concat<axis = 0>(length, others)
      matrix = Reshape(given, pairs)
      flipped = Slice(matrix, flat, least, first, flat)
      sides = Transpose(flipped)
      pads = Reshape(sides, flat)
      y = Pad(x, pads)
    }"""
    onnx.save(parse(graph), tools.folder / "model.onnx")
    assert "xi64>" not in tools.shell("einc import model.onnx")
    x = floats(2, 3)
    result = einc.compile(tools.folder / "model.onnx")(x)
    np.testing.assert_array_equal(result, np.pad(x, [(0, 2), (3, 1)]))
