"""Builds a random ONNX graph node by node, while ONNX Runtime computes each node's results.

Two engines round differently, so each value carries a bound on how far they may be apart. It is
measured by running the node again on disturbed inputs. A node is drawn anew if that changes an
integer or moves a float far, as near a jump of Floor or a tie of ArgMax. So every graph has results
that can be compared tightly, whatever its operators.
"""

import random
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_models import start_session
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

FLOATS = ["f4"] * 6 + ["f2", "f8"]
INTEGERS = ["i4", "i8", "i4", "i8", "i1", "u1", "i2"]
NUMBERS = FLOATS + INTEGERS
ELEMENTS = [*NUMBERS, "?", "?"]
EXTENTS = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 17, 32, 35, 64]
LARGE_EXTENTS = [48, 100, 128, 131, 256, 300]
MAX_RANK, MAX_ELEMENTS, MAX_MAGNITUDE = 5, 200_000, 2**24

# By the bytes of a float: the relative error that one node may add, and the largest relative error
# at which a result is still worth comparing.
ROUNDING = {2: 1e-3, 4: 4e-6, 8: 1e-7}
MAX_ERROR = {2: 4e-2, 4: 1e-3, 8: 1e-3}
# These give the same bits in every engine.
EXACT = """Abs Cast CastLike Ceil Clip Concat Constant ConstantOfShape DepthToSpace
    DynamicQuantizeLinear Expand Flatten Floor Gather GatherElements GatherND Identity Max MaxPool
    Min Mod Neg Pad ReduceMax ReduceMin Relu Reshape Round Sign Slice SpaceToDepth Split Squeeze
    Tile Transpose Trilu Unsqueeze Where"""
# These do so too if their inputs have few significant bits, since nothing is rounded.
POLYNOMIAL = """Add Conv ConvTranspose CumSum DequantizeLinear Gemm MatMul Mul PRelu Range
    ReduceSum ScatterElements ScatterND Sub Sum"""
REFUSALS = (
    runtime.Fail,
    runtime.InvalidArgument,
    runtime.InvalidGraph,
    runtime.NotImplemented,
    runtime.RuntimeException,
)


class Redraw(Exception):
    """The oracle has no trustworthy result for a node. Einc has no say in that."""


def need(condition):
    if not condition:
        raise Redraw


@dataclass(eq=False)
class Value:
    name: str
    data: np.ndarray
    # How far another engine's elements may be from `data`.
    error: float = 0
    # Whether the value sets a shape or a mode, so that it must not be disturbed.
    is_setting: bool = False

    @property
    def shape(self):
        return list(self.data.shape)

    @property
    def rank(self):
        return self.data.ndim

    @property
    def dtype(self):
        return self.data.dtype


def magnitude(array):
    return float(np.abs(array[np.isfinite(array)].astype("f8")).max(initial=0))


def has_few_bits(value):
    data = value.data.astype("f8")
    is_small = magnitude(data) <= 256 and not value.error
    return value.dtype != "f2" and is_small and np.array_equal(data * 8, np.round(data * 8))


def declare(name, array, shape):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)


def list_opsets(opset):
    versions = {"": opset, "local": 1, "com.microsoft": 1}
    return [helper.make_opsetid(*entry) for entry in versions.items()]


def make_model(graph, opset, functions=()):
    opsets = list_opsets(opset)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10, functions=functions)


def make_oracle(node, arrays, opset):
    """A function that runs a node in ONNX Runtime, on arrays like the given ones."""
    node = onnx.NodeProto.FromString(node.SerializeToString())
    node.input[:] = [f"x{index}" * (x is not None) for index, x in enumerate(arrays)]

    def feed(given):
        return {name: x for name, x in zip(node.input, given, strict=True) if name}

    inputs = [declare(name, x, x.shape) for name, x in feed(arrays).items()]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
    session = start_session(make_model(helper.make_graph([node], "node", inputs, outputs), opset))
    return lambda *given: session.run(None, feed(given))


