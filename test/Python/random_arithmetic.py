"""Steps of a random program that change the element type, or compute on extreme values."""

import ml_dtypes
import numpy as np
from program_text import ELEMENTS, Tensor, extents_in, join, spell

REALS = [name for name in ELEMENTS if not name.startswith("complex")]
EXTREMES = [0, -0.0, 1, -1, 0.5, -0.5, 2, 3, 1.0009, 70000, 1e-7, np.inf, -np.inf, np.nan]

# Every op here is rounded correctly, so NumPy gives the same bits.
ON_FLOATS = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.maximumf": lambda x, y: np.where(
        x == y, np.where(np.signbit(x), y, x), np.maximum(x, y)
    ),
    "arith.minimumf": lambda x, y: np.where(
        x == y, np.where(np.signbit(x), x, y), np.minimum(x, y)
    ),
}
# These give the same bits for signed and unsigned integers.
SIGNLESS = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
}
ON_INTEGERS = SIGNLESS | {
    "arith.minsi": np.minimum,
    "arith.maxui": lambda x, y: np.where(unsigned(x) > unsigned(y), x, y),
}


def unsigned(data):
    return data.view(f"u{data.itemsize}")


def retype(x, dtype):
    return spell(extents_in(x.type), np.dtype(dtype))


class ArithmeticSteps:
    def cast_elements(self, x, dtype, is_signed=True):
        """`x` as another real type. Its floats must be small whole numbers."""
        source, target, data = x.data.dtype, np.dtype(dtype), x.data
        if source == target:
            return x
        sign = "s" if is_signed and source.kind != "b" else "u"
        widens = source.itemsize < target.itemsize or source.kind == "b"
        if source.kind == "f":
            op = "fptosi" if target.kind != "f" else "extf" if widens else "truncf"
        else:
            op = f"{sign}itofp" if target.kind == "f" else f"ext{sign}i" if widens else "trunci"
            data = data if sign == "s" else unsigned(data)
            data = data & 1 if target.kind == "b" else data
        text = f"arith.{op} {x.name} : {x.type} to !T"
        return self.define(text, data.astype(target), retype(x, target))

    def convert(self, x):
        target, is_signed = np.dtype(self.rng.choice(REALS)), self.chance(0.7)
        if self.dtype.kind == "c":
            return None
        if self.dtype.kind == "f" and target.name in ("bool", "int8"):
            x = self.cast_elements(x, "int32")
        elif target.kind == "f" and self.dtype.kind == "i":
            x = self.cast_elements(x, "int8")
        return self.cast_elements(x, target, is_signed)

    def narrow_factor(self, shape, dtype, is_computed):
        """Bytes or halves that are given, or computed in the program."""
        data = self.numbers.integers(*((-128, 128) if dtype == "int8" else (-2, 3)), shape)
        if not is_computed:
            return self.operand(data.astype(dtype))
        if dtype == "float16" or self.chance(0.5):
            return self.cast_elements(self.operand(data.astype("float32")), dtype)
        x = self.operand(data.astype(dtype))
        y = self.cast(self.operand(np.full(shape, -128, dtype)), x.type)
        return self.define(f"arith.xori {x.name}, {y.name} : !T", x.data ^ y.data, x.type)

    def multiply_narrow(self, _):
        """A product of bytes or halves that is summed in 32 bits."""
        narrow, wide = self.rng.choice([("int8", "int32")] * 3 + [("float16", "float32")])
        # With many rows, a factor is computed block by block in the product's own kernel.
        sizes = {"m": self.rng.choice([1, 20, 700, 2000]), "n": self.rng.choice([1, 8, 20, 70])}
        sizes |= {"b": self.rng.choice([1, 2, 3]), "k": self.rng.choice([3, 4, 6, 16, 32, 64])}
        equation = self.rng.choice(["mk,kn->mn", "mk,nk->mn", "km,kn->nm", "bmk,bkn->bmn"])
        # As in a model, the left factor is mostly computed, and the right one mostly given.
        factors = [
            self.narrow_factor([sizes[label] for label in term], narrow, self.chance(computed))
            for term, computed in zip(equation.split("->")[0].split(","), [0.8, 0.2], strict=True)
        ]
        x, y = (self.cast_elements(factor, wide, self.chance(0.5)) for factor in factors)
        text = f'einsum "{equation}" {x.name}, {y.name} : ({x.type}, {y.type})'
        self.leaves.append(self.ein_op(text, np.einsum(equation, x.data, y.data)))
        return self.leaves[-1]

    def extreme_numbers(self, shape, dtype):
        values = EXTREMES
        if dtype.kind == "i":
            values = [0, 1, -1, 2, 100, np.iinfo(dtype).min, np.iinfo(dtype).max]
        drawn = () if self.chance(0.4) else shape
        with np.errstate(all="ignore"):
            return np.full(shape, self.numbers.choice(np.array(values).astype(dtype), drawn))

    def compute_extremes(self, x):
        """A few ops on scalars or tensors that may overflow, cancel, or meet a NaN."""
        dtype = np.dtype(self.rng.choice([name for name in REALS if name != "bool"]))
        is_scalar = self.chance(0.3)
        declared = ELEMENTS[dtype.name] if is_scalar else retype(x, dtype)

        def draw():
            data = self.extreme_numbers(() if is_scalar else x.shape, dtype)
            if is_scalar:
                return Tensor(self.scalar(data), declared, data)
            return self.cast(self.operand(data), declared)

        values, ops = [draw(), draw()], ON_FLOATS if dtype.kind == "f" else ON_INTEGERS
        in_bf16 = dtype == np.float32 and self.chance(0.5)
        inner = declared.replace("f32", "bf16") if in_bf16 else declared
        with np.errstate(all="ignore"):
            if in_bf16:
                values = [
                    self.define(
                        f"arith.truncf {y.name} : {declared} to !T",
                        y.data.astype(ml_dtypes.bfloat16),
                        inner,
                    )
                    for y in values
                ]
            for _ in range(self.rng.randint(1, 3)):
                op = self.rng.choice(list(ops))
                operands = self.rng.sample([values[-1], self.rng.choice(values)], 2)
                data = ops[op](*(y.data for y in operands))
                values.append(
                    self.define(f"{op} {join(y.name for y in operands)} : !T", data, inner)
                )
        result = values[-1]
        if in_bf16:
            text = f"arith.extf {result.name} : {inner} to !T"
            result = self.define(text, result.data.astype(dtype), declared)
        self.leaves.append(result)
