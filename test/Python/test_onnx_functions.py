"""Operators that Einc imports by expanding the body that the standard gives them."""

import runpy
from pathlib import Path

import einc
import numpy as np
import onnx
import pytest
from onnx_models import of_node


def run(folder, operator, *inputs, **attributes):
    model, _ = of_node(operator, inputs, attributes, 24)
    onnx.save(model, folder / "model.onnx")
    return einc.compile(folder / "model.onnx")(*inputs)


def test_bodies_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "utils/update_onnx_functions.py"))
    assert script["TARGET"].read_text() == script["generate"]()


def test_halves_are_rounded_once(tmp_path):
    x = np.linspace(-0.01, 0, 50, dtype="f2")
    exact = 1.5 * np.expm1(x.astype("f8"))
    np.testing.assert_allclose(run(tmp_path, "Selu", x, alpha=1.0, gamma=1.5), exact, 1e-3)


def test_integers_are_refused(tmp_path):
    with pytest.raises(einc.Error, match="Shrink 'y0': the inputs must have one floating-point"):
        run(tmp_path, "Shrink", np.int32([1]))
