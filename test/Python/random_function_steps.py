"""The lines of which `random_function` makes functions. Each takes the function so far."""

import math
import re

import numpy as np
from random_function import DTYPES, Line, Unfit, is_on_grid

STEPS = []


def step(weight):
    return lambda function: STEPS.append((function, weight))


def choose(f, **options):
    """One of the words of one of the options, and that option's name."""
    return f.rng.choice([(word, kind) for kind, text in options.items() for word in text.split()])


def draw_axis(f, x):
    rank = f.values[x].ndim
    return f.rng.randrange(-rank, rank) if rank and f.rng.random() < 0.98 else rank


def draw_axes(f, x):
    rank = f.values[x].ndim
    some = tuple(f.rng.sample(range(rank), f.rng.randint(0, rank)))
    return f.rng.choice([None, some, draw_axis(f, x), draw_axis(f, x)])


def draw_keywords(f, **options):
    return "".join(f", {name}={code}" for name, code in options.items() if f.rng.random() < 0.2)


def draw_type(f):
    return repr(f.rng.choice(DTYPES[:-2]))


def has_no_zero(value):
    """The sign of a zero depends on the order of a sum."""
    return np.asarray(value).dtype.kind in "biu" or bool(np.all(np.real(value) != 0))


def is_real(value):
    return not np.iscomplexobj(value)


@step(8)
def unary(f):
    name, kind = choose(
        f,
        moves="negative positive conjugate real imag copy",
        sums="square",
        jumps="""floor ceil trunc rint isnan isinf isfinite logical_not invert bitwise_count fabs
            isposinf isneginf round zeros_like ones_like nan_to_num""",
        rounds="""absolute sign exp exp2 expm1 sin cos tan sinh cosh tanh arctan arcsinh cbrt
            deg2rad degrees sqrt log log2 log10 log1p arcsin arccos arccosh arctanh""",
    )
    # The others have cuts along the axes, where the sign of a zero decides.
    takes_complex = not name.startswith(("arc", "log", "sqrt"))
    return Line(f"np.{name}({f.pick(test=lambda x: takes_complex or is_real(x))})", kind)


@step(12)
def operator(f):
    x = f.pick()
    name, kind = choose(f, sums="+ + + - - * * *", jumps="< <= > >= == != & | ^ << >>")
    operands = [x, f.find_beside(f.values[x].shape)]
    return Line(f" {name} ".join(f.rng.sample(operands, 2)), kind)


@step(5)
def binary(f):
    x = f.pick()
    name, kind = choose(
        f,
        sums="add subtract multiply",
        jumps="maximum minimum fmax fmin logical_and logical_or logical_xor heaviside isclose",
        rounds="hypot logaddexp logaddexp2",
    )
    operands = ", ".join(f.rng.sample([x, f.find_beside(f.values[x].shape)], 2))
    options = draw_keywords(f, dtype=draw_type(f), order="'F'") if kind == "sums" else ""
    return Line(f"np.{name}({operands}{options})", kind)


@step(4)
def division(f):
    x = f.pick()
    y = f.find_beside(f.values[x].shape)
    form, kind = choose(
        f,
        jumps="{}//{} {}%{} np.fmod({},{}) divmod({},{})[1] np.copysign({},{}) np.signbit({1})*{0}",
        rounds="{}/{} {}/{} np.arctan2({},{}) np.reciprocal({1}+0.0)*{0}",
    )
    x, y = f.rng.sample([x, y], 2)
    if y[0] != "a" and not has_no_zero(eval(y, f.values)) or ("tan" in form and x[0] == "v"):
        raise Unfit
    return Line(form.format(f"({x})", f"({y})"), kind)


@step(3)
def power(f):
    x = f.pick(test=lambda x: has_no_zero(x) and np.isfinite(x).all())
    exponent = f.rng.choice(["2", "2", "3", "0", "1", "-1", "-2", "2.0", "0.5", "-1.5", "0.3"])
    if is_real(f.values[x]) and f.rng.random() < 0.3:
        exponent = f.find_beside(f.values[x].shape)
    if not is_real(f.values[x]) or not is_real(eval(exponent, f.values)):
        x = f"(abs({x}) + 1j)"
    form = f.rng.choice(["{} ** {}", "{} ** {}", "np.power({}, {})", "np.float_power({}, {})"])
    return Line(form.format(x, exponent), "rounds")


