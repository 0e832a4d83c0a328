"""A step of a random program that nests branches and loops, with an interpreter for them."""

import itertools

import numpy as np
from program_text import Tensor, join, spell

MAX_DEPTH = 2


class Block:
    """The text of some ops on tensors of one type, and a function for each that evaluates it.

    Such a function takes a dict from names to values, and adds its op's results.
    """

    def __init__(self, nest, parent=None):
        self.nest, self.rng, self.ops = nest, nest.rng, []
        self.depth = parent.depth + 1 if parent else 0
        self.tensors = list(parent.tensors if parent else [])
        self.indices = list(parent.indices if parent else [])
        self.conditions = list(parent.conditions if parent else [])

    @property
    def text(self):
        return " ".join(text for text, _ in self.ops)

    def run(self, values):
        for _, evaluate in self.ops:
            evaluate(values)

    def add(self, text, compute, count=1):
        """Adds an op, where `compute` gives the list of its results. Returns their names."""
        names = self.nest.names(count)

        def evaluate(values):
            results = compute(values)
            self.nest.seen += results
            values.update(zip(names, results, strict=True))

        self.ops.append((f"{join(names)} = {text}", evaluate))
        return names

    def pick(self, count):
        return self.rng.choices(self.tensors, range(1, len(self.tensors) + 1), k=count)

    def grow(self, least=0):
        kinds = [self.combine] * 3 + [self.swap, self.select]
        if self.depth < MAX_DEPTH:
            kinds += [self.branch, self.count, self.repeat, self.share]
        for _ in range(self.rng.randint(least, 2)):
            self.tensors += self.rng.choice(kinds)()
        return self

    def compare(self, predicate, function, lhs, rhs):
        text = f"arith.cmpi {predicate}, {lhs}, {rhs} : index"
        self.conditions += self.add(text, lambda values: [function(values[lhs], values[rhs])])
        return self.conditions[-1]

    def condition(self):
        if self.conditions and self.rng.random() < 0.6:
            return self.conditions[-1]
        predicate = self.rng.choice([("slt", np.less), ("ne", np.not_equal)])
        return self.compare(*predicate, self.indices[-1], self.rng.choice(self.indices))

    def combine(self):
        (op, function), (x, y) = self.nest.binary(), self.pick(2)
        return self.add(f"{op} {x}, {y} : !T", lambda values: [function(values[x], values[y])])

    def swap(self):
        [x], (text, axes) = self.pick(1), self.nest.swap_text()
        return self.add(text.replace("%x", x), lambda values: [values[x].transpose(axes)])

    def select(self):
        flag, (x, y) = self.condition(), self.pick(2)
        text = f"arith.select {flag}, {x}, {y} : !T"
        return self.add(text, lambda values: [values[x if values[flag] else y]])

    def body(self, count, tensors=(), indices=()):
        """A nested block with these arguments, and the tensors that it gives."""
        block = Block(self.nest, self)
        block.tensors += tensors
        block.indices += indices
        return block, block.grow().pick(count)

    def branch(self):
        flag, count = self.condition(), self.rng.randint(1, 2)
        ways, types = [self.body(count), self.body(count)], join(["!T"] * count)
        first, second = (f"{{ {way.text} scf.yield {join(out)} : {types} }}" for way, out in ways)

        def compute(values):
            way, results = ways[not values[flag]]
            way.run(values)
            return [values[name] for name in results]

        return self.add(f"scf.if {flag} -> ({types}) {first} else {second}", compute, count)

    def count(self):
        """An `scf.for`."""
        starts = self.pick(self.rng.randint(1, 3))
        index, *carried = self.nest.names(1 + len(starts))
        bounds = self.rng.choice([(0, 0, 1), (0, 1, 1), (0, 3, 1), (1, 4, 2), (-2, 1, 2)])
        first, end, step = map(self.nest.index, bounds)
        body, results = self.body(len(starts), carried, [index])

        def compute(values):
            state = [values[name] for name in starts]
            for values[index] in range(*bounds):
                values.update(zip(carried, state, strict=True))
                body.run(values)
                state = [values[name] for name in results]
            return state

        types = join(["!T"] * len(starts))
        text = (
            f"scf.for {index} = {first} to {end} step {step} "
            f"iter_args({assign(carried, starts)}) -> ({types}) "
            f"{{ {body.text} scf.yield {join(results)} : {types} }}"
        )
        return self.add(text, compute, len(starts))

    def repeat(self):
        """An `scf.while`, whose condition may pass a value on twice, or not at all."""
        starts, passed = self.pick(self.rng.randint(1, 2)), self.rng.randint(1, 3)
        index, *carried = self.nest.names(1 + len(starts))
        turn, following, *received = self.nest.names(2 + passed)
        zero, one, end = map(self.nest.index, (0, 1, self.rng.randint(0, 3)))
        before = Block(self.nest, self)
        before.tensors += carried
        before.indices += [index]
        more = before.compare("slt", np.less, index, end)
        if self.rng.random() < 0.5:
            before.tensors += before.branch() * 3
        else:
            before.grow()
        given = before.pick(passed)
        after, results = self.body(len(starts), received, [turn])

        def compute(values):
            state = [values[name] for name in starts]
            for values[index] in itertools.count():
                values.update(zip(carried, state, strict=True))
                before.run(values)
                state = [values[name] for name in given]
                if not values[more]:
                    return [*state, values[index]]
                values.update(zip([*received, turn], [*state, values[index]], strict=True))
                after.run(values)
                state = [values[name] for name in results]
            raise AssertionError

        inner, outer = (join(["!T"] * count + ["index"]) for count in (len(starts), passed))
        text = (
            f"scf.while ({assign([*carried, index], [*starts, zero])}) : ({inner}) -> ({outer}) "
            f"{{ {before.text} scf.condition({more}) {join([*given, index])} : {outer} }} do {{ "
            f"^bb0({join(f'{name}: !T' for name in received)}, {turn}: index): {after.text} "
            f"{following} = arith.addi {turn}, {one} : index "
            f"scf.yield {join([*results, following])} : {inner} }}"
        )
        *tensors, last = self.add(text, compute, passed + 1)
        self.indices.append(last)
        return tensors

    def share(self):
        """An `scf.forall` that writes the first rows of its outputs, in any order."""
        shape = self.nest.shape
        if not shape or 0 in shape:
            return self.combine()
        starts, rows = self.pick(self.rng.randint(1, 2)), self.rng.randint(0, min(shape[0], 3))
        index, *outputs = self.nest.names(1 + len(starts))
        body, sources = self.body(len(starts), indices=[index])
        lists, row = self.nest.row(index)
        parts = self.nest.names(len(starts))
        reads = [
            f"{part} = tensor.extract_slice {source}{lists} : !T to {row}"
            for part, source in zip(parts, sources, strict=True)
        ]
        writes = [
            f"tensor.parallel_insert_slice {part} into {output}{lists} : {row} into !T"
            for part, output in zip(parts, outputs, strict=True)
        ]
        self.rng.shuffle(writes)

        def compute(values):
            state = [values[name].copy() for name in starts]
            for values[index] in range(rows):
                body.run(values)
                for output, source in zip(state, sources, strict=True):
                    output[values[index]] = values[source][values[index]]
            return state

        text = (
            f"scf.forall ({index}) in ({self.nest.index(rows)}) "
            f"shared_outs({assign(outputs, starts)}) -> ({join(['!T'] * len(starts))}) "
            f"{{ {body.text} {' '.join(reads)} scf.forall.in_parallel {{ {' '.join(writes)} }} }}"
        )
        return self.add(text, compute, len(starts))


