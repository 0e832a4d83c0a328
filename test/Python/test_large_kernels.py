"""Contractions whose operands outgrow a core's caches, against NumPy."""

import re

import einc
import numpy as np
import pytest
from conftest import CPUS
from guard_pages import guarded
from test_kernels import draw_array, shrink, write_program


def check(function, terms, extents, rng, dtype, finish=lambda total: total):
    x, y = (draw_array(rng, [extents[x] for x in term], dtype) for term in terms[:2])
    expected = finish(np.einsum("{},{}->{}".format(*terms), x, y, optimize=True))
    out = guarded(np.full(expected.shape, 77, dtype), True)
    function(guarded(x, True), guarded(y, True), out=out)
    np.testing.assert_allclose(out, expected, rtol=1e-6, err_msg=f"{terms} {extents}")


def test_random_large_product(program_seed, threads):
    rng = np.random.default_rng(program_seed)
    batch, rows, columns, summed = (
        labels[: rng.integers(least, len(labels) + 1)]
        for labels, least in [("a", 0), ("bc", 1), ("de", 1), ("fg", 1)]
    )
    terms = [batch + rows + summed, batch + columns + summed, batch + rows + columns]
    extents = {"a": int(rng.integers(2, 70))} if batch else {}
    for role in rows, columns, summed:
        extents |= {x: int(2 ** (rng.uniform(8, 12) / len(role))) for x in role}
    shrink(rng, extents, terms, max_work=1e9, max_size=1.5e6)
    terms = ["".join(rng.permutation(list(term))) for term in terms]
    share = rng.choice([0, 0, 0.4, 1])
    dynamic = {label for label in extents if rng.random() < share}
    element, dtype = [("f32", np.float32), ("f64", np.float64)][rng.integers(2)]
    epilogue, finish = [("ein.contiguous %sum", np.positive), ("math.tanh %sum", np.tanh)][
        int(rng.random() < 0.3)
    ]

    threads([1, 2, 3, 4, 16, 128][rng.integers(6)])
    source = write_program(terms, extents, dynamic, element, epilogue, extents)
    function = einc.compile(source, cpu=rng.choice(CPUS), specialize=False)
    for _ in range(2 if dynamic else 1):
        check(function, terms, extents, rng, dtype, finish)
        extents |= {x: int(rng.integers(1, extents[x] * 1.5 + 2)) for x in sorted(dynamic)}


@pytest.mark.skipif("haswell" not in CPUS, reason="the plans are those for Haswell's caches")
@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize(
    ("equation", "sizes", "feature"),
    [
        ("ki,kj->ij", {"i": 701, "j": 1003, "k": 999}, "keeps packed rows"),
        ("ikc,jkc->ijc", {"i": 121, "j": 127, "k": 50, "c": 135}, "across the batch.*keeps packed"),
        (
            "ikc,jkc->ijc",
            {"i": 101, "j": 97, "k": 150, "c": 72},
            "packed rows; keeps buffered sums",
        ),
        ("ceda,dbe->cba", {"a": 33, "b": 29, "c": 31, "d": 47, "e": 55}, "keeps buffered sums"),
        ("ik,kj->ij", {"i": 3001, "j": 70, "k": 301}, "prefetches lhs"),
        ("ik,kj->ij", {"i": 70, "j": 3001, "k": 301}, "prefetches rhs"),
    ],
)
def test_blocks_that_are_kept_or_fetched_ahead(
    equation, sizes, feature, is_dynamic, threads, tools
):
    terms = equation.replace("->", ",").split(",")
    dynamic = sizes if is_dynamic else {}
    source = write_program(terms, sizes, dynamic, "f32", "ein.contiguous %sum", sizes)
    (tools.folder / "case.mlir").write_text(source)
    plan = tools.shell("einc explain case.mlir --cpu haswell --threads 2")
    assert re.search(feature, plan)

    threads(2)
    function = einc.compile(source, cpu="haswell", specialize=False)
    rng = np.random.default_rng(0)
    check(function, terms, sizes, rng, np.float32)
    for label in dynamic:
        for size in 0, 1, 2 * sizes[label] + 1:
            check(function, terms, sizes | {label: size}, rng, np.float32)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("hint", [48, 64, 80, 128])
def test_edges_of_every_width(hint, cpu):
    terms, sizes = ["ik", "kj", "ij"], {"i": 30, "j": hint, "k": 40}
    source = write_program(terms, sizes, "j", "f32", "ein.contiguous %sum", sizes)
    function = einc.compile(source, cpu=cpu, specialize=False)
    rng = np.random.default_rng(0)
    for width in range(1, 270, 3):
        check(function, terms, sizes | {"j": width}, rng, np.float32)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("dynamic", ["", "ij"])
@pytest.mark.parametrize("terms", [["i", "j", "ij"], ["ji", "j", "ij"]])
def test_maps_that_fetch_beyond_their_operands(terms, dynamic, cpu):
    sizes = {"i": 1201, "j": 1003}
    source = write_program(terms, sizes, dynamic, "f32", "ein.contiguous %sum", sizes)
    function = einc.compile(source, cpu=cpu, specialize=False)
    check(function, terms, sizes, np.random.default_rng(0), np.float32)


@pytest.mark.parametrize("cpu", ["haswell", "x86-64-v4"])
@pytest.mark.parametrize("rows", [780, 1100, 2100])
@pytest.mark.parametrize("epilogue", ["ein.contiguous %sum", "math.tanh %sum"])
def test_kept_blocks_take_bounded_memory(epilogue, rows, cpu, tools):
    """The batch decides how threads cut the static axes, so a task has no static size."""
    sizes = {"b": 1, "i": rows, "j": 1900, "k": 5000}
    source = write_program(["bki", "bkj", "bij"], sizes, "b", "f32", epilogue, sizes)
    (tools.folder / "case.mlir").write_text(source)
    plan = tools.shell(f"einc explain case.mlir --cpu {cpu} --threads 2")
    assert "keeps" in plan
    assert float(re.search(r"workspace ([\d.]+) MiB", plan)[1]) <= 2 * 8
