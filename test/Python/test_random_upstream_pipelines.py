"""Random programs through upstream's tools: its own lowering, its tiling and its bufferization."""

import random
import re

import numpy as np
import pytest
from conftest import BIN
from program_text import ELEMENTS, Tensor, join, spell, spell_dense
from random_program import RandomProgram

# The tools of the MLIR that the project is built with lie beside its runner.
UPSTREAM = (BIN / "mlir-runner").resolve().parent
BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
TO_LLVM = """--convert-linalg-to-loops --scf-forall-to-for --memref-expand
    --expand-strided-metadata --convert-complex-to-standard --convert-math-to-funcs
    --convert-vector-to-scf --lower-affine --arith-expand --convert-scf-to-cf --convert-math-to-llvm
    --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts"""


def draw_program(seed, unwanted="(?!)"):
    """The first valid program from some seed on, in whose text a pattern is not found."""
    programs = (RandomProgram(seed + 1_000_003 * attempt) for attempt in range(100))
    return next(x for x in programs if not x.faulty_line and not re.search(unwanted, x.text))


def write_printing(name, x):
    """Ops that print a tensor's extents, and then its elements' parts as `f64`."""
    kind, element = x.data.dtype.kind, ELEMENTS[x.data.dtype.name]
    part = element.removeprefix("complex<").removesuffix(">")
    lines = []
    for axis in range(x.rank):
        lines += [f"%axis{axis} = arith.constant {axis} : index"]
        lines += [f"%n{axis} = tensor.dim {name}, %axis{axis} : {x.type}"]
        lines += [f"vector.print %n{axis} : index"]
    lines += [f"scf.for %i{axis} = %zero to %n{axis} step %one {{" for axis in range(x.rank)]
    if not x.type.startswith("tensor"):
        lines += [f"%box = tensor.from_elements {name} : tensor<{element}>"]
        name, x = "%box", Tensor("%box", f"tensor<{element}>", x.data)
    lines += [f"%e = tensor.extract {name}[{join(f'%i{i}' for i in range(x.rank))}] : {x.type}"]
    if kind == "c":
        lines += [f"%{op} = complex.{op} %e : {element}" for op in ("re", "im")]
    for value in ["%re", "%im"] if kind == "c" else ["%e"]:
        widen = {"b": "arith.extui", "i": "arith.extsi"}.get(kind, "arith.extf")
        wide = "i64" if kind in "bi" else "f64"
        if part != wide:
            lines += [f"{value}_wide = {widen} {value} : {part} to {wide}"]
            value += "_wide"
        if wide == "f64":
            lines += [f"{value}_bits = arith.bitcast {value} : f64 to i64"]
            value += "_bits"
        lines += [f"vector.print {value} : i64"]
    return ["scf.execute_region {", *lines, "}" * x.rank, "scf.yield }"]


def add_driver(program):
    """The program, with a function that calls it on its arguments and prints its results."""
    lines = ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
    for x in program.arguments:
        static = spell(x.shape, x.data.dtype)
        lines += [f"{x.name}_data = arith.constant {spell_dense(x.data)} : {static}"]
        if x.type.startswith("tensor"):
            lines += [f"{x.name} = tensor.cast {x.name}_data : {static} to {x.type}"]
        elif x.type == "index":
            lines += [f"{x.name} = arith.constant {x.data} : index"]
        else:
            lines += [f"{x.name} = tensor.extract {x.name}_data[] : {static}"]
    names = [f"%r{index}" for index in range(len(program.results))]
    types = [join(x.type for x in values) for values in (program.arguments, program.results)]
    call = f"func.call @main({join(x.name for x in program.arguments)})"
    lines += [f"{join(names)} = {call} : ({types[0]}) -> ({types[1]})"]
    for name, x in zip(names, program.results, strict=True):
        lines += write_printing(name, x)
    text = program.text.replace(" {\n", " attributes {no_inline} {\n", 1)
    return "\n".join([text, "func.func @drive() {", *lines, "return }"])


