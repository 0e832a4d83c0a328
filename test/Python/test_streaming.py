"""An intermediate that outgrows the inputs is not stored, whichever way it is reduced."""

import einc
import numpy as np
import pytest
from test_kernels import pin_random_plans


def gaussian(x, y):
    return np.exp(2 * x @ y.T - (x * x).sum(1)[:, None] - (y * y).sum(1))


def distances(x, y):
    return ((x[:, None] - y) ** 2).sum(-1)


def softmax(x, axis):
    shares = np.exp(x - x.max(axis, keepdims=True))
    return shares / shares.sum(axis, keepdims=True)


def both_ways(x, y):
    matrix = gaussian(x, y)
    return matrix.sum(0), matrix.max(1), matrix.sum()


def forces(x, y):
    apart = y[None] - x[:, None]
    return np.einsum("ijd,ij->id", apart, ((apart**2).sum(-1) + 0.01) ** -1.5)


def periodic_forces(x, y):
    apart = x[:, None] - y
    apart = apart - 0.5 * np.rint(apart / 0.5)
    inverse = 1 / ((apart**2).sum(-1) + 0.1)
    return ((2 * inverse**7 - inverse**4)[..., None] * apart).sum(1), (inverse**6).sum()


def by_components(x, y):
    apart = x[:, None] - y
    return np.sqrt(apart[..., 0] ** 2 + apart[..., 2] ** 2).min(1)


def cluster_sums(x, y):
    members = (distances(x, y).argmin(1)[:, None] == np.arange(len(y))).astype(x.dtype)
    return members.T @ x, members.sum(0)


def weighted_means(x, y):
    shares = softmax(-distances(x, y), 1)
    return shares.T @ x / shares.sum(0)[:, None]


def sinkhorn(x, y):
    matrix, columns = np.exp(-distances(x, y)), y[:, 0]
    for _ in range(2):
        rows = 1 / (matrix @ columns)
        columns = 1 / (matrix.T @ rows)
    return rows, columns


CASES = {
    "rows": lambda x, y: gaussian(x, y) @ y[:, 0],
    "columns": lambda x, y: gaussian(x, y).T @ x,
    "whole": lambda x, y: gaussian(x, y).mean(),
    "softmax of columns": lambda x, y: softmax(x @ y.T, 0) @ y,
    "two products": lambda x, y: (np.tanh(x @ y.T) * ((x * x) @ np.exp(y).T)).sum(1),
    "nearest": lambda x, y: distances(x, y).argmin(0),
    "complex": lambda x, y: ((x + 1j) @ (y - 1j).T / (1 + distances(x, y))).sum((0, 1)),
    **{
        function.__name__: function
        for function in (
            both_ways,
            forces,
            periodic_forces,
            by_components,
            cluster_sums,
            weighted_means,
            sinkhorn,
        )
    },
}


def draw_points(rows, columns):
    rng = np.random.default_rng(0)
    return rng.random((rows, 3)), rng.random((columns, 3))


def check_values(function, *arrays):
    found, expected = einc.jit(function)(*arrays), function(*arrays)
    if not isinstance(expected, tuple):
        found, expected = (found,), (expected,)
    for actual, desired in zip(found, expected, strict=True):
        np.testing.assert_allclose(actual, desired, rtol=0, atol=1e-10 * np.abs(desired).max())


def explain_workspace(tools, function, arrays, threads):
    (tools.folder / "f.mlir").write_text(einc.jit(function).mlir(*arrays))
    return tools.explain_workspace(f"f.mlir --threads {threads}")


@pytest.mark.parametrize("name", CASES)
def test_values(name, threads):
    threads(3)
    check_values(CASES[name], *draw_points(701, 333))


@pytest.mark.parametrize("name", CASES)
def test_memory_is_linear(tools, name):
    # One matrix would take 1.5 GiB.
    assert explain_workspace(tools, CASES[name], draw_points(20000, 10000), 3) < 48 << 20


@pytest.mark.parametrize("shape", [(40, 2_000_000), (2_000_000, 40)])
@pytest.mark.parametrize("name", ["rows", "columns"])
def test_a_long_axis_may_be_either(tools, name, shape):
    # The matrix would take 610 MiB, and a vector along its long axis takes 15.
    assert explain_workspace(tools, CASES[name], draw_points(*shape), 2) < 100 << 20


def test_very_long_rows_are_few_in_a_task(tools):
    # A row takes 1.5 MiB.
    assert explain_workspace(tools, CASES["rows"], draw_points(200_000, 200_000), 8) < 64 << 20


def test_a_huge_matrix_is_computed_again_for_each_pass():
    check_values(sinkhorn, *draw_points(3000, 2800))


