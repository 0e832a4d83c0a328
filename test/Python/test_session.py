"""`einc.InferenceSession` against ONNX Runtime's, and models in the forms in which they come."""

import os
import pickle
import queue

import einc
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx_models import parse

X, Y = np.float32([[5, 7, 9], [1, 1, 1]]), np.float32([[1, 2, 3], [4, 5, 6]])
FEED = {"price": X, "cost": Y}


def make_shop(ir_version=9):
    model = parse(
        """(float[N, 3] price, float[N, ?] cost, float[3] tax) => (float[N, 3] net, int64 size) {
          profit = Sub(price, cost)  net = Mul(profit, tax)  size = Size(price)
        }""",
        tax=np.float32([1, 2, 3]),
    )
    model.ir_version, model.producer_name, model.domain = ir_version, "a test", "org.shop"
    model.doc_string, model.graph.doc_string, model.model_version = "Prices", "Net", 4
    helper.set_model_props(model, {"currency": "€", "year": "2000"})
    return model.SerializeToString()


@pytest.fixture(scope="module")
def session():
    return einc.InferenceSession(make_shop())


def assert_same_runs(model, *feeds):
    ours, theirs = einc.InferenceSession(model), onnxruntime.InferenceSession(model)
    for feed in feeds:
        for actual, wanted in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
            np.testing.assert_array_equal(actual, wanted, strict=True)


@pytest.mark.parametrize(
    "model",
    [
        make_shop(),
        make_shop(ir_version=3),
        parse("(uint8[] x) => (uint8[] y) { y = Identity(x) }").SerializeToString(),
    ],
    ids=["new", "old", "unranked"],
)
def test_descriptions(model):
    ours, theirs = einc.InferenceSession(model), onnxruntime.InferenceSession(model)
    for method in ("get_inputs", "get_outputs", "get_overridable_initializers"):
        wanted = [(x.name, x.type, x.shape) for x in getattr(theirs, method)()]
        assert [(x.name, x.type, x.shape) for x in getattr(ours, method)()] == wanted
    for field in einc.ModelMetadata._fields:
        assert getattr(ours.get_modelmeta(), field) == getattr(theirs.get_modelmeta(), field)


def test_run(session):
    size, net, again = session.run(["size", "net", "size"], {"cost": Y.tolist(), "price": X})
    np.testing.assert_array_equal(net, (X - Y) * [1, 2, 3])
    assert size == again == 6 and isinstance(size, np.ndarray)
    assert len(session.run([], FEED, einc.RunOptions())) == 2

    results = queue.Queue()
    session.run_async(["size"], FEED, lambda *given: results.put(given), "mine")
    assert results.get(timeout=60) == ([6], "mine", "")


@pytest.mark.parametrize(
    ("names", "feed", "error", "message"),
    [
        (None, {"price": X}, ValueError, r"inputs \['cost'\] are missing"),
        (None, FEED | {"fee": X}, ValueError, "no input 'fee'"),
        (["gross"], FEED, ValueError, "no output 'gross'"),
        (None, FEED | {"cost": Y.astype("f8")}, TypeError, r"\('cost'\)"),
        (None, FEED | {"price": X[0]}, ValueError, r"\('price'\)"),
    ],
)
def test_invalid_run(session, names, feed, error, message):
    with pytest.raises(error, match=message):
        session.run(names, feed)


