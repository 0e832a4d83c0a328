"""Steps of a random program that use upstream's `tensor` and `linalg` ops."""

import numpy as np
from program_text import ELEMENTS, extents_in, join, spell


class UpstreamSteps:
    def pad(self, x):
        if not x.rank or self.dtype.kind == "c":
            return None
        self.updates = True
        low, high = (self.rng.choices([0, 0, 1, 2], k=x.rank) for _ in range(2))
        element = ELEMENTS[self.dtype.name]
        one = self.scalar(self.dtype.type(1))
        indices = join(f"%i{axis}: index" for axis in range(x.rank))
        data = np.pad(x.data, list(zip(low, high, strict=True)), constant_values=1)
        declared = extents_in(x.type)
        extents = [
            "?" if old == "?" else new for old, new in zip(declared, data.shape, strict=True)
        ]
        text = (
            f"tensor.pad {x.name} low[{join(low)}] high[{join(high)}] "
            f"{{ ^bb0({indices}): tensor.yield {one} : {element} }} : {x.type} to !T"
        )
        return self.define(text, data, spell(extents, self.dtype))

    def structured(self, x):
        """A named linalg op that adds to a tensor of the program."""
        if x.rank not in (2, 3) or self.dtype in (bool, np.float16):
            return None
        *batch, rows, inner = x.shape
        columns = self.rng.choice(self.sizes)
        y, total = self.shaped([*batch, inner, columns]), self.shaped([*batch, rows, columns])
        data = total.data + x.data @ y.data
        if not self.is_exact(data):
            return None
        self.updates = True
        text = (
            f"linalg.{'batch_' * len(batch)}matmul ins({x.name}, {y.name} : {x.type}, {y.type}) "
            f"outs({total.name} : !T) -> !T"
        )
        return self.define(text, data, total.type)

    def insert(self, x, thin=False):
        if not x.rank or not x.data.size:
            return None
        self.updates = True
        lists, declared, index = self.window(x, thin)
        part, data = self.cast(self.shaped(x.data[index].shape), declared), x.data.copy()
        data[index] = part.data
        text = f"tensor.insert_slice {part.name} into {x.name}{lists} : {declared} into !T"
        return self.define(text, data, x.type)

    def concat(self, x):
        if not x.rank:
            return None
        axis, shape = self.rng.randrange(x.rank), list(x.shape)
        shape[axis] = self.rng.choice(self.sizes)
        y = self.shaped(shape)
        self.updates = True
        text = f"tensor.concat dim({axis}) {x.name}, {y.name} : ({x.type}, {y.type}) -> !T"
        return self.define(text, np.concatenate([x.data, y.data], axis))

    def collapse(self, x):
        if not x.rank:
            return None
        text = f"tensor.collapse_shape {x.name} [[{join(range(x.rank))}]] : {x.type} into !T"
        declared = spell(["?" if "?" in x.type else x.data.size], self.dtype)
        return self.define(text, x.data.ravel(), declared)

    def expand(self, x):
        if not x.rank:
            return None
        *kept, last = x.shape
        parts = [part for part in (1, 2, 3) if last % part == 0]
        inner = self.rng.choice(parts)
        declared = extents_in(x.type)
        sizes = [*kept, last // inner]
        entries = [
            self.index(n, x) if d == "?" else n for d, n in zip(declared, sizes, strict=True)
        ]
        groups = [[axis] for axis in range(len(kept))] + [[x.rank - 1, x.rank]]
        text = (
            f"tensor.expand_shape {x.name} {groups} output_shape [{join([*entries, inner])}] "
            f": {x.type} into !T"
        )
        extents = ["?" if isinstance(entry, str) else entry for entry in [*entries, inner]]
        return self.define(text, x.data.reshape([*sizes, inner]), spell(extents, self.dtype))

    def move_element(self, x):
        if not x.data.size:
            return None
        self.updates = True
        source, target = ([self.rng.randrange(n) for n in x.shape] for _ in range(2))
        read, written = (join(self.index(i, x) for i in index) for index in (source, target))
        element, data = self.emit(f"tensor.extract {x.name}[{read}] : {x.type}"), x.data.copy()
        data[tuple(target)] = data[tuple(source)]
        return self.define(f"tensor.insert {element} into {x.name}[{written}] : !T", data, x.type)

    def reduce(self, x):
        op, function = self.binary()
        if not x.rank or not op or "sub" in op:
            return None
        self.updates = True
        axis, element = self.rng.randrange(x.rank), ELEMENTS[self.dtype.name]
        declared = extents_in(x.type)
        start = self.shaped(x.shape[:axis] + x.shape[axis + 1 :])
        start = self.cast(start, spell(declared[:axis] + declared[axis + 1 :], self.dtype))
        data = function.reduce(
            np.concatenate([np.expand_dims(start.data, axis), x.data], axis), axis
        )
        text = (
            f"linalg.reduce ins({x.name} : {x.type}) outs({start.name} : !T) dimensions = [{axis}] "
            f"(%x: {element}, %y: {element}) {{ %z = {op} %x, %y : {element} "
            f"linalg.yield %z : {element} }}"
        )
        return self.define(text, data, start.type)

    def overwrite(self):
        """A body that yields `%x`, though it may read `%y` in a way that can fold away."""
        element = ELEMENTS[self.dtype.name]
        if self.chance(0.5):
            return f"linalg.yield %x : {element}"
        return (
            f"%z = arith.select {self.scalar(True)}, %x, %y : {element} linalg.yield %z : {element}"
        )

    def set_diagonal(self, x):
        """A `linalg.generic` that writes only the first row or the diagonal of each matrix."""
        if x.rank < 2 or not x.data.size:
            return None
        self.updates = True
        *batch, rows, count = x.shape
        data, element = x.data.copy(), ELEMENTS[self.dtype.name]
        y, row = self.shaped([*batch, count]), "i" if rows == count else "0"
        data[..., range(count) if row == "i" else 0, range(count)] = y.data
        loops = [f"d{axis}" for axis in range(len(batch))]
        maps = (
            f"affine_map<({join([*loops, 'i'])}) -> ({join([*loops, *indices])})>"
            for indices in (["i"], [row, "i"])
        )
        kinds = join(['"parallel"'] * y.rank)
        text = (
            f"linalg.generic {{indexing_maps = [{join(maps)}], iterator_types = [{kinds}]}} "
            f"ins({y.name} : {y.type}) outs({x.name} : !T) "
            f"{{ ^bb0(%x: {element}, %y: {element}): {self.overwrite()} }} -> !T"
        )
        return self.define(text, data, x.type)

    def take_last(self, x):
        """A reduction that keeps its last term, or `x` if it has none."""
        self.updates = True
        y, element = self.shaped([self.rng.randint(0, 2), *x.shape]), ELEMENTS[self.dtype.name]
        y = self.cast(y, spell(["?", *extents_in(x.type)], self.dtype))
        text = (
            f"linalg.reduce ins({y.name} : {y.type}) outs({x.name} : !T) dimensions = [0] "
            f"(%x: {element}, %y: {element}) {{ {self.overwrite()} }}"
        )
        return self.define(text, y.data[-1] if len(y.data) else x.data, x.type)

    def map_into(self, x):
        """A `linalg.map` that reads its destination."""
        op, function = self.binary()
        if not op:
            return None
        y, element = self.cast(self.shaped(x.shape), x.type), ELEMENTS[self.dtype.name]
        data = function(y.data, x.data)
        if not self.is_exact(data):
            return None
        self.updates = True
        text = (
            f"linalg.map ins({y.name} : !T) outs({x.name} : !T) (%x: {element}, %y: {element}) "
            f"{{ %z = {op} %x, %y : {element} linalg.yield %z : {element} }}"
        )
        return self.define(text, data, x.type)

    def remap(self, x):
        """A `linalg.generic` that reads the last axis through an affine map."""
        if not x.rank or not x.data.size:
            return None
        self.updates = True
        *kept, last = x.shape
        index, picked = self.rng.choice(
            [
                (f"{last - 1} - i", np.arange(last)[::-1]),
                ("i * 2", np.arange(0, last, 2)),
                ("i floordiv 2", np.arange(2 * last) // 2),
                (f"(i + 1) mod {last}", np.arange(1, last + 3) % last),
            ]
        )
        x, out = self.loosen(x), self.loosen(self.shaped([*kept, len(picked)]))
        loops, element = [f"d{axis}" for axis in range(len(kept))], ELEMENTS[self.dtype.name]
        maps = (
            f"affine_map<({join([*loops, 'i'])}) -> ({join([*loops, i])})>" for i in (index, "i")
        )
        kinds = join(['"parallel"'] * x.rank)
        text = (
            f"linalg.generic {{indexing_maps = [{join(maps)}], iterator_types = [{kinds}]}} "
            f"ins({x.name} : !T) outs({out.name} : !T) {{ ^bb0(%x: {element}, %y: {element}): "
            f"linalg.yield %x : {element} }} -> !T"
        )
        return self.define(text, x.data[..., picked], x.type)
