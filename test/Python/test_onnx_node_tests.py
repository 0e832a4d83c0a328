"""ONNX's own tests of the operators that Einc imports."""

import re
import warnings
from fnmatch import fnmatch

import einc
import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx_models import imported_operators, run_in_onnx_runtime

ELEMENTS = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"

# The tests that Einc refuses, and the reason that it must give.
REFUSED = {
    "attention_*_qk_matmul_softcap": "'qk_matmul_output_mode' is supported only as 0 or 3",
    "maxunpool_export_with_output_shape": "and come from constants and shapes",
    "scatter*_mean*": "attribute 'reduction' is 'mean'",
}
# The tests whose recorded outputs Einc does not follow, and why. It follows ONNX Runtime instead.
DIFFERING = {
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "As in PyTorch, the part of a window beyond the padding is not counted."
    ),
    "logsoftmax_small_log_probability_*": (
        "As in PyTorch, the logarithm of a share that rounds to 1 is 0."
    ),
}
# The absolute errors of tests in which `1 + tanh(x)` cancels, and so shows the last bits of `tanh`.
FLOORS = {"geglu_tanh": 1e-6}


def has_known_types(graph):
    """Sequences, optionals and other element types have a refusal of their own."""
    types = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
    return all(onnx.TensorProto.DataType.Name(element) in ELEMENTS.split() for element in types)


def load_cases():
    """An expanded case spells out another one in simpler operators, and would take far longer."""
    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    operators = imported_operators()
    return {
        case.name.removeprefix("test_"): case
        for case in cases
        if all(node.op_type in operators and not node.domain for node in case.model.graph.node)
        and has_known_types(case.model.graph)
        and "_expanded" not in case.name
        and not case.name.startswith("test_training_")
        and not case.name.startswith("test_bernoulli")  # No two engines draw alike.
    }


CASES = load_cases()


def look_up(table, name):
    return next((reason for pattern, reason in table.items() if fnmatch(name, pattern)), None)


def to_arrays(tensors):
    return [
        onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)
        for x in tensors
    ]


@pytest.mark.parametrize("name", CASES)
def test_node(tmp_path, name):
    case, path = CASES[name], tmp_path / "model.onnx"
    onnx.save(case.model, path)
    if reason := look_up(REFUSED, name):
        with pytest.raises(einc.Error, match=re.escape(reason)):
            einc.compile(path)
        return

    function = einc.compile(path, specialize=False)
    for inputs, outputs in case.data_sets:
        inputs, outputs, floor = to_arrays(inputs), to_arrays(outputs), FLOORS.get(name, case.atol)
        if look_up(DIFFERING, name):
            outputs, floor = run_in_onnx_runtime(case.model, inputs), 1e-7
        # These tests recorded rounding errors of up to 2e-7 where the result is 0.
        if name.startswith("dft_inverse"):
            floor = 1e-6
        results = function(*inputs)
        for actual, wanted in zip(results if len(outputs) > 1 else [results], outputs, strict=True):
            assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
            if wanted.dtype.kind in "biu":
                np.testing.assert_array_equal(actual, wanted)
                continue
            # The recorded outputs round every step to `bfloat16`, whose last place is worth 2⁻⁷.
            share = 2**-6 if wanted.dtype.name == "bfloat16" else case.rtol
            np.testing.assert_allclose(actual.astype("f8"), wanted.astype("f8"), share, floor)


def test_every_exception_names_a_test():
    for pattern in REFUSED | DIFFERING:
        assert any(fnmatch(name, pattern) for name in CASES), pattern