def test_options_and_providers(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(make_shop())
    with pytest.warns(UserWarning, match="no CUDAExecutionProvider"):
        providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
        session = einc.InferenceSession(path, onnxruntime.SessionOptions(), providers)
    assert session.get_providers() == einc.get_available_providers() == ["CPUExecutionProvider"]
    with pytest.raises(ValueError, match="same length"):
        session.set_providers(["CPUExecutionProvider"], [])
    stop = einc.RunOptions()
    stop.terminate = True
    with pytest.raises(einc.Error, match="terminate"):
        session.run(None, FEED, stop)

    options = einc.SessionOptions()
    options.add_free_dimension_override_by_name("N", 1)
    session = einc.InferenceSession(path, sess_options=options)
    assert session.get_inputs()[0].shape == [1, 3]
    with pytest.raises(einc.Error, match="1x3"):
        session.run(None, FEED)
    with pytest.raises(einc.Error, match="no ONNX model"):
        einc.InferenceSession(b"func.func @main() { return }")


def test_own_limit_on_threads(tools):
    model = parse("(float[512, 512] x) => (float[512, 512] y) { y = MatMul(x, x) }")
    onnx.save(model, tools.folder / "model.onnx")
    script = """
        import einc, numpy as np, os
        einc.set_num_threads(2)
        for count in (1, 4):
            options = einc.SessionOptions()
            options.intra_op_num_threads = count
            session = einc.InferenceSession("model.onnx", options)
            before = set(os.listdir("/proc/self/task"))
            session.run(None, {"x": np.ones((512, 512), "f4")})
            print(len(set(os.listdir("/proc/self/task")) - before), einc.get_num_threads())
        """
    assert tools.python(script, EINC_COMPILE="never").split() == ["0", "2", "3", "2"]


def test_arguments_by_name():
    function = einc.compile(make_shop())
    np.testing.assert_array_equal(function(X, cost=Y)[0], function(cost=Y, price=X)[0])
    for arguments, named, message in [
        ([X], {"price": X}, "'price' twice"),
        ([X], {"fee": X}, "no argument 'fee'; it has 'price', 'cost'"),
        ([], {"cost": X}, "no value for 'price'"),
    ]:
        with pytest.raises(TypeError, match=message):
            function(*arguments, **named)
    model = parse("(float[2, 3] self, float[2, 3] out) => (float[] y) { y = Sub(self, out) }")
    np.testing.assert_array_equal(einc.compile(model.SerializeToString())(out=Y, self=X), X - Y)


def test_overridden_initializer(tools):
    assert_same_runs(make_shop(), FEED, FEED | {"tax": np.float32([0, 1, 0])}, FEED)
    with pytest.raises(einc.Error, match="no input 'tax'"):
        einc.InferenceSession(make_shop(ir_version=3)).run(None, FEED | {"tax": X[0]})

    path = tools.folder / "shop.bin"
    path.write_bytes(make_shop())
    assert "dense<[1.0" in tools.shell("einc import shop.bin")
    function = einc.compile(path)
    os.remove(path)
    function(X, Y)
    with pytest.raises(einc.Error, match="changed or is gone"):
        function(X, Y, tax=X[0])


def test_unknown_rank(tools):
    model = parse("(float[] x) => (float[] y) { y = Transpose(x) }").SerializeToString()
    assert_same_runs(model, {"x": X}, {"x": X[0]}, {"x": X[:1]})
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(einc.compile(model)))(X), X.T)
    (tools.folder / "model").write_bytes(model)
    np.testing.assert_array_equal(tools.run(tools.folder / "model", X)[0], X.T)
    assert "tensor<?x?x?xf32>" in tools.shell("einc import model 1x2x3")


def test_one_name_for_two_extents(tools):
    model = parse("(float[B, N] x, float[B, N] y) => (float[] z) { z = Concat<axis = 1>(x, y) }")
    contents = model.SerializeToString()
    assert_same_runs(contents, {"x": X, "y": Y}, {"x": X, "y": Y[:, :2].copy()})
    (tools.folder / "model").write_bytes(contents)
    assert tools.run(tools.folder / "model", X, Y[:, :2])[0].shape == (2, 5)
    text = tools.shell("einc import model 2x3 2x2")
    assert "'B' is" in text and "'N' is" not in text

    # The graph itself tells that these differ.
    model = parse(
        "(float[N, N] x) => (float[] z) { y = MatMul(x, a)  z = MatMul(b, y) }", a=X.T, b=Y.T
    )
    assert_same_runs(model.SerializeToString(), {"x": X})


def test_nodes_out_of_order():
    graph = """(float[2, 3] x, bool flag) => (float[2, 3] y) {
      y = If(flag) <then_branch = a () => (float[2, 3] p) { p = Neg(q)  q = Abs(%s) },
                    else_branch = b () => (float[2, 3] r) { r = Identity(x) }>
      square = Mul(sum, sum)
      sum = Add(x, x)
    }"""
    function = einc.compile(parse(graph % "square").SerializeToString())
    np.testing.assert_array_equal(function(X, np.True_), -4 * X * X)
    with pytest.raises(einc.Error, match="the graph has a cycle: 'y' depends on itself"):
        einc.compile(parse(graph % "y").SerializeToString())


