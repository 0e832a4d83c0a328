"""Programs with `vector` ops, gathers and scatters, against NumPy."""

import itertools
import random
import re

import einc
import numpy as np
import pytest
from random_program import RandomProgram

NAMES = {"float32": "f32", "float64": "f64", "int8": "i8", "int32": "i32", "int64": "i64"}
NAMES |= {"float16": "f16", "bool": "i1"}
ANY = "!transform.any_op"


def spell(kind, shape, dtype):
    extents = "".join(f"{extent}x" for extent in shape)
    return f"{kind}<{extents}{NAMES[np.dtype(dtype).name]}>"


def blur(rng, shape):
    return [rng.choice([extent, "?"]) for extent in shape]


def draw(rng, shape, dtype):
    high = 2 if dtype == "bool" else 100
    return np.random.default_rng(rng.getrandbits(32)).integers(0, high, shape).astype(dtype)


def vectorize(tools, lowered, rng, options=()):
    """Tiles each `linalg.generic` at random, and vectorizes what upstream can."""
    # Without masks, upstream also vectorizes `tensor.insert_slice`, and ignores its steps.
    steps, uses_masks = [], rng.random() < 0.6 or "insert_slice" in lowered

    def add_step(found):
        loops = found[0].count('"') // 2
        sizes = [1] * loops
        for loop in rng.sample(range(loops), min(loops, 3)):
            sizes[loop] = rng.choice([1, 2, 3, 4])
        step = f"%op = transform.structured.match attributes {{case = {len(steps)}}} in %root"
        step += f" : ({ANY}) -> {ANY}\n"
        if loops:
            step += f"%tile, %loops:{loops} = transform.structured.tile_using_for %op"
            step += f" tile_sizes {sizes} : ({ANY}) -> ({', '.join([ANY] * (loops + 1))})\n"
        if loops and uses_masks:
            own = ", ".join([*options, *["create_named_contraction"] * rng.randint(0, 1)])
            step += f"transform.structured.vectorize %tile vector_sizes {sizes} {{{own}}}"
            step += f" : {ANY}"
        steps.append(step)
        return f"{found[0]}, case = {len(steps) - 1}"

    marked = re.sub(r"iterator_types = \[[^]]*\]", add_step, lowered)
    if not uses_masks:
        steps.append(f"""
            %f = transform.structured.match ops{{["func.func"]}} in %root : ({ANY}) -> {ANY}
            transform.structured.vectorize_children_and_apply_patterns %f {{{", ".join(options)}}}
                : ({ANY}) -> {ANY}""")
    body = "\n".join(
        f"transform.sequence %module : {ANY} failures(suppress) {{\n^bb0(%root: {ANY}):\n{step}\n}}"
        for step in steps
    )
    (tools.folder / "script.mlir").write_text(f"""
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%module: {ANY} {{transform.readonly}}) {{
            {body}
            transform.yield
          }}
        }}""")
    preload = "--transform-preload-library=transform-library-paths=script.mlir"
    done = tools.call("my-opt", preload, "--transform-interpreter", input=marked)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_vectorized_program(tools, seed):
    program, rng = RandomProgram(seed), random.Random(seed)
    # Upstream's tiling takes the wrong slices under a map that reverses, wraps or divides.
    if program.faulty_line or re.search(r" - i\)>| mod | floordiv ", program.text):
        return
    passes = ["--ein-optimize"] * rng.randint(0, 1) + ["--convert-ein-to-linalg"]
    done = tools.call("my-opt", *passes, "--linalg-generalize-named-ops", input=program.text)
    assert done.returncode == 0, done.stderr
    source = vectorize(tools, done.stdout, rng)
    flags = rng.choice([[], ["--no-specialize"], ["--no-optimize"]])
    print(source, flags)
    arrays = [x.data for x in program.arguments]
    results = tools.run(source, *arrays, flags=flags, results=len(program.results))
    for result, expected in zip(results, program.results, strict=True):
        np.testing.assert_array_equal(result, expected.data, strict=True)


