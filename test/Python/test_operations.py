"""The views, lookups, reductions and layers of a list of operations, and its calls."""

import einc
import numpy as np
import pytest
from einc import _native
from einc._arrays import dtype_of
from einc._extents import Symbolic
from einc._operations import Recorder
from einc._placement import Placement
from guard_pages import guarded
from numpy.lib.stride_tricks import as_strided, sliding_window_view

ELEMENTS = ["i1", "i8", "ui8", "ui64", "f16", "f32", "complex<f64>"]


def draw(element, *shape):
    """Small whole numbers, on which every sum is exact."""
    rng = np.random.default_rng(len(shape))
    dtype = dtype_of(element)
    x = rng.integers(-2, 3, shape)
    return (x + 1j * rng.integers(-2, 3, shape) if dtype.kind == "c" else x).astype(dtype)


class Cases:
    """One program of many results, each with its expected value."""

    def __init__(self, *sizes):
        self.recorder, self.values, self.expected = Recorder(), [], []
        self.sizes = sizes
        self.symbols = [self.recorder.symbol(size) for size in self.sizes]
        self.add, self.constant = self.recorder.add, self.recorder.constant

    def take(self, element, value, shape=None, strides=None):
        self.values.append(value)
        return self.recorder.argument(element, shape or np.shape(value), strides)

    def expect(self, expected, name, *inputs, **attributes):
        value = self.add(name, *inputs, **attributes)
        self.expect_value(expected, value, f"{name} {attributes}")
        return value

    def expect_value(self, expected, value, label=""):
        self.recorder.result(value)
        self.expected.append((np.asarray(expected), label))

    def check(self, tolerance=0):
        results = self.recorder.finish().run_on_arrays(self.values, self.sizes)
        for actual, (expected, label) in zip(results, self.expected, strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
            if tolerance:
                np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=label)
            else:
                np.testing.assert_array_equal(actual, expected, label)


def start(element, is_dynamic):
    """Cases with an argument of shape [n, 3, 4], and the extent n, which is 4."""
    cases = Cases(4) if is_dynamic else Cases()
    n = cases.symbols[0] if is_dynamic else 4
    array = draw(element, 4, 3, 4)
    return cases, array, cases.take(element, array, (n, 3, 4)), n


each_element = pytest.mark.parametrize(
    ("element", "is_dynamic"), [*((each, False) for each in ELEMENTS), ("i32", True)]
)


