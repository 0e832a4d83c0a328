"""Seeded calls of `numpy.einsum`, valid or not, and what a caller can observe of each."""

import warnings
from typing import Any, NamedTuple

import numpy as np

DTYPES = [*"?bBhiIlLeffddddFD", ">f8", ">i4"]
# Any two of these have an integer as their common type.
INTEGERS = [*"?bBhHiIl", ">i4"]
# NumPy has arithmetic for these, and Einc has none.
DTYPES_WITHOUT_KERNELS = ["O", "g", "G"]
CASTINGS = ["no", "equiv", "safe", "same_kind", "unsafe"]
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


class Tagged(np.ndarray):
    """A subclass that overrides nothing."""


class Finalized(np.ndarray):
    """A subclass with a rule of its own."""

    def __array_finalize__(self, parent):
        self.unit = getattr(parent, "unit", "m")


class Duck:
    """An array of another library, which finds NumPy's functions by identity."""

    def __array_function__(self, function, types, arguments, options):
        # Einc cannot tell these from keywords that were left out.
        defaults = [("order", "K"), ("dtype", None)]
        given = [name for name, value in options.items() if (name, value) not in defaults]
        return ("duck", function is np.einsum, len(arguments), repr(sorted(given)))


class Call(NamedTuple):
    arguments: list[Any]
    options: dict[str, Any]
    operands: list[Any]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def make_array(rng, shape, dtype, reaches_limits=False):
    """Zeros and ones, on which no type rounds, or integers near their limits, with any strides."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 2, -1], len(shape))
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    array = np.asarray(rng.integers(0, 2, stored)).astype(dtype)
    if reaches_limits and array.dtype.kind in "iu":
        low, high = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
        array[...] = rng.choice(np.array([low, low + 1, 1, high - 1, high], dtype), stored)
    array = array.transpose(np.argsort(order))
    return array[(..., *(slice(None, None, step) for step in steps))]


def disguise(rng, array):
    return pick(
        rng,
        [
            lambda: array.tolist(),
            lambda: array[()],
            lambda: array.view(Tagged),
            lambda: array.view(Finalized),
            lambda: array.view(np.memmap),
            lambda: np.ma.array(array, mask=rng.random(array.shape) < 0.3),
            lambda: np.broadcast_to(array[(..., *[slice(1)] * array.ndim)], array.shape),
            Duck,
        ],
    )()


def make_terms(rng):
    """Terms of labels and ellipses, an output or None, and each operand's shape."""
    labels = [int(label) for label in rng.choice(len(LETTERS), 4, replace=False)]
    # None is 0, since NumPy's einsum may write outside an empty result.
    extents = {label: pick(rng, [1, 2, 2, 3, 3]) for label in labels}
    batch = [pick(rng, [1, 2, 3]) for _ in range(2)] if rng.random() < 0.3 else None
    terms, shapes = [], []
    for _ in range(pick(rng, [1, 1, 1, 2, 2, 2, 3, 4])):
        term = [int(x) for x in rng.choice(labels, rng.integers(4), rng.random() < 0.3)]
        own = {label: 1 if rng.random() < 0.1 else extents[label] for label in term}
        shape = [own[label] for label in term]
        if batch and rng.random() < 0.8:
            place = rng.integers(len(term) + 1)
            term.insert(place, ...)
            shape[place:place] = batch[rng.integers(3) :]
        terms.append(term)
        shapes.append(shape)
    share = pick(rng, [0.5, 1])
    output = [x for x in labels if any(x in term for term in terms) and rng.random() < share]
    if batch:
        output.insert(rng.integers(len(output) + 1), ...)
    return terms, output if rng.random() < 0.8 else None, shapes


def spell(term):
    return "".join("..." if label is ... else LETTERS[label] for label in term)


def make_options(rng, dtypes, count):
    path = ["einsum_path", *[(0, 1)] * (count - 1)] if count > 1 else ["einsum_path", (0,)]
    choices = {
        "dtype": (0.2, [None, *(own for own in dtypes if np.dtype(own).isnative)]),
        "casting": (0.2, CASTINGS),
        "order": (0.3, "CFAKcf"),
        "optimize": (0.4, [False, True, True, "greedy", "optimal", ("greedy", 1000), path]),
    }
    return {name: pick(rng, own) for name, (odds, own) in choices.items() if rng.random() < odds}