def check_vectorized_reduction(tools, seed):
    """One op, whose tiles divide its loops often enough to become contractions."""
    rng = random.Random(seed)
    dtype = rng.choice(["float32", "float64", "int32", "int64"])
    element, is_real = NAMES[dtype], dtype.startswith("float")
    extents = [rng.choice([1, 3, 4, 12, 12]) for _ in range(rng.randint(1, 4))]
    rank, declared = len(extents), blur(rng, extents) if rng.random() < 0.3 else extents
    maps = [rng.sample(range(rank), rng.randint(0, rank)) for _ in range(3)]
    maps[rng.randrange(2)] = rng.sample(range(rank), rank)
    if rng.random() < 0.4 and rank > 2:
        maps = [[0, *range(2, rank)], [*range(1, rank)], [*range(rank - 1)]]
        maps = [rng.sample(loops, len(loops)) for loops in maps]
    arrays = [draw(rng, [extents[loop] for loop in loops], dtype) % 8 - 9 for loops in maps]
    table = draw(rng, [10, 12], dtype)

    def spread(array, loops):
        shape = [extent if loop in loops else 1 for loop, extent in enumerate(extents)]
        return np.transpose(array, np.argsort(loops)).reshape(shape)

    lhs, rhs, first = (spread(*pair) for pair in zip(arrays, maps, strict=True))
    suffix = "f" if is_real else "i"
    term, terms = f"%t = arith.mul{suffix} %a, %b : {element}", lhs * rhs
    if not is_real and rng.random() < 0.3:
        term, terms = f"%t = arith.divsi %a, %b : {element}", lhs // rhs
    elif not is_real and rng.random() < 0.4:
        term = f"""%negated = arith.index_cast %a : {element} to index
            %zero = arith.constant 0 : index
            %row = arith.subi %zero, %negated : index
            %column = linalg.index {rank - 1} : index
            %e = tensor.extract %table[%row, %column] : tensor<10x12x{element}>
            %t = arith.muli %e, %b : {element}"""
        terms = table[-lhs, np.arange(extents[-1])] * rhs
    name, combine = rng.choice(
        [(f"add{suffix}", np.add)] * 3
        + [("maximumf" if is_real else "maxsi", np.maximum)]
        + [("minnumf" if is_real else "minsi", np.minimum)]
    )
    summed = tuple(loop for loop in range(rank) if loop not in maps[2])
    total = combine(first, combine.reduce(terms, summed, keepdims=True)).squeeze(summed)
    expected = total.transpose(np.argsort(np.argsort(maps[2]))).astype(dtype)

    x, y, z = (spell("tensor", [declared[loop] for loop in loops], dtype) for loops in maps)
    dims = ", ".join(f"d{loop}" for loop in range(rank))
    results = [", ".join(f"d{loop}" for loop in loops) for loops in maps]
    indexing = ", ".join(f"affine_map<({dims}) -> ({indices})>" for indices in results)
    kinds = ", ".join('"reduction"' if loop in summed else '"parallel"' for loop in range(rank))
    source = f"""
        func.func @main(%x: {x}, %y: {y}, %z: {z}, %table: tensor<10x12x{element}>) -> {z} {{
          %r = linalg.generic {{indexing_maps = [{indexing}], iterator_types = [{kinds}]}}
              ins(%x, %y : {x}, {y}) outs(%z : {z}) {{
          ^bb0(%a: {element}, %b: {element}, %c: {element}):
            {term}
            %s = arith.{name} %c, %t : {element}
            linalg.yield %s : {element}
          }} -> {z}
          return %r : {z}
        }}"""
    vectorized = vectorize(tools, source, rng, ["vectorize_nd_extract"])
    print(source, vectorized)
    flags = ["--no-specialize"] * rng.randint(0, 1)
    (actual,) = tools.run(vectorized, *arrays, table, flags=flags)
    np.testing.assert_array_equal(actual, expected, strict=True)