def test_an_iteration_does_not_repeat_all_its_steps(tools):
    def balance(x, y):
        matrix = np.exp(x @ y.T)
        for axis in [0, 1] * 8:
            matrix = matrix / matrix.sum(axis, keepdims=True)
        return matrix @ y

    (tools.folder / "f.mlir").write_text(einc.jit(balance).mlir(*draw_points(4000, 3000)))
    assert tools.shell("einc explain f.mlir").count("; loops") < 80


def test_carried_sums_do_not_vary_between_calls(threads):
    threads(5)
    function, points = einc.jit(both_ways), draw_points(3000, 500)
    assert len({function(*points)[0].tobytes() for _ in range(10)}) == 1


DYNAMIC = """
!points = tensor<?x3xf64>
!pairs = tensor<?x?xf64>
func.func @main(%x: !points, %y: !points) -> (tensor<?xf64>, !points) {
  %s = ein.einsum "id,jd->ij" %x, %y : (!points, !points) -> !pairs
  %k = math.exp %s : !pairs
  %rows = ein.einsum "ij->i" %k : (!pairs) -> tensor<?xf64>
  %columns = ein.einsum "ij,id->jd" %k, %x : (!pairs, !points) -> !points
  return %rows, %columns : tensor<?xf64>, !points
}"""


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_dynamic_extents_on_any_threads(tools, threads, seed):
    source = DYNAMIC if seed is None else pin_random_plans(tools, DYNAMIC, seed)
    function = einc.compile(source, specialize=False)
    for count, shape in [
        (1, (500, 77)),
        (7, (2001, 999)),
        (64, (3, 5000)),
        (2, (0, 9)),
        (2, (9, 0)),
    ]:
        threads(count)
        x, y = draw_points(*shape)
        rows, columns = function(x, y)
        np.testing.assert_allclose(rows, np.exp(x @ y.T).sum(1))
        np.testing.assert_allclose(columns, np.exp(y @ x.T) @ x)


def test_dynamic_extents_take_linear_memory(tools):
    (tools.folder / "f.mlir").write_text(DYNAMIC)
    assert tools.explain_workspace("f.mlir 50000x3 50000x3 --no-hints --threads 3") < 48 << 20


def draw_function(rng):
    """Matrices grow from two sets of points, and mix with what they have been reduced to."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def draw_start():
        return pick(
            [
                lambda x, y: x @ y.swapaxes(-1, -2),
                lambda x, y: (y @ x.swapaxes(-1, -2)).swapaxes(-1, -2),
                lambda x, y: x[..., :1] - y[..., None, :, -1],
                lambda x, y: np.abs(x[..., None, :] - y[..., None, :, :]).max(-1),
                lambda x, y: np.tanh(x[..., None, :] * y[..., None, :, :]).sum(-1),
            ]
        )

    def draw_step():
        axis, other, start = pick([-1, -2]), int(rng.integers(8)), draw_start()
        return pick(
            [
                lambda a, earlier, x, y: np.tanh(a),
                lambda a, earlier, x, y: a * earlier[other % len(earlier)],
                lambda a, earlier, x, y: np.maximum(a, start(x, y)),
                lambda a, earlier, x, y: a - 0.5 * a.mean(axis, keepdims=True),
                lambda a, earlier, x, y: a / (1 + np.abs(a).max((-2, -1), keepdims=True)),
                lambda a, earlier, x, y: softmax(a, axis) + 1,
            ]
        )

    def draw_end():
        axis = pick([-1, -2, (-2, -1), None])
        return pick(
            [
                lambda a, x, y: a.sum(axis),
                lambda a, x, y: a.min(axis),
                lambda a, x, y: a @ y,
                lambda a, x, y: a.swapaxes(-1, -2) @ x,
                lambda a, x, y: (a[..., None] * (x[..., None, :] - y[..., None, :, :])).sum(-2),
                lambda a, x, y: a[..., 1:, ::2].sum(-1),
            ]
        )

    start, steps = draw_start(), [draw_step() for _ in range(rng.integers(1, 4))]
    ends = [(draw_end(), pick([-1, -1, -2])) for _ in range(rng.integers(1, 3))]

    def function(x, y):
        matrices = [start(x, y)]
        for step in steps:
            matrices.append(step(matrices[-1], matrices, x, y))
        return tuple(end(matrices[index], x, y) for end, index in ends)

    return function


def test_random_streams(costly_seed, threads):
    rng = np.random.default_rng(costly_seed)
    threads([1, 2, 3, 16][rng.integers(4)])
    batch, width = [(), (), (2,), (5,)][rng.integers(4)], rng.integers(1, 7)
    lengths = rng.permutation([rng.integers(50, 300), rng.integers(700, 1500)])
    check_values(draw_function(rng), *(rng.random((*batch, n, width)) for n in lengths))