def assign(names, values):
    return join(f"{name} = {value}" for name, value in zip(names, values, strict=True))


class Nest:
    """What the blocks of one step share."""

    def __init__(self, program, x):
        self.program, self.rng, self.x, self.shape = program, program.rng, x, x.shape
        self.binary = program.binary
        # The values that are defined outside, and all that were computed inside.
        self.values, self.seen = {}, []
        self.numbers = itertools.count()
        self.prefix = f"%n{len(program.lines)}_"

    def names(self, count):
        return [f"{self.prefix}{next(self.numbers)}" for _ in range(count)]

    def index(self, value):
        name = self.program.index(value)
        self.values[name] = value
        return name

    def swap_text(self):
        return self.program.swap_text(self.x)

    def row(self, index):
        """The lists and the type of a slice that is one row, with or without its unit axis."""
        sizes = self.program.entries(self.shape[1:], self.x)
        lists = [index] + [0] * len(sizes), [1, *sizes], [1] * len(self.shape)
        extents = [1] * self.rng.randint(0, 1) + ["?" if isinstance(n, str) else n for n in sizes]
        return "".join(f"[{join(values)}]" for values in lists), spell(extents, self.x.data.dtype)


class RegionSteps:
    def regions(self, x):
        if not self.binary()[0]:
            return None
        nest, y = Nest(self, x), self.cast(self.shaped(x.shape), x.type)
        block = Block(nest)
        block.tensors += [x.name, y.name]
        block.indices += [nest.index(self.rng.randint(0, 2)) for _ in range(2)]
        nest.values |= {x.name: x.data, y.name: y.data}
        results = self.rng.choice([block.branch, block.count, block.repeat, block.share])()
        block.run(nest.values)
        if not all(map(self.is_exact, nest.seen)):
            return None
        self.updates = True
        self.lines.append(block.text.replace("!T", x.type))
        *others, last = (Tensor(name, x.type, np.asarray(nest.values[name])) for name in results)
        self.leaves += [other for other in others if self.chance(0.5)]
        return last
