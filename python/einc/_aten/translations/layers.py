"""Products, and the layers of neural networks."""

import functools
import itertools
import math
from typing import Any

import torch

from ..metadata import Size, require
from ..terms import Term
from .pointwise import scale
from .table import Call, translates


@translates("mm bmm mv dot")
def _multiply(call: Call, x: Term, y: Term) -> Term:
    return x.apply("matmul", y)


@translates("addmm baddbmm addmv")
def _multiply_and_add(call: Call, bias: Term, x: Term, y: Term, beta: Any, alpha: Any) -> Term:
    product = scale(x.widen().apply("matmul", y), alpha)
    # A bias that counts 0 times may hold NaN.
    return product if beta == 0 else product + scale(bias.widen(), beta)


@translates("einc::contract")
def _contract(
    call: Call, operands: list[Term], labels: list[int], output: list[int], order: Any
) -> Term:
    remaining, terms, squeezed = iter(labels), [], []
    for x in operands:
        own = zip(itertools.islice(remaining, x.rank), x.shape, strict=True)
        extents = {label: extent for label, extent in own if label >= 0}
        terms.append(list(extents))
        squeezed.append(x.reshape(list(extents.values())))
    kept = [label for label in output if label >= 0]
    result = call.writer.add("einsum", call.dtype, *squeezed, labels=terms, output=kept)
    return result if kept == output else result.reshape(call.shape)


def _normalize(name: str, call: Call, x: Term, axis: int, _: Any, **options: bool) -> Term:
    rows = call.promote(call.convert(x)).reshape(x.shape or [1])
    return rows.apply(name, axis=x.resolve(axis), **options).reshape(x.shape)


translates("_softmax")(functools.partial(_normalize, "softmax"))
translates("_log_softmax")(functools.partial(_normalize, "log_softmax"))
translates("_safe_softmax")(functools.partial(_normalize, "softmax", zeroes_empty_rows=True))


def _standardize(call: Call, x: Term, axis: int, epsilon: float) -> list[Term]:
    """The values, and then the mean and the inverse deviation in the shapes of their results."""
    require(0 not in x.shape, "a tensor is empty")
    require(isinstance(epsilon, float | int), "epsilon is not constant")
    values = x.widen().apply("standardize", axis=axis, epsilon=epsilon)
    moments = [Term(call.writer, values.value + number, values.dtype) for number in (1, 2)]
    return [values, *(moment.reshape(call.shapes[1]) for moment in moments)]


def _adjust(x: Term, weight: Term | None, bias: Term | None, shape: list[Size]) -> Term:
    x = x if weight is None else x * weight.reshape(shape)
    return x if bias is None else x + bias.reshape(shape)


