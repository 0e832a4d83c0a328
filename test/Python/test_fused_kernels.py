"""Random programs that are large enough to fuse, chain and split their kernels, against NumPy."""

import math
import platform
from collections import namedtuple
from string import ascii_letters

import einc
import numpy as np
from guard_pages import guarded

ELEMENTS = {"f32": np.float32, "f64": np.float64, "i32": np.int32}
NARROW = {"i8": np.int8, "i16": np.int16}
CPUS = ["native", "haswell"] if platform.machine() == "x86_64" else ["native"]
EXTENTS = [1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 48, 64, 96, 130, 257, 1024, 20000, 70001]
ADD, MULTIPLY = ("addf", "addi", np.add), ("mulf", "muli", np.multiply)
SUBTRACT, MAXIMUM = ("subf", "subi", np.subtract), ("maximumf", "maxsi", np.maximum)
REMAINDER, MAX_ELEMENTS = ("remf", "remsi", np.fmod), 300_000

# An axis is a string of labels, whose extents multiply. Elements are integers within `bound`.
# Only a result may have an `element` of its own.
Value = namedtuple("Value", "name axes bound element", defaults=[None])


class Program:
    def __init__(self, rng):
        self.rng, self.element = rng, rng.choice(["f32", *ELEMENTS])
        self.dtype, self.dynamic_share = ELEMENTS[self.element], rng.choice([0, 0, 0.3, 0.7])
        self.dynamic, self.arguments, self.lines, self.steps, self.values = [], [], [], [], []
        self.extents, self.sizes = {}, {f"c{i}": f"arith.constant {i} : index" for i in range(8)}

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def shuffle(self, axes):
        return [axes[i] for i in self.rng.permutation(len(axes))] if self.pick([0, 0, 1]) else axes

    def shape(self, axes):
        return [math.prod(self.extents[x] for x in axis) for axis in axes]

    def count(self, axes):
        return math.prod(self.shape(axes))

    def size(self, axis):
        if not set(axis) & set(self.dynamic):
            return str(self.count([axis]))
        for end in range(2, len(axis) + 1):
            self.sizes[axis[:end]] = f"arith.muli %{axis[: end - 1]}, %{axis[end - 1]} : index"
        return f"%{axis}"

    def type(self, axes, element=None):
        sizes = ["?" if "%" in size else size for size in map(self.size, axes)]
        return f"tensor<{'x'.join([*sizes, element or self.element])}>"

    def draw(self, axes):
        return np.asarray(self.rng.integers(-2, 3, self.shape(axes)), self.dtype)

    def add_label(self, room, extent=None, is_long=False):
        label, fits = ascii_letters[len(self.extents)], [x for x in EXTENTS if x <= max(room, 1)]
        self.extents[label] = extent or (fits[-1] if is_long else self.pick(fits))
        if not extent and self.rng.random() < self.dynamic_share:
            self.dynamic.append(label)
        else:
            self.sizes[label] = f"arith.constant {self.extents[label]} : index"
        return label

    def add(self, text, axes, bound, compute, *operands):
        name = f"%v{len(self.steps)}"
        self.lines.append(f"{name} = {text} {self.type(axes)}")
        self.steps.append((name, compute, [operand.name for operand in operands]))
        return Value(name, list(axes), bound)

    def view(self, text, x, axes, compute):
        return self.add(f"{text} : ({self.type(x.axes)}) ->", axes, x.bound, compute, x)

    def source(self, axes):
        if "?" not in self.type(axes) and self.count(axes) < 40_000 and self.pick([0, 1, 1]):
            text = f'arith.constant dense<"0x{(array := self.draw(axes)).tobytes().hex()}"> :'
            return self.add(text, axes, 2, lambda: array)
        self.arguments.append(x := Value(f"%x{len(self.arguments)}", axes, 2))
        for i, axis in enumerate(axes):
            self.sizes.setdefault(axis, f"tensor.dim {x.name}, %c{i} : {self.type(axes)}")
        return x

    def reshape(self, x, axes):
        text = f"ein.reshape {x.name} to [{', '.join(map(self.size, axes))}]"
        return self.view(text, x, axes, lambda a: a.reshape(self.shape(axes)))

    def broadcast(self, x, axes):
        x = self.reshape(x, [axis if axis in x.axes else "" for axis in axes])
        text = f"ein.broadcast {x.name} to [{', '.join(map(self.size, axes))}]"
        return self.view(text, x, axes, lambda a: np.broadcast_to(a, self.shape(axes)))

    def binary(self, x, y, kind):
        text = f"arith.{kind[self.element == 'i32']} {x.name}, {y.name} :"
        bound = x.bound * y.bound if kind is MULTIPLY else x.bound + y.bound
        return self.add(text, x.axes, bound, kind[2], x, y)

    def shrink(self, x, bound):
        """Keeps sums exact in any order."""
        if x.bound <= max(bound, 4):
            return x
        five = self.add(f"arith.constant dense<{self.dtype(5)}> :", [], 5, lambda: self.dtype(5))
        return self.binary(x, self.broadcast(five, x.axes), REMAINDER)._replace(bound=4)

    def elementwise(self, x):
        y = self.pick([None, *(y for y in self.values if y.axes == x.axes)])
        y = y or self.broadcast(self.source([a for a in x.axes if self.pick([0, 1])]), x.axes)
        return self.binary(self.shrink(x, 4096), self.shrink(y, 4096), self.pick([ADD, MULTIPLY]))

    def einsum(self, x):
        summed = self.pick([x.axes[-1:]] * 3 + [x.axes[:1], x.axes[1:2], x.axes[1:], x.axes])
        kept = [axis for axis in x.axes if axis not in summed]
        batch, terms = kept[: self.pick([0, 0, 0, 1, 2])], self.count(summed)
        largest = max(self.count(kept), self.count(batch + summed), self.count(x.axes) // 32)
        new = [self.add_label(MAX_ELEMENTS // largest)] if len(kept) < self.pick([0, 4, 4]) else []
        fits = [y for y in self.values if set(summed) <= set(y.axes) <= set(x.axes)]
        if new or not fits:
            fits = [self.source(self.shuffle(batch + summed + new))]
        y = self.shrink(self.pick(fits), 4)
        x, axes = self.shrink(x, 2**22 // terms), self.shuffle(kept + new)
        equation = "{},{}->{}".format(*("".join(a[0] for a in t) for t in (x.axes, y.axes, axes)))
        types, bound = f"{self.type(x.axes)}, {self.type(y.axes)}", x.bound * y.bound * terms
        text = f'ein.einsum "{equation}" {x.name}, {y.name} : ({types}) ->'
        return self.add(text, axes, bound, lambda *a: np.einsum(equation, *a, optimize=True), x, y)

    def normalize(self, x):
        x = x if x.axes else self.reshape(x, [self.add_label(0, 1)])
        axis, start = self.pick([len(x.axes) - 1, *range(len(x.axes))]), self.pick([0, 0, -1])
        kept, terms = x.axes[:axis] + x.axes[axis + 1 :], self.shape(x.axes)[axis]
        x, kind = self.shrink(x, 2**22 // terms), self.pick([ADD, MAXIMUM])
        sizes = ", ".join(size for size in map(self.size, kept) if "%" in size)
        name, type, bound = f"%r{len(self.steps)}", self.type(kept), x.bound * terms + 1
        self.lines += [
            f"{name}s = arith.constant {self.dtype(start)} : {self.element}",
            f"{name}e = tensor.empty({sizes}) : {type}",
            f"{name} = linalg.fill ins({name}s : {self.element}) outs({name}e : {type}) -> {type}",
        ]
        text = f"linalg.reduce {{ arith.{kind[self.element == 'i32']} }} ins({x.name} :"
        text += f" {self.type(x.axes)}) outs({name} : {type}) dimensions = [{axis}] //"
        total = self.add(text, kept, bound, lambda a: kind[2].reduce(a, axis, initial=start), x)
        self.values.append(total)
        return self.pick([total, *[self.binary(x, self.broadcast(total, x.axes), SUBTRACT)] * 3])

    def regroup(self, x):
        cuts = "".join(label + self.pick(["", " ", " "]) for label in "".join(x.axes))
        return self.reshape(x, cuts.split())

    def transpose(self, x):
        order = self.rng.permutation(len(x.axes)).tolist()
        text, axes = f"ein.transpose {x.name} axes {order}", [x.axes[i] for i in order]
        return self.view(text, x, axes, lambda a: a.transpose(order))

    def slice(self, x):
        axes = list(x.axes)
        starts, steps, cuts = [0] * len(axes), [1] * len(axes), [slice(None)] * len(axes)
        for i, size in enumerate(self.shape(x.axes)):
            if "?" not in self.type([axes[i]]) and size > 5 and self.pick([0, 1]):
                starts[i], steps[i] = self.pick([0, 0, 1, size // 2]), self.pick([1, 1, 2])
                cuts[i] = slice(starts[i], size - self.pick([0, 1]), steps[i])
                axes[i] = self.add_label(0, len(range(size)[cuts[i]]))
        text = f"tensor.extract_slice {x.name}{starts} [{', '.join(map(self.size, axes))}] {steps}"
        return self.add(f"{text} : {self.type(x.axes)} to", axes, x.bound, lambda a: a[(*cuts,)], x)

    def narrow(self, x):
        x, element = self.shrink(x, 100), self.pick(list(NARROW))
        name, op = f"%v{len(self.steps)}", "trunci" if self.element == "i32" else "fptosi"
        types = f"{self.type(x.axes)} to {self.type(x.axes, element)}"
        self.lines.append(f"{name} = arith.{op} {x.name} : {types}")
        self.steps.append((name, np.copy, [x.name]))
        return Value(name, x.axes, x.bound, element)

    def write(self, results):
        arguments = ", ".join(f"{x.name}: {self.type(x.axes)}" for x in self.arguments)
        types = ", ".join(self.type(x.axes, x.element) for x in results)
        lines = [f"%{name} = {text}" for name, text in self.sizes.items()] + self.lines
        body = "\n".join([*lines, f"return {', '.join(x.name for x in results)} : {types}"])
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\n}}"


def draw_program(rng):
    p, axes = Program(rng), []
    # Threads split a long sum that has few results.
    for room in p.pick([[MAX_ELEMENTS] * rank for rank in (2, 2, 3, 3, 4)] + [[8, 0], [0]]):
        axes.append(p.add_label((room or MAX_ELEMENTS) // p.count(axes), is_long=not room))
    p.values.append(x := p.source(axes))
    moves = [p.einsum, p.elementwise, p.normalize] * 3 + [p.regroup, p.transpose, p.slice]
    for _ in range(rng.integers(2, 9)):
        p.values.append(x := p.pick(moves)(x if rng.random() < 0.85 else p.pick(p.values)))
    results = [x] + [p.pick(p.values) for _ in range(p.pick([0, 0, 1, 2]))]
    return p, [p.narrow(x) if rng.random() < 0.3 else x for x in results]


def test_random_fused_kernels(program_seed, threads):
    rng = np.random.default_rng(program_seed)
    p, results = draw_program(rng)
    threads([1, 2, 3, 4, 16, 128][rng.integers(6)])
    function = einc.compile(p.write(results), cpu=p.pick(CPUS), specialize=False)
    largest = dict(p.extents)
    for _ in range(4 if p.dynamic else 1):
        arrays, at_end = {x.name: p.draw(x.axes) for x in p.arguments}, rng.random() < 0.8
        inputs = [guarded(array, at_end) for array in arrays.values()]
        for name, compute, operands in p.steps:
            arrays[name] = np.asarray(compute(*(arrays[x] for x in operands)), p.dtype)
        out = tuple(
            guarded(np.full(p.shape(x.axes), 77, NARROW.get(x.element, p.dtype)), at_end)
            for x in results
        )
        function(*inputs, out=out)
        for x, actual in zip(results, out, strict=True):
            np.testing.assert_array_equal(actual, arrays[x.name], f"{x.name} at {p.extents}")
        for x in p.dynamic:
            p.extents[x] = p.pick([0, 1, 1, *map(int, rng.integers(1, largest[x] + 1, 7))])