@step(4)
def selection(f):
    x = f.pick()
    shape = f.values[x].shape
    y, z = f.find_beside(shape), f.find_beside(shape)
    if f.rng.random() < 0.6:
        return Line(f"np.where({f.find_beside(shape, '?')}, {x}, {y})")
    forms = [f"np.clip({x}, {y}, {z})", f"{x}.clip({y})", f"{x}.clip(max={z})"]
    forms.append(f"np.select([{x} > 1, {f.find_beside(shape, '?')}], [{x}, {x} * 2], 1)")
    return Line(f.rng.choice([*forms, f"np.where({x}, {y}, {z})"]), "jumps")


@step(3)
def conversion(f):
    options = draw_keywords(f, copy=False, order=repr(f.rng.choice("CFAK")))
    return Line(f"{f.pick()}.astype({f.draw_dtype()!r}{options})", "jumps")


@step(9)
def reduction(f):
    x = f.pick()
    name, kind = choose(
        f,
        sums="sum sum sum add.reduce nansum",
        jumps="max min any all maximum.reduce count_nonzero nanmax ptp",
        rounds="mean mean var std prod nanmean nanvar nanstd linalg.norm linalg.vector_norm",
    )
    options = draw_keywords(f, keepdims=True)
    if name in ("sum", "max"):
        mask = f.find_beside(f.values[x].shape, "?")
        options += draw_keywords(f, initial=f.add_number(), where=mask)
    if name in ("sum", "add.reduce"):
        options += draw_keywords(f, dtype=f.rng.choice(["'d'", "'D'", "'l'"]))
    if name.endswith(("var", "std")):
        options += draw_keywords(f, ddof=1)
    if "norm" in name and f.rng.random() < 0.6:
        options += f", ord={f.rng.choice([0, 1, 2, 3, 'np.inf', '-np.inf'])}"
    # Whether a product overflows depends on the order of its factors.
    is_large = np.abs(f.values[x].astype(complex)).max(initial=0) > 9 or f.values[x].size > 12
    if kind == "rounds" and is_large and (name == "prod" or f.values[x].dtype == "e"):
        raise Unfit
    call = (
        f"{x}.{name}(" if hasattr(np.ndarray, name) and f.rng.random() < 0.5 else f"np.{name}({x}, "
    )
    return Line(f"{call}axis={draw_axes(f, x)}{options})", kind, None, name == "linalg.norm")


@step(3)
def scan(f):
    x = f.pick()
    name, kind = choose(f, sums="cumsum cumsum cumulative_sum", jumps="argmax argmin nanargmax")
    if name == "cumulative_sum":
        options = draw_keywords(f, include_initial=True)
        return Line(f"np.{name}({x}, axis={draw_axis(f, x)}{options})", kind)
    # Only the program finds a slice that is all NaN, and then it makes none of its writes.
    if name == "nanargmax" and np.isnan(f.values[x]).any():
        raise Unfit
    options = draw_keywords(f, keepdims=True) if kind == "jumps" else ""
    return Line(f"np.{name}({x}, {f.rng.choice([None, draw_axis(f, x)])}{options})", kind)


@step(3)
def estimate(f):
    x = f.pick(1, lambda x: x.size and x.dtype != "e" and np.isfinite(x).all() and is_on_grid(x))
    axis, mode = draw_axis(f, x), f.rng.choice(["mean", "maximum", "minimum", "linear_ramp"])
    forms = [
        f"np.gradient({x}, 0.5, axis={axis}, edge_order={f.rng.randint(1, 2)})",
        f"np.trapezoid({x}, axis={axis})",
        f"np.cov({x}{draw_keywords(f, bias=True)})",
        f"np.cumulative_prod({x}[..., :3], axis=-1, include_initial=True)",
        f"np.ldexp({x}, {f.find_beside(f.values[x].shape, 'b')} % 3)",
        f"np.modf({x})[{f.rng.randrange(2)}]",
        *[f"np.pad({x}, {f.rng.choice([1, (3, 0), (2, 5)])}, {mode!r})"] * 2,
    ]
    return Line(f.rng.choice(forms), "rounds")


@step(5)
def product(f):
    x = f.pick(1)
    *batch, last = shape = f.values[x].shape
    width = f.rng.choice(f.extents) if f.values[x].size < 5000 else 2
    form, other = f.rng.choice(
        [
            ("{} @ {}", (last, width)),
            ("{} @ {}", (last,)),
            ("{} @ {}", (*batch[:-1], last, width)),
            ("{1} @ {0}", (width, shape[-2:][0])),
            ("np.dot({}, {})", (2, last, width)),
            ("{}.dot({})", (last,)),
            ("np.inner({}, {})", (width, last)),
            ("np.outer({}, {})", (width,)),
            ("np.multiply.outer({}, {})", (width,)),
            ("np.vdot({}, {})", shape),
            ("np.vecdot({}, {})", shape[1:] or shape),
            ("np.kron({}, {})", (2, width)),
            ("np.cross({}, {})", (3,)),
            ("np.tensordot({}, {}, 1)", (last, width)),
            ("np.tensordot({}, {}, ([0], [1]))", (width, shape[0])),
            ("{} @ {}", (last + 1, width)),
        ]
    )
    return Line(form.format(x, f.find(other)), "sums", None, "cross" in form and last != 3)


