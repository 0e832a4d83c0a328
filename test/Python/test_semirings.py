"""Einsums in the semirings max_plus, min_plus and log, against plain loops in f64."""

import itertools
import string

import einc
import numpy as np
import pytest
from einc.einops import reduce

SEMIRINGS = ["max_plus", "min_plus", "log"]
ELEMENTS = {"float16": "f16", "float32": "f32", "float64": "f64", "int8": "i8", "int32": "i32"}


def get_zero(semiring, dtype):
    least, most = (-np.inf, np.inf)
    if np.dtype(dtype).kind != "f":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return most if semiring == "min_plus" else least


def compute_plainly(semiring, equation, *arrays):
    """Forms every term, and then adds them up."""
    inputs, output = equation.split("->")
    labels = [*output, *sorted(set(inputs) - {",", *output})]
    terms = np.zeros([1] * len(labels))
    with np.errstate(all="ignore"):
        for term, array in zip(inputs.split(","), arrays, strict=True):
            own = "".join(label for label in labels if label in term)
            missing = [axis for axis, label in enumerate(labels) if label not in term]
            terms = terms + np.expand_dims(np.einsum(f"{term}->{own}", array), missing)
        shape = terms.shape[: len(output)]
        terms = terms.reshape(*shape, np.prod(terms.shape[len(output) :], dtype=int))
        choose = np.min if semiring == "min_plus" else np.max
        best = choose(terms, -1, initial=get_zero(semiring, arrays[0].dtype))
        if semiring != "log":
            return best
        total = np.exp(terms - best[..., None]).sum(-1)
        return np.where(np.isfinite(best), best + np.log(total), best)


def check(found, semiring, equation, *arrays):
    wanted = compute_plainly(semiring, equation, *arrays)
    assert found.dtype == arrays[0].dtype
    tolerance = 0
    if found.dtype.kind == "f":
        # Each addition rounds relative to the factors, which may cancel.
        sizes = [np.abs(x[np.isfinite(x)]).max(initial=1).astype(float) for x in arrays]
        tolerance = 8 * float(np.finfo(found.dtype).eps) * (sum(sizes) + 8)
    np.testing.assert_allclose(found.astype(float), wanted, rtol=0, atol=tolerance)


def draw_values(rng, semiring, shape, dtype, style, is_last):
    if np.dtype(dtype).kind != "f":
        return rng.integers(0 if np.dtype(dtype).kind == "u" else -25, 25, shape).astype(dtype)
    values = rng.normal(size=shape) * {"wide": 30, "far": 3}.get(style, 1)
    if style == "far" and dtype != "float16":
        values += 10_000 * rng.integers(-2, 2, shape)
    zero = get_zero(semiring, dtype)
    if style in ("sparse", "nan"):
        values = np.where(rng.random(shape) < rng.choice([0.1, 0.6, 0.95]), zero, values)
    if style in ("nan", "infinite", "both") and is_last:
        values = np.where(rng.random(shape) < 0.02, np.nan if style == "nan" else -zero, values)
    if style == "both" and not is_last:
        values = np.where(rng.random(shape) < 0.02, zero, values)
    return np.asarray(values, dtype)


def draw_case(rng, dtypes):
    """Returns a semiring, an equation and its operands."""
    dtype = str(rng.choice(dtypes))
    semiring = str(rng.choice(SEMIRINGS + ["log"] if "float" in dtype else SEMIRINGS[:2]))
    labels = list(string.ascii_lowercase[: rng.integers(1, 6)])
    most = int(300_000 ** (1 / len(labels)))
    extents = {
        label: int(rng.choice([0, 1, 3, rng.integers(2, most)], p=[0.03, 0.05, 0.17, 0.75]))
        for label in labels
    }
    terms = []
    for _ in range(rng.choice([1, 2, 2, 2, 3, 4])):
        term = "".join(rng.permutation(labels)[: rng.integers(0, 3) + (rng.random() < 0.9)])
        terms.append(term + term[:1] * (len(labels) > 3 and rng.random() < 0.1))
    output = [label for label in rng.permutation(labels) if label in "".join(terms)]
    equation = ",".join(terms) + "->" + "".join(x for x in output if rng.random() < 0.6)
    # Where opposite infinities meet in a sum of one operand alone, the order decides on NaN.
    styles = ["plain", "wide", "far", "sparse", "nan", "infinite"]
    is_one_step = len(terms) == 2 and set(terms[0]) ^ set(terms[1]) <= set(equation.split(">")[1])
    style = "both" if is_one_step and rng.random() < 0.2 else rng.choice(styles)
    arrays = []
    for term in terms:
        shape = [extents[label] for label in term]
        array = draw_values(rng, semiring, shape, dtype, style, len(arrays) + 1 == len(terms))
        if array.ndim and rng.random() < 0.4:
            array = np.flip(array, 0) if rng.random() < 0.3 else np.asfortranarray(array)
        arrays.append(array)
    return semiring, equation, arrays


