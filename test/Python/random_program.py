"""Seeded random programs. Their values are small integers, so results are exact."""

import math
import random

import numpy as np
from program_text import ELEMENTS, ProgramText, Tensor, join, spell
from random_arithmetic import ArithmeticSteps
from random_control_flow import ControlFlowSteps
from random_regions import RegionSteps
from random_tosa import TosaSteps
from random_upstream_ops import UpstreamSteps

MAX_SIZE, MAX_RANK, MAX_VALUE = 6000, 6, 1000
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"


def factorize(number):
    for prime in range(2, number + 1):
        if number % prime == 0:
            return [prime, *factorize(number // prime)]
    return []


class RandomProgram(
    ProgramText, UpstreamSteps, ControlFlowSteps, RegionSteps, ArithmeticSteps, TosaSteps
):
    def __init__(self, seed):
        rng = random.Random(seed)
        super().__init__(
            rng, dynamic=rng.choice([0, 0.4, 0.8, 1]), constants=rng.choice([0, 0.3, 0.6, 1])
        )
        self.numbers = np.random.default_rng(seed)
        # The element type of the current step.
        self.dtype = np.dtype(rng.choice([*ELEMENTS, *["float32"] * 6, "float64"]))
        self.sizes = rng.choice(
            [[1, 2, 2, 3, 4, 6]] * 3 + [[2, 3, 4], [0, 1, 2, 3], [1, 5, 17, 32]]
        )
        # Whether an op updates a tensor, which may take a copy.
        self.updates = False
        self.has_tosa = False
        self.faulty_line = None
        # Results that no later step reads, since infinities and NaNs depend on the order of sums.
        self.leaves = []
        # Faults of aliasing need a tensor that is updated, and read again through a view.
        self.tangled = seed % 4 == 0

        self.tensors = [self.fresh(self.any_shape())]
        steps = [self.reshape] * 5 + [self.transpose, self.einsum] * 4 + [self.elementwise] * 3
        steps += [self.slice, self.broadcast, self.squeeze, self.unsqueeze, self.contiguous] * 2
        steps += [self.concat, self.insert, self.collapse, self.branch, self.loop, self.call]
        steps += [self.reverse, self.pad, self.structured, self.expand, self.move_element]
        steps += [self.reduce, self.remap, self.choose, self.choose, self.turn, self.scatter]
        steps += [self.slice, self.set_diagonal, self.take_last, self.map_into]
        steps += [self.regions] * 2 + [self.cut_thin] * 5
        steps += [self.convert, self.compute_extremes, self.multiply_narrow] * 2
        if seed % 8 == 1:
            steps += [self.tosa] * 30 + [self.tosa_extremes] * 10
        if seed % 8 == 2:
            steps += [self.multiply_narrow] * 40
        if self.tangled:
            steps += [self.insert, self.move_element, self.scatter, self.structured] * 5
            steps += [self.choose, self.turn, self.branch, self.reverse] * 3
        for _ in range(rng.randint(1, 12)):
            result = rng.choice(steps)(self.pick())
            if result and result.data.size <= MAX_SIZE and result.rank <= MAX_RANK:
                self.tensors.append(result)
        self.results = [self.tensors[-1], *rng.choices(self.tensors, k=rng.choice([0, 0, 1, 2]))]
        self.results += rng.choices(self.tensors, k=3 * self.tangled)
        self.results += self.leaves
        if self.chance(0.15):
            self.add_fault(self.pick())
        self.text = self.finish(self.results)

    def pick(self):
        latest = self.chance(0.3 if self.tangled else 0.75)
        x = self.tensors[-1] if latest else self.rng.choice(self.tensors)
        self.dtype = x.data.dtype
        return x

    def any_shape(self):
        shape = self.rng.choices(self.sizes, k=self.rng.choice([0, 1, 2, 2, 3, 3, 3, 4]))
        return shape if math.prod(shape) <= MAX_SIZE else shape[:2]

    def small_numbers(self, shape):
        # Upstream folds many ops only if all elements of a constant are equal.
        drawn = () if self.chance(self.constants / 4) else shape
        data = self.numbers.integers(-2, 3, drawn)
        if self.dtype.kind == "c":
            data = data + 1j * self.numbers.integers(-2, 3, drawn)
        return np.full(shape, data > 0 if self.dtype == bool else data, self.dtype)

    def fresh(self, shape):
        return self.operand(self.small_numbers(shape))

    def shaped(self, shape):
        """A tensor of this shape: an earlier one, a view or an argument."""
        earlier = [x for x in self.tensors if (x.shape, x.data.dtype) == (tuple(shape), self.dtype)]
        if earlier and self.chance(0.5):
            return self.rng.choice(earlier)
        if self.chance(0.3):
            x = self.fresh(shape[::-1])
            return self.permute(x, list(range(x.rank))[::-1])
        if self.chance(0.3):
            narrow = [self.rng.choice([1, extent]) for extent in shape]
            return self.broadcast_to(self.fresh(narrow[self.rng.randint(0, 1) :]), shape)
        return self.fresh(shape)

    def is_exact(self, data):
        return self.dtype.kind in "bi" or np.abs(data).max(initial=0) <= MAX_VALUE

    def wrap(self, axes, rank):
        return [axis - rank if self.chance(0.3) else axis for axis in axes]

    def reshape(self, x):
        factors = [
            factor
            for extent in x.shape
            for factor in (factorize(extent) if extent > 1 and self.chance(0.5) else [extent])
        ]
        if self.chance(0.15):
            self.rng.shuffle(factors)
        shape = []
        for factor in factors:
            if shape and self.chance(0.4):
                shape[-1] *= factor
            else:
                shape.append(factor)
        if self.chance(0.15):
            shape.insert(self.rng.randint(0, len(shape)), 1)
        entries = list(shape)
        if shape and x.data.size and self.chance(0.4):
            entries[self.rng.randrange(len(shape))] = -1
        return self.list_op("reshape to", x, entries, x.data.reshape(shape))

    def squeeze(self, x):
        if "?" not in x.type and self.chance(0.3):
            return self.ein_op(f"squeeze {x.name} : ({x.type})", x.data.squeeze())
        ones = [axis for axis, extent in enumerate(x.shape) if extent == 1]
        axes = self.wrap(self.rng.sample(ones, self.rng.randint(bool(ones), len(ones))), x.rank)
        return self.list_op("squeeze axes", x, axes, x.data.squeeze(tuple(axes)))

    def unsqueeze(self, x):
        rank = x.rank + self.rng.randint(1, 2)
        axes = self.wrap(self.rng.sample(range(rank), rank - x.rank), rank)
        return self.list_op("unsqueeze axes", x, axes, np.expand_dims(x.data, axes))

    def permute(self, x, axes):
        text = f"transpose {x.name} axes [{join(axes)}] : ({x.type})"
        return self.ein_op(text, x.data.transpose(axes))

    def transpose(self, x):
        return self.permute(x, self.wrap(self.rng.sample(range(x.rank), x.rank), x.rank))

    def broadcast_to(self, x, shape):
        return self.list_op("broadcast to", x, list(shape), np.broadcast_to(x.data, shape))

    def broadcast(self, x):
        shape = [self.rng.choice(self.sizes) if extent == 1 else extent for extent in x.shape]
        shape = self.rng.choices(self.sizes, k=self.rng.randint(0, 1)) + shape
        return self.broadcast_to(x, shape) if math.prod(shape) <= MAX_SIZE else None

    def contiguous(self, x):
        return self.define(f"ein.contiguous {x.name} : !T", x.data, x.type)

    def window(self, x, thin):
        """A slice of `x`, which may drop unit axes: its text, its type and its NumPy index."""
        offsets, sizes, steps = [], [], []
        units = self.rng.sample(range(x.rank), self.rng.randint(2, x.rank - 1)) if thin else []
        for axis, extent in enumerate(x.shape):
            whole = axis not in units and (extent == 0 or self.chance(0.35))
            offsets.append(0 if whole else self.rng.randrange(extent))
            steps.append(1 if whole else self.rng.choice([1, 1, 2]))
            room = len(range(offsets[-1], extent, steps[-1]))
            sizes.append(room if whole else 1 if axis in units else self.rng.randint(1, room))
        dropped = [size == 1 and self.chance(0.5) for size in sizes]
        if thin:
            kept, gone = units[:2]
            dropped[kept], dropped[gone] = False, True
        index = tuple(
            first if gone else slice(first, first + size * step, step)
            for first, size, step, gone in zip(offsets, sizes, steps, dropped, strict=True)
        )
        # A type does not say which unit axis it lacks, so the sizes often stay static beside
        # offsets that are not.
        offsets = [self.index(first, x) if self.chance(0.5) else first for first in offsets]
        lists = [offsets, sizes, self.entries(steps, x)]
        if self.chance(0.5):
            lists[1] = [
                size if gone else self.entries([size], x)[0]
                for size, gone in zip(sizes, dropped, strict=True)
            ]
        extents = [
            "?" if isinstance(size, str) else size
            for size, gone in zip(lists[1], dropped, strict=True)
            if not gone
        ]
        return "".join(f"[{join(values)}]" for values in lists), spell(extents, self.dtype), index

    def slice(self, x, thin=False):
        if not x.rank or not x.data.size:
            return None
        lists, declared, index = self.window(x, thin)
        text = f"tensor.extract_slice {x.name}{lists} : {x.type} to !T"
        return self.define(text, x.data[index], declared)

    def cut_thin(self, x):
        """Reads or updates a slice with several unit axes, of which it drops some."""
        if x.rank < 3 or not x.data.size:
            x = self.fresh(self.rng.choices([2, 3, 4, 5], k=self.rng.randint(3, 4)))
        self.leaves.append(self.rng.choice([self.slice, self.insert])(x, thin=True))
        return self.leaves[-1]

    def reverse(self, x):
        if not x.rank or not x.data.size:
            return None
        steps = self.rng.choices([1, -1], k=x.rank)
        offsets = [(extent - 1) * (step < 0) for extent, step in zip(x.shape, steps, strict=True)]
        lists = [self.entries(values, x) for values in (offsets, x.shape, steps)]
        extents = ["?" if isinstance(size, str) else size for size in lists[1]]
        text = "".join(f"[{join(values)}]" for values in lists)
        return self.define(
            f"tensor.extract_slice {x.name}{text} : {x.type} to !T",
            x.data[tuple(slice(None, None, step) for step in steps)],
            spell(extents, self.dtype),
        )

    def einsum(self, x):
        extents, terms, operands = {}, [""], [x]

        def new_label(extent):
            extents[LETTERS[len(extents)]] = extent
            return LETTERS[len(extents) - 1]

        for extent in x.shape:
            twins = [label for label in terms[0] if extents[label] == extent]
            terms[0] += twins[0] if twins and self.chance(0.1) else new_label(extent)
        for label in extents:
            if extents[label] == 1 and self.chance(0.3):
                extents[label] = self.rng.choice(self.sizes)
        for _ in range(self.rng.choice([0, 1, 1, 1, 2, 3])):
            labels = self.rng.sample(list(extents), self.rng.randint(0, min(3, len(extents))))
            labels += [new_label(self.rng.choice(self.sizes)) for _ in range(self.chance(0.6))]
            if math.prod(max(extent, 1) for extent in extents.values()) > 100 * MAX_SIZE:
                return None
            self.rng.shuffle(labels)
            terms.append("".join(labels))
            operands.append(self.shaped([1 if self.chance(0.1) else extents[c] for c in labels]))
        output = "".join(label for label in extents if self.chance(0.65))
        output = "".join(self.rng.sample(output, len(output)))
        equation = ",".join(terms) + ("" if self.chance(0.15) else f"->{output}")
        # A label that no operand repeats can be an ellipsis.
        if "->" in equation and "a" in output and all(term.count("a") < 2 for term in terms):
            equation = equation.replace("a", self.rng.choice(["a", "a", "..."]))
        wide = {"f": float, "c": complex}.get(self.dtype.kind, self.dtype)
        data = np.asarray(np.einsum(equation, *(y.data.astype(wide) for y in operands)))
        if not self.is_exact(data):
            return None
        names, types = join(y.name for y in operands), join(y.type for y in operands)
        return self.ein_op(f'einsum "{equation}" {names} : ({types})', data.astype(self.dtype))

    def binary(self):
        return self.rng.choice(
            {
                "b": [("arith.ori", np.logical_or), ("arith.xori", np.logical_xor)],
                "i": [("arith.subi", np.subtract), ("arith.maxsi", np.maximum)],
                "f": [("arith.subf", np.subtract), ("arith.maximumf", np.maximum)],
            }.get(self.dtype.kind, [(None, None)])
        )

    def elementwise(self, x):
        op, function = self.binary()
        if not op:
            return None
        y = self.cast(self.shaped(x.shape), x.type)
        data = function(x.data, y.data)
        text = f"{op} {x.name}, {y.name} : !T"
        return self.define(text, data, x.type) if self.is_exact(data) else None

    def add_fault(self, x):
        """Adds an invalid op, whose result may be unused."""
        size, rank = x.data.size, x.rank
        faults = [
            ("reshape to", [size + 1], 1),
            ("reshape to", [-1, -1], 2),
            ("reshape to", [-1, 0], 2),
            ("reshape to", [-2, size], 2),
            ("unsqueeze axes", [rank + 1], rank + 1),
            ("unsqueeze axes", [0, -rank - 2], rank + 2),
            ("broadcast to", [-1, *x.shape], rank + 1),
        ]
        for axis, extent in enumerate(x.shape):
            if extent != 1:
                wider = [*x.shape[:axis], extent + 2, *x.shape[axis + 1 :]]
                faults += [("squeeze axes", [axis], rank - 1), ("broadcast to", wider, rank)]
                faults += [("einsum", axis, 0)]
        op, values, result_rank = self.rng.choice(faults)
        if op == "einsum":
            y = self.fresh([x.shape[values] + 2])
            text = f'einsum "{LETTERS[:rank]},{LETTERS[values]}->" {x.name}, {y.name}'
            self.ein_op(f"{text} : ({x.type}, {y.type})", np.zeros((), self.dtype))
        else:
            self.list_op(op, x, values, np.zeros([1] * result_rank, self.dtype))
        index = max(i for i, line in enumerate(self.lines) if "= ein." in line)
        vague = spell("?" * result_rank, self.dtype)
        self.lines[index:] = [f"{self.lines[index].rpartition(' -> ')[0]} -> {vague}"]
        self.faulty_line = index + 2
        if self.chance(0.5):
            self.results.append(Tensor(f"%{index}", vague, x.data))