@step(5)
def pairs(f):
    """An intermediate that outgrows its sources, or a sum of products."""
    x = f.pick(test=lambda x: x.ndim == 2 and x.size)
    (rows, width), count = f.values[x].shape, f.rng.choice(f.extents) or 1
    if rows * width * count > 10 * f.max_size:
        raise Unfit
    y, z = f.find((count, width)), f.find((count, width))
    form, kind = f.rng.choice(
        [
            ("(({x}[:, None] - {y}) ** 2).sum(-1)", "sums"),
            ("(({x}[:, None] - {y}) ** 2).sum(-1).argmin({axis})", "sums"),
            ("({x}[:, None] * {y}).sum({axis})", "sums"),
            ("({x}[:, None] * {y}).sum(2)", "sums"),
            ("({x}[:, None] + {y}).max(2)", "sums"),
            ("np.einsum('ijd,jd->id', {x}[:, None] - {y}, {z})", "sums"),
            ("np.maximum({x} @ {y}.T, 0) @ {z}", "sums"),
            ("2 * {x} @ {y}.T - {x} @ {z}.T", "sums"),
            ("({x}[:, None] > {y}).mean({axis})", "rounds"),
        ]
    )
    # Only exact distances have one nearest point.
    is_exact = not f.errors[x] + f.errors.get(y, 0) and all(is_on_grid(f.values[z]) for z in (x, y))
    if "argmin" in form and not (
        is_exact and "e" not in f.values[x].dtype.char + f.values[y].dtype.char
    ):
        raise Unfit
    return Line(form.format(x=x, y=y, z=z, axis=f.rng.randrange(2)), kind)


@step(5)
def einsum(f):
    rng, operands = f.rng, [f.pick(test=lambda x: x.size)]
    extents, first = {}, ""
    for extent in f.values[operands[0]].shape:
        same = [label for label in first if extents[label] == extent]
        first += same[0] if same and rng.random() < 0.3 else "abcdefghijklmnop"[len(first)]
        extents[first[-1]] = extent
    terms, extents = [first], extents | {"y": 2, "z": 3}
    optimize = rng.random() < 0.5
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        terms.append("".join(rng.sample(sorted(extents), rng.randint(0, 2))))
        # With `optimize`, each of NumPy's steps has its own type.
        dtype = f.values[operands[0]].dtype.str if optimize else None
        operands.append(f.find([extents[label] for label in terms[-1]], dtype))
    labels = sorted(set("".join(terms)))
    output = "->" + "".join(rng.sample(labels, rng.randint(max(len(labels) - 2, 0), len(labels))))
    equation = ",".join(terms) + output * (rng.random() < 0.85)
    return Line(f"np.einsum({equation!r}, {', '.join(operands)}, optimize={optimize})", "sums")


def draw_basic_item(f, extent):
    rng = f.rng
    if extent and rng.random() < 0.3:
        return str(rng.randrange(-extent, extent + (rng.random() < 0.05)))
    start, stop = (rng.choice(["", "", rng.randint(-extent, extent)]) for _ in range(2))
    chosen = f"{start}:{stop}:{rng.choice(['', '', 2, -1, -2])}"
    is_empty = not eval(f"range({extent})[{chosen}]")
    return rng.choice([":", "1:", "::-1"]) if is_empty and rng.random() < 0.9 else chosen


def draw_places(f, extent, shape):
    """Code for an array of indices."""
    if not extent or math.prod(shape) > 400:
        raise Unfit
    places = np.reshape([f.rng.randrange(-extent, extent) for _ in range(math.prod(shape))], shape)
    code = f"np.array({places.tolist()}, {f.rng.choice('llih')!r})"
    add = f.rng.choice([f.add_argument, f.add_argument, f.add_global, None])
    return add(code=code) if add else str(places.tolist())


