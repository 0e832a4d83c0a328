"""Tensors whose indices do not fit in 32 bits."""

import einc
import numpy as np
import pytest

pytestmark = pytest.mark.huge
ROWS, COLUMNS = 50_021, 43_003


@pytest.fixture(scope="module")
def matrix():
    """Zero but for a few elements, the last of them beyond index 2**31."""
    array = np.zeros((ROWS, COLUMNS), np.int8)
    array[0, 1], array[ROWS // 2, 7], array[-1, -1] = 1, 2, 3
    assert array.size > 1 << 31
    return array


@pytest.fixture(params=["static", "dynamic"])
def einsum(request):
    def dynamic(equation, *arrays):
        types = [f"tensor<{'?x' * array.ndim}i8>" for array in arrays]
        names = [f"%x{index}" for index in range(len(arrays))]
        source = f"""func.func @main({", ".join(map(":".join, zip(names, types, strict=True)))})
            -> tensor<*xi8> {{
          %y = ein.einsum "{equation}" {", ".join(names)} : ({", ".join(types)}) -> tensor<*xi8>
          return %y : tensor<*xi8>
        }}"""
        return einc.compile(source, specialize=False)(*arrays)

    return dynamic if request.param == "dynamic" else lambda *x: einc.einsum(*x, order="C")


def test_sum(einsum, matrix):
    assert einsum("ij->", matrix) == 6


def test_products(einsum, matrix):
    assert einsum("ij,j->i", matrix, np.ones(COLUMNS, np.int8))[-1] == 3
    assert einsum("ij,ik->kj", matrix, np.ones((ROWS, 3), np.int8))[2, -1] == 3


def test_transpose(einsum, matrix):
    turned = einsum("ij->ji", matrix)
    assert (turned[7, ROWS // 2], turned[-1, -1], np.count_nonzero(turned)) == (2, 3, 3)


def test_outer_product(einsum):
    left, right = np.arange(ROWS).astype(np.int8), np.arange(COLUMNS).astype(np.int8)
    np.testing.assert_array_equal(einsum("i,j->ij", left, right)[-2:], np.outer(left[-2:], right))
