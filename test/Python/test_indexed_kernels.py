"""Random argmaxes, lookups, running sums and scatters, against plain loops in NumPy."""

import operator

import einc
import numpy as np
import pytest
from conftest import CPUS
from guard_pages import guarded
from test_kernels import ELEMENTS, draw_array, pin_random_plans

EXTENTS = [1, 2, 3, 5, 8, 9, 16, 17, 33, 100, 257, 1031]
ORDERS = {name: getattr(operator, name) for name in ["eq", "ne", "gt", "ge", "lt", "le"]}


class Program:
    """What the programs share: extents, of which some are dynamic, and the way they are run."""

    def __init__(self, seed, threads, tools):
        self.rng = rng = np.random.default_rng(seed)
        self.seed, self.tools = seed, tools
        threads([1, 2, 3, 16][rng.integers(4)])
        self.extents = {label: int(rng.choice(EXTENTS)) for label in "ijkr"}
        while np.prod([self.extents[label] for label in "ijk"]) > 300_000:
            label = rng.choice(list("ijk"))
            self.extents[label] = (self.extents[label] + 1) // 2
        self.extents["r"] = min(self.extents["r"], 33)
        share = rng.choice([0, 0.4, 1])
        self.dynamic = [label for label in "ijkr" if rng.random() < share]

    def shuffle(self, labels):
        return "".join(self.rng.permutation(list(labels)))

    def type(self, term, element):
        sizes = ["?" if label in self.dynamic else self.extents[label] for label in term]
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{element}>"

    def shape(self, term):
        return [self.extents[label] for label in term]

    def compile(self, source):
        if self.seed % 4 == 0:
            source = pin_random_plans(self.tools, source, self.seed)
        self.source = source
        self.function = einc.compile(source, cpu=self.rng.choice(CPUS), specialize=False)

    def rounds(self):
        """Runs a program once, or for several values of its dynamic extents."""
        for _ in range(3 if self.dynamic else 1):
            yield
            for label in self.dynamic:
                self.extents[label] = int(self.rng.integers(label == "r", self.extents[label] + 4))

    def call(self, *arrays):
        at_end = self.rng.random() < 0.7
        return self.function(*(guarded(array, at_end) for array in arrays))


def write_maps(*terms):
    return ", ".join(f"affine_map<(i, j, k) -> ({', '.join(term)})>" for term in terms)


# Each body gives `value` and `index` from the term `x` at `here`, and the `best` one at `place`.
# These are the bodies of a plain loop, JAX, torch-mlir, TOSA, and two that say how ties end.
BODIES = [
    "c = ogt x best; value = select c x best; index = select c here place",
    "a = ogt best x; b = une best best; c = ori a b; d = oeq best x; e = slt place here;"
    "f = andi d e; g = ori c f; value = select c best x; index = select g place here",
    "value = maximumf x best; c = ogt x best; index = select c here place",
    "a = ugt x best; b = ord best best; c = andi a b; value = select c x best;"
    "index = select c here place",
    "a = ogt x best; b = oeq x best; d = slt here place; e = andi b d; c = ori a e;"
    "value = select c x best; index = select c here place",
    "a = oge x best; b = uno x x; c = ori a b; value = select c x best;index = select c here place",
]


def draw_body(rng):
    """A front end's argmax, often with one comparison changed, or turned into an argmin."""
    steps = [step.replace("=", "").split() for step in rng.choice(BODIES).split(";")]
    is_min = rng.random() < 0.4
    for step in steps:
        if is_min and "best" in step[2:4] and step[1] != "select":
            step[1] = step[1].replace("g", "l").replace("max", "min")
        if rng.random() > 0.15:
            continue
        if step[1] == "slt":
            step[1] = rng.choice(["slt", "sle", "sgt", "sge", "ult", "ugt"])
        elif step[1][1:] in ORDERS:
            step[1] = rng.choice(["o", "u"]) + rng.choice(list(ORDERS))
        elif step[1].endswith("imumf"):
            step[1] = step[1].replace("imumf", "numf")
    return steps