def check_transfer(tools, seed):
    """Reads or writes a transposed view, with any map, mask and start."""
    rng = random.Random(seed)
    dtype, writes = rng.choice(list(NAMES)), rng.random() < 0.5
    rank = rng.randint(0, 3)
    stored = draw(rng, [rng.randint(1, 5) for _ in range(rank)], dtype)
    order = rng.sample(range(rank), rank)
    base, declared = stored.transpose(order), blur(rng, stored.shape)
    # The axis of the base that each axis of the vector walks, or None for a broadcast.
    axes = rng.sample(range(rank), rng.randint(0, rank))
    if not writes and axes and rng.random() < 0.3:
        axes.insert(rng.randint(0, len(axes)), None)
    shape = [rng.randint(1, 4) for _ in axes]
    starts = [rng.choice([0] * 12 + [1] * 4 + [2, -1]) for _ in range(rank)]
    # Upstream has special rules for a vector that covers a whole static tensor.
    if rng.random() < 0.3:
        axes, declared, starts = rng.sample(range(rank), rank), stored.shape, [0] * rank
        shape = [base.shape[axis] + rng.choice([0, 0, 1]) for axis in axes]
    promises = [axis is None or rng.random() < 0.3 for axis in axes]
    walked = sorted(axis for axis in axes if axis is not None)
    mask = draw(rng, [shape[axes.index(axis)] for axis in walked], "bool")
    is_masked = bool(walked) and rng.random() < 0.5
    vector = draw(rng, shape, dtype)

    # Booleans are checked lane by lane, so only the lanes that take part can be at fault.
    expected, starts_inside = base.copy() if writes else np.ones(shape, dtype), -1 not in starts
    is_valid = starts_inside or dtype == "bool"
    for lane in itertools.product(*map(range, shape)):
        steps = dict(zip(axes, lane, strict=True))
        index = tuple(start + steps.get(axis, 0) for axis, start in enumerate(starts))
        outside = [axis for axis in range(rank) if not 0 <= index[axis] < base.shape[axis]]
        is_active = not is_masked or mask[tuple(steps[axis] for axis in walked)]
        # A lane may lie beyond the end of an axis for which nothing is promised.
        excused = [
            index[axis] >= 0 and (is_masked or (axis in axes and not promises[axes.index(axis)]))
            for axis in outside
        ]
        if outside and is_active:
            is_valid &= any(excused) if dtype == "bool" else all(excused)
        if outside or not is_active:
            continue
        if writes:
            expected[index] = vector[lane]
        else:
            expected[lane] = base[index]

    element = NAMES[dtype]
    types = [spell("tensor", declared, dtype), spell("tensor", shape, dtype)]
    types += [spell("tensor", mask.shape, "bool"), spell("tensor", [rank], "int64")]
    view = spell("tensor", [declared[axis] for axis in order], dtype)
    lanes, bits = spell("vector", shape, dtype), spell("vector", mask.shape, "bool")
    dims = ", ".join(f"d{axis}" for axis in range(rank))
    results = ", ".join("0" if axis is None else f"d{axis}" for axis in axes)
    attributes = (
        f"{{permutation_map = affine_map<({dims}) -> ({results})>, in_bounds = {promises}}}"
    )
    is_constant = is_valid and starts_inside and rng.random() < 0.6
    indices = [f"%c{start}" if is_constant else f"%i{axis}" for axis, start in enumerate(starts)]
    access = f"%base[{', '.join(indices)}]"
    in_region = is_masked and rng.random() < 0.3
    tail = f"{', %mask' * (is_masked and not in_region)} {attributes.lower()}"

    def apply_mask(op, result):
        return f"vector.mask %mask {{ {op} }} : {bits} -> {result}" if in_region else op

    origin = ", ".join(["%c0"] * len(shape))
    lines = [
        f"%one = arith.constant {'1.0' if element[0] == 'f' else 1} : {element}",
        "%no = arith.constant false",
        *(f"%c{number} = arith.constant {number} : index" for number in range(3)),
        *(f"%s{axis} = tensor.extract %starts[%c{axis}] : {types[3]}" for axis in range(rank)),
        *(f"%i{axis} = arith.index_cast %s{axis} : i64 to index" for axis in range(rank)),
        f"%base = ein.transpose %x axes {order} : ({types[0]}) -> {view}",
        f"%mask = vector.transfer_read %m[{', '.join(['%c0'] * mask.ndim)}], %no"
        f" : {types[2]}, {bits}",
    ]
    if is_masked and is_constant and rng.random() < 0.5:
        lines[-1] = f"%mask = arith.constant dense<{mask.astype(int).tolist()}> : {bits}"
    if writes:
        lines.append(f"%v = vector.transfer_read %t[{origin}], %one : {types[1]}, {lanes}")
        write = f"vector.transfer_write %v, {access}{tail} : {lanes}, {view}"
        lines.append(f"%y = {apply_mask(write, view)}")
    else:
        read = f"vector.transfer_read {access}, %one{tail} : {view}, {lanes}"
        lines.append(f"%v = {apply_mask(read, lanes)}")
        lines.append(f"%y = vector.transfer_write %v, %t[{origin}] : {lanes}, {types[1]}")
    result, body = view if writes else types[1], "\n".join(lines)
    source = f"""
        func.func @main(%x: {types[0]}, %t: {types[1]}, %m: {types[2]}, %starts: {types[3]})
            -> {result} {{\n{body}\nreturn %y : {result}\n}}"""
    print(source, starts, base.shape)
    arrays = stored, vector, mask, np.array(starts, "int64")
    flags = ["--no-specialize"] * rng.randint(0, 1)
    if is_valid:
        (actual,) = tools.run(source, *arrays, flags=flags)
        np.testing.assert_array_equal(actual, expected, strict=True)
    else:
        assert re.search("leaves axis|out of range", tools.fail(source, *arrays, flags=flags))