def draw_index(f, x, is_advanced):
    rng, extents = f.rng, f.values[x].shape
    items = [draw_basic_item(f, extent) for extent in extents]
    shape = rng.choice([(3,), (2,), (2, 2), (1,), ()])
    for axis in rng.sample(range(len(items)), min(rng.randint(1, 2), len(items)) * is_advanced):
        items[axis] = draw_places(f, extents[axis], shape[rng.random() < 0.2 :])
        if rng.random() < 0.15:
            items[axis] = f.add_global((extents[axis],), "?")
        elif not shape and items[axis][0] == "a":
            items[axis] += "[()]"
    if rng.random() < 0.3:
        start = rng.randint(0, len(items))
        items[start : rng.randint(start, len(items))] = ["..."]
    elif items and rng.random() < 0.3:
        items.pop()
    if rng.random() < 0.2:
        items.insert(rng.randint(0, len(items)), "None")
    return ", ".join(items) or "()"


@step(11)
def index(f):
    x = f.pick(f.rng.random() < 0.9)
    return Line(f"{x}[{draw_index(f, x, f.rng.random() < 0.35)}]")


@step(2)
def lookup(f):
    x = f.pick(1, lambda x: x.size and is_real(x))
    shape, axis = f.values[x].shape, f.rng.randrange(f.values[x].ndim)
    places = draw_places(f, shape[axis], (*shape[:axis], 2, *shape[axis + 1 :]))
    forms = [
        f"np.take_along_axis({x}, np.asarray({places}, like={x}), {axis})",
        f"{x}.take({draw_places(f, shape[axis], (3,))}, {axis})",
        f"np.take({x}, [7, -9], {axis}, mode={f.rng.choice(['wrap', 'clip'])!r})",
        f"{x}[{x}.reshape({shape[0]}, -1)[:, 0].argmax()]",
    ]
    return Line(f.rng.choice(forms), "jumps")


@step(12)
def view(f):
    rng, x = f.rng, f.pick()
    value, order = f.values[x], repr(rng.choice("CCCFA"))
    axis, other = draw_axis(f, x), draw_axis(f, x)
    factor = rng.choice([n for n in range(1, 9) if value.size % n == 0])
    shapes = [(factor, -1), (-1, factor), (*value.shape[:-2], -1), (-1, 1, *value.shape[2:])]
    forms = [
        *[f"{x}.T", f"{x}.reshape({rng.choice(shapes)}, order={order})"] * 3,
        *[f"{x}.transpose({rng.sample(range(value.ndim), value.ndim)})", f"{x}.reshape(-1)"] * 2,
        *[f"{x}.ravel({order})", f"{x}.flatten({order})", f"{x}.copy({order})", f"{x}.mT"],
        *[f"{x}.swapaxes({axis}, {other})", f"np.moveaxis({x}, {axis}, {other})"],
        *[f"{x}.squeeze()", f"np.expand_dims({x}, {axis})", f"np.atleast_2d({x})"],
        *[f"np.flip({x}, {draw_axes(f, x)})", f"np.broadcast_to({x}, {(2, *value.shape)})"],
        *[f"{x}.diagonal({rng.randint(-1, 1)}, {axis}, {other})", f"{x}.real", f"{x}.conj()"],
        *[f"np.array_split({x}, 2, {axis})[{rng.randrange(2)}]", f"[*{x}][-1]", f"{x}.view()"],
        *[f"np.rot90({x}, {rng.randint(-1, 4)}, ({axis}, {other}))", f"np.rollaxis({x}, {axis})"],
        *[f"{x}.flat[{draw_basic_item(f, value.size)}]", f"np.fliplr({x})"],
        f"np.lib.stride_tricks.sliding_window_view({x}, 2, {axis})",
    ]
    if rng.random() < 0.05:
        # Other pairs of types would show the sign of a zero, or the bits of a NaN.
        other = {"F": "f", "D": "d", "f": "F", "d": "D"}.get(value.dtype.char, rng.choice("Bhl"))
        if value.dtype.isnative and value.dtype.char not in "?e":
            return Line(f"{x}.view({other!r})")
    return Line(rng.choice(forms))