def spell_program(semiring, equation, arrays, is_dynamic):
    element = ELEMENTS[arrays[0].dtype.name]
    types = [
        "tensor<" + "".join("?x" if is_dynamic else f"{n}x" for n in array.shape) + f"{element}>"
        for array in arrays
    ]
    names = [f"%x{index}" for index in range(len(arrays))]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    return f"""
    func.func @main({arguments}) -> tensor<*x{element}> {{
      %y = ein.einsum {semiring} "{equation}" {", ".join(names)}
          : ({", ".join(types)}) -> tensor<*x{element}>
      return %y : tensor<*x{element}>
    }}"""


@pytest.mark.filterwarnings("ignore:.*limit:RuntimeWarning")
def test_random_einsums(program_seed, policy):
    """Each seed runs several on the prebuilt kernels, and every third also compiles one."""
    rng = np.random.default_rng(program_seed)
    for name in ["never"] * 8 + ["wait"] * (program_seed % 3 == 0):
        policy(name)
        semiring, equation, arrays = draw_case(
            rng, [*ELEMENTS, "int64", "uint8", "uint64", *["float32", "float64"] * 4]
        )
        limit = ("greedy", 2 ** rng.integers(3, 10)) if rng.random() < 0.5 else True
        found = einc.einsum(equation, *arrays, semiring=semiring, optimize=limit)
        if arrays[0].dtype == np.uint64 and any(0 in array.shape for array in arrays):
            continue  # The reference cannot hold the largest uint64.
        check(found, semiring, equation, *arrays)


def test_random_programs(program_seed):
    if program_seed % 2:
        return
    rng = np.random.default_rng([program_seed, 1])
    semiring, equation, arrays = draw_case(rng, [*ELEMENTS, *["float32", "float64"] * 2])
    source = spell_program(semiring, equation, arrays, is_dynamic=rng.random() < 0.4)
    limit = int(rng.choice([0, 2 ** rng.integers(8, 12)]))
    check(einc.compile(source, memory_limit=limit)(*arrays), semiring, equation, *arrays)


@pytest.mark.parametrize("name", ["never", "wait"])
@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_blocks_and_split_sums(name, semiring, policy, threads):
    policy(name)
    threads(4)
    rng = np.random.default_rng(0)
    for (rows, terms, columns), dtype in [((70, 900, 90), "float32"), ((5, 70_000, 6), "float64")]:
        for style in "plain", "far", "nan", "both":
            a = draw_values(rng, semiring, (rows, terms), dtype, style, is_last=False)
            b = draw_values(rng, semiring, (terms, columns), dtype, style, is_last=True)
            b[:, ::2] = np.nan_to_num(b[:, ::2], posinf=0, neginf=0)
            check(einc.einsum("ik,kj->ij", a, b, semiring=semiring), semiring, "ik,kj->ij", a, b)