def check_gather_or_scatter(tools, seed):
    rng = random.Random(seed)
    dtype, scatters = rng.choice(list(NAMES)), seed % 2
    whole = draw(rng, [rng.choice([1, 2, 3, 5, 19]) for _ in range(rng.randint(1, 3))], dtype)
    indexed = sorted(rng.sample(range(whole.ndim), rng.randint(1, whole.ndim)))
    places = list(itertools.product(*(range(whole.shape[axis]) for axis in indexed)))
    batch = rng.choice([(), (0,), (1,), (3,), (2, 2), (2, 9)])
    if scatters and np.prod(batch) > len(places):
        batch = (len(places),)
    count = int(np.prod(batch))
    chosen = rng.sample(places, count) if scatters else rng.choices(places, k=count)
    indices = np.array(chosen, rng.choice(["int8", "int32", "int64"])).reshape(*batch, len(indexed))
    keeps_axes = rng.random() < 0.5

    def get_slices(leading, extents):
        kept = [(axis, n) for axis, n in enumerate(extents) if keeps_axes or axis not in indexed]
        return [*leading, *(1 if axis in indexed else n for axis, n in kept)]

    slices = draw(rng, get_slices(batch, whole.shape), dtype)
    expected = whole.copy() if scatters else slices.copy()
    for place in np.ndindex(batch):
        at = dict(zip(indexed, indices[place], strict=True))
        part = tuple(at.get(axis, slice(None)) for axis in range(whole.ndim))
        if scatters:
            expected[part] = slices[place].reshape(whole[part].shape)
        else:
            expected[place] = whole[part].reshape(slices[place].shape)

    leading, extents = blur(rng, batch), blur(rng, whole.shape)
    x, s = spell("tensor", extents, dtype), spell("tensor", get_slices(leading, extents), dtype)
    i = spell("tensor", [*leading, len(indexed)], indices.dtype)
    op, result = f"tensor.gather %x[%i] gather_dims({indexed}) : ({x}, {i})", s
    if scatters:
        op = f"tensor.scatter %s into %x[%i] scatter_dims({indexed}) unique : ({s}, {x}, {i})"
        result = x
    source = f"""func.func @main(%x: {x}, %s: {s}, %i: {i}) -> {result} {{
        %y = {op} -> {result}
        return %y : {result}\n}}"""
    print(source)
    flags = ["--no-specialize"] * rng.randint(0, 1)
    if count and rng.random() < 0.2:
        indices.flat[rng.randrange(indices.size)] = rng.choice([-1, 19])
        message = tools.fail(source, whole, slices, indices, flags=flags)
        assert re.match(r"case.mlir:2:\d+: error: index -?\d+ is out of range", message)
    else:
        (actual,) = tools.run(source, whole, slices, indices, flags=flags)
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_random_case(tools, program_seed):
    checks = [check_vectorized_program, check_vectorized_reduction]
    checks += [check_transfer, check_gather_or_scatter]
    seed, kind = divmod(program_seed, len(checks))
    checks[kind](tools, seed)


def test_scatter_of_too_few_slices():
    scatter = einc.compile("""
        func.func @main(%s: tensor<?xf32>, %x: tensor<4xf32>, %i: tensor<?x1xi64>)
            -> tensor<4xf32> {
          %y = tensor.scatter %s into %x[%i] scatter_dims([0]) unique
              : (tensor<?xf32>, tensor<4xf32>, tensor<?x1xi64>) -> tensor<4xf32>
          return %y : tensor<4xf32>
        }""")
    with pytest.raises(einc.Error, match="axis 0 of the source does not fit"):
        scatter(np.ones(1, "f4"), np.ones(4, "f4"), np.array([[0], [1]]))


