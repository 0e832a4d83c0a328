"""`einc.einops` on arrays, beside einops itself."""

import einc.einops
import ml_dtypes
import numpy as np
import pytest
from random_numpy_call import make_array, pick

einops = pytest.importorskip("einops")


@pytest.fixture(autouse=True)
def _prebuilt_kernels(policy):
    policy("never")


def draw_term(rng, names):
    words = [str(name) for name in rng.permutation(names)]
    if len(words) > 1 and rng.random() < 0.5:
        place = rng.integers(len(words) - 1)
        words[place : place + 2] = [f"({words[place]} {words[place + 1]})"]
    return words


def test_results_lie_in_memory_as_those_of_einops():
    rng = np.random.default_rng(0)
    for _ in range(500):
        sizes = {name: pick(rng, [1, 2, 3, 4]) for name in "abcd"}
        left = draw_term(rng, list(sizes))
        shape = [np.prod([sizes[name] for name in word.strip("()").split()]) for word in left]
        x = make_array(rng, shape, "f4")
        kind, kept = pick(rng, [("sum", "abc"), ("max", "ab"), ("repeat", "abcdr")])
        pattern = f"{' '.join(left)} -> {' '.join(draw_term(rng, list(kept)))}"
        sizes |= {"r": pick(rng, [1, 2])} if kind == "repeat" else {}
        ours, theirs = (own.reduce(x, pattern, kind, **sizes) for own in (einc.einops, einops))
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert ours.squeeze().strides == theirs.squeeze().strides, (pattern, sizes, x.strides)


def test_types_that_compare_equal_stay_apart():
    for kind in np.longlong, np.long:
        assert type(einc.einops.reduce(np.ones((2, 2), kind), "a b ->", "max")) is kind


@pytest.mark.parametrize("kind", ["sum", "mean", "prod"])
@pytest.mark.parametrize(("dtype", "rows"), [("f8", 2), ("f4", 2), ("f4", 4000)])
def test_overflow_is_reported(kind, dtype, rows):
    # Any thread may come to compute a given row.
    for row in range(0, rows, rows // 8 or 1):
        x = np.ones((rows, 500), dtype)
        x[row] = np.finfo(dtype).max
        with pytest.warns(RuntimeWarning, match="overflow"):
            einc.einops.reduce(x, "a b -> a", kind)
        with np.errstate(all="raise"), pytest.raises(FloatingPointError):
            einc.einops.reduce(x, "a b -> a", kind)


def test_einsum_takes_more_than_numpy():
    x = np.ones((3, 3), ml_dtypes.bfloat16)
    np.testing.assert_array_equal(
        einc.einops.einsum(x, x, "a b, b c -> a c"), x + x + x, strict=True
    )
    assert einc.einops.einsum(np.ones((2, 3, 2)), "... b -> b").tolist() == [6, 6]


@pytest.mark.parametrize("error", [einops.EinopsError, ValueError])
def test_a_mismatch_shows_the_pattern(error):
    with pytest.raises(error, match="row column, column -> row"):
        einc.einops.einsum(np.ones((3, 3)), np.ones(4), "row column, column -> row")