def make_sparse_model(indices, shape=(2, 3)):
    values = numpy_helper.from_array(np.float32([4, 8]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), shape)
    model = parse("(float[2, 3] x) => (float[2, 3] y) { y = Sum(x, w, c) }")
    model.graph.sparse_initializer.append(sparse)
    model.graph.node.insert(0, helper.make_node("Constant", [], ["c"], sparse_value=sparse))
    return model.SerializeToString()


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors(indices):
    result = einc.compile(make_sparse_model(indices))(X)
    np.testing.assert_array_equal(result, X + np.float32([[0, 8, 0], [0, 0, 16]]))


@pytest.mark.parametrize(
    ("indices", "shape", "message"),
    [
        ([[0, 1], [0, 3]], (2, 3), "index 3 is out of range for extent 3"),
        ([1], (2, 3), "its indices do not fit its 2 values"),
        ([1, 2], (1 << 40,), "bytes with its zeros"),
    ],
)
def test_invalid_sparse_tensor(indices, shape, message):
    with pytest.raises(einc.Error, match=message):
        einc.compile(make_sparse_model(indices, shape))


def test_bytes_have_no_external_data():
    model = parse("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }", w=X)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights")
    with pytest.raises(einc.Error, match="must be given by its path"):
        einc.compile(model.SerializeToString())


def test_bindings(session):
    binding, net = session.io_binding(), np.zeros_like(X)
    binding.bind_cpu_input("price", X)
    binding.bind_input("cost", "cpu", 0, np.float32, Y.shape, Y.ctypes.data)
    binding.bind_output("size")
    binding.bind_output("net", "cpu", 0, onnx.TensorProto.FLOAT, net.shape, net.ctypes.data)
    session.run_with_iobinding(binding)
    wanted = session.run(["size", "net"], FEED)
    np.testing.assert_equal(binding.copy_outputs_to_cpu(), wanted)
    np.testing.assert_array_equal(net, wanted[1])
    assert binding.get_outputs()[1].data_ptr() == net.ctypes.data

    binding.bind_ortvalue_input("tax", einc.OrtValue.ortvalue_from_numpy(np.float32([1, 1, 1])))
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(net, X - Y)


def test_a_binding_updates_a_cache_in_place():
    model = parse("""(float[n] past, int64[1] at, float[1] new) => (float[n] present) {
        present = ScatterElements(past, at, new)
    }""")
    session = einc.InferenceSession(model.SerializeToString())
    binding = einc.IOBinding(session)
    cache = einc.OrtValue.ortvalue_from_shape_and_type([4], np.float32)
    binding.bind_ortvalue_input("past", cache)
    binding.bind_ortvalue_output("present", cache)
    for place in range(3):
        binding.bind_cpu_input("at", np.int64([place]))
        binding.bind_cpu_input("new", np.float32([place + 5]))
        session.run_with_iobinding(binding)
    assert cache.numpy().tolist() == [5, 6, 7, 0]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda b: b.bind_cpu_input("net", X), "the model has no input 'net'"),
        (lambda b: b.bind_output("cost"), "the model has no output 'cost'"),
        (lambda b: b.bind_output("net", "cuda"), "on the device 'cpu', not 'cuda'"),
        (lambda b: b.bind_output("net", buffer_ptr=X.ctypes.data), "also needs an element type"),
        (lambda b: b.bind_input("cost", "cpu", 0, np.float32, [2, 3], 0), "needs an address"),
        (lambda b: b.bind_input("cost", "cpu", 0, np.float32, [-1, 3], 0), "a negative extent"),
        (lambda b: b.bind_input("cost", "cpu", 0, 8, [0], 0), "element type 8 is not supported"),
        (lambda b: b.bind_ortvalue_output("net", einc.OrtValue(X)), "overlaps argument 0"),
        (lambda b: b.bind_ortvalue_output("net", einc.OrtValue(X[:1])), r"of shape \[2, 3\]"),
        (lambda b: b.get_outputs(), "has not run"),
        (lambda b: b.clear_binding_outputs(), "no output is bound"),
        (lambda b: b.clear_binding_inputs(), "are missing"),
    ],
)
def test_misused_bindings(session, misuse, message):
    binding = session.io_binding()
    for name, value in FEED.items():
        binding.bind_cpu_input(name, value)
    binding.bind_output("net")
    with pytest.raises(ValueError, match=message):
        misuse(binding)
        session.run_with_iobinding(binding)