def pipe(tools, tool, text, *flags):
    done = tools.call(tool, *flags, input=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_with_stock_tools(tools, program, lowered, *passes):
    code = pipe(tools, UPSTREAM / "mlir-opt", lowered, *passes, *TO_LLVM.split())
    library = f"--shared-libs={UPSTREAM.parent}/lib/libmlir_c_runner_utils.so.22.1"
    flags = "-e", "drive", "--entry-point-result=void", library
    printed = np.array(pipe(tools, "mlir-runner", code, *flags).split(), np.int64)
    for x in program.results:
        kind = x.data.dtype.kind
        shape, elements, printed = np.split(
            printed, [x.rank, x.rank + x.data.size * (1 + (kind == "c"))]
        )
        elements = elements.view({"f": float, "c": complex}.get(kind, np.int64))
        np.testing.assert_array_equal(elements.reshape(shape), x.data)


@pytest.mark.unsanitized
def test_lowering_serves_stock_tools(tools, program_seed):
    program = draw_program(program_seed)
    print(source := add_driver(program))
    passes = "--ein-from-tosa", "--ein-optimize", "--convert-ein-to-linalg"
    check_with_stock_tools(tools, program, pipe(tools, "my-opt", source, *passes), BUFFERIZE)


@pytest.mark.unsanitized
def test_ops_bufferize_without_lowering(tools, program_seed):
    # Left to itself, upstream's bufferization is wrong for some `linalg` ops and empty tensors.
    program = draw_program(program_seed + 500_000, unwanted=r"linalg\.|[<x]0x")
    print(source := add_driver(program))
    passes = "--ein-from-tosa", "--ein-optimize", "--convert-elementwise-to-linalg", BUFFERIZE
    buffers = pipe(tools, "my-opt", source, *passes)
    assert not re.search(r"= ein\.", buffers)
    # Only the checks of `--ein-optimize` are left to lower.
    check_with_stock_tools(tools, program, pipe(tools, "my-opt", buffers, "--ein-lower-to-linalg"))


def count_sums(line):
    if not (equation := re.search(r'"(.*)"', line)):
        return 0
    inputs, arrow, output = equation[1].partition("->")
    letters = set(filter(str.isalpha, inputs))
    return sum(x not in output if arrow else inputs.count(x) > 1 for x in letters)


def draw_tiling(rng, rank, sums, may_fuse):
    """One op of the transform dialect, which tiles `%op`."""
    tile = [rng.choice([0, 1, 2, 3, 5]) for _ in range(rank)]
    if sums and rng.random() < 0.6 or not rank:
        sizes = [0] * (rank + sums)
        sizes[rank + rng.randrange(sums)] = rng.choice([1, 2, 3, 5])
        how = rng.choice(["for %op by tile_sizes", "forall %op by num_threads"])
        return f"tile_reduction_using_{how} = [{join(sizes)}]", 4
    if not any(tile):
        tile[-1] = 2
    loops = np.count_nonzero(tile)
    return rng.choice(
        [
            (f"tile_using_for %op tile_sizes [{join(tile)}]", 1 + loops),
            (f"tile_using_forall %op tile_sizes [{join(tile)}]", 2),
            (f"tile_using_forall %op num_threads [{join(tile)}]", 2),
            *[(f"fuse %op tile_sizes [{join(tile)}]", 1 + loops)] * 2 * may_fuse,
        ]
    )


def add_schedule(program, rng):
    """The program with a script that tiles each op that can be, or None if it has none."""
    lines, steps = program.text.splitlines(), []
    for number, line in enumerate(lines):
        if not re.match(r"%\d+ = ein\.(einsum|transpose|broadcast|contiguous) ", line):
            continue
        extents = re.findall(r"([\d?]+)x", line.rpartition("tensor<")[2])
        if "*" in line or not (rank := len(extents)) + count_sums(line):
            continue
        lines[number] = line.replace(" : ", f" {{line = {number}}} : ", 1)
        # Upstream crashes when it fuses a `linalg` op whose result has a constant index.
        tiling, results = draw_tiling(rng, rank, count_sums(line), "linalg." not in program.text)
        # Consumers come first, so that they can fuse their producers.
        steps[:0] = [
            f"%op{number} = transform.structured.match attributes {{line = {number}}} in %root"
            " : (!op) -> !op",
            f"%tiled{number}:{results} = transform.structured.{tiling} ".replace(
                "%op", f"%op{number}"
            )
            + f": (!op) -> ({join(['!op'] * results)})",
        ]
    return steps and "\n".join(
        [
            "!op = !transform.any_op",
            "module attributes {transform.with_named_sequence} {",
            *lines,
            "transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {",
            *steps,
            "transform.yield }}",
        ]
    )


def test_tiling_keeps_results(tools, program_seed):
    rng = random.Random(program_seed)
    # Upstream's verifier refuses its own slices of an axis whose static extent is 0.
    programs = (draw_program(program_seed + 7919 * attempt, r"[<x]0x") for attempt in range(100))
    program, source = next((x, text) for x in programs if (text := add_schedule(x, rng)))
    print(source)
    tiled = pipe(tools, "my-opt", source, "--transform-interpreter")
    assert "scf.for" in tiled
    tiled = re.sub(r"^  transform.named_sequence .*?^  }", "", tiled, flags=re.M | re.S)
    arrays, flags = [x.data for x in program.arguments], rng.choice([[], ["--no-specialize"]])
    results = tools.run(tiled, *arrays, flags=flags, results=len(program.results))
    for result, expected in zip(results, program.results, strict=True):
        np.testing.assert_array_equal(result, expected.data, strict=True)