@translates("native_layer_norm", takes_complex=False)
def _layer_norm(call: Call, x: Term, shape: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    values, *moments = _standardize(call, x, x.rank - len(shape), epsilon)
    return [_adjust(values, weight, bias, x.shape[-len(shape) :]), *moments]


@translates("native_group_norm", takes_complex=False)
def _group_norm(call: Call, x: Term, weight: Any, bias: Any, *numbers: Any) -> Any:
    batch, channels, _, groups, epsilon = numbers
    require(isinstance(channels, int), "the number of channels is not constant")
    grouped = x.reshape([batch, groups, channels // groups, *x.shape[2:]])
    values, *moments = _standardize(call, grouped, 2, epsilon)
    return [_adjust(values.reshape(x.shape), weight, bias, _list_channels(x.shape)), *moments]


def _list_channels(shape: list[Size]) -> list[Size]:
    """The shape in which a number for each channel broadcasts over an image."""
    return [shape[1], *[1] * (len(shape) - 2)]


@translates("_scaled_dot_product_flash_attention_for_cpu")
def _attend(call: Call, query: Term, key: Term, value: Term, *options: Any) -> list[Term]:
    dropout, is_causal, mask, factor = options
    require(not dropout, "it draws random numbers")
    require(query.shape[:2] == key.shape[:2] == value.shape[:2], "heads share their keys")
    require(0 not in query.shape + key.shape, "a tensor is empty")
    scores = query.widen().apply(
        "einsum", key, labels=[[0, 1, 2, 4], [0, 1, 3, 4]], output=[0, 1, 2, 3]
    )
    depth = query.shape[-1]
    if factor is None:
        factor = depth**-0.5 if isinstance(depth, int) else scores.lift(depth).apply("rsqrt")
    scores = scores * factor if mask is None else scores * factor + mask
    if is_causal:
        rows, columns = (
            call.writer.add("iota", torch.int64, count=x.shape[2]) for x in (query, key)
        )
        is_seen = rows.reshape([query.shape[2], 1]).test("greater_equal", columns)
        scores = is_seen.choose(scores, -math.inf)
    weights = scores.apply("softmax", axis=3, zeroes_empty_rows=mask is not None)
    # The gradient needs the logarithm of each row's sum, which is 0 for a row that is all masked.
    largest = scores.apply("max", axes=[3], keepdims=True)
    total = (scores - largest).apply("exp").apply("sum", axes=[3], keepdims=True)
    logarithm = largest.test("not_equal", -math.inf).choose(total.apply("log") + largest, 0)
    return [weights.apply("matmul", value), logarithm.reshape(call.shapes[1])]


def _describe_window(rank: int, strides: Any, padding: Any, dilations: Any) -> dict[str, Any]:
    """PyTorch lets one number stand for every axis of space."""
    lists = {"strides": strides, "dilations": dilations, "before": padding, "after": padding}
    require(all(isinstance(x, int) for x in [*strides, *dilations]), "a stride is not constant")
    return {name: list(own) * (rank // len(own)) for name, own in lists.items()}


def _check_image(x: Term) -> None:
    require(x.dtype.is_floating_point, "the image does not hold floats")
    require(0 not in x.shape, "a tensor is empty")


@translates("convolution")
def _convolve(call: Call, x: Term, weights: Term, bias: Term | None, *options: Any) -> Term:
    strides, padding, dilations, is_transposed, extra, groups = options
    _check_image(x)
    require(isinstance(groups, int), "the number of groups is not constant")
    window = _describe_window(x.rank - 2, strides, padding, dilations)
    if is_transposed:
        window["after"] = [a - b for a, b in zip(window["after"], itertools.cycle(extra))]
    result = x.widen().apply(
        "convolution", weights, groups=groups, transposed=is_transposed, **window
    )
    return _adjust(result, None, bias, _list_channels(call.shape))


def _pool(name: str, call: Call, x: Term, sizes: Any, *steps: Any, **options: Any) -> Term:
    """Pools the last two axes. An image may lack its batch."""
    _check_image(x)
    strides, padding, dilations = steps
    window = _describe_window(2, strides or sizes, padding, dilations)
    image = x.widen().reshape([1, *x.shape][-4:])
    return image.apply(name, sizes=list(sizes) * (2 // len(sizes)), **window, **options)


@translates("max_pool2d_with_indices")
def _pool_maxima(call: Call, x: Term, *options: Any) -> list[Term]:
    *window, rounds_up = options
    maxima = _pool("max_pool", call, x, *window, ceil=rounds_up)
    offsets = Term(call.writer, maxima.value + 1, torch.int64)
    return [maxima.reshape(call.shape), offsets.reshape(call.shape)]


@translates("avg_pool2d")
def _pool_means(call: Call, x: Term, *options: Any) -> Term:
    *window, rounds_up, counts_padding, divisor = options
    require(divisor is None, "it has a divisor of its own")
    means = _pool(
        "average_pool", call, x, *window, [1], ceil=rounds_up, counts_padding=counts_padding
    )
    return means.reshape(call.shape)
