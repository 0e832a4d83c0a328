"""Kernels with narrow results touch nothing outside their arrays, at any length."""

import itertools
import random

import einc
import numpy as np
import pytest
from conftest import CPUS
from guard_pages import guarded
from onnx import helper
from test_kernels import ELEMENTS

# Each has a node's type, inputs and attributes, and NumPy's form.
OPERATORS = {
    "copy": ("Identity", "x", {}, np.copy),
    "transpose": ("Transpose", "x", {}, np.transpose),
    "join": ("Concat", "xx", {"axis": 1}, lambda x: np.hstack([x, x])),
    "argmax_0": ("ArgMax", "x", {"axis": 0, "keepdims": 0}, lambda x: x.argmax(0)),
    "argmax_1": ("ArgMax", "x", {"axis": 1, "keepdims": 0}, lambda x: x.argmax(1)),
    "max_0": ("ReduceMax", "x", {"axes": [0], "keepdims": 0}, lambda x: x.max(0)),
    "max_1": ("ReduceMax", "x", {"axes": [1], "keepdims": 0}, lambda x: x.max(1)),
    "gram": ("Einsum", "xx", {"equation": "ki,kj->ij"}, lambda x: x.T @ x),
}
EXTENTS = [1, 2, 3, 6, 9, 12, 17, 18, 27, 33, 65, 70]


def check_in_place(function, x, expected):
    """The result lies amid bytes that must stay, and the argument beside a guard page."""
    for at_end in (True, False):
        memory = np.full(expected.nbytes + 128, 111, np.uint8)
        out = memory[64:-64].view(expected.dtype).reshape(expected.shape)
        function(guarded(x, at_end), out=out)
        np.testing.assert_array_equal(out, expected)
        assert {*memory[:64], *memory[-64:]} == {111}, x.shape


def compile_with_cast(operator, source, target, shape, cpu="native"):
    kind, inputs, attributes, _ = OPERATORS[operator]
    source, target = (helper.np_dtype_to_tensor_dtype(np.dtype(x)) for x in (source, target))
    nodes = [
        helper.make_node(kind, list(inputs), ["wide"], **attributes),
        helper.make_node("Cast", ["wide"], ["y"], to=target),
    ]
    given = helper.make_tensor_value_info("x", source, shape)
    graph = helper.make_graph(nodes, "narrow", [given], [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    return einc.compile(model.SerializeToString(), cpu=cpu, specialize=False)


@pytest.mark.parametrize(
    ("source", "conversion", "target"),
    [
        ("i32", "trunci", "i8"),
        ("i64", "trunci", "i32"),
        ("i16", "trunci", "i8"),
        ("f32", "fptosi", "i16"),
        ("f32", "truncf", "bf16"),
    ],
)
@pytest.mark.parametrize("cpu", CPUS)
def test_conversions(source, conversion, target, cpu):
    """LLVM 22 may write too much if a last vector has one element, as most of these have."""
    for extent in [2, 3, 5, 9, 17, 18, 33, 65, 129, "?"]:
        wide, narrow = f"tensor<{extent}x{source}>", f"tensor<{extent}x{target}>"
        function = einc.compile(
            f"""func.func @main(%x: {wide}) -> {narrow} {{
              %y = arith.{conversion} %x : {wide} to {narrow}
              return %y : {narrow}
            }}""",
            cpu=cpu,
            specialize=False,
        )
        for length in range(1, 67) if extent == "?" else [extent]:
            x = (np.arange(length) % 100).astype(ELEMENTS[source])
            check_in_place(function, x, x.astype(ELEMENTS[target]))


@pytest.mark.parametrize("source", ["f4", "f8"])
def test_bytes_under_a_spilled_mask(source):
    """ArgMax has so many masks that the one of its eight bytes is spilled."""
    function = compile_with_cast("argmax_1", source, "u1", [None, None])
    for rows in range(1, 40):
        x = np.eye(rows, 17, dtype=source)
        check_in_place(function, x, x.argmax(1).astype("u1"))


def test_random_narrow_result(program_seed, threads):
    rng = random.Random(program_seed)
    operator, source = rng.choice(list(OPERATORS)), rng.choice(["f4", "f8", "i1", "i4", "i8"])
    target = rng.choice(["i1", "u1", "?", "i2", "f2", "i4"])
    declared = [rng.choice([None, rng.choice(EXTENTS)]) for _ in range(2)]
    threads(rng.choice([1, 2]))
    function = compile_with_cast(operator, source, target, declared, rng.choice(["native", *CPUS]))
    draw = np.random.default_rng(program_seed)
    for shape in itertools.product(*([extent] if extent else EXTENTS for extent in declared)):
        x = draw.integers(0, 2 if operator == "gram" else 100, shape)
        check_in_place(function, x.astype(source), OPERATORS[operator][-1](x).astype(target))
