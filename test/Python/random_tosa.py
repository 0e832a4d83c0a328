"""Steps of a random program that use TOSA."""

import numpy as np
from program_text import ELEMENTS, join, spell

TYPES = ["bool", "int8", "int16", "int32", "float16", "float32"]
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
BINARY |= {"maximum": np.maximum, "minimum": np.minimum}
REDUCTIONS = {"reduce_sum": np.sum, "reduce_max": np.max, "reduce_min": np.min}


class TosaSteps:
    def tosa_op(self, op, operands, data, attributes=""):
        """Emits an op whose result is static. An operand is a tensor, or a list for a shape."""
        self.has_tosa = self.updates = True
        names, types = [], []
        for operand in operands:
            if isinstance(operand, list):
                types.append(f"!tosa.shape<{len(operand)}>")
                values = f"dense<{operand}> : tensor<{len(operand)}xindex>"
                names.append(
                    self.emit(f"tosa.const_shape {{values = {values}}} : () -> {types[-1]}")
                )
            else:
                names.append(operand.name)
                types.append(operand.type)
        text = f"tosa.{op} {join(names)} {{{attributes}}} : ({join(types)}) -> !T"
        return self.define(text, data, spell(data.shape, data.dtype))

    def tosa_constant(self, value, dtype):
        return self.dense(np.array([value], dtype), "tosa")

    def make_static(self, x):
        return self.cast(x, spell(x.shape, x.data.dtype))

    def tosa_operand(self, data):
        return self.make_static(self.operand(data, "tosa"))

    def tosa_cast(self, x, dtype):
        data = x.data
        if data.dtype.kind == "f" and np.dtype(dtype).kind == "i":
            limits = np.iinfo(dtype)
            data = np.rint(data.astype(float)).clip(limits.min, limits.max)
        return self.tosa_op("cast", [x], data.astype(dtype))

    def tosa_binary(self, x, draw):
        """An elementwise op, whose operands may broadcast, and may have dynamic extents."""
        op = self.rng.choice(list(BINARY))
        y = self.operand(draw([self.rng.choice([1, n]) for n in x.shape]), "tosa")
        operands = self.rng.sample([self.cast(x, self.type_of(x.data)), y], 2)
        data = BINARY[op](*(z.data for z in operands))
        return self.tosa_op(op, operands + [self.tosa_constant(0, "int8")] * (op == "mul"), data)

    def tosa_reduce(self, x, ops=tuple(REDUCTIONS)):
        op, axis = self.rng.choice(ops), self.rng.randrange(x.rank)
        data = REDUCTIONS[op](x.data, axis, keepdims=True).astype(x.data.dtype)
        return self.tosa_op(op, [x], data, f"axis = {axis} : i32")

    def tosa_argmax(self, x):
        axis = self.rng.randrange(x.rank)
        data = np.asarray(x.data.argmax(axis), np.int32)
        return self.tosa_op("argmax", [x], data, f"axis = {axis} : i32")

    def tosa_reshape(self, x, shape):
        return self.tosa_op("reshape", [x, list(shape)], x.data.reshape(shape))

    def tosa_pool(self, x):
        """The maximum of each pair of neighbours, with one column of padding before them."""
        x = self.tosa_reshape(x, [1, 1, x.shape[0], x.data.size // x.shape[0]])
        data = np.maximum(x.data, np.concatenate([x.data[:, :, :1], x.data[:, :, :-1]], 2))
        window = "kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>"
        return self.tosa_op("max_pool2d", [x], data, f"{window}, pad = array<i64: 0, 0, 1, 0>")

    def tosa_clamp(self, x):
        low, high = sorted(self.rng.choices([-2, 0, 1, 3], k=2))
        point, element = ".0" * (self.dtype.kind == "f"), ELEMENTS[self.dtype.name]
        bounds = f"min_val = {low}{point} : {element}, max_val = {high}{point} : {element}"
        return self.tosa_op("clamp", [x], x.data.clip(low, high), bounds)

    def tosa_select(self, x):
        y = self.tosa_operand(self.small_numbers(x.shape))
        mask = self.tosa_op("greater", [x, y], x.data > y.data)
        z = self.tosa_op("abs", [y], np.abs(y.data))
        return self.tosa_op("select", [mask, x, z], np.where(mask.data, x.data, z.data))

    def tosa_matmul(self, x):
        if self.dtype != np.float32:
            return x
        x = self.tosa_reshape(x, [1, x.data.size // x.shape[-1], x.shape[-1]])
        y = self.tosa_operand(self.small_numbers([1, x.shape[-1], self.rng.randint(1, 5)]))
        zero = self.tosa_constant(0, self.dtype)
        return self.tosa_op("matmul", [x, y, zero, zero], x.data @ y.data)

    def tosa_move(self, x):
        """An op that only moves elements."""
        axis, axes = self.rng.randrange(x.rank), self.rng.sample(range(x.rank), x.rank)
        op = self.rng.choice(["transpose", "reverse", "concat", "slice", "pad", "tile"])
        if op == "transpose":
            return self.tosa_op(
                op, [x], x.data.transpose(axes), f"perms = array<i32: {join(axes)}>"
            )
        if op == "reverse":
            return self.tosa_op(op, [x], np.flip(x.data, axis), f"axis = {axis} : i32")
        if op == "concat":
            y = self.tosa_operand(self.small_numbers(x.shape))
            data = np.concatenate([x.data, y.data], axis)
            return self.tosa_op(op, [x, y], data, f"axis = {axis} : i32")
        if op == "slice":
            starts = [self.rng.randrange(extent) for extent in x.shape]
            data = x.data[tuple(slice(start, start + 2) for start in starts)]
            return self.tosa_op(op, [x, starts, list(data.shape)], data)
        if op == "pad":
            widths = self.rng.choices([0, 0, 1], k=2 * x.rank)
            data = np.pad(x.data, np.reshape(widths, (-1, 2)), constant_values=1)
            return self.tosa_op(op, [x, widths, self.tosa_constant(1, self.dtype)], data)
        counts = [1 + (other == axis) for other in range(x.rank)]
        return self.tosa_op(op, [x, counts], np.tile(x.data, counts))

    def tosa(self, x):
        if not x.rank or not x.data.size or self.dtype.name not in TYPES:
            self.dtype = np.dtype(self.rng.choice(TYPES))
            x = self.tosa_operand(self.small_numbers(self.rng.choices([1, 2, 3, 5], k=2)))
        x = self.make_static(x)
        # TOSA leaves the overflow of integers undefined.
        if np.abs(x.data.astype(float)).max() > 100:
            return None
        if self.dtype.name not in ("int32", "float32") or self.chance(0.15):
            return self.tosa_cast(x, self.rng.choice([*TYPES, "int32", "float32"]))
        steps = [self.tosa_move] * 3 + [lambda x: self.tosa_binary(x, self.small_numbers)] * 2
        steps += [self.tosa_reduce, self.tosa_argmax, self.tosa_pool, self.tosa_clamp]
        result = self.rng.choice([*steps, self.tosa_select, self.tosa_matmul])(x)
        return result if self.is_exact(result.data) else None

    def tosa_extremes(self, _):
        """An op on infinities, NaNs and fractions."""
        self.dtype = np.dtype("float32")

        def draw(shape):
            return self.extreme_numbers(shape, self.dtype)

        x = self.tosa_operand(draw(self.rng.choices([1, 2, 3], k=2)))
        steps = [lambda x: self.tosa_binary(x, draw), self.tosa_pool]
        steps += [lambda x: self.tosa_reduce(x, ["reduce_max", "reduce_min"])]
        if not np.isnan(x.data).any():
            steps += [self.tosa_argmax, lambda x: self.tosa_cast(x, self.rng.choice(TYPES))]
        with np.errstate(all="ignore"):
            self.leaves.append(self.rng.choice(steps)(x))