def adapt_to_integers(steps, sign):
    for step in steps:
        if step[1].endswith("umf"):
            step[1] = f"{step[1][:3]}{sign}i"
        elif step[1] in ("ord", "uno"):
            step[1] = "eq" if step[1] == "ord" else "ne"
        elif step[2] in ("x", "best"):
            step[1] = step[1][1:] if step[1][1:] in ("eq", "ne") else sign + step[1][1:]


def write_step(step, element, position):
    name, op, *operands = step
    names = ", ".join(f"%{operand}" for operand in operands)
    type_ = {"x": element, "best": element, "here": position, "place": position}.get(operands[-1])
    if op in ("select", "andi", "ori") or op.startswith(("max", "min")):
        return f"%{name} = arith.{op} {names} : {type_ or 'i1'}"
    return f"%{name} = arith.cmp{'i' if type_[0] == 'i' else 'f'} {op}, {names} : {type_}"


def run_step(op, *operands):
    plain = {"select": np.where, "andi": np.logical_and, "ori": np.logical_or}
    plain |= {"maximumf": np.maximum, "minimumf": np.minimum, "maxnumf": np.fmax}
    plain |= {"minnumf": np.fmin, "maxsi": np.maximum, "minsi": np.minimum, **ORDERS}
    if op in plain:
        return plain[op](*operands)
    left, right = operands
    if left.dtype.kind == "i":
        view = left.dtype.str.replace("i", "u") if "u" in op else left.dtype
        if op in ("maxui", "minui"):
            return run_step(op[:3] + "si", left.view(view), right.view(view)).view(left.dtype)
        return ORDERS[op[1:]](left.view(view), right.view(view))
    has_nan = np.isnan(left) | np.isnan(right)
    if op in ("ord", "uno"):
        return has_nan ^ (op == "ord")
    return np.where(has_nan, op[0] == "u", ORDERS[op[1:]](left, right))


def draw_terms(rng, shape, dtype):
    """Few values, so that many tie, and in some arrays zeros of both signs, infinities and NaNs."""
    if np.dtype(dtype).kind == "i":
        limits = np.iinfo(dtype)
        pool = [-1, 0, 1, 2, limits.min, limits.max]
    else:
        pool = [0.0, -0.0, -1, 1, np.inf, -np.inf, np.nan]
    weights = rng.choice([1e-9, 0.01, 1], len(pool))
    return np.asarray(rng.choice(np.array(pool), shape, p=weights / weights.sum()), dtype)


def check_extreme(p):
    rng, term, kept = p.rng, p.shuffle("ijk"), p.shuffle("ij")
    element = rng.choice(["f32"] * 4 + ["f64", "f16", "i8", "i32", "i64"])
    position = rng.choice(["i32", "i64"])
    steps = draw_body(rng)
    if element[0] == "i":
        adapt_to_integers(steps, rng.choice(["s", "u"]))
    types = [p.type(kept, element), p.type(kept, position)]
    used = [[0], [1], [1], [0, 1]][rng.integers(4)]
    returned = ", ".join(types[result] for result in used)
    p.compile(f"""func.func @main(%terms: {p.type(term, element)}, %values: {types[0]},
        %places: {types[1]}) -> ({returned}) {{
      %r:2 = linalg.generic {{indexing_maps = [{write_maps(term, kept, kept)}],
          iterator_types = ["parallel", "parallel", "reduction"]}}
          ins(%terms : {p.type(term, element)}) outs(%values, %places : {", ".join(types)}) {{
      ^bb0(%x: {element}, %best: {element}, %place: {position}):
        %k = linalg.index 2 : index
        %here = arith.index_cast %k : index to {position}
        {chr(10).join(write_step(step, element, position) for step in steps)}
        linalg.yield %value, %index : {element}, {position}
      }} -> ({", ".join(types)})
      return {", ".join(f"%r#{result}" for result in used)} : {returned}
    }}""")
    for _ in p.rounds():
        terms = draw_terms(rng, p.shape(term), ELEMENTS[element])
        best = draw_terms(rng, p.shape(kept), ELEMENTS[element])
        place = rng.integers(-2, p.extents["k"] + 2, p.shape(kept), ELEMENTS[position])
        found = p.call(terms, best, place)
        for k, x in enumerate(np.einsum(f"{term}->k{kept}", terms)):
            known = {"x": x, "best": best, "place": place, "here": np.full_like(place, k)}
            for name, op, *operands in steps:
                known[name] = run_step(op, *(known[operand] for operand in operands))
            best, place = known["value"], known["index"]
        for result, array in zip(used, found if len(used) > 1 else [found], strict=True):
            np.testing.assert_array_equal(array, [best, place][result], err_msg=p.source)
            if result == 0 and element[0] == "f" and "umf" not in p.source:
                assert (np.signbit(array) == np.signbit(best))[best == 0].all(), p.source


