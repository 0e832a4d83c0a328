"""Named patterns on NumPy's arrays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native, _patterns, _samples
from ._arguments import spell_equation
from ._arrays import Array, Shape, element_of, is_deferred, must_report_float_errors
from ._einsum import einsum
from ._patterns import Element, Kind, Moves, Recipe, Sizes, flatten
from ._strides import lay_out

# A function of the operand, for one layout of it.
_Plan = Callable[[Array], Any]


def _reduce(kind: Kind, array: Array, axes: tuple[int, ...]) -> Any:
    if callable(kind):
        return kind(array, axes)
    _patterns.check_reduced_type(kind, array.dtype.name)
    return getattr(array, kind)(axis=axes)


def _move(kind: Kind, moves: Moves, array: Any) -> Any:
    """Applies a pattern with NumPy's own ops."""
    split, order, reduced, expanded, joined = moves
    if split is not None:
        array = array.reshape(split)
    if order is not None:
        array = array.transpose(order)
    if reduced is not None:
        array = _reduce(kind, array, reduced)
    if expanded is not None:
        array = np.tile(array, [n // max(m, 1) for n, m in zip(expanded, array.shape, strict=True)])
    return array if joined is None else array.reshape(joined)


def _find_element(dtype: np.dtype[Any]) -> Element | None:
    name = element_of(dtype)
    if name is None or not dtype.isnative:
        return None
    return Element("u" + name if dtype.kind == "u" else name, dtype.itemsize)


def _find_result_order(kind: str, recipe: Recipe, dtype: np.dtype[Any], strides: Shape) -> Shape:
    """The result's labels from the outermost in memory, as NumPy's ops lay them out."""
    labels, output = flatten(recipe.inputs[0]), flatten(recipe.output)
    if len(output) < 2 or set(labels) == set(output):
        return output
    split = recipe.split_strides(strides)
    steps = tuple(split[label] for label in labels)
    layout = _samples.Layout(np.ndarray, dtype, dtype.type, recipe.get_shape(labels), steps)
    small = Recipe(
        (tuple(zip(labels)),), tuple(zip(output)), tuple(min(n, 2) for n in recipe.sizes)
    )
    sample = _move(kind, small.get_moves(), _samples.make_sample(layout, small.get_shape(labels)))
    order = tuple(output[axis] for axis in _samples.find_array_order(sample))
    # Where strides cannot join the axes, NumPy makes a row-major copy.
    joining = recipe._replace(inputs=(tuple(zip(order)),))
    return order if joining.is_view(lay_out(recipe.get_shape(order))) else output


def _join_strides(recipe: Recipe, order: Shape, itemsize: int) -> Shape:
    """The strides of a result whose labels lie in that order."""
    own = dict(zip(order, lay_out(recipe.get_shape(order), itemsize), strict=True))
    return tuple(
        min((own[x] for x in group if recipe.sizes[x] != 1), default=itemsize)
        for group in recipe.output
    )


def _plan_pass(kind: str, recipe: Recipe, dtype: np.dtype[Any], strides: Shape) -> _Plan | None:
    """Plans one kernel call. Returns None if kernels cannot read the array or reduce it so."""
    moves, result_dtype = recipe.get_moves(), dtype
    if moves.reduced is None:
        kind = "repeat"
        source = target = None if dtype.hasobject else _patterns.find_copied_element(dtype.itemsize)
    elif source := _find_element(dtype):
        result_dtype = _reduce(kind, np.zeros(1, dtype), (0,)).dtype
        target = _find_element(result_dtype)
    if not source or not target or any(stride % source.bytes for stride in strides):
        return None
    if 0 in recipe.sizes:
        return None
    order = _find_result_order(kind, recipe, dtype, strides)
    stored = recipe._replace(output=tuple(zip(order)))
    einsum = _patterns.describe_pass(kind, stored, strides, source, target)
    if einsum is None:
        return None
    shape, steps = recipe.get_result_shape(), _join_strides(recipe, order, result_dtype.itemsize)
    may_overflow = kind in ("sum", "mean", "prod") and dtype.kind not in "biu"

    def run(array: Array) -> Any:
        result = _native.allocate(result_dtype, shape, steps)
        if may_overflow:
            _native.take_float_errors()
        if not einsum.run_on_array(array, result) or (
            may_overflow
            and (errors := _native.take_float_errors())
            and must_report_float_errors(errors)
        ):
            return _move(kind, moves, array)
        return result if result.ndim else result[()]

    return run


@functools.lru_cache(maxsize=4096, typed=True)
def _plan(kind: str, recipe: Recipe, dtype: np.dtype[Any], strides: Shape) -> _Plan:
    # On arrays, einops always copies to repeat.
    is_view = recipe.is_view(strides) and not recipe.get_added()
    plan = None if is_view else _plan_pass(kind, recipe, dtype, strides)
    return plan or functools.partial(_move, kind, recipe.get_moves())


@functools.lru_cache(maxsize=4096, typed=True)
def _plan_call(
    kind: str, pattern: str, sizes: Sizes, dtype: np.dtype[Any], shape: Shape, strides: Shape
) -> _Plan | None:
    recipe = _patterns.find_recipe(kind, pattern, shape, sizes)
    return None if recipe is None else _plan(kind, recipe, dtype, strides)


def find_plan(kind: str, pattern: str, array: Array, sizes: Sizes) -> _Plan | None:
    """Returns a function of the array, or None if einops must compute or refuse the call."""
    dtype = array.dtype
    # Types that differ only in their metadata are equal as keys.
    if dtype.metadata is not None or not dtype.isnative:
        return None
    return _plan_call(kind, pattern, sizes, dtype, array.shape, array.strides)


@functools.lru_cache(maxsize=1024, typed=True)
def _plan_copy(dtype: np.dtype[Any], shape: Shape, strides: Shape) -> _Plan | None:
    return _plan_pass("repeat", _patterns.describe_copy(shape), dtype, strides)


def make_contiguous(array: Array) -> Any:
    if array.flags.c_contiguous:
        return array
    is_plain = type(array) is np.ndarray and array.dtype.metadata is None
    plan = is_plain and _plan_copy(array.dtype, array.shape, array.strides)
    return plan(array) if plan else array.copy(order="C")


def _apply(kind: str, recipe: Recipe, array: Array) -> Any:
    if type(array) is not np.ndarray:
        return _move(kind, recipe.get_moves(), array)
    return _plan(kind, recipe, array.dtype, array.strides)(array)


def _contract(recipe: Recipe, arrays: Sequence[Array]) -> Any:
    views = [
        array.reshape(recipe.get_split_shape(n, array.shape)) for n, array in enumerate(arrays)
    ]
    kept, output = recipe.get_kept(), flatten(recipe.output)
    equation = spell_equation(list(map(flatten, recipe.inputs)), kept)
    if recipe.output == tuple(zip(kept)):
        return einsum(equation, *views)
    result = einsum(equation, *views, order="C")
    result = result[...] if is_deferred(result) else np.asarray(result)
    if len(distinct := tuple(dict.fromkeys(output))) < len(output):
        repeat = Recipe((tuple(zip(kept)),), tuple(zip(distinct)), recipe.sizes)
        values = _apply("repeat", repeat, result)
        result = np.zeros(recipe.get_shape(output), result.dtype, like=result)
        einsum(spell_equation([output], distinct), result)[...] = values
        return result.reshape(recipe.get_result_shape())
    return _apply("repeat", recipe._replace(inputs=(tuple(zip(kept)),)), result)


def apply_alone(kind: Kind, pattern: str, arrays: Sequence[Array], sizes: Sizes) -> Any:
    """Applies any pattern without the help of einops."""
    name = "sum" if callable(kind) else kind
    recipe = _patterns.get_recipe(name, pattern, tuple(array.shape for array in arrays), sizes)
    if kind == "einsum":
        return _contract(recipe, arrays)
    if callable(kind):
        return _move(kind, recipe.get_moves(), arrays[0])
    return _apply(kind, recipe, arrays[0])