@pytest.mark.parametrize("name", ["never", "wait"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_log_is_exact_where_the_maxima_do_not_meet(name, dtype, policy):
    policy(name)
    for distance in 10, 25, 60, 200, 500, 10_000:
        a = np.tile(np.array([0, -distance], dtype), (8, 1))
        b = np.tile(np.array([[-distance], [0]], dtype), (1, 8))
        found = einc.einsum("ik,kj->ij", a, b, semiring="log")
        np.testing.assert_allclose(found, np.log(2) - distance, rtol=2 * np.finfo(dtype).eps)


def test_log_keeps_many_small_shares(policy):
    """Each block or slice adds less than the last place of the running total in f32."""
    policy("never")
    x = np.full(40, 1e6, np.float32)
    long = np.broadcast_to(np.float32(3e6), (4, 1 << 20))
    found = einc.einsum("ij->", long, semiring="log")
    np.testing.assert_allclose(found, 3e6 + np.log(long.size), rtol=1e-7)
    arrays, wanted = [np.tile(x, (40, 1))] * 3, 3e6 + np.log(40**3)
    found = einc.einsum("ab,bc,ca->", *arrays, semiring="log", optimize=("greedy", 8))
    np.testing.assert_allclose(found, wanted, rtol=2e-7)
    source = spell_program("log", "ab,bc,ca->", arrays, is_dynamic=False)
    np.testing.assert_allclose(einc.compile(source, memory_limit=32)(*arrays), wanted, rtol=2e-7)


@pytest.mark.parametrize("name", ["never", "wait"])
def test_unsigned_integers_compare_as_such(name, policy):
    policy(name)
    for dtype, semiring in itertools.product([np.uint8, np.uint32, np.uint64], SEMIRINGS[:2]):
        a = np.tile(np.array([1, np.iinfo(dtype).max - 5], dtype), (9, 1))
        found = einc.einsum("ik,jk->ij", a, np.full_like(a, 2), semiring=semiring)
        assert (found == a[0, int(semiring == "max_plus")] + dtype(2)).all()
        empty = einc.einsum("ik->i", a[:, :0], semiring=semiring)
        assert (empty == get_zero(semiring, dtype)).all()


@pytest.mark.parametrize("reduction", ["max", "min", "prod"])
def test_reductions_of_einops_compile(reduction, policy):
    policy("wait")
    values = np.random.default_rng(0).integers(-2, 2, (6, 20))
    for dtype in bool, np.uint32, np.int16, np.float16:
        array = values.astype(dtype)
        wanted = getattr(array, reduction)(1)
        np.testing.assert_array_equal(reduce(array, "a b -> a", reduction), wanted, strict=True)


def test_out_may_be_an_operand():
    a = np.random.default_rng(0).random((30, 30))
    wanted = compute_plainly("min_plus", "ik,kj->ij", a, a)
    einc.einsum("ik,kj->ij", a, a, out=a, semiring="min_plus")
    np.testing.assert_array_equal(a, wanted)


def test_a_path_serves_a_semiring():
    arrays = np.random.default_rng(0).random((3, 9, 9))
    path, _ = einc.einsum_path("ab,bc,ca->", *arrays, optimize=("greedy", 20), semiring="log")
    assert path.num_slices > 1
    found = einc.einsum("ab,bc,ca->", *arrays, optimize=path, semiring="log")
    check(found, "log", "ab,bc,ca->", *arrays)


@pytest.mark.parametrize(
    ("operand", "options", "error", "message"),
    [
        (np.ones(2), {"semiring": "tropical"}, ValueError, "not one of max_plus, min_plus, log"),
        (np.ones(2), {"semiring": 1}, TypeError, "must be a string"),
        (np.ones(2), {"semiring": "log", "alpha": 2}, ValueError, "alpha and beta"),
        (np.ones(2, int), {"semiring": "log"}, TypeError, "takes real floats, but got i64"),
        (np.ones(2, bool), {"semiring": "max_plus"}, TypeError, "but got i1"),
        (np.ones(2, complex), {"semiring": "min_plus"}, TypeError, "but got complex"),
        (np.ma.ones(2), {"semiring": "log"}, TypeError, "plain arrays"),
    ],
)
def test_errors(operand, options, error, message):
    with pytest.raises(error, match=message):
        einc.einsum("i->", operand, **options)


def test_vector_exponentials_of_f64_are_within_two_units():
    exp = einc.compile("""
    func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
      %y = math.exp %x : tensor<?xf64>
      return %y : tensor<?xf64>
    }""")
    edges = [np.nan, np.inf, -np.inf, 0, 1e-300, 709.78, 709.79, -745.1, -745.2, 1e308, -1e308]
    x = np.concatenate([edges, np.linspace(-750, 715, 100_001), np.linspace(-1, 1, 10_001)])
    with np.errstate(all="ignore"):
        wanted = np.exp(x)
    np.testing.assert_allclose(exp(x), wanted, rtol=2 * np.finfo(float).eps, atol=5e-324)


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_a_dynamic_extent_of_one_broadcasts(semiring):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(3, 9, 7)), rng.normal(size=(3, 7, 8))
    product = einc.compile(spell_program(semiring, "bik,bkj->bij", [a, b], is_dynamic=True))
    for operands in (a[:1], b), (a, b[:, :1]), (a[:, :, :1], b[:1, :0]):
        check(product(*operands), semiring, "bik,bkj->bij", *operands)
        check(
            einc.einsum("bik,bkj->bij", *operands, semiring=semiring),
            semiring,
            "bik,bkj->bij",
            *operands,
        )


def test_random_plans(program_seed, tools):
    """No plan may pad a sum with 0, which is the zero of none of these semirings."""
    if program_seed % 6:
        return
    rng = np.random.default_rng([program_seed, 2])
    semiring, dtype = rng.choice(SEMIRINGS), rng.choice(["float32", "float64", "int32"])
    equation = rng.choice(["ik,kj->ij", "ik,jk->ij", "ikb,kjb->ijb", "ikb,jbk->ji"])
    extents = dict(zip("ijkb", rng.integers(2, [50, 50, 50, 12]), strict=True))
    offset = 100 if semiring == "min_plus" else -100
    arrays = [
        (offset + 5 * rng.normal(size=[extents[label] for label in term])).astype(
            "float32" if (semiring, dtype) == ("log", "int32") else dtype
        )
        for term in equation.split("->")[0].split(",")
    ]
    source = spell_program(semiring, equation, arrays, is_dynamic=rng.random() < 0.5)
    flags = ["--no-specialize", f"--plan-seed={program_seed + 1}"]
    check(tools.run(source, *arrays, flags=flags)[0], semiring, equation, *arrays)