class Graph:
    def __init__(self, seed, opset):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.opset, self.count = opset, 0
        self.symbolic_share = self.choose([0, 0.3, 0.7, 1])
        # Only a large tensor is cut into blocks, and shared among threads.
        self.is_large = self.chance(0.2)
        # ONNX leaves open what many operators make of NaN, so only some steps may see one.
        self.allows_nan = False
        self.allows_inputs = True
        self.nodes, self.functions, self.initializers, self.inputs = [], [], [], []
        # The arrays of the inputs, and the results of nodes that later ones may use.
        self.arguments, self.values = [], []

    def choose(self, options):
        return self.random.choice(list(options))

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def between(self, least, greatest):
        need(least <= greatest)
        return self.random.randint(least, greatest)

    def maybe(self, value, probability=0.5):
        return value if self.chance(probability) else None

    def new_name(self):
        self.count += 1
        return f"v{self.count}"

    def attempt(self, step):
        """Runs a step, and takes back all that it added if it must be drawn anew."""
        lists = [self.nodes, self.functions, self.initializers, self.inputs, self.arguments]
        lengths = [(items, len(items)) for items in [*lists, self.values]]
        try:
            step(self)
        except (Redraw, *REFUSALS):
            for items, length in lengths:
                del items[length:]
            return False
        return True

    # Operands

    def draw_extent(self):
        return self.choose(LARGE_EXTENTS if self.is_large and self.chance() else EXTENTS)

    def draw_shape(self, rank, limit=None):
        while True:
            shape = [self.draw_extent() for _ in range(rank)]
            if np.prod(shape) <= (limit or (60_000 if self.is_large else 600)):
                return shape

    def draw(self, shape, dtype):
        """Floats are mostly quarters, whose sums and products are exact, and which often tie."""
        dtype = np.dtype(dtype)
        need(np.prod(shape) <= MAX_ELEMENTS)
        if dtype.kind == "f" and self.chance(0.25):
            return np.asarray(self.numbers.standard_normal(shape), dtype)
        least, end = (0, 2) if dtype == "?" else (0, 256) if dtype.itemsize == 1 else (-9, 10)
        data = self.numbers.integers(least, end, shape)
        return np.asarray(data / 4 if dtype.kind == "f" else data).astype(dtype)

    def operand(self, data, input_share=0.5, is_setting=False, is_batch=False):
        """An input, an initializer or a Constant node. A setting's extents are static, and those of
        a batch are symbolic except for the last."""
        value = Value(self.new_name(), np.asarray(data), is_setting=is_setting)
        if self.chance(input_share) and self.allows_inputs:
            shape = value.shape
            for axis, extent in enumerate(shape):
                if axis < value.rank - 1 if is_batch else self.chance(self.symbolic_share):
                    name = self.choose([None, f"n{extent}", f"n{extent}"])
                    shape[axis] = extent if is_setting else name
            self.inputs.append(declare(value.name, value.data, shape))
            self.arguments.append(value.data)
        elif self.chance(0.15) and self.opset >= 9:
            tensor = numpy_helper.from_array(value.data)
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.initializers.append(numpy_helper.from_array(value.data, value.name))
        return value

    def setting(self, data, dtype="i8"):
        return self.operand(np.asarray(data, dtype), 0.25, is_setting=True)

    def fresh(self, shape, dtype, input_share=0.5):
        return self.operand(self.draw(shape, dtype), input_share)

    def usable_values(self):
        return [x for x in self.values if self.allows_nan or not np.isnan(x.data).any()]

    def pick(self, dtypes=ELEMENTS, ranks=(0, 1, 2, 3, 4), shape=None):
        """A step's main operand: mostly a recent result, which is cast and reshaped to fit."""
        usable = self.usable_values()
        if not usable or self.chance(0.1):
            shape = shape or self.draw_shape(self.choose(ranks))
            return self.fresh(shape, self.choose(dtypes), 0.85)
        x = usable[-1] if self.chance(0.7) else self.choose(usable)
        if x.dtype not in dtypes:
            x = self.cast(x, self.choose(dtypes))
        if x.rank not in ranks:
            shape = [1] * self.choose(ranks)
            need(x.data.size > 0 and (shape or x.data.size == 1))
            for factor in prime_factors(x.data.size):
                shape[self.between(0, len(shape) - 1)] *= factor
            x = self.add("Reshape", x, shape=shape)
        return x

    def partner(self, shape, dtype, input_share=0.5):
        """A further operand: an earlier result of this shape and type, or a new one."""
        fitting = [x for x in self.usable_values() if (x.shape, x.dtype) == (list(shape), dtype)]
        if fitting and self.chance():
            return self.choose(fitting)
        return self.fresh(shape, dtype, input_share)

    def cast(self, x, dtype):
        dtype = np.dtype(dtype)
        # ONNX does not define the cast of a float that is out of range.
        if x.dtype.kind == "f" and dtype.kind in "iu":
            limits = np.iinfo(dtype)
            need(np.all((limits.min <= x.data.astype("f8")) & (x.data.astype("f8") <= limits.max)))
        # What rounds to nearly 0 in one engine may be exactly 0 in another.
        if dtype.kind == "b" and x.error:
            need(np.all(np.abs(x.data) > x.error))
        if self.opset >= 15 and self.chance(0.2):
            return self.add("CastLike", x, self.fresh([2], dtype))
        return self.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))

    # Nodes

    def add(self, operator, *inputs, outputs=1, oracle=None, exact=False, **options):
        """Adds a node, and gives its results. An option becomes an attribute or an input, as the
        opset has it, and is left out if it is None or if the opset lacks it. `oracle` wraps ONNX
        Runtime where that lacks a form of the operator."""
        need(onnx.defs.has(operator, self.opset))
        schema = onnx.defs.get_schema(operator, self.opset)
        inputs, attributes = list(inputs), {}
        formal = [parameter.name for parameter in schema.inputs]
        for name, option in options.items():
            if option is not None and name in formal:
                inputs += [None] * (formal.index(name) + 1 - len(inputs))
                is_ready = isinstance(option, Value)
                inputs[formal.index(name)] = option if is_ready else self.setting(option)
            elif option is not None and name in schema.attributes:
                attributes[name] = option
        while inputs and inputs[-1] is None:
            inputs.pop()
        return self.add_node(operator, inputs, attributes, outputs, oracle, exact)

    def add_node(self, operator, inputs, attributes, outputs=1, oracle=None, exact=False):
        """Adds a node as it is given. Its attributes may name a `domain`."""
        names = [self.new_name() for _ in range(outputs)]
        node = helper.make_node(
            operator, [x.name if x else "" for x in inputs], names, **attributes
        )

        def run_node(*arrays):
            return make_oracle(node, arrays, self.opset)(*arrays)

        arrays = [x and x.data for x in inputs]
        run = (
            (lambda *given: oracle(run_node, *given))
            if oracle
            else make_oracle(node, arrays, self.opset)
        )
        results = [Value(*pair) for pair in zip(names, map(np.asarray, run(*arrays)), strict=True)]
        is_exact = exact or operator in EXACT.split()
        if operator in POLYNOMIAL.split():
            is_exact = all(has_few_bits(x) for x in inputs if x)
        # Winograd's transform rounds such sums too.
        if operator == "Conv" and inputs[1].shape[2:] == [3, 3] and min(inputs[1].shape[:2]) >= 8:
            is_exact = False
        self.bound_errors(run, inputs, results, is_exact)
        self.nodes.append(node)
        self.values += results[::-1]
        return results[0] if outputs == 1 else results

    def bound_errors(self, run, inputs, results, is_exact):
        for y in results:
            need(y.rank <= MAX_RANK and y.data.size <= MAX_ELEMENTS)
            need(not np.isinf(y.data).any())
            need(y.dtype.kind == "u" or magnitude(y.data) <= MAX_MAGNITUDE)
            need(self.allows_nan or not np.isnan(y.data).any())
        floats = [y for y in results if y.dtype.kind == "f"]
        rounds = bool(floats) and not is_exact

        def draw_noise(x):
            if not x or x.dtype.kind != "f" or x.is_setting:
                return 0
            own = ROUNDING[x.dtype.itemsize] * np.abs(np.nan_to_num(x.data, neginf=0)) * rounds
            return (x.error + own) * self.numbers.uniform(1, 2, x.shape) * self.signs(x.shape)

        # Each disturbance is also tried with the opposite sign, so that a tie always shows.
        for _ in range(3 if rounds or any(x and x.error for x in inputs) else 0):
            noises = [draw_noise(x) for x in inputs]
            for sign in (1, -1):
                disturbed = [
                    x and (np.asarray(x.data + sign * noise, x.dtype) if np.any(noise) else x.data)
                    for x, noise in zip(inputs, noises, strict=True)
                ]
                for y, other in zip(results, run(*disturbed), strict=True):
                    need(np.array_equal(np.isfinite(y.data), np.isfinite(other)))
                    need(y in floats or np.array_equal(y.data, other))
                    y.error = max(y.error, magnitude(other.astype("f8") - y.data))
        for y in floats:
            size, width = max(magnitude(y.data), 0.25), y.dtype.itemsize
            # An engine may keep more digits than a narrowing cast leaves.
            narrows = any(x and x.error and x.dtype.itemsize > width for x in inputs)
            y.error += ROUNDING[width] * size * (rounds or narrows)
            need(y.error <= MAX_ERROR[width] * size)

    def signs(self, shape):
        return self.numbers.choice([-1, 1], shape)

    def detach(self, step):
        """Runs a step, and takes its nodes out of the graph. Gives them, and their last result."""
        num_nodes, num_values = len(self.nodes), len(self.values)
        step(self)
        nodes, result = self.nodes[num_nodes:], self.values[-1]
        del self.nodes[num_nodes:], self.values[num_values:]
        return nodes, result

    def finish(self):
        """The model, and its outputs: the results that no node uses, and a few others."""
        used = {name for node in self.nodes for name in node.input}
        results = [x for x in self.values if x.name not in used or self.chance(0.1)]
        outputs = [declare(x.name, x.data, [None] * x.rank) for x in results]
        graph = helper.make_graph(self.nodes, "random", self.inputs, outputs, self.initializers)
        return make_model(graph, self.opset, self.functions), results


def prime_factors(number):
    factor = 2
    while number > 1:
        if number % factor:
            factor += 1
        else:
            number //= factor
            yield factor