@step(6)
def join(f):
    rng, x = f.rng, f.pick()
    shape, axis = f.values[x].shape, draw_axis(f, x)
    parts = ", ".join(rng.sample([x, f.find(shape), x], rng.randint(2, 3)))
    widths = rng.choice([1, (2, 0), [(rng.randint(0, 3), rng.randint(0, 3)) for _ in shape]])
    forms = [
        *[f"np.concatenate([{parts}], {axis})", f"np.stack([{parts}], {axis})"] * 3,
        f"np.{rng.choice(['hstack', 'vstack', 'dstack', 'column_stack'])}(({parts}))",
        f"np.concatenate([{parts}], None)",
        *[f"np.pad({x}, {widths}{draw_keywords(f, constant_values=rng.choice([3, (1, 2)]))})"] * 2,
        f"np.pad({x}, {widths}, {rng.choice(['edge', 'reflect', 'symmetric', 'wrap'])!r})",
        f"np.roll({x}, {rng.randint(-3, 3)}, {draw_axes(f, x)})",
        f"np.tile({x}, {rng.choice([2, (2, 1), (1, 1, 3)])})",
        f"np.repeat({x}, {rng.choice([2, 2, [1, 0, 2]])}, {rng.choice([None, axis])})",
        f"np.{rng.choice(['tril', 'triu', 'diag'])}({x}, {rng.randint(-1, 1)})",
    ]
    sums = [f"np.diff({x}, {rng.randint(1, 2)}, {axis})", f"np.trace({x})"]
    return Line(rng.choice(sums), "sums") if rng.random() < 0.15 else Line(rng.choice(forms))


def find_shape(f, code):
    try:
        return np.shape(eval(code, f.values))
    except (IndexError, ValueError):
        return ()


@step(9)
def assignment(f):
    x, is_advanced = f.pick(), f.rng.random() < 0.3
    place = f"{x}[{draw_index(f, x, is_advanced)}]"
    sign, kind = choose(f, moves="= = =", sums="+= *=")
    shape = find_shape(f, place)
    # If an index repeats, the last value in the order of NumPy's iterator stays.
    numbers = f.values | {"numbers": np.arange(f.values[x].size).reshape(f.values[x].shape)}
    if shape and np.unique(eval("numbers" + place[len(x) :], numbers)).size < math.prod(shape):
        shape = ()
    return Line(f"{place} {sign} {f.find_beside(shape)}", kind, x)


@step(8)
def update(f):
    x = f.pick()
    y, mask = f.find_beside(f.values[x].shape), f.find_beside(f.values[x].shape, "?")
    form, kind = choose(
        f,
        sums="""{0}+={1} {0}+={1} {0}-={1} {0}*={1} {0}+={0}[::-1] np.add({1},{0},out={0})
            np.multiply({0},{1},{0},where={2}) np.cumsum({0},0,out={0})""",
        jumps="{0}[{0}>{1}]=1 {0}|={1} np.maximum({0},{1},out={0}) {0}.clip(0,{1},out={0})",
        moves="np.copyto({0},{1},where={2}) {0}.fill(2) {0}.T[0]=1 {0}.real={1} {0}.flat[::2]=1,2",
        rounds="{0}/=3 {0}**=2",
    )
    return Line(form.format(x, y, mask), kind, x, "cumsum" in form)


@step(1)
def scatter(f):
    x = f.pick(1)
    extent, *rest = f.values[x].shape
    name, kind = choose(f, sums="add add subtract", jumps="maximum minimum")
    f.may_be_refused |= kind == "jumps" and f.values[x].dtype.kind == "c"
    updates = f.find_beside((3, *rest), f.values[x].dtype.str)
    return Line(f"np.{name}.at({x}, {draw_places(f, extent, (3,))}, {updates})", kind, x)


@step(3)
def overlapping_argument(f):
    first = f.rng.choice([x for x in f.arguments if x[0] == "a"])
    code = f.rng.choice([first, f"{first}.T", f"{first}[{draw_index(f, first, False)}]"])
    if not find_shape(f, code):
        raise Unfit
    name = f.add_argument(code=code)
    if f.rng.random() < 0.5:
        return Line(f"{name}[...]")
    return Line(f"{name}[...] = {f.find_beside(f.values[name].shape)}", "jumps", name)


@step(3)
def changing_global(f):
    # Those that hold indices must stay in range.
    buffers = re.findall(r"^(g\d+) = b", "\n".join(f.setup), re.M)
    if not (used := [name for name in buffers if re.search(rf"{name}\b", " ".join(f.body))]):
        raise Unfit
    name = f.rng.choice(used)
    return Line(f"{name}[...] = {name} == 0", "jumps", name)


@step(1)
def write_to_global(f):
    x = f.pick(1)
    name = f.add_global(f.values[x].shape, f.values[x].dtype.str)
    return Line(f.rng.choice([f"{name}[1:] = {x}[:-1]", f"{name} += {x}"]), "sums", name)


@step(0.1)
def unsupported(f):
    forms = "np.sort({}) np.asarray({}) {0}[{0}>0] {0}*float({0}.sum()) {0}*bool({0}.any())"
    return Line(f.rng.choice(forms.split()).format(f.pick(1, is_real)), "jumps", None, True)
