"""Builds a program's MLIR text beside the values that NumPy gives it."""

import re
from dataclasses import dataclass

import numpy as np

ELEMENTS = {
    "bool": "i1",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "int64": "i64",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


@dataclass(eq=False)
class Tensor:
    name: str
    type: str
    data: np.ndarray

    @property
    def shape(self):
        return self.data.shape

    @property
    def rank(self):
        return self.data.ndim


def spell(extents, dtype):
    return f"tensor<{''.join(f'{extent}x' for extent in extents)}{ELEMENTS[dtype.name]}>"


def join(items):
    return ", ".join(map(str, items))


def spell_dense(data):
    """The attribute that holds an array."""
    if not data.size:
        return "dense<>"
    if data.dtype == bool:
        return f"dense<{str(data.tolist()).lower()}>"
    return f'dense<"0x{data.tobytes().hex()}">'


def extents_in(declared):
    """The extents of a ranked type, with "?" for a dynamic one."""
    return re.findall(r"(\?|\d+)x", declared)


class ProgramText:
    """One function, with an op on each line from the second on."""

    def __init__(self, rng, dynamic, constants=0):
        self.rng = rng
        # The probabilities that an extent is dynamic, and that an operand is a constant.
        self.dynamic = dynamic
        self.constants = constants
        self.arguments = []
        self.lines = []
        self.callees = []

    def chance(self, probability):
        return self.rng.random() < probability

    def extents_of(self, shape):
        return ["?" if self.chance(self.dynamic) else extent for extent in shape]

    def type_of(self, data):
        return spell(self.extents_of(data.shape), data.dtype)

    def argument(self, data, declared=None):
        data = np.asarray(data)
        self.arguments.append(
            Tensor(f"%a{len(self.arguments)}", declared or self.type_of(data), data)
        )
        return self.arguments[-1]

    def dense(self, data, dialect="arith"):
        text = f"arith.constant {spell_dense(data)} : !T"
        if dialect == "tosa":
            text = f'"tosa.const"() {{values = {spell_dense(data)} : !T}} : () -> !T'
        return self.define(text, data, spell(data.shape, data.dtype))

    def operand(self, data, dialect="arith"):
        """A tensor that is now an argument, and now a constant."""
        data = np.asarray(data)
        if not self.chance(self.constants):
            return self.argument(data)
        constant = self.dense(data, dialect)
        return self.cast(constant, self.type_of(data)) if self.chance(0.5) else constant

    def scalar(self, value):
        """The name of a NumPy scalar or a bool, which is now an argument and now a constant."""
        value = np.asarray(value)
        element = ELEMENTS[value.dtype.name]
        if not self.chance(self.constants):
            return self.argument(value, element).name
        if value.dtype == bool:
            return self.emit(f"arith.constant {str(value).lower()}")
        return self.emit(f"arith.constant {value.view(f'u{value.itemsize}'):#x} : {element}")

    def emit(self, text):
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def define(self, text, data, declared=None):
        """Emits an op whose text has `!T` for the type of its result."""
        data = np.asarray(data)
        declared = declared or self.type_of(data)
        return Tensor(self.emit(text.replace("!T", declared)), declared, data)

    def cast(self, x, declared):
        if x.type == declared:
            return x
        return self.define(f"tensor.cast {x.name} : {x.type} to !T", x.data, declared)

    def constant(self, value):
        return self.emit(f"arith.constant {value} : index")

    def dim(self, x, axis):
        return self.emit(f"tensor.dim {x.name}, {self.constant(axis)} : {x.type}")

    def index(self, value, x=None):
        """An index with this value: computed from the extents of `x`, or given to the run."""
        if 0 <= value < 128 and self.chance(0.03):
            # The cast to a byte drops the high bits.
            op = self.rng.choice(["arith.index_cast", "arith.index_castui"])
            byte = self.emit(f"{op} {self.index(value + 256)} : index to i8")
            return self.emit(f"{op} {byte} : i8 to index")
        shape = x.shape if x else ()
        ways = [
            ("muli", i, j)
            for i in range(len(shape))
            for j in range(i)
            if shape[i] * shape[j] == value
        ]
        ways += [("dim", i, 0) for i, extent in enumerate(shape) if extent == value] * 3
        ways += [
            ("divsi", i, extent // value)
            for i, extent in enumerate(shape)
            if extent > value > 0 and extent % value == 0
        ]
        if not ways or self.chance(0.1):
            if self.chance(0.5 + self.constants / 2):
                return self.constant(value)
            return self.argument(np.int64(value), "index").name
        way, axis, other = self.rng.choice(ways)
        if way == "dim":
            return self.dim(x, axis)
        rhs = self.dim(x, other) if way == "muli" else self.constant(other)
        return self.emit(f"arith.{way} {self.dim(x, axis)}, {rhs} : index")

    def entries(self, values, x=None):
        """The entries of a list, some of them SSA values."""
        return [self.index(value, x) if self.chance(self.dynamic) else value for value in values]

    def list_op(self, op, x, values, data):
        """An op such as `reshape to`, with its integers in any of their forms."""
        mnemonic, keyword = op.split()
        operand, types = None, x.type
        if self.chance(self.dynamic / 4):
            given = np.array(values, self.rng.choice([np.int32, np.int64]))
            operand = self.argument(given, spell(given.shape, given.dtype))
        elif values and self.chance(0.15):
            casts = [f"arith.index_cast {self.index(value, x)} : index to i64" for value in values]
            operand = self.define(
                f"tensor.from_elements {join(map(self.emit, casts))} : !T",
                values,
                f"tensor<{len(values)}xi64>",
            )
        if operand:
            written, types = operand.name, f"{x.type}, {operand.type}"
        elif keyword == "axes" and self.chance(0.8):
            written = f"[{join(values)}]"
        else:
            written = f"[{join(self.entries(values, x))}]"
        return self.ein_op(f"{mnemonic} {x.name} {keyword} {written} : ({types})", data)

    def ein_op(self, text, data):
        if not self.chance(0.05):
            return self.define(f"ein.{text} -> !T", data)
        unranked = self.define(f"ein.{text} -> !T", data, spell("*", data.dtype))
        return self.cast(unranked, self.type_of(data))

    def finish(self, results):
        arguments = join(f"{x.name}: {x.type}" for x in self.arguments)
        types = join(x.type for x in results)
        body = [*self.lines, f"return {join(x.name for x in results)} : {types}"]
        lines = [f"func.func @main({arguments}) -> ({types}) {{", *body, "}", *self.callees]
        return "\n".join(lines) + "\n"
