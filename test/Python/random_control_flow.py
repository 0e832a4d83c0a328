"""Steps of a random program that branch, loop or call."""

from program_text import join, spell


class ControlFlowSteps:
    def swap_text(self, x):
        """An op that exchanges two axes of one extent, if there are such, and its permutation."""
        axes = list(range(x.rank))
        pairs = [(i, j) for i in axes for j in range(i) if x.shape[i] == x.shape[j]]
        if pairs:
            i, j = self.rng.choice(pairs)
            axes[i], axes[j] = j, i
        return f"ein.transpose %x axes [{join(axes)}] : (!T) -> !T", axes

    def branch(self, x):
        self.updates = True
        y, flag = self.cast(self.shaped(x.shape), x.type), self.chance(0.5)
        swap, axes = self.swap_text(x)
        text = (
            f"scf.if {self.scalar(flag)} -> !T {{ %t = {swap.replace('%x', x.name)} "
            f"scf.yield %t : !T }} else {{ scf.yield {y.name} : !T }}"
        )
        return self.define(text, x.data.transpose(axes) if flag else y.data, x.type)

    def loop(self, x):
        op, function = self.binary()
        if not op or not self.is_exact(x.data * 8.0):
            return None
        self.updates = True
        count, data = self.rng.randint(0, 3), x.data
        swap, axes = self.swap_text(x)
        # Half of the loops compute an operand that does not depend on them.
        name, operand, invariant = x.name, x.data, ""
        if self.chance(0.5) and self.is_exact(8.0 * x.data * x.data):
            name, operand = "%w", x.data * x.data
            invariant = f'%w = ein.einsum "...,..." {x.name}, {x.name} : (!T, !T) -> !T '
        for _ in range(count):
            data = function(data.transpose(axes), operand)
        text = (
            f"scf.for %i = {self.constant(0)} to {self.index(count)} step {self.constant(1)} "
            f"iter_args(%x = {x.name}) -> !T {{ {invariant}%t = {swap} %y = {op} %t, {name} : !T "
            "scf.yield %y : !T }"
        )
        return self.define(text, data, x.type)

    def call(self, x):
        name, result = f"@callee{len(self.callees)}", self.type_of(x.data.T)
        self.callees.append(
            f"func.func private {name}(%x: {x.type}) -> {result} {{ %t = ein.transpose %x axes "
            f"[{join(range(x.rank)[::-1])}] : ({x.type}) -> {result} return %t : {result} }}"
        )
        return self.define(f"func.call {name}({x.name}) : ({x.type}) -> !T", x.data.T, result)

    def loosen(self, x):
        return self.cast(x, spell("?" * x.rank, self.dtype))

    def choose(self, x):
        """One of two tensors of any shapes."""
        self.updates = True
        earlier = [y for y in self.tensors if y.rank == x.rank and y.data.dtype == self.dtype]
        fresh = [self.rng.choice(self.sizes) if axis < 2 else 1 for axis in range(x.rank)]
        y = self.rng.choice(earlier) if self.chance(0.5) else self.shaped(fresh)
        x, y, flag = self.loosen(x), self.loosen(y), self.chance(0.5)
        first, second = (f"{{ scf.yield {z.name} : !T }}" for z in (x, y))
        form = self.rng.choice(["if", "if", "select", "switch"])
        if form == "switch":
            text = f"scf.index_switch {self.index(int(flag))} -> !T case 1 {first} default {second}"
        elif form == "if":
            text = f"scf.if {self.scalar(flag)} -> !T {first} else {second}"
        else:
            text = f"arith.select {self.scalar(flag)}, {x.name}, {y.name} : !T"
        return self.define(text, (x if flag else y).data, x.type)

    def turn(self, x):
        """A loop that carries a tensor whose shape changes, and swaps it with another."""
        self.updates = True
        x, y = self.loosen(x), self.loosen(self.shaped(x.shape))
        count, axes = self.rng.randint(0, 3), self.rng.sample(range(x.rank), x.rank)
        first, second = x.data, y.data
        for _ in range(count):
            first, second = second, first.transpose(axes)
        zero, one, end = self.constant(0), self.constant(1), self.index(count)
        step = f"%t = ein.transpose %x axes [{join(axes)}] : (!T) -> !T"
        if self.chance(0.5):
            loop = (
                f"%r:2 = scf.for %i = {zero} to {end} step {one} iter_args(%x = {x.name}, "
                f"%y = {y.name}) -> (!T, !T) {{ {step} scf.yield %y, %t : !T, !T }}"
            )
        else:
            loop = (
                f"%r:3 = scf.while (%x = {x.name}, %y = {y.name}, %i = {zero}) : (!T, !T, index) "
                f"-> (!T, !T, index) {{ %more = arith.cmpi slt, %i, {end} : index "
                "scf.condition(%more) %x, %y, %i : !T, !T, index } do { "
                f"^bb0(%x: !T, %y: !T, %i: index): {step} %j = arith.addi %i, {one} : index "
                "scf.yield %y, %t, %j : !T, !T, index }"
            )
        text = f"scf.execute_region -> !T {{ {loop} scf.yield %r#0 : !T }}"
        return self.define(text, first, x.type)

    def scatter(self, x):
        """A parallel loop that puts rows of another tensor over the first ones of `x`."""
        if not x.rank or not x.data.size:
            return None
        self.updates = True
        rows = self.rng.randint(0, x.shape[0])
        y, data = self.shaped([rows, *x.shape[1:]]), x.data.copy()
        data[:rows] = y.data
        sizes = [1, *self.entries(x.shape[1:], x)]
        row = spell(["?" if isinstance(size, str) else size for size in sizes], self.dtype)
        lists = "".join(
            f"[{join(values)}]" for values in (["%i"] + [0] * (x.rank - 1), sizes, [1] * x.rank)
        )
        text = (
            f"scf.forall (%i) in ({self.index(rows, y)}) shared_outs(%out = {x.name}) -> !T {{ "
            f"%row = tensor.extract_slice {y.name}{lists} : {y.type} to {row} "
            f"scf.forall.in_parallel {{ tensor.parallel_insert_slice %row into %out{lists} "
            f": {row} into !T }} }}"
        )
        return self.define(text, data, x.type)