@each_element
def test_views(element, is_dynamic):
    cases, a, x, n = start(element, is_dynamic)
    expect, one = cases.expect, cases.constant(element, 1)
    expect(a.reshape(6, 8), "reshape", x, shape=[n + n // 2, 8])
    expect(np.broadcast_to(a, (2, 4, 3, 4)), "broadcast", x, shape=[2, n, 3, 4])
    expect(a.transpose(2, 0, 1), "transpose", x, axes=[2, 0, 1])
    expect(a[::-1, :, ::-1], "flip", x, axes=[0, 2])
    part = {"starts": [n - 1, 1, 0], "shape": [(n + 1) // 2, 1, 2], "steps": [-2, 9, 3]}
    expect(a[::-2, 1:2, ::3], "slice", x, **part)
    expect(a[4:], "slice", x, starts=[n, 0, 0], shape=[0, 3, 4], steps=[1, 1, 1])
    changed = a.copy()
    changed[::-2, 1:2, ::3] = 1
    expect(changed, "update", x, one, **part)
    expect(a.diagonal(0, 2, 0), "diagonal", x, first=2, second=0)
    windows = sliding_window_view(a.ravel()[1:9], 3)
    expect(windows, "strided", x, shape=[6, 3], strides=[1, 1], offset=1)
    expect(np.concatenate([a, a], 1), "concatenate", x, x, axis=1)
    widths = {"before": [1, 0, 9], "after": [n + 1, 0, 2]}
    pairs = [(1, 5), (0, 0), (9, 2)]
    expect(np.pad(a, pairs, constant_values=1), "pad", x, one, **widths)
    for mode in ("edge", "reflect", "symmetric", "wrap"):
        expect(np.pad(a, pairs, mode), "pad", x, mode=mode, **widths)
    expect(np.arange(4), "iota", count=n)
    expect(np.int64((1 - 4) // 2 % 5), "extent", value=(1 - n) // 2 % 5)
    cases.check()


@each_element
def test_lookups(element, is_dynamic):
    cases, a, x, _ = start(element, is_dynamic)
    rows, columns = np.array([[2], [-1]], np.int8), np.array([3, 0, 3], np.uint8)
    i, j = cases.take("i8", rows), cases.take("ui8", columns)
    cases.expect(a[rows], "lookup", x, i, axis=0)
    cases.expect(a[:, rows, columns], "lookup", x, i, j, axis=1)
    cases.expect(a[3], "lookup", x, cases.take("i64", 3), axis=0, from_end=False)
    updates = draw(element, 2, 3)
    u = cases.take(element, updates)
    combinations = {"add": np.add, "multiply": np.multiply, "maximum": np.maximum}
    for name, function in list(combinations.items())[: 2 if "complex" in element else 3]:
        function.at(changed := a.copy(), (slice(None), rows, columns), updates)
        cases.expect(changed, "scatter", x, u, i, j, axis=1, combine=name)
    changed = a.copy()
    changed[:, rows, columns] = updates
    cases.expect(changed, "scatter", x, u, i, j, axis=1, combine="set")
    places = draw("i64", 4, 2, 4)
    k, one = cases.take("i64", places), cases.constant(element, 1)
    cases.expect(np.take_along_axis(a, places, 1), "lookup_along", x, k, axis=1)
    np.put_along_axis(changed := a.copy(), places, 1, 1)
    cases.expect(changed, "scatter_along", x, one, k, axis=1, combine="set")
    cases.check()


@each_element
def test_reductions(element, is_dynamic):
    cases, a, x, n = start(element, is_dynamic)
    expect, dtype = cases.expect, a.dtype
    empty = cases.take(element, a[:, :0], (n, 0, 4))
    for name in ("sum", "prod"):
        expect(getattr(a, name)((0, 2), dtype), name, x, axes=[2, 0])
        expect(getattr(a[:, :0], name)(1, dtype), name, empty, axes=[1])
    expect(a, "sum", x, axes=[])
    expect(a.max(1, keepdims=True), "max", x, axes=[1], keepdims=True)
    expect(a.min(), "min", x, axes=[0, 1, 2])
    expect(a.cumsum(0, dtype), "cumsum", x, axis=0)
    expect(a.cumprod(2, dtype), "cumprod", x, axis=2)
    labels = [[0, 1, 0], [70, 1, 2]]
    expect(np.einsum("aba,cbd->dc", a, a), "einsum", x, x, labels=labels, output=[2, 70])
    expect(a @ a[0, 0], "matmul", x, cases.take(element, a[0, 0]))
    if dtype.kind != "c":
        expect(a.argmax(0), "argmax", x, axis=0)
        expect(a.argmin(2, keepdims=True), "argmin", x, axis=2, keepdims=True)
        values = expect(np.sort(a, 0), "top_k", x, axis=0, count=n, largest=False)
        cases.expect_value(a.argsort(0, "stable"), values + 1)
    cases.check()


def test_nan_is_the_extreme():
    cases, a = Cases(), np.array([[1, np.nan, 5, np.nan], [-np.inf] * 4], np.float32)
    x = cases.take("f32", a)
    for name in ("max", "min"):
        cases.expect(getattr(a, name)(1), name, x, axes=[1])
        cases.expect(getattr(a, "arg" + name)(1), "arg" + name, x, axis=1)
    cases.check()


def test_layers():
    torch = pytest.importorskip("torch")
    layers, cases = torch.nn.functional, Cases()
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape, np.float32) for shape in [(2, 4, 7, 6), (4, 2, 3, 2)]]
    x, w = (cases.take("f32", array) for array in arrays)
    image, weights = map(torch.from_numpy, arrays)
    cases.expect(image.softmax(1), "softmax", x, axis=1)
    cases.expect(image.log_softmax(3), "log_softmax", x, axis=3)
    cases.expect(layers.gelu(image, approximate="tanh"), "gelu", x, tanh=True)
    normalized = torch.native_layer_norm(image, (7, 6), None, None, 1e-3)
    first = cases.add("standardize", x, axis=2, epsilon=1e-3)
    for index, expected in enumerate(normalized):
        cases.expect_value(expected, first + index)
    window = {"strides": [2, 1], "dilations": [1, 1], "before": [1, 0], "after": [1, 0]}
    for transposed, layer in enumerate([layers.conv2d, layers.conv_transpose2d]):
        expected = layer(image, weights, stride=(2, 1), padding=(1, 0), groups=2)
        cases.expect(expected, "convolution", x, w, groups=2, transposed=transposed > 0, **window)
    maxima, places = layers.max_pool2d(image, 2, (2, 1), (1, 0), return_indices=True)
    cases.expect_value(places, cases.expect(maxima, "max_pool", x, sizes=[2, 2], **window) + 1)
    means = layers.avg_pool2d(image, (3, 2), (2, 1), (1, 0), True, False)
    cases.expect(means, "average_pool", x, sizes=[3, 2], ceil=True, counts_padding=False, **window)
    cases.check(tolerance=1e-5)


def draw_view(rng, shape):
    """An array of random strides, whose lowest or highest element lies beside a forbidden page."""
    order = rng.permutation(len(shape))
    strides, step = [0] * len(shape), 1
    for axis in order:
        strides[axis] = step * int(rng.choice([1, 1, 1, 1, 2, -1, -3, 0]))
        # Without a longer step, the next axis overlaps this one.
        step = max(abs(strides[axis]) * shape[axis] + int(rng.choice([0, 0, 0, 3])), step)
        step = 1 if rng.random() < 0.1 else step
    lowest, length = Placement(0, None, shape, tuple(strides)).get_span()
    buffer = guarded(rng.integers(-3, 4, length).astype(np.float32), at_end=rng.random() < 0.7)
    return as_strided(buffer[-lowest:], shape, [4 * step for step in strides]), strides


@pytest.mark.parametrize("seed", range(20))
def test_arguments_of_random_strides(seed, monkeypatch):
    # No argument may be copied.
    monkeypatch.setattr("einc._program.conform_array", None)
    rng = np.random.default_rng(seed)
    shape = tuple(int(size) for size in rng.choice([0, 1, 1, *[2, 3, 5, 8, 17, 40] * 3], 3))
    (a, first), (b, second) = draw_view(rng, shape), draw_view(rng, shape)
    numbers = {*shape, *map(abs, first + second)}
    sizes = [size for size in sorted(numbers) if size > 1 and rng.random() < seed % 2 / 2]
    cases = Cases(*sizes)
    symbols = dict(zip(sizes, cases.symbols, strict=True))

    def spell(numbers):
        return [symbols.get(n, -symbols[-n] if -n in symbols else n) for n in numbers]

    x, y = (
        cases.take("f32", *given)
        for given in [(a, spell(shape), spell(first)), (b, spell(shape), spell(second))]
    )
    axis, (rows, columns, depth) = int(rng.integers(3)), spell(shape)
    places = rng.integers(-shape[axis], shape[axis], 4) if shape[axis] else np.arange(0)
    labels = {"labels": [[0, 1, 2], [0, 3, 2]], "output": [0, 1, 3]}
    uses = [
        lambda: cases.expect_value(a, x),
        lambda: cases.expect(a - b, "subtract", x, y),
        lambda: cases.expect((a * b).sum(axis), "sum", cases.add("multiply", x, y), axes=[axis]),
        lambda: cases.expect(a @ b.swapaxes(1, 2), "einsum", x, y, **labels),
        lambda: cases.expect(b.ravel(), "reshape", y, shape=[rows * columns * depth]),
        lambda: cases.expect(np.flip(a, axis), "flip", x, axes=[axis]),
        lambda: cases.expect(a.cumsum(axis), "cumsum", x, axis=axis),
        lambda: cases.expect(np.concatenate([a, b], axis), "concatenate", x, y, axis=axis),
        lambda: cases.expect(
            b.take(places, axis), "lookup", y, cases.take("i64", places), axis=axis
        ),
    ]
    for use in rng.choice(len(uses), 2):
        uses[use]()
    cases.check()


def negate(element, shape, strides=None, stored=None):
    recorder = Recorder()
    recorder.result(recorder.add("negative", recorder.argument(element, shape, strides)), stored)
    return recorder.finish()


def test_an_array_that_does_not_fit_is_copied_or_refused():
    program, a = negate("f32", (2, 3), (-1, 2), stored=(1, 2)), draw("f32", 2, 3)
    unaligned = np.zeros(25, np.uint8)[1:].view(np.float32).reshape(3, 2).T[::-1]
    unaligned[...] = a
    for given in (a, a.astype(">f4"), unaligned):
        (result,) = program.run_on_arrays([given])
        np.testing.assert_array_equal(result, -a, strict=True)
        assert result.strides == (4, 8)
    with pytest.raises(TypeError, match="argument 0 must be of float32"):
        program.run_on_arrays([a.astype(float)])
    with pytest.raises(ValueError, match=r"and shape \(3, 2\)"):
        program.run_on_arrays([a.T])
    with pytest.raises(TypeError, match="takes 1 arguments, but got 2"):
        program.run_on_arrays([a, a])
    with pytest.raises(ValueError, match=r"must have the strides \(0, 1\)"):
        negate("f32", (2, 3), (0, 1)).run_on_arrays([a])


def test_numbers():
    program = negate("complex<f32>", ())
    for value in (2, 2.0, 2 + 0j, np.complex64(2), np.array(2, np.complex64)):
        np.testing.assert_array_equal(program.run_on_arrays([value])[0], np.complex64(-2))
    with pytest.raises(OverflowError):
        negate("i8", ()).run_on_arrays([300])


def test_tensors():
    torch = pytest.importorskip("torch")
    program = negate("complex<f32>", (2, 1, 3), (1, 9, 2), stored=(1, 7, 2))
    z = torch.randn(3, 1, 2, dtype=torch.complex64).permute(2, 1, 0)
    zeros = torch._efficientzerotensor(z.shape, dtype=z.dtype)
    for given in (z, z.contiguous(), z.conj(), torch._neg_view(z), torch.nn.Parameter(z), zeros):
        (result,) = program.run_on_tensors([given])
        assert torch.equal(result, -given.clone())
        assert (result.stride(), result.requires_grad) == ((1, 7, 2), False)
    with pytest.raises(TypeError, match="must be on the CPU"):
        program.run_on_tensors([z.to("meta")])
    z.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="not allocated"):
        program.run_on_tensors([z])
    (result,) = negate("bf16", ()).run_on_tensors([1.5])
    assert (result.item(), result.dtype) == (-1.5, torch.bfloat16)


def test_one_compilation_serves_all_sizes():
    recorder = Recorder()
    n, step = recorder.symbol(8), recorder.symbol(2, least=1)
    x = recorder.argument("i64", [Symbolic("min", n, 100)], [step])
    recorder.result(recorder.add("cumsum", x, axis=0))
    program = recorder.finish()
    program.compile()
    before = _native.count_compilations()
    for size, stride in [(5, 3), (0, 1), (1, 7), (9, 1)]:
        a = as_strided(np.arange(size * stride), [size], [8 * stride])
        np.testing.assert_array_equal(program.run_on_arrays([a], (size, stride))[0], a.cumsum())
    assert _native.count_compilations() == before
    with pytest.raises(einc.Error, match="size 1 is 0, but must be at least 1"):
        program.run_on_arrays([np.arange(1)], (1, 0))


def test_faults_name_their_line():
    recorder = Recorder()
    x, i, j = recorder.argument("f32", [3]), *(recorder.argument("i32") for _ in range(2))
    recorder.location = ("model.py", 7)
    recorder.result(recorder.add("lookup", x, i, axis=0))
    recorder.location = ("model.py", 8)
    recorder.add("lookup", x, j, axis=0, from_end=False)
    recorder.location = ("other.py", 9)
    recorder.add("check", recorder.add("isfinite", x), message="not finite")
    program, a = recorder.finish(), np.ones(3, np.float32)
    assert program.run_on_arrays([a, -3, 2]) == (1,)
    assert "func.func @main(%arg0: tensor<3xf32>" in program.mlir()
    with pytest.raises(IndexError, match=r"model.py:7:.*index 3 is out of range for extent 3"):
        program.run_on_arrays([a, 3, 0])
    with pytest.raises(IndexError, match=r"model.py:8:.*index -1 is out of range"):
        program.run_on_arrays([a, 0, -1])
    with pytest.raises(einc.Error, match=r"other.py:9:.*not finite"):
        program.run_on_arrays([a * np.inf, 0, 0])
    recorder.location = ("model.py", 10)
    recorder.add("reshape", x, shape=[2])
    with pytest.raises(einc.Error, match=r"model.py:10:.*cannot reshape \[3\] to \[2\]"):
        recorder.finish().compile()
