"""Each converter, on dynamic extents, against ONNX's reference evaluator."""

import einc
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_models import of_node

rng = np.random.default_rng(0)


def floats(*shape):
    return np.asarray(rng.standard_normal(shape), "f4")


def integers(*shape):
    return rng.choice([-3, -2, -1, 1, 2], shape)


X, BIG = floats(2, 3, 20), 2**63 - 1
UNARY = "Abs Ceil Cos Erf Exp Floor Identity Neg Reciprocal Shape Sin Size Tanh"
ACTIVATIONS = "Elu Gelu HardSigmoid HardSwish LeakyRelu LogSoftmax Relu Sigmoid Softplus"
BINARY = "Add Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mul Sub"
REDUCING = "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum"
CASES = [
    *((name, [X], {}) for name in UNARY.split()),
    *((name, [abs(X)], {}) for name in ("Log", "Sqrt")),
    *((name, [X, floats(3, 1)], {}) for name in BINARY.split()),
    *((name, [integers(4, 1), integers(9)], {}) for name in ("Equal", "Less", "Max", "Mul")),
    *((name, [X > 0, floats(20) > 0], {}) for name in ("And", "Or", "Xor")),
    *((name, [X, [0, -1]], {"keepdims": 0}) for name in REDUCING.split()),
    ("ReduceMean", [X], {"axes": [1], "opset": 13}),
    ("ReduceSum", [X], {"noop_with_empty_axes": 1}),
    ("ReduceMax", [X[:, :0], [1]], {}),
    *((name, [X * 3], {}) for name in ACTIVATIONS.split()),
    ("IsNaN", [np.where(X > 0, X, np.nan)], {}),
    ("Mod", [integers(30) * 2, integers(30) * 3], {}),
    ("Mod", [[-1, 7, 0], [3, -4, -2]], {}),
    ("Mod", [X * 5, floats(20)], {"fmod": 1}),
    ("Tile", [X, [1, 2, 3]], {}),
    ("Not", [X > 0], {}),
    ("Sum", [X, X, floats(20)], {}),
    ("Pow", [abs(X), floats(20)], {}),
    ("Pow", [integers(9), abs(integers(9))], {}),
    ("Pow", [np.array([-1, -1], "f2"), np.array([2049, 2050])], {}),
    ("Pow", [np.array([-1, -1], "f4"), np.array([2**24 + 1, 2])], {}),
    ("Pow", [abs(integers(9)) + 1, np.array([0.5, 2, 3] * 3, "f4")], {}),
    ("ReduceL2", [integers(5, 9) * 7, [1]], {}),
    ("Gemm", [integers(3, 4), integers(4, 5), integers(5)], {"alpha": 2.0}),
    ("Gemm", [integers(3, 4), integers(4, 5), integers(5)], {"beta": 0.5}),
    ("Clip", [X, floats(), floats() + 3], {}),
    ("Gelu", [X], {"approximate": "tanh"}),
    ("Where", [X > 0, floats(1), floats(3, 20)], {}),
    *(("Cast", [X * 3], {"to": to}) for to in (6, 7, 9, 10, 11)),
    ("CastLike", [X > 0, X], {}),
    ("Reshape", [X, [0, -1, 5]], {}),
    ("Reshape", [X[:0], [3, 0]], {"allowzero": 1}),
    ("Flatten", [X], {"axis": -1}),
    ("Squeeze", [X[:, :1], [-2]], {}),
    ("Squeeze", [X[:1]], {"axes": [0], "opset": 11}),
    ("Unsqueeze", [X, [-1, 0]], {}),
    ("Transpose", [X], {}),
    ("Expand", [X[:, :1], [4, 1, 3, 1]], {}),
    *(("DepthToSpace", [floats(1, 8, 2, 3)], {"blocksize": 2, "mode": m}) for m in ("DCR", "CRD")),
    ("SpaceToDepth", [floats(1, 2, 4, 6)], {"blocksize": 2}),
    ("Slice", [X, [1, -100], [BIG, 7], [1, 2], [1, 3]], {}),
    ("Slice", [X, [100], [-BIG], [-1], [-3]], {}),
    ("Slice", [X, [5], [2], [2]], {}),
    ("Split", [X], {"axis": 2, "num_outputs": 3, "outputs": 3}),
    ("Split", [X, [1, 2]], {"axis": 1, "outputs": 2}),
    ("Concat", [X, floats(2, 1, 20)], {"axis": -2}),
    ("Gather", [X, integers(2, 5)], {"axis": 1}),
    ("Gather", [X, -1], {"axis": 2}),
    ("Trilu", [X, 2], {"upper": 0}),
    ("Range", [np.array(10), np.array(1), np.array(-4)], {}),
    ("ConstantOfShape", [[2, 3]], {}),
    ("Constant", [], {"value_floats": [1.0, 2.0]}),
    ("Einsum", [X, X], {"equation": "b...i,b...j->bji"}),
    ("MatMul", [floats(5, 1, 4, 3), X], {}),
    ("MatMul", [floats(3), X], {}),
    ("Gemm", [floats(3, 4), floats(5, 3), floats(5)], {"transA": 1, "transB": 1, "alpha": 0.5}),
    ("Softmax", [X * 100], {"axis": 1}),
    ("LayerNormalization", [X, floats(3, 20), floats(3, 20)], {"axis": 1, "outputs": 3}),
]