def test_lookup_in_one_row_is_checked():
    gather = einc.compile("""
        func.func @main(%x: tensor<1xf32>, %i: tensor<2x1xi64>) -> tensor<2xf32> {
          %y = tensor.gather %x[%i] gather_dims([0])
              : (tensor<1xf32>, tensor<2x1xi64>) -> tensor<2xf32>
          return %y : tensor<2xf32>
        }""")
    with pytest.raises(einc.Error, match="index 5 is out of range"):
        gather(np.ones(1, "f4"), np.array([[0], [5]]))


PACKED_LANES = """
func.func @main(%x: tensor<4xf32>, %m: tensor<4xi1>, %to: index, %from: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %no = arith.constant false
  %zero = arith.constant 0.0 : f32
  %nines = arith.constant dense<9.0> : vector<4xf32>
  %mask = vector.transfer_read %m[%c0], %no : tensor<4xi1>, vector<4xi1>
  %v = vector.transfer_read %x[%c0], %zero : tensor<4xf32>, vector<4xf32>
  %b = memref.alloca() : memref<4xf32>
  vector.store %nines, %b[%c0] : memref<4xf32>, vector<4xf32>
  vector.compressstore %b[%to], %mask, %v : memref<4xf32>, vector<4xi1>, vector<4xf32>
  %w = vector.expandload %b[%from], %mask, %v
      : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %y = vector.transfer_write %w, %x[%c0] : vector<4xf32>, tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def test_packed_lanes_are_checked():
    function = einc.compile(PACKED_LANES)
    x, mask = np.float32([1, 2, 3, 4]), np.array([True, False, True, True])
    assert function(x, mask, 1, 0).tolist() == [9, 2, 1, 3]
    assert function(x, mask, 0, 1).tolist() == [3, 2, 4, 9]
    for starts, line in [((2, 0), 11), ((-1, 0), 11), ((0, 2), 12)]:
        with pytest.raises(einc.Error, match=f":{line}:.* out of"):
            function(x, mask, *starts)


def test_buffer_of_vectors_is_checked():
    function = einc.compile("""
    func.func @main(%x: f32, %to: index, %from: index) -> f32 {
      %b = memref.alloca() : memref<2xvector<4xf32>>
      %v = vector.broadcast %x : f32 to vector<4xf32>
      vector.store %v, %b[%to] : memref<2xvector<4xf32>>, vector<4xf32>
      %w = vector.load %b[%from] : memref<2xvector<4xf32>>, vector<4xf32>
      %y = vector.reduction <add>, %w : vector<4xf32> into f32
      return %y : f32
    }""")
    assert function(2.0, 1, 1) == 8
    for starts, line in [((2, 0), 5), ((0, 2), 6)]:
        with pytest.raises(einc.Error, match=f":{line}:.* out of"):
            function(2.0, *starts)


@pytest.mark.parametrize("lane", [0, 5, 15])
@pytest.mark.parametrize(("wide", "narrow"), [("int32", "int8"), ("int64", "int32")])
def test_truncated_vector_is_written_in_one_lane(wide, narrow, lane):
    source, target = (spell("vector", [16], dtype) for dtype in (wide, narrow))
    given, result = (spell("tensor", [16], dtype) for dtype in (wide, narrow))
    mask = np.arange(16) == lane
    function = einc.compile(f"""
    func.func @main(%x: {given}, %y: {result}) -> {result} {{
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : {NAMES[wide]}
      %mask = arith.constant dense<{mask.astype(int).tolist()}> : vector<16xi1>
      %v = vector.transfer_read %x[%c0], %zero : {given}, {source}
      %t = arith.trunci %v : {source} to {target}
      %r = vector.transfer_write %t, %y[%c0], %mask : {target}, {result}
      return %r : {result}
    }}""")
    x, y = np.arange(16, dtype=wide), np.full(16, 111, narrow)
    memory = np.full(24, 99, narrow)
    function(x, y, out=memory[:16])
    assert memory.tolist() == np.where(mask, x, y).tolist() + [99] * 8