def make_call(seed, only_in_numpy):
    """With `only_in_numpy`, it also draws what `einc.einsum` alone refuses, or alone takes."""
    rng = np.random.default_rng(seed)
    terms, output, shapes = make_terms(rng)
    dtypes = DTYPES + DTYPES_WITHOUT_KERNELS * only_in_numpy
    # Floats would round such integers, and so depend on the order of a sum.
    if reaches_limits := rng.random() < 0.25:
        dtypes = INTEGERS
    usual = pick(rng, dtypes)
    operands = [
        make_array(rng, shape, usual if rng.random() < 0.8 else pick(rng, dtypes), reaches_limits)
        for shape in shapes
    ]
    options = make_options(rng, dtypes, len(operands))
    text = ",".join(map(spell, terms)) + ("" if output is None else " -> " + spell(output))
    if rng.random() < 0.25:
        shape = np.shape(np.einsum(text, *map(np.ones, shapes)))
        options["out"] = make_array(rng, shape, usual if rng.random() < 0.6 else pick(rng, dtypes))
    for array in operands:
        array.flags.writeable = rng.random() < 0.9
    operands = [disguise(rng, array) if rng.random() < 0.1 else array for array in operands]
    if rng.random() < 0.25:
        pairs = [part for pair in zip(operands, terms, strict=True) for part in pair]
        return Call(pairs + ([] if output is None else [output]), options, operands)
    call = Call([text, *operands], options, operands)
    return spoil(rng, call, only_in_numpy) if rng.random() < 0.2 else call


def spoil(rng, call, only_in_numpy):
    """Gives a call one fault, and takes its keywords, so that it has no second one."""
    text, *operands = call.arguments
    wrong_texts = [text + "$", "." + text, text + "->->", "," + text, "z" + text, text + "AA"]
    wrong_options = [
        {"order": "X"},
        {"order": 1},
        {"casting": "never"},
        {"dtype": "unknown"},
        {"out": [0]},
        {"out": np.broadcast_to(np.zeros((), "D"), ())},
        {"out": np.zeros((2,) * 9, "G" if only_in_numpy else "D")},
        {"optimize": "fastest"},
        {"optimize": 1.5},
        {"optimize": ["einsum_path", (0, 9)]},
    ]
    if only_in_numpy:
        wrong_texts += [
            text.replace("a", "7"),
            text.replace(" ", "\t"),
            text.replace("-> ...", "->"),
        ]
        wrong_options += [{"alpha": 2}, {"optimize": "dp"}, {"optimize": [(0, 1)]}]
    match rng.integers(3):
        case 0:
            return Call([pick(rng, wrong_texts), *operands], {}, operands)
        case 1:
            operands[-1] = np.ones([5] * len(getattr(operands[-1], "shape", ())), "i1")
            return Call([text, *operands], {}, operands)
    return Call(call.arguments, pick(rng, wrong_options), operands)


def observe(einsum, call):
    """The result, and a dictionary of all else that a caller sees."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = einsum(*call.arguments, **call.options)
    except Exception as error:
        builtins = [kind for kind in type(error).__mro__ if kind.__module__ == "builtins"]
        return None, {"error": builtins[0]}
    facts = {"type": type(result), "is out": result is call.options.get("out")}
    if isinstance(result, np.ndarray | np.generic):
        facts |= {"dtype": result.dtype, "shape": result.shape}
    if isinstance(result, np.ndarray):
        facts["writeable"] = result.flags.writeable
        facts["mask"] = np.ma.getmaskarray(result).tolist()
        facts["shares"] = [
            isinstance(operand, np.ndarray) and np.shares_memory(result, operand)
            for operand in call.operands
        ]
        long = [axis for axis in range(result.ndim) if result.shape[axis] > 1]
        facts["axis order"] = sorted(long, key=lambda axis: -abs(result.strides[axis]))
        if any(facts["shares"]):
            facts["strides"] = result.strides
    return result, facts