def write_lookup(p, table, ids, element, integer, sums):
    """Reads the table with `r` from the ids, and either stores or sums along `k`."""
    result = "ij" if sums else "ijk"
    types = [p.type(table, element), p.type(ids, integer), p.type(result, element)]
    add = "arith.addf" if "f" in element else "arith.addi"
    add = "complex.add" if "complex" in element else add
    return f"""func.func @main(%table: {types[0]}, %ids: {types[1]}, %start: {types[2]})
        -> {types[2]} {{
      %y = linalg.generic {{indexing_maps = [{write_maps(ids, result)}],
          iterator_types = ["parallel", "parallel", "{"reduction" if sums else "parallel"}"]}}
          ins(%ids : {types[1]}) outs(%start : {types[2]}) {{
      ^bb0(%id: {integer}, %old: {element}):
        %r = arith.index_cast %id : {integer} to index
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %x = tensor.extract %table[{", ".join(f"%{label}" for label in table)}] : {types[0]}
        %sum = {add} %old, %x : {element}
        linalg.yield %sum : {element}
      }} -> {types[2]}
      return %y : {types[2]}
    }}"""


def spread(p, array, term):
    """The array with the axes `ijk`, of which it repeats those that it lacks."""
    own = "".join(label for label in "ijk" if label in term)
    shape = [p.extents[label] if label in term else 1 for label in "ijk"]
    return np.broadcast_to(np.einsum(f"{term}->{own}", array).reshape(shape), p.shape("ijk"))


def spoil(p, ids):
    """Puts an index out of range, and returns the error that it must cause."""
    bad = p.rng.choice([-1, p.extents["r"], 2**31 - 1])
    ids.flat[p.rng.integers(ids.size)] = bad
    return f"index {bad} is out of range for extent {p.extents['r']}"


def check_lookup(p):
    rng = p.rng
    table = rng.choice(["rj", "rj", "irj", p.shuffle("rj"), p.shuffle("irj")])
    ids = p.shuffle(rng.choice(["ik", "ik", "k", "ijk"]))
    element = rng.choice(["f32", "f32", "f64", "complex<f32>", "i8", "i16", "i64"])
    integer, sums = rng.choice(["i32", "i64"]), rng.random() < 0.4
    p.compile(write_lookup(p, table, ids, element, integer, sums))
    for _ in p.rounds():
        data = draw_array(rng, p.shape(table), ELEMENTS[element])
        rows = rng.integers(0, p.extents["r"], p.shape(ids), ELEMENTS[integer])
        start = draw_array(rng, p.shape("ij" if sums else "ijk"), ELEMENTS[element])
        grid = dict(zip("ijk", np.indices(p.shape("ijk")), strict=True), r=spread(p, rows, ids))
        taken = data[tuple(grid[label] for label in table)]
        expected = start + (taken.sum(2, taken.dtype) if sums else taken)
        np.testing.assert_array_equal(p.call(data, rows, start), expected, err_msg=p.source)
        if taken.size:
            message = spoil(p, rows)
            with pytest.raises(einc.Error, match=message):
                p.call(data, rows, start)
        elif rows.size:  # Loops that never run check nothing.
            spoil(p, rows)
            np.testing.assert_array_equal(p.call(data, rows, start), expected)