@pytest.mark.parametrize(("operator", "inputs", "attributes"), CASES, ids=[c[0] for c in CASES])
def test_operator(tmp_path, operator, inputs, attributes):
    attributes = dict(attributes)
    opset, outputs = attributes.pop("opset", 21), attributes.pop("outputs", 1)
    model, feed = of_node(operator, inputs, attributes, opset, outputs)
    onnx.save(model, tmp_path / "model.onnx")
    results = einc.compile(tmp_path / "model.onnx")(*feed.values())
    expected = ReferenceEvaluator(model).run(None, feed)
    for actual, wanted in zip(results if outputs > 1 else [results], expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("exponent", [np.int64(2**32), np.uint32(2**31), np.uint64(2**63)])
def test_an_exponent_may_exceed_the_type_of_its_base(exponent):
    inputs = [np.array([0, 1, -1, 2], "i4"), np.full(4, exponent)]
    model, _ = of_node("Pow", inputs, {}, 21, 1)
    assert einc.compile(model.SerializeToString())(*inputs).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "message"),
    [
        ("Gather", [X, np.array([0, 2])], {}, "index 2 .* 2"),
        ("Gather", [X, -3], {}, "index -3 "),
        ("Gather", [X, X], {}, "indices must be int32 or int64"),
        ("Add", [X, floats(3)], {}, r"cannot broadcast \[3\] to \[2, 3, 20\]"),
        ("Add", [X], {}, "input 1 is missing"),
        ("MatMul", [X, X], {}, "cannot multiply 20 columns by 3"),
        ("MatMul", [X, floats()], {}, "rank 0"),
        ("Gemm", [X, X], {}, "input 0 must have rank 2"),
        ("Reshape", [X, [7, -1]], {}, "120 elements"),
        ("Softmax", [X], {"axis": 3}, "axis 3"),
        ("Softmax", [X], {"axis": 1.0}, "attribute 'axis' must have type"),
        ("Softmax", [integers(3)], {}, "floating-point"),
        ("ReduceSum", [X, [1, -2]], {}, "is repeated"),
        ("Tile", [X, [2]], {}, "1 repeats for rank 3"),
        ("Concat", [X], {}, "attribute 'axis' is missing"),
        ("Slice", [X, [0], [1], [0], [0]], {}, "step of a slice is 0"),
        ("Slice", [X, [0], [1, 2]], {}, "must have one length"),
        ("Range", [np.array(1), np.array(5), np.array(0)], {}, "delta of a range is 0"),
        ("ConstantOfShape", [[2, -3]], {}, "negative"),
        ("DepthToSpace", [X], {"blocksize": 2}, "must have rank 4"),
        ("Gelu", [X], {"approximate": "fast"}, "'fast', but must be one of: none, tanh"),
        ("Cast", [X], {"to": 8}, "element type STRING is not supported"),
    ],
)
def test_fault_is_reported_at_its_node(tmp_path, operator, inputs, attributes, message):
    model, feed = of_node(operator, inputs, attributes, 21)
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(einc.Error, match=f"model.onnx:1:1: error: {operator} 'y0': .*{message}"):
        einc.compile(tmp_path / "model.onnx")(*feed.values())


@pytest.mark.parametrize("operator", ["Gelu", "Sigmoid"])
def test_halves_are_rounded_once(tmp_path, operator):
    x = np.array([-11.5, -3, -2.5, 1], "f2")
    onnx.save(of_node(operator, [x], {}, 21)[0], tmp_path / "model.onnx")
    wide, feed = of_node(operator, [x.astype("f4")], {}, 21)
    [expected] = ReferenceEvaluator(wide).run(None, feed)
    np.testing.assert_allclose(einc.compile(tmp_path / "model.onnx")(x), expected, 1e-3, 1e-7)
