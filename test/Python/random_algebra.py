"""Seeded sums of products, spelled through views and broadcasts as front ends spell them.

The tensors are large enough for the rewrites that weigh costs. Their values are small integers, so
results are exact in any order.
"""

import math
import random

import numpy as np
from program_text import ELEMENTS, ProgramText, join, spell

FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


class RandomAlgebra(ProgramText):
    """An axis is a string of labels, which is empty for an extent of 1."""

    def __init__(self, seed):
        rng = random.Random(seed)
        super().__init__(rng, dynamic=rng.choice([0, 0, 0.3, 1]))
        self.numbers = np.random.default_rng(seed)
        self.dtype = np.dtype(rng.choice(["float32", "float64", "int32", "complex64"]))
        # The result has the labels i, j and b, and its terms sum over k and l.
        choices = {"i": [17, 40, 130], "j": [5, 32, 100], "b": [1, 3, 6], "k": [1, 8, 21], "l": [2]}
        self.sizes = {label: rng.choice(sizes) for label, sizes in choices.items()}
        self.symbols = {
            label: self.argument(np.int64(size), "index").name
            for label, size in self.sizes.items()
            if self.chance(self.dynamic)
        }
        self.factors = {}
        self.results = []
        self.results.append(self.add_terms(self.shuffle("ijb"), rng.randint(1, 5)))
        self.text = self.finish(self.results)

    def shuffle(self, labels):
        return self.rng.sample(list(labels), len(labels))

    def extent(self, axis):
        """An axis's extent, as a number or the name of an index."""
        constant = math.prod(self.sizes[label] for label in axis if label not in self.symbols)
        names = [self.symbols[label] for label in axis if label in self.symbols]
        product = self.constant(constant) if names else constant
        for name in names:
            product = self.emit(f"arith.muli {product}, {name} : index")
        return product

    def shape(self, axes):
        return [math.prod(self.sizes[label] for label in axis) for axis in axes]

    def type(self, axes):
        dynamic = [any(label in self.symbols for label in axis) for axis in axes]
        pairs = zip(dynamic, self.shape(axes), strict=True)
        return spell(["?" if unknown else size for unknown, size in pairs], self.dtype)

    def view(self, op, x, entries, axes, data):
        mnemonic, keyword = op.split()
        text = f"ein.{mnemonic} {x.name} {keyword} [{join(entries)}] : ({x.type}) -> !T"
        return self.define(text, data, self.type(axes))

    def reshape(self, x, axes):
        entries = [self.extent(axis) for axis in axes]
        return self.view("reshape to", x, entries, axes, x.data.reshape(self.shape(axes)))

    def transpose(self, x, labels, wanted):
        order = [labels.index(label) for label in wanted]
        return self.view("transpose axes", x, order, wanted, x.data.transpose(order))

    def spread(self, x, labels, wanted):
        """Transposes and broadcasts a tensor."""
        x = self.transpose(x, labels, [label for label in wanted if label in labels])
        if len(labels) == len(wanted):
            return x
        x = self.reshape(x, [label if label in labels else "" for label in wanted])
        data = np.broadcast_to(x.data, self.shape(wanted))
        return self.view("broadcast to", x, map(self.extent, wanted), wanted, data)

    def fresh(self, axes):
        data = self.numbers.integers(-2, 3, math.prod(self.shape(axes)))
        if self.dtype.kind == "c":
            data = data + 1j * self.numbers.integers(-1, 2, data.size)
        return self.reshape(
            self.argument(data.astype(self.dtype), self.type(["".join(axes)])), axes
        )

    def factor(self, labels):
        """A tensor with these labels, which other terms may have too, and their order."""
        key = frozenset(labels)
        if key not in self.factors or self.chance(0.4):
            order = self.shuffle(labels)
            self.factors[key] = self.fresh(order), order
        x, order = self.factors[key]
        if self.chance(0.3):
            wanted = self.shuffle(labels)
            return self.transpose(x, order, wanted), wanted
        return x, order

    def scalar_op(self, name):
        if self.dtype.kind == "c":
            return f"complex.{name}"
        suffixes = {"i": "si", "f": "imumf"} if name in ("min", "max") else {"i": "i", "f": "f"}
        return f"arith.{name}{suffixes[self.dtype.kind]}"

    def combine(self, name, x, y):
        op, data = self.scalar_op(name), FUNCTIONS[name](x.data, y.data)
        if self.dtype.kind != "c":
            return self.define(f"{op} {x.name}, {y.name} : !T", data, x.type)
        loops = join(f"d{axis}" for axis in range(x.rank))
        maps = join([f"affine_map<({loops}) -> ({loops})>"] * 3)
        kinds, element = join(['"parallel"'] * x.rank), ELEMENTS[self.dtype.name]
        text = (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({x.name}, {y.name} : !T, !T) outs({self.empty(x)} : !T) {{ "
            f"^bb0(%x: {element}, %y: {element}, %old: {element}): %z = {op} %x, %y : {element} "
            f"linalg.yield %z : {element} }} -> !T"
        )
        return self.define(text, data, x.type)

    def empty(self, like):
        extents = like.type.removeprefix("tensor<").split("x")[: like.rank]
        sizes = [self.dim(like, axis) for axis, extent in enumerate(extents) if extent == "?"]
        return self.emit(f"tensor.empty({join(sizes)}) : {like.type}")

    def scale(self, x, axes):
        number = self.dense(np.array(self.rng.choice([-1, 2]), self.dtype))
        number = self.fresh([]) if self.chance(0.5) else number
        data = np.broadcast_to(number.data, x.shape)
        number = self.view("broadcast to", number, map(self.extent, axes), axes, data)
        return self.combine("mul", *self.shuffle([number, x]))

    def group(self, labels):
        """Merges some neighbouring labels, and adds axes of extent 1."""
        axes = []
        for label in labels:
            axes += [""] * self.chance(0.2)
            if axes and self.chance(0.5):
                axes[-1] += label
            else:
                axes.append(label)
        return axes

    def detour(self, x, labels, wanted):
        """Brings a tensor to the wanted labels, by way of other shapes and work in them."""
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            order = self.shuffle(labels)
            axes = self.group(order)
            x = self.reshape(self.transpose(x, labels, order), axes)
            if self.chance(0.5):
                x = self.scale(x, axes)
            elif self.chance(0.4):
                x = self.combine("sub", x, self.fresh(axes))
            x, labels = self.reshape(x, order), order
        if self.chance(0.05):
            self.results.append(x)
        return self.spread(x, labels, wanted)

    def einsum(self, operands, output):
        equation = ",".join("".join(labels) for _, labels in operands) + "->" + "".join(output)
        tensors = [x for x, _ in operands]
        names, types = join(x.name for x in tensors), join(x.type for x in tensors)
        data = np.einsum(equation, *(x.data for x in tensors))
        text = f'ein.einsum "{equation}" {names} : ({types}) -> !T'
        return self.define(text, data, self.type(output))

    def product(self, output):
        """An einsum, some of whose operands may be broadcast along `b`."""
        operands = []
        for labels in self.shuffle(self.rng.choice([["ik", "kjb"]] * 3 + [["bikl", "bjkl"]])):
            if self.chance(0.2):
                operands.append((self.spread(*self.factor(labels.strip("b")), labels), labels))
            else:
                operands.append(self.factor(labels))
        order = self.shuffle(output)
        return self.detour(self.einsum(operands, order), order, output)

    def broadcast_product(self, output):
        loops = self.shuffle([*output, "k"])
        parts = self.shuffle(["ik", "kjb", *self.rng.choice([[], [], ["k"], ["ij"], ["b", ""]])])
        terms = self.spread(*self.factor(parts[0]), loops)
        for labels in parts[1:]:
            terms = self.combine("mul", terms, self.spread(*self.factor(labels), loops))
        return self.einsum([(self.detour(terms, loops, loops), loops)], output)

    def extreme(self, output):
        loops, name = [*output, "k"], self.rng.choice(["min", "max"])
        parts = ["ik", self.rng.choice(["kjb", "kjb", "jb"])]
        terms = self.combine("add", *(self.spread(*self.factor(part), loops) for part in parts))
        data = FUNCTIONS[name].reduce(terms.data, -1)
        ends = (-np.inf, np.inf) if self.dtype.kind == "f" else (-(2**31), 2**31 - 1)
        start = self.scalar_constant(np.array(ends[name == "min"], self.dtype))
        filled = self.fill(start, output)
        text = (
            f"linalg.reduce {{ {self.scalar_op(name)} }} ins({terms.name} : {terms.type}) "
            f"outs({filled} : !T) dimensions = [{len(output)}]"
        )
        return self.define(text, data, self.type(output))

    def scalar_constant(self, value):
        dense = self.dense(value)
        if self.dtype.kind == "c":
            return self.emit(f"tensor.extract {dense.name}[] : {dense.type}")
        bits = value.view(f"u{value.itemsize}")
        return self.emit(f"arith.constant {bits:#x} : {ELEMENTS[self.dtype.name]}")

    def fill(self, scalar, axes):
        sizes = [size for size in map(self.extent, axes) if isinstance(size, str)]
        declared, element = self.type(axes), ELEMENTS[self.dtype.name]
        empty = self.emit(f"tensor.empty({join(sizes)}) : {declared}")
        return self.emit(
            f"linalg.fill ins({scalar} : {element}) outs({empty} : {declared}) -> {declared}"
        )

    def padded(self, output):
        label = self.rng.choice("iiij")
        start, end = sorted(self.rng.sample(range(self.sizes[label] + 1), 2))
        self.sizes["p"] = end - start
        axes = ["p" if own == label else own for own in output]
        part, data = self.fresh(axes), np.zeros(self.shape(output), self.dtype)
        data[tuple(slice(start, end) if own == "p" else slice(None) for own in axes)] = part.data
        zeros = self.fill(self.scalar_constant(np.zeros((), self.dtype)), output)
        lists = [start * (own == "p") for own in axes], map(self.extent, axes), [1] * len(axes)
        place = "".join(f"[{join(entries)}]" for entries in lists)
        text = f"tensor.insert_slice {part.name} into {zeros}{place} : {part.type} into !T"
        return self.define(text, data, self.type(output))

    def add_terms(self, output, count):
        kinds = [self.product] * 6 + [self.broadcast_product] * 2 + [self.padded, self.fresh]
        kinds += [self.extreme] * (self.dtype.kind != "c") + [self.padded] * 20 * self.chance(0.2)
        terms = [self.rng.choice(kinds)(output) for _ in range(count)]
        while len(terms) > 1:
            first = self.rng.randrange(len(terms) - 1) * self.chance(0.3)
            pair = terms[first : first + 2]
            terms[first : first + 2] = [self.combine(self.rng.choice(["add", "sub"]), *pair)]
        return self.detour(terms[0], output, self.shuffle(output))