def write_loops(p, order, target, source, ids, previous, element):
    """Sets each element to its update minus the element at `previous`, so that order matters."""
    data, updates = p.type(target, element), p.type(source, element)
    text = f"""func.func @main(%y: {data}, %updates: {updates}, %ids: {p.type(ids, "i32")})
        -> {data} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index\n"""
    for axis, label in enumerate(source):
        text += f"%n{label} = tensor.dim %updates, %c{axis} : {updates}\n"
    carried = "%y"
    for label in order:
        first = "%c1" if label.upper() in previous else "%c0"
        text += f"""%done{label} = scf.for %{label} = {first} to %n{label} step %c1
            iter_args(%y{label} = {carried}) -> {data} {{\n"""
        carried = f"%y{label}"

    def at(term):
        return f"[{', '.join(f'%{label}' for label in term)}]"

    text += f"""%id = tensor.extract %ids{at(ids)} : {p.type(ids, "i32")}
      %r = arith.index_cast %id : i32 to index
      %I = arith.subi %i, %c1 : index
      %K = arith.subi %k, %c1 : index
      %old = tensor.extract {carried}{at(previous)} : {data}
      %update = tensor.extract %updates{at(source)} : {updates}
      %new = arith.sub{element[0]} %update, %old : {element}
      %done = tensor.insert %new into {carried}{at(target)} : {data}\n"""
    for label in ["", *order[:0:-1]]:
        text += f"scf.yield %done{label} : {data}\n}}\n"
    return text + f"return %done{order[0]} : {data}\n}}"


def check_ordered_loops(p):
    rng, order, source = p.rng, p.shuffle("ijk"), p.shuffle("ijk")
    while p.extents["i"] * p.extents["k"] > 2000:
        p.extents[rng.choice(["i", "k"], p=[0.8, 0.2])] //= 2
    target = previous = rng.choice(["rj", "irj", p.shuffle("irj"), "ikj", p.shuffle("ijk")])
    if "k" in target:
        previous = target.replace("k", "K").replace("i", rng.choice(["i", "i", "I"]))
    ids = p.shuffle(rng.choice(["k", "ik", "ijk"]))
    element = rng.choice(["f32", "f32", "f64", "i8", "i32"])
    p.compile(write_loops(p, order, target, source, ids, previous, element))
    for _ in p.rounds():
        y = draw_array(rng, p.shape(target), ELEMENTS[element])
        updates = draw_array(rng, p.shape(source), ELEMENTS[element])
        rows = rng.integers(0, p.extents["r"], p.shape(ids), np.int32)
        found = p.call(y, updates, rows)
        all_updates, all_rows = spread(p, updates, source), spread(p, rows, ids)
        outer = order.replace("j", "")
        for pair in np.ndindex(*p.shape(outer)):
            at = dict(zip(outer, pair, strict=True), j=np.arange(p.extents["j"]))
            at |= {"r": all_rows[at["i"], :, at["k"]], "I": at["i"] - 1, "K": at["k"] - 1}
            if all(at[label] >= 0 for label in "IK" if label in previous):
                old = y[tuple(at[label] for label in previous)]
                y[tuple(at[label] for label in target)] = all_updates[at["i"], :, at["k"]] - old
        np.testing.assert_array_equal(found, y, err_msg=p.source)
        if "r" in target and updates.size:
            message = spoil(p, rows)
            with pytest.raises(einc.Error, match=message):
                p.call(y, updates, rows)


def test_random_indexed_program(program_seed, threads, tools):
    check = [check_extreme, check_lookup, check_ordered_loops][program_seed % 3]
    check(Program(program_seed, threads, tools))
